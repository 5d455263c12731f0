// Manages webhook endpoints, and delivers messages to them.

import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { createOrderedId } from "../../lib/ordered-id.ts";
import type { WebhookEvent, WebhookMessage } from "../../model/delivery.ts";
import { DeliveryError } from "../../notify/failure.ts";
import { sendWebhook } from "../../notify/webhook.ts";
import {
  findWebhook,
  insertWebhook,
  removeWebhook,
  selectWebhooks,
  setWebhookDisabled,
  type WebhookRow,
} from "../../store/notify/webhooks.ts";
import { authorizeUnlimited, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";
import { invalidateCache } from "../query-cache.ts";
import { keyedHash } from "../secret.ts";
import type { DeliveryHandler } from "./delivery-handler.ts";

export interface WebhookRequest {
  url: string;
  events?: WebhookEvent[] | undefined;
  rulesets?: string[] | undefined;
}

/** The secret is derived, so that the store holds nothing that could sign a message. */
const deriveWebhookSecret = ({ secret }: Context, id: string) =>
  `whsec_${Buffer.from(keyedHash(secret, "webhook", id), "hex").toString("base64")}`;

/** Many receivers keep a token in the path or the query, so only the origin is shown again. */
const presentWebhook = ({ url, ...webhook }: WebhookRow) => ({ ...webhook, origin: new URL(url).origin });
export type Webhook = ReturnType<typeof presentWebhook>;

export async function createWebhook(context: Context, principal: Principal, request: WebhookRequest) {
  authorizeUnlimited(principal, "admin");
  const { url, events = null, rulesets = null } = request;
  const row = { id: createOrderedId(), url, events, rulesets, createdAt: context.clock.now(), disabledAt: null };
  await insertWebhook(context.store, row);
  await invalidateCache(context);
  return { ...presentWebhook(row), secret: deriveWebhookSecret(context, row.id) };
}

export async function listWebhooks(
  { store }: Context,
  principal: Principal,
  page: PageRequest,
): Promise<Page<Webhook>> {
  authorizeUnlimited(principal, "admin");
  const rows = await selectWebhooks(store, decodeCursor(page.cursor, z.uuid()), page.limit + 1);
  return buildPage(rows.map(presentWebhook), page.limit, ({ id }) => id);
}

async function changeWebhook(
  context: Context,
  principal: Principal,
  id: string,
  write: () => Promise<WebhookRow | undefined>,
) {
  authorizeUnlimited(principal, "admin");
  const row = z.uuid().safeParse(id).success && (await write());
  if (!row) throw new AssayError("not_found", `There is no webhook ${id}.`);
  await invalidateCache(context);
  return presentWebhook(row);
}

export const deleteWebhook = (context: Context, principal: Principal, id: string): Promise<Webhook> =>
  changeWebhook(context, principal, id, () => removeWebhook(context.store, id));

export const enableWebhook = (context: Context, principal: Principal, id: string): Promise<Webhook> =>
  changeWebhook(context, principal, id, () => setWebhookDisabled(context.store, id, null));

export const callWebhook: DeliveryHandler = async (context, { target, message }) => {
  const { store, clock } = context;
  const webhook = await findWebhook(store, target);
  if (!webhook) return undefined;
  if (webhook.disabledAt) throw new DeliveryError("The endpoint is disabled.", { isFinal: true });
  try {
    await sendWebhook(webhook.url, deriveWebhookSecret(context, target), message as WebhookMessage, clock.now());
    return {};
  } catch (error) {
    if ((error as DeliveryError).code !== "gone") throw error;
    await setWebhookDisabled(store, target, clock.now());
    await invalidateCache(context);
    throw error;
  }
};
