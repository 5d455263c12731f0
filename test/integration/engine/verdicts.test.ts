import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { describe, expect, test } from "vitest";
import { formatCsv, useEngine } from "../../support/engine.ts";

const { check, scratchDirectory } = useEngine();
const getResult = (run, ruleId) => run.rules.find(({ id }) => id === ruleId);
const toJsonInput = (records) => ({ kind: "bytes", format: "json", bytes: Buffer.from(JSON.stringify(records)) });

test("a rule that was not evaluated gives the reason, and is inconclusive only without a result", async () => {
  const run = await check(
    `rules:
      - { id: pilots, when: job = 'Pilot', assert: job IS NOT NULL }
      - { id: steady, aggregate: count(*) >= previous(count(*)) }`,
    "job\nClerk\n",
  );
  expect(getResult(run, "pilots")).toMatchObject({
    status: "not_evaluated",
    reason: expect.stringContaining("`when`"),
  });
  expect(getResult(run, "steady")).toMatchObject({
    status: "not_evaluated",
    reason: expect.stringContaining("earlier"),
  });
  expect(run.inconclusiveRules).toEqual(["steady"]);
});

test.for([
  [10, "full", "warn"],
  [9, "full", "pass"],
  [10, "partial", "pass"],
])("a where that leaves none of %i rows of a %s run gives %s", async ([rowCount, coverage, verdict]) => {
  const ruleset = "{ where: status = 'active', columns: { status: { required: true } } }";
  const run = await check(ruleset, `status\n${"Active\n".repeat(rowCount)}`, { coverage });
  expect(run.verdict).toBe(verdict);
  expect(run.findings.map(({ rule }) => rule)).toEqual(verdict === "warn" ? ["dataset.empty"] : []);
  expect(getResult(run, "status.required").reason).toBe("No row meets the ruleset's `where`.");
});

describe("previous() by group", () => {
  const buildRuleset = (sensitive = false) => ({
    columns: { amount: { type: "decimal" }, region: { sensitive } },
    rules: [
      { id: "count", aggregate: "count(*) >= previous(count(*)) * 0.8", by: ["region"] },
      { id: "sum", aggregate: "sum(amount) >= previous(sum(amount)) / 2", by: ["region"] },
      { id: "max", aggregate: "max(amount) <= previous(max(amount))", by: ["region"] },
    ],
  });
  const firstData = "region,amount\nNorth,1\nSouth,2\nSouth,3\n";
  const laterData = "region,amount\nNorth,1\nWest,9\n";

  test("reports a group that vanished from a full run as the same anomaly as one that shrank", async () => {
    const { measures: previous } = await check(buildRuleset(), firstData);
    const run = await check(buildRuleset(), laterData, { previous, coverage: "full" });
    expect(run.findings.map(({ rule, values }) => [rule, values.region])).toEqual([
      ["count", "South"],
      ["sum", "South"],
    ]);
    expect(run.findings[0].message).toContain('region is "South" and count(*) is 0 and previous(count(*)) is 2');
    expect(getResult(run, "max")).toMatchObject({ status: "passed", passed: 1, skipped: 1 });
    const shrunk = await check(buildRuleset(), `${laterData}South,3\n`, { previous, coverage: "full" });
    expect(shrunk.findings.map(({ subject }) => subject)).toEqual([run.findings[0].subject]);
    expect((await check(buildRuleset(), laterData, { previous, coverage: "partial" })).findings).toEqual([]);
  });

  test("stores and shows no sensitive group value", async () => {
    const { measures: previous } = await check(buildRuleset(true), firstData);
    const { findings } = await check(buildRuleset(true), laterData, { previous, coverage: "full" });
    expect(findings).toHaveLength(2);
    expect(JSON.stringify([previous, findings])).not.toContain("South");
  });
});

test.for([
  "03/05/2024",
  "5.3.24 10:00",
  "2024-3-5",
  "5 March 2024",
  "Mar 5, 2024",
  "9:30 pm",
  "1,200",
  "$9.99",
  "5%",
  "3 days",
])("refuses to order an undeclared column that holds %s", async (cell) => {
  const data = formatCsv([
    ["began", "ended"],
    [cell, "x"],
  ]);
  await expect(check("rules: [{ id: order, assert: began <= ended }]", data)).rejects.toThrow('orders "began" without');
});

test("orders the undeclared columns of a Parquet file by their types", async () => {
  const path = join(scratchDirectory, "typed.parquet");
  const connection = await (await DuckDBInstance.create()).connect();
  await connection.run(`COPY (SELECT 9 AS whole, 9.00::DECIMAL(5, 2) AS money, 1e20::DOUBLE AS large, '9' AS nine,
    '10' AS ten, INTERVAL 9 DAY AS days, INTERVAL 1 MONTH AS months, DATE '2024-03-05' AS day,
    TIMESTAMP '2024-03-05' AS midnight, [9] AS list) TO '${path}'`);
  connection.closeSync();
  const checkAssertion = (assert) => check({ rules: [{ id: "order", assert }] }, { kind: "file", path });
  const run = await checkAssertion(
    "whole = money AND money < large AND nine > ten AND days < months AND day = midnight",
  );
  expect(getResult(run, "order").status).toBe("passed");
  await expect(checkAssertion("list < list")).rejects.toThrow('"list" has the type INTEGER[]');
});

test.for([
  ["full", "warn"],
  ["partial", "pass"],
])("one JSON record that has none of the columns gives a %s run the verdict %s", async ([coverage, verdict]) => {
  const run = await check("columns: { age: { type: integer, min: 0 } }", toJsonInput([{ error: "try later" }]), {
    coverage,
  });
  expect(run.verdict).toBe(verdict);
});

test("a few JSON records that all lack their table's join key raise a warning", async () => {
  const ruleset = `
    tables: { banned: {} }
    rules: [{ id: allowed, matches: { table: banned, on: { id: person }, where: active = 'y', max: 0 } }]`;
  const run = await check(ruleset, "id\n1\n", { tables: { banned: toJsonInput([{ who: "1", active: "y" }]) } });
  expect(run.verdict).toBe("warn");
  expect(run.findings.map(({ rule }) => rule)).toEqual(["banned.person.present"]);
});
