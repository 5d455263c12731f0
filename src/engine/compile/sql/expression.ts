// Renders a typed expression as SQL.
//
// The SQL never raises an error for a value. A division by zero or an overflow gives NULL and sets `errorCode`, and a
// function that would hide a NULL argument, such as `coalesce`, propagates the error instead.
import { AssayError } from "../../../lib/errors.ts";
import type { ParameterValues } from "../../../model/table.ts";
import { type Expression, listExpressions, type ValueSet } from "../../../rules/expressions/expression.ts";
import { encodeInterval } from "../../../rules/expressions/functions/interval-sql.ts";
import { getFunction } from "../../../rules/expressions/functions.ts";
import { type IntervalParts, parseInterval, parseTimeOfDay } from "../../../rules/interval.ts";
import { readScalar } from "../../../rules/scalar.ts";
import { describeValueType, INTEGER, TIMESTAMP, type ValueType } from "../../../rules/value-type.ts";
import { buildCaseFoldSql, buildComparableSql, buildPlainValueSql } from "./cells.ts";
import type { Collation } from "./collation.ts";
import { extendQuotientRange } from "./division.ts";
import {
  type Branch,
  buildAndSql,
  buildCaseSql,
  buildCoalesceSql,
  buildIfSql,
  filterTruthy,
  type Share,
  type SqlBuilder,
} from "./sql-builder.ts";
import { StagedValues } from "./stages.ts";

const MAX_SQL_CHARACTERS = 2_000_000;
/** Stands for an argument while its occurrences in a function's SQL are counted. */
const ARGUMENT_PROBE = "assay_argument";
const MAX_REPETITIONS = 2;
const MAX_INLINE_CALLS = 4;
/** These stay visible to the engine's planner, which turns them into joins and filters. */
const PREDICATES = ["and", "or", "not", "=", "<>", "<", "<=", ">", ">=", "is_missing"];

export interface Rendered {
  sql: string;
  /** SQL for an `EvaluationErrorKind` as text, which is NULL in rows without one. Undefined if no error is possible. */
  errorCode?: string | undefined;
}

export type Leaf = Exclude<Expression, { kind: "literal" | "param" | "call" }>;

export interface RenderContext {
  sql: SqlBuilder;
  params: ParameterValues;
  share: Share;
  /** Renders a node that depends on the context. It receives a `member` only if its set is a lookup. */
  leaf(node: Leaf, renderContext: RenderContext): Rendered;
  /** How the texts that `expressions` give compare with each other. */
  getCollation(expressions: Expression[]): Collation;
  /** The kinds of leaf that render as an aggregate or a subquery instead of a column. */
  aggregatedKinds?: Leaf["kind"][];
  /** Whether the query groups by `node`, whose SQL must then be the same wherever it occurs. */
  isGroupKey?: (node: Expression) => boolean;
  /** Renders such a key as a whole, inside an expression that is rendered in stages. */
  renderGroupKey?: ((node: Expression) => Rendered | undefined) | undefined;
  /** `blanks` ignores whitespace around texts, and `case` also ignores their letter case. */
  relax?: "case" | "blanks" | undefined;
}

type Call = Extract<Expression, { kind: "call" }>;

export function buildLiteralSql(sql: SqlBuilder, text: string | null, type: ValueType): string {
  if (text === null) return sql.cast("NULL", type);
  if (type.name === "text") return sql.text(text);
  if (type.name === "time") return sql.cast(String(parseTimeOfDay(text)), type);
  if (type.name === "interval") return sql.cast(`'${encodeInterval(parseInterval(text) as IntervalParts)}'`, type);
  if (type.name !== "timestamp" || type.isLocal) return sql.cast(sql.text(text), type);
  const [, wallTime = "", zone, sign, hours, minutes] = /^(.*?)(Z|([+-])(\d\d):(\d\d))?$/.exec(text) ?? [];
  const time = sql.cast(sql.text(wallTime), type);
  if (!zone) return sql.call("from_local", [time], TIMESTAMP);
  const offsetMinutes = (Number(hours ?? 0) * 60 + Number(minutes ?? 0)) * (sign === "-" ? -1 : 1);
  return offsetMinutes === 0 ? time : sql.call("date_add", ["'minute'", `(${-offsetMinutes})`, time], TIMESTAMP);
}

