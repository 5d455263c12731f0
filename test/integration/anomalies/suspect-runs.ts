import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, test } from "vitest";
import { applyRetention } from "../../../src/services/anomalies/retention.ts";
import { createTable, service } from "../../support/anomalies/resolution-support.ts";
import { listUnresolvedReasons } from "../../support/anomalies.ts";

const RULES = `
key: [id]
columns:
  id: { type: integer, unique: true }
  status: {}
  age: { type: integer, max: 120 }
`;

/** Rows 1 and 40 violate `age.max`. */
const createRows = (count: number, changes = {}) =>
  Array.from({ length: count }, (_, index) => ({
    id: index + 1,
    status: "active",
    age: index % 39 === 0 ? 200 : 30,
    ...changes,
  }));

const findDrop = (run) => run.anomalies.items.find(({ rule }) => rule === "dataset.volume_drop");
const getDropPath = (...names: string[]) => join(fileURLToPath(service.env.ASSAY_CONNECTION_DROP), ...names);

test("a truncated load warns and resolves only rows that passed, and the next complete load resolves the rest", async () => {
  const table = await createTable(RULES);
  await table.runFull(createRows(60));
  expect((await table.runFull(createRows(11, { age: 30 }), { dryRun: true })).verdict).toBe("warn");
  const run = await table.runFull(createRows(11, { age: 30 }));
  expect(run).toMatchObject({ verdict: "warn", findingCount: 1, changes: { new: 1, resolved: 1 } });
  expect(run.rules[0]).toMatchObject({ id: "dataset.volume_drop", status: "failed", severity: "warning" });
  expect(findDrop(run).message).toMatch(/^The row count fell from 60 to 11\. 1 resolution is deferred\./);
  expect(await service.all(`/v1/runs/${run.id}/anomalies`)).toEqual(run.anomalies.items);
  expect(listUnresolvedReasons(run)).toEqual(["age.max suspect_run 1"]);
  expect(await table.getOutcomes()).toEqual({
    "age.max 1": "fixed",
    "age.max 40": "open",
    "dataset.volume_drop": "open",
  });

  expect((await table.runFull(createRows(60, { age: 30 }).toSpliced(39, 1))).verdict).toBe("pass");
  expect(await table.getOutcomes()).toMatchObject({ "age.max 40": "row_deleted", "dataset.volume_drop": "fixed" });
});

test.each([
  ["is unique in fact", [], "fixed"],
  ["repeats in a row that the short load lacks", [{ id: 40, status: "active", age: 30 }], "open"],
])("a suspect run, where no rule requires a unique key and the key %s", async (_title, extraRows, outcome) => {
  const table = await createTable(RULES.replace(", unique: true", ""), { isLarge: extraRows.length === 0 });
  await table.runFull([...createRows(60), ...extraRows]);
  await table.runFull(createRows(11, { age: 30 }));
  expect(await table.getOutcomes()).toMatchObject({ "age.max 1": outcome, "age.max 40": "open" });
});

test("a suspect run that has only the passing row of a duplicated key resolves nothing for that key", async () => {
  const table = await createTable(RULES);
  await table.runFull([...createRows(60, { age: 30 }), { id: 1, status: "active", age: 200 }]);
  await table.runFull(createRows(11, { age: 30 }));
  expect(await table.getOutcomes()).toMatchObject({ "age.max 1": "open", "id.unique 1": "open" });
});

const TEAMS = "tables: { teams: {} }\nrules: [{ id: banned, matches: { table: teams, on: [id], max: 0 } }]";

