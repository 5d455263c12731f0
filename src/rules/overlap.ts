// Finds columns that share input text: overlapping fixed-width ranges, or a JSON path that is a prefix of another.
import { foldName } from "../lib/fold-name.ts";
import { DATA } from "../model/outline.ts";
import type { Field, Plan } from "./plan.ts";

const ANY_ITEM = "*";

interface FieldPath {
  field: Field;
  /** The table whose records contain the field. */
  input: string;
  steps: string[];
  at: [number, number] | undefined;
}

function listFieldPaths({ fields, tables }: Pick<Plan, "fields" | "tables">): FieldPath[] {
  const tablesByName = new Map(tables.map((table) => [table.name, table]));
  return fields.flatMap((field) => {
    const table = tablesByName.get(field.table);
    const column = "cell" in field.origin && table?.read.columns[field.origin.cell];
    if (!column) return [];
    const each = table?.role === "nested" && tablesByName.get(DATA)?.read.nested?.[field.table]?.each;
    const steps = [...(each ? [...each.split("."), ANY_ITEM] : []), ...(column.path ?? column.name).split(".")];
    return [{ field, input: each ? DATA : field.table, steps: steps.map(foldName), at: column.at }];
  });
}

function pathsOverlap(left: FieldPath, right: FieldPath): boolean {
  if (left.input !== right.input) return false;
  if (left.at && right.at && left.at[0] < right.at[0] + right.at[1] && right.at[0] < left.at[0] + left.at[1])
    return true;
  return left.steps.every((segment, depth) => {
    const rightSegment = right.steps[depth] ?? segment;
    return segment === rightSegment || segment === ANY_ITEM || rightSegment === ANY_ITEM;
  });
}

/** Returns the other fields that share input text with any of `fields`. */
export function findOverlappingFields(plan: Pick<Plan, "fields" | "tables">, fields: Field[]): Field[] {
  const targetFields = new Set(fields);
  const paths = listFieldPaths(plan);
  const targetPaths = paths.filter(({ field }) => targetFields.has(field));
  return paths
    .filter((path) => !targetFields.has(path.field) && targetPaths.some((other) => pathsOverlap(path, other)))
    .map(({ field }) => field);
}
