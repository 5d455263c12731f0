// Reads a run's tables, and records their table-level errors.

import { getSourceType } from "../../formats/source-type.ts";
import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import { DATA } from "../../model/outline.ts";
import type { ParameterValues, Reader, Table } from "../../model/table.ts";
import { describeFieldType } from "../../rules/checks/type.ts";
import { reapplyMarks } from "../../rules/column-marks.ts";
import { expandComparisons, getComparison, hasOpenComparison } from "../../rules/comparison.ts";
import type { Plan, TablePlan } from "../../rules/plan.ts";
import { buildRuleId } from "../../rules/rule-list.ts";
import { hasSensitiveColumns } from "../../rules/sensitivity.ts";
import { type QueryBackend, type RowRange, sumRowCounts } from "../backends/query-backend.ts";
import { buildJoinKeyTests } from "../compile/join-keys.ts";
import { type CompileContext, getRelationName } from "../compile/sql/context.ts";
import { READ_ERROR } from "../compile/sql/frame.ts";
import { filterTruthy } from "../compile/sql/sql-builder.ts";
import { Views } from "../compile/sql/view.ts";
import { type CheckJob, getTableInput } from "../job.ts";
import { getIncompleteReadDiagnostics } from "./incomplete-reads.ts";
import { getWholeRowSpec } from "./output-columns.ts";
import { prepareRowTests } from "./row-diagnostics.ts";
import { getColumnDiagnostics, getEmptyTableDiagnostics, type TableDiagnostic } from "./table-diagnostics.ts";

export interface LoadedTable extends Pick<Table, "columns"> {
  name: string;
  rowRanges: RowRange[];
  isLookup: boolean;
}

export function assertKnownTables({ plan, tables }: CheckJob): void {
  const knownNames = plan.outline.tables.filter(({ nested }) => !nested).map(({ name }) => name);
  const unknown = Object.keys(tables).find((name) => !knownNames.includes(name));
  if (unknown)
    throw new AssayError("invalid_request", `The ruleset has no table "${unknown}".${didYouMean(unknown, knownNames)}`);
}

/** A cached scan stores raw cells, and sensitive cells must not persist after the run. */
function mayCache({ plan, flaggedDirectory }: CheckJob): boolean {
  // A column of a previous key may have been sensitive.
  return (
    !hasSensitiveColumns(plan) &&
    !plan.previousIdentities &&
    !flaggedDirectory &&
    // Whether a key is only in the copy depends on every file.
    !plan.rules.some(({ check }) => getComparison(check)) &&
    plan.tables.every(({ role }) => role !== "nested")
  );
}

/** In a record with the wrong number of cells, a sensitive value can be at the key's position. */
function listRetainedKeyColumns(plan: Plan): number[] {
  if (hasSensitiveColumns(plan)) return [];
  const origins = (plan.tables[0]?.key ?? []).flatMap((index) => plan.fields[index]?.origin ?? []);
  return origins.flatMap((origin) => ("cell" in origin ? origin.cell : []));
}

export class TableLoader {
  readonly diagnostics: TableDiagnostic[] = [];
  readonly sideTables: LoadedTable[] = [];
  /** Replaced, never modified, as each table is read, so that a context can hold it. */
  sourceTypes: CompileContext["sourceTypes"] = {};
  readonly #tables = new Map<string, Table>();
  #job: CheckJob;
  readonly #reader: Reader;
  readonly #backend: QueryBackend;
  readonly #loaded = new Set<string>();

  constructor(job: CheckJob, reader: Reader, backend: QueryBackend) {
    this.#job = job;
    this.#reader = reader;
    this.#backend = backend;
  }

