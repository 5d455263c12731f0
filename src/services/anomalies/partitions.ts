// Decides which partitions of a dataset are still active, and closes one on request.

import { AssayError } from "../../lib/errors.ts";
import { addUtcDays } from "../../model/anomaly-filter.ts";
import { selectLiveIds } from "../../store/anomalies/comparison.ts";
import { lockRuleset } from "../../store/anomalies/locks.ts";
import {
  deactivatePartition,
  hasPartitionRun,
  type PartitionName,
  selectPartitionsRunSince,
} from "../../store/anomalies/partitions.ts";
import type { SeriesRow } from "../../store/anomalies/series.ts";
import type { Db } from "../../store/db.ts";
import { authorize, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { resolveAnomalies } from "./apply.ts";
import { withAnomalyWriter } from "./transaction.ts";

/** A week and a day, so that a weekly schedule keeps its partition active beside a daily one. */
const ACTIVE_DAYS = 8;

/** The partitions of `series`, all of one dataset, that are still active after a run of that dataset at `latestRunAt`. */
export function findActivePartitions(tx: Db, series: SeriesRow[], latestRunAt: Date): Promise<Set<string | null>> {
  const [first] = series;
  const partitions = [...new Set(series.flatMap(({ partition }) => partition ?? []))];
  if (!first || partitions.length === 0) return Promise.resolve(new Set());
  return selectPartitionsRunSince(tx, first, partitions, addUtcDays(latestRunAt, -ACTIVE_DAYS));
}

/** Resolves the partition's unresolved anomalies. A later run of the partition reopens those that it finds. */
export async function closePartition(
  context: Context,
  principal: Principal,
  name: PartitionName,
): Promise<{ resolved: number }> {
  const { ruleset, partition, dataset } = name;
  authorize(principal, ["triage", "author"], ruleset);
  if (principal.owners) {
    throw new AssayError("forbidden", "Closing a partition takes a key that is not limited to some owners.");
  }
  return withAnomalyWriter(context, { actor: principal }, async (writer) => {
    const { tx } = writer;
    await lockRuleset(tx, ruleset);
    const seriesIds = await deactivatePartition(tx, name);
    if (seriesIds.length === 0 && !(await hasPartitionRun(tx, name))) {
      const scope = dataset === undefined ? "" : ` of the dataset "${dataset}"`;
      throw new AssayError("not_found", `The ruleset "${ruleset}" has no run in the partition "${partition}"${scope}.`);
    }
    const ids = await selectLiveIds(tx, seriesIds);
    await resolveAnomalies(writer, ids, "partition_closed");
    return { resolved: ids.length };
  });
}
