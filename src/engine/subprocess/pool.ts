// Child processes for runs that need files, and for runs and tasks that could take much time or memory.
import { type ChildProcess, fork } from "node:child_process";
import { existsSync } from "node:fs";
import { mkdir, mkdtemp, realpath, rm } from "node:fs/promises";
import { getPriority, setPriority } from "node:os";
import { join } from "node:path";
import { AssayError } from "../../lib/errors.ts";
import { packagePath } from "../../lib/paths.ts";
import { MAX_WAITING_RUNS, Semaphore } from "../../lib/semaphore.ts";
import type { FindingChunk } from "../../model/finding-chunks.ts";
import type { Library } from "../../model/outline.ts";
import { trimCache } from "../backends/duckdb/cache/directory.ts";
import type { SandboxOptions } from "../backends/duckdb/instance.ts";
import type { CheckJob, CheckOptions, CheckResult, EngineSettings } from "../job.ts";
import type { Profile, ProfileJob } from "../profile-job.ts";
import { type ChildResponse, type LibraryResult, PRELOAD_FLAG, type Request } from "./protocol.ts";
import type { Task, TaskName, TaskResult } from "./tasks.ts";

/** A child whose RSS exceeds this is replaced, which is the only reliable way to release its memory. */
const MAX_IDLE_MEGABYTES = 600;
/** Gives a child about half the default CPU share. With much less, a run starves on a busy host. */
const NICENESS = 3;

/** Tasks and ruleset tests that run at once. They have their own slots, so they never wait for a long run. */
const TASK_SLOTS = 4;
const TASK_TIMEOUT_SECONDS = 300;
const TEST_TIMEOUT_SECONDS = 30;

/** The time that a child has to cancel its Trino queries before it is killed. */
const GRACE_MS = 2000;

async function terminateChild(child: ChildProcess): Promise<void> {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.ref();
  const timer = setTimeout(() => child.kill("SIGKILL"), GRACE_MS);
  await new Promise((resolve) => child.once("exit", resolve).kill("SIGTERM"));
  clearTimeout(timer);
}

function sendRequest<Type extends ChildResponse["type"]>(
  child: ChildProcess,
  request: Request,
  signal?: AbortSignal,
  onEvent?: (response: ChildResponse) => void | Promise<void>,
): Promise<ChildResponse & { type: Type }> {
  return new Promise((resolve, reject) => {
    const finish = (callback: () => void): void => {
      child.off("message", onMessage).off("exit", onExit);
      signal?.removeEventListener("abort", onAbort);
      callback();
    };
    const onMessage = (response: ChildResponse): void => {
      if (response.type === "progress" || response.type === "chunk") onEvent?.(response);
      else if (response.type === "library call") onEvent?.(response)?.catch((error) => finish(() => reject(error)));
      else if (response.type === "failed")
        finish(() => reject(new AssayError(response.code, response.message, response.details)));
      else finish(() => resolve(response as ChildResponse & { type: Type }));
    };
    const onExit = (): void =>
      finish(() =>
        reject(new AssayError("unavailable", "The process that checked this run ended, perhaps for lack of memory.")),
      );
    const onAbort = (): void => finish(() => reject(signal?.reason));
    child.on("message", onMessage).on("exit", onExit);
    signal?.addEventListener("abort", onAbort);
    if (signal?.aborted) onAbort();
    else child.send(request, (error) => error && onExit());
  });
}

interface WorkerLease {
  worker: ChildProcess;
  sandbox: SandboxOptions;
  /** Aborted by the caller or the time limit. */
  abortSignal: AbortSignal;
  release(): Promise<void>;
}

/** A kind of work, with its concurrency limit and timeout. */
interface WorkClass {
  name: string;
  slots: Semaphore;
  timeoutSeconds: number;
}

export class ChildPool {
  readonly #settings: EngineSettings;
  readonly #workClasses: Record<"run" | "test" | "task", WorkClass>;
  readonly #idle: ChildProcess[] = [];
  readonly #all = new Set<ChildProcess>();
  readonly #cacheDirectory: string | undefined;
  #isClosed = false;

  constructor(settings: EngineSettings) {
    this.#settings = settings;
    const { maxLargeRuns, timeLimitSeconds } = settings;
    const slots = new Semaphore(TASK_SLOTS, MAX_WAITING_RUNS);
    this.#workClasses = {
      run: { name: "run", slots: new Semaphore(maxLargeRuns, MAX_WAITING_RUNS), timeoutSeconds: timeLimitSeconds },
      test: { name: "run", slots, timeoutSeconds: Math.min(TEST_TIMEOUT_SECONDS, timeLimitSeconds) },
      task: { name: "document", slots, timeoutSeconds: TASK_TIMEOUT_SECONDS },
    };
    this.#cacheDirectory = settings.cache?.megabytes ? settings.cache.directory : undefined;
    // This host has checked a directory before, and starting a child takes longer than a re-run.
    if (this.#cacheDirectory && existsSync(this.#cacheDirectory)) this.#markIdle(this.#spawnChild([PRELOAD_FLAG]));
  }

  async trimCache(): Promise<void> {
    const { cache } = this.#settings;
    if (cache) await trimCache(cache.directory, cache.megabytes);
  }

