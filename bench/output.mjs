// Measures the overhead of flagged output: a run that retains its input, plus the download, against a plain run.
//   node bench/output.mjs [--rows 3000000] [--rounds 3] [csv parquet ndjson fixed xlsx]
import assert from "node:assert/strict";
import { once } from "node:events";
import { createReadStream, readFileSync } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { get } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { finished } from "node:stream/promises";
import { parseArgs } from "node:util";
import { COUNTRIES, writeOrders } from "./orders/generate.mjs";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const options = { rows: { type: "string", default: "3000000" }, rounds: { type: "string", default: "3" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const formats = positionals.length > 0 ? positionals : ["csv", "parquet", "ndjson"];
const rows = Number(values.rows);
const getMedian = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];

const directory = await mkdtemp(join(tmpdir(), "assay-bench-"));
const path = join(directory, "orders.csv");
const postgres = await startPostgres();
const service = await spawnService({ DATABASE_URL: postgres.url, ASSAY_WAIT_SECONDS: "3600" });
const submitRun = (query) =>
  service.call("POST", `/v1/rulesets/orders/runs?coverage=full&${query}`, createReadStream(path));

async function downloadOutput(run, query) {
  const headers = { authorization: `Bearer ${service.key}` };
  const [response] = await once(get(`${service.url}/v1/runs/${run.id}/output?${query}`, { headers }), "response");
  assert.equal(response.statusCode, 200);
  return response;
}

/** Asserts that each output line starts with its input line, and is invalid exactly when the row has a finding. */
async function verifyOutput(run) {
  const failing = new Set();
  for (let cursor = ""; cursor !== null;) {
    const page = await service.call("GET", `/v1/runs/${run.id}/anomalies?limit=1000${cursor && `&cursor=${cursor}`}`);
    for (const row of page.items.flatMap((anomaly) => anomaly.rows)) failing.add(row);
    cursor = page.nextCursor;
  }
  const output = createInterface(await downloadOutput(run, "format=csv"))[Symbol.asyncIterator]();
  let row = 0;
  for await (const line of createInterface(createReadStream(path))) {
    const status = row === 0 ? "_status" : failing.has(row) ? "invalid" : "valid";
    assert.ok((await output.next()).value.startsWith(`${line},${status},`), `row ${row}`);
    row += 1;
  }
  assert.ok((await output.next()).done);
  console.log(`${row - 1} rows come back as they were sent, ${failing.size} of them invalid`);
}

try {
  await writeOrders(path, { rows });
  await service.call("PUT", "/v1/lookups/countries", ["code", ...COUNTRIES].join("\n"));
  await service.call("PUT", "/v1/rulesets/orders", readFileSync(new URL("orders/ruleset.yaml", import.meta.url)));
  await verifyOutput(await submitRun("output"));

  const measurements = {};
  const recordMeasurement = async (name, work) => {
    const measured = await service.measure(work);
    measurements[name] = [...(measurements[name] ?? []), measured];
    return measured.result;
  };
  for (let round = 0; round < Number(values.rounds); round += 1) {
    await recordMeasurement("plain", () => submitRun(""));
    const run = await recordMeasurement("keeping", () => submitRun("output"));
    for (const format of formats)
      await recordMeasurement(format, async () => finished((await downloadOutput(run, `format=${format}`)).resume()));
    await service.call("DELETE", `/v1/runs/${run.id}/output`);
  }

  const getMedianSeconds = (name) => getMedian(measurements[name].map((measured) => measured.seconds));
  const formatMeasurement = (name) =>
    `${getMedianSeconds(name).toFixed(2)} s, ${Math.max(...measurements[name].map((measured) => measured.peakMegabytes))} MB`;
  console.log(
    `a plain run: ${formatMeasurement("plain")}\na run that keeps its output: ${formatMeasurement("keeping")}`,
  );
  for (const format of formats) {
    const overhead = (getMedianSeconds("keeping") + getMedianSeconds(format)) / getMedianSeconds("plain") - 1;
    console.log(
      `${format}: ${formatMeasurement(format)}; in all ${overhead.toFixed(2)} more runs' time (at most 1: ${overhead <= 1 ? "met" : "missed"})`,
    );
  }
} finally {
  await service.stop();
  postgres.stop();
  await rm(directory, { recursive: true });
}