function readParameter(name: string, rawValue: string, type: ValueType): string {
  const text = readScalar(rawValue, type);
  if (text !== undefined) return text;
  const limit = type.name === "decimal" ? ` with at most ${type.scale} decimals` : "";
  throw new AssayError("invalid_parameter", `The parameter ${name} must be ${describeValueType(type)}${limit}.`);
}

/** Returns the members of a literal list or a list parameter, in plain format. */
export function listSetMembers(
  set: Exclude<ValueSet, { lookupField: number }>,
  type: ValueType,
  params: ParameterValues,
): string[] {
  return "values" in set
    ? set.values
    : [params[set.param] ?? []].flat().map((value) => readParameter(set.param, value, type));
}

export function buildMembershipSql(
  renderContext: RenderContext,
  value: string,
  expression: Expression,
  members: string[],
): string {
  const { sql } = renderContext;
  const { type } = expression;
  if (members.length === 0) return buildIfSql(`${value} IS NOT NULL`, "false");
  if (type.name === "text" && !type.ignoreCase && renderContext.relax !== "case")
    return (
      renderContext.getCollation([expression]).buildMembership(value, members) ??
      sql.dialect.buildMembership(value, members)
    );
  if (type.name === "interval") {
    const spans = [value, ...members.map((member) => buildLiteralSql(sql, member, type))].map((interval) =>
      sql.call("interval_span", [interval], INTEGER),
    );
    return `(${spans[0]} IN (${spans.slice(1).join(", ")}))`;
  }
  const folded = type.name === "text" ? { ...type, ignoreCase: true } : type;
  return `(${buildComparableSql(value, folded)} IN (${members.map((member) => buildComparableSql(buildLiteralSql(sql, member, type), folded)).join(", ")}))`;
}

function toPairs<Item>(items: Item[]): [Item, Item][] {
  return items.flatMap((item, index) => (index % 2 === 1 ? [[items[index - 1] as Item, item]] : []));
}

function renderFunction(node: Call, renderedArgs: string[], renderContext: RenderContext): string {
  const { sql, relax } = renderContext;
  const types = node.args.map(({ type }) => type);
  const ignoresCase = types[0]?.name === "text" && (relax === "case" || types.some((type) => type.ignoreCase));
  const { comparesText } = getFunction(node.name);
  const collation = types[0]?.name === "text" ? renderContext.getCollation(node.args) : undefined;
  let args =
    comparesText && (ignoresCase || collation?.ignoresCase) ? renderedArgs.map(buildCaseFoldSql) : renderedArgs;
  if (collation && ["<", "<=", ">", ">="].includes(node.name)) return collation.buildComparison(node.name, args);
  if (collation && !collation.ignoresCase && ["=", "<>", "differs"].includes(node.name))
    args = args.map((arg) => collation.buildEqualityKey(arg));
  if (collation && (node.name === "greatest" || node.name === "least"))
    return collation.buildSelection(args, (values) => sql.call(node.name, values));
  const pattern = node.args[1];
  if (ignoresCase && node.name.startsWith("regexp_") && pattern?.kind === "literal")
    args = args.with(1, sql.text(`(?i)${pattern.text}`));
  return renderWithNamedArguments(node, args, renderContext);
}

