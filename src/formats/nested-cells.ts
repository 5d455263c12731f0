// Follows `path` and `each` into cells that contain JSON: a CSV or workbook cell, a `jsonb` column or a Parquet list.
import { AssayError } from "../lib/errors.ts";
import type { FoundColumn, Part, ReadContext, ReadSpec, StagedRecord, Table } from "../model/table.ts";
import { mergeTables } from "./combine-tables.ts";
import { NestedTables } from "./json/nested-tables.ts";
import { type ResolvedPath, resolveJsonPath, startsAsJsonContainer } from "./json/path.ts";
import { parseJsonText } from "./json/records.ts";
import { describeUnseenColumn, getTypeMark } from "./json/rows.ts";
import { type JsonValue, jsonToCell } from "./json/values.ts";
import { readPartRecords } from "./part-reader.ts";
import { createErrorRecord, FIRST_CELL, PartWriter } from "./part-writer.ts";
import { getSourceType } from "./source-type.ts";
import { isBlank } from "./text.ts";

type NestedSpec = Pick<ReadSpec, "columns" | "nested">;

/** A column whose cells contain a nested column, or the array of a nested table. */
interface Container {
  index: number;
  steps: string[];
  /** The path up to the cell, which is the rest of the path before `steps`. */
  keys: string[];
  /** What the column's cells have contained so far. */
  seen: Set<"text" | "json" | "path">;
}

/** Returns undefined for invalid JSON. Text that does not start as JSON is a scalar. */
function parseCell(cell: string | null): JsonValue | undefined {
  if (cell === null || isBlank(cell) || cell === "null") return null;
  if (startsAsJsonContainer(cell)) return parseJsonText(cell);
  return (cell.startsWith('"') && parseJsonText(cell)) || cell;
}

/** Rewrites the records of one table. The table's columns at `arrayIndexes` contain the nested tables' arrays. */
class RecordExpander {
  readonly #table: Table;
  readonly #containers = new Map<number, Container>();
  readonly #arrayIndexes: number[];
  readonly #outputIndexes: number[];
  #recordCount = 0;

  constructor(table: Table, { columns, nested = {} }: NestedSpec) {
    this.#table = table;
    const arrayPaths = Object.values(nested).map(({ each }) => each);
    const paths = [...columns.map(({ name, path }) => path ?? name), ...arrayPaths];
    this.#arrayIndexes = arrayPaths.map((_, index) => columns.length + index);
    this.#outputIndexes = [...table.columns.keys()].filter((index) => !this.#arrayIndexes.includes(index));
    for (const [index, path] of paths.entries()) {
      const { steps = [] } = table.columns[index] as FoundColumn;
      if (steps.length === 0 && index < columns.length) continue;
      const keys = path.split(".").slice(0, -steps.length || undefined);
      this.#containers.set(index, { index, steps, keys, seen: new Set() });
    }
  }

