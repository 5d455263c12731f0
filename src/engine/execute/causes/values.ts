// Converts a candidate's raw cells into the values that segments compare and show.
import { DAY_MS, HOUR_MS } from "../../../monitors/calendar.ts";
import { buildCaseSql } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import { type Candidate, CELL_SEPARATOR } from "./candidates.ts";

const MAX_VALUE_LENGTH = 200;
const MAX_UNFILTERED_TEXT_LENGTH = 2000;

/** Replaces the long cells of a `CellText` with a line break, so that they are not fetched. */
export function buildShortenedSql({ sql }: View, text: string): string {
  const shortened = sql.replacePattern(text, `[^${CELL_SEPARATOR}]{${MAX_VALUE_LENGTH + 1},}`, "\n");
  return buildCaseSql([[`length(${text}) > ${MAX_UNFILTERED_TEXT_LENGTH}`, shortened]], text);
}

/** A stray quote makes one cell of the rest of its record, so a cell with a line break may hold sensitive cells. */
export const isDisplayable = (text: string): boolean => text.length <= MAX_VALUE_LENGTH && !/[\r\n]/.test(text);

/** `start` is in local hours or days since the epoch. */
function formatPeriod(start: number, isHourly: boolean): string {
  const isoText = new Date(start * (isHourly ? HOUR_MS : DAY_MS)).toISOString();
  return isHourly ? isoText.slice(0, 16) : isoText.slice(0, 10);
}

/** The parser returns null for a missing value, and undefined for one that cannot be shown. */
export function createCellParser({ views }: View, { field, isPeriod }: Candidate) {
  const { missing, type } = views.field(field);
  const firstSpellings = new Map<string, string>();
  return (rawText: string): string | null | undefined => {
    if (!isDisplayable(rawText)) return undefined;
    if (isPeriod)
      return rawText ? formatPeriod(Number(rawText), views.plan.monitor?.settings.period === "hour") : undefined;
    const text = rawText.trim().normalize();
    if (text === "" || missing.includes(text)) return null;
    return type.ignoreCase ? firstSpellings.getOrInsert(text.toLowerCase(), text) : text;
  };
}
