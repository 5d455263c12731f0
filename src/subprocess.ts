// A process that executes one run or task at a time. It is killed on cancellation or when it exceeds a limit.

import { realpath } from "node:fs/promises";
import { flushCompileCache } from "node:module";
import { fileURLToPath } from "node:url";
import { openReader } from "./connectors/reader.ts";
import { getConnector } from "./connectors/registry.ts";
import { cancelQueries } from "./connectors/trino/client.ts";
import { getCodeVersion } from "./engine/backends/duckdb/cache/directory.ts";
import { DiskBackend } from "./engine/backends/duckdb/disk.ts";
import { exportRecords } from "./engine/backends/duckdb/export-records.ts";
import { prepareInstance } from "./engine/backends/duckdb/instance.ts";
import { TrinoBackend } from "./engine/backends/trino/backend.ts";
import { type Outcome, runCheck } from "./engine/check.ts";
import type { CheckJob } from "./engine/job.ts";
import { type ChildResponse, type LibraryResult, PRELOAD_FLAG, type Request } from "./engine/subprocess/protocol.ts";
import { AssayError } from "./lib/errors.ts";
import type { Library } from "./model/outline.ts";
import { listInputFiles } from "./model/run-request.ts";
import { measureInput } from "./profile/measure.ts";

const MEBIBYTE = 1024 * 1024;
/** DuckDB's own limit counts its buffers, but not every string that a query builds, nor the findings. */
const HARD_LIMIT_FACTOR = 3;
/** The allowance per rule and column for query parsing, which DuckDB's limit does not count either. */
const MEGABYTES_TO_PLAN = 0.3;
/** The server responds to the run in this time, and would otherwise compete for the processor. */
const PREPARE_DELAY_MS = 100;

let run: { backend: DiskBackend; outcome?: Outcome; subjects?: AsyncIterator<string[]> } | undefined;

/** Uses SIGKILL, because a normal exit would wait for DuckDB's threads. */
const terminateProcess = (): Promise<void> => cancelQueries().finally(() => process.kill(process.pid, "SIGKILL"));
const send = (response: ChildResponse): boolean | undefined =>
  process.send?.(response, undefined, undefined, (error) => error && terminateProcess());
const toFailureResponse = (error: AssayError): ChildResponse => ({
  type: "failed",
  code: error.code,
  message: error.message,
  details: error.details,
});
const getRssMegabytes = (): number => process.memoryUsage.rss() / MEBIBYTE;

async function listReadablePaths({
  data,
  tables = {},
  lookups = {},
  flaggedDirectory,
}: Pick<CheckJob, "data"> & Partial<CheckJob>): Promise<{ directories: string[]; files: string[] }> {
  const inputs = [data, ...Object.values(tables), ...Object.values(lookups)];
  const roots = inputs.flatMap((input) =>
    input.kind === "reference" && input.connectionUrl.startsWith("file:") ? [fileURLToPath(input.connectionUrl)] : [],
  );
  // If a root does not exist, the reader reports the error.
  const directories = await Promise.all(roots.map((root) => realpath(root).catch(() => root)));
  if (flaggedDirectory) directories.push(flaggedDirectory);
  return { directories, files: inputs.flatMap(listInputFiles).map(({ path }) => path) };
}

