// Translates a `row_condition` to a rule's `when`. pandas, Spark and native syntax are parsed into the 1.x tree.
import { z } from "zod";
import { nameSchema, parseElement, type Scalar, scalar, UntranslatableError } from "../source-document.ts";
import { formatSqlName, formatSqlValue } from "../sql.ts";
import type { Context } from "./expectation.ts";
import { buildValueSet, getValueKind } from "./operands.ts";

const column = z.object({ name: nameSchema });
const operatorSchema = z.enum(["==", "!=", "<", "<=", ">", ">="]);
const leafSchema = z.union([
  z.object({ type: z.literal("nullity"), column, is_null: z.boolean() }),
  z.object({ type: z.literal("comparison"), column, operator: operatorSchema, parameter: scalar }),
  z.object({ type: z.literal("comparison"), column, operator: z.enum(["IN", "NOT_IN"]), parameter: z.array(scalar) }),
  z.object({ type: z.literal("pass_through"), pass_through_filter: z.string() }),
]);
type Condition = z.output<typeof leafSchema> | { type: "and" | "or" | "not"; conditions: Condition[] };
const conditionSchema: z.ZodType<Condition> = z.lazy(() =>
  z.union(
    [leafSchema, z.object({ type: z.enum(["and", "or"]), conditions: z.array(conditionSchema).min(1) })],
    "unknown condition",
  ),
);

const TOKEN = /"[^"\\]*"|'[^'\\]*'|`[^`]*`|[+-]?\d+(?:\.\d*)?(?:e[+-]?\d+)?|[\p{L}_][\p{L}\p{N}_]*|[<>=!]=|<>|\S/giu;
const MAX_TOKENS = 2000;

function parseCondition(text: string): Condition {
  const tokens: string[] = text.match(TOKEN) ?? [];
  const fail = (): never => {
    throw new UntranslatableError(`The importer cannot read its row_condition: ${text.slice(0, 200)}`);
  };
  if (tokens.length > MAX_TOKENS) fail();
  /** Consumes and returns the first of the space-separated token `sequences` that matches the next tokens. */
  const consume = (...sequences: string[]): string | undefined => {
    const found = sequences.find((sequence) =>
      sequence.split(" ").every((token, index) => tokens[index]?.toLowerCase() === token),
    );
    if (found) tokens.splice(0, found.split(" ").length);
    return found;
  };
  const expectCloseParen = <Result>(result: Result): Result => (consume(")") ? result : fail());

  function parseValue(): Scalar {
    if (consume("date (")) return expectCloseParen(parseValue());
    const token = tokens.shift() ?? "";
    if (/^(["']).*\1$/s.test(token)) return token.slice(1, -1);
    if (/^(?:true|false)$/i.test(token)) return /^t/i.test(token);
    if (/^[+-]?\d{16,}$/.test(token)) return BigInt(token);
    return /^[+-]?\d/.test(token) ? Number(token) : fail();
  }

  function parseList(): Scalar[] {
    const found = consume("[", "(") ? [parseValue()] : fail();
    while (consume(",")) found.push(parseValue());
    return consume("]", ")") ? found : fail();
  }

  function parseName(): string {
    if (consume("col (")) return expectCloseParen(String(parseValue()));
    const token = tokens.shift() ?? "";
    return /^`.+`$/s.test(token) ? token.slice(1, -1) : /^[\p{L}_]/u.test(token) ? token : fail();
  }

  function parsePredicate(): Condition {
    if (consume("not", "~")) return { type: "not", conditions: [parsePredicate()] };
    if (consume("(")) return expectCloseParen(parseDisjunction());
    const operand = { column: { name: parseName() } };
    if (consume(". notnull ( )", ". notna ( )", "is not null")) return { type: "nullity", ...operand, is_null: false };
    if (consume(". isnull ( )", ". isna ( )", "is null")) return { type: "nullity", ...operand, is_null: true };
    if (consume(". isin ("))
      return expectCloseParen({ type: "comparison", ...operand, operator: "IN", parameter: parseList() });
    const membership = consume("in", "not in");
    if (membership)
      return {
        type: "comparison",
        ...operand,
        operator: membership === "in" ? "IN" : "NOT_IN",
        parameter: parseList(),
      };
    const symbol = consume(...operatorSchema.options, "=", "<>") ?? fail();
    const operator = operatorSchema.parse({ "=": "==", "<>": "!=" }[symbol] ?? symbol);
    return { type: "comparison", ...operand, operator, parameter: parseValue() };
  }

  const createJunctionParser = (type: "and" | "or", symbol: string, parseOperand: () => Condition) => (): Condition => {
    const conditions = [parseOperand()];
    while (consume(type, symbol)) conditions.push(parseOperand());
    return conditions.length > 1 ? { type, conditions } : (conditions[0] as Condition);
  };
  const parseDisjunction = createJunctionParser("or", "|", createJunctionParser("and", "&", parsePredicate));
  const condition = parseDisjunction();
  return tokens.length === 0 ? condition : fail();
}

/** In pandas a comparison with a missing value is false, and its negation is true. In SQL both are NULL. */
function renderCondition(context: Context, condition: Condition, isPandas: boolean): string {
  const negate = (predicate: string): string => (isPandas ? `NOT coalesce(${predicate}, false)` : `NOT (${predicate})`);
  if ("conditions" in condition) {
    const predicates = condition.conditions.map((inner) => {
      const predicate = renderCondition(context, inner, isPandas);
      return "conditions" in inner && condition.type !== "not" ? `(${predicate})` : predicate;
    });
    return condition.type === "not"
      ? negate(predicates.join(""))
      : predicates.join(` ${condition.type.toUpperCase()} `);
  }
  if (condition.type === "pass_through") {
    context.writer.addCaveat("Its row_condition is read as pandas reads it: a missing value differs from every other.");
    return renderCondition(context, parseCondition(condition.pass_through_filter), true);
  }
  const { name } = context.columns.getUsage(condition.column.name);
  if (condition.type === "nullity") return `${formatSqlName(name)} IS ${condition.is_null ? "" : "NOT "}NULL`;
  const { operator, parameter } = condition;
  if (Array.isArray(parameter)) {
    const { test: predicate } = buildValueSet(context, name, parameter);
    return operator === "IN" ? predicate : negate(predicate);
  }
  const symbol = { "==": "=", "!=": isPandas ? "IS DISTINCT FROM" : "<>" }[operator as string] ?? operator;
  if (typeof parameter === "bigint") context.columns.getUsage(name).isExact = true;
  if (String(parameter).trim() === "")
    context.writer.addCaveat("Its row_condition names blank text, which is missing here.");
  return `${context.columns.readAs(name, getValueKind(parameter))} ${symbol} ${formatSqlValue(parameter)}`;
}

const parserSchema = z.enum(["pandas", "spark", "great_expectations", "great_expectations__experimental__"]).optional();

export function translateCondition(context: Context, input: unknown, parser: unknown): string | undefined {
  if (!input) return undefined;
  const { condition_parser } = parseElement(z.object({ condition_parser: parserSchema }), { condition_parser: parser });
  const condition = typeof input === "string" ? parseCondition(input) : parseElement(conditionSchema, input);
  return renderCondition(context, condition, condition_parser === "pandas");
}
