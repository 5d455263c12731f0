// Combines several files, or a workbook's sheets, into one dataset. Their columns may be in any order, but each must
// have the same requested columns.
import { AssayError } from "../lib/errors.ts";
import { foldName } from "../lib/fold-name.ts";
import type { FoundColumn, Part, ReadSpec, Table } from "../model/table.ts";

/** A file or a sheet. */
interface Member {
  name: string;
  read(spec: ReadSpec): Promise<Table>;
}

type MemberKind = "files" | "sheets";

interface NamedTable {
  file: string;
  table: Table;
}

async function readMembers(members: Member[], spec: ReadSpec): Promise<NamedTable[]> {
  const tables: NamedTable[] = [];
  for (const { name: file, read } of members) {
    try {
      tables.push({ file, table: await read(spec) });
    } catch (error) {
      throw addFileToError(file, error);
    }
  }
  return tables;
}

function addFileToError(file: string, error: unknown): unknown {
  if (!(error instanceof AssayError)) return error;
  return new AssayError(error.code, `In "${file}": ${error.message}`, { ...error.details, file });
}

function addFileToPart(part: Part, file: string): Part {
  const wrapLoader = (read: () => Promise<Part>) => () =>
    read().then(
      (found) => addFileToPart(found, file),
      (error) => Promise.reject(addFileToError(file, error)),
    );
  if (part.kind === "csv") return { ...part, file, restage: wrapLoader(part.restage) };
  return part.kind === "known"
    ? { ...part, file, open: wrapLoader(part.open) }
    : { ...part, file: part.file ? `${file}#${part.file}` : file };
}

function mergeColumn(tables: NamedTable[], index: number, isRequested: boolean, kind: MemberKind): FoundColumn[] {
  // Empty files have no header, so they are excluded from the comparison.
  const nonEmptyTables = tables.filter(({ table }) => table.header.length > 0);
  const findByPresence = (presence: FoundColumn["presence"]) =>
    nonEmptyTables.find(({ table }) => table.columns[index]?.presence === presence);
  const [tableWithColumn, tableWithoutColumn] = [
    findByPresence("repeated") ?? findByPresence("present"),
    findByPresence("absent"),
  ];
  const column = (tableWithColumn ?? nonEmptyTables[0] ?? tables[0])?.table.columns[index];
  if (isRequested && tableWithColumn && tableWithoutColumn) {
    const message = `The ${kind} do not share one layout: "${tableWithColumn.file}" has the column "${column?.name}" and "${tableWithoutColumn.file}" does not.`;
    throw new AssayError("unreadable_input", message, { file: tableWithoutColumn.file });
  }
  if (!column) return [];
  const { isUnmet: _, ...found } = column;
  return [nonEmptyTables.some(({ table }) => table.columns[index]?.isUnmet) ? { ...found, isUnmet: true } : found];
}

export function mergeTables(tables: NamedTable[], requestedCount: number, kind: MemberKind): Table {
  const first = tables[0]?.table;
  const getNestedTables = (name: string) =>
    tables.flatMap(({ file, table }) => (table.nested[name] ? [{ file, table: table.nested[name] }] : []));
  // The last file is usually the newest, so its types are the current ones.
  const typesByName = new Map(
    tables.flatMap(({ table }) => table.header.map((name, index) => [name, table.headerTypes?.[index]] as const)),
  );
  return {
    columns: first?.columns.flatMap((_, index) => mergeColumn(tables, index, index < requestedCount, kind)) ?? [],
    header: [...typesByName.keys()],
    headerTypes: [...typesByName.values()],
    parts: tables.flatMap(({ file, table }) => table.parts.map((part) => addFileToPart(part, file))),
    nested: Object.fromEntries(
      Object.keys(first?.nested ?? {}).map((name) => [name, mergeTables(getNestedTables(name), 0, kind)]),
    ),
    omittedSheets: tables.flatMap(
      ({ file, table }) => table.omittedSheets?.map((sheets) => ({ ...sheets, file })) ?? [],
    ),
    possibleTruncation: (["within_record", "between_records"] as const).find((truncation) =>
      tables.some(({ table }) => table.possibleTruncation === truncation),
    ),
  };
}

export async function combineTables(members: Member[], spec: ReadSpec, kind: MemberKind): Promise<Table> {
  const tables = await readMembers(members, spec);
  const others = tables.map(({ table }) => table.columns.slice(spec.columns.length).map(({ name }) => name));
  if (new Set(others.map((names) => JSON.stringify(names))).size === 1)
    return mergeTables(tables, spec.columns.length, kind);
  // The members' unrequested columns differ, so they are read again with the union of those columns requested.
  const names = new Map(others.flat().map((name) => [foldName(name), name]));
  const columns = [...spec.columns, ...[...names.values()].map((name) => ({ name, aliases: [] }))];
  return mergeTables(await readMembers(members, { ...spec, columns, everyColumn: false }), spec.columns.length, kind);
}
