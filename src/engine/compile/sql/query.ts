// Renders the query of a `sql` rule.

import { DATA } from "../../../model/outline.ts";
import {
  type Expression,
  type FieldReference,
  findDerivedRelations,
  getQueryOutputs,
  getSelects,
  type Output,
  type Query,
  type Relation,
  type Select,
} from "../../../rules/expressions/expression.ts";
import { buildOrderSql, renderAggregate } from "./aggregates.ts";
import { buildCanonicalSql, buildCaseFoldSql, buildComparableSql, type Cell } from "./cells.ts";
import { Collation, getTextOrigins, type OriginResolver } from "./collation.ts";
import type { FieldScope } from "./context.ts";
import { keepInline, type Leaf, type RenderContext, type Rendered, render } from "./expression.ts";
import { type Frame, ROW } from "./frame.ts";
import { buildCaseSql, buildIfSql, filterTruthy, NULL_TEXT, type SqlBuilder } from "./sql-builder.ts";

/** The prefix of an error message that a query raises itself. The name of the error follows it. */
export const RAISED_ERROR_PREFIX = "assay error ";
const NO_ROW = "CAST(NULL AS BIGINT)";

type Subquery = Extract<Expression, { kind: "subquery" }>;

/** What a query needs from the tables of a program. */
export interface QueryTables extends FieldScope {
  getView(table: string): {
    sql: SqlBuilder;
    frame: Frame;
    cell(field: number): Cell;
    buildIsUsableSql(): string;
  };
}

interface QueryRenderer {
  renderRoot(root: Query): string;
  renderSubquery(node: Subquery, operand: string | undefined): string;
  /** The SQL of the cells that it reads from the row of the enclosing rule. */
  outerCells: Set<string>;
  /** Calls `renderTree` until the columns that the query's tables must expose are known. */
  renderStable(renderTree: () => string): string;
}

/** A query that returns `source_row`, `error_code`, and for each output `shown0`, `canonical0`, … */
export function renderRule(views: QueryTables, root: Query, isEvaluated: string): string {
  const { renderStable, renderRoot } = createQueryRenderer(views, root, isEvaluated);
  return renderStable(() => renderRoot(root));
}

/** Defines a column of the data for a subquery of a row rule. `operand` is the value on its left, if it has one. */
export function defineSubquery(
  views: QueryTables,
  node: Subquery,
  operand: string | undefined,
  isEvaluated: string,
): string {
  const { frame } = views.getView(DATA);
  const value = operand && frame.define(operand);
  const { renderStable, renderSubquery, outerCells } = createQueryRenderer(views, node.query, isEvaluated);
  const subquery = renderStable(() => renderSubquery(node, value));
  return frame.define(subquery, true, [value, ...outerCells].join(" "));
}