async function executeJob(request: Request & { type: "check" | "profile" }): Promise<ChildResponse> {
  const { job, sandbox } = request;
  const { workDirectory, memoryLimitMegabytes } = sandbox;
  const backend = await DiskBackend.open({ ...sandbox, readable: await listReadablePaths(job) });
  run = { backend };
  const reader = openReader({
    workDirectory,
    signal: new AbortController().signal,
    inputs: request.type === "check" ? [job.data, ...Object.values(request.job.tables)] : undefined,
    describeParquet: backend.describeParquet,
    exportRecords: (part, width, path) => exportRecords(backend, part, width, path),
    onProgress: (progress) => send({ type: "progress", progress: { phase: "reading", ...progress } }),
  });
  const planSize = request.type === "check" ? request.job.plan.rules.length + request.job.plan.fields.length : 0;
  const hardLimit = HARD_LIMIT_FACTOR * Math.max(memoryLimitMegabytes, 128) + MEGABYTES_TO_PLAN * planSize;
  const memoryTimer = setInterval(() => {
    if (getRssMegabytes() < hardLimit) return;
    send(toFailureResponse(new AssayError("limit_reached", "The run needs more memory than its limit allows.")));
  }, 50);
  try {
    if (request.type === "profile") {
      return { type: "profiled", profile: await measureInput(request.job, reader, backend, memoryLimitMegabytes) };
    }
    const { data } = job;
    const cluster =
      data.kind === "reference" && getConnector(data.connectionUrl).schemes.includes("trino")
        ? new TrinoBackend(request.job, data.connectionUrl, { reader, backend })
        : undefined;
    run.outcome = await runCheck(request.job, {
      reader: cluster?.reader ?? reader,
      backend: cluster ?? backend,
      onChunk: (chunk) => send({ type: "chunk", chunk }),
      onProgress: (progress) => send({ type: "progress", progress }),
    });
    return { type: "checked", summary: run.outcome.summary };
  } finally {
    clearInterval(memoryTimer);
    await reader.close();
  }
}

const pendingCalls = new Map<number, (value: never) => void>();
let lastCallId = 0;

/** Only the server can access the store, so a task reads the library over IPC. */
function callLibrary<Value>(method: keyof Library, argument: string): Promise<Value> {
  return new Promise((resolve) => {
    lastCallId += 1;
    pendingCalls.set(lastCallId, resolve);
    send({ type: "library call", callId: lastCallId, method, argument });
  });
}

const remoteLibrary: Library = {
  lookupColumns: (id) => callLibrary("lookupColumns", id),
  templateText: (id) => callLibrary("templateText", id),
  rulesetText: (id) => callLibrary("rulesetText", id),
  ids: (kind) => callLibrary("ids", kind),
};

async function handleRequest(request: Request): Promise<ChildResponse> {
  if (request.type === "task") {
    const { executeTask } = await import("./engine/subprocess/tasks.ts");
    return { type: "task result", result: await executeTask(request.task, remoteLibrary) };
  }
  if (request.type === "check" || request.type === "profile") return executeJob(request);
  if (request.type === "close" || !run?.outcome) {
    await cancelQueries();
    if (run?.backend.cachedScans) setTimeout(prepareInstance, PREPARE_DELAY_MS);
    run?.backend.close();
    run = undefined;
    pendingCalls.clear();
    return { type: "closed", megabytes: getRssMegabytes() };
  }
  if (request.type === "list blocked")
    return { type: "subjects", subjects: await run.outcome.listBlockedSubjects(request.ruleId) };
  if (request.type === "inspect") {
    return { type: "inspected", results: await run.outcome.inspectAnomalies(request.requests) };
  }
  if (request.restart || !run.subjects) run.subjects = run.outcome.rowSubjects()[Symbol.asyncIterator]();
  return { type: "subjects", subjects: (await run.subjects.next()).value ?? null };
}

function toAssayError(error: unknown): AssayError {
  if (error instanceof AssayError) return error;
  const { name, code, stack = "" } = error as NodeJS.ErrnoException;
  if (code === "ENOSPC") return new AssayError("unavailable", "The disk for work files is full.");
  // The error's message may quote a cell, so only its source location is reported.
  const [, location = "an unknown location"] = /\n +at .*?([\w-]+\.js:\d+)/.exec(stack) ?? [];
  return new AssayError("internal", `The check stopped on a ${code ?? name} at ${location}.`);
}

// Node writes the compile cache on a normal exit, but this process ends with SIGKILL.
flushCompileCache();

if (process.argv.includes(PRELOAD_FLAG)) {
  prepareInstance();
  getCodeVersion();
  import("./connectors/files/read.ts");
}

process.on("message", async (message: Request | LibraryResult) => {
  if (message.type === "library result") pendingCalls.get(message.callId)?.(message.value as never);
  else send(await handleRequest(message).catch((error) => toFailureResponse(toAssayError(error))));
});
process.on("disconnect", terminateProcess).on("SIGTERM", terminateProcess);
// A terminal's Ctrl-C also reaches child processes, but the server is responsible for ending its runs.
process.on("SIGINT", () => undefined);
