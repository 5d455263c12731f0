import { MAX_CELL_CHARACTERS } from "../../formats/limits.ts";
import { DATA } from "../../model/outline.ts";
import type { ReadSpec } from "../../model/table.ts";
import { listReferencedFields } from "../../rules/expressions/expression.ts";
import type { Plan, TablePlan } from "../../rules/plan.ts";
import { expandSourceFields } from "../compile/dependencies.ts";
import type { CheckJob } from "../job.ts";

export const getReadSpec = ({ plan }: CheckJob): ReadSpec => (plan.tables[0] as TablePlan).read;

/** A fixed-width line can hold more than the declared columns, so it is read whole, as the cell after theirs. */
export const getLineCellIndex = (job: CheckJob): number | null =>
  (job.data.format ?? getReadSpec(job).format) === "fixed" ? getReadSpec(job).columns.length : null;

export function getWholeRowSpec(job: CheckJob): Partial<ReadSpec> {
  if (getLineCellIndex(job) === null) return { everyColumn: true, pastHeader: true };
  return { columns: [...getReadSpec(job).columns, { name: "", aliases: [], at: [1, MAX_CELL_CHARACTERS] }] };
}

/** The tables that outputs read, whether or not a rule does. */
export function listOutputTables(plan: Plan): string[] {
  return expandSourceFields(plan, listReferencedFields(plan.output)).map((field) => plan.fields[field]?.table ?? DATA);
}