/** Renders a call so that no long argument is repeated, and none that is an aggregate is inside a TRY or a lambda. */
function renderWithNamedArguments(node: Call, args: string[], { sql, share, aggregatedKinds }: RenderContext): string {
  const types = node.args.map(({ type }) => type);
  const renderForm = (values: string[], shareValue: Share): string =>
    sql.call(node.name, values, node.type, types, (text, type) => {
      // An element of an array is in scope only inside its lambda.
      const shareText = values.includes(text) ? shareValue : keepInline;
      return buildPlainValueSql(sql, shareText(text), type, shareText);
    });
  const { isStandard } = getFunction(node.name);
  if (isStandard) return renderForm(node.name === "saturate" ? args.map(share) : args, share);
  // Units and patterns must remain literals.
  const varying = [...args.keys()].filter(
    (index) => !isConstant(node.args[index] as Expression, args[index] as string),
  );
  const substitute = (names: string[]): string[] => args.map((arg, index) => names[varying.indexOf(index)] ?? arg);
  const values = varying.map((index) => args[index] as string);
  if (aggregatedKinds && containsKind(node.args, aggregatedKinds))
    return sql.bindInLambda(values, (names) => renderForm(substitute(names), keepInline));
  if (values.every((value) => /^[\w.]+$/.test(value))) return renderForm(args, share);
  const probe = renderForm(substitute(values.map(() => ARGUMENT_PROBE)), keepInline);
  if (probe.split(ARGUMENT_PROBE).length <= values.length + MAX_REPETITIONS) return renderForm(args, share);
  return share === keepInline
    ? sql.bind(values, (names) => renderForm(substitute(names), keepInline))
    : renderForm(substitute(values.map(share)), share);
}

const isConstant = ({ kind }: Expression, sql: string): boolean =>
  kind === "literal" || kind === "param" || /^\(-?\d+\)$/.test(sql);

const containsKind = (tree: unknown, kinds: string[]): boolean =>
  listExpressions(tree).some(({ kind }) => kinds.includes(kind));

/** Returns the error of the first argument that short-circuit evaluation reaches. */
function buildShortCircuitErrorSql(name: "case" | "coalesce", args: Rendered[]): string {
  const toErrorBranches = ({ errorCode }: Rendered): Branch[] =>
    errorCode ? [[`${errorCode} IS NOT NULL`, errorCode]] : [];
  const branches =
    name === "case"
      ? toPairs(args).flatMap(([when, then]): Branch[] => [
          ...toErrorBranches(when),
          [when.sql, then.errorCode ?? "NULL"],
        ])
      : args.slice(0, -1).flatMap((arg): Branch[] => [...toErrorBranches(arg), [`${arg.sql} IS NOT NULL`, "NULL"]]);
  return buildCaseSql(branches, args.at(-1)?.errorCode ?? "NULL");
}

function renderCall(node: Call, renderContext: RenderContext): Rendered {
  const { share } = renderContext;
  const [only] = node.args;
  if (node.name === "to_count" && only?.kind === "literal" && /^-?\d{1,9}$/.test(only.text ?? ""))
    return { sql: `(${only.text})` };

  // A query can group by a quotient, and its operands are then inaccessible.
  const extended = renderContext.isGroupKey ? undefined : extendQuotientRange(node);
  if (extended) return render(extended, renderContext);

  const { errorCode: kind, absorbsMissing } = getFunction(node.name);
  const rendered = node.args.map((arg) => render(arg, renderContext));
  const inherited = buildCoalesceSql(filterTruthy(rendered.map(({ errorCode }) => errorCode)));
  if (!kind && !inherited)
    return {
      sql: renderFunction(
        node,
        rendered.map(({ sql }) => sql),
        renderContext,
      ),
    };

  const args = rendered.map((arg, index) =>
    isConstant(node.args[index] as Expression, arg.sql) ? arg : { ...arg, sql: share(arg.sql) },
  );
  const texts = args.map(({ sql }) => sql);
  const value = renderFunction(node, texts, renderContext);
  if (node.name === "case" || node.name === "coalesce" || absorbsMissing) {
    const errorCode = share(
      absorbsMissing ? (inherited as string) : buildShortCircuitErrorSql(node.name as "case", args),
    );
    return { sql: buildIfSql(`${errorCode} IS NULL`, value), errorCode };
  }
  const sql = share(value);
  const hadArguments = buildAndSql(texts.map((text) => `${text} IS NOT NULL`));
  const divides = node.name === "/" || node.name === "%";
  const ownErrorCode =
    kind &&
    buildIfSql(hadArguments, divides ? buildCaseSql([[`${texts[1]} = 0`, "'zero'"]], `'${kind}'`) : `'${kind}'`);
  return {
    sql,
    errorCode: share(buildIfSql(`${sql} IS NULL`, buildCoalesceSql(filterTruthy([inherited, ownErrorCode])) as string)),
  };
}