  /** Returns each container's nested value by column index, or an error message. */
  #resolveContainers(record: StagedRecord): Map<number, ResolvedPath | undefined> | string {
    const resolvedByIndex = new Map<number, ResolvedPath | undefined>();
    let previous: { cell: string | null; value: JsonValue | undefined } | undefined;
    for (const { index, steps, keys, seen } of this.#containers.values()) {
      const cell = record[FIRST_CELL + index] as string | null;
      if (previous?.cell !== cell) previous = { cell, value: parseCell(cell) };
      const { value } = previous;
      if (value === undefined)
        return `In this record, "${keys.join(".")}" is not valid JSON, or has the same key twice.`;
      if (value !== null) seen.add(typeof value === "object" ? "json" : "text");
      const resolved = resolveJsonPath(value, steps);
      if (resolved) seen.add("path");
      resolvedByIndex.set(index, resolved && { value: resolved.value, keys: [...keys, ...resolved.keys] });
    }
    return resolvedByIndex;
  }

  /** Adds a record and its items. Returns an error message instead if the record is invalid. */
  #addRecord(record: StagedRecord, writer: PartWriter, nested: NestedTables): string | undefined {
    const [line, readError, raw, typed] = record;
    const resolvedByIndex = readError === null ? this.#resolveContainers(record) : new Map<number, undefined>();
    if (typeof resolvedByIndex === "string") return resolvedByIndex;
    const items = nested.extractItems((_, tableIndex) => resolvedByIndex.get(this.#arrayIndexes[tableIndex] as number));
    if (typeof items === "string") return items;
    const expanded: StagedRecord = [line, readError, raw, null, null, null];
    let marks = "";
    for (const index of this.#outputIndexes) {
      const isNested = this.#containers.has(index);
      // A row has every column, so a key that its cell lacks is missing and not omitted.
      const value = resolvedByIndex.get(index)?.value ?? null;
      expanded.push(isNested ? jsonToCell(value) : (record[FIRST_CELL + index] as string | null));
      marks += isNested ? getTypeMark(value) : (typed?.[index] ?? "0");
    }
    if (/[^0]/.test(marks)) expanded[3] = marks;
    writer.add(expanded);
    nested.addItems(items, line, writer.count);
    return undefined;
  }

  async expandPart(part: Part, nestedSpec: NestedSpec["nested"], context: ReadContext): Promise<Table> {
    const writer = new PartWriter(context);
    const nested = new NestedTables(nestedSpec, context);
    for await (const records of readPartRecords(part, this.#table.columns.length, context)) {
      for (const record of records) {
        const errorMessage = this.#addRecord(record, writer, nested);
        if (errorMessage === undefined) continue;
        const rawText = record.slice(FIRST_CELL).join(",");
        writer.add(createErrorRecord(record[0], errorMessage, rawText, this.#outputIndexes.length));
      }
      await writer.flush();
      await nested.flush();
    }
    this.#recordCount += writer.count;
    return { columns: [], header: [], parts: [await writer.finish()], nested: await nested.finish(writer.count) };
  }

  /** Call it after every part has been expanded. */
  describeColumns(): FoundColumn[] {
    return this.#outputIndexes.map((index): FoundColumn => {
      const column = this.#table.columns[index] as FoundColumn;
      const { name, presence } = column;
      const seen = this.#containers.get(index)?.seen;
      if (!seen) return { ...column, sourceType: getSourceType(this.#table, index) };
      if (seen.has("path") || presence === "repeated") return { name, presence, position: null };
      if (seen.has("text") && !seen.has("json")) return { name, presence: "absent", position: null };
      return describeUnseenColumn(name, this.#recordCount);
    });
  }
}

/** Replaces the cells of the columns that have `steps` with their nested values. */
export async function expandNestedColumns(table: Table, spec: NestedSpec, context: ReadContext): Promise<Table> {
  if (!spec.nested && !table.columns.some(({ steps }) => steps)) return table;
  const expander = new RecordExpander(table, spec);
  const members = [];
  for (const part of table.parts)
    members.push({ file: part.file ?? "", table: await expander.expandPart(part, spec.nested, context) });
  const { parts, nested } = members.length === 1 && members[0] ? members[0].table : mergeTables(members, 0, "sheets");
  return { ...table, columns: expander.describeColumns(), parts, nested };
}

/** Reads a table of cells with `read`, and then the columns and tables that are nested in them. */
export async function readWithNestedData(
  spec: ReadSpec,
  context: ReadContext,
  read: (spec: ReadSpec) => Promise<Table>,
): Promise<Table> {
  const arrays = Object.entries(spec.nested ?? {});
  if (arrays.length === 0) return expandNestedColumns(await read(spec), spec, context);
  const arrayColumns = arrays.map(([, { each }]) => ({ name: `${each}[]`, aliases: [], path: each }));
  const table = await read({ ...spec, columns: [...spec.columns, ...arrayColumns] });
  for (const [index, [name, { each }]] of arrays.entries()) {
    const presence = table.columns[spec.columns.length + index]?.presence;
    const isEmptyFile = table.header.length === 0 && spec.header !== false;
    if ((presence === "present" && spec.header !== false) || isEmptyFile) continue;
    const message = `The table "${name}" is the array "${each}" in each record, but the input's header names ${presence === "repeated" ? "more than one" : "no"} such column.`;
    throw new AssayError("unreadable_input", message);
  }
  return expandNestedColumns(table, spec, context);
}
