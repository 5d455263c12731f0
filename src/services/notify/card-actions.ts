// The actions on a Slack card that are not triage: reading its history, rechecking it, and opening the console.
import { AssayError } from "../../lib/errors.ts";
import type { Target } from "../../notify/channels/slack/blocks.ts";
import type { Card } from "../../notify/policy/digest.ts";
import { insertDeliveries } from "../../store/notify/deliveries.ts";
import { type AnomalyEvent, getAnomaly } from "../anomalies/history.ts";
import type { Context } from "../context.ts";
import { createPersonalLink, pages } from "../links.ts";
import { recheckAnomaly } from "../recheck.ts";
import { getSlackPrincipal, type Person, refuseAction, type SlackPrincipal } from "./people.ts";
import { loadCards } from "./view.ts";

export interface CardHistory {
  card: Card;
  events: AnomalyEvent[];
}

/** The message that was clicked may be older than those that are kept up to date. */
export async function queueDigestUpdate({ store, clock, outbox }: Context, digestId: string): Promise<void> {
  await insertDeliveries(store, [{ kind: "slack_update", target: digestId }], clock.now());
  outbox.wake();
}

function refuseIfNotFound(actor: SlackPrincipal, error: unknown): never {
  if (error instanceof AssayError && error.code === "not_found") refuseAction(actor);
  throw error;
}

/** `link` is a credential, so only `person` may see it. It is undefined without `ASSAY_PUBLIC_URL`. */
export async function loadCardHistory(
  context: Context,
  person: Person,
  id: string,
): Promise<CardHistory & { link: string | undefined }> {
  const actor = await getSlackPrincipal(context, person);
  const anomaly = await getAnomaly(context, actor, id).catch((error) => refuseIfNotFound(actor, error));
  const [card] = await loadCards(context, [anomaly]);
  return { card: card as Card, events: anomaly.events, link: createPersonalLink(context, person, pages.anomaly(id)) };
}

/** Returns the outcome in words, with the anomaly's card afterwards. */
export async function recheckCard(context: Context, person: Person, { anomaly: id = "", digest }: Target) {
  const actor = await getSlackPrincipal(context, person);
  const { recheck, ...anomaly } = await recheckAnomaly(context, actor, id).catch((error) =>
    refuseIfNotFound(actor, error),
  );
  if (digest) await queueDigestUpdate(context, digest);
  const [card] = await loadCards(context, [anomaly]);
  return { detail: recheck.detail, card: card as Card };
}

/** Returns a link that signs `person` in to the console at `page`. Only `person` may see it. */
export async function issueConsoleLink(context: Context, person: Person, page: string): Promise<string> {
  const actor = await getSlackPrincipal(context, person);
  if (actor.owners.length === 0) refuseAction(actor);
  const link = createPersonalLink(context, person, page);
  if (!link) throw new AssayError("conflict", "Assay cannot link to its console, because ASSAY_PUBLIC_URL is not set.");
  return link;
}
