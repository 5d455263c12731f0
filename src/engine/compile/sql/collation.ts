// How texts are compared. A column with no declared type is text to the compiler, but it is compared by the type that
// its source gives it or, in a text format, by the numbers and ISO 8601 times in its cells.

import { AssayError } from "../../../lib/errors.ts";
import type { SourceType } from "../../../model/table.ts";
import { type Expression, getSelects } from "../../../rules/expressions/expression.ts";
import { findAggregate } from "../../../rules/expressions/functions.ts";
import type { CellParseOptions } from "../../../rules/plan.ts";
import { inferLiteralType, readScalar } from "../../../rules/scalar.ts";
import type { ValueType } from "../../../rules/value-type.ts";
import { buildCaseFoldSql, buildComparableSql } from "./cells.ts";
import type { FieldScope } from "./context.ts";
import { buildPlainSeparatorsSql } from "./numbers.ts";
import {
  buildIntervalSecondsSql,
  createEnumEncoding,
  floatEncoding,
  intervalEncoding,
  isoTimestampEncoding,
  type KeyEncoding,
  numberEncoding,
  timeEncoding,
  timestampEncoding,
} from "./sort-keys.ts";
import { asVarchar, type Branch, buildCaseSql, type SqlBuilder } from "./sql-builder.ts";

/** Where the values of a text expression come from. */
export type TextOrigin = { field: number } | { constant: string } | "computed";

/** Returns the origins of a leaf that the expression alone does not show, such as a subquery's output. */
export type OriginResolver = (node: Extract<Expression, { kind: "output" }>) => Expression[];

/** These return one of their arguments unchanged, or without its blanks. */
const PRESERVING_CALLS = ["coalesce", "greatest", "least", "trim", "ltrim", "rtrim"];
/** Separates a key from the value that follows it. It is below every character of a key. */
const SEPARATOR = "chr(1)";
const MAX_ENCODED_MEMBERS = 50;

export function getTextOrigins(node: Expression, scope: FieldScope, resolveOutput?: OriginResolver): TextOrigin[] {
  const visit = (nodes: Expression[]): TextOrigin[] =>
    nodes.filter(({ type }) => type.name === "text").flatMap((child) => getTextOrigins(child, scope, resolveOutput));
  if (node.type.name !== "text") return ["computed"];
  switch (node.kind) {
    case "field":
      return [{ field: node.field }];
    case "literal":
      return node.text ? [{ constant: node.text }] : [];
    case "param":
      return [scope.context.params[node.name] ?? []].flat().map((constant) => ({ constant }));
    case "previous":
      return visit([node.figure]);
    case "output":
      return visit(resolveOutput?.(node) ?? []);
    case "subquery":
      return visit(getSelects(node.query).flatMap(({ outputs }) => outputs.map(({ value }) => value)));
    case "aggregate":
      return findAggregate(node.name)?.preservesValue ? visit(node.args) : ["computed"];
    case "call":
      if (node.name === "case") return visit(node.args);
      if (!PRESERVING_CALLS.includes(node.name)) return ["computed"];
      return visit(node.name.endsWith("trim") ? node.args.slice(0, 1) : node.args);
    default:
      return ["computed"];
  }
}

/** `inferred` is an undeclared column of a text format. */
type ColumnKind = SourceType["kind"] | "inferred";

interface Column extends Omit<SourceType, "kind"> {
  kind: ColumnKind;
  field: number;
  label: string;
}

function describeColumn(scope: FieldScope, field: number): Column {
  const { label, untyped, origin, type } = scope.field(field);
  const sourceType = scope.context.sourceTypes[field];
  const isDeclared = !untyped || !("cell" in origin);
  if (sourceType && (!isDeclared || (sourceType.kind === "citext" && type.name === "text")))
    return { ...sourceType, field, label };
  return { name: "text", kind: isDeclared ? "text" : "inferred", field, label };
}

/** Kinds of one family compare with each other. */
const getFamily = (kind: ColumnKind): ColumnKind =>
  kind === "integer" ? "number" : kind === "date" ? "timestamp" : kind;

const INFERRED_ENCODINGS = [numberEncoding, isoTimestampEncoding, timeEncoding];
const ENCODING_BY_FAMILY: Partial<Record<ColumnKind, KeyEncoding>> = {
  number: floatEncoding,
  timestamp: timestampEncoding,
  time: timeEncoding,
  interval: intervalEncoding,
};

/** The comparison of the texts that come from a set of origins. */
export class Collation {
  readonly #scope: FieldScope;
  readonly #sql: SqlBuilder;
  readonly #columns: Column[];
  /** The columns whose source type is not plain text. */
  readonly #typedColumns: Column[];
  readonly #constants: string[];
  /** One of the origins is known to be plain text. */
  readonly #hasText: boolean;

  constructor(scope: FieldScope, sql: SqlBuilder, origins: TextOrigin[]) {
    this.#scope = scope;
    this.#sql = sql;
    const knownOrigins = origins.filter((origin) => origin !== "computed");
    this.#columns = knownOrigins.flatMap((origin) => ("field" in origin ? describeColumn(scope, origin.field) : []));
    this.#constants = knownOrigins.flatMap((origin) => ("constant" in origin ? origin.constant : []));
    this.#typedColumns = this.#columns.filter(({ kind }) => kind !== "text" && kind !== "inferred");
    this.#hasText = knownOrigins.length < origins.length || this.#columns.some(({ kind }) => kind === "text");
  }

