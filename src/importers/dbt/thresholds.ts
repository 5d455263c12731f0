// Writes a translated test as rules, under its `severity`, `error_if` and `warn_if`.
import { z } from "zod";
import { UntranslatableError } from "../source-document.ts";
import type { Settings } from "../translation.ts";
import type { TranslatedTest } from "./test-definition.ts";

const CONDITION = /^\s*(<=|>=|<>|!=|=|<|>)\s*(\d+)\s*$/;
const condition = z.string().regex(CONDITION, "expected a comparison with a whole number").default("!= 0");

export const thresholdShape = {
  severity: z
    .string()
    .toLowerCase()
    .pipe(z.enum(["error", "warn"]))
    .default("error"),
  error_if: condition,
  warn_if: condition,
  fail_calc: z.string().default("count(*)"),
  limit: z.number().optional(),
};

interface Threshold {
  severity: "error" | "warning";
  condition: string;
  /** Set if the condition holds exactly when the failures exceed this count. */
  allowedCount: number | undefined;
}

/** Returns none for a condition that no count meets, such as `< 0`. */
function parseThreshold(severity: Threshold["severity"], text: string): Threshold[] {
  const [, operator, digits] = CONDITION.exec(text) ?? [];
  const count = Number(digits);
  if (operator === "<" && count === 0) return [];
  const isNonZero = (operator === "!=" || operator === "<>") && count === 0;
  const allowedCount = isNonZero || operator === ">" ? count : operator === ">=" && count > 0 ? count - 1 : undefined;
  return [{ severity, condition: `${operator} ${count}`, allowedCount }];
}

export interface SeverityPlan {
  /** The options of the rule that reports each failure. It is absent if failures are what the test expects. */
  failureOptions?: Settings;
  /** Rules about the number of failures. */
  countRules: Settings[];
}

export function planSeverities(
  test: TranslatedTest,
  config: z.output<z.ZodObject<typeof thresholdShape>>,
): SeverityPlan {
  const isOwnFailCalc = test.failureCountSql && /\b(?:diff_count|row_count_delta)\b/.test(config.fail_calc);
  if (!/^count\(\*\)$/i.test(config.fail_calc.trim()) && !isOwnFailCalc)
    throw new UntranslatableError(`fail_calc is ${config.fail_calc}, and only count(*) is supported.`);
  const thresholds = [
    ...(config.severity === "error" ? parseThreshold("error", config.error_if) : []),
    ...parseThreshold("warning", config.warn_if),
  ];
  const [first, second] = thresholds;
  if (!first) throw new UntranslatableError("No count of failures meets its error_if or warn_if.");
  if (first.allowedCount === 0 && config.limit !== 0)
    return { failureOptions: { severity: first.severity === "error" ? undefined : "warning" }, countRules: [] };
  if (config.limit !== undefined)
    throw new UntranslatableError("Its limit caps the count that error_if and warn_if test.");
  const warnsOfAny = second?.allowedCount === 0;
  if (test.countsRows && first.allowedCount && warnsOfAny)
    return { failureOptions: { tolerance: first.allowedCount }, countRules: [] };
  if (!test.failureQuery)
    throw new UntranslatableError("Its failures cannot be counted as dbt does for error_if and warn_if.");
  const countSql = test.failureCountSql ? `coalesce(${test.failureCountSql}, 0)` : "count(*)";
  const countRules = thresholds
    .filter(({ allowedCount }) => allowedCount !== 0)
    .map((threshold) => ({
      severity: threshold.severity === "error" ? undefined : "warning",
      sql: `SELECT failure_count FROM (SELECT ${countSql} AS failure_count FROM (\n${test.failureQuery}\n) failures) counted WHERE failure_count ${threshold.condition}`,
      message: `The test has {failure_count} failures, and a count ${threshold.condition} is not allowed.`,
    }));
  const isUpperLimit = thresholds.some(({ allowedCount }) => allowedCount !== undefined);
  return { countRules, ...(isUpperLimit && { failureOptions: { severity: warnsOfAny ? "warning" : "info" } }) };
}
