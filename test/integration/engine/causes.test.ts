import { mkdtempSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { generateScenario, RULESET } from "../../../bench/causes/scenarios.mjs";
import { useEngine } from "../../support/engine.ts";

const { check, scratchDirectory } = useEngine();
const buildCsv = (rowCount, buildRow) => {
  const rows = Array.from({ length: rowCount }, (_, index) => ({ id: index + 1, ...buildRow(index) }));
  return [Object.keys(rows[0]), ...rows.map(Object.values)].map((cells) => `${cells.join(",")}\n`).join("");
};
const findRule = ({ rules }, id) => rules.find((rule) => rule.id === id);
const listSegments = (result, id) => findRule(result, id).causes.map(({ segment }) => segment);
const COLUMNS = { id: { unique: true }, store: {}, amount: { type: "integer", min: 0 } };

describe.each([
  ["in memory", false],
  ["in a child process", true],
])("%s", (_name, isolated) => {
  const checkRows = (ruleset, rowCount, buildRow, options = {}) =>
    check({ key: ["id"], columns: COLUMNS, ...ruleset }, buildCsv(rowCount, buildRow), { isolated, ...options });

  test.each([0, 1, 2])("a planted cause of %i columns is the only one", async (columnCount) => {
    const { segment, csv } = generateScenario({ seed: 1, columnCount, rowCount: 3000 });
    expect(listSegments(await check(RULESET, csv, { isolated }), "amount.min")).toEqual(segment ? [segment] : []);
  });

  test("ratios exclude skipped rows, and the common value is apart from the causes", async () => {
    const result = await checkRows({}, 400, (index) => ({
      store: index < 50 ? "" : `s${index % 7}`,
      amount: index < 30 ? "N/A" : index < 40 ? `x${index}` : index < 59 ? -1 : 1,
    }));
    expect(findRule(result, "amount.type")).toMatchObject({
      causes: [{ segment: { store: null }, failingRatio: 1, passingRatio: 0.02778 }],
      commonValue: { values: { amount: "N/A" }, count: 30, sampleSize: 40 },
    });
    expect(findRule(result, "amount.min")).toMatchObject({ failed: 19 });
    expect(findRule(result, "amount.min")).not.toHaveProperty("causes");
  });

  test("different values can have a common correction", async () => {
    const columns = { id: {}, state: { in: ["Ohio", "Iowa"] } };
    const result = await checkRows({ columns }, 90, (index) => ({ state: ["ohio", "OHIO", "Iowa"][index % 3] }));
    const { causes, commonValue, commonCorrection } = findRule(result, "state.in");
    expect([causes, commonValue]).toEqual([[], undefined]);
    expect(commonCorrection).toEqual({ values: { state: "Ohio" }, count: 60, sampleSize: 60 });
  });

  test("neither a sensitive column nor a copy of its cell is reported", async () => {
    const columns = { ...COLUMNS, patient: { sensitive: true } };
    const result = await checkRows({ columns }, 200, (index) => {
      const patient = index < 40 ? "Ingrid Holm" : `Patient ${index}`;
      return { patient, store: `ward of ${patient}`, amount: index < 40 ? patient : 1 };
    });
    expect(findRule(result, "amount.type").causes).toEqual([]);
    expect(JSON.stringify(result.rules)).not.toContain("Ingrid");
  });

  test("segment_by adds an undeclared column, and a joined table adds its declared ones", async () => {
    const ruleset = {
      segment_by: ["batch"],
      tables: { stores: { on: ["store"], columns: { store: {}, region: {} } } },
      rules: [{ id: "large", assert: "amount < 100" }],
    };
    const stores = buildCsv(60, (index) => ({ store: `s${index}`, region: index < 20 ? "West" : "East" }));
    const buildRow = (index) => ({
      store: `s${index % 60}`,
      batch: `b${index % 7}`,
      amount: index % 7 === 3 ? -1 : index % 60 < 20 ? 500 : 1,
    });
    const result = await checkRows(ruleset, 420, buildRow, { tables: { stores } });
    expect(listSegments(result, "amount.min")).toEqual([{ batch: "b3" }]);
    expect(listSegments(result, "large")).toEqual([{ "stores.region": "West" }]);
  });

  test("duplicates have a cause, but the rows of one failing group are one observation", async () => {
    const columns = { ...COLUMNS, region: {} };
    const rules = [{ id: "total", aggregate: "sum(amount) > 0", by: ["store"] }];
    const result = await checkRows({ columns, rules }, 400, (index) => ({
      id: index % 10 === 5 ? `d${Math.floor(index / 20)}` : index,
      store: `s${index % 10}`,
      region: `r${index % 5}`,
      amount: index % 10 === 3 ? 0 : 1,
    }));
    expect(listSegments(result, "id.unique")).toEqual([{ store: "s5" }]);
    expect(findRule(result, "total")).toMatchObject({ failed: 40, causes: [] });
  });

  test("an item's cause can be in the item or in its record", async () => {
    const items = { each: "items", columns: { kind: {}, qty: { type: "integer", min: 1, max: 9 } } };
    const records = Array.from({ length: 200 }, (_, id) => ({
      id,
      store: `s${id % 5}`,
      items: [0, 1].map((item) => ({
        kind: `k${(id + item) % 7}`,
        qty: (id + item) % 7 === 2 ? 0 : id % 5 === 1 ? 10 : 1,
      })),
    }));
    const ruleset = { key: ["id"], input: { format: "json" }, columns: { id: {}, store: {} }, tables: { items } };
    const result = await check(ruleset, JSON.stringify(records), { isolated });
    expect(listSegments(result, "items.qty.min")).toEqual([{ "items.kind": "k2" }]);
    expect(listSegments(result, "items.qty.max")).toEqual([{ store: "s1" }]);
  });

  test("the period of event_time is a candidate", async () => {
    const ruleset = { columns: { ...COLUMNS, at: { type: "timestamp" } }, monitor: { event_time: "at" } };
    const result = await checkRows(ruleset, 200, (index) => ({
      store: "s",
      at: new Date(Date.UTC(2026, 1, 1 + (index % 5), 0, index)).toISOString(),
      amount: index % 5 === 2 ? -1 : 1,
    }));
    expect(listSegments(result, "amount.min")).toEqual([{ period: "2026-02-03" }]);
  });
});

test("a directory that is large enough to be sampled names a file, a rare value and the source of duplicates", async () => {
  const path = mkdtempSync(join(scratchDirectory, "files-"));
  for (const file of [0, 1, 2]) {
    const buildRow = (index) => ({
      id: index % 100 === 9 ? `d${file}-${Math.floor(index / 200)}` : `${file}-${index}`,
      store: index % 1000 === 1 ? "rare" : `s${index % 100}`,
      amount: index % 1000 === 1 ? -1 : file === 1 && index % 97 === 0 ? "x" : 1,
      padding: "p".repeat(150),
    });
    writeFileSync(join(path, `${file}.csv`), buildCsv(20_000, buildRow));
  }
  const reference = { connection: "here", path: basename(path) };
  const source = { kind: "reference", reference, connectionUrl: pathToFileURL(scratchDirectory).href };
  const result = await check({ key: ["id"], columns: COLUMNS }, source);
  expect(findRule(result, "amount.min").causes).toEqual([
    { segment: { store: "rare" }, failingRatio: 1, passingRatio: 0 },
  ]);
  expect(listSegments(result, "amount.type")).toEqual([{ file: expect.stringMatching(/1\.csv$/) }]);
  expect(listSegments(result, "id.unique")).toEqual([{ store: "s9" }]);
});