test.for([
  ["an emptied column", "", createRows(60, { age: null }), "values in the column age fell from 60 to 0"],
  ["a renamed key", "", createRows(60, { age: undefined, years: 200 }), "values in the column age fell from 60 to 0"],
  ["an error body", "", [{ error: "try later" }], "The row count fell from 60 to 1."],
  ["no rows", "", [], "The row count fell from 60 to 0. 2 resolutions are deferred."],
  [
    "a where that matches nothing",
    "where: status = 'active'",
    createRows(60, { status: "A" }),
    "within `where` fell from 60 to 0",
  ],
  [
    "a rule that evaluates nothing",
    "rules: [{ id: adult, when: \"status = 'active'\", assert: age < 100 }]",
    createRows(60, { status: "A" }),
    "the rule adult evaluated fell from 60 to 0",
  ],
  ["another table that is short", TEAMS, createRows(60), "the table teams fell from 30 to 5"],
])("%s is suspect, and resolves nothing", async ([, extraRules, rows, cause]) => {
  const table = await createTable(RULES + extraRules);
  const getOptions = (count) => (extraRules === TEAMS ? { tables: { teams: createRows(count) } } : {});
  await table.runFull(createRows(60), getOptions(30));
  const run = await table.runFull(rows, getOptions(5));
  expect(findDrop(run).message).toContain(cause);
  expect(run.changes.resolved).toBe(0);
});

test("a file that has only its header is suspect, also when the other files come from the cache", async () => {
  mkdirSync(getDropPath("parts"));
  const writePart = (name, rows) =>
    writeFileSync(
      getDropPath("parts", name),
      `id,status,age\n${rows.map((row) => `${Object.values(row)}\n`).join("")}`,
    );
  const rows = createRows(42);
  writePart("a.csv", rows.slice(0, 39));
  writePart("b.csv", rows.slice(39));
  const table = await createTable(`${RULES}coverage: full\nsource: { connection: drop, path: "parts/*.csv" }`);
  await table.run({});
  writePart("b.csv", []);
  expect(findDrop(await table.run({})).message).toMatch(/the file ".*b\.csv" fell from 3 to 0/);
  writePart("b.csv", createRows(42, { age: 30 }).slice(39));
  await table.run({});
  expect(await table.getOutcomes()).toEqual({
    "age.max 1": "open",
    "age.max 40": "fixed",
    "dataset.volume_drop": "fixed",
  });
});

test("a new where, a new rule or another partition causes no volume drop", async () => {
  const rules = `${RULES}params: { term: spring }\npartition: $term\n`;
  const table = await createTable(`${rules}where: id > 0`);
  await table.runFull(createRows(60));
  expect(findDrop(await table.runFull(createRows(11), { params: { term: "fall" } }))).toBeUndefined();
  await table.publish(`${rules}where: id < 5\nrules: [{ id: adult, when: id > 99, assert: age < 100 }]`);
  expect(findDrop(await table.runFull(createRows(60)))).toBeUndefined();
});

test("an accepted size becomes the baseline, and a further drop needs a new decision", async () => {
  const table = await createTable(RULES);
  await table.runFull(createRows(60));
  await table.runFull(createRows(30));
  await table.acceptAnomalies("dataset.volume_drop");
  expect(findDrop(await table.runFull(createRows(11)))).toMatchObject({ status: "open" });
  expect(findDrop(await table.runFull(createRows(30)))).toBeUndefined();
  expect((await table.getOutcomes())["age.max 40"]).toBe("row_deleted");
});

test("a size becomes the baseline after three runs and three days, though retention deletes the earlier runs", async () => {
  const table = await createTable(RULES);
  await table.runFull(createRows(60));
  const suspects = [];
  for (const days of [1, 0, 0, 2, 1]) {
    suspects.push(Boolean(findDrop(await table.runFull(createRows(30), {}, days))));
    await applyRetention(service.context);
  }
  expect(suspects).toEqual([true, true, true, true, false]);
  expect(await table.getOutcomes()).toMatchObject({
    "age.max 40": "row_deleted",
    "dataset.volume_drop": "rule_changed",
  });
});

