// Measures dry runs of the same rows as nested data, compressed files, fixed width and local times.
//   node bench/readers.mjs [--rows 500000] [--rounds 3] [WORKLOAD…]
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { DuckDBInstance } from "@duckdb/node-api";
import { spawnService } from "./support/service.mjs";

const options = { rows: { type: "string", default: "500000" }, rounds: { type: "string", default: "3" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const QTY = { type: "integer", min: 0 };
const LINES = "FORMAT csv, HEADER false";
const NESTED = { columns: { qty: { path: "item.qty", ...QTY } } };
const ITEMS = { tables: { items: { each: "items", columns: { qty: QTY } } } };
const FIXED = { columns: { town: { at: [1, 8] }, qty: { at: [9, 6], ...QTY } } };
const FIXED_LINE = "'Bonn    ' || lpad(qty::VARCHAR, 6, ' ')";
const LOCAL_TIME = "TIMESTAMP '2024-04-01' + to_seconds(qty * 86) AS at";

/** Each workload has its columns, its `COPY` options and its ruleset. */
const WORKLOADS = {
  csv: ["id, qty", "FORMAT csv", { columns: { qty: QTY } }],
  zstandard: ["id, qty", "FORMAT csv, COMPRESSION zstd", { columns: { qty: QTY } }],
  accounting: ["id, '$' || qty AS qty", "FORMAT csv", { input: { accounting: true }, columns: { qty: QTY } }],
  "local-times": [
    LOCAL_TIME,
    "FORMAT csv",
    { input: { timezone: "Europe/Berlin" }, columns: { at: { type: "timestamp" } } },
  ],
  "parquet-struct": ["id, {qty: qty} AS item", "FORMAT parquet", NESTED],
  "parquet-list": ["id, [{qty: qty}] AS items", "FORMAT parquet", ITEMS],
  "json-cell": ["id, to_json({qty: qty}) AS item", "FORMAT csv", NESTED],
  ndjson: ["id, {qty: qty} AS item", "FORMAT json", { input: { format: "ndjson" }, ...NESTED }],
  fixed: [FIXED_LINE, LINES, { input: { format: "fixed" }, ...FIXED }],
  "fixed-bytes": [FIXED_LINE, LINES, { input: { format: "fixed", widths: "bytes", record_length: 14 }, ...FIXED }],
};

await using directory = await mkdtempDisposable(join(tmpdir(), "assay-bench-"));
const duckdb = await (await DuckDBInstance.create(":memory:")).connect();
const service = await spawnService({ ASSAY_WAIT_SECONDS: "3600" });
try {
  for (const name of positionals.length > 0 ? positionals : Object.keys(WORKLOADS)) {
    const [columns, copyOptions, ruleset] = WORKLOADS[name];
    const path = join(directory.path, name);
    const rows = `SELECT range AS id, range % 1000 AS qty FROM range(${Number(values.rows)})`;
    await duckdb.run(`COPY (SELECT ${columns} FROM (${rows})) TO '${path}' (${copyOptions})`);
    await service.call("PUT", `/v1/rulesets/${name}`, JSON.stringify(ruleset));
    const body = readFileSync(path);
    const seconds = [];
    for (let round = 0; round < Number(values.rounds); round += 1) {
      const measured = await service.measure(() => service.call("POST", `/v1/rulesets/${name}/runs?dryRun=true`, body));
      assert.deepEqual([measured.result.verdict, measured.result.rowCount], ["pass", Number(values.rows)]);
      seconds.push(measured.seconds);
    }
    console.log(`${name}: ${Math.min(...seconds).toFixed(2)} s`);
  }
} finally {
  await service.stop();
}
