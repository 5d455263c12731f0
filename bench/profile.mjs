// Times a profile with its draft, on a small and a large CSV file in which 2% of the rows have a wrong cell.
//   node bench/profile.mjs [ROWS=1000000] [REPEATS=3]
import assert from "node:assert/strict";
import { createReadStream } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buildRandomSql, buildRowsSql, copyQueryToFile, writeOnce } from "./support/generate.mjs";
import { getMedian } from "./support/median.mjs";
import { spawnService } from "./support/service.mjs";

const [largeRowCount = 1_000_000, repeatCount = 3] = process.argv.slice(2).map(Number);
const store = buildRandomSql(1, 100);
const columns = {
  id: "n",
  code: `'AK-' || (100000 + ${buildRandomSql(2, 900_000)})`,
  status: `['shipped', 'pending', 'returned'][1 + ${buildRandomSql(3, 3)}]`,
  amount: `${buildRandomSql(4, 50_000)} / 100`,
  placed: `DATE '2024-01-01' + ${buildRandomSql(5, 700)}`,
  store,
  town: `translate(left(md5(${store}::VARCHAR), 9), '0123456789', 'ghiklmnopr')`,
  weight: `${buildRandomSql(6, 150)} || ' kg'`,
};
const corruptions = [
  ["code", "'AK' || n"],
  ["status", "'shiped'"],
  ["amount", "999999"],
  ["town", "'N/A'"],
];

await using stack = new AsyncDisposableStack();
const service = stack.adopt(await spawnService({ ASSAY_EXAMPLES: "true" }), (started) => started.stop());
for (const [rows, repeats] of [
  [1000, 5],
  [largeRowCount, repeatCount],
]) {
  const path = join(tmpdir(), `assay-bench-profile-${rows}.csv`);
  const query = buildRowsSql(columns, corruptions, { rows, invalidFraction: 0.02 });
  await writeOnce(path, (partialPath) => copyQueryToFile(query, partialPath, "FORMAT csv"));
  const measurements = [];
  while (measurements.length < repeats)
    measurements.push(await service.measure(() => service.call("POST", "/v1/profiles", createReadStream(path))));
  assert.equal(measurements[0].result.rowCount, rows);
  const seconds = getMedian(measurements.map((measurement) => measurement.seconds));
  const megabytes = Math.max(...measurements.map(({ peakMegabytes }) => peakMegabytes));
  console.log(`${rows} rows: ${seconds.toFixed(2)} s, at most ${Math.round(megabytes)} MB`);
}
