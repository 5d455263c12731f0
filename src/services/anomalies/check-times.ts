// When a dataset was last checked, and when it will be next.
import type { DatasetPartition } from "../../model/anomaly-identity.ts";
import type { ScheduleRow } from "../../store/schedules.ts";
import { selectRecentChecks } from "../../store/source-runs.ts";
import type { Context } from "../context.ts";

const SAMPLED_RUN_COUNT = 8;
const MIN_INTERVAL_COUNT = 2;

export interface CheckTimes {
  lastCheckedAt: Date | null;
  nextDueAt: Date | null;
}

/** Without a schedule, the next run is due after the median interval of the last runs. */
export async function loadCheckTimes(
  { store }: Context,
  dataset: DatasetPartition,
  schedule: ScheduleRow | undefined,
): Promise<CheckTimes> {
  const checks = await selectRecentChecks(store, dataset, { limit: SAMPLED_RUN_COUNT });
  const times = checks.map(({ finishedAt }) => finishedAt);
  const [lastCheckedAt = null] = times;
  if (schedule) return { lastCheckedAt, nextDueAt: schedule.nextAt };
  const intervalsMs = times.slice(1).map((time, index) => Number(times[index]) - +time);
  if (intervalsMs.length < MIN_INTERVAL_COUNT) return { lastCheckedAt, nextDueAt: null };
  const medianMs = intervalsMs.sort((left, right) => left - right)[intervalsMs.length >> 1] as number;
  return { lastCheckedAt, nextDueAt: new Date(Number(lastCheckedAt) + medianMs) };
}

const formatTime = (time: Date): string => `${time.toISOString().slice(0, 16).replace("T", " ")} UTC`;

export function describeCheckTimes({ lastCheckedAt, nextDueAt }: CheckTimes): string {
  const last = lastCheckedAt ? `The dataset was last checked at ${formatTime(lastCheckedAt)}. ` : "";
  return (
    last +
    (nextDueAt ? `The next check is due at ${formatTime(nextDueAt)}.` : "It is not known when the next check is due.")
  );
}
