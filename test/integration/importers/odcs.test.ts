import { expect, test } from "vitest";
import { formatCsv } from "../../support/engine.ts";
import { useImports } from "../../support/importers.ts";

const importAndRun = useImports();
const buildContract = (...schema) => ({ apiVersion: "v3.1.0", kind: "DataContract", schema });

/** Each case is a logical type, its options, its valid values, and its invalid values. */
test.each([
  ["string", { pattern: "[A-Z]\\d", minLength: 3 }, ["xA1", ""], ["A1", "abc"]],
  ["string", { pattern: "^[A-Z]\\d$" }, ["A1"], ["xA1"]],
  ["string", { format: "ipv4" }, ["10.0.0.255"], ["10.0.0.256"]],
  ["integer", { format: "u8", exclusiveMinimum: 0 }, ["1", "255"], ["0", "256", "1.5"]],
  ["integer", { minimum: 5, exclusiveMinimum: true }, ["6"], ["5"]],
  ["number", { multipleOf: 0.05 }, ["0.15", "3"], ["0.16"]],
  ["date", { format: "dd.MM.yyyy", maximum: "02.01.2024" }, ["02.01.2024"], ["03.01.2024", "2024-01-01"]],
  ["date", { format: "yyyy-MM-dd'T'HH:mm" }, ["2024-01-01T10:30"], ["2024-01-01"]],
  [
    "timestamp",
    { defaultTimezone: "Asia/Tokyo", maximum: "2024-01-01T00:00:00Z" },
    ["2024-01-01 09:00"],
    ["2024-01-02"],
  ],
  ["time", { format: "HH:mm:ss", minimum: "08:00:00" }, ["08:00:00"], ["07:59:59", "24:00:00"]],
])("%s %j", async (logicalType, logicalTypeOptions, validValues, invalidValues) => {
  const contract = buildContract({ name: "t", properties: [{ name: "value", logicalType, logicalTypeOptions }] });
  const { failed, omitted } = await importAndRun(
    contract,
    formatCsv([["value", "x"], ...[...validValues, ...invalidValues].map((v) => [v, "x"])]),
  );
  expect(omitted).toEqual([]);
  expect(new Set(Object.values(failed).flat())).toEqual(
    new Set(invalidValues.map((_, index) => validValues.length + index + 1)),
  );
});

const CODES = "code,n\nA,1\nA,2\nN/A,3\n,4\nB,5\n";
const invalid = { metric: "invalidValues", arguments: { validValues: ["A", "B"] } };

test.each([
  [{ metric: "nullValues", mustBe: 0 }, "fail", [4]],
  [{ metric: "nullValues", mustBe: 0, severity: "warning" }, "warn", [4]],
  [{ metric: "nullValues", mustBe: 1 }, "pass", undefined],
  [{ metric: "missingValues", arguments: { missingValues: [null, "N/A"] }, mustBeLessThan: 2 }, "fail", [3, 4]],
  [{ ...invalid, mustBeLessOrEqualTo: 20, unit: "percent" }, "warn", [3]],
  [{ ...invalid, mustBeLessThan: 20, unit: "percent" }, "fail", []],
  [{ rule: "validValues", validValues: ["A"] }, "fail", [3, 5]],
  [{ metric: "duplicateValues", mustBe: 0 }, "fail", [1, 2]],
  [{ metric: "duplicateValues", mustBe: 20, unit: "percent" }, "pass", undefined],
  [{ metric: "rowCount", mustBeBetween: [4, 6] }, "pass", undefined],
  [{ metric: "rowCount", mustBeBetween: [5, 6] }, "fail", []],
  [{ type: "sql", query: "SELECT COUNT(*) FROM codes WHERE n > 3 AND {property} <> 'A'", mustBe: 0 }, "fail", [5]],
  [{ type: "sql", query: "SELECT avg(n) FROM {object};", mustBe: 3 }, "pass", undefined],
  [{ type: "sql", query: "SELECT n FROM {object} WHERE n > 9", mustNotBe: 3 }, "fail", []],
])("the quality rule %j", async (rule, verdict, rows) => {
  const properties = [
    { name: "code", quality: [{ id: "rule", ...rule }] },
    { name: "n", logicalType: "integer" },
  ];
  const result = await importAndRun(buildContract({ name: "codes", properties }), CODES);
  expect([result.omitted, result.verdict, result.failed.rule]).toEqual([[], verdict, rows]);
});

test("each object is a ruleset, with its keys, physical names and sensitive columns", async () => {
  const properties = [
    { name: "Order number", physicalName: "no", logicalType: "number", primaryKey: true },
    { name: "buyer", classification: "restricted", relationships: [{ to: "schema/c/properties/i" }] },
  ];
  const customers = { id: "c", name: "customers", properties: [{ id: "i", name: "id", physicalName: "cust_id" }] };
  const { failed, rulesets } = await importAndRun(
    buildContract({ name: "orders", properties }, customers),
    "no,buyer\n9007199254740992,a\n9007199254740993,z\n1,a\n1.0,a\n",
    { tables: { customers: "cust_id\na\n" } },
  );
  expect(failed).toEqual({ "primary-key": [3, 4], "buyer-in-customers": [2] });
  expect(rulesets.map(({ id }) => id)).toEqual(["orders", "customers"]);
  expect(rulesets[0].text).toContain("buyer: { sensitive: true }");
});

test("properties inside objects and arrays are checked", async () => {
  const lines = { logicalType: "object", properties: [{ name: "qty", logicalType: "integer", required: true }] };
  const properties = [
    { name: "buyer", logicalType: "object", logicalTypeOptions: { required: ["name"] } },
    { name: "lines", logicalType: "array", logicalTypeOptions: { maxItems: 1 }, items: lines },
  ];
  const rows = [
    { buyer: { name: "A" }, lines: [{ qty: 1 }] },
    { buyer: null, lines: [{ qty: 1 }, { qty: "x" }] },
    { buyer: { age: 3 }, lines: [{}] },
  ];
  expect((await importAndRun(buildContract({ name: "orders", properties }), rows)).failed).toEqual({
    "buyer_name.required": [3],
    "lines-max-items": [2],
    "lines_items.qty.type": [2],
    "lines_items.qty.required": [3],
  });
});

test("text rules, custom rules, queries of unknown tables and SLA properties are untranslated", async () => {
  const quality = [
    { type: "text", description: "Checked by phone." },
    { type: "custom", engine: "soda", implementation: "" },
    { type: "sql", query: "SELECT count(*) FROM elsewhere", mustBe: 0 },
    { metric: "nullValues" },
    { metric: "nullValues", mustBe: 0 },
  ];
  const contract = buildContract({ name: "t", properties: [{ name: "code", quality }] });
  const { omitted, failed } = await importAndRun({ ...contract, slaProperties: [{ property: "latency" }] }, CODES);
  expect(omitted.sort()).toEqual([
    "slaProperties[0] latency",
    ...[0, 1, 2, 3].map((index) => `t.code.quality[${index}]`),
  ]);
  expect(Object.values(failed)).toEqual([[4]]);
});
