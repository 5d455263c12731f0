// Imports public dbt projects, counts the tests that translate, and runs the integration tests of dbt-utils.
// Usage: node scripts/check-dbt.mjs DIR (after a build). DIR has dbt-utils, jaffle_shop_duckdb and dbt-synthea.
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "yaml";
import { spawnService } from "../bench/support/service.mjs";
import { readDbtProject } from "../dist/cli/dbt-project.js";
import { readProperties } from "../dist/importers/dbt/properties.js";
import { RemarkCollector } from "../dist/importers/translation.js";

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory that contains dbt-utils, jaffle_shop_duckdb and dbt-synthea.");
const STANDARD_TEST =
  /(?:^|, )(?:not_null|unique|accepted_values|relationships|dbt_(?:utils|expectations)\.\w+)(?: \(\d+\))?$/;
const service = await spawnService();

/** Returns the published rulesets, and whether at least `minRatio` of the standard tests translate. */
async function importProject(name, minRatio) {
  const document = await readDbtProject(join(directory, name));
  const { rulesets, untranslated } = await service.call("POST", "/v1/imports?format=dbt", JSON.stringify(document));
  for (const { id, text } of rulesets) await service.call("PUT", `/v1/rulesets/${id}`, text);
  const tests = readProperties(document, new RemarkCollector()).resources.flatMap((resource) => resource.tests);
  const standardCount = tests.filter((test) => STANDARD_TEST.test(test.name)).length;
  const omitted = untranslated.filter(({ at }) => STANDARD_TEST.test(at) || !/, |^\w+$/.test(at));
  for (const { ruleset, at, reason } of omitted) console.log(`  ${ruleset}, ${at}: ${reason}`);
  console.log(
    `${name}: ${standardCount - omitted.length} of ${standardCount} standard tests translate, of ${tests.length} tests`,
  );
  return { rulesets, isMet: standardCount > 0 && 1 - omitted.length / standardCount >= minRatio };
}

/** The seeds, and the rows that the models select from them. */
function readUtilsTables(projectDirectory) {
  const seeds = globSync(join(projectDirectory, "data/**/*.csv"));
  const tables = Object.fromEntries(seeds.map((path) => [basename(path, ".csv"), readFileSync(path, "utf8")]));
  const formatTime = (hoursAgo) => new Date(Date.now() - hoursAgo * 3_600_000).toISOString();
  // The data_people seed is outside the directory of the generic tests, and any rows satisfy its tests.
  tables.data_people ??= "first_name,last_name,email,is_active\nAda,Byron,ada@example.org,true\n";
  return {
    ...tables,
    recency_time_included: `col1,col2,created_at\n1,2,${formatTime(23)}\n`,
    recency_time_excluded: `col1,col2,created_at\n1,2,${formatTime(24).slice(0, 10)}\n`,
    test_equal_rowcount: tables.data_test_equal_rowcount,
    test_equal_column_subset: tables.data_people,
    test_fewer_rows_than: tables.data_test_fewer_rows_than_table_1,
    equality_less_columns: tables.data_test_equality_b.replace(/,[^,\n]*$/gm, ""),
  };
}

/** A CSV reader skips a row that is empty throughout, but a seed keeps it as a row of nulls. No seed quotes a cell. */
function buildJsonFile(csv) {
  const [names, ...rows] = csv
    .trim()
    .split(/\r?\n/)
    .map((line) => line.split(","));
  const records = rows.map((cells) => Object.fromEntries(names.map((name, index) => [name, cells[index] || null])));
  return new File([JSON.stringify(records)], "data.json");
}

async function runUtilsTests(rulesets, tables) {
  let passedCount = 0;
  for (const { id, text } of rulesets) {
    const form = new FormData();
    for (const name of Object.keys(parse(text).tables ?? {})) form.set(name, new File([tables[name]], "table.csv"));
    form.set("data", buildJsonFile(tables[id]));
    const request = { method: "POST", body: form, headers: { authorization: `Bearer ${service.key}` } };
    const response = await fetch(`${service.url}/v1/rulesets/${id}/runs?dryRun=true`, request);
    if (!response.ok) throw new Error(`${id}: ${await response.text()}`);
    const { verdict, rules } = await response.json();
    const unmet = rules.filter(({ status }) => status !== "passed").map((rule) => `${rule.id} ${rule.status}`);
    if (verdict === "pass" && unmet.length === 0) passedCount += 1;
    else console.log(`  ${id}: ${verdict}. ${unmet.join(", ")}`);
  }
  console.log(`dbt-utils: ${passedCount} of ${rulesets.length} tables give the stated verdict for every test`);
  return passedCount === rulesets.length;
}

try {
  const utilsPath = "dbt-utils/integration_tests";
  const utils = await importProject(utilsPath, 1);
  const results = [
    utils.isMet,
    await runUtilsTests(utils.rulesets, readUtilsTables(join(directory, utilsPath))),
    (await importProject("jaffle_shop_duckdb", 1)).isMet,
    (await importProject("dbt-synthea", 0.95)).isMet,
  ];
  process.exitCode = results.every(Boolean) ? 0 : 1;
} finally {
  await service.stop();
}
