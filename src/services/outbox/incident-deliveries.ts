// Enqueues the webhooks of an incident, and the digests of its maintainer.
import type { Cause } from "../../model/causes.ts";
import type { IncidentEvent } from "../../model/delivery.ts";
import { listIncidentRecipients } from "../../notify/policy/recipients.ts";
import type { IncidentRow } from "../../store/anomalies/incidents.ts";
import type { Db } from "../../store/db.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import type { Context } from "../context.ts";
import { buildDigestDeliveries, getCachedDirectory } from "./directory.ts";
import { buildWebhookDeliveries, listSubscribers } from "./webhooks.ts";

/** A digest of the occasion `run` is sent only if the recipient's cadence is immediate. */
export async function enqueueIncidentDeliveries(
  context: Context,
  tx: Db,
  incident: IncidentRow,
  event: { type: IncidentEvent; causes?: Cause[] } | undefined,
): Promise<void> {
  const recipients = await selectOwnerRows(tx, listIncidentRecipients(await getCachedDirectory(context, tx), incident));
  const deliveries = recipients.flatMap(({ id, settings }) =>
    buildDigestDeliveries(context, { id, ...settings }, "run"),
  );
  if (event) {
    const { id, ruleset, dataset, partition, rule, maintainer, runId, startedAt, endedAt, count, usualCount } =
      incident;
    const data = { id, ruleset, dataset, partition, rule, maintainer, runId, startedAt, endedAt, count, usualCount };
    const targets = await listSubscribers(context, tx, event.type, ruleset);
    deliveries.push(
      ...buildWebhookDeliveries(targets, event.type, context.clock.now(), { ...data, causes: event.causes }),
    );
  }
  await context.outbox.enqueue(tx, deliveries);
}
