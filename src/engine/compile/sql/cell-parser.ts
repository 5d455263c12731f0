// Builds the SQL that parses a table's own cells into the values of its fields.
import type { Field, TablePlan } from "../../../rules/plan.ts";
import { findCommonType, type ValueType } from "../../../rules/value-type.ts";
import { type Cell, type RawCell, readCell } from "./cells.ts";
import type { FieldScope } from "./context.ts";
import { cellColumn, POINTER, TYPED } from "./frame.ts";
import { buildCoalesceSql, buildIfSql, type Share, type SqlBuilder } from "./sql-builder.ts";
import { buildTemplateParserSql, type ParsedTemplate } from "./template.ts";

interface CellSource {
  readonly table: TablePlan;
  readonly sql: SqlBuilder;
  readonly share: Share;
  cell(field: number): Cell;
}

export class CellParser {
  readonly #scope: FieldScope;
  readonly #source: CellSource;
  readonly #isPadded: boolean;
  readonly #parsedTemplates = new Map<number, ParsedTemplate>();

  constructor(scope: FieldScope, source: CellSource) {
    this.#scope = scope;
    this.#source = source;
    this.#isPadded = scope.context.padded.includes(source.table.name);
  }

  getRawCell(cellIndex: number): RawCell {
    const { role, parseOptions } = this.#source.table;
    const native = role === "data" ? this.#scope.context.native[cellIndex] : undefined;
    const isTyped = `substr(${TYPED}, ${cellIndex + 1}, 1) = '1'`;
    return { raw: native?.raw ?? cellColumn(cellIndex), native, isTyped, parseOptions, isPadded: this.#isPadded };
  }

  parseTemplate(fieldIndex: number): ParsedTemplate {
    return this.#parsedTemplates.getOrInsertComputed(fieldIndex, () => {
      const { sql, share, table } = this.#source;
      const { raw, text } = this.#source.cell(fieldIndex);
      const keepsBlanks = this.#isPadded || !table.parseOptions.trim;
      const cell = share(keepsBlanks ? buildIfSql(`${text} IS NOT NULL`, sql.dialect.normalize(raw)) : text);
      return buildTemplateParserSql(sql, cell, this.#scope.field(fieldIndex).template ?? [], share);
    });
  }

  parseField(field: Field): Cell {
    const { sql, share } = this.#source;
    const { origin } = field;
    if ("cell" in origin) return readCell(sql, this.getRawCell(origin.cell), field, share);
    if ("item" in origin) return { raw: POINTER, text: POINTER, value: POINTER };
    const { errorCode, parts } = this.parseTemplate(origin.field);
    const { text, value } = parts[origin.segment] as ParsedTemplate["parts"][number];
    const trimmed = buildIfSql(`${errorCode} IS NULL`, `nullif(${sql.dialect.trimBlanks(text)}, '')`);
    return {
      raw: trimmed,
      text: trimmed,
      value: share(buildIfSql(`${errorCode} IS NULL`, value)),
      isInvalid: `${errorCode} IS NOT NULL`,
    };
  }

  /** Parses a join column as the type of `partner`, unless its own type is comparable with that one. */
  parseJoinKey(fieldIndex: number, partner: Field): { value: string; type: ValueType } {
    const source = this.#source;
    const field = this.#scope.field(fieldIndex);
    const isComparable =
      findCommonType(partner.type, field.type) && (field.type.name === "date") === (partner.type.name === "date");
    if (isComparable) return { value: source.cell(fieldIndex).value, type: field.type };
    if (partner.type.name === "text") return { value: source.cell(fieldIndex).text, type: partner.type };
    const rawCell =
      "cell" in field.origin
        ? this.getRawCell(field.origin.cell)
        : { ...this.getRawCell(0), raw: source.cell(fieldIndex).raw, native: undefined };
    const formats = [...new Set([field.format ?? partner.format, null])];
    // Unlike an integer, a decimal of scale 0 accepts `101.00`.
    const type: ValueType = partner.type.name === "integer" ? { name: "decimal", scale: 0 } : partner.type;
    const values = formats.map(
      (format) => readCell(source.sql, rawCell, { ...field, type, format }, source.share).value,
    );
    return { value: buildCoalesceSql(values) as string, type: partner.type };
  }
}
