import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { formatCsv, useEngine } from "../../support/engine.ts";
import { createWorkbook } from "../../support/sources/workbook.ts";
import { createBytesInput, createReference, duckdb } from "../../support/sources.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

const { check } = useEngine();

const listFailures = async (ruleset, data) =>
  (await check(ruleset, data)).findings.map(({ rule, rows }) => `${rule} ${rows}`.trim()).sort();

async function writeParquet(name, select, options = "") {
  const path = join(testDirectory, name);
  mkdirSync(dirname(path), { recursive: true });
  await duckdb.run(`COPY (${select}) TO '${path}' (FORMAT parquet${options})`);
  return { kind: "file", path };
}

const RECORDS = [
  { id: 1, buyer: { Age: 30, "geo.zip": "12345", home: { state: "OR" } }, tags: ["new"], items: [{ qty: 1 }] },
  { id: 2, buyer: { Age: -1, "geo.zip": "1", home: { state: "XX" } }, tags: ["new", "nwe"], items: [{ qty: -2 }] },
  { id: 3, buyer: null, tags: [], items: null },
];
const RULESET = {
  columns: {
    id: { type: "integer" },
    age: { path: "buyer.age", type: "integer", min: 0 },
    zip: { path: "buyer.geo.zip", length: 5 },
    "buyer.home.state": { in: ["OR"] },
    first_tag: { path: "tags.0", required: true },
  },
  tables: {
    tags: { each: "tags", columns: { value: { in: ["new"] } } },
    items: { each: "items", columns: { qty: { type: "integer", min: 0 } } },
  },
};
const NDJSON = RECORDS.map((record) => JSON.stringify(record)).join("\n");
const CELLS = [
  Object.keys(RECORDS[0]),
  ...RECORDS.map((record) => Object.values(record).map((value) => (value === null ? "" : JSON.stringify(value)))),
];

describe("nested data", () => {
  test.each([
    ["NDJSON", () => createBytesInput(NDJSON, { format: "ndjson" })],
    ["CSV in memory", () => formatCsv(CELLS)],
    ["a workbook", () => createBytesInput(createWorkbook({ Orders: CELLS }))],
    [
      "JSON whose strings contain JSON",
      () => {
        const records = CELLS.slice(1).map((cells) => CELLS[0].map((name, index) => [name, cells[index] || null]));
        return createBytesInput(JSON.stringify(records.map(Object.fromEntries)), { format: "json" });
      },
    ],
    [
      "a CSV file",
      () => {
        writeFileSync(join(testDirectory, "orders.csv"), formatCsv(CELLS));
        return { kind: "file", path: join(testDirectory, "orders.csv") };
      },
    ],
    [
      "Parquet structs and lists",
      () => {
        writeFileSync(join(testDirectory, "orders.ndjson"), NDJSON);
        return writeParquet("orders.parquet", `FROM read_ndjson('${join(testDirectory, "orders.ndjson")}')`);
      },
    ],
  ])("gives the same findings in %s", async (_, createInput) => {
    expect(await listFailures(RULESET, await createInput())).toEqual([
      "age.min 2",
      "buyer.home.state.in 2",
      "first_tag.required 3",
      "items.qty.min 2",
      "tags.value.in 2",
      "zip.length 2",
    ]);
  });

  const ageRuleset = { columns: { age: { path: "buyer.age", optional: true, type: "integer", min: 0 } } };

  test("a cell with invalid JSON or a repeated key makes its row unreadable", async () => {
    const cells = ['{"age": 1}', "{'age': -1}", '{"age": -1, "age": 1}', '{"age": -1'];
    const data = formatCsv([["buyer"], ...cells.map((cell) => [cell])]);
    expect(await listFailures(ageRuleset, data)).toEqual(["dataset.shape 2", "dataset.shape 3", "dataset.shape 4"]);
  });

  test("a path into a column of plain text is reported, even if it is optional", async () => {
    expect(await listFailures(ageRuleset, "buyer\nAnn\n")).toEqual(["age.present"]);
  });

  test("a path matches a flattened column", async () => {
    expect(await listFailures(ageRuleset, "id,buyer.age\n1,-1\n")).toEqual(["age.min 1"]);
  });

  test("scalars are not items of a table that reads other columns", async () => {
    const data = createBytesInput('{"items":[{"qty":1}]}\n{"items":[5]}', { format: "ndjson" });
    expect(await listFailures({ tables: { items: RULESET.tables.items } }, data)).toEqual(["dataset.shape 2"]);
  });

  test("a dotted name inside a sensitive column is masked", async () => {
    const ruleset = { columns: { buyer: { sensitive: true }, "buyer.tin": { length: 9 } } };
    const { findings } = await check(ruleset, formatCsv([["buyer"], ['{"tin": "4711081"}']]));
    expect(findings).toHaveLength(1);
    expect(JSON.stringify(findings)).not.toContain("4711081");
  });
});

test("an INT96 timestamp is an instant in UTC, also inside a struct", async () => {
  const select = "SELECT TIMESTAMP '2026-01-10 12:00' AS sent, {sent: sent} AS event";
  const data = await writeParquet("int96.parquet", select, ", write_timestamp_as_int96 true");
  const column = { type: "timestamp", min: "2026-01-10T12:00:00Z", max: "2026-01-10T12:00:00Z" };
  const ruleset = { input: { timezone: "Asia/Tokyo" }, columns: { sent: column, "event.sent": column } };
  expect(await listFailures(ruleset, data)).toEqual([]);
});

describe("Hive partitions", () => {
  const ruleset = {
    columns: { id: { type: "integer" }, month: { type: "integer" }, region: { required: true, in: ["eu/west"] } },
    rules: [{ id: "early", assert: "month <= 9" }],
  };
  const directories = ["region=eu%2Fwest/month=10", "region=__HIVE_DEFAULT_PARTITION__/month=9", "region=us/month=9"];

  test.each(["parquet", "csv", "ndjson"])("are columns of %s files", async (format) => {
    for (const directory of directories) {
      const path = join(testDirectory, format, directory, `part-0.${format}`);
      mkdirSync(dirname(path), { recursive: true });
      await duckdb.run(`COPY (SELECT 1 AS id) TO '${path}' (FORMAT ${format.replace("nd", "")})`);
    }
    const source = createReference(`file://${testDirectory}`, { path: `${format}/` });
    expect(await listFailures(ruleset, source)).toEqual(["early 2", "region.in 3", "region.required 1"]);
  });
});
