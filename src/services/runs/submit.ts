// A run that its caller waits for. It is stored only when it ends, or when it outlasts the wait and becomes a job.

import { AssayError } from "../../lib/errors.ts";
import type { RunRequest } from "../../model/run-request.ts";
import type { RowVerdict } from "../../model/run-result.ts";
import { Attempt } from "../../queue/attempt.ts";
import type { RunRow, StoredChunk } from "../../store/runs.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { toPublicError } from "../public-error.ts";
import { getRowVerdicts, redactRun } from "../sensitivity/stored-runs.ts";
import { executeRun } from "./execute.ts";
import { findRepeatedRun } from "./idempotency.ts";
import { encodeJobPayload } from "./job-payload.ts";
import { failRun } from "./persist.ts";
import { type PreparedRun, prepareRun } from "./prepare.ts";
import { loadFindingsPage, presentRun } from "./present.ts";
import { watchRun } from "./progress.ts";

/** A dry run has no later pages, so its response holds all its findings, up to this many. */
const MAX_DRY_RUN_FINDINGS = 50_000;
const MAX_DRY_RUN_BYTES = 64 * 2 ** 20;

export interface Caller {
  /** With 0, the run goes straight to the queue. Without it, the caller waits for the run's end. */
  waitSeconds?: number;
  /** The run continues after the response, and reads the request's files until `over`. */
  keepFilesUntil?(over: Promise<unknown>): void;
  /** Cancels a dry run when the client disconnects. Any other run is finished and stored. */
  disconnectSignal?: AbortSignal;
  /** Called when the result is that of an earlier request with the same idempotency key. */
  onReplay?(): void;
}

export interface RunState {
  run: RunRow;
  chunks?: StoredChunk[];
  rows?: RowVerdict[] | undefined;
}

function endsWithin(seconds: number, work: Promise<unknown>): Promise<boolean> {
  return new Promise((resolve) => {
    const timer = setTimeout(resolve, seconds * 1000, false);
    const ended = () => {
      clearTimeout(timer);
      resolve(true);
    };
    work.then(ended, ended);
  });
}

async function executeInProcess(context: Context, prepared: PreparedRun, caller: Caller): Promise<RunState> {
  const attempt = new Attempt();
  const execution = executeRun(context, prepared, attempt);
  const { waitSeconds } = caller;
  if (!waitSeconds || (await endsWithin(waitSeconds, execution)) || attempt.progress.phase === "saving")
    return execution;
  prepared.isJob = true;
  try {
    const run: RunRow = { ...prepared.run, status: "running", startedAt: prepared.run.createdAt };
    const { completion } = await context.queue.adopt(run, encodeJobPayload(context, prepared), attempt, execution);
    caller.keepFilesUntil?.(completion);
    return { run };
  } catch (err) {
    // A run that cannot be made durable must not get a 202, so its caller continues to wait.
    context.log.info({ err, runId: prepared.run.id }, "run not adopted as a job");
    return execution;
  }
}

async function loadRunState(context: Context, run: RunRow): Promise<RunState> {
  return { run: await redactRun(context, run), rows: await getRowVerdicts(context, run) };
}

/** A repeated request waits for the earlier run, and fails with its error. */
async function waitForEarlierRun(context: Context, earlier: RunRow, caller: Caller): Promise<RunState> {
  caller.onReplay?.();
  if (caller.waitSeconds === 0) return loadRunState(context, earlier);
  const timeout = caller.waitSeconds ? AbortSignal.timeout(caller.waitSeconds * 1000) : new AbortController().signal;
  let run = earlier;
  for await (run of watchRun(context, earlier, timeout));
  if (run.error) throw new AssayError(run.error.code, run.error.message, { runId: run.id });
  return loadRunState(context, run);
}

export async function startRun(context: Context, prepared: PreparedRun, caller: Caller): Promise<RunState> {
  const { run, request } = prepared;
  if (request.dryRun) return executeRun(context, prepared, new Attempt(caller.disconnectSignal));
  const earlier = await findRepeatedRun(context, run);
  if (earlier) return waitForEarlierRun(context, earlier, caller);
  const isQueued = caller.waitSeconds === 0;
  try {
    if (!isQueued) return await executeInProcess(context, prepared, caller);
    await context.queue.enqueue(run, encodeJobPayload(context, prepared));
    return { run };
  } catch (error) {
    const winner = await findRepeatedRun(context, run);
    if (winner) return waitForEarlierRun(context, winner, caller);
    if (isQueued) throw error;
    // Without its key, so that the request can be sent again once the cause is gone.
    await failRun(context, { ...run, idempotencyKey: null, startedAt: run.createdAt }, error);
    throw toPublicError(error, { runId: run.id });
  }
}

async function presentRunState(context: Context, { run, chunks, rows }: RunState, limit: number) {
  const anomalies = await loadFindingsPage(context, run, { start: 0, limit }, chunks);
  return { ...presentRun(run), ...(rows && { rows }), anomalies };
}

/** Responds to a repeated request with the run that the first one started. */
export async function replayRun(context: Context, run: RunRow, limit: number, caller: Caller) {
  return presentRunState(context, await waitForEarlierRun(context, run, caller), limit);
}

/** `limit` is the size of the response's first page of findings. */
export async function submitRun(
  context: Context,
  principal: Principal,
  request: RunRequest,
  limit: number,
  caller: Caller = {},
) {
  const state = await startRun(context, await prepareRun(context, principal, request), caller);
  if (!request.dryRun) return presentRunState(context, state, limit);
  const { run, chunks, rows } = state;
  const response = { ...presentRun(run), ...(rows && { rows }) };
  const { items } = await loadFindingsPage(
    context,
    run,
    { start: 0, limit: MAX_DRY_RUN_FINDINGS, maxBytes: MAX_DRY_RUN_BYTES },
    chunks,
  );
  const omitted = (run.findingCount ?? 0) - items.length;
  return { ...response, dryRun: true, anomalies: { items, nextCursor: null }, ...(omitted > 0 && { omitted }) };
}

export type SubmittedRun = Awaited<ReturnType<typeof submitRun>>;
