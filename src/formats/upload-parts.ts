// Reads the parts of an upload as one table. Unlike the files of a directory, they must all have the same header.
import { AssayError } from "../lib/errors.ts";
import { foldName } from "../lib/fold-name.ts";
import type { Content, ReadContext, ReadSpec, Table } from "../model/table.ts";
import { combineTables } from "./combine-tables.ts";
import { readFile } from "./file.ts";
import { detectFormat } from "./registry.ts";

interface ReadPart {
  number: number;
  table: Table;
}

const hasColumn = ({ table: { columns } }: ReadPart, index: number): boolean =>
  columns[index]?.presence === "present" && !columns[index].isUnmet;

function findExtraName({ table }: ReadPart, knownNames: string[]): string | undefined {
  const known = new Set(knownNames.map(foldName));
  return table.header.find((name) => !known.has(foldName(name)));
}

function createMismatchError(part: ReadPart, reference: ReadPart, lacked?: string, added?: string): AssayError {
  const differences = [lacked !== undefined && `lacks "${lacked}"`, added !== undefined && `has "${added}"`];
  const difference = differences.filter(Boolean).join(" and ");
  const message = `The columns of part ${part.number} differ from those of part ${reference.number}: it ${difference}.`;
  return new AssayError("unreadable_input", message, { part: part.number });
}

function assertSameHeader(part: ReadPart, first: ReadPart): void {
  const [lacked, added] = [findExtraName(first, part.table.header), findExtraName(part, first.table.header)];
  if ((lacked ?? added) !== undefined) throw createMismatchError(part, first, lacked, added);
}

/** JSON records may omit a column, but a part that has an unknown property in its place has renamed it. */
function assertNoRenamedColumn(parts: ReadPart[], { columns, mapping = {} }: ReadSpec): void {
  const requestedNames = [...columns.flatMap(({ name, aliases }) => [name, ...aliases]), ...Object.keys(mapping)];
  for (const [index, { name }] of columns.entries()) {
    const reference = parts.find((part) => hasColumn(part, index));
    if (!reference) continue;
    for (const part of parts.filter((other) => !hasColumn(other, index))) {
      const added = findExtraName(part, [...requestedNames, ...reference.table.header]);
      if (added !== undefined) throw createMismatchError(part, reference, name, added);
    }
  }
}

export async function readUploadParts(contents: Content[], spec: ReadSpec, context: ReadContext): Promise<Table> {
  const partsByNumber = new Map<number, ReadPart>();
  let firstWithHeader: ReadPart | undefined;
  const members = contents.map((content, index) => ({
    name: `part ${index + 1}`,
    async read(partSpec: ReadSpec) {
      const part = { number: index + 1, table: await readFile(content, partSpec, context) };
      if (part.table.header.length === 0) return part.table;
      partsByNumber.getOrInsert(part.number, part);
      if (detectFormat(content, spec, new Uint8Array()).endsWith("json")) return part.table;
      firstWithHeader ??= part;
      assertSameHeader(part, firstWithHeader);
      return part.table;
    },
  }));
  const table = await combineTables(members, spec, "files");
  const parts = [...partsByNumber.values()];
  assertNoRenamedColumn(parts, spec);
  // As in one file, a column is unmet only if no record has it.
  for (const [index, column] of table.columns.entries())
    if (parts.some((part) => hasColumn(part, index))) delete column.isUnmet;
  return table;
}
