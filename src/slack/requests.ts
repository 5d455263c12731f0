// Helpers that the listeners share, to read a request from Slack and to respond to it.
import type { BlockButtonAction, types } from "@slack/bolt";
import { parseTarget } from "../notify/channels/slack/blocks.ts";
import { callSlack } from "../notify/channels/slack/client.ts";
import { truncateText } from "../notify/messages.ts";
import type { Context } from "../services/context.ts";
import type { Person } from "../services/notify/people.ts";
import { toPublicError } from "../services/public-error.ts";
import type { Origin } from "./forms.ts";

export type User = { id: string; username?: string | undefined; name?: string | undefined };

export const toPerson = (user: User, channel?: string): Person => ({
  id: user.id,
  name: user.username ?? user.name ?? user.id,
  channel,
});

export function parseClick(body: BlockButtonAction): { origin: Origin; person: Person } {
  const { actions, container, view, response_url: responseUrl } = body;
  const channel = body.channel?.id ?? container?.channel_id;
  const home = view?.type === "home" ? view.private_metadata || "" : undefined;
  const origin = { target: parseTarget(actions[0]?.value ?? ""), channel, home, responseUrl };
  return { origin, person: toPerson(body.user, channel) };
}

export function describeError({ log }: Context, error: unknown): string {
  const publicError = toPublicError(error);
  if (publicError.code === "internal") log.error({ err: publicError.cause }, "a request from Slack failed");
  return truncateText(publicError.message, 500);
}

export const openModal = (context: Context, { trigger_id }: BlockButtonAction, view: types.ModalView) =>
  callSlack(context, (slack) => slack.views.open({ trigger_id, view }));