  /** Undefined unless all typed columns are of one family. */
  get #family(): ColumnKind | undefined {
    const [family, other] = new Set(this.#typedColumns.map(({ kind }) => getFamily(kind)));
    return other ? undefined : family;
  }

  /** As in PostgreSQL, `citext` compared with `text` is case-sensitive. */
  get ignoresCase(): boolean {
    return this.#family === "citext" && !this.#hasText;
  }

  #throwUnorderable(column: Column, problem: string): never {
    throw new AssayError(
      "source_refused",
      `The column "${column.label}" has the type ${column.name} in its source, ${problem}. Convert it in the source's query, or declare it with type: text to order it alphabetically.`,
    );
  }

  #getTypedEncoding(column: Column): KeyEncoding {
    const unordered = this.#typedColumns.find(({ kind }) => kind === "unordered");
    if (unordered) this.#throwUnorderable(unordered, "which Assay cannot order");
    const other = this.#typedColumns.find(
      ({ kind, labels }) => getFamily(kind) !== getFamily(column.kind) || String(labels) !== String(column.labels),
    );
    if (other)
      this.#throwUnorderable(column, `which cannot be ordered with "${other.label}" of the type ${other.name}`);
    const encoding = ENCODING_BY_FAMILY[getFamily(column.kind)] ?? createEnumEncoding(column.labels ?? []);
    const pattern = new RegExp(`^(?:${encoding.pattern})$`, "i");
    // The constant is not quoted, because it can be a sensitive parameter.
    if (this.#constants.some((text) => !(column.labels?.includes(text) ?? pattern.test(text.trim()))))
      this.#throwUnorderable(column, "and is ordered with a constant that is not a value of that type");
    return encoding;
  }

  /** Returns none for code point order. Records the columns whose cells `assertUnambiguousOrder` must inspect. */
  #getOrderEncodings(): KeyEncoding[] {
    const typed = this.#typedColumns.find(({ kind }) => kind !== "citext");
    const inferred = this.#columns.filter(({ kind }) => kind === "inferred");
    if (!typed && (this.#hasText || this.#typedColumns.length > 0 || inferred.length === 0)) return [];
    for (const { field } of inferred) this.#scope.orderedFields.add(field);
    return typed ? [this.#getTypedEncoding(typed)] : INFERRED_ENCODINGS;
  }

  /** The separators that the numbers of a text format use, unless they are the plain ones. */
  #getParseOptions(): CellParseOptions | undefined {
    return this.#columns
      .filter(({ kind }) => kind === "inferred")
      .map(({ field }) => this.#scope.getTable(this.#scope.field(field).table).parseOptions)
      .find(({ decimal, thousands }) => decimal !== "." || thousands !== null);
  }

  /** The text that encodings read: without blanks around it, and with plain separators if it is a number. */
  #prepareText(value: string): string {
    if (this.#family === "enum" || (this.#typedColumns.length === this.#columns.length && this.#constants.length === 0))
      return value;
    const parseOptions = this.#getParseOptions();
    if (!parseOptions) return `trim(${value})`;
    return this.#sql.bind(
      [value],
      ([text = ""]) => `coalesce(${buildPlainSeparatorsSql(this.#sql, text, parseOptions)}, trim(${text}))`,
    );
  }

  #matches(text: string, { pattern }: KeyEncoding): string {
    return this.#sql.matches(text, `(?i)${pattern}`);
  }

  /** `left operator right`, for an ordering operator. Texts that share no encoding are compared by code point. */
  buildComparison(operator: string, operands: string[]): string {
    const encodings = this.#getOrderEncodings();
    const compare = (values: string[]): string => `(${values.join(` ${operator} `)})`;
    if (encodings.length === 0) return compare(operands);
    const sql = this.#sql;
    return sql.bind([...operands, ...operands.map((operand) => this.#prepareText(operand))], (names) => {
      const texts = names.slice(2);
      const buildAllTest = (buildTest: (text: string) => string): string => texts.map(buildTest).join(" AND ");
      const doubles = texts.map((text) => `TRY_CAST(${text} AS DOUBLE)`);
      // These cheap tests decide most rows: plain numbers that differ as doubles, and ISO dates.
      const shortcuts: Branch[] =
        this.#family === "enum"
          ? []
          : [
              [
                `${buildAllTest((text) => sql.dialect.hasOnly(text, "0-9.-"))} AND ${doubles.join(" <> ")}`,
                compare(doubles),
              ],
              [buildAllTest((text) => `${text} LIKE '____-__-__'`), compare(texts)],
            ];
      const byKey = encodings.map(
        (encoding): Branch => [
          buildAllTest((text) => this.#matches(text, encoding)),
          compare(texts.map((text) => encoding.buildKey(sql, text))),
        ],
      );
      return `coalesce(${buildCaseSql([...shortcuts, ...byKey])}, ${compare(names.slice(0, 2))})`;
    });
  }

  #buildKey(encodings: KeyEncoding[], value: string): string {
    return this.#sql.bind([value, this.#prepareText(value)], ([raw, text = ""]) => {
      const keys = encodings.map(
        (encoding, index): Branch => [
          this.#matches(text, encoding),
          `'${index === 0 ? 0 : 1}' || ${encoding.buildKey(this.#sql, text)}`,
        ],
      );
      return `coalesce(${buildCaseSql(keys)}, '1' || replace(${raw}, ${SEPARATOR}, chr(2)))`;
    });
  }

  /** Returns the ORDER BY key. Values of the first encoding sort before all other texts. */
  buildSortKey(value: string): string {
    const encodings = this.#getOrderEncodings();
    if (encodings.length > 0) return this.#buildKey(encodings, value);
    return this.ignoresCase ? buildCaseFoldSql(value) : value;
  }

  /** Applies `buildCall`, which returns one of its arguments by code point order, so that it follows this order. */
  buildSelection(values: string[], buildCall: (values: string[]) => string): string {
    if (this.#getOrderEncodings().length === 0 && !this.ignoresCase) return buildCall(values);
    const tagged = values.map((value) => `(${this.buildSortKey(value)} || ${SEPARATOR} || ${value})`);
    return this.#sql.bind([buildCall(tagged)], ([result]) => `substr(${result}, strpos(${result}, ${SEPARATOR}) + 1)`);
  }

  /** The family by which texts that differ can be equal values, if they can. */
  #getEqualityFamily(): ColumnKind | undefined {
    const family = this.#hasText ? undefined : this.#family;
    const hasOneSpelling = this.#typedColumns.length === this.#columns.length;
    const isAll = (kind: ColumnKind): boolean =>
      hasOneSpelling && this.#typedColumns.every((column) => column.kind === kind);
    if (isAll("integer") && this.#constants.every((text) => /^(?:0|-?[1-9]\d*)$/.test(text))) return undefined;
    if (isAll("date") && this.#constants.every((text) => text.length === 10)) return undefined;
    const isOneType =
      hasOneSpelling && this.#constants.length === 0 && new Set(this.#columns.map(({ name }) => name)).size === 1;
    const hasFixedScale = family === "number" && this.#columns[0]?.name.includes("(");
    if (isOneType && (family === "timestamp" || family === "time" || hasFixedScale)) return undefined;
    return family === "enum" || family === "unordered" ? undefined : family;
  }

  /** A text that is the same for equal values, to compare, group and join by. For one column it is still a valid value. */
  buildEqualityKey(value: string): string {
    const sql = this.#sql;
    const family = this.#getEqualityFamily();
    if (family === undefined) return value;
    if (family === "citext") return buildCaseFoldSql(value);
    if (family === "interval") {
      const seconds = (text: string): string => `${asVarchar(buildIntervalSecondsSql(sql, text))} || ' secs'`;
      return sql.bind([value], ([text = ""]) =>
        buildCaseSql([[this.#matches(text, intervalEncoding), seconds(text)]], text),
      );
    }
    if (family !== "number" || this.#columns.length > 1 || this.#constants.length > 0)
      return this.#buildKey([ENCODING_BY_FAMILY[family] as KeyEncoding], value);
    return sql.bind([value], ([text = ""]) =>
      buildCaseSql(
        [
          [`${text} = '-0'`, "'0'"],
          [`${text} LIKE '%.%0' AND ${text} NOT LIKE '%e%'`, `rtrim(rtrim(${text}, '0'), '.')`],
        ],
        text,
      ),
    );
  }

  /** Whether `value` is one of `members`. Returns undefined if equal values have equal texts. */
  buildMembership(value: string, members: string[]): string | undefined {
    const sql = this.#sql;
    const withMembers = new Collation(this.#scope, sql, [
      ...this.#columns.map(({ field }) => ({ field })),
      ...members.map((constant) => ({ constant })),
    ]);
    const family = this.#hasText ? undefined : withMembers.#getEqualityFamily();
    if (family === undefined) return undefined;
    if (family === "number" && members.length > MAX_ENCODED_MEMBERS) {
      const normalized = members.map((member) => readScalar(member, inferLiteralType(member)) ?? member);
      return sql.dialect.buildMembership(this.buildEqualityKey(value), normalized);
    }
    if (family !== "citext" && members.length > MAX_ENCODED_MEMBERS) return undefined;
    const keys = members.map((member) => withMembers.buildEqualityKey(sql.text(member)));
    return `(${withMembers.buildEqualityKey(value)} IN (${keys.join(", ")}))`;
  }
}

/** Returns `value`, of `type`, in the form in which it is compared for equality with the values of `fields`. */
export function buildEqualityKey(
  scope: FieldScope,
  sql: SqlBuilder,
  value: string,
  type: ValueType,
  fields: number[],
): string {
  if (type.name !== "text") return value;
  const origins = fields.map((field) => ({ field }));
  return new Collation(scope, sql, origins).buildEqualityKey(buildComparableSql(value, type));
}
