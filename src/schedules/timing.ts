// When a schedule fires. A local time that a clock change skips fires as the clock jumps; one that it repeats fires once.
import { Cron } from "croner";
import { AssayError } from "../lib/errors.ts";
import { formatLocalDate, getTimeZoneError } from "../lib/time-zones.ts";
import type { Timing, Window } from "../model/schedule.ts";

const DAY_MS = 86_400_000;
/** The 29th of February can take 28 years to fall on a given weekday. */
const HORIZON_DAYS = 29 * 366;

const createRequestError = (message: string) => new AssayError("invalid_request", message);
const isYearly = (day: string) => day.length === "03-01".length;
const formatDay = (ms: number) => new Date(ms).toISOString().slice(0, 10);

function isInWindow({ from, to }: Window, date: string): boolean {
  const day = isYearly(from) ? date.slice(5) : date;
  return from <= to ? from <= day && day <= to : from <= day || day <= to;
}

/** Returns the first tick later than `after`, or null if there is none. */
export function getNextTick({ cron, timezone, windows }: Timing, after: Date): Date | null {
  const horizon = after.getTime() + HORIZON_DAYS * DAY_MS;
  const isOpen = (ms: number) => windows?.some((window) => isInWindow(window, formatDay(ms))) ?? true;
  let tick = new Cron(cron, { timezone }).nextRun(after);
  while (tick) {
    let day = Date.parse(formatLocalDate(tick, timezone));
    if (isOpen(day)) return tick;
    while (day < horizon && !isOpen(day)) day += DAY_MS;
    if (day >= horizon) return null;
    tick = new Cron(cron, { timezone, startAt: `${formatDay(day - DAY_MS)}T23:59:59` }).nextRun(tick);
  }
  return null;
}

function checkWindow({ from, to }: Window): void {
  for (const day of [from, to]) {
    const date = isYearly(day) ? `2000-${day}` : day;
    if (!/^\d{4}-\d\d-\d\d$/.test(date) || Number.isNaN(Date.parse(date)) || formatDay(Date.parse(date)) !== date) {
      throw createRequestError(`"${day}" is not a day. Write 03-01 for every year, or 2026-03-01 for one.`);
    }
  }
  if (from.length !== to.length)
    throw createRequestError(`The window from ${from} to ${to} needs a year on both days, or on neither.`);
  if (!isYearly(from) && from > to) throw createRequestError(`The window from ${from} to ${to} ends before it begins.`);
}

/** Rejects a schedule that could never fire, because the absence of runs would look like clean data. */
export function checkTiming(timing: Timing, now: Date): void {
  const { cron, timezone, windows = [] } = timing;
  const timeZoneError = getTimeZoneError(timezone);
  if (timeZoneError) throw createRequestError(timeZoneError);
  // Croner would also take seconds, years and a lone date.
  if (!/^(@\w+|([\w*,/#-]+ +){4}[\w*,/#-]+)$/.test(cron)) {
    throw createRequestError(
      'A cron expression has five fields: minute, hour, day, month and weekday, as in "30 2 * * MON-FRI".',
    );
  }
  try {
    new Cron(cron);
  } catch (error) {
    throw createRequestError(
      `The cron expression is not valid: ${(error as Error).message.replace(/^CronPattern: /, "")}`,
    );
  }
  windows.forEach(checkWindow);
  if (!getNextTick(timing, now)) {
    throw createRequestError(
      `The schedule would never fire: no day to come suits its cron${windows.length ? " and windows" : ""}.`,
    );
  }
}
