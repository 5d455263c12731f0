// Retries a run whose read hit a lock or a table reload. It waits outside the engine, so it uses no child process.
import { setTimeout } from "node:timers/promises";
import { AssayError } from "../../lib/errors.ts";
import type { Input } from "../../model/table.ts";
import type { ReadConflict } from "./locks.ts";

const MIN_POLL_MS = 100;
const MAX_POLL_MS = 3000;
/** Locks are matched to a source by name, so a match that lasts this long is confirmed by another read. */
const MAX_POLLS_BETWEEN_READS = 20;
const MAX_RELOADS = 10;
const UNIDENTIFIED_LOCK = "lock on a table that the source reads";

interface JobInputs {
  data: Input;
  tables?: Record<string, Input>;
}

interface RetryOptions {
  signal?: AbortSignal | undefined;
  onProgress?: ((progress: { phase: "reading"; lock: string | undefined }) => void) | undefined;
}

type Reference = Extract<Input, { kind: "reference" }>;

function setLockTables<Job extends JobInputs>(job: Job, { connectionUrl }: Reference, names: string[]): Job {
  const add = (input: Input): Input =>
    input.kind === "reference" && input.connectionUrl === connectionUrl
      ? { ...input, lockTables: [...new Set(names)] }
      : input;
  const tables = Object.entries(job.tables ?? {}).map(([name, input]) => [name, add(input)]);
  return { ...job, data: add(job.data), tables: Object.fromEntries(tables) };
}

/** Returns the names of the relations that were locked when the wait began. */
async function waitForLock(
  { connectionUrl }: Reference,
  sourceText: string,
  startMs: number,
  { signal, onProgress }: RetryOptions,
): Promise<string[]> {
  const { getTimeoutSeconds, withTransaction } = await import("./client.ts");
  const { listBlockingLocks } = await import("./locks.ts");
  const listLocks = () =>
    withTransaction(connectionUrl, "READ ONLY", signal, (sql) => listBlockingLocks(sql, sourceText));
  const timeoutSeconds = getTimeoutSeconds(connectionUrl);
  const firstLocks = await listLocks();
  let lock: string | undefined = firstLocks[0]?.description ?? UNIDENTIFIED_LOCK;
  for (let pollCount = 0; lock && pollCount < MAX_POLLS_BETWEEN_READS; pollCount += 1) {
    const waitedMs = performance.now() - startMs;
    if (waitedMs > timeoutSeconds * 1000) {
      const message = `The run exceeded the connection's timeout of ${timeoutSeconds} seconds waiting for the ${lock}.`;
      throw new AssayError("source_unavailable", message);
    }
    onProgress?.({ phase: "reading", lock });
    await setTimeout(Math.min(MAX_POLL_MS, MIN_POLL_MS + waitedMs / 4), undefined, { signal });
    lock = (await listLocks())[0]?.description;
  }
  onProgress?.({ phase: "reading", lock: undefined });
  return firstLocks.map(({ name }) => name);
}

/** A reload is retried at once, with its tables locked before the snapshot, so the same tables cannot conflict again. */
export async function retryOnReadConflict<Job extends JobInputs, Result>(
  firstJob: Job,
  options: RetryOptions,
  runJob: (job: Job) => Promise<Result>,
): Promise<Result> {
  let job = firstJob;
  let reloadCount = 0;
  let lockWaitStartMs: number | undefined;
  for (;;) {
    try {
      return await runJob(job);
    } catch (error) {
      if (!(error instanceof AssayError) || !error.details.readConflict) throw error;
      const conflict = error.details.readConflict as ReadConflict;
      const input = [job.data, ...Object.values(job.tables ?? {})].find(
        (other) => other.kind === "reference" && other.reference.connection === conflict.connection,
      ) as Reference;
      const { lockTables = [] } = input;
      if (conflict.kind === "locked") {
        lockWaitStartMs ??= performance.now();
        const blockedNames = await waitForLock(input, conflict.sourceText, lockWaitStartMs, options);
        // Locking the blocked relations first converges on the load's own order, in which the two cannot deadlock.
        const newNames = blockedNames.filter((name) => !lockTables.includes(name));
        job = setLockTables(job, input, [...newNames, ...blockedNames, ...lockTables]);
      } else {
        reloadCount += 1;
        if (reloadCount > MAX_RELOADS) throw new AssayError(error.code, error.message);
        job = setLockTables(job, input, [...lockTables, ...conflict.lockTables]);
      }
    }
  }
}
