import { test } from "vitest";
import { cases } from "../../support/cases.ts";
import { useEngine } from "../../support/engine.ts";
import { getUnorderedResult, useCluster } from "../../support/trino.ts";

const { check } = useEngine({ maxLargeRuns: 3, timeLimitSeconds: 900 });
const cluster = useCluster();

// JSON and fixed-width cases test file formats, and Trino's text columns are always ordered as text.
const examples = cases.filter(
  ({ file, ruleset, isTextFormatOnly }) => !file && !isTextFormatOnly && !ruleset.includes("format: fixed"),
);

function buildJob({ query = {}, lookups, templates, rulesets }) {
  const { asOf, tags, ...others } = query;
  const params = Object.entries(others).map(([name, value]) => [name.replace("param.", ""), String(value)]);
  return { lookups, templates, rulesets, asOf, tags: tags?.split(","), params: Object.fromEntries(params) };
}

test.concurrent.for(examples)("$name", { timeout: 900_000 }, async (example, { expect }) => {
  // A table has no row order, so the window gets an explicit ORDER BY that matches the file.
  const ruleset = example.ruleset.replace("OVER (PARTITION BY meter)", "OVER (PARTITION BY meter ORDER BY id)");
  const tables = {};
  for (const [name, csv] of Object.entries(example.tables ?? {})) tables[name] = await cluster.createTable(csv);
  const duckdbRun = await check(ruleset, example.data, { ...buildJob(example), tables: example.tables });
  const trinoRun = await check(ruleset, await cluster.createTable(example.data), { ...buildJob(example), tables });
  expect(getUnorderedResult(trinoRun)).toEqual(getUnorderedResult(duckdbRun));
  const failing = Object.keys(example.anomalies).filter((rule) => example.anomalies[rule].length > 0);
  expect(new Set(trinoRun.findings.map(({ rule }) => rule))).toEqual(new Set(failing));
});
