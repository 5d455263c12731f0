// Evaluates the Jinja expressions whose result does not depend on the warehouse or on a project's own macros.
import { getOwnEntry, type SourceObject, UntranslatableError } from "../source-document.ts";

const EXPRESSION = /\{\{-?\s*(.*?)\s*-?\}\}/gs;
const LITERAL = /'([^']*)'|"([^"]*)"|(-?\d+(?:\.\d+)?)/g;
const CALL = /^(?:(?:dbt|dbt_utils|dbt_date|dbt_expectations)\.)?(\w+)\(((?:'[^']*'|"[^"]*"|[-\d.,\s])*)\)$/;

export function buildIntervalSql(count: unknown, unit: string): string {
  return /^quarters?$/i.test(unit) ? `INTERVAL '${3 * Number(count)} months'` : `INTERVAL '${count} ${unit}'`;
}

const MACROS: Record<string, (...values: string[]) => string> = {
  current_timestamp: () => "now()",
  now: () => "now()",
  today: () => "current_date",
  yesterday: () => "(current_date - 1)",
  tomorrow: () => "(current_date + 1)",
  n_days_ago: (count) => `(current_date - ${count})`,
  n_days_away: (count) => `(current_date + ${count})`,
  dateadd: (unit, count, time) => `(${time} + ${buildIntervalSql(count, unit)})`,
  date_trunc: (unit, time) => `date_trunc('${unit}', ${time})`,
  datediff: (from, to, unit) => `date_diff('${unit}', ${from}, ${to})`,
  type_string: () => "text",
  type_int: () => "integer",
  type_bigint: () => "bigint",
  type_float: () => "float",
  type_numeric: () => "numeric(28, 6)",
  type_boolean: () => "boolean",
  type_timestamp: () => "timestamp",
  type_datetime: () => "timestamp",
};

export const listLiterals = (text: string): string[] =>
  Array.from(text.matchAll(LITERAL), ([, single, double, number]) => single ?? double ?? number ?? "");

function evaluateExpression(expression: string, variables: SourceObject): unknown {
  const [, name = "", list = ""] = CALL.exec(expression.replace(/\s*\|\s*as_(?:number|bool|text|native)$/, "")) ?? [];
  const values = listLiterals(list);
  const macro = getOwnEntry(MACROS, name);
  if (macro?.length === values.length) return macro(...values);
  // A manifest omits the project's variables, so a default there might not be the value in use.
  const value = name === "var" ? getOwnEntry(variables, values[0] ?? "") : undefined;
  if (value !== undefined) return value;
  throw new UntranslatableError(`The Jinja expression {{ ${expression} }} can be evaluated only by dbt.`);
}

/** Renders the texts in `value`. A text that is one expression takes that expression's type, as in dbt. */
export function renderJinja(value: unknown, variables: SourceObject): unknown {
  if (Array.isArray(value)) return value.map((item) => renderJinja(item, variables));
  if (typeof value !== "string" || /^\s*(?:\{\{\s*)?(?:ref|source)\s*\([^()]*\)[\s}]*$/.test(value)) return value;
  if (/\{%.*%\}/s.test(value)) throw new UntranslatableError("A Jinja statement can be evaluated only by dbt.");
  const [first] = value.matchAll(EXPRESSION);
  if (first?.[0] === value.trim()) return evaluateExpression(first[1] as string, variables);
  return value.replace(EXPRESSION, (_, expression) => String(evaluateExpression(expression, variables)));
}