function createQueryRenderer(views: QueryTables, tree: Query, isEvaluated: string): QueryRenderer {
  const { sql } = views.getView(DATA);
  const outerCells = new Set<string>();
  const tableByRelation = new Map<number, string>();
  const exposed = new Map<number, Map<string, string>>();
  /** The relations whose rows can be traced to a row of the data. */
  const traced = new Set<number>();

  function exposeColumn(relation: number, column: string): string {
    const columns = exposed.get(relation) ?? new Map<string, string>();
    if (!columns.has(column)) columns.set(column, `c${columns.size}`);
    exposed.set(relation, columns);
    return `r${relation}.${columns.get(column)}`;
  }

  const getCell = ({ field }: FieldReference): Cell => views.getView(views.field(field).table).cell(field);

  const derivedQueries = new Map(findDerivedRelations(tree).map(({ id, query }) => [id, query]));
  const resolveOutput: OriginResolver = ({ relation, index }) => {
    const query = derivedQueries.get(relation);
    return query ? getSelects(query).map(({ outputs }) => (outputs[index] as Output).value) : [];
  };
  const getCollation = (expressions: Expression[]): Collation =>
    new Collation(
      views,
      sql,
      expressions.flatMap((expression) => getTextOrigins(expression, views, resolveOutput)),
    );

  /** The columns that the query groups or deduplicates by, as `relation field`. They give equal values one text. */
  const groupedColumns = new Set<string>();
  const groupKeys = new Set<string>();
  function markGrouped(expression: Expression): void {
    if (expression.kind === "call") groupKeys.add(JSON.stringify(expression));
    if (expression.kind === "field") groupedColumns.add(`${expression.relation} ${expression.field}`);
    if (expression.kind === "output") for (const source of resolveOutput(expression)) markGrouped(source);
  }

  function renderLeaf(node: Leaf): Rendered {
    if (node.kind === "field" && !node.relation) {
      const { frame } = views.getView(DATA);
      const name = frame.define(views.getView(DATA).cell(node.field)[node.asText ? "text" : "value"]);
      outerCells.add(name);
      return { sql: name };
    }
    if (node.kind === "field") {
      const value = buildComparableSql(getCell(node)[node.asText ? "text" : "value"], node.type);
      const isGrouped = groupedColumns.has(`${node.relation} ${node.field}`);
      return {
        sql: exposeColumn(node.relation ?? 0, isGrouped ? getCollation([node]).buildEqualityKey(value) : value),
      };
    }
    if (node.kind === "output") return { sql: `r${node.relation}.o${node.index}` };
    if (node.kind === "aggregate") return renderAggregate(node, renderContext);
    if (node.kind !== "subquery") throw new Error(`A query has no ${node.kind}.`);
    return { sql: renderSubquery(node, node.value && renderOrRaise(node.value)) };
  }

  function renderSubquery(node: Subquery, operand: string | undefined): string {
    const folds = node.value?.type.ignoreCase || getQueryOutputs(node.query)[0]?.value.type.ignoreCase;
    const collation =
      node.value &&
      getCollation([node.value, ...getSelects(node.query).map(({ outputs }) => (outputs[0] as Output).value)]);
    const isOrdered = node.form === "any" && !["=", "<>"].includes(node.operator);
    const fold = (value: string): string =>
      collation?.[isOrdered ? "buildSortKey" : "buildEqualityKey"](folds ? buildCaseFoldSql(value) : value) ?? value;
    const inner = renderQuery(node.query, (outputs) => outputs.map(({ value }) => fold(renderOrRaise(value))));
    if (node.form === "exists") return `EXISTS (${inner})`;
    if (operand === undefined) return `(${inner})`;
    if (node.form === "any") return `(${fold(operand)} ${node.operator} ANY (${inner}))`;
    // A missing value in the subquery matches nothing. In standard SQL it would make NOT IN unknown for every row.
    const value = fold(operand);
    return `coalesce(${value} IN (${inner}), ${buildIfSql(`${value} IS NOT NULL`, "false")})`;
  }

  const renderContext: RenderContext = {
    sql,
    params: views.context.params,
    share: keepInline,
    leaf: renderLeaf,
    getCollation,
    aggregatedKinds: ["aggregate", "subquery"],
    isGroupKey: (node) => groupKeys.size > 0 && groupKeys.has(JSON.stringify(node)),
  };

  /** Inside a query, an error belongs to no single row, so it raises an error that stops the rule. */
  function renderOrRaise(expression: Expression): string {
    const { sql: value, errorCode } = render(expression, renderContext);
    return errorCode
      ? buildCaseSql(
          [[`${errorCode} IS NOT NULL`, sql.dialect.raise(`'${RAISED_ERROR_PREFIX}' || ${errorCode}`)]],
          value,
        )
      : value;
  }

  /** An enclosing expression refers to the key's value and error separately. An error stops the rule, so no group splits. */
  function renderGroupKeys(key: Expression): string[] {
    const { sql: value, errorCode } = render(key, renderContext);
    return errorCode ? [renderOrRaise(key), value, errorCode] : [value];
  }

  function renderRelation(relation: Relation): string {
    if (relation.form === "join") {
      const right =
        relation.right.form === "join" ? `(${renderRelation(relation.right)})` : renderRelation(relation.right);
      return `${renderRelation(relation.left)} ${relation.join} JOIN ${right} ON ${renderOrRaise(relation.on)}`;
    }
    const { id } = relation;
    if (relation.form === "unnest")
      return `UNNEST(${renderOrRaise(relation.array)}) WITH ORDINALITY AS r${id} (o0, o1)`;
    if (relation.form === "derived") {
      const query = renderQuery(relation.query, (outputs, select) => {
        const row = findSourceRowSql(select, relation.query);
        if (row) traced.add(id);
        return [
          ...outputs.map(({ value }, index) => `${renderOrRaise(value)} AS o${index}`),
          `${row ?? NO_ROW} AS source_row`,
        ];
      });
      return `${relation.isLateral ? "LATERAL " : ""}(${query}) r${id}`;
    }
    const view = views.getView(relation.table);
    tableByRelation.set(id, relation.table);
    const columns = [...(exposed.get(id) ?? [])].map(([column, name]) => `${column} AS ${name}`);
    return `(${view.frame.select([`${ROW} AS source_row`, ...columns], { where: relation.table === DATA ? isEvaluated : view.buildIsUsableSql() })}) r${id}`;
  }

  const listRelationIds = (relation: Relation | null): number[] =>
    !relation
      ? []
      : relation.form === "join"
        ? [...listRelationIds(relation.left), ...listRelationIds(relation.right)]
        : [relation.id];
  const keepsRows = (select: Select, query: Query): boolean =>
    !select.groupBy && !select.distinct && (query.form === "select" || query.operator === "UNION ALL");

  /** Returns SQL for the data row behind a returned row, taken from the first output that has one. */
  function findSourceRowSql(select: Select, query: Query): string | undefined {
    if (!keepsRows(select, query)) return undefined;
    const candidates = listRelationIds(select.from).filter((id) => tableByRelation.get(id) === DATA || traced.has(id));
    const returned = select.outputs.flatMap(({ value }) => ("relation" in value ? [value.relation] : []));
    const id = returned.find((relation) => candidates.includes(relation ?? 0)) ?? candidates[0];
    return id === undefined ? undefined : `r${id}.source_row`;
  }

  function renderQuery(
    query: Query,
    buildColumns: (outputs: Output[], select: Select) => string[],
    where?: string,
  ): string {
    const selects = getSelects(query).map((select) => {
      const deduplicates = select.distinct || (query.form === "set" && query.operator !== "UNION ALL");
      for (const key of [...(select.groupBy ?? []), ...(deduplicates ? select.outputs.map(({ value }) => value) : [])])
        markGrouped(key);
      const from = select.from && renderRelation(select.from);
      const clauses = [
        `SELECT ${select.distinct ? "DISTINCT " : ""}${buildColumns(select.outputs, select).join(", ") || "1"}`,
        from && `FROM ${from}`,
        select.where && `WHERE ${where ?? renderOrRaise(select.where)}`,
        select.groupBy?.length && `GROUP BY ${select.groupBy.flatMap(renderGroupKeys).join(", ")}`,
        select.having && `HAVING ${renderOrRaise(select.having)}`,
        select.order.length &&
          `ORDER BY ${buildOrderSql(select.order, renderContext, ({ value }) => renderOrRaise(value)).join(", ")}`,
        select.offset !== null && `OFFSET ${select.offset}`,
        select.limit !== null && `LIMIT ${select.limit}`,
      ];
      return filterTruthy(clauses).join(" ");
    });
    return query.form === "select"
      ? selects.join("")
      : selects.map((select) => `(${select})`).join(` ${query.operator} `);
  }

  function renderRoot(root: Query): string {
    // In the outermost WHERE, the row is known: an error there is that row's anomaly.
    const where =
      root.form === "select" && root.where && keepsRows(root, root) ? render(root.where, renderContext) : undefined;
    const buildColumns = (outputs: Output[], select: Select): string[] => [
      `${findSourceRowSql(select, root) ?? NO_ROW} AS source_row`,
      `${where?.errorCode ?? NULL_TEXT} AS error_code`,
      ...outputs.flatMap(({ value }, index) => {
        const isCell = value.kind === "field" && keepsRows(select, root);
        const text = isCell
          ? exposeColumn(value.relation ?? 0, buildCanonicalSql(sql, getCell(value), value.type))
          : sql.asText(renderOrRaise(value), value.type);
        return [
          `${isCell ? exposeColumn(value.relation ?? 0, getCell(value).raw) : text} AS shown${index}`,
          `${text} AS canonical${index}`,
        ];
      }),
    ];
    return renderQuery(root, buildColumns, where?.errorCode && `${where.sql} OR ${where.errorCode} IS NOT NULL`);
  }

  function renderStable(renderTree: () => string): string {
    // The first pass finds the grouped columns, and the second the columns that each table must expose.
    renderTree();
    exposed.clear();
    renderTree();
    return renderTree();
  }

  return { renderRoot, renderSubquery, renderStable, outerCells };
}
