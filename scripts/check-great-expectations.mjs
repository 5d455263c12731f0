// Imports each test of Great Expectations' definition files as a suite, runs it, and compares verdict and failing rows.
// Usage: node scripts/check-great-expectations.mjs DIR (after a build)
import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { parse } from "yaml";
import { spawnService } from "../bench/support/service.mjs";

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory of definition files, such as tests/test_definitions.");
const TARGET_SHARE = 0.95;
const OTHER_SQL = ["sqlite", "mysql", "mssql", "bigquery", "snowflake", "redshift", "trino"];
const PRIMARY_GROUP = "PostgreSQL";

function getEngineGroup(dataset, test) {
  const runsOn = (...names) =>
    [dataset, test].every(({ only_for, suppress_test_for = [] }) => {
      const isNamed = (list) => list.some((name) => names.includes(name.replace(/_v3_api$/, "")));
      return (!only_for || isNamed(only_for)) && !isNamed(suppress_test_for);
    });
  if (runsOn("postgresql", "sqlalchemy")) return PRIMARY_GROUP;
  if (OTHER_SQL.some((name) => runsOn(name, "sqlalchemy"))) return "other SQL engines only";
  return runsOn("pandas") || runsOn("spark") ? "pandas or Spark only" : undefined;
}

/** Python writes NaN and Infinity into JSON. */
function readDefinitions(path) {
  const yamlLiterals = { NaN: "null", Infinity: ".inf", "-Infinity": "-.inf" };
  const text = readFileSync(path, "utf8").replace(
    /"(?:\\.|[^"\\])*"|NaN|-?Infinity/g,
    (token) => yamlLiterals[token] ?? token,
  );
  return parse(text, { uniqueKeys: false });
}

const toPythonJson = (value) =>
  JSON.stringify(value, (_, entry) => (Math.abs(entry) === Infinity ? `<${entry}>` : entry)).replace(
    /"<(-?Infinity)>"/g,
    "$1",
  );

/** Builds a JSON file, or a CSV file for an empty table, which needs a header to have columns. */
function buildDataFile(columns) {
  const names = Object.keys(columns);
  const rows = columns[names[0]].map((_, index) =>
    Object.fromEntries(names.map((name) => [name, columns[name][index]])),
  );
  return rows.length > 0 ? new File([JSON.stringify(rows)], "data.json") : new File([`${names}\n`], "data.csv");
}

const service = await spawnService();

async function runRuleset(text, data, kwargs) {
  await service.call("PUT", "/v1/rulesets/suite", text);
  const body = new FormData();
  body.set("data", buildDataFile(Array.isArray(data) ? data[0].data : data));
  const other = Array.isArray(data) && data.find(({ dataset_name }) => dataset_name === kwargs.other_table_name);
  if (other) body.set(other.dataset_name, buildDataFile(other.data));
  const url = `${service.url}/v1/rulesets/suite/runs?dryRun=true&include=rows`;
  const response = await fetch(url, { method: "POST", body, headers: { authorization: `Bearer ${service.key}` } });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Returns the zero-based indexes of the failing rows, if the test lists them. */
function getExpectedRows({ unexpected_index_list, result }) {
  const indexes = unexpected_index_list ?? result?.unexpected_index_list;
  return indexes?.map((entry) => entry.pk_index ?? entry).sort((a, b) => a - b);
}

/** Returns `[outcome, reason]`. The outcome "same" has no reason. */
async function compareTestCase(type, { data }, test) {
  const [kwargs, out] = [test.in ?? test.input, test.out ?? test.output];
  const suite = toPythonJson({ name: "suite", expectations: [{ type, kwargs }] });
  const { rulesets, untranslated, caveats } = await service.call("POST", "/v1/imports", suite);
  const raises = "error" in test || "traceback_substring" in out;
  if (untranslated.length > 0) return raises ? ["same"] : ["refused", untranslated[0].reason];

  const { verdict, rows, rules } = await runRuleset(rulesets[0].text, data, kwargs);
  // Great Expectations raises an error, so there is no verdict to compare with.
  if (raises)
    return verdict === "fail" ? ["same"] : ["no verdict", `the original raises an error; Assay says ${verdict}`];
  const failing = rows.filter((row) => row.verdict !== "pass").map(({ row }) => row - 1);
  const success = out.success ?? out.result?.success;
  if ((verdict !== "fail") === success && isDeepStrictEqual(failing, getExpectedRows(out) ?? failing)) return ["same"];

  // A caveat counts only if it is on this expectation, or on a column whose data failed its inferred type.
  const mistyped = rules.filter(({ id, status }) => status === "failed" && id.endsWith(".type"));
  const locations = mistyped.map(({ id }) => `column ${id.replace(/\.type$/, "")}`);
  const reasons = caveats.filter(({ at: location }) => location.includes(type) || locations.includes(location));
  const summary = `${verdict}, rows [${failing}]; expected success ${success}, rows [${getExpectedRows(out) ?? "any"}]`;
  return reasons.length > 0
    ? ["caveat", `${summary}. ${reasons.map(({ reason }) => reason).join(" ")}`]
    : ["SILENT", summary];
}

try {
  const countsByGroup = new Map();
  const files = readdirSync(directory, { recursive: true }).filter((name) => name.endsWith(".json"));
  for (const file of files.sort()) {
    const { expectation_type: type, datasets = [] } = readDefinitions(join(directory, file));
    for (const dataset of datasets) {
      for (const test of dataset.tests) {
        const group = getEngineGroup(dataset, test);
        if (!group) continue;
        const [outcome, reason] = await compareTestCase(type, dataset, test).catch((error) => ["ERROR", error.message]);
        if (reason) console.log(`${outcome} (${group}) ${basename(file, ".json")} ${test.title}: ${reason}`);
        const counts = countsByGroup.get(group) ?? { cases: 0, same: 0 };
        countsByGroup.set(group, { ...counts, cases: counts.cases + 1, [outcome]: (counts[outcome] ?? 0) + 1 });
      }
    }
  }
  console.table(Object.fromEntries(countsByGroup));
  const { same, cases } = countsByGroup.get(PRIMARY_GROUP);
  console.log(`${PRIMARY_GROUP}: ${same} of ${cases} cases are the same (${((100 * same) / cases).toFixed(1)}%)`);
  const isExplained = [...countsByGroup.values()].every((counts) => !counts.SILENT && !counts.ERROR);
  process.exitCode = isExplained && same / cases >= TARGET_SHARE ? 0 : 1;
} finally {
  await service.stop();
}
