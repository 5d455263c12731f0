// Translates the operands of an expectation: bounds, sets and parameters.
import { z } from "zod";
import { inferLiteralType } from "../../rules/scalar.ts";
import { isTime } from "../../rules/value-type.ts";
import { getOwnEntry, parseElement, type Scalar, scalar, UntranslatableError } from "../source-document.ts";
import { buildInSql, formatSqlValue, joinWithAnd } from "../sql.ts";
import { formatDateTime } from "../times.ts";
import type { ValueKind } from "./columns.ts";
import { type Context, flagSchema } from "./expectation.ts";

export const parameterSchema = z.object({ $PARAMETER: z.string() }).catchall(z.unknown());
type Parameter = z.output<typeof parameterSchema>;

export const boundSchema = z.union([scalar, parameterSchema], "expected a number, a date or a parameter").optional();
export const rangeShape = {
  min_value: boundSchema,
  max_value: boundSchema,
  strict_min: flagSchema,
  strict_max: flagSchema,
};
export type Range = z.output<z.ZodObject<typeof rangeShape>>;
export const valueSetSchema = z.array(scalar.nullable());

export interface Operand {
  sql: string;
  /** The value in the form that a column's `min` or `max` accepts. */
  shorthand: Scalar;
  kind: ValueKind | undefined;
}

export function getValueKind(value: Scalar): ValueKind {
  if (typeof value === "string") return isTime(inferLiteralType(value)) ? "time" : "text";
  return typeof value === "boolean" ? "boolean" : "number";
}

export function getCommonValueKind(values: Scalar[]): ValueKind | undefined {
  const [first, second] = new Set(values.map(getValueKind));
  return second ? "text" : first;
}

const toLiteralOperand = (value: Scalar): Operand => ({
  sql: formatSqlValue(value),
  shorthand: value,
  kind: getValueKind(value),
});

const SECONDS_PER_UNIT = { weeks: 604_800, days: 86_400, hours: 3600, minutes: 60, seconds: 1 };

function buildIntervalSql(argumentText: string): string {
  const seconds = argumentText.split(",").reduce((sum, argument) => {
    const [, unit = "days", product] = /^(?:(\w+)=)?(\d+(?:\*\d+)*)$/.exec(argument) ?? [];
    const unitSeconds = getOwnEntry(SECONDS_PER_UNIT, unit);
    if (!product || !unitSeconds)
      throw new UntranslatableError(`The importer cannot work out timedelta(${argumentText}).`);
    return sum + product.split("*").reduce((result, factor) => result * Number(factor), unitSeconds);
  }, 0);
  const [unit, unitSeconds] =
    Object.entries(SECONDS_PER_UNIT).find(([name, length]) => name !== "weeks" && seconds % length === 0) ?? [];
  return `INTERVAL '${seconds / (unitSeconds ?? 1)} ${unit}'`;
}

export const getParameterValue = ({ parameters }: Context, input: Parameter): unknown =>
  input[`$PARAMETER.${input.$PARAMETER}`] ?? getOwnEntry(parameters, input.$PARAMETER);

function translateParameter(context: Context, input: Parameter): Operand {
  const text = input.$PARAMETER.replace(/\s/g, "");
  const [now, sign, delta] = /^now\(\)(?:([+-])timedelta\(([^()]+)\))?$/.exec(text) ?? [];
  if (now) {
    const sql = delta ? `$now ${sign} ${buildIntervalSql(delta)}` : "$now";
    return { sql, shorthand: sql, kind: "time" };
  }
  const [, parts] = /^datetime\((\d+(?:,\d+){2,5})\)$/.exec(text) ?? [];
  if (parts) {
    const [year = 0, month = 0, day = 0, hour = 0, minute = 0, second = 0] = parts.split(",").map(Number);
    const time = formatDateTime({ year, month, day, hour, minute, second });
    if (time) return toLiteralOperand(time);
  }
  if (!/^[a-z_]\w*$/i.test(text)) throw new UntranslatableError(`The importer cannot work out the parameter ${text}.`);
  const value = parseElement(scalar.nullish(), getParameterValue(context, input)) ?? undefined;
  context.writer.set(["params"], { [text]: value ?? new Map() });
  if (value === undefined) context.writer.translation.addCaveat(`parameter ${text}`, "Every run must send it.");
  return { sql: `$${text}`, shorthand: `$${text}`, kind: value === undefined ? undefined : getValueKind(value) };
}

function translateOperand(context: Context, input: Range["min_value"]): Operand | undefined {
  if (typeof input === "object") return translateParameter(context, input);
  if (typeof input === "string" && /^\$|\d[-/.]\d+[-/.]\d|\d:\d\d/.test(input) && getValueKind(input) === "text")
    throw new UntranslatableError(`${input} is not a date in ISO 8601, and would be compared as text.`);
  return input === undefined ? undefined : toLiteralOperand(input);
}

export interface Bounds {
  min: Operand | undefined;
  max: Operand | undefined;
  kind: ValueKind | undefined;
  /** Returns a SQL predicate that is true when `subject` is within the bounds. */
  test(subject: string): string;
}

export function getBounds(context: Context, { min_value, max_value, strict_min, strict_max }: Partial<Range>): Bounds {
  const [min, max] = [translateOperand(context, min_value), translateOperand(context, max_value)];
  if (typeof min_value === "number" && typeof max_value === "number" && min_value > max_value)
    throw new UntranslatableError("Its minimum is above its maximum.");
  return {
    min,
    max,
    kind: min?.kind ?? max?.kind,
    test(subject) {
      if (!min && !max) return `${subject} IS NOT NULL`;
      if (min && max && !strict_min && !strict_max)
        return min.sql === max.sql ? `${subject} = ${min.sql}` : `${subject} BETWEEN ${min.sql} AND ${max.sql}`;
      return joinWithAnd([
        min && `${subject} >${strict_min ? "" : "="} ${min.sql}`,
        max && `${subject} <${strict_max ? "" : "="} ${max.sql}`,
      ]);
    },
  };
}

export interface ValueSet {
  values: Scalar[];
  /** The SQL that reads the column as the kind of the set's values. */
  subject: string;
  test: string;
}

export function buildValueSet({ writer, columns }: Context, column: string, input: (Scalar | null)[]): ValueSet {
  const nonNullValues = [...new Set(input.filter((value) => value !== null))];
  const kind = getCommonValueKind(nonNullValues);
  const values = kind === "text" ? [...new Set(nonNullValues.map(String))] : nonNullValues;
  if (nonNullValues.length < input.length)
    writer.addCaveat("The null in its set is passed over, as missing values are.");
  if (values.some((value) => String(value).trim() === ""))
    writer.addCaveat("The blank text in its set never matches, as a blank cell is missing. `required` finds those.");
  if (values.some((value) => typeof value === "bigint")) columns.getUsage(column).isExact = true;
  const subject = columns.readAs(column, kind);
  return { values, subject, test: buildInSql(subject, values) };
}
