// Measures the memory of a process and all its descendants, from Linux's /proc.
import { readdirSync, readFileSync } from "node:fs";

const SAMPLE_MS = 20;

/** Returns `fallback` if `read` throws, because a process can exit between two reads. */
function readOrDefault(fallback, read) {
  try {
    return read();
  } catch {
    return fallback;
  }
}

function listProcessTree(pid) {
  const children = readOrDefault([], () => readdirSync(`/proc/${pid}/task`)).flatMap(
    (task) => readOrDefault("", () => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8")).match(/\d+/g) ?? [],
  );
  return [pid, ...children.flatMap(listProcessTree)];
}

/** Pages that two processes share are counted twice, so the result is an overestimate. */
export function getResidentMegabytes(pid) {
  const kilobytes = listProcessTree(pid).map((member) =>
    Number(readOrDefault("", () => readFileSync(`/proc/${member}/status`, "utf8")).match(/^VmRSS:\s*(\d+)/m)?.[1] ?? 0),
  );
  return Math.round(kilobytes.reduce((sum, size) => sum + size) / 1024);
}

/** Runs `work`, and returns its result, its duration and the process tree's peak sampled memory. */
export async function measureProcess(pid, work) {
  let peakMegabytes = getResidentMegabytes(pid);
  const sampleMemory = () => {
    peakMegabytes = Math.max(peakMegabytes, getResidentMegabytes(pid));
  };
  const timer = setInterval(sampleMemory, SAMPLE_MS);
  const startedAt = performance.now();
  try {
    const result = await work();
    const seconds = (performance.now() - startedAt) / 1000;
    sampleMemory();
    return { result, seconds, peakMegabytes };
  } finally {
    clearInterval(timer);
  }
}
