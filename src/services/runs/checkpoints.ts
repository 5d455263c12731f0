// Records how far a run has read a database source, so that the next run can be incremental.
import { hashJson } from "../../model/anomaly-identity.ts";
import type { CheckSummary } from "../../model/run-result.ts";
import type { RunRow } from "../../store/runs.ts";
import type { Checkpoint } from "../../store/schema/runs.ts";
import { findCheckpointRun } from "../../store/source-runs.ts";
import type { Context } from "../context.ts";
import { keyedHash } from "../secret.ts";
import type { PreparedRun } from "./prepare.ts";
import { isDatabaseInput } from "./targeted-read.ts";

/** Whether the run reads a whole database source, so that an incremental run can continue from it or replace it. */
export function tracksWatermark({ run, request, ruleset, inputs }: PreparedRun): boolean {
  const { track, overridden } = run.options;
  const isCurrent = track && !overridden && ruleset.isActive && request.asOf === undefined;
  const hasLookback = ruleset.plan.lookbackSeconds !== null;
  return hasLookback && isCurrent && run.coverage === "full" && isDatabaseInput(inputs.data);
}

/** Equal for two runs if they apply the same rules to the same tables. */
function hashConfiguration({ secret }: Context, { run, request }: PreparedRun): string {
  const { params = {}, mapping = {}, tables = {}, tags, timezone } = request;
  const options = [params, mapping, tables].map((values) => Object.entries(values).sort());
  const configuration = [run.version, run.uses, run.options.source, options, tags, timezone];
  return keyedHash(secret, "checkpoint", hashJson(configuration, 64)).slice(0, 16);
}

/** Returns undefined if no run can continue from this one. */
export function buildCheckpoint(context: Context, prepared: PreparedRun, summary: CheckSummary, readAt: Date) {
  const { sourceMeasurements, unverified } = summary;
  if (!sourceMeasurements?.maxTime || unverified || prepared.run.options.recheck) return undefined;
  return {
    configurationHash: hashConfiguration(context, prepared),
    watermark: new Date(Math.min(Date.parse(sourceMeasurements.maxTime), +readAt)).toISOString(),
    fullReadAt: prepared.previousCheckpoint?.fullReadAt ?? readAt.toISOString(),
    normalizedColumns: sourceMeasurements.normalizedColumns,
  } satisfies Checkpoint;
}

/** Returns the last run that `prepared` could continue from. */
export const findPreviousRun = (context: Context, prepared: PreparedRun): Promise<RunRow | undefined> =>
  findCheckpointRun(context.store, prepared.run, hashConfiguration(context, prepared));
