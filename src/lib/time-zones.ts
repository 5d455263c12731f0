// Validates the time zone names that users write, and converts times to those zones.

/** The zones that people mean by an abbreviation. ICU accepts many of them as others: BST is Asia/Dhaka. */
const ZONES_BY_ABBREVIATION: [RegExp, string][] = [
  [/^BST$/, "Europe/London"],
  [/^IST$/, "Asia/Kolkata, Europe/Dublin or Asia/Jerusalem"],
  [/^E[SD]?T$/, "America/New_York"],
  [/^C[SD]?T$/, "America/Chicago, or Asia/Shanghai for China"],
  [/^M[SD]?T$/, "America/Denver or America/Phoenix"],
  [/^P[SD]?T$/, "America/Los_Angeles"],
  [/^A[SD]T$/, "America/Halifax or Asia/Riyadh"],
  [/^N[SD]T$/, "America/St_Johns"],
  [/^AK[SD]T$/, "America/Anchorage"],
  [/^HST$/, "Pacific/Honolulu"],
  [/^CEST$/, "Europe/Berlin"],
  [/^EEST$/, "Europe/Athens"],
  [/^AE[SD]?T$/, "Australia/Sydney"],
  [/^NZ[SD]T$/, "Pacific/Auckland"],
  [/^JST$/, "Asia/Tokyo"],
  [/^S[GS]T$/, "Asia/Singapore"],
  [/^ART$/, "America/Argentina/Buenos_Aires"],
  [/^CAT$/, "Africa/Maputo"],
  [/^EAT$/, "Africa/Nairobi"],
];

/** IANA names that look like abbreviations, and follow the rules that people expect of them. */
const UNAMBIGUOUS_NAMES = ["GMT", "UCT", "CET", "EET", "MET", "WET"];

export function getCanonicalTimeZone(name: string): string | undefined {
  try {
    return new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

const temporalTimeZones = new Map<string, string>();

/** Temporal takes only IANA names, but stored settings can hold any that ICU accepts, such as BST or SystemV/EST5. */
function getTemporalTimeZone(name: string): string {
  return (getCanonicalTimeZone(name) ?? name)
    .replace(/^SystemV\/[A-Z]+(\d+)$/, "Etc/GMT+$1")
    .replace("SystemV/AST4ADT", "America/Halifax")
    .replace("SystemV/YST9YDT", "America/Anchorage")
    .replace("SystemV/", "");
}

export function toZonedDateTime(time: Date, timeZone: string): Temporal.ZonedDateTime {
  const temporalTimeZone = temporalTimeZones.getOrInsertComputed(timeZone.toLowerCase(), getTemporalTimeZone);
  return Temporal.Instant.fromEpochMilliseconds(time.getTime()).toZonedDateTimeISO(temporalTimeZone);
}

/** Converts a wall-clock time, given in milliseconds as if it were UTC, to epoch milliseconds. */
export function toInstant(localTime: number, timeZone: string): number {
  const wallClock = toZonedDateTime(new Date(localTime), "UTC").toPlainDateTime();
  return wallClock.toZonedDateTime(toZonedDateTime(new Date(0), timeZone).timeZoneId).epochMilliseconds;
}

const HOUR_MS = 3_600_000;
const LAST_SEARCHED_YEAR = 2040;
/** The months, from 1, and the hours of the day in which a zone's clocks have ever skipped a time. */
export interface ClockGaps {
  months: Set<number>;
  hours: Set<number>;
}

const clockGapsByZone = new Map<string, ClockGaps>([["UTC", { months: new Set(), hours: new Set() }]]);

export function getClockGaps(timeZone: string): ClockGaps {
  return clockGapsByZone.getOrInsertComputed(timeZone, () => {
    const gaps: ClockGaps = { months: new Set(), hours: new Set() };
    let previous = toZonedDateTime(new Date("1800-01-01"), timeZone);
    for (let next = previous.getTimeZoneTransition("next"); next && next.year <= LAST_SEARCHED_YEAR;) {
      const start = next.epochMilliseconds + previous.offsetNanoseconds / 1e6;
      const end = next.epochMilliseconds + next.offsetNanoseconds / 1e6;
      for (let hour = Math.floor(start / HOUR_MS); start < end && hour * HOUR_MS < end; hour += 1) {
        const wallTime = new Date(hour * HOUR_MS);
        gaps.months.add(wallTime.getUTCMonth() + 1);
        gaps.hours.add(wallTime.getUTCHours());
      }
      [previous, next] = [next, next.getTimeZoneTransition("next")];
    }
    return gaps;
  });
}

/** Returns the minutes east of UTC of a canonical zone such as `+05:30`, or undefined for a named zone. */
export function parseFixedOffset(timeZone: string): number | undefined {
  const [, sign, hours, minutes] = /^([+-])(\d\d):(\d\d)$/.exec(timeZone) ?? [];
  return sign ? Number(`${sign}1`) * (60 * Number(hours) + Number(minutes)) : undefined;
}

/** Returns the date in `timeZone`, as 2026-03-01. */
export function formatLocalDate(time: Date, timeZone: string): string {
  return toZonedDateTime(time, timeZone).toPlainDate().toString();
}

/** The error message if `name` is an abbreviation such as BST. */
export function getAbbreviationError(name: string): string | undefined {
  const upperName = name.toUpperCase();
  if (!/^[A-Z]{1,3}T$/.test(upperName) || UNAMBIGUOUS_NAMES.includes(upperName)) return undefined;
  const zones = ZONES_BY_ABBREVIATION.find(([pattern]) => pattern.test(upperName))?.[1] ?? "Europe/Paris";
  return `The time zone "${name}" is an abbreviation, which can stand for several zones. Use an IANA name, such as ${zones}.`;
}

/** The error message if `name` is unknown or an abbreviation. */
export function getTimeZoneError(name: string): string | undefined {
  const unknown = `There is no time zone "${name}". Use an IANA name, such as Europe/Berlin, America/Chicago or UTC.`;
  return getAbbreviationError(name) ?? (getCanonicalTimeZone(name) ? undefined : unknown);
}
