// Detects undeclared columns that are ordered alphabetically but hold dates, times or amounts in a local format.
import { buildPlainSeparatorsSql } from "./sql/numbers.ts";
import { buildAndSql, filterTruthy } from "./sql/sql-builder.ts";
import type { Views } from "./sql/view.ts";

const MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?";
const OPTIONAL_TIME = "(?:[T ,]+(?:at )?\\d\\d?:\\d\\d.*)?";
const CURRENCY = "[$€£¥₹]";

/** Texts whose alphabetical order is not the order of their values, and whose format only the ruleset can state. */
const AMBIGUOUS_PATTERN = [
  `\\d\\d?[-/.]\\d\\d?[-/.](?:\\d\\d){1,2}${OPTIONAL_TIME}`,
  "\\d\\d?/(?:19|20)\\d\\d",
  `\\d{4}[-/.](?:\\d[-/.]\\d\\d?|\\d\\d[-/.]\\d)${OPTIONAL_TIME}`,
  `(?:[a-z]+,? )?\\d\\d?(?:st|nd|rd|th)?[-/. ]*${MONTH}[-/., ]*\\d{2,4}${OPTIONAL_TIME}`,
  `(?:[a-z]+,? )?${MONTH}[-/. ]+\\d\\d?(?:st|nd|rd|th)?[-/., ]*\\d{0,4}${OPTIONAL_TIME}`,
  "(?:[-/.\\d]+[T ])?\\d\\d?(?::\\d\\d){0,2} ?[ap]\\.?m\\.?",
  "(?:-\\d+|\\d{3,}):\\d\\d(?::\\d\\d)?",
  "[-+]?\\d[\\d.]*(?:,\\d+)+(?:\\.\\d+)?",
  `[-+(]?${CURRENCY} ?-?\\d[\\d.,' ]*\\)?`,
  `[-+]?\\d[\\d.,' ]*(?:${CURRENCY}|%)`,
  "-?\\d[\\d.]* ?(?:year|mon(?:th)?|week|day|hour|min(?:ute)?|sec(?:ond)?)s?(?: .*)?",
].join("|");

export interface OrderInspection {
  /** Returns one row, with a boolean for each of `labels`. */
  sql: string;
  labels: string[];
}

/** Call it after every expression is rendered, and before the scan is built. */
export function buildOrderInspections(views: Views): OrderInspection[] {
  const fieldsByTable = Map.groupBy([...views.orderedFields], (field) => views.field(field).table);
  return [...fieldsByTable].map(([table, fields]) => {
    const view = views.getView(table);
    const { parseOptions } = view.table;
    const tests = fields.map((field) => {
      const { text } = view.cell(field);
      const hasSeparators = parseOptions.decimal !== "." || parseOptions.thousands !== null;
      const isAmbiguous = buildAndSql(
        filterTruthy([
          view.sql.matches(text, `(?i) *(?:${AMBIGUOUS_PATTERN}) *`),
          hasSeparators && `${buildPlainSeparatorsSql(view.sql, text, parseOptions)} IS NULL`,
        ]),
      );
      return `bool_or(${view.share(isAmbiguous)})`;
    });
    return {
      sql: view.frame.select(tests, { where: view.buildIsUsableSql() }),
      labels: fields.map((field) => views.field(field).label),
    };
  });
}
