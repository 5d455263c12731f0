import { mkdirSync, mkdtempSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { resolveReference } from "../../../src/connectors/connections.ts";
import { expandPattern } from "../../../src/connectors/files/glob.ts";
import { saveFile } from "../../../src/connectors/save.ts";
import { DiskBackend } from "../../../src/engine/backends/duckdb/disk.ts";
import {
  createFileInput,
  createReadSpec,
  createReference,
  readRows,
  readTable,
  readTableRows,
  testDirectory,
} from "../../support/sources.ts";

const root = join(testDirectory, "root");
const url = pathToFileURL(root).href;
const spec = createReadSpec(["part", "qty"]);
for (const [path, text] of Object.entries({
  "stock/2026/a.csv": "part,qty\nnut,1\n",
  "stock/2026/b [1].csv": "Title\nqty;part;bin\n2;rod;B\n",
  "stock/2026/_SUCCESS": "done",
  "stock/2026/.c.csv": "partial",
  "stock/2027/c.ndjson": '{"part":"pin","qty":3}',
  "stock/2027/empty.csv": "",
  "odd/a.csv": "part,qty\nnut,1\n",
  "odd/b.csv": "part\nrod\n",
  "odd/open.txt": 'part,qty\n"nut,1\n',
  "../root-sibling/secret.csv": "part,qty\nsecret,0\n",
})) {
  mkdirSync(dirname(join(root, path)), { recursive: true });
  writeFileSync(join(root, path), text);
}
symlinkSync("stock/2026/a.csv", join(root, "latest.csv"));
symlinkSync("../root-sibling/secret.csv", join(root, "leak.csv"));
symlinkSync("../root-sibling", join(root, "out"));

const read = (path, requestedSpec = spec, params = {}) =>
  readTable(createReference(url, { path }), requestedSpec, params);

test("a file that is rewritten between reading its header and scanning its rows fails the read", async () => {
  writeFileSync(join(root, "changing.tsv"), "part\tqty\nnut\t1\n");
  const table = await read("changing.tsv");
  const workDirectory = mkdtempSync(join(testDirectory, "run-"));
  const backend = await DiskBackend.open({
    workDirectory,
    memoryLimitMegabytes: 128,
    readable: { directories: [root], files: [] },
  });
  await backend.load("unchanged", table, { spec });
  writeFileSync(join(root, "changing.tsv"), "qty\tpart\n");
  await expect(backend.load("changed", table, { spec }).finally(() => backend.close())).rejects.toMatchObject({
    code: "source_unavailable",
    message: expect.stringContaining('"changing.tsv" changed'),
  });
});

test("a Delta table's directory is refused", async () => {
  mkdirSync(join(root, "delta/_delta_log"), { recursive: true });
  for (const name of ["_delta_log/0.json", "a.parquet"]) writeFileSync(join(root, "delta", name), "");
  await expect(read("delta")).rejects.toThrow(/Delta Lake.*Trino/);
});

test.each([
  [{ connection: "drpo", path: "a.csv" }, "invalid_request", 'Did you mean "drop"?'],
  [{ connection: "constructor", path: "a.csv" }, "invalid_request", "no connection"],
  [{ connection: "drop", table: "a" }, "invalid_request", 'takes a "path"'],
  [{ connection: "db", path: "a.csv" }, "invalid_request", 'takes a "table" or a "query"'],
  [{ connection: "db", table: "a", query: "TABLE a" }, "invalid_request", "nothing else"],
  ...["../a.csv", "a/../../b", "a\\..\\b", "/a.csv", "C:\\a.csv", "file:///a.csv", "a\0"].map((path) => [
    { connection: "drop", path },
    "forbidden",
    "relative",
  ]),
])("the reference %j is rejected before any I/O", (reference, code, cause) => {
  expect(() => resolveReference(reference, { drop: url, db: "postgres://127.0.0.1/db" })).toThrow(
    expect.objectContaining({ code, message: expect.stringContaining(cause) }),
  );
});

test("a pattern with many wildcards does not backtrack", async () => {
  const name = "a".repeat(250);
  expect(await expandPattern(`${"*a".repeat(20)}*b`, async () => [name, `${name}b`])).toEqual([`${name}b`]);
});

describe("a directory", () => {
  test.each([
    ["latest.csv", [undefined]],
    ["stock/2026/*.csv", ["stock/2026/a.csv", "stock/2026/b [1].csv"]],
    ["stock/2026/A*.CSV", ["stock/2026/a.csv"]],
    ["stock/$year/", ["stock/2026/a.csv", "stock/2026/b [1].csv"]],
    ["stock/20?7/*.*j*n", ["stock/2027/c.ndjson"]],
    ["stock/2026/* [1].csv", ["stock/2026/b [1].csv"]],
    ["stock/**/a.csv", ["stock/2026/a.csv"]],
  ])("%s matches the expected files", async (path, files) => {
    expect((await read(path, spec, { year: "2026" })).parts.map(({ file }) => file)).toEqual(files);
  });

  test("many files are one table, whatever their order of columns", async () => {
    expect(await readTableRows(await read("stock", { ...spec, everyColumn: true }))).toEqual([
      [2, "nut", "1", null],
      [3, "rod", "2", "B"],
      [1, "pin", "3", null],
    ]);
  });

  test.each([
    ["odd/*.csv", "unreadable_input", '"odd/a.csv" has the column "qty" and "odd/b.csv" does not'],
    ["odd/*.txt", "unreadable_input", 'In "odd/open.txt": A quote opens on line 2'],
    ["none.csv", "source_refused", 'no file at "none.csv"'],
    ["stock/*.csv", "source_refused", "no file"],
    ["leak.csv", "forbidden", "leads out"],
    ["l*.csv", "forbidden", "leads out"],
    ["out/secret.csv", "forbidden", "leads out"],
    ["out/*", "forbidden", "leads out"],
    ["$up/root-sibling/secret.csv", "forbidden", "relative"],
  ])("%s is refused, and the root is not shown", async (path, code, cause) => {
    const error = await readRows(createReference(url, { path }), spec, { up: ".." }).catch((caught) => caught);
    expect(error).toMatchObject({ code, message: expect.stringContaining(cause) });
    expect(error.message).not.toContain(testDirectory);
  });

  test("saves a file atomically, and only when the connection is writable", async () => {
    const connections = { open: `${url}?writable=true`, closed: url };
    const save = (connection, path, from = createFileInput("new").path) =>
      saveFile({ connection, path }, connections, from);
    await save("open", "results/today/a.csv");
    await expect(save("open", "results/today/a.csv", testDirectory)).rejects.toThrow();
    expect(readdirSync(join(root, "results/today"))).toEqual(["a.csv"]);
    expect(readFileSync(join(root, "results/today/a.csv"), "utf8")).toBe("new");
    await expect(save("closed", "b.csv")).rejects.toMatchObject({ code: "forbidden" });
    await expect(save("open", "out/made/b.csv")).rejects.toMatchObject({ code: "forbidden" });
    expect(readdirSync(join(testDirectory, "root-sibling"))).toEqual(["secret.csv"]);
  });
});
