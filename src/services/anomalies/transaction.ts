import { selectEndedSnoozeIds } from "../../store/anomalies/comparison.ts";
import { retryOnWriteConflict } from "../../store/anomalies/locks.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import { AnomalyWriter, type Author, SYSTEM_ACTOR } from "../../store/anomalies/writer.ts";
import type { Db } from "../../store/db.ts";
import type { Context } from "../context.ts";
import { enqueueAnomalyDeliveries } from "../outbox/anomaly-deliveries.ts";
import { updateIncidentEnds } from "./incident-tracking.ts";

/** Ends every use of a writer. The counts are updated last, so that their row locks are held for the shortest time. */
export async function finishWriting(context: Context, writer: AnomalyWriter): Promise<void> {
  await enqueueAnomalyDeliveries(context, writer);
  await updateIncidentEnds(context, writer);
  await writer.finish(context.clock);
}

/** Runs one transaction that changes anomalies outside any run. `work` is called again after a write conflict. */
export function withAnomalyWriter<Result>(
  context: Context,
  author: Author,
  work: (writer: AnomalyWriter) => Promise<Result>,
  db: Db = context.store,
): Promise<Result> {
  return retryOnWriteConflict(db, async (tx) => {
    const writer = new AnomalyWriter(tx, { ...author, at: context.clock.now() });
    const result = await work(writer);
    await finishWriting(context, writer);
    return result;
  });
}

/** Reopens the anomalies whose snooze has ended. Every reader calls it first, so no timer needs to be punctual. */
export async function endSnoozes(context: Context): Promise<void> {
  for (const ids of splitIntoBatches(await selectEndedSnoozeIds(context.store, context.clock.now()))) {
    await withAnomalyWriter(context, { actor: SYSTEM_ACTOR }, (writer) => writer.change(ids, () => undefined));
  }
}
