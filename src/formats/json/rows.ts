// Turns JSON objects into the rows of one table.

import { foldName } from "../../lib/fold-name.ts";
import type { FoundColumn, ReadContext, StagedRecord, Table } from "../../model/table.ts";
import { type ColumnRequest, createColumnMatcher } from "../columns.ts";
import { checkColumnCount, MAX_COLUMNS } from "../limits.ts";
import { PartWriter } from "../part-writer.ts";
import { OMITTED_KEY } from "./omissions.ts";
import { resolveJsonPath } from "./path.ts";
import { isTyped, type JsonObject, type JsonValue, jsonToCell } from "./values.ts";

/** Below this record count, a key that no record has may be an optional key that is rarely set. */
const MIN_RECORDS_FOR_UNSEEN = 100;

const stripSeparators = (name: string): string => foldName(name).replace(/[ _-]/g, "");

/** Returns the value's character in the `typed` field of `StagedRecord`. */
export function getTypeMark(value: JsonValue | undefined): string {
  if (value === undefined) return OMITTED_KEY;
  return isTyped(value) ? "1" : typeof value === "object" && value !== null ? "2" : "0";
}

/** Describes a column that none of `recordCount` records has. */
export function describeUnseenColumn(name: string, recordCount: number): FoundColumn {
  const presence = recordCount < MIN_RECORDS_FOR_UNSEEN ? "present" : "unseen";
  // Where every array is present and empty, no item lacks a column.
  return { name, presence, position: null, ...(recordCount > 0 && { isUnmet: true }) };
}

export function toStagedJsonRecord(
  values: (JsonValue | undefined)[],
  line: number,
  parent: number | null,
  pointer: string | null,
  omittedArrays = "",
): StagedRecord {
  const record: StagedRecord = [line, null, null, null, parent, pointer];
  let typed = "";
  for (const value of values) {
    record.push(jsonToCell(value));
    typed += getTypeMark(value);
  }
  typed += omittedArrays;
  if (/[^0]/.test(typed)) record[3] = typed;
  return record;
}

export class JsonRows {
  readonly writer: PartWriter;
  readonly columns: FoundColumn[];
  readonly #match: (name: string) => number[];
  readonly #paths: { index: number; steps: string[] }[];
  /** Maps each key seen so far, in order, to the indexes of the columns that it fills. */
  readonly #columnsByKey = new Map<string, number[]>();

  constructor(request: ColumnRequest, context: ReadContext) {
    this.writer = new PartWriter(context);
    this.columns = request.columns.map(({ name }) => ({ name, presence: "unseen", position: null }));
    this.#paths = request.columns.flatMap(({ name, path }, index) =>
      path || name.includes(".") ? [{ index, steps: (path ?? name).split(".") }] : [],
    );
    const match = createColumnMatcher(request);
    this.#match = (name) => match(name).filter((index) => !request.columns[index]?.path);
  }

  add(
    object: JsonObject,
    line: number,
    parent: number | null = null,
    pointer: string | null = null,
    omittedArrays = "",
  ): void {
    const values = new Array<JsonValue | undefined>(this.columns.length);
    for (const key in object) {
      for (const index of this.#columnsByKey.get(key) ?? this.#registerKey(key)) {
        if (values[index] !== undefined) this.#setPresence(index, "repeated");
        values[index] = object[key];
      }
    }
    for (const { index, steps } of this.#paths) {
      // A key that has the column's dotted name takes precedence.
      if (values[index] !== undefined) continue;
      values[index] = resolveJsonPath(object, steps)?.value;
      if (values[index] !== undefined) this.#setPresence(index, "present");
    }
    this.writer.add(toStagedJsonRecord(values, line, parent, pointer, omittedArrays));
  }

  /** `inspectedCount` is the number of records that could have contained each column. */
  async finish(inspectedCount = this.writer.count): Promise<Table> {
    const header = [...this.#columnsByKey.keys()];
    let keys: Set<string> | undefined;
    for (const [index, column] of this.columns.entries()) {
      if (column.presence !== "unseen") continue;
      Object.assign(column, describeUnseenColumn(column.name, inspectedCount));
      keys ??= new Set(header.map(stripSeparators));
      // A key such as `unitPrice` for the column `unit_price` is a naming mismatch, not an omitted optional value.
      const isRespelled = keys.has(stripSeparators(column.name)) && !this.#paths.some((path) => path.index === index);
      if (isRespelled) column.presence = "unseen";
    }
    const parts = [await this.writer.finish()];
    return { columns: this.columns, header, parts, nested: {} };
  }

  #registerKey(key: string): number[] {
    const indexes = this.#match(key);
    for (const index of indexes) this.#setPresence(index, "present", this.#columnsByKey.size);
    // Objects keyed by ids would otherwise grow this map with every record.
    if (indexes.length > 0 || this.#columnsByKey.size < MAX_COLUMNS) this.#columnsByKey.set(key, indexes);
    return indexes;
  }

  #setPresence(index: number, presence: "present" | "repeated", position: number | null = null): void {
    const column = this.columns[index];
    if (!column || column.presence === "repeated") return;
    column.presence = presence;
    column.position ??= position;
  }
}

/** Appends every other key to the requested columns. This needs a separate pass, as any record can add a key. */
export async function addRemainingKeys(
  request: ColumnRequest,
  batches: AsyncIterable<JsonObject[]>,
): Promise<ColumnRequest> {
  const match = createColumnMatcher(request);
  const keys = new Set<string>();
  for await (const objects of batches) {
    for (const object of objects) for (const key in object) keys.add(key);
    checkColumnCount(keys.size);
  }
  const others = new Map<string, string>();
  for (const key of keys) if (match(key).length === 0 && !others.has(foldName(key))) others.set(foldName(key), key);
  return { ...request, columns: [...request.columns, ...[...others.values()].map((name) => ({ name, aliases: [] }))] };
}
