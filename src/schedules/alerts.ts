// Decides when a schedule raises an anomaly about itself, and formats its message.
import { formatCount } from "../lib/format.ts";
import { toZonedDateTime } from "../lib/time-zones.ts";
import type { Severity } from "../model/outline.ts";
import type { ScheduleAlertKind } from "../model/schedule.ts";

const MINUTE_MS = 60_000;
/** A restart or a deployment takes less time than this. */
const LATE_MS = 10 * MINUTE_MS;
const SLOW_FACTOR = 3;
const MIN_RUNS_FOR_MEDIAN = 3;
export const DURATION_HISTORY_LENGTH = 10;

export const alertRules: Record<ScheduleAlertKind, { severity: Severity; description: string; heading: string }> = {
  failed: { severity: "error", description: "A scheduled check runs to its end.", heading: "A scheduled check failed" },
  missed: {
    severity: "error",
    description: "A scheduled check starts on time.",
    heading: "A scheduled check did not start on time",
  },
  slow: {
    severity: "warning",
    description: "A scheduled check takes about as long as usual.",
    heading: "A scheduled check was much slower than usual",
  },
};

interface ScheduleIdentity {
  id: string;
  definition: { timezone: string };
}

function formatLocalTime({ definition: { timezone } }: ScheduleIdentity, time: Date): string {
  const localTime = toZonedDateTime(time, timezone).toPlainDateTime().toString({ smallestUnit: "minute" });
  return `${localTime.replace("T", " ")} (${timezone})`;
}

function formatDuration(ms: number): string {
  return ms < 2 * MINUTE_MS
    ? formatCount(Math.ceil(ms / 1000), "second")
    : formatCount(Math.round(ms / MINUTE_MS), "minute");
}

export function formatFailureAlert(schedule: ScheduleIdentity, startedAt: Date, cause: string): string {
  return `The scheduled check "${schedule.id}" of ${formatLocalTime(schedule, startedAt)} did not finish, so its data was not checked. ${cause}`;
}

export function formatOverlapAlert(schedule: ScheduleIdentity, tick: Date): string {
  return `The scheduled check "${schedule.id}" of ${formatLocalTime(schedule, tick)} was left out, as the one before had not ended.`;
}

/** Returns undefined while the tick is on time. */
export function formatLateAlert(schedule: ScheduleIdentity, tick: Date, now: Date): string | undefined {
  if (now.getTime() - tick.getTime() <= LATE_MS) return undefined;
  return `The scheduled check "${schedule.id}" of ${formatLocalTime(schedule, tick)} did not start on time, as no worker took it up.`;
}

/** Returns undefined unless the run has taken three times the median duration, and a minute more than that median. */
export function formatSlowAlert(
  schedule: ScheduleIdentity & { durationsMs: number[] },
  startedAt: Date,
  elapsedMs: number,
): string | undefined {
  const { durationsMs } = schedule;
  if (durationsMs.length < MIN_RUNS_FOR_MEDIAN) return undefined;
  const medianMs = durationsMs.toSorted((a, b) => a - b)[durationsMs.length >> 1] as number;
  const limitMs = Math.max(SLOW_FACTOR * medianMs, medianMs + MINUTE_MS);
  if (elapsedMs <= limitMs) return undefined;
  return `The scheduled check "${schedule.id}" of ${formatLocalTime(schedule, startedAt)} took more than ${formatDuration(limitMs)}. It usually takes ${formatDuration(medianMs)}.`;
}
