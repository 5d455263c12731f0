// Times `compare` on two CSV files, over HTTP and not tracked, beside datacompy on Polars.
//   node bench/compare.mjs PYTHON [ROWS=3000000]     PYTHON has the packages datacompy and polars.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { buildRandomSql, buildRowsSql, copyQueryToFile, writeOnce } from "./support/generate.mjs";
import { spawnService } from "./support/service.mjs";

const [python, rowCountText = "3000000"] = process.argv.slice(2);
if (!python) throw new Error("Pass the path of a Python interpreter that has datacompy and polars.");
const rows = Number(rowCountText);
const directory = join(tmpdir(), `assay-bench-compare-${rows}`);
const COLUMNS = {
  id: "n",
  email: "'user' || n || '@example.org'",
  status: `['new', 'paid', 'shipped'][1 + ${buildRandomSql(1, 3)}]`,
  quantity: buildRandomSql(2, 50),
  total: `CAST(${buildRandomSql(3, 100_000)} / 100 AS DECIMAL(9, 2))`,
  ordered: `DATE '2025-01-01' + ${buildRandomSql(4, 365)}`,
};
const CHANGES = [
  ["id", `n + ${rows}`],
  ["email", "NULL"],
  ["status", "'lost'"],
  ["total", "-1.5"],
];
const RULESET = `
key: [id]
source: { connection: first, path: original.csv }
tables:
  copy: { source: { connection: second, path: copy.csv } }
columns: { id: { type: integer }, quantity: { type: integer }, total: { type: decimal }, ordered: { type: date } }
rules:
  - { id: copied, compare: { table: copy } }
`;

mkdirSync(directory, { recursive: true });
const paths = ["original.csv", "copy.csv"].map((name) => join(directory, name));
for (const [index, invalidFraction] of [0, 0.01].entries())
  await writeOnce(paths[index], (path) =>
    copyQueryToFile(buildRowsSql(COLUMNS, CHANGES, { rows, invalidFraction }), path, "FORMAT csv, HEADER"),
  );

const peer = JSON.parse(execFileSync(python, [join(import.meta.dirname, "peers/datacompy_polars.py"), ...paths]));
const url = pathToFileURL(directory).href;
const service = await spawnService({
  ASSAY_CONNECTION_FIRST: url,
  ASSAY_CONNECTION_SECOND: url,
  ASSAY_WAIT_SECONDS: "600",
});
try {
  await service.call("PUT", "/v1/rulesets/orders", RULESET);
  const { result, seconds, peakMegabytes } = await service.measure(() =>
    service.call("POST", "/v1/runs", { ruleset: "orders", dryRun: true }),
  );
  console.log(
    `datacompy ${peer.seconds.toFixed(1)} s, Assay ${seconds.toFixed(1)} s and ${peakMegabytes} MB`,
    result.phasesMs ?? "",
  );
  for (const [name, count] of Object.entries(peer.counts))
    assert.equal(result.rules.find(({ id }) => id === `copied.${name}`).findings, count, name);
  console.log("Both found", peer.counts);
} finally {
  await service.stop();
}
