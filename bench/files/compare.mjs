// Compares file runs over HTTP, with anomalies stored, against Pandera on Polars. Fails if they report different rows.
import { deepStrictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { createReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { getMedian } from "../support/median.mjs";
import { measureProcess } from "../support/memory.mjs";

/** Paging through half a million findings takes longer than the runs, so only the first of them are compared. */
const [MAX_FULLY_COMPARED_FINDINGS, SAMPLED_FINDINGS] = [40_000, 10_000];

export function startPeer() {
  const script = fileURLToPath(new URL("../peers/pandera_polars.py", import.meta.url));
  const child = spawn(process.env.PEER_PYTHON ?? "python3", ["-B", script], { stdio: ["pipe", "pipe", "inherit"] });
  const responses = createInterface(child.stdout)[Symbol.asyncIterator]();
  const check = async (job) => {
    child.stdin.write(`${JSON.stringify(job)}\n`);
    const { result, peakMegabytes } = await measureProcess(child.pid, () => responses.next());
    return { ...JSON.parse(result.value), peakMegabytes };
  };
  return { check, [Symbol.dispose]: () => child.stdin.end() };
}

export async function expectSameRows(service, run, peerRows) {
  const rows = new Set();
  let [cursor, findingCount, lastRow] = ["", 0, 0];
  while (cursor !== null && (run.findingCount <= MAX_FULLY_COMPARED_FINDINGS || findingCount < SAMPLED_FINDINGS)) {
    const page = await service.call("GET", `/v1/runs/${run.id}/anomalies?limit=1000${cursor && `&cursor=${cursor}`}`);
    for (const anomaly of page.items) for (const row of anomaly.rows) rows.add(row);
    [cursor, findingCount, lastRow] = [page.nextCursor, findingCount + page.items.length, page.items.at(-1).rows[0]];
  }
  const isCompared = (row) => cursor === null || row <= lastRow;
  const assayRows = [...rows].filter(isCompared).sort((a, b) => a - b);
  deepStrictEqual(assayRows, peerRows.filter(isCompared), `${run.ruleset}: Assay and Pandera found different rows`);
}

/** Measures `work`, and the highest /healthz latency while it runs. */
async function measureWithHealthProbe(service, work) {
  let slowestMs = 0;
  const timer = setInterval(async () => {
    const start = performance.now();
    await fetch(`${service.url}/healthz`);
    slowestMs = Math.max(slowestMs, performance.now() - start);
  }, 50);
  return { ...(await service.measure(work).finally(() => clearInterval(timer))), slowestMs };
}

/**
 * Writes the data and publishes the ruleset `name`. `service` must have `directory` as its connection `bench`. Returns
 * the data's path, and a function that runs both sides once. From round 1, a re-run has changed data if it can.
 */
export async function prepareWorkload(name, { setUp, isUploaded, isRerun }, { directory, scale, service, peer }) {
  const { path, ruleset, lookups = {}, change } = await setUp(directory, scale);
  const fullPath = join(directory, path);
  const lookupPaths = {};
  for (const [id, text] of Object.entries(lookups)) {
    lookupPaths[id] = join(directory, `${id}.lookup`);
    writeFileSync(lookupPaths[id], text);
    await service.call("PUT", `/v1/lookups/${id}`, text, { "content-type": "text/csv" });
  }
  await service.call("PUT", `/v1/rulesets/${name}`, ruleset);
  const submit = (target, dataset) =>
    isUploaded
      ? target.call(
          "POST",
          `/v1/rulesets/${name}/runs?dataset=${dataset}`,
          createReadStream(fullPath, { highWaterMark: 1 << 20 }),
        )
      : target.call("POST", "/v1/runs", {
          ruleset: name,
          dataset,
          coverage: "full",
          source: { connection: "bench", path },
        });
  async function runRound(round, target = service) {
    if (round > 0) await change?.(round);
    const peerRound = await peer.check({ path: fullPath, ruleset, lookups: lookupPaths });
    const assayRound = await measureWithHealthProbe(target, () =>
      submit(target, isRerun ? "nightly" : `round-${round}`),
    );
    return { assay: assayRound, peer: peerRound };
  }
  return { fullPath, runRound };
}

export function summarizeRounds(rounds) {
  const [assay, peer] = ["assay", "peer"].map((side) => ({
    seconds: getMedian(rounds.map((round) => round[side].seconds)),
    megabytes: Math.max(...rounds.map((round) => round[side].peakMegabytes)),
  }));
  return { assay, peer, speed: peer.seconds / assay.seconds };
}
