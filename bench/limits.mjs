// Sends each input dimension at a tenth of its limit and at its limit, while polling the service's health.
//   node bench/limits.mjs [NAME …]     NAME is any part of a dimension's name
import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createLimitCases, PLAIN, readStatedLimits } from "../test/support/safety/limit-cases.ts";
import { pollDuring } from "./limits/probe.mjs";
import { createWorkloads } from "./limits/workloads.mjs";
import { spawnService } from "./support/service.mjs";

const MAX_WAIT_MS = 1000;
const SCALE = 10;
const REQUEST_TIMEOUT_MS = 1_800_000;
/** Each of these takes minutes, so it runs only when it is named. */
const LONG_DIMENSIONS = ["Findings in a run", "Findings on each side of a trial", "Anomalies stored and acknowledged"];

using directory = mkdtempDisposableSync(join(tmpdir(), "assay-bench-limits-"));
const env = {
  ASSAY_DATA_DIR: join(directory.path, "data"),
  ASSAY_CONNECTION_DROP: pathToFileURL(directory.path).href,
  ASSAY_WAIT_SECONDS: String(REQUEST_TIMEOUT_MS / 1000),
  ASSAY_RUN_SECONDS: String(REQUEST_TIMEOUT_MS / 1000),
};
let service;

/** Ignores the `prefer` header of a case, so that the response marks the end of the work. */
async function send(method, path, content) {
  const headers = { "content-type": content?.constructor === Object ? "application/json" : "text/plain" };
  let body = content;
  if (content instanceof FormData) {
    const encoded = new Response(content);
    headers["content-type"] = encoded.headers.get("content-type");
    body = await encoded.text();
  }
  return service.call(method, path, body, headers).then(
    () => ({ status: 200 }),
    (error) => ({ status: 500, text: error.message.slice(-300) }),
  );
}

/** Each dimension gets a new process, so that its peak memory is its own. */
async function measureDimension({ limit, slack = 0, attempt, probePath = "/healthz" }) {
  service = await spawnService(env);
  const measureSize = async (size) => {
    const measured = await service.measure(() => attempt(size));
    if (measured.result.status >= 300) throw new Error(`At ${size}: ${measured.result.text}`);
    return measured;
  };
  try {
    await send("PUT", "/v1/rulesets/plain", PLAIN);
    const largestSize = limit - slack;
    const baselineSize =
      Number.isInteger(largestSize) && limit > 2 ? Math.ceil(largestSize / SCALE) : largestSize / SCALE;
    // A warm-up loads code and starts child processes. It has another size, so that no cache serves the next attempt.
    await measureSize(Number.isInteger(baselineSize) ? Math.ceil(baselineSize / SCALE) : baselineSize / SCALE);
    const baseline = await measureSize(baselineSize);
    return { baseline, largest: await pollDuring(service, probePath, () => measureSize(largestSize)) };
  } finally {
    await service.stop();
  }
}

const cases = createLimitCases(send, directory.path);
const allDimensions = [
  ...readStatedLimits().map((stated) => ({ ...stated, ...cases[stated.name] })),
  ...Object.entries(createWorkloads(send)).map(([name, workload]) => ({ name, ...workload })),
];
const patterns = process.argv.slice(2).map((pattern) => pattern.toLowerCase());
const dimensions = allDimensions.filter(({ name }) =>
  patterns.length > 0
    ? patterns.some((pattern) => name.toLowerCase().includes(pattern))
    : !LONG_DIMENSIONS.includes(name),
);
if (dimensions.length === 0) {
  throw new Error(`No dimension matches "${patterns}". They are:\n${allDimensions.map(({ name }) => name).join("\n")}`);
}

const printRow = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const formatGrowth = (from, to, digits) =>
  `${from.toFixed(digits)} → ${to.toFixed(digits)} (×${(to / from).toFixed(1)})`;

printRow("Dimension", "Size", "Longest wait, ms", "Its CPU, ms", "Seconds", "Peak MB", "Missed targets");
printRow(...Array(7).fill("---"));
for (const dimension of dimensions) {
  const size = dimension.limit.toLocaleString("en-US");
  try {
    const { baseline, largest } = await measureDimension(dimension);
    const missed = Object.entries({
      wait: largest.longestWaitMs >= MAX_WAIT_MS,
      status: largest.failureCount > 0,
      time: largest.seconds > SCALE * baseline.seconds,
      memory: largest.peakMegabytes > SCALE * baseline.peakMegabytes,
    }).flatMap(([target, isMissed]) => (isMissed ? [target] : []));
    printRow(
      dimension.name,
      size,
      Math.round(largest.longestWaitMs),
      Math.round(largest.longestCpuMs),
      formatGrowth(baseline.seconds, largest.seconds, 2),
      formatGrowth(baseline.peakMegabytes, largest.peakMegabytes, 0),
      missed.join(", "),
    );
    if (missed.length > 0) process.exitCode = 1;
  } catch (error) {
    printRow(dimension.name, size, "", "", "", "", error.message);
    process.exitCode = 1;
  }
}
