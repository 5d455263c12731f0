// Calendar features of a wall-clock time, which is given as if it were UTC so that no time zone is needed.

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

export const getDayNumber = (localTime: number): number => Math.floor(localTime / DAY_MS);
/** Monday is 0. The epoch was a Thursday. */
export const getWeekday = (localTime: number): number => (((getDayNumber(localTime) + 3) % 7) + 7) % 7;
export const isWeekendDay = (localTime: number): boolean => getWeekday(localTime) >= 5;
export const getHour = (localTime: number): number => Math.floor(localTime / HOUR_MS) - 24 * getDayNumber(localTime);

export function isHoliday(localTime: number, holidays: string[]): boolean {
  if (holidays.length === 0) return false;
  const date = new Date(localTime).toISOString().slice(0, 10);
  return holidays.includes(date) || holidays.includes(date.slice(5));
}

const LAST_DAY_COUNT = 4;
const FIRST_DAY_COUNT = 3;

/** The positions of a day in its month. Days that share a position can share a pattern, such as a monthly close. */
export interface MonthPositions {
  /** Positions around the turn of the month, where a pattern is common. */
  edges: string[];
  /** The day of the month, for any other day. */
  middle: number | undefined;
  isQuarterEnd: boolean;
}

export function getMonthPositions(localTime: number): MonthPositions {
  const date = new Date(localTime);
  const [day, weekday] = [date.getUTCDate(), getWeekday(localTime)];
  const remainingDays = new Date(Date.UTC(date.getUTCFullYear(), date.getUTCMonth() + 1, 0)).getUTCDate() - day;
  const edges: string[] = [];
  if (remainingDays < LAST_DAY_COUNT) edges.push(`last-${remainingDays}`);
  if (day <= FIRST_DAY_COUNT) edges.push(`first-${day}`);
  if (weekday < 5 && remainingDays <= (weekday === 4 ? 2 : 0)) edges.push("last-business-day");
  if (weekday < 5 && day <= (weekday === 0 ? 3 : 1)) edges.push("first-business-day");
  return {
    edges,
    middle: edges.length > 0 ? undefined : day,
    isQuarterEnd: remainingDays < LAST_DAY_COUNT && date.getUTCMonth() % 3 === 2,
  };
}
