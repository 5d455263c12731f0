import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { getScheduleSubmitter } from "../../model/run-request.ts";
import { findRun, type RunFilter, type RunRow, selectRuns } from "../../store/runs.ts";
import { authorize, hasRole, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";
import { getRowVerdicts, redactRun } from "../sensitivity/stored-runs.ts";
import { loadFindingsPage, presentRun, type Run } from "./present.ts";
import { findProgress } from "./progress.ts";

export { runStatuses } from "../../store/schema/runs.ts";

function authorizeRuns(principal: Principal, ruleset: string | undefined): void {
  authorize(principal, ["read", "submit"], ruleset);
  if (principal.owners) {
    throw new AssayError("forbidden", "A run holds every owner's findings, and this key is limited to some owners.");
  }
}

/** A key that can only submit sees the runs that it submitted. */
export async function requireRun(context: Context, principal: Principal, id: string): Promise<RunRow> {
  authorizeRuns(principal, undefined);
  const run = z.uuid().safeParse(id).success ? await findRun(context.store, id) : undefined;
  const isVisible = run && (hasRole(principal, "read") || run.submittedBy === principal.id);
  if (!isVisible || principal.rulesets?.includes(run.ruleset) === false) {
    throw new AssayError("not_found", `There is no run ${id}.`);
  }
  return redactRun(context, run);
}

export async function getRun(context: Context, principal: Principal, id: string, limit: number) {
  const run = await requireRun(context, principal, id);
  const progress = await findProgress(context, run);
  const anomalies = await loadFindingsPage(context, run, { start: 0, limit });
  return { ...presentRun(run), ...(progress && { progress }), anomalies };
}

export async function getRunWithRows(context: Context, principal: Principal, id: string, limit: number) {
  const run = await getRun(context, principal, id, limit);
  if (run.status !== "succeeded") return run;
  const rows = await getRowVerdicts(context, run);
  if (rows) return { ...run, rows };
  const message = "Rows are kept only for a run that was sent with include=rows, as a job or with an Idempotency-Key.";
  throw new AssayError("invalid_request", message);
}

export async function listFindings(context: Context, principal: Principal, id: string, page: PageRequest) {
  const run = await requireRun(context, principal, id);
  const [, start = 0] = decodeCursor(page.cursor, z.tuple([z.literal(run.id), z.int().min(0)])) ?? [];
  return loadFindingsPage(context, run, { start, limit: page.limit });
}

export async function listRuns(
  context: Context,
  principal: Principal,
  query: RunFilter & PageRequest & { schedule?: string | undefined },
): Promise<Page<Run>> {
  authorizeRuns(principal, query.ruleset);
  if (query.schedule) authorize(principal, "read");
  const filter = {
    ...query,
    rulesets: principal.rulesets,
    submittedBy: hasRole(principal, "read") ? query.schedule && getScheduleSubmitter(query.schedule) : principal.id,
    belowId: decodeCursor(query.cursor, z.uuid()),
  };
  const rows = await selectRuns(context.store, filter, query.limit + 1);
  const redacted = await Promise.all(rows.map((run) => redactRun(context, run)));
  return buildPage(redacted.map(presentRun), query.limit, ({ id }) => id);
}
