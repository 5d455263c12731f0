// Enqueues the digests, message updates and webhooks that changes to anomalies cause.

import type { EventType } from "../../model/anomaly.ts";
import { listConfiguredChannels } from "../../notify/channels/registry.ts";
import { getCadence } from "../../notify/policy/cadence.ts";
import { resolveRecipients } from "../../notify/policy/recipients.ts";
import { type SeriesRow, selectSeries } from "../../store/anomalies/series.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import type { AnomalyChange, AnomalyWriter, Cause } from "../../store/anomalies/writer.ts";
import type { Db } from "../../store/db.ts";
import type { NewDelivery } from "../../store/notify/deliveries.ts";
import { selectDigestsShowing } from "../../store/notify/notices.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import type { Context } from "../context.ts";
import { buildDigestDeliveries, getCachedDirectory } from "./directory.ts";
import { buildWebhookDeliveries, listSubscribers } from "./webhooks.ts";

/** Keeps a webhook's body under the 20 kB that the standard advises. */
const IDS_PER_WEBHOOK = 400;

/** `ids` can hold hundreds of thousands of anomalies. */
type Change = Omit<AnomalyChange, "series"> & { series: SeriesRow };

const NOTIFIABLE_EVENTS: EventType[] = [
  "opened",
  "reopened",
  "changed",
  "snooze_ended",
  "assigned",
  "rerouted",
  "resolved",
];

async function buildImmediateDigests(context: Context, tx: Db, changes: Change[]): Promise<NewDelivery[]> {
  const notifiable = changes.filter(({ type }) => NOTIFIABLE_EVENTS.includes(type));
  if (notifiable.length === 0 || listConfiguredChannels(context.config).length === 0) return [];
  const directory = await getCachedDirectory(context, tx);
  const recipientIds = notifiable.flatMap(({ series, owner, severity }) => {
    const key = { ...series, owner, severity };
    // The owner is included during a review, because the review may have ended since the series was stored.
    const candidates = [owner ?? [], series.review ?? [], resolveRecipients(directory, key).fallbacks].flat();
    return candidates.filter((id) => getCadence(directory.contacts.get(id)?.timing ?? {}, key) === "immediate");
  });
  if (recipientIds.length === 0) return [];
  const recipients = await selectOwnerRows(tx, [...new Set(recipientIds)]);
  return recipients.flatMap((row) => buildDigestDeliveries(context, { id: row.id, ...row.settings }, "run"));
}

async function buildMessageUpdates({ config }: Context, tx: Db, changes: Change[]): Promise<NewDelivery[]> {
  const ids = changes.flatMap(({ type, ids }) => (type === "opened" ? [] : ids));
  if (!config.SLACK_BOT_TOKEN || ids.length === 0) return [];
  return (await selectDigestsShowing(tx, ids)).map((target) => ({ kind: "slack_update", target }));
}

async function buildAnomalyWebhooks(context: Context, tx: Db, changes: Change[], cause: Cause): Promise<NewDelivery[]> {
  const deliveries: NewDelivery[] = [];
  for (const { type, series, owner, severity, resolution, run, incidentId, ids } of changes) {
    const { ruleset, dataset, partition, rule } = series;
    const targets = await listSubscribers(context, tx, `anomaly.${type}`, ruleset);
    if (targets.length === 0) continue;
    const causeFields = { actor: cause.actor.name, note: cause.note ?? null, runId: run?.id ?? null };
    for (const anomalies of splitIntoBatches(ids, IDS_PER_WEBHOOK)) {
      const data = {
        ruleset,
        dataset,
        partition,
        rule,
        severity,
        owner,
        ...causeFields,
        ...(resolution && { reason: resolution }),
        incident: incidentId,
        anomalies,
      };
      deliveries.push(...buildWebhookDeliveries(targets, `anomaly.${type}`, cause.at, data));
    }
  }
  return deliveries;
}

/** Runs inside the writer's transaction, before its counts are updated, so it must read anomalies by id. */
export async function enqueueAnomalyDeliveries(context: Context, writer: AnomalyWriter): Promise<void> {
  const { tx, cause } = writer;
  if (writer.changes.length === 0) return;
  const rows = await selectSeries(tx, [...new Set(writer.changes.map(({ series }) => series))]);
  const seriesById = new Map(rows.map((row) => [row.id, row]));
  const changes = writer.changes.map((change) => ({ ...change, series: seriesById.get(change.series) as SeriesRow }));
  await context.outbox.enqueue(tx, [
    ...(await buildImmediateDigests(context, tx, changes)),
    ...(await buildMessageUpdates(context, tx, changes)),
    ...(await buildAnomalyWebhooks(context, tx, changes, cause)),
  ]);
}
