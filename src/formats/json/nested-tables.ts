// Turns the arrays inside each record into the rows of the tables that have `each`.
import { foldName } from "../../lib/fold-name.ts";
import type { ReadContext, ReadSpec, Table } from "../../model/table.ts";
import { formatOmittedArray } from "./omissions.ts";
import { parseEmbeddedJson, type ResolvedPath } from "./path.ts";
import { JsonRows } from "./rows.ts";
import { isObject, type JsonValue } from "./values.ts";

/** The one column of an item that is not an object. */
const SCALAR_COLUMN = "value";

interface NestedTable {
  name: string;
  steps: string[];
  rows: JsonRows;
  /** In a table that reads other columns, a scalar would pass as an item with no values. */
  acceptsScalars: boolean;
  /** True once any record has the table's array, even if it is empty or null. */
  isSeen: boolean;
}

/** One record's arrays. */
export interface RecordItems {
  arrays: { rows: JsonRows; items: JsonValue[]; pointer: string }[];
  /** The suffix of the record's `typed` field. */
  omittedArrays: string;
}

const NO_ITEMS: RecordItems = { arrays: [], omittedArrays: "" };

const formatPointer = (keys: string[]): string =>
  keys.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");

export class NestedTables {
  readonly #tables: NestedTable[];

  constructor(nested: ReadSpec["nested"], context: ReadContext) {
    this.#tables = Object.entries(nested ?? {}).map(([name, { each, columns }]) => ({
      name,
      steps: each.split("."),
      rows: new JsonRows({ columns }, context),
      acceptsScalars: columns.every(({ name: columnName, aliases, path }) =>
        (path ? [path] : [columnName, ...aliases]).some((key) => foldName(key) === SCALAR_COLUMN),
      ),
      isSeen: false,
    }));
  }

  /** Returns a record's items, or an error message. An absent array is treated as empty. */
  extractItems(resolveArray: (steps: string[], tableIndex: number) => ResolvedPath | undefined): RecordItems | string {
    if (this.#tables.length === 0) return NO_ITEMS;
    const extracted: RecordItems = { arrays: [], omittedArrays: "" };
    for (const [index, table] of this.#tables.entries()) {
      const resolved = resolveArray(table.steps, index);
      if (!resolved) extracted.omittedArrays += formatOmittedArray(index);
      else table.isSeen = true;
      if (!resolved || resolved.value === null) continue;
      const items = parseEmbeddedJson(resolved.value);
      if (!Array.isArray(items) || !(table.acceptsScalars || items.every(isObject)))
        return `In this record, "${table.steps.join(".")}" is not an array${table.acceptsScalars ? "" : " of objects"}.`;
      extracted.arrays.push({ rows: table.rows, items, pointer: formatPointer(resolved.keys) });
    }
    return extracted;
  }

  /** `parent` is the record's number within its part. */
  addItems({ arrays }: RecordItems, line: number, parent: number): void {
    for (const { rows, items, pointer } of arrays) {
      for (const [index, item] of items.entries())
        rows.add(isObject(item) ? item : { [SCALAR_COLUMN]: item }, line, parent, `${pointer}/${index}`);
    }
  }

  async flush(): Promise<void> {
    for (const { rows } of this.#tables) await rows.writer.flush();
  }

  async finish(recordCount: number): Promise<Table["nested"]> {
    const nested: Table["nested"] = {};
    for (const { name, rows, isSeen } of this.#tables)
      nested[name] = await rows.finish(isSeen ? rows.writer.count : recordCount);
    return nested;
  }
}
