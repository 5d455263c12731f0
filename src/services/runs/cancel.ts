import { AssayError } from "../../lib/errors.ts";
import { hasEnded } from "../../store/runs.ts";
import { authorize, hasRole, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { failRun } from "./persist.ts";
import { presentRun, type Run } from "./present.ts";
import { requireRun } from "./read.ts";

/** Ends the run immediately, without waiting for the process that is executing it. */
export async function cancelRun(context: Context, principal: Principal, id: string): Promise<Run> {
  authorize(principal, "submit");
  const before = await requireRun(context, principal, id);
  if (before.submittedBy !== principal.id && !hasRole(principal, "author")) {
    throw new AssayError("forbidden", "Cancelling a run that another key submitted takes the author role.");
  }
  if (!hasEnded(before)) await failRun(context, before, new AssayError("cancelled", "The run was cancelled."));
  const run = await requireRun(context, principal, id);
  if (run.status !== "cancelled") throw new AssayError("conflict", `The run has already ${run.status}.`);
  await context.queue.cancelJob(run.id);
  return presentRun(run);
}
