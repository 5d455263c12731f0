// What the scan cache keeps and removes. `rerun.test.ts` compares its results with those of full runs.
import { hash } from "node:crypto";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { DuckDBInstance } from "@duckdb/node-api";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { openScratch } from "../../../src/services/scratch.ts";
import { getComparableResult, useEngine } from "../../support/engine.ts";

const uncachedEngine = useEngine();
const cacheDirectory = join(uncachedEngine.scratchDirectory, "cache");
const cachingEngine = useEngine({ cache: { directory: cacheDirectory, megabytes: 1 } });
const listCacheFiles = () => readdirSync(cacheDirectory).map((name) => join(cacheDirectory, name));
const AMOUNTS = { key: ["id"], columns: { id: { unique: true }, n: { type: "integer", min: 0 } } };
beforeEach(() => rmSync(cacheDirectory, { recursive: true, force: true }));

function createDirectory(files = {}) {
  const path = mkdtempSync(join(uncachedEngine.scratchDirectory, "files-"));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(path, name), content);
  const reference = { connection: "here", path: basename(path) };
  return {
    path,
    source: { kind: "reference", reference, connectionUrl: pathToFileURL(uncachedEngine.scratchDirectory).href },
  };
}

test("an object is downloaded again only if its ETag has changed", async () => {
  const objects = { "1.csv": "id,n\na,10\n", "2.csv": "id,n\nb,-1\n" };
  const getEtag = (key) => `"${hash("md5", objects[key])}"`;
  const downloadedKeys = [];
  const server = createServer(({ url }, response) => {
    const key = url.split("?")[0].slice("/bucket/".length);
    if (objects[key]) {
      downloadedKeys.push(key);
      return response.setHeader("etag", getEtag(key)).end(objects[key]);
    }
    const entries = Object.keys(objects).map(
      (name) => `<Contents><Key>${name}</Key><ETag>${getEtag(name)}</ETag></Contents>`,
    );
    response.end(`<ListBucketResult><IsTruncated>false</IsTruncated>${entries.join("")}</ListBucketResult>`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const connectionUrl = `s3://bucket?endpoint=http://127.0.0.1:${server.address().port}`;
  const checkBucket = async () => {
    const source = { kind: "reference", reference: { connection: "lake", path: "*.csv" }, connectionUrl };
    const { findings } = await cachingEngine.check(AMOUNTS, source);
    return [downloadedKeys.splice(0), findings.map(({ rule, rows }) => `${rule} ${rows}`)];
  };
  expect(await checkBucket()).toEqual([["1.csv", "2.csv"], ["n.min 2"]]);
  objects["1.csv"] = "id,n\nb,10\n";
  expect(await checkBucket()).toEqual([["1.csv"], ["id.unique 1,2", "n.min 2"]]);
});

test("a restart removes the work files, and keeps the cache", async () => {
  const config = { ASSAY_DATA_DIR: createDirectory().path };
  const first = await openScratch(config, true);
  mkdirSync(first.cacheDirectory);
  const second = await openScratch(config, true);
  expect([first.directory, second.cacheDirectory].map((path) => existsSync(path))).toEqual([false, true]);
  await Promise.all([first.close(), second.close()]);
  expect(existsSync(second.cacheDirectory)).toBe(true);
});

test("Parquet's native types are unchanged by the cache", async () => {
  const { path, source } = createDirectory();
  const connection = await (await DuckDBInstance.create()).connect();
  const cells = `${"9".repeat(30)}.25::DECIMAL(38, 2) AS d, 0.1::DOUBLE AS f, DATE '0001-01-01' AS day, TIMESTAMP '2026-01-02 03:04:05.678901' AS t`;
  for (const name of ["a", "b"]) await connection.run(`COPY (SELECT ${cells}) TO '${join(path, name)}.parquet'`);
  const columns = {
    d: { type: "decimal", scale: 2 },
    f: { type: "float" },
    day: { type: "date" },
    t: { type: "timestamp" },
  };
  const ruleset = { columns, rules: [{ id: "once", grain: Object.keys(columns) }] };
  const fullRun = await uncachedEngine.check(ruleset, source);
  expect(fullRun.findings).toMatchObject([{ rows: [1, 2] }]);
  await cachingEngine.check(ruleset, source);
  expect(getComparableResult(await cachingEngine.check(ruleset, source))).toEqual(getComparableResult(fullRun));
});

test("nothing is cached for a ruleset with a sensitive column", async () => {
  const { source } = createDirectory({ "1.csv": "id,n\na,-1\n", "2.csv": "id,n\nb,1\n" });
  await cachingEngine.check({ columns: { ...AMOUNTS.columns, id: { sensitive: true } } }, source);
  expect(readdirSync(uncachedEngine.scratchDirectory)).not.toContain("cache");
});

test("the cache is trimmed by age and size, and a run rescans evicted or truncated files", async () => {
  const { source } = createDirectory({ "1.csv": "id,n\na,-1\n", "2.csv": "id,n\na,1\n" });
  const expected = getComparableResult(await cachingEngine.check(AMOUNTS, source));
  // The names are hashes, so every other file is an arbitrary half.
  const expiredPaths = listCacheFiles().filter((_, index) => index % 2 === 0);
  const nineDaysAgo = new Date(Date.now() - 9 * 86_400_000);
  for (const path of expiredPaths) utimesSync(path, nineDaysAgo, nineDaysAgo);
  await cachingEngine.trimCache();
  expect(expiredPaths.filter((path) => existsSync(path))).toEqual([]);
  expect(getComparableResult(await cachingEngine.check(AMOUNTS, source))).toEqual(expected);
  for (const path of listCacheFiles()) truncateSync(path, statSync(path).size - 1);
  expect(getComparableResult(await cachingEngine.check(AMOUNTS, source))).toEqual(expected);

  const ids = (file) => Array.from({ length: 60_000 }, (_, index) => `${Math.imul(index + file * 1e6, 2654435761)},1`);
  const large = createDirectory(
    Object.fromEntries([1, 2, 3].map((file) => [`${file}.csv`, ["id,n", ...ids(file)].join("\n")])),
  );
  const bytes = () => listCacheFiles().reduce((sum, path) => sum + statSync(path).size, 0);
  await cachingEngine.check(AMOUNTS, large.source);
  expect(bytes()).toBeGreaterThan(2 ** 20);
  await cachingEngine.trimCache();
  expect(bytes()).toBeLessThanOrEqual(2 ** 20);
  expect(bytes()).toBeGreaterThan(0);
});
