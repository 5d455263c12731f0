// Matches the input's column names to the ruleset's columns.
import { foldName } from "../lib/fold-name.ts";
import type { FoundColumn, ReadSpec, RequestedColumn } from "../model/table.ts";
import { checkColumnCount } from "./limits.ts";

export type ColumnRequest = Pick<ReadSpec, "columns" | "mapping" | "everyColumn">;

/** Returns a function that maps an input column name to the indexes of the requested columns that it matches. */
export function createColumnMatcher({ columns, mapping = {} }: ColumnRequest): (name: string) => number[] {
  const indexesByName = new Map<string, number[]>();
  columns.forEach(({ name, aliases }, index) => {
    for (const folded of new Set([name, ...aliases].map(foldName))) {
      indexesByName.getOrInsert(folded, []).push(index);
    }
  });
  const renamed = new Map(Object.entries(mapping).map(([from, to]) => [foldName(from), foldName(to)]));
  return (name) => {
    const folded = foldName(name);
    return indexesByName.get(renamed.get(folded) ?? folded) ?? [];
  };
}

/** Lists `a.b.c`, `a.b` and `a`: the names of the input columns that can contain the path `a.b.c`. */
function listPathPrefixes(path: string): string[] {
  const steps = path.split(".");
  return steps.map((_, index) => steps.slice(0, steps.length - index).join("."));
}

const mayBeNested = ({ name, path }: RequestedColumn): boolean => path !== undefined || name.includes(".");

/** Like `createColumnMatcher`, but an input column also matches the columns that may be nested in its cells. */
export function createHeaderMatcher({ columns, mapping }: ColumnRequest): (name: string) => number[] {
  const addPrefixes = (column: RequestedColumn): RequestedColumn =>
    mayBeNested(column)
      ? { ...column, aliases: [...column.aliases, ...listPathPrefixes(column.path ?? column.name)] }
      : column;
  return createColumnMatcher({ columns: columns.map(addPrefixes), mapping });
}

/** Locates each column that has a `path`, and each dotted name that the header lacks. The result is by column index. */
function locateNestedColumns(header: string[], request: ColumnRequest): Map<number, FoundColumn> {
  const located = new Map<number, FoundColumn>();
  if (!request.columns.some(mayBeNested)) return located;
  const namedIndexes = new Set(header.flatMap(createColumnMatcher(request)));
  const positionsByName = Map.groupBy(header.keys(), (position) => foldName(header[position] as string));
  for (const [index, column] of request.columns.entries()) {
    if (!mayBeNested(column) || (column.path === undefined && namedIndexes.has(index))) continue;
    const { name, path = name } = column;
    const prefix = listPathPrefixes(path).find((candidate) => positionsByName.has(foldName(candidate)));
    if (prefix === undefined) continue;
    const [position, repeatedPosition] = positionsByName.get(foldName(prefix)) as [number, number?];
    const steps = prefix === path ? undefined : path.slice(prefix.length + 1).split(".");
    const presence = repeatedPosition === undefined ? "present" : "repeated";
    located.set(index, { name, presence, position, ...(steps && { steps }) });
  }
  return located;
}

export function matchHeader(header: string[], request: ColumnRequest): FoundColumn[] {
  checkColumnCount(header.length);
  const nestedColumns = locateNestedColumns(header, request);
  const matchAny = createColumnMatcher(request);
  const match = (name: string) => matchAny(name).filter((index) => !nestedColumns.has(index));
  const columns = request.columns.map(
    ({ name }, index): FoundColumn => nestedColumns.get(index) ?? { name, presence: "absent", position: null },
  );
  const usedNames = new Set(columns.map(({ name }) => foldName(name)));
  header.forEach((name, position) => {
    // A column with an empty or duplicate name also matches the generated name that it is assigned below.
    const label = name.trim() || `column ${position + 1}`;
    const numbered = match(`${label} (${position + 1})`);
    const indexes = numbered.length > 0 ? numbered : match(label);
    for (const column of indexes.flatMap((index) => columns[index] ?? [])) {
      column.presence = column.position === null ? "present" : "repeated";
      column.position ??= position;
    }
    // The second occurrence of a repeated column is treated as an unrequested column.
    if (!request.everyColumn || indexes.some((index) => columns[index]?.position === position)) return;
    let unique = label;
    while (usedNames.has(foldName(unique))) unique = `${unique} (${position + 1})`;
    usedNames.add(foldName(unique));
    columns.push({ name: unique, presence: "present", position, ...(label !== name.trim() && { isUnnamed: true }) });
  });
  return columns;
}

/** Assigns columns by position, for an input without a header. Every column is then present. */
export function listPositionalColumns({ columns }: ColumnRequest): FoundColumn[] {
  return columns.map(({ name }, position) => ({ name, presence: "present", position }));
}
