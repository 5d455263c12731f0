// Validates a partial run's `deletedKeys`, and adds them to its evidence.
import { hashKeySubjects, type KeyValue } from "../../engine/execute/key-subjects.ts";
import type { CheckJob, CheckResult } from "../../engine/job.ts";
import { AssayError } from "../../lib/errors.ts";
import { foldName } from "../../lib/fold-name.ts";
import type { Coverage } from "../../model/outline.ts";
import type { RunRequest } from "../../model/run-request.ts";
import type { Field, Plan, TablePlan } from "../../rules/plan.ts";
import { changeDataTable } from "./targeted-read.ts";

const SKIP_REASON = "The run has only deletions.";

const createEntryError = (index: number, errorMessage: string) =>
  new AssayError("invalid_request", `deletedKeys[${index}] ${errorMessage}`);

/** Returns each entry's values in the order of the key. A column can have any name that a row could give it. */
export function parseDeletedKeys(plan: Plan, { deletedKeys = [], mapping = {} }: RunRequest): KeyValue[][] {
  const { key, read } = plan.tables[0] as TablePlan;
  const keyText = `The ruleset's key is ${plan.outline.key.join(", ")}.`;
  const positions = new Map<string, number>();
  for (const [position, index] of key.entries()) {
    const { name, origin } = plan.fields[index] as Field;
    const aliases = "cell" in origin ? (read.columns[origin.cell]?.aliases ?? []) : [];
    const mapped = Object.keys(mapping).filter((theirs) => foldName(mapping[theirs] as string) === foldName(name));
    for (const accepted of [name, ...aliases, ...mapped]) positions.set(foldName(accepted), position);
  }
  return deletedKeys.map((entry, index) => {
    const values: KeyValue[] = [];
    for (const [name, value] of Object.entries(entry)) {
      const position = positions.get(foldName(name));
      if (position === undefined) throw createEntryError(index, `has "${name}", which is not a key column. ${keyText}`);
      if (position in values) throw createEntryError(index, `has the key column "${name}" twice.`);
      if (typeof value === "object" || String(value).trim() === "")
        throw createEntryError(index, `needs a text or number for "${name}".`);
      values[position] = value as KeyValue;
    }
    const absent = plan.outline.key.find((_, position) => !(position in values));
    if (absent !== undefined) throw createEntryError(index, `lacks "${absent}". ${keyText}`);
    return values;
  });
}

export function validateDeletedKeys(plan: Plan, request: RunRequest, coverage: Coverage): void {
  if (!request.deletedKeys?.length) return;
  if (plan.outline.key.length === 0)
    throw new AssayError("invalid_request", "deletedKeys needs a ruleset that has a `key`.");
  if (coverage === "full") {
    const message =
      'deletedKeys is for a partial run, because a full run omits deleted rows. Set "coverage": "partial".';
    throw new AssayError("invalid_request", message);
  }
  parseDeletedKeys(plan, request);
}

/** The engine caches compiled programs by plan, so each variant is created once. */
const planVariants = new WeakMap<Plan, Record<"withRows" | "withoutRows", Plan>>();

function createPlanVariants(plan: Plan) {
  const withRows = changeDataTable(plan, { allowEmpty: true });
  const skipped = plan.rules.filter(({ check }) => check.kind !== "shape");
  const skippedRules = Object.fromEntries(skipped.map(({ id }) => [id, SKIP_REASON]));
  return { withRows, withoutRows: { ...withRows, skippedRules } };
}

async function assertRowsAbsent(result: CheckResult, subjects: string[]): Promise<void> {
  const indexes = new Map(subjects.map((subject, index) => [subject, index]));
  for await (const batch of result.rowSubjects()) {
    const index = batch.map((subject) => indexes.get(subject)).find((found) => found !== undefined);
    if (index !== undefined) throw createEntryError(index, "is also among the rows. Send only the row's latest state.");
  }
}

/** Checks a run that has deletions. It may have no rows, and then evaluates no rule. */
export async function checkWithDeletions(
  job: CheckJob,
  request: RunRequest,
  check: (job: CheckJob) => Promise<CheckResult>,
): Promise<{ engineResult: CheckResult; deletedSubjects: Set<string> }> {
  const subjects = await hashKeySubjects(job.plan, job.secret, parseDeletedKeys(job.plan, request));
  const { withRows, withoutRows } = planVariants.getOrInsertComputed(job.plan, createPlanVariants);
  let result = await check({ ...job, plan: withRows });
  if (result.summary.rowCount === 0) {
    await result.close();
    result = await check({ ...job, plan: withoutRows });
  }
  await assertRowsAbsent(result, subjects).catch(async (error) => {
    await result.close();
    throw error;
  });
  // The stored anomalies of these subjects are the ones that a partial run reads.
  async function* rowSubjects() {
    yield* result.rowSubjects();
    yield subjects;
  }
  return { engineResult: { ...result, rowSubjects }, deletedSubjects: new Set(subjects) };
}
