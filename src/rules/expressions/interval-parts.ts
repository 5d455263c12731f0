import { parseInterval } from "../interval.ts";
import { INTEGER } from "../value-type.ts";
import { call, createLiteral, type Expression } from "./expression.ts";
import { getIntervalSpan } from "./functions/interval-sql.ts";

/** Most intervals are literals or differences of timestamps, and neither needs to be packed to be compared. */
export function getIntervalPart(value: Expression, part: "months" | "days" | "microseconds" | "span"): Expression {
  const parts = value.kind === "literal" && value.text !== null ? parseInterval(value.text) : undefined;
  if (parts) return createLiteral(String(part === "span" ? getIntervalSpan(parts) : parts[part]), INTEGER);
  const [elapsed] = value.kind === "call" && value.name === "elapsed_interval" ? value.args : [];
  return elapsed && part === "span" ? elapsed : call(`interval_${part}`, [value], INTEGER);
}