  #spawnChild(args: string[] = []): ChildProcess {
    const child = fork(packagePath("dist/subprocess.js"), args, {
      serialization: "advanced",
      execArgv: ["--max-semi-space-size=16"],
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    // Small runs and interactive requests take priority, even when a large run uses every core.
    if (child.pid) setPriority(child.pid, Math.max(getPriority(), NICENESS));
    this.#all.add(child);
    return child.on("error", () => undefined).on("exit", () => this.#all.delete(child));
  }

  #markIdle(child: ChildProcess): void {
    child.unref();
    child.channel?.unref();
    this.#idle.push(child);
  }

  #acquireChild(): ChildProcess {
    const child = this.#idle.pop() ?? this.#spawnChild();
    if (!child.connected) return this.#acquireChild();
    child.ref();
    child.channel?.ref();
    return child;
  }

  async #release(
    slots: Semaphore,
    child: ChildProcess | undefined,
    workDirectory: string | undefined,
    isReusable: boolean,
  ): Promise<void> {
    try {
      const closed =
        child && isReusable ? await sendRequest<"closed">(child, { type: "close" }).catch(() => undefined) : undefined;
      if (child && closed && closed.megabytes < MAX_IDLE_MEGABYTES) this.#markIdle(child);
      else if (child) {
        await terminateChild(child);
        if (!this.#isClosed) this.#markIdle(this.#spawnChild());
      }
      if (workDirectory) await rm(workDirectory, { recursive: true, force: true });
    } finally {
      slots.release();
    }
  }

  /** Unless it throws, `work` must release the child. */
  async #withWorker<Result>(
    { name, slots, timeoutSeconds }: WorkClass,
    signal: AbortSignal | undefined,
    work: (lease: WorkerLease) => Promise<Result>,
  ): Promise<Result> {
    const { scratchDirectory, memoryLimitMegabytes } = this.#settings;
    await slots.acquire(signal);
    const limit = new AbortController();
    const timer = setTimeout(
      () =>
        limit.abort(
          new AssayError("limit_reached", `The ${name} took longer than its limit of ${timeoutSeconds} seconds.`),
        ),
      timeoutSeconds * 1000,
    );
    const cancel = (): void => limit.abort(signal?.reason);
    signal?.addEventListener("abort", cancel);
    let child: ChildProcess | undefined;
    let workDirectory: string | undefined;
    try {
      const worker = this.#acquireChild();
      child = worker;
      await mkdir(scratchDirectory, { recursive: true, mode: 0o700 });
      workDirectory = await realpath(await mkdtemp(join(scratchDirectory, "run-")));
      const release = (): Promise<void> => this.#release(slots, worker, workDirectory, true);
      const sandbox = { workDirectory, memoryLimitMegabytes, cacheDirectory: this.#cacheDirectory };
      return await work({ worker, sandbox, abortSignal: limit.signal, release });
    } catch (error) {
      const isExpectedError =
        error instanceof AssayError &&
        !limit.signal.aborted &&
        !["limit_reached", "internal", "unavailable"].includes(error.code);
      await this.#release(slots, child, workDirectory, isExpectedError);
      throw error;
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
    }
  }

  check(job: CheckJob, { signal, onProgress, isRulesetTest }: CheckOptions): Promise<CheckResult> {
    return this.#withWorker(
      this.#workClasses[isRulesetTest ? "test" : "run"],
      signal,
      async ({ worker, sandbox, abortSignal, release }) => {
        const chunks: FindingChunk[] = [];
        const { summary } = await sendRequest<"checked">(
          worker,
          { type: "check", job, sandbox },
          abortSignal,
          (response) => {
            if (response.type === "chunk") chunks.push(response.chunk);
            else if (response.type === "progress") onProgress?.(response.progress);
          },
        );
        let released: Promise<void> | undefined;
        const assertOpen = (): void => {
          if (released) throw new AssayError("unavailable", "The run's rows were released before they were inspected.");
        };
        return {
          summary,
          chunks,
          async *rowSubjects() {
            for (let restart = true; ; restart = false) {
              const { subjects } = await sendRequest<"subjects">(worker, { type: "next subjects", restart });
              if (!subjects) return;
              yield subjects;
            }
          },
          async listBlockedSubjects(ruleId) {
            assertOpen();
            return (await sendRequest<"subjects">(worker, { type: "list blocked", ruleId })).subjects ?? [];
          },
          async inspectAnomalies(requests) {
            assertOpen();
            return (await sendRequest<"inspected">(worker, { type: "inspect", requests })).results;
          },
          close: () => {
            released ??= release();
            return released;
          },
        };
      },
    );
  }

  profile(job: ProfileJob, { signal }: CheckOptions): Promise<Profile> {
    return this.#withWorker(this.#workClasses.run, signal, async ({ worker, sandbox, abortSignal, release }) => {
      const { profile } = await sendRequest<"profiled">(worker, { type: "profile", job, sandbox }, abortSignal);
      await release();
      return profile;
    });
  }

  runTask<Name extends TaskName>(task: Task<Name>, library: Library, signal?: AbortSignal): Promise<TaskResult<Name>> {
    return this.#withWorker(this.#workClasses.task, signal, async ({ worker, abortSignal, release }) => {
      const { result } = await sendRequest<"task result">(worker, { type: "task", task }, abortSignal, async (call) => {
        if (call.type !== "library call") return;
        const value = await library[call.method](call.argument as never);
        worker.send({ type: "library result", callId: call.callId, value } satisfies LibraryResult);
      });
      await release();
      return result as TaskResult<Name>;
    });
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([...this.#all].map(terminateChild));
  }
}