  #recordSourceTypes(tableName: string, table: Table): void {
    this.#tables.set(tableName, table);
    const sourceTypes = { ...this.sourceTypes };
    for (const [index, field] of this.#job.plan.fields.entries()) {
      const sourceType = field.table === tableName && "cell" in field.origin && getSourceType(table, field.origin.cell);
      if (sourceType) sourceTypes[index] = sourceType;
    }
    this.sourceTypes = sourceTypes;
  }

  /** Returns the job with the columns that its comparisons share. Call it once every table is read. */
  resolveSharedColumns(): CheckJob {
    const { plan } = this.#job;
    if (!hasOpenComparison(plan)) return this.#job;
    const getColumns = (table: string) => this.#tables.get(table)?.columns ?? [];
    const otherNames = new Map(
      plan.tables.map(({ name, read }) => [
        name,
        getColumns(name)
          .slice(read.columns.length)
          .map((column) => column.name),
      ]),
    );
    const expanded = expandComparisons(plan, otherNames, (table, cell) => {
      const { presence = "absent", isUnnamed } = getColumns(table)[cell] ?? {};
      return presence !== "absent" && !isUnnamed;
    });
    // The tables keep the read options under which they were read.
    this.#job = { ...this.#job, plan: { ...reapplyMarks(expanded), tables: plan.tables } };
    for (const [name, table] of this.#tables) this.#recordSourceTypes(name, table);
    return this.#job;
  }

  async readData(params: ParameterValues): Promise<Table> {
    const { plan, data, mapping } = this.#job;
    const spec = {
      ...plan.tables[0]?.read,
      mapping,
      keyColumns: listRetainedKeyColumns(plan),
      ...(this.#job.flaggedDirectory && getWholeRowSpec(this.#job)),
    };
    const scanCache = mayCache(this.#job) ? this.#backend.recall : undefined;
    const table = await this.#reader.read(data, spec as TablePlan["read"], params, scanCache);
    this.#recordSourceTypes(DATA, table);
    for (const tablePlan of plan.tables.filter(({ role }) => role !== "side")) {
      this.diagnostics.push(
        ...getColumnDiagnostics(
          this.#job,
          tablePlan,
          tablePlan.name === DATA ? table : (table.nested[tablePlan.name] as Table),
        ),
      );
    }
    this.diagnostics.push(...getIncompleteReadDiagnostics(plan.tables[0] as TablePlan, table));
    return table;
  }

  async loadSide(table: TablePlan, params: ParameterValues): Promise<void> {
    if (this.#loaded.has(table.name)) return;
    this.#loaded.add(table.name);
    const { plan, tables } = this.#job;
    const input = getTableInput(this.#job, table);
    if (!input) {
      throw new AssayError(
        "invalid_request",
        `The ruleset needs the table "${table.name}". Send it with the run, or give it a lookup or a source.`,
      );
    }
    const rethrowWithTable = (error: unknown): never => {
      if (!(error instanceof AssayError)) throw error;
      const details = { ...error.details, table: table.label };
      throw new AssayError(error.code, `In the table ${table.label}: ${error.message}`, details);
    };
    const read = await this.#reader.read(input, table.read, params).catch(rethrowWithTable);
    this.#recordSourceTypes(table.name, read);
    const isLookup = !Object.hasOwn(tables, table.name);
    // A file that the engine's scan rejects is parsed again while it is loaded.
    const rowRanges = await this.#backend
      .load(getRelationName(plan, table.name), read, { spec: table.read, isLookup })
      .catch(rethrowWithTable);
    this.sideTables.push({ name: table.name, columns: read.columns, rowRanges, isLookup });
    this.diagnostics.push(
      ...getColumnDiagnostics(this.#job, table, read),
      ...getIncompleteReadDiagnostics(table, read),
      ...getEmptyTableDiagnostics(table, sumRowCounts(rowRanges)),
    );
  }

  /** A side table's rows have no findings of their own, so its unreadable rows are reported once per table. */
  async inspectSides(context: CompileContext): Promise<void> {
    const { plan } = this.#job;
    for (const name of this.#loaded) {
      const view = new Views(plan, this.#backend.dialect, context).getView(name);
      const { label, where } = view.table;
      const errorCode = where && view.render(where).errorCode;
      const rowTests = filterTruthy([
        { id: `${label}.shape`, test: `${READ_ERROR} IS NOT NULL`, messageSuffix: "cannot be read" },
        errorCode && {
          id: `${label}.where`,
          test: `${errorCode} IS NOT NULL`,
          messageSuffix: "cannot be filtered, as its `where` cannot be worked out",
        },
        ...plan.fields.map((field, index) => {
          const test =
            field.table === name && field.type.name !== "text" && "cell" in field.origin && view.cell(index).isInvalid;
          return (
            test && {
              id: buildRuleId(field.label, "type"),
              test,
              messageSuffix: `should have ${describeFieldType(field)} in ${field.name}`,
            }
          );
        }),
        ...buildJoinKeyTests(view),
      ]).filter((rowTest) => typeof rowTest === "object");
      this.diagnostics.push(...(await prepareRowTests(view, rowTests, this.#backend)()));
    }
  }
}
