import { rm } from "node:fs/promises";
import { AssayError } from "../../lib/errors.ts";
import type { OutputRequest } from "../../output/selection.ts";
import { createFlaggedDirectory, OUTPUT_FORMATS, type Output } from "../../output/write.ts";
import { findRetainedOutput } from "../../store/outputs.ts";
import { hasEnded, type RunRow } from "../../store/runs.ts";
import { hasRole, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { openOutputWithLimit } from "../output/open.ts";
import { discardOutput, downloadOutput } from "../output/retention.ts";
import { requireRun } from "./read.ts";

export interface Download {
  /** It needs no quoting. */
  fileName: string;
  mediaType: string;
  bytes: AsyncIterable<Uint8Array>;
}

const createExpiredError = () =>
  new AssayError("expired", "The run's output has expired or was deleted. Run the data again.");

/** The output holds every cell unmasked, so the role that reads findings is not enough. */
function mayFetchOutput(principal: Principal, { submittedBy }: Pick<RunRow, "submittedBy">): boolean {
  return submittedBy === principal.id || hasRole(principal, "admin");
}

async function findOutput(context: Context, principal: Principal, id: string) {
  const run = await requireRun(context, principal, id);
  if (!mayFetchOutput(principal, run))
    throw new AssayError("forbidden", "A run's output is for the key that submitted it, and for admins.");
  if (!hasEnded(run))
    throw new AssayError("conflict", `The run is ${run.status}. Its output is there once it has succeeded.`);
  if (run.status !== "succeeded") throw new AssayError("not_found", "The run did not succeed, so it has no output.");
  const keptId = run.summary?.output?.kept?.id;
  if (!keptId)
    throw new AssayError("not_found", "The run kept no output. Ask for it with output=true when you submit.");
  const kept = await findRetainedOutput(context.store, keptId);
  return { run, kept };
}

/** Clean-up deletes the files of an abandoned download, so a read error after the abort is ignored. */
async function* streamUntilAborted(
  bytes: AsyncIterable<Uint8Array>,
  doneSignal: AbortSignal,
): AsyncGenerator<Uint8Array> {
  try {
    yield* bytes;
  } catch (error) {
    if (!doneSignal.aborted) throw error;
  }
}

/** Abort `doneSignal` when the response ends or the client disconnects, which removes the temporary files. */
export async function fetchOutput(
  context: Context,
  principal: Principal,
  runId: string,
  request: OutputRequest,
  doneSignal: AbortSignal,
): Promise<Download> {
  const { run, kept } = await findOutput(context, principal, runId);
  if (!kept || kept.expiresAt <= context.clock.now()) throw createExpiredError();
  const directory = await createFlaggedDirectory(context.scratchDirectory);
  let output: Output | undefined;
  const cleanUp = async () => {
    output?.close();
    await rm(directory, { recursive: true, force: true }).catch((err) =>
      context.log.warn({ err }, "output directory not removed"),
    );
  };
  try {
    if (!(await downloadOutput(context, kept, directory, doneSignal))) throw createExpiredError();
    output = await openOutputWithLimit(context, { directory, signal: doneSignal }, request);
    doneSignal.throwIfAborted();
  } catch (error) {
    await cleanUp();
    throw doneSignal.aborted ? new AssayError("cancelled", "The download was given up.") : error;
  }
  doneSignal.addEventListener("abort", cleanUp);
  const { extension, mediaType } = OUTPUT_FORMATS[output.format];
  const { name, rows = "all" } = request;
  const fileName = `${run.ruleset}-${name ?? (rows === "all" ? "flagged" : rows)}.${extension}`;
  return { fileName, mediaType, bytes: streamUntilAborted(output.bytes, doneSignal) };
}

/** Deletes the output before it expires. */
export async function deleteOutput(context: Context, principal: Principal, runId: string): Promise<void> {
  const { kept } = await findOutput(context, principal, runId);
  if (kept) await discardOutput(context, kept);
}
