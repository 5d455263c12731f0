// Resolves column names inside a query.

import { foldName } from "../../lib/fold-name.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import type { Catalog } from "../catalog.ts";
import { RulesetError } from "../diagnostics.ts";
import { type Expression, getQueryOutputs, type Output, type Query, type Relation, type Select } from "./expression.ts";
import type { NodeBinder } from "./node-binder.ts";
import type { SyntaxNode } from "./parse.ts";

/** A table or subquery in a FROM clause. */
export interface QuerySource {
  alias: string;
  id: number;
  table?: string;
  outputs: Output[];
  /** Tables that may have columns which the ruleset has not referenced yet. */
  open: string[];
  isFunction?: boolean;
}

export interface QueryScope {
  /** Its outputs are being bound. */
  isSelecting?: boolean;
  sources: QuerySource[];
  /** Columns joined by USING. */
  merged: Output[];
  outer: QueryScope | null;
  /** Resolves a name that no query has, in the row of the rule that contains the outermost query. */
  resolveRowColumn?: (names: string[]) => Expression;
}

/** A common table expression, with the earlier ones that it can reference. */
export interface CommonTableExpression {
  name: string;
  node: SyntaxNode;
  aliases: string[];
  earlier: CommonTableExpression[];
}

export interface BoundQuery {
  query: Query;
  /** Tables selected by a `*` that may have columns which the ruleset has not referenced yet. */
  open: string[];
}

/** What the binders of a query's clauses share. */
export interface QueryContext {
  catalog: Catalog;
  definitions: CommonTableExpression[];
  allocateId(): number;
  bindQuery(node: SyntaxNode, definitions: CommonTableExpression[], outer: QueryScope | null): BoundQuery;
  createBinder(queryScope: QueryScope): NodeBinder;
}

export const createQueryScope = (outer: QueryScope | null): QueryScope => ({ sources: [], merged: [], outer });

/** Adds a subquery to the sources of `queryScope`. `names` rename its first outputs. */
export function addDerivedRelation(
  { query, open }: BoundQuery,
  id: number,
  queryScope: QueryScope,
  alias = "",
  names: string[] = [],
): Relation {
  const outputs = getQueryOutputs(query).map(
    ({ name, value }, index): Output => ({
      name: names[index] ?? name,
      value: { kind: "output", relation: id, index, type: value.type },
    }),
  );
  queryScope.sources.push({ alias, id, outputs, open });
  return { form: "derived", id, query };
}

/** Returns `SELECT * FROM (query)`, to which the caller adds clauses. */
export function wrapQuery(bound: BoundQuery, id: number): Select {
  const queryScope = createQueryScope(null);
  const from = addDerivedRelation(bound, id, queryScope);
  return createSelect(queryScope.sources[0]?.outputs ?? [], from);
}

export const createSelect = (outputs: Output[], from: Relation | null): Select => ({
  form: "select",
  outputs,
  from,
  where: null,
  groupBy: null,
  having: null,
  distinct: false,
  order: [],
  limit: null,
  offset: null,
});

/** Signals that binding must restart, because a subquery's `*` was expanded before a new column was referenced. */
export class ColumnAddedSignal extends Error {}

export const findOutput = (outputs: Output[], name: string): Expression | undefined =>
  outputs.find((output) => foldName(output.name) === foldName(name))?.value;

function resolveSourceColumn(catalog: Catalog, source: QuerySource, name: string): Expression {
  if (source.table)
    return { ...catalog.createReference(catalog.resolveField(source.table, name)), relation: source.id } as Expression;
  const outputValue = findOutput(source.outputs, name);
  if (outputValue) return outputValue;
  const [table, other] = new Set(source.open);
  if (!table || other || catalog.hasColumn(table, name)) {
    throw new RulesetError(
      `The subquery returns no "${name}".${didYouMean(
        name,
        source.outputs.map((output) => output.name),
      )}`,
      name,
    );
  }
  catalog.resolveField(table, name);
  throw new ColumnAddedSignal();
}

function findFunctionColumn(queryScope: QueryScope | null, name: string): Expression | undefined {
  if (!queryScope) return undefined;
  const outputs = queryScope.sources.flatMap(({ isFunction, outputs }) => (isFunction ? outputs : []));
  return findOutput(outputs, name) ?? findFunctionColumn(queryScope.outer, name);
}

export function resolveColumn(
  catalog: Catalog,
  queryScope: QueryScope,
  names: string[],
  aliases: Output[],
): Expression {
  const [first = "", ...rest] = names;
  const hasColumn = (source: QuerySource): boolean =>
    source.table ? catalog.hasColumn(source.table, first) : Boolean(findOutput(source.outputs, first));
  const candidates: string[] = [];
  for (let currentScope: QueryScope | null = queryScope; currentScope; currentScope = currentScope.outer) {
    if (currentScope.resolveRowColumn) return currentScope.resolveRowColumn(names);
    if (rest.length > 0) {
      const source = currentScope.sources.find(({ alias }) => foldName(alias) === foldName(first));
      if (source) return resolveSourceColumn(catalog, source, rest.join("."));
      candidates.push(...currentScope.sources.map(({ alias }) => alias));
      continue;
    }
    const matchingSources = currentScope.sources.filter(hasColumn);
    const resolved =
      findOutput(currentScope.merged, first) ?? (matchingSources.length === 0 ? findOutput(aliases, first) : undefined);
    if (resolved) return resolved;
    // A table's columns are not all known, but a condition that names an outer function's column means that one.
    const functionColumn =
      matchingSources.length === 0 && !queryScope.isSelecting && findFunctionColumn(currentScope.outer, first);
    if (functionColumn) return functionColumn;
    const [source, other] =
      matchingSources.length > 0 ? matchingSources : currentScope.sources.filter(({ open }) => open.length > 0);
    if (other)
      throw new RulesetError(
        `"${first}" could be in ${source?.alias} or ${other.alias}: write its table before it.`,
        first,
      );
    if (source) return resolveSourceColumn(catalog, source, first);
    candidates.push(
      ...currentScope.sources.flatMap((closedSource) =>
        expandStar(catalog, closedSource, true).map(({ name }) => name),
      ),
    );
  }
  throw new RulesetError(
    `Unknown ${rest.length > 0 ? "table" : "column"} "${first}".${didYouMean(first, candidates)}`,
    first,
  );
}

/** Expands `*` to the columns that the ruleset reads. */
export function expandStar(catalog: Catalog, source: QuerySource, shown: boolean): Output[] {
  const { table } = source;
  if (!table) return source.outputs;
  for (const name of catalog.getTable(table).knownColumns ?? []) catalog.resolveField(table, name);
  return catalog.fields.flatMap(({ table: fieldTable, name, type, origin }, field): Output[] =>
    fieldTable === table && !("item" in origin)
      ? [{ name, value: { kind: "field", field, type, relation: source.id, ...(shown && { shown }) } }]
      : [],
  );
}
