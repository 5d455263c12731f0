// Polls a probe endpoint on its own thread, so that building a large request body is not counted as a wait.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";

const POLL_INTERVAL_MS = 20;
const POLL_TIMEOUT_MS = 60_000;

/** The CPU time of a process's main thread, from Linux's /proc. */
const getMainThreadCpuMs = (pid) =>
  Number.parseInt(readFileSync(`/proc/${pid}/task/${pid}/schedstat`, "utf8"), 10) / 1e6;

async function pollUntilStopped({ url, pid }) {
  const result = { longestWaitMs: 0, longestCpuMs: 0, failureCount: 0 };
  let isStopped = false;
  parentPort.once("message", () => {
    isStopped = true;
  });
  await fetch(url).then((response) => response.text());
  parentPort.postMessage("ready");
  while (!isStopped) {
    const [startedAt, startCpuMs] = [performance.now(), getMainThreadCpuMs(pid)];
    const response = await fetch(url, { signal: AbortSignal.timeout(POLL_TIMEOUT_MS) }).catch(() => undefined);
    await response?.text();
    if (!response?.ok) result.failureCount += 1;
    result.longestWaitMs = Math.max(result.longestWaitMs, performance.now() - startedAt);
    result.longestCpuMs = Math.max(result.longestCpuMs, getMainThreadCpuMs(pid) - startCpuMs);
    await setTimeout(POLL_INTERVAL_MS);
  }
  parentPort.postMessage(result);
}

/**
 * Polls `path` while `work` runs. `longestCpuMs` is the most CPU time that the server's main thread used during one
 * poll. Unlike `longestWaitMs`, it does not depend on the machine's other load.
 */
export async function pollDuring(service, path, work) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { url: service.url + path, pid: service.pid } });
  try {
    await once(worker, "message");
    const polled = once(worker, "message");
    // It is awaited only after `work`, but rejects at once if the service dies.
    polled.catch(() => undefined);
    const result = await work();
    worker.postMessage("stop");
    return { ...result, ...(await polled)[0] };
  } finally {
    await worker.terminate();
  }
}

if (!isMainThread) await pollUntilStopped(workerData);