test("runs that have only row counts are a baseline, and retention keeps them", async () => {
  const table = await createTable(`${RULES}volume_drop: false`);
  for (const count of [45, 60, 60]) await table.runFull(createRows(count), {}, 3);
  await applyRetention(service.context);
  await table.publish(RULES);
  expect(findDrop(await table.runFull(createRows(11))).message).toContain("fell from 45 to 11");
});

test("a ruleset sets the threshold, or disables the test for a queue that drains", async () => {
  const table = await createTable(`${RULES}volume_drop: 50%`);
  await table.runFull(createRows(60));
  expect(findDrop(await table.runFull(createRows(29), { dryRun: true }))).toBeDefined();
  expect(findDrop(await table.runFull(createRows(30)))).toBeUndefined();
  await table.publish(`${RULES}volume_drop: false\ninput: { allow_empty: true }`);
  await table.runFull([]);
  expect(await table.getOutcomes()).toEqual({ "age.max 1": "row_deleted", "age.max 40": "row_deleted" });
  await expect(table.publish(`${RULES}volume_drop: 0.2`)).rejects.toThrow("Expected a percentage below 100");
});

test("with allow_empty, an accepted empty table resolves its rows as deleted", async () => {
  const table = await createTable(`${RULES}input: { allow_empty: true }`);
  await table.runFull(createRows(30));
  expect((await table.runFull([])).changes.resolved).toBe(0);
  await table.acceptAnomalies("dataset.volume_drop");
  await table.runFull([]);
  expect(await table.getOutcomes()).toEqual({ "age.max 1": "row_deleted", "dataset.volume_drop": "rule_changed" });
});

test("previous() ignores a suspect or failed run until it is accepted or its value persists", async () => {
  const table = await createTable(
    `${RULES}rules: [{ id: steady, aggregate: "abs(sum(age) - previous(sum(age))) <= 100" }]`,
  );
  const getStatus = async (count, age) =>
    (await table.runFull(createRows(count, { age }))).rules.find(({ id }) => id === "steady").status;
  await getStatus(60, 10);
  // The first of these is suspect, and passes.
  expect([await getStatus(25, 20), await getStatus(60, 11)]).toEqual(["passed", "passed"]);
  expect([await getStatus(60, 50), await getStatus(60, 50)]).toEqual(["failed", "failed"]);
  await table.acceptAnomalies("steady");
  expect(await getStatus(60, 50)).toBe("passed");
  const statuses = [];
  for (let day = 0; day < 4; day += 1) statuses.push(await getStatus(60, 90));
  expect(statuses).toEqual(["failed", "failed", "failed", "passed"]);
  expect((await table.getOutcomes()).steady).toBe("rule_changed");
});

test("a saved output is not replaced by an input that is suspect, empty or lacks a column", async () => {
  const table = await createTable(`${RULES}outputs: { all: { save: { connection: drop, path: all.csv } } }`);
  const countSavedLines = () => readFileSync(getDropPath("all.csv"), "utf8").trim().split("\n").length;
  const runCsv = (text) => service.post(`/v1/rulesets/${table.id}/runs?coverage=full&save`, text);
  const createCsv = (count) =>
    `id,status,age\n${createRows(count, { age: 30 })
      .map((row) => `${Object.values(row)}\n`)
      .join("")}`;
  await runCsv(createCsv(60));
  for (const [text, cause] of [
    [createCsv(11), "may be incomplete"],
    [createCsv(0), "is empty"],
    [createCsv(60).replace("age", "years"), "lacks a column (age.present)"],
  ]) {
    const run = await runCsv(text);
    expect(run).toMatchObject({ verdict: "fail", output: { saved: [] } });
    expect(run.anomalies.items.find(({ rule }) => rule === "dataset.output_not_saved").message).toContain(cause);
    expect(countSavedLines()).toBe(61);
  }
  expect((await runCsv(createCsv(59))).verdict).toBe("pass");
  expect([countSavedLines(), await table.listAnomalies("status=open")]).toEqual([60, []]);
});
