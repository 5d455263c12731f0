// Typed expressions and queries: the only form in which a ruleset's SQL reaches the engine.
import { BOOLEAN, TEXT, type ValueType } from "../value-type.ts";

export type Expression = { type: ValueType } & (
  | { kind: "literal"; text: string | null }
  | { kind: "param"; name: string }
  | {
      kind: "field";
      /** The index into `Plan.fields`. */
      field: number;
      /** In a query, the id of the table reference that the field belongs to. */
      relation?: number;
      /** Reads the cell's raw text, regardless of the field's type. */
      asText?: boolean;
      /** The field is selected only by a query's outermost `*`, so it is displayed but not checked. */
      shown?: boolean;
    }
  | { kind: "output"; relation: number; index: number }
  | { kind: "call"; name: string; args: Expression[] }
  | { kind: "member"; value: Expression; set: ValueSet }
  | Aggregation
  | { kind: "previous"; figure: Expression; label: string }
  | { kind: "subquery"; form: "exists" | "scalar" | "in"; value?: Expression; query: Query }
  /** `value operator ANY (query)`. */
  | { kind: "subquery"; form: "any"; value: Expression; operator: string; query: Query }
);

export type FieldReference = Extract<Expression, { kind: "field" }>;

export interface Aggregation {
  kind: "aggregate";
  name: string;
  args: Expression[];
  distinct: boolean;
  filter?: Expression;
  /** The order in which the function receives its values. */
  order?: Ordering[];
  over?: Window;
  /** The nested table whose items are aggregated within each record. */
  items?: string;
  /** The aggregate's name in messages. */
  label: string;
}

export type ValueSet = { values: string[] } | { param: string } | { lookupField: number };

export interface Ordering {
  value: Expression;
  descending: boolean;
  nullsFirst: boolean;
}

/** An end of a RANGE or GROUPS frame. `offset` is a number or a count of months, and is absent if it is unbounded. */
export interface FrameBound {
  direction: "PRECEDING" | "CURRENT ROW" | "FOLLOWING";
  offset?: Expression;
  isMonths?: boolean;
}

export interface Window {
  partition: Expression[];
  order: Ordering[];
  /** Row offsets from the current row; null is unbounded. If absent, SQL's default frame applies. */
  rows?: [number | null, number | null];
  /** A frame that includes all or none of the rows that tie. */
  peers?: { mode: "RANGE" | "GROUPS"; bounds: [FrameBound, FrameBound] };
  exclude?: "CURRENT ROW" | "GROUP" | "TIES";
}

export type Relation =
  | { form: "table"; id: number; table: string }
  | { form: "derived"; id: number; query: Query; isLateral?: boolean }
  /** Its outputs are each element of `array`, and its position from 1. */
  | { form: "unnest"; id: number; array: Expression }
  | { form: "join"; join: "INNER" | "LEFT" | "RIGHT" | "FULL"; left: Relation; right: Relation; on: Expression };

export interface Output {
  name: string;
  value: Expression;
}

export interface Select {
  form: "select";
  outputs: Output[];
  from: Relation | null;
  where: Expression | null;
  /** Null if the query does not aggregate. */
  groupBy: Expression[] | null;
  having: Expression | null;
  distinct: boolean;
  order: Ordering[];
  limit: number | null;
  offset: number | null;
}

export type Query = Select | { form: "set"; operator: string; members: Select[] };

export const getSelects = (query: Query): Select[] => (query.form === "select" ? [query] : query.members);

export const getQueryOutputs = (query: Query): Output[] => getSelects(query)[0]?.outputs ?? [];

export const createLiteral = (text: string | null, type: ValueType = TEXT): Expression => ({
  kind: "literal",
  text,
  type,
});

export const call = (name: string, args: Expression[], type: ValueType = BOOLEAN): Expression => ({
  kind: "call",
  name,
  args,
  type,
});

/** Lists the expressions in `tree` in pre-order. An expression's children are skipped if `shouldDescend` is false. */
export function listExpressions(
  tree: unknown,
  shouldDescend: (expression: Expression) => boolean = () => true,
): Expression[] {
  const expressions: Expression[] = [];
  const visit = (node: unknown): void => {
    if (typeof node !== "object" || node === null) return;
    if ("kind" in node && "type" in node) {
      expressions.push(node as Expression);
      if (!shouldDescend(node as Expression)) return;
    }
    for (const child of Object.values(node)) visit(child);
  };
  visit(tree);
  return expressions;
}

/** Lists the expressions of `tree` that belong to its own rows: of a subquery, only its operand and outer columns. */
export function listOuterExpressions(
  tree: unknown,
  shouldDescend: (expression: Expression) => boolean = () => true,
): Expression[] {
  return listExpressions(tree, (node) => node.kind !== "subquery" && shouldDescend(node)).flatMap((node) => {
    if (node.kind !== "subquery") return [node];
    const outerFields = listExpressions(node.query).filter((inner) => inner.kind === "field" && !inner.relation);
    return [node, ...listOuterExpressions(node.value, shouldDescend), ...outerFields];
  });
}

/** Lists the distinct fields that `tree` checks. */
export function listReferencedFields(tree: unknown): number[] {
  const fields = listExpressions(tree).flatMap((node) => {
    if (node.kind === "member" && "lookupField" in node.set) return [node.set.lookupField];
    return node.kind === "field" && !node.shown ? [node.field] : [];
  });
  return [...new Set(fields)];
}

export function listReferencedParams(tree: unknown): string[] {
  return listExpressions(tree).flatMap((node) => {
    if (node.kind === "member" && "param" in node.set) return [node.set.param];
    return node.kind === "param" ? [node.name] : [];
  });
}

/** Lists the subqueries in the FROM clauses of `tree`, outermost first. */
export function findDerivedRelations(tree: unknown): Extract<Relation, { form: "derived" }>[] {
  if (typeof tree !== "object" || tree === null) return [];
  const relation = tree as Relation;
  const inner = Object.values(tree).flatMap(findDerivedRelations);
  return relation.form === "derived" ? [relation, ...inner] : inner;
}

/** Lists the tables that a query reads, with one entry for each reference. */
export function listReferencedTables(tree: unknown): { id: number; table: string }[] {
  if (typeof tree !== "object" || tree === null) return [];
  const relation = tree as Relation;
  return relation.form === "table" ? [relation] : Object.values(tree).flatMap(listReferencedTables);
}
