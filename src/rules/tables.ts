// Compiles the read options, joins and filters of the data table and the other tables.
import { getCanonicalTimeZone } from "../lib/time-zones.ts";
import { DATA } from "../model/outline.ts";
import type { Catalog, TableEntry } from "./catalog.ts";
import { resolveJoinPairs } from "./checks/matches.ts";
import { type ColumnDeclaration, declareColumns } from "./columns.ts";
import { type DiagnosticContext, RulesetError } from "./diagnostics.ts";
import type { CellParseOptions } from "./plan.ts";
import type { InputSource, TableSource } from "./schema.ts";
import { compileCondition } from "./scope.ts";

export const DEFAULT_PARSE_OPTIONS: CellParseOptions = { trim: false, decimal: ".", thousands: null, timezone: "UTC" };

export interface TableDeclaration {
  name: string;
  source: TableSource;
  context: DiagnosticContext;
  columns: ColumnDeclaration[];
}

function resolveParseOptions(
  input: InputSource,
  inherited: CellParseOptions,
  context: DiagnosticContext,
): CellParseOptions {
  const {
    trim = inherited.trim,
    decimal = inherited.decimal,
    thousands = input.decimal ? null : inherited.thousands,
    accounting = inherited.accounting,
    overpunch = inherited.overpunch,
  } = input;
  if (decimal === thousands)
    context.report(`"${decimal}" cannot be both the \`decimal\` and the \`thousands\` separator.`);
  const timezone = input.timezone === undefined ? inherited.timezone : getCanonicalTimeZone(input.timezone);
  if (!timezone)
    context
      .at("timezone")
      .report(
        `Unknown time zone "${input.timezone}". Use a name such as America/New_York, or an offset such as "+05:30".`,
      );
  return {
    trim,
    decimal,
    thousands,
    timezone: timezone ?? "UTC",
    ...(accounting && { accounting }),
    ...(overpunch && { overpunch }),
  };
}

function applyInput(
  { plan }: TableEntry,
  { format, delimiter, charset, sheet, header, allow_empty, widths, record_length }: InputSource,
): void {
  Object.assign(plan.read, { format, delimiter, charset, sheet, header, widths, recordLength: record_length });
  plan.allowEmpty = allow_empty ?? false;
}

/** Restricts a table without a header to its declared columns, because no others can be located. */
export function restrictHeaderlessColumns(catalog: Catalog, entry: TableEntry): void {
  const { format, header } = entry.plan.read;
  if (format !== "fixed" && header !== false) return;
  entry.knownColumns = catalog.fields.filter(({ table }) => table === entry.plan.name).map(({ name }) => name);
}

export function declareData(catalog: Catalog, input: InputSource, context: DiagnosticContext): TableEntry {
  const entry = catalog.addTable(
    DATA,
    "data",
    resolveParseOptions(input, DEFAULT_PARSE_OPTIONS, context),
    input.missing ?? [],
  );
  applyInput(entry, input);
  return entry;
}

export async function declareTable(
  catalog: Catalog,
  name: string,
  source: TableSource,
  context: DiagnosticContext,
): Promise<TableDeclaration | undefined> {
  if (!/^[\p{L}_][\p{L}\p{N}_-]*$/u.test(name) || name === "dataset" || catalog.findTable(name)) {
    return context.report(
      `A table cannot be called "${name}". Its name is one word, and is not \`data\` or \`dataset\`.`,
      { key: true },
    );
  }
  const isNested = source.each !== undefined;
  const misplaced = isNested
    ? (["lookup", "source", "input", "on", "allow_empty"] as const)
    : (["rules", "key"] as const);
  for (const key of misplaced.filter((option) => source[option] !== undefined)) {
    context.at(key).report(`\`${key}\` is for a table ${isNested ? "without" : "with"} \`each\`.`, { key: true });
  }
  if (source.lookup && source.source) context.report("A table has a `lookup` or a `source`, not both.");

  const { input = {}, lookup } = source;
  const data = catalog.getTable(DATA);
  const parseOptions = resolveParseOptions(
    input,
    lookup ? catalog.getLookupParseOptions() : data.plan.parseOptions,
    context.at("input"),
  );
  const entry = catalog.addTable(
    name,
    isNested ? "nested" : "side",
    parseOptions,
    input.missing ?? (lookup ? [] : data.missing),
  );
  applyInput(entry, { ...input, allow_empty: source.allow_empty ?? input.allow_empty ?? isNested });
  // A missing value in a list of valid values would make every NOT IN unknown.
  if (!isNested) entry.plan.read.skipBlankLines = true;
  if (lookup) {
    entry.plan.lookup = lookup;
    entry.knownColumns = (await context.at("lookup").attempt(() => catalog.getLookupColumns(lookup))) ?? null;
  }
  if (source.each !== undefined) {
    data.plan.read.nested = {
      ...data.plan.read.nested,
      [name]: { each: source.each, columns: entry.plan.read.columns },
    };
  }
  const columns = await declareColumns(catalog, name, source.columns, (column) => context.at("columns", column));
  restrictHeaderlessColumns(catalog, entry);
  return { name, source, context, columns };
}

export async function compileTableClauses(
  catalog: Catalog,
  { name, source, context }: TableDeclaration,
): Promise<void> {
  const { plan } = catalog.getTable(name);
  const { on, where, key } = source;
  if (on && plan.role === "side") {
    plan.on = (await context.at("on").attempt(() => resolveJoinPairs(catalog, DATA, name, on))) ?? [];
  }
  if (where !== undefined) {
    const otherTables = plan.role === "nested" ? [DATA] : [];
    plan.where =
      (await context.at("where").attempt(() => compileCondition(catalog, name, where, {}, otherTables))) ?? null;
  }
  if (key) plan.key = (await context.at("key").attempt(() => resolveKeyFields(catalog, name, key))) ?? [];
}

export function resolveKeyFields(catalog: Catalog, table: string, names: string[]): number[] {
  const fields = names.map((name) => catalog.resolveField(table, name));
  if (new Set(fields).size < fields.length) throw new RulesetError("The key names a column twice.");
  for (const field of fields) catalog.getField(field).expected = true;
  return fields;
}
