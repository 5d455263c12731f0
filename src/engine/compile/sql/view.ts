// A table as its rules access it: its own cells, those joined from other tables, and expressions over them.

import { DATA } from "../../../model/outline.ts";
import { type Expression, listReferencedFields } from "../../../rules/expressions/expression.ts";
import type { Field, JoinPair, Plan, TablePlan } from "../../../rules/plan.ts";
import { findCommonType, getScale, type ValueType } from "../../../rules/value-type.ts";
import { renderAggregate } from "./aggregates.ts";
import { CellParser } from "./cell-parser.ts";
import { buildCanonicalSql, type Cell } from "./cells.ts";
import { buildEqualityKey, Collation, getTextOrigins } from "./collation.ts";
import { type CompileContext, type FieldScope, getLookupKey, getRelationName } from "./context.ts";
import type { Dialect } from "./dialect.ts";
import { buildMembershipSql, keepInline, type Leaf, type RenderContext, type Rendered, render } from "./expression.ts";
import { Frame, NameGenerator, PARENT, READ_ERROR, ROW, RUN } from "./frame.ts";
import { defineSubquery } from "./query.ts";
import { buildAndSql, buildCaseSql, buildIfSql, buildOrSql, filterTruthy, isTrue, SqlBuilder } from "./sql-builder.ts";

/** Returns a column name for an aggregate over a row's joined rows. It is NULL where there are none. */
export type JoinedAggregate = (aggregate: string) => string;

export class View {
  readonly views: Views;
  readonly table: TablePlan;
  readonly frame: Frame;
  readonly sql: SqlBuilder;
  readonly parser: CellParser;
  readonly #memoized = new Map<string, unknown>();

  constructor(views: Views, table: TablePlan) {
    this.views = views;
    this.table = table;
    this.frame = new Frame(getRelationName(views.plan, table.name), views.names, table.role === "data");
    this.sql = new SqlBuilder(views.dialect, table.parseOptions.timezone);
    this.parser = new CellParser(views, this);
  }

  readonly share = (sql: string): string => this.frame.define(sql);

