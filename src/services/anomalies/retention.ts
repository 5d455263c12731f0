import { addUtcDays } from "../../model/anomaly-filter.ts";
import { deleteCommitsBefore } from "../../store/anomalies/commits.ts";
import { deleteEmptyEventBlocks } from "../../store/anomalies/event-blocks.ts";
import { deleteUnreferencedNotes } from "../../store/anomalies/events.ts";
import { deleteIncidentsEndedBefore } from "../../store/anomalies/incidents.ts";
import { retryOnWriteConflict } from "../../store/anomalies/locks.ts";
import {
  deleteEmptyOpenings,
  deleteEmptyRollups,
  deleteResolvedBefore,
  deleteRunsBefore,
} from "../../store/anomalies/retention.ts";
import { deleteUnreferencedTemplates } from "../../store/anomalies/templates.ts";
import type { Context } from "../context.ts";

/** Longer than any page or message is acted on. After that, the time of the event is close enough. */
const COMMIT_RETENTION_DAYS = 30;

async function deleteInBatches(deleteBatch: () => Promise<number>): Promise<number> {
  let total = 0;
  for (let count = await deleteBatch(); count > 0; count = await deleteBatch()) total += count;
  return total;
}

/** Runs daily. It deletes history only when `ASSAY_RETAIN_DAYS` is set, and always keeps the daily metrics. */
export async function applyRetention({ config, clock, store }: Context): Promise<{ runs: number; anomalies: number }> {
  const deleted = { runs: 0, anomalies: 0 };
  if (config.ASSAY_RETAIN_DAYS !== undefined) {
    const cutoff = addUtcDays(clock.now(), -config.ASSAY_RETAIN_DAYS);
    deleted.anomalies = await deleteInBatches(() =>
      retryOnWriteConflict(store, (tx) => deleteResolvedBefore(tx, cutoff)),
    );
    if (deleted.anomalies > 0) {
      await deleteUnreferencedNotes(store);
      await deleteEmptyOpenings(store);
      await deleteEmptyEventBlocks(store);
      await deleteUnreferencedTemplates(store);
    }
    await deleteIncidentsEndedBefore(store, cutoff);
    deleted.runs = await deleteInBatches(() => deleteRunsBefore(store, cutoff));
  }
  await deleteEmptyRollups(store);
  await deleteCommitsBefore(store, addUtcDays(clock.now(), -COMMIT_RETENTION_DAYS));
  return deleted;
}
