// The symbol table of a ruleset: the tables, fields and parameters collected during compilation.
import { foldName } from "../lib/fold-name.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { DATA, type Library } from "../model/outline.ts";
import type { RequestedColumn } from "../model/table.ts";
import { RulesetError } from "./diagnostics.ts";
import type { Expression } from "./expressions/expression.ts";
import type { CellParseOptions, Field, Parameter, TablePlan } from "./plan.ts";
import { TEXT, type ValueType } from "./value-type.ts";

const MAX_FIELDS = 5000;

export interface TableEntry {
  plan: TablePlan;
  /** Field indexes by folded name or alias. */
  names: Map<string, number>;
  missing: string[];
  /** All column names, if they are known at compile time: for a lookup, or an input with no header. */
  knownColumns: string[] | null;
}

export class Catalog {
  readonly library: Library;
  readonly tables = new Map<string, TableEntry>();
  readonly fields: Field[] = [];
  readonly params = new Map<string, Parameter>();
  /** The types of parameters whose type is fixed, not inferred from each use. */
  readonly paramTypes = new Map<string, ValueType>();
  readonly templates = new Set<string>();
  readonly #tablesByFoldedName = new Map<string, TableEntry>();

  constructor(library: Library) {
    this.library = library;
  }

  addTable(name: string, role: TablePlan["role"], parseOptions: CellParseOptions, missing: string[]): TableEntry {
    const label = role === "data" ? "dataset" : name;
    const plan: TablePlan = {
      name,
      label,
      role,
      read: { columns: [] },
      parseOptions: parseOptions,
      lookup: null,
      allowEmpty: false,
      key: [],
      on: [],
      where: null,
    };
    const entry: TableEntry = { plan, names: new Map(), missing, knownColumns: null };
    this.tables.set(name, entry);
    this.#tablesByFoldedName.set(foldName(name), entry);
    return entry;
  }

  findTable(name: string): TableEntry | undefined {
    return this.tables.get(name) ?? this.#tablesByFoldedName.get(foldName(name));
  }

  getTable(name: string): TableEntry {
    const entry = this.findTable(name);
    if (entry) return entry;
    throw new RulesetError(
      `Unknown table "${name}".${didYouMean(name, this.tables.keys()) || " Declare it under `tables`."}`,
      name,
    );
  }

  getField(index: number): Field {
    return this.fields[index] as Field;
  }

  addField(
    table: string,
    name: string,
    settings: Partial<Field>,
    columnOptions: Partial<RequestedColumn> = {},
  ): number {
    if (this.fields.length >= MAX_FIELDS) throw new RulesetError(`A ruleset reads at most ${MAX_FIELDS} columns.`);
    const { plan, names, missing } = this.getTable(table);
    const allNames = [name, ...(columnOptions.aliases ?? [])];
    const duplicateName = allNames.find((columnName) => names.has(foldName(columnName)));
    if (duplicateName)
      throw new RulesetError(`"${duplicateName}" names two columns. Names match whatever their letter case.`);
    const origin = settings.origin ?? { cell: plan.read.columns.push({ name, aliases: [], ...columnOptions }) - 1 };
    const label = plan.role === "data" ? name : `${plan.label}.${name}`;
    const defaults = {
      type: TEXT,
      format: null,
      missing,
      template: null,
      sensitive: false,
      declared: false,
      untyped: true,
      expected: true,
      renamedFrom: [],
    };
    const index = this.fields.push({ table: plan.name, name, label, ...defaults, ...settings, origin }) - 1;
    for (const columnName of allNames) names.set(foldName(columnName), index);
    return index;
  }

  hasColumn(table: string, name: string): boolean {
    const { names, knownColumns: closed } = this.getTable(table);
    return names.has(foldName(name)) || Boolean(closed?.some((columnName) => foldName(columnName) === foldName(name)));
  }

  /** Returns the field's index. An undeclared column is added as text. */
  resolveField(table: string, name: string): number {
    const { names, knownColumns: closed, plan } = this.getTable(table);
    const index = names.get(foldName(name));
    if (index !== undefined) return index;
    if (name === "*" && plan.role === "nested") return this.addField(table, name, { origin: { item: true } });
    if (name !== "*" && (!closed || this.hasColumn(table, name))) return this.addField(table, name, {});
    const tableSuffix = plan.role === "data" ? "" : ` in ${plan.label}`;
    throw new RulesetError(`Unknown column "${name}"${tableSuffix}.${didYouMean(name, closed ?? [])}`, name);
  }

  createReference(field: number): Expression {
    return { kind: "field", field, type: this.getField(field).type };
  }

  async getLookupColumns(id: string): Promise<string[]> {
    const columns = await this.library.lookupColumns(id);
    if (columns) return columns;
    throw new RulesetError(`Unknown lookup "${id}".${didYouMean(id, await this.library.ids("lookup"))}`, id);
  }

  /** Registers the lookup as a side table and returns the field index of its first column. */
  async resolveLookupField(id: string): Promise<number> {
    const columns = await this.getLookupColumns(id);
    const name = `lookup ${id}`;
    const entry = this.tables.get(name) ?? this.addTable(name, "side", this.getLookupParseOptions(), []);
    Object.assign(entry.plan, { lookup: id, label: id });
    return this.resolveField(name, columns[0] ?? "");
  }

  /** Lookups are shared between rulesets, so the input's number separators and signs do not apply to them. */
  getLookupParseOptions(): CellParseOptions {
    return {
      ...this.getTable(DATA).plan.parseOptions,
      decimal: ".",
      thousands: null,
      accounting: undefined,
      overpunch: undefined,
    };
  }
}