  memoize<Value>(key: string, compute: () => Value): Value {
    if (!this.#memoized.has(key)) this.#memoized.set(key, compute());
    return this.#memoized.get(key) as Value;
  }

  /** Aggregates the rows of `other` whose keys equal this row's. With `missingMatches`, NULL equals NULL. */
  joinAggregate(
    other: View,
    on: [ours: string, theirs: string][],
    options: { where?: string; having?: string; missingMatches?: boolean } = {},
  ): JoinedAggregate {
    return this.memoize(JSON.stringify([other.table.name, on, options]), () => {
      const isOfOwnRun = other === this && this.table.role === "data" && this.views.context.mayShare;
      const keys: typeof on = isOfOwnRun ? [[RUN, RUN], ...on] : on;
      const aliases = keys.map(() => this.views.names.next("k"));
      const groupBy = keys.map(([, theirs]) => other.share(theirs));
      const equals = options.missingMatches
        ? this.sql.dialect.buildNullSafeEquals
        : (left: string, right: string) => `${left} = ${right}`;
      const isByOwnKeys = other === this && on.every(([ours, theirs]) => ours === theirs);
      return this.frame.join({
        isolatesRuns: isOfOwnRun || other.table.role === "side",
        ...(other.table.role === "side" && { rowLinks: [] }),
        ...(isByOwnKeys && { rowLinks: [{ keys: groupBy, where: options.where }] }),
        on: buildAndSql(keys.map(([ours], keyIndex) => equals(this.share(ours), aliases[keyIndex] as string))),
        relation: (columns) =>
          other.frame.select([...groupBy.map((key, keyIndex) => `${key} AS ${aliases[keyIndex]}`), ...columns], {
            ...options,
            groupBy,
          }),
      });
    });
  }

  /** In a nested table, returns the value of `sql` in the item's record. */
  joinRecordValue(sql: string): string {
    return this.joinAggregate(this.views.getView(DATA), [[PARENT, ROW]])(this.sql.dialect.buildAnyValue(sql));
  }

  joinItems(items: View): JoinedAggregate {
    return this.joinAggregate(items, [[ROW, PARENT]]);
  }

  buildJoinKeys(other: View, on: JoinPair[]): [string, string][] {
    return on.map(({ ours, theirs }) => {
      const field = this.views.field(ours);
      const theirField = this.views.field(theirs);
      if (field.untyped && field.table === this.table.name && theirField.type.name !== "text") {
        const converted = { ...this.cell(ours), value: this.parser.parseJoinKey(ours, theirField).value };
        return [
          buildCanonicalSql(this.sql, converted, theirField.type),
          buildCanonicalSql(other.sql, other.cell(theirs), theirField.type),
        ];
      }
      const their = other.parser.parseJoinKey(theirs, field);
      const common = findCommonType(field.type, their.type) as ValueType;
      const toCommonType = (value: string, type: ValueType): string =>
        type.name === common.name && getScale(type) === getScale(common)
          ? buildEqualityKey(this.views, this.sql, value, common, [ours, theirs])
          : this.sql.tryCast(value, common);
      return [toCommonType(this.cell(ours).value, field.type), toCommonType(their.value, their.type)];
    });
  }

  /** Returns SQL that is true of the readable, in-scope rows, for use when this table is joined or queried. */
  buildIsUsableSql(): string {
    const { where, role } = this.table;
    const inScope = where && role !== "data" ? [isTrue(this.render(where).sql)] : [];
    return this.share(buildAndSql([`${READ_ERROR} IS NULL`, ...inScope]));
  }

  joinTable(table: string): JoinedAggregate {
    const other = this.views.getView(table);
    return this.joinAggregate(other, this.buildJoinKeys(other, other.table.on), { where: other.buildIsUsableSql() });
  }

  #joinCell(index: number, table: string): Cell {
    const other = this.views.getView(this.table.role === "nested" ? DATA : table);
    const cell = other.cell(index);
    if (this.table.role === "nested") {
      return {
        raw: this.joinRecordValue(cell.raw),
        text: this.joinRecordValue(cell.text),
        value: this.joinRecordValue(cell.value),
        isInvalid: cell.isInvalid && this.joinRecordValue(cell.isInvalid),
      };
    }
    const joinAggregate = this.joinTable(table);
    const selectSingleMatch = (sql: string): string =>
      this.share(buildIfSql(`${joinAggregate("count(*)")} = 1`, joinAggregate(this.sql.dialect.buildAnyValue(sql))));
    const ourKeys = other.table.on.map(({ ours }) => this.cell(ours).isInvalid);
    const isInvalid = this.share(
      isTrue(
        buildOrSql(
          filterTruthy([
            `${joinAggregate("count(*)")} > 1`,
            cell.isInvalid && selectSingleMatch(cell.isInvalid),
            ...ourKeys,
          ]),
        ),
      ),
    );
    return {
      raw: selectSingleMatch(cell.raw),
      text: selectSingleMatch(cell.text),
      value: selectSingleMatch(cell.value),
      isInvalid,
    };
  }

  cell(index: number): Cell {
    const field = this.views.field(index);
    return this.memoize(`cell ${index}`, () =>
      field.table === this.table.name ? this.parser.parseField(field) : this.#joinCell(index, field.table),
    );
  }

  /** Whether a field has a cell in each of this table's rows. Lookups and a record's items do not. */
  canAccessField(index: number): boolean {
    const { table } = this.views.getView(this.views.field(index).table);
    return table === this.table || (this.table.role !== "side" && (table.role === "data" || table.on.length > 0));
  }

  /** Returns the conditions under which one of `fields` is invalid or ambiguous. */
  buildInvalidTests(fields: number[]): string[] {
    return filterTruthy(
      fields.map((index) => {
        if (this.canAccessField(index)) return this.cell(index).isInvalid;
        const other = this.views.getView(this.views.field(index).table);
        if (other.table.role !== "nested" || this.table.role !== "data") return undefined;
        const inScope = other.buildInvalidTests(listReferencedFields(other.table.where));
        return isTrue(
          this.joinItems(other)(
            `bool_or(${buildOrSql(filterTruthy([other.cell(index).isInvalid, `${READ_ERROR} IS NOT NULL`, ...inScope]))})`,
          ),
        );
      }),
    );
  }

  /** Parses the raw cell again. Use it when only failing rows need the value, so that the scan need not store it. */
  buildReparseSql(index: number): string {
    const { value, reparsedValue } = this.cell(index);
    return (this.sql.dialect.isForManyRows && reparsedValue) || value;
  }

