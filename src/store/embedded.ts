import { once } from "node:events";
import { mkdir, open, readdir } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { tryLock } from "fs-native-extensions";
import { AssayError } from "../lib/errors.ts";
import { packagePath } from "../lib/paths.ts";
import { Semaphore } from "../lib/semaphore.ts";
import {
  CONNECTION_TIMEOUT_SECONDS,
  type Connection,
  createStoreUnavailableError,
  type Driver,
  type Scheduler,
  toStoreError,
} from "./connection.ts";
import { LockBusyError, LockTable } from "./embedded-locks.ts";
import type { Reply, Request } from "./embedded-worker.ts";

const LOCK_TIMEOUT_MS = 3000;
const REOPEN_DELAY_MS = 5000;

/** Takes an operating system lock, which a killed process releases and a paused process keeps. */
async function lockDirectory(directory: string): Promise<() => Promise<void>> {
  const file = await open(`${directory}.owner`, "a", 0o600);
  // A process that is stopping, as in a restart, releases the lock shortly.
  for (const deadline = performance.now() + LOCK_TIMEOUT_MS; !tryLock(file.fd); await setTimeout(100)) {
    if (performance.now() < deadline) continue;
    await file.close();
    const remedy = "Stop it, set another ASSAY_DATA_DIR, or set DATABASE_URL to share a store.";
    throw new AssayError("conflict", `Another process is using the store in ${directory}. ${remedy}`);
  }
  return () => file.close();
}

/** Waits for the thread's first message. */
async function startThread(job: "maker" | "worker", directory: string): Promise<Worker> {
  const worker = new Worker(packagePath(`dist/store/embedded-${job}.js`), { workerData: directory, execArgv: [] });
  await once(worker, "message").catch((error) => {
    throw new AssayError("unavailable", `The store in ${directory} cannot be opened: ${error.message}`);
  });
  return worker;
}

/** Starts a thread that has the store open. Once the thread has exited, every request is rejected. */
async function startSession(directory: string) {
  if ((await readdir(directory)).length === 0) await (await startThread("maker", directory)).terminate();
  const worker = await startThread("worker", directory);
  const stopped = new AbortController();
  worker.on("error", () => {}).once("exit", () => stopped.abort());

  let lastStatementAt = performance.now();
  const requestLock = new Semaphore(1);
  const send = (request: Request) =>
    requestLock.runExclusive(async () => {
      lastStatementAt = performance.now();
      worker.postMessage(request);
      const [reply] = (await once(worker, "message", { signal: stopped.signal }).catch(() => {
        throw createStoreUnavailableError("it stopped, perhaps for lack of disk or memory");
      })) as [Reply];
      if ("error" in reply) throw toStoreError(reply.error);
      return reply.rows;
    });
  const command = (text: string) => send({ kind: "query", text, params: [], rowMode: "array" });

  const createConnection = (scheduler?: Scheduler): Connection => ({
    ...(scheduler && { scheduler }),
    query: (text, params, rowMode) => send({ kind: "query", text, params, rowMode }),
    async copy(target, blocks) {
      for await (const lines of blocks) await send({ kind: "copy", target, lines });
    },
    async transaction(work) {
      await command("savepoint nested");
      try {
        // A suspension would lose the savepoint.
        return await work(createConnection(scheduler && { ...scheduler, suspend: (step) => step(undefined) }));
      } catch (error) {
        await command("rollback to nested");
        throw error;
      } finally {
        await command("release nested");
      }
    },
  });
  async function close(): Promise<void> {
    try {
      if (!stopped.signal.aborted) await send({ kind: "close" });
    } finally {
      await worker.terminate();
    }
  }
  const isAdvancing = () =>
    !stopped.signal.aborted && performance.now() - lastStatementAt < CONNECTION_TIMEOUT_SECONDS * 1000;
  return { createConnection, command, close, isAdvancing, stopped: stopped.signal };
}

export async function openEmbedded(directory: string): Promise<Driver & { isBusy(): boolean }> {
  await mkdir(directory, { recursive: true, mode: 0o700 });
  const unlock = await lockDirectory(directory);
  let session = await startSession(directory).catch(async (error) => {
    await unlock();
    throw error;
  });
  let reopenAt = 0;

  /** Opening replays the write-ahead log, which takes seconds, so a failed attempt is not repeated immediately. */
  async function reopen(): Promise<void> {
    const unavailableError = createStoreUnavailableError("it has stopped, and its disk may be full");
    if (performance.now() < reopenAt) throw unavailableError;
    session = await startSession(directory).catch(() => {
      reopenAt = performance.now() + REOPEN_DELAY_MS;
      throw unavailableError;
    });
  }

  // A transaction uses the session exclusively.
  const sessionLock = new Semaphore(1);
  async function acquireSession(): Promise<void> {
    const timeoutSignal = sessionLock.isLocked ? AbortSignal.timeout(CONNECTION_TIMEOUT_SECONDS * 1000) : undefined;
    await sessionLock.acquire(timeoutSignal).catch(() => Promise.reject(createStoreUnavailableError("it is busy")));
  }
  async function withSessionLock<T>(work: () => Promise<T>): Promise<T> {
    await acquireSession();
    return work().finally(() => sessionLock.release());
  }
  const runExclusively = <T>(work: () => Promise<T>) =>
    withSessionLock(async () => {
      if (session.stopped.aborted) await reopen();
      return work().catch(async (error) => {
        await session.command("rollback");
        throw error;
      });
    });

  async function suspend<T>(
    suspended: typeof session,
    work: (store: Connection | undefined) => Promise<T>,
  ): Promise<T> {
    const [[hasWritten]] = (await suspended.command("select pg_current_xact_id_if_assigned() is not null")) as [
      [boolean],
    ];
    if (hasWritten) return work(undefined);
    await suspended.command("commit");
    sessionLock.release();
    // The transaction's caller releases the lock, so it is acquired again whatever happens, and with no timeout.
    const result = await work(store).finally(() => sessionLock.acquire());
    await suspended.command("begin");
    return result;
  }

  const lockTable = new LockTable();
  async function attemptTransaction<T>(work: (connection: Connection) => Promise<T>): Promise<T> {
    using locks = lockTable.createHolder();
    const undos: Parameters<Scheduler["onRollback"]>[0][] = [];
    try {
      return await runExclusively(async () => {
        const own = session;
        await own.command("begin");
        const result = await work(
          own.createConnection({
            suspend: (step) => suspend(own, step),
            lock: locks.lock,
            onRollback: (undo) => undos.push(undo),
          }),
        );
        // After an error that the work swallowed, COMMIT alone would roll back and report success.
        await own.command("select; commit");
        return result;
      });
    } catch (error) {
      for (const undo of undos) await undo(store);
      throw error;
    }
  }

  const store: Connection = {
    query: (text, params, rowMode) => runExclusively(() => session.createConnection().query(text, params, rowMode)),
    copy: (target, blocks) => store.transaction((connection) => connection.copy(target, blocks)),
    async transaction(work) {
      for (;;) {
        try {
          return await attemptTransaction(work);
        } catch (error) {
          if (!(error instanceof LockBusyError)) throw error;
          await error.released;
        }
      }
    },
  };

  return {
    ...store,
    isBusy: () => sessionLock.isLocked && session.isAdvancing(),
    close() {
      const closeSession = async () => {
        reopenAt = Infinity;
        return session.close();
      };
      return withSessionLock(closeSession).finally(unlock);
    },
  };
}
