import { createOrderedId } from "../../lib/ordered-id.ts";
import type { WebhookEvent } from "../../model/delivery.ts";
import type { Db } from "../../store/db.ts";
import type { NewDelivery } from "../../store/notify/deliveries.ts";
import { selectEnabledWebhooks } from "../../store/notify/webhooks.ts";
import type { Context } from "../context.ts";
import { getCached } from "../query-cache.ts";

/** Cached, because every run reads it. It is always loaded through `tx`, so it cannot wait for that transaction. */
export async function listSubscribers(
  context: Context,
  tx: Db,
  type: WebhookEvent,
  ruleset: string,
): Promise<string[]> {
  const enabled = await getCached(context, "webhooks", () => selectEnabledWebhooks(tx));
  return enabled
    .filter(({ events, rulesets }) => (events?.includes(type) ?? true) && (rulesets?.includes(ruleset) ?? true))
    .map(({ id }) => id);
}

export function buildWebhookDeliveries(targets: string[], type: WebhookEvent, at: Date, data: object): NewDelivery[] {
  const timestamp = at.toISOString();
  return targets.map((target) => ({
    kind: "webhook",
    target,
    message: { id: `msg_${createOrderedId()}`, type, timestamp, data },
  }));
}