  /** Returns the view and join keys of a lookup that is too large to inline. */
  getLookupJoin(lookupField: number, ours: number): { other: View; keys: [string, string][] } {
    const other = this.views.getView(this.views.field(lookupField).table);
    return { other, keys: this.buildJoinKeys(other, [{ ours, theirs: lookupField }]) };
  }

  #renderLeaf(node: Leaf, renderContext: RenderContext, getEvaluatedSql: () => string): Rendered {
    if (node.kind === "field") return { sql: node.asText ? this.cell(node.field).text : this.cell(node.field).value };
    if (node.kind === "member" && "lookupField" in node.set && node.value.kind === "field") {
      const { sql: value } = render(node.value, renderContext);
      const members = this.views.context.lookups[getLookupKey(node.set.lookupField, node.value.field)];
      if (members) return { sql: buildMembershipSql(renderContext, value, node.value, members) };
      const { other, keys } = this.getLookupJoin(node.set.lookupField, node.value.field);
      return { sql: buildIfSql(`${value} IS NOT NULL`, `${this.joinAggregate(other, keys)("true")} IS NOT NULL`) };
    }
    if (node.kind === "subquery") {
      const operand = node.value && render(node.value, this.createRenderContext(getEvaluatedSql));
      const name = this.memoize(JSON.stringify([node, getEvaluatedSql()]), () =>
        defineSubquery(this.views, node, operand?.sql, getEvaluatedSql()),
      );
      return { sql: name, errorCode: operand?.errorCode };
    }
    if (node.kind !== "aggregate") throw new Error(`A row has no ${node.kind}.`);
    if (node.items) {
      const items = this.views.getView(node.items);
      const joinAggregate = this.joinAggregate(items, [[ROW, PARENT]], { where: items.buildIsUsableSql() });
      const { sql, errorCode } = renderAggregate(node, items.createRenderContext());
      const joinedErrorCode = errorCode && joinAggregate(errorCode);
      // A record with no items has a total of 0, not a missing one.
      const total = buildCaseSql(
        [[`${joinAggregate("count(*)")} IS NULL`, this.sql.cast("0", node.type)]],
        joinAggregate(sql),
      );
      return { sql: /^(?:sum|count)/.test(node.name) ? total : joinAggregate(sql), errorCode: joinedErrorCode };
    }
    const { sql, errorCode } = renderAggregate(node, this.createRenderContext(getEvaluatedSql), {
      partition: [getEvaluatedSql()],
      order: [ROW],
    });
    return { sql: this.frame.define(sql, true), errorCode: errorCode && this.frame.define(errorCode, true) };
  }

  /** `getEvaluatedSql` returns SQL that is true of the rows that a window function includes. */
  createRenderContext(getEvaluatedSql: () => string = () => this.buildIsUsableSql()): RenderContext {
    return {
      sql: this.sql,
      params: this.views.context.params,
      share: this.share,
      getCollation: (expressions) =>
        new Collation(
          this.views,
          this.sql,
          expressions.flatMap((expression) => getTextOrigins(expression, this.views)),
        ),
      leaf: (node, renderContext) => this.#renderLeaf(node, renderContext, getEvaluatedSql),
    };
  }

  render(expression: Expression, getEvaluatedSql?: () => string): Rendered {
    return render(expression, this.createRenderContext(getEvaluatedSql));
  }

  /** Renders SQL without shared columns, so that it is evaluated lazily. Use it for what only failing rows need. */
  renderInline(expression: Expression, getEvaluatedSql?: () => string, relax?: RenderContext["relax"]): string {
    return render(expression, { ...this.createRenderContext(getEvaluatedSql), share: keepInline, relax }).sql;
  }
}

/** The views of one program. Each is created on first use. */
export class Views implements FieldScope {
  readonly plan: Plan;
  readonly dialect: Dialect;
  readonly context: CompileContext;
  readonly names = new NameGenerator();
  readonly orderedFields = new Set<number>();
  readonly #views = new Map<string, View>();

  constructor(plan: Plan, dialect: Dialect, context: CompileContext) {
    this.plan = plan;
    this.dialect = dialect;
    this.context = context;
  }

  getView(table: string): View {
    return this.#views.getOrInsertComputed(table, () => new View(this, this.getTable(table)));
  }

  getTable(name: string): TablePlan {
    return this.plan.tables.find((table) => table.name === name) as TablePlan;
  }

  field(index: number): Field {
    return this.plan.fields[index] as Field;
  }
}
