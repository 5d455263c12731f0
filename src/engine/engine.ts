// Routes each job: small ones run in this process, and all others in a child process.

import { retryOnReadConflict } from "../connectors/postgres/lock-retry.ts";
import { needsWorkDirectory, openReader } from "../connectors/reader.ts";
import { AssayError } from "../lib/errors.ts";
import type { FindingChunk } from "../model/finding-chunks.ts";
import { MemoryBackend } from "./backends/duckdb/memory.ts";
import { SessionPool } from "./backends/duckdb/sessions.ts";
import { SharedQueries } from "./backends/duckdb/sharing.ts";
import { TooLargeForMemory } from "./backends/query-backend.ts";
import { runCheck } from "./check.ts";
import {
  type CheckJob,
  type CheckOptions,
  type CheckResult,
  type Engine,
  type EngineSettings,
  getTableInput,
} from "./job.ts";
import { LookupCache } from "./resolve/lookup-cache.ts";
import { runTaskInline } from "./subprocess/inline-tasks.ts";
import { ChildPool } from "./subprocess/pool.ts";

const SMALL_TIME_LIMIT_SECONDS = 30;
const NEVER_ABORTED = new AbortController().signal;

function fitsInMemory(job: CheckJob): boolean {
  const needsFiles = job.plan.tables.some((table) => {
    const input = getTableInput(job, table);
    return input && table.role !== "nested" && needsWorkDirectory(input, table.read);
  });
  return !needsFiles && !job.plan.needsIsolation && !job.flaggedDirectory;
}

async function checkInMemory(
  job: CheckJob,
  { signal, onProgress }: CheckOptions,
  queries: SharedQueries,
  lookups: LookupCache,
): Promise<CheckResult> {
  const backend = new MemoryBackend(queries, job.plan.rules.length, signal);
  const rejectFileAccess = () => Promise.reject(new TooLargeForMemory());
  const reader = lookups.wrapReader(
    openReader({ signal: signal ?? NEVER_ABORTED, describeParquet: rejectFileAccess, exportRecords: rejectFileAccess }),
    Object.values(job.lookups),
  );
  const chunks: FindingChunk[] = [];
  const outcome = await runCheck(job, { reader, backend, onProgress, onChunk: (chunk) => chunks.push(chunk) });
  return { ...outcome, chunks, close: () => reader.close() };
}

const createCancellationHandler =
  ({ signal }: CheckOptions) =>
  (error: unknown): never => {
    throw signal?.aborted && !(error instanceof AssayError)
      ? new AssayError("cancelled", "The run was cancelled.")
      : error;
  };

export function createEngine(settings: EngineSettings): Engine {
  const sessions = new SessionPool(1000 * Math.min(SMALL_TIME_LIMIT_SECONDS, settings.timeLimitSeconds));
  const queries = new SharedQueries(sessions);
  const lookups = new LookupCache();
  const children = new ChildPool(settings);
  const routeJob = async (job: CheckJob, options: CheckOptions): Promise<CheckResult> => {
    try {
      if (fitsInMemory(job)) return await checkInMemory(job, options, queries, lookups);
    } catch (error) {
      if (!(error instanceof TooLargeForMemory)) throw error;
    }
    return retryOnReadConflict(job, options, (next) => children.check(next, options));
  };
  return {
    check: (job, options = {}) => routeJob(job, options).catch(createCancellationHandler(options)),
    profile: (job, options = {}) =>
      retryOnReadConflict(job, options, (next) => children.profile(next, options)).catch(
        createCancellationHandler(options),
      ),
    runTask: (task, library, signal) =>
      runTaskInline(task, library)
        .catch((error) => {
          if (!(error instanceof TooLargeForMemory)) throw error;
          return children.runTask(task, library, signal);
        })
        .catch(createCancellationHandler({ signal })),
    trimCache: () => children.trimCache(),
    async close() {
      sessions.close();
      await children.close();
    },
  };
}