/** Inline SQL repeats the arguments of a call that can fail, so it grows exponentially with their nesting. */
function needsStages(node: Call, { share }: RenderContext): boolean {
  if (share !== keepInline || PREDICATES.includes(node.name)) return false;
  const calls = listExpressions(node, ({ kind }) => kind === "call").filter(({ kind }) => kind === "call") as Call[];
  return calls.length > MAX_INLINE_CALLS && calls.some(({ name }) => getFunction(name).errorCode);
}

function renderInStages(node: Call, renderContext: RenderContext): Rendered {
  const values = new StagedValues(renderContext.sql.dialect);
  const define = ({ sql, errorCode }: Rendered): Rendered => ({
    sql: values.define(sql),
    errorCode: errorCode && values.define(errorCode),
  });
  const { sql, errorCode } = renderCall(node, {
    ...renderContext,
    share: values.define,
    aggregatedKinds: [],
    leaf: (leaf) => define(renderContext.leaf(leaf, renderContext)),
    renderGroupKey: (key) => (renderContext.isGroupKey?.(key) ? define(render(key, renderContext)) : undefined),
  });
  return { sql: values.resolve(sql), errorCode: errorCode && values.resolve(errorCode) };
}

function renderNode(node: Expression, renderContext: RenderContext): Rendered {
  const { sql, params } = renderContext;
  if (node.kind === "literal") return { sql: buildLiteralSql(sql, node.text, node.type) };
  if (node.kind === "call") {
    const groupKey = renderContext.renderGroupKey?.(node);
    return groupKey ?? (needsStages(node, renderContext) ? renderInStages : renderCall)(node, renderContext);
  }
  if (node.kind === "param") {
    const rawValue = params[node.name];
    return {
      sql: buildLiteralSql(
        sql,
        typeof rawValue === "string" ? readParameter(node.name, rawValue, node.type) : null,
        node.type,
      ),
    };
  }
  if (node.kind === "member" && !("lookupField" in node.set)) {
    const value = render(node.value, renderContext);
    return {
      ...value,
      sql: buildMembershipSql(renderContext, value.sql, node.value, listSetMembers(node.set, node.value.type, params)),
    };
  }
  const leaf = renderContext.leaf(node, renderContext);
  const trims = renderContext.relax && node.kind === "field" && node.type.name === "text";
  return trims ? { sql: sql.dialect.trimBlanks(leaf.sql) } : leaf;
}

/** A function's definition can use an argument many times. */
const renderedCalls = new WeakMap<RenderContext, WeakMap<Expression, Rendered>>();

export function render(node: Expression, renderContext: RenderContext): Rendered {
  // A query is rendered in several passes, between which its leaves change.
  const isStable = node.kind === "call" && !(renderContext.isGroupKey && renderContext.share === keepInline);
  const cache = isStable ? renderedCalls.getOrInsertComputed(renderContext, () => new WeakMap()) : undefined;
  const rendered =
    cache?.getOrInsertComputed(node, () => renderNode(node, renderContext)) ?? renderNode(node, renderContext);
  if (rendered.sql.length + (rendered.errorCode?.length ?? 0) <= MAX_SQL_CHARACTERS) return rendered;
  throw new AssayError(
    "limit_reached",
    "An expression of this ruleset nests too much arithmetic. Split it into several rules.",
  );
}

export const keepInline = (sql: string): string => sql;
