// Determines when an owner is notified of a rule's anomalies, in the owner's time zone.
import { toZonedDateTime } from "../../lib/time-zones.ts";
import { getWidestOccasion, type Occasion } from "../../model/digest.ts";
import { MONITOR_RULES } from "../../model/monitor.ts";
import type { Severity } from "../../model/outline.ts";
import { VOLUME_DROP_RULE } from "../../rules/run-rules.ts";

export const weekdays = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"] as const;

export const cadences = ["immediate", "daily", "weekly", "never"] as const;
export type Cadence = (typeof cadences)[number];

type CadenceSettings = Record<Severity, Cadence> & {
  at: string;
  weekday: (typeof weekdays)[number];
  rules: Record<string, Cadence>;
};

/** The owner settings that control when notifications are sent. */
interface TimingSettings {
  timezone?: string | undefined;
  cadence?: { [Name in keyof CadenceSettings]?: CadenceSettings[Name] | undefined } | undefined;
  escalateAfterDays?: number | null | undefined;
  remindAfterDays?: number | null | undefined;
}

const DEFAULT_CADENCES: Record<Severity, Cadence> = { error: "daily", warning: "weekly", info: "weekly" };
const DEFAULT_DELAY_DAYS = 14;

export function getCadence(
  { cadence }: TimingSettings,
  ruleInfo: { ruleset: string; rule: string; severity: Severity },
): Cadence {
  const rules = new Map(Object.entries(cadence?.rules ?? {}));
  const { ruleset, rule } = ruleInfo;
  // A volume drop is only a warning, but it blocks the resolution of absent rows until it is triaged.
  const severity = rule === VOLUME_DROP_RULE || rule === MONITOR_RULES.volume ? "error" : ruleInfo.severity;
  return rules.get(`${ruleset}/${rule}`) ?? rules.get(ruleset) ?? cadence?.[severity] ?? DEFAULT_CADENCES[severity];
}

/** The end of a snooze is notified on the same day, even if the rule's cadence is weekly. */
export const getCadenceAfterSnooze = (cadence: Cadence): Cadence => (cadence === "weekly" ? "daily" : cadence);

const firstOccasionByCadence = { immediate: "run", daily: "daily", weekly: "weekly" } as const;

export function isDue(cadence: Cadence, occasion: Occasion): boolean {
  return cadence !== "never" && getWidestOccasion([firstOccasionByCadence[cadence], occasion]) === occasion;
}

export const getTimeZone = ({ timezone }: TimingSettings): string => timezone ?? "UTC";

/** A time that daylight saving skips moves an hour later. A repeated time resolves to its first occurrence. */
function getDigestTime(day: Temporal.ZonedDateTime, { cadence }: TimingSettings): Date {
  return new Date(day.withPlainTime(cadence?.at ?? "08:00").epochMilliseconds);
}

/** Returns the widest occasion in (`since`, `now`], so that the service sends a single digest after an outage. */
export function findOccasionBetween(timing: TimingSettings, since: Date, now: Date): Occasion | undefined {
  const today = toZonedDateTime(now, getTimeZone(timing)).startOfDay();
  const dueDays = Array.from({ length: 8 }, (_, days) => today.subtract({ days })).filter((day) => {
    const time = getDigestTime(day, timing);
    return time > since && time <= now;
  });
  if (dueDays.length === 0) return undefined;
  const weekday = timing.cadence?.weekday ?? "monday";
  return dueDays.some((day) => weekdays[day.dayOfWeek - 1] === weekday) ? "weekly" : "daily";
}

/** `length` is a day count or an ISO date. The snooze ends at digest time, so that day's digest reports it. */
export function getSnoozeEnd(timing: TimingSettings, now: Date, length: number | string): Date {
  const today = toZonedDateTime(now, getTimeZone(timing)).startOfDay();
  const day =
    typeof length === "number"
      ? today.add({ days: length })
      : Temporal.PlainDate.from(length).toZonedDateTime(today.timeZoneId);
  return getDigestTime(day, timing);
}

const toDelayDays = (days: number | null | undefined) =>
  days === null ? Number.POSITIVE_INFINITY : (days ?? DEFAULT_DELAY_DAYS);

export const getEscalationDelayDays = (timing: TimingSettings): number => toDelayDays(timing.escalateAfterDays);
export const getReminderDelayDays = (timing: TimingSettings): number => toDelayDays(timing.remindAfterDays);
