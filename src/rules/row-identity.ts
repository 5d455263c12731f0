// Describes the columns that identify a row across runs, and computes the row identities of earlier versions.
import { isDeepStrictEqual } from "node:util";
import { foldName } from "../lib/fold-name.ts";
import { DATA, type IdentityColumn, type RowIdentity } from "../model/outline.ts";
import type { Field, Plan, PreviousIdentity, TablePlan } from "./plan.ts";

const getTable = (plan: Plan, name: string) => plan.tables.find((table) => table.name === name);

/** The columns that identify a row when there is no key, in the order of their folded names. */
export function getKeylessColumns({ fields }: Plan): PreviousIdentity["columns"] {
  return fields
    .flatMap(({ table, origin, name, isIdentityOnly, isComparisonOnly }, field) =>
      table === DATA && "cell" in origin && !isIdentityOnly && !isComparisonOnly
        ? [{ name: foldName(name), field }]
        : [],
    )
    .sort((left, right) => (left.name < right.name ? -1 : 1));
}

export function describeRowIdentity(plan: Plan): RowIdentity {
  const describeColumn = (index: number): IdentityColumn => {
    const { table, name, type, format, missing, origin } = plan.fields[index] as Field;
    const column = "cell" in origin ? getTable(plan, table)?.read.columns[origin.cell] : undefined;
    const location = column ? { aliases: column.aliases, at: column.at, path: column.path } : null;
    return { name, type, format, missing, location };
  };
  const { key, parseOptions } = getTable(plan, DATA) as TablePlan;
  const keyedItems = plan.tables.filter((table) => table.role === "nested" && table.key.length > 0);
  return {
    isKeyed: key.length > 0,
    columns: (key.length > 0 ? key : getKeylessColumns(plan).map(({ field }) => field)).map(describeColumn),
    itemKeys: Object.fromEntries(keyedItems.map((table) => [table.name, table.key.map(describeColumn)])),
    spelling: { trim: parseOptions.trim },
  };
}

/** The index of the field that has `name`, or had it before a rename, or -1. */
function findField({ fields }: Plan, table: string, name: string): number {
  return fields.findIndex(
    (field) =>
      field.table === table && [field.name, ...field.renamedFrom].some((other) => foldName(other) === foldName(name)),
  );
}

const hasSameParsing = (column: IdentityColumn, field: Field): boolean =>
  isDeepStrictEqual([column.type, column.format, column.missing], [field.type, field.format, field.missing]);

/** Whether every row has the same subject under `identity` and under `plan`. Key column names are ignored. */
export function hasSameSubjects(plan: Plan, identity: RowIdentity): boolean {
  const hasFields = (table: string, columns: IdentityColumn[], indexes: number[]): boolean =>
    columns.length === indexes.length &&
    columns.every((column, position) => {
      const index = findField(plan, table, column.name);
      return index === indexes[position] && hasSameParsing(column, plan.fields[index] as Field);
    });
  const { key, parseOptions } = getTable(plan, DATA) as TablePlan;
  const keylessColumns = key.length > 0 ? [] : getKeylessColumns(plan);
  const indexes = [...key, ...keylessColumns.map(({ field }) => field)];
  return (
    identity.isKeyed === key.length > 0 &&
    identity.spelling.trim === parseOptions.trim &&
    hasFields(DATA, identity.columns, indexes) &&
    keylessColumns.every(({ name }, position) => name === foldName(identity.columns[position]?.name ?? "")) &&
    plan.tables.every(({ role, name, key }) => role !== "nested" || hasFields(name, identity.itemKeys[name] ?? [], key))
  );
}

/** Finds or adds a field that parses `column` as its version did. Returns the index, or -1 if it cannot be read. */
function addIdentityField(plan: Plan, table: TablePlan, column: IdentityColumn): number {
  const index = findField(plan, table.name, column.name);
  const current = plan.fields[index];
  if (current && hasSameParsing(column, current)) return index;
  const { name, type, format, missing, location } = column;
  const { read } = table;
  // Without a header, columns are positional, so one that the ruleset no longer declares cannot be found.
  if (!location || (!current && read.header === false && !location.at)) return -1;
  const origin = current?.origin ?? { cell: read.columns.push({ name, ...location }) - 1 };
  const nested = getTable(plan, DATA)?.read.nested?.[table.name];
  if (nested) nested.columns = read.columns;
  // biome-ignore format: one field for each line would hide the three that matter
  return plan.fields.push({
    table: table.name, name, label: name, type, origin, format, missing, template: null, renamedFrom: [],
    sensitive: false, declared: false, untyped: false, expected: false, isIdentityOnly: true,
  }) - 1;
}

/** Returns a copy of `original` that also computes `identities`. An identity with unreadable columns is left empty. */
export function addPreviousIdentities(
  original: Plan,
  identities: { id: string; definition: RowIdentity }[],
  maxFindings: number,
): Plan {
  const plan = structuredClone(original);
  plan.previousIdentities = identities.map(({ id, definition: { isKeyed, columns, itemKeys } }): PreviousIdentity => {
    const addFields = (name: string, tableColumns: IdentityColumn[]): number[] => {
      const table = getTable(plan, name);
      return table ? tableColumns.map((column) => addIdentityField(plan, table, column)) : [];
    };
    const fields = addFields(DATA, columns);
    const itemFields = Object.entries(itemKeys).map(([name, key]) => [name, addFields(name, key)] as const);
    if ([fields, ...itemFields.map(([, key]) => key)].flat().includes(-1))
      return { id, keys: {}, columns: [], maxFindings };
    const keys = Object.fromEntries([[DATA, isKeyed ? fields : []], ...itemFields]);
    const namedColumns = columns.map(({ name }, position) => ({
      name: foldName(name),
      field: fields[position] as number,
    }));
    return { id, keys, columns: isKeyed ? [] : namedColumns, maxFindings };
  });
  return plan;
}
