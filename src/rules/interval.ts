// Parses the literals of intervals and of times of day.

export interface IntervalParts {
  months: number;
  days: number;
  microseconds: bigint;
}

const MAX_MONTHS = 5_000_000;
const MAX_DAYS = 2 ** 31;
const AMOUNT = String.raw`[+-]? *(?:\d{1,15}(?:\.\d*)?|\.\d+)`;

/** The spellings of each unit, and its length in months, days or microseconds. */
export const INTERVAL_UNITS: [pattern: string, part: keyof IntervalParts, size: number][] = [
  ["millenni(?:um|a)", "months", 12_000],
  ["centur(?:y|ies)", "months", 1200],
  ["decades?", "months", 120],
  ["years?|yrs?|y", "months", 12],
  ["quarters?", "months", 3],
  ["months?|mons?", "months", 1],
  ["weeks?|w", "days", 7],
  ["days?|d", "days", 1],
  ["hours?|hrs?|h", "microseconds", 3_600_000_000],
  ["minutes?|mins?|m", "microseconds", 60_000_000],
  ["seconds?|secs?|s", "microseconds", 1_000_000],
  ["milliseconds?|msecs?|ms", "microseconds", 1000],
  ["microseconds?|usecs?|us", "microseconds", 1],
];

const FIELD = new RegExp(
  String.raw`\s*(?:(?<sign>[+-]?)(?<clock>\d{1,9}:[0-5]?\d(?::[0-5]?\d(?:\.\d{1,6})?)?)|(?<years>[+-]?\d{1,6})-(?<months>1[01]|0?\d)(?!\d)|(?<amount>${AMOUNT}) *(?<unit>[a-z]*)),?`,
  "gy",
);

function parseClock(clock: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = clock.split(":").map(Number);
  return (hours * 3600 + minutes * 60) * 1e6 + Math.round(seconds * 1e6);
}

/** Rewrites an ISO 8601 duration, such as `P1MT2H`, with the units of PostgreSQL's own syntax. */
function expandIsoDuration(text: string): string {
  const [match, date = "", time = ""] = /^p((?:-?[\d.]+[ymwd])*)(?:t((?:-?[\d.]+[hms])+))?$/.exec(text) ?? [];
  return match ? date.replace("m", "mon") + time : text;
}

/** Reads `text` as PostgreSQL does. A number with no unit is in `defaultUnit`, or in days if a time follows it. */
export function parseInterval(text: string, defaultUnit = "second"): IntervalParts | undefined {
  const [, body = "", ago] = /^@?\s*(.*?)(\s+ago)?$/s.exec(text.trim().toLowerCase().slice(0, 200)) ?? [];
  const source = expandIsoDuration(body);
  const fields = [...source.matchAll(FIELD)];
  if (source === "" || text.length > 200 || fields.map(([field]) => field).join("") !== source) return undefined;
  const parts = { months: 0, days: 0, microseconds: 0n };
  const add = (part: keyof IntervalParts, amount: number): void => {
    if (part === "microseconds") parts.microseconds += BigInt(Math.round(amount));
    else {
      parts[part] += Math.trunc(amount);
      if (part === "months") add("days", Math.round((amount % 1) * 30e9) / 1e9);
      else add("microseconds", (amount % 1) * 86_400e6);
    }
  };
  for (const [index, { groups: { sign, clock, years, months, amount = "", unit } = {} }] of fields.entries()) {
    if (clock) add("microseconds", Number(`${sign}1`) * parseClock(clock));
    else if (years) add("months", Number(years) * 12 + (years.startsWith("-") ? -1 : 1) * Number(months));
    else {
      const next = fields[index + 1]?.groups;
      const name = unit || (next ? next.clock && "day" : defaultUnit);
      const [, part, size = 1] =
        INTERVAL_UNITS.find(([pattern]) => new RegExp(`^(?:${pattern})$`).test(name ?? "")) ?? [];
      if (!part) return undefined;
      const total = Number(amount.replaceAll(" ", "")) * size;
      add(part, part === "months" && size > 1 ? Math.round(total) : total);
    }
  }
  const { months, days, microseconds } = parts;
  if (Math.abs(months) >= MAX_MONTHS || Math.abs(days) >= MAX_DAYS || BigInt.asIntN(64, microseconds) !== microseconds)
    return undefined;
  return ago ? { months: 0 - months, days: 0 - days, microseconds: -microseconds } : parts;
}

/** Returns a text from which `parseInterval` reads the same parts. */
export const serializeInterval = ({ months, days, microseconds }: IntervalParts): string =>
  `${months} mons ${days} days ${microseconds / 1_000_000n} secs ${microseconds % 1_000_000n} usecs`;

/** Matches a whole time of day in RE2 and in JavaScript. Its groups are the hour, minute, second and meridiem. */
export const TIME_OF_DAY = String.raw`(\d\d?):([0-5]\d)(?::([0-5]\d(?:\.\d{1,6})?))? ?([ap]m)?`;

/** Returns the microseconds since midnight. As in PostgreSQL, `24:00` is the end of the day. */
export function parseTimeOfDay(text: string): number | undefined {
  const [match, hour, minute, second = "0", meridiem] =
    new RegExp(`^${TIME_OF_DAY}$`).exec(text.trim().toLowerCase()) ?? [];
  if (!match || (meridiem && Number(hour) > 12)) return undefined;
  const microseconds = parseClock(
    `${meridiem ? (Number(hour) % 12) + (meridiem === "pm" ? 12 : 0) : hour}:${minute}:${second}`,
  );
  return microseconds <= 86_400e6 ? microseconds : undefined;
}
