// Finds the tables that a source query reads, and the columns from which each of its outputs derives.
// Names are matched without regard to scope, so dependencies are over-approximated.

import { foldName } from "../lib/fold-name.ts";
import { quoteIdentifier } from "../lib/quote.ts";
import { RulesetError } from "./diagnostics.ts";
import { parseSourceQuery } from "./expressions/duckdb-parser.ts";
import type { SyntaxNode } from "./expressions/parse.ts";

/** Represents every column of a row, as in `row_to_json(people)`. */
const WHOLE_ROW = "*";
const POSITIONAL_NODES = ["SET_OPERATION_NODE", "RECURSIVE_CTE_NODE", "TABLE_FUNCTION", "EXPRESSION_LIST"];

export interface QueryLineage {
  /** Qualified names, in the syntax of a reference's `table`. */
  tables: string[];
  /** The select items at every depth. `name` is null where the database generates the name. */
  outputs: { name: string | null; inputs: string[] }[];
  /** The query names columns by position, as `UNION` does, or failed to parse. Any output may contain any input. */
  isOpaque: boolean;
}

function listNodes(tree: unknown): SyntaxNode[] {
  if (typeof tree !== "object" || tree === null) return [];
  return [tree, ...Object.values(tree).flatMap(listNodes)];
}

function getOutputName(item: SyntaxNode): string | null {
  if (item.alias) return foldName(item.alias);
  if (item.class === "CAST") return getOutputName(item.child);
  return item.class === "COLUMN_REF" ? foldName(item.column_names.at(-1)) : null;
}

export async function traceQuery(query: string): Promise<QueryLineage> {
  let nodes: SyntaxNode[];
  try {
    nodes = listNodes(await parseSourceQuery(query));
  } catch (error) {
    if (!(error instanceof RulesetError)) throw error;
    const identifiers = query.match(/(?:"[^"]*")+|[\p{L}_][\p{L}\d_$]*/gu) ?? [];
    return { tables: [...new Set(identifiers)], outputs: [{ name: null, inputs: [WHOLE_ROW] }], isOpaque: true };
  }
  const tables = nodes.filter(({ type }) => type === "BASE_TABLE");
  const relations = nodes.filter((node) => !node.class && (node.type === "BASE_TABLE" || node.type === "SUBQUERY"));
  const rowNames = new Set(relations.map(({ alias, table_name }) => foldName(alias || table_name || "")));
  const listInputs = (item: SyntaxNode): string[] =>
    listNodes(item).flatMap((node) => {
      if (node.class === "STAR") return WHOLE_ROW;
      if (node.class !== "COLUMN_REF") return [];
      const names: string[] = node.column_names.map(foldName);
      return rowNames.has(names.at(-1) as string) ? [...names, WHOLE_ROW] : names;
    });
  const isOpaque = nodes.some(
    (node) => POSITIONAL_NODES.includes(node.type) || node.column_name_alias?.length > 0 || node.aliases?.length > 0,
  );
  const items: SyntaxNode[] = nodes.flatMap(
    (node) => node.select_list ?? node.function ?? (node.type === "EXPRESSION_LIST" ? node.values.flat() : []),
  );
  return {
    tables: tables.map(({ schema_name, table_name }) =>
      [schema_name, table_name].filter(Boolean).map(quoteIdentifier).join("."),
    ),
    // A bare `*` preserves every name, unless an enclosing clause renames by position.
    outputs: items
      .filter((item) => isOpaque || item.class !== "STAR")
      .map((item) => ({ name: getOutputName(item), inputs: listInputs(item) })),
    isOpaque,
  };
}

/** Returns the output names that may contain a value derived from `column`, or null if any output may. */
export function findDerivedOutputs({ outputs, isOpaque }: QueryLineage, column: string): string[] | null {
  const names = new Set([column, WHOLE_ROW]);
  for (const input of names) {
    for (const { name } of outputs.filter(({ inputs }) => inputs.includes(input))) {
      if (name === null || isOpaque) return null;
      names.add(name);
    }
  }
  names.delete(WHOLE_ROW);
  return [...names];
}

/** The names of the columns from which the query's `output` may derive. */
export function findSourceColumns({ outputs }: QueryLineage, output: string): string[] {
  const names = new Set([output]);
  for (const current of names) {
    for (const input of outputs.flatMap(({ name, inputs }) => (name === current ? inputs : []))) names.add(input);
  }
  names.delete(WHOLE_ROW);
  return [...names];
}
