// Writes a run's flagged rows to a directory. `layout.ts` describes the files.

import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { DATA } from "../../../model/outline.ts";
import { fetchAllRows, type QueryBackend } from "../../backends/query-backend.ts";
import type { Program } from "../../compile/program.ts";
import { cellColumn, RAW, READ_ERROR, ROW, TYPED } from "../../compile/sql/frame.ts";
import { buildOrSql } from "../../compile/sql/sql-builder.ts";
import type { CheckJob } from "../../job.ts";
import { getLineCellIndex } from "../../resolve/output-columns.ts";
import type { ResolvedInputs } from "../../resolve/resolve-inputs.ts";
import { Derivations } from "./derive.ts";
import { buildIsFormulaSql } from "./formulas.ts";
import { listCellsPastHeader, listInputColumns, RetainedInput } from "./input.ts";
import { flaggedFiles, type InputColumn, type Layout } from "./layout.ts";
import { ReasonLog } from "./reasons.ts";

export interface Flagging {
  add: ReasonLog["add"];
  /** Call it when every rule has reported. */
  finish(backend: QueryBackend, rowCount: number): Promise<void>;
}

function addFixesAndTemplates({ plan }: CheckJob, inputs: InputColumn[], derivations: Derivations): InputColumn[] {
  const cells = plan.fields.map(({ table, origin }) => (table === DATA && "cell" in origin ? origin.cell : null));
  return inputs.map((input) => {
    const field = cells.indexOf(input.cell);
    const fix = derivations.deriveFix(field);
    const filling = plan.output.templates.find((template) => template.field === field)?.filling;
    return { ...input, ...(fix && { fix }), ...(filling && { template: derivations.deriveTemplate(filling) }) };
  });
}

/** Call it before the data is loaded, because it adds columns to the scan. */
export async function beginFlagging(
  job: CheckJob,
  resolved: ResolvedInputs,
  program: Program,
  directory: string,
): Promise<Flagging> {
  const { data, params } = resolved;
  const view = program.views.getView(DATA);
  const retainedInput = new RetainedInput(join(directory, flaggedFiles.cells));
  await retainedInput.retain(job, data);

  const derivations = new Derivations(program, resolved);
  const baseLayout = {
    asOf: String(params.today),
    isFromDatabase: job.data.kind === "reference" && job.data.reference.path === undefined,
    cellCount: data.columns.length,
    inputs: addFixesAndTemplates(job, listInputColumns(job, data), derivations),
    lineCell: getLineCellIndex(job),
    parts: derivations.deriveParts(),
    branches: derivations.deriveBranches(),
    named: job.plan.output.named.map((output) => derivations.deriveNamedOutput(output)),
  };
  const cells = data.columns.map((_, index) => cellColumn(index));
  const extraCells = listCellsPastHeader(data);
  const select = view.frame.select([
    `${ROW} AS row_index`,
    `${view.share(`${READ_ERROR} IS NOT NULL`)} AS is_unreadable`,
    `${retainedInput.part?.kind === "csv" ? view.share(buildOrSql(cells.map(buildIsFormulaSql))) : "true"} AS may_hold_formula`,
    ...extraCells.map((cell) => `${view.share(`${cellColumn(cell)} <> ''`)} AS fills${cell}`),
    ...derivations.columns,
    ...(retainedInput.part ? [] : [RAW, TYPED, ...cells]),
  ]);
  const logPath = join(directory, "reasons.csv");
  const log = new ReasonLog(logPath);

  return {
    add: (...args) => log.add(...args),
    async finish(backend, rowCount) {
      // With no rows, the queries of `sql` rules are not run, but derived columns can still reference their tables.
      for (const { returned } of rowCount === 0 ? program.queries : []) {
        await fetchAllRows(backend, `CREATE TABLE IF NOT EXISTS ${returned.table} AS ${returned.emptySql}`);
      }
      const { relation, isInvalid, reasons, rules } = log.finish();
      const path = backend.dialect.text(join(directory, flaggedFiles.rows));
      await fetchAllRows(
        backend,
        `COPY (SELECT own.*, is_unreadable OR ${isInvalid} AS is_invalid, ${reasons} AS reasons, ${rules} AS rules
          FROM (${select}) own LEFT JOIN (${relation}) ON row_index = reason_row ORDER BY row_index)
        TO ${path} (FORMAT parquet, PARQUET_VERSION V2)`,
      );
      const tests = ["is_unreadable", "may_hold_formula", ...extraCells.map((cell) => `fills${cell}`)];
      const [[hasUnreadable, mayHoldFormulas, ...isFilled] = []] = await fetchAllRows(
        backend,
        `SELECT ${tests.map((test) => `bool_or(${test})`)} FROM read_parquet(${path}, hive_partitioning = false)`,
      );
      const flags = { hasUnreadable: Boolean(hasUnreadable), mayHoldFormulas: Boolean(mayHoldFormulas) };
      const empty = extraCells.filter((_, index) => !isFilled[index]);
      const inputs = baseLayout.inputs.filter(({ cell }) => !empty.includes(cell));
      const layout: Layout = { ...baseLayout, ...flags, inputs, kept: retainedInput.part };
      await writeFile(join(directory, flaggedFiles.layout), JSON.stringify(layout));
      await rm(logPath);
    },
  };
}
