// A stored run as it may be read, once a column that it stored has become sensitive.
import { redactRowVerdicts, redactSummary } from "../../anomalies/redaction.ts";
import type { RowVerdict } from "../../model/run-result.ts";
import { findRowVerdicts, type RunRow } from "../../store/runs.ts";
import type { Context } from "../context.ts";
import { getPendingRedactions } from "./redactions.ts";

export async function redactRun(context: Context, run: RunRow): Promise<RunRow> {
  const redactions = await getPendingRedactions(context, run);
  if (!run.summary || redactions.length === 0) return run;
  return { ...run, summary: redactSummary(run.summary, run.id, redactions) };
}

export async function getRowVerdicts(
  context: Context,
  run: Pick<RunRow, "id" | "ruleset" | "dataset">,
): Promise<RowVerdict[] | undefined> {
  const redactions = await getPendingRedactions(context, run);
  const verdicts = await findRowVerdicts(context.store, run.id);
  return verdicts && redactRowVerdicts(verdicts, run.id, redactions);
}
