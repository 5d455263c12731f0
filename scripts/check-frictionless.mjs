// Runs the test files of frictionless-py through the service, and compares the errors with those in expected.json.
// Usage: node scripts/check-frictionless.mjs DIR (after a build)
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { spawnService } from "../bench/support/service.mjs";
import { openReader } from "../dist/connectors/reader.js";

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory that contains expected.json.");
const readJson = (name) => JSON.parse(readFileSync(join(directory, name), "utf8"));

/** Maps Frictionless error types to Assay's check kinds. Assay does not report blank rows or unnamed columns. */
const KIND_OF_ERROR = {
  "missing-cell": "shape",
  "extra-cell": "shape",
  "duplicate-label": "header",
  "source-error": "empty",
  "encoding-error": "charset",
  "type-error": "type",
  "constraint-error": "required",
  "unique-error": "unique",
  "primary-key": "unique",
  "duplicate-row": "unique",
  "foreign-key": "parent",
};

const parentRule = { id: "parent", sql: "SELECT * FROM data WHERE cat NOT IN (SELECT id FROM data)" };
/** Ruleset settings that expected.json gives only in prose, and the expected errors where it lists none. */
const SETTINGS = {
  "nested.csv": { rules: [parentRule] },
  "nested-invalid.csv": { rules: [parentRule] },
  "duplicate-rows.csv": { wholeRow: true },
  "capital-invalid.csv": { columns: { id: { type: "integer" } } },
  "without-rows.csv": { input: { allow_empty: true } },
  "sheet2.xlsx": { input: { sheet: "Sheet2" } },
  "issue-833.csv": { schema: "issue-833.json" },
  "countries.csv": { faults: ["shape@4", "shape@7"] },
};

function buildColumns({ fields }) {
  const types = { integer: "integer", number: "float" };
  const buildColumn = ({ type, constraints: { required, unique } = {} }) => ({ type: types[type], required, unique });
  return Object.fromEntries(fields.map((field) => [field.name, buildColumn(field)]));
}

const service = await spawnService();
const workDirectory = mkdtempSync(join(tmpdir(), "assay-frictionless-"));
const reader = openReader({ signal: new AbortController().signal, workDirectory });
let rulesetCount = 0;

async function runFile(file, ruleset) {
  rulesetCount += 1;
  await service.call("PUT", `/v1/rulesets/r${rulesetCount}`, ruleset);
  const path = `/v1/rulesets/r${rulesetCount}/runs?dryRun=true&format=${file.split(".").at(-1)}`;
  return service.call("POST", path, readFileSync(join(directory, file)));
}

/** Gives every named column a check that always passes, because Assay only reads the columns that rules use. */
async function buildRuleset(file, { schema, columns, rules = [], input, wholeRow }) {
  const content = { kind: "file", path: join(directory, file), fileName: file };
  const { header } = await reader.read(content, { columns: [], ...input }, {});
  const names = [...new Set(header.map((name) => name.trim()).filter(Boolean))];
  const defaultColumns = Object.fromEntries(
    (names.length > 0 ? names : ["id"]).map((name) => [name, { length: { min: 0 } }]),
  );
  const declared = schema
    ? buildColumns(typeof schema === "string" ? readJson(schema) : schema)
    : { ...defaultColumns, ...columns };
  return { input, columns: declared, rules: wholeRow ? [{ id: "unique", grain: names }] : rules };
}

async function findErrors(file, settings) {
  try {
    const { anomalies } = await runFile(file, await buildRuleset(file, settings));
    // Frictionless does not report the first row of a set of duplicates.
    return anomalies.items.flatMap(({ rule, members }) => {
      const kind = rule.split(".").at(-1);
      return members.length === 0
        ? kind
        : members.slice(kind === "unique" ? 1 : 0).map(({ line }) => `${kind}@${line}`);
    });
  } catch (error) {
    if (/Set \\?"charset/.test(error.message)) return ["charset"];
    throw error;
  }
}

function listExpectedErrors({ errors = [] }) {
  const listLines = (kind) => errors.filter(({ type }) => kind.test(type)).map(({ rowNumber }) => rowNumber);
  // No other rule is evaluated on a blank or ragged record.
  const skippedLines = listLines(/blank-row|-cell/);
  return errors.flatMap(({ type, rowNumber }) => {
    const kind = KIND_OF_ERROR[type];
    if (!kind || (kind !== "shape" && skippedLines.includes(rowNumber))) return [];
    return rowNumber ? `${kind}@${rowNumber}` : kind;
  });
}

async function findDifference(entry) {
  const settings = { schema: entry.schema, ...SETTINGS[entry.file] };
  if (entry.rows) {
    const rules = [{ id: "show", assert: "id IS NULL AND name IS NULL" }];
    const { anomalies } = await runFile(entry.file, { input: settings.input, rules });
    const rows = anomalies.items.map(({ values }) => ({ ...values, id: Number(values.id) }));
    return isDeepStrictEqual(rows, entry.rows) ? undefined : `read as ${JSON.stringify(rows)}`;
  }
  const actual = [];
  if (entry.file.endsWith("datapackage.json")) {
    for (const { path, schema } of readJson(entry.file).resources) {
      actual.push(...(await findErrors(join(dirname(entry.file), path), { schema })));
    }
  } else actual.push(...(await findErrors(entry.file, settings)));
  if (!entry.valid && !entry.errors && !settings.faults) return actual.length > 0 ? undefined : "no fault was found";
  const expected = new Set(settings.faults ?? listExpectedErrors(entry));
  const isPartial = entry.setting?.startsWith("FIRST");
  const missing = [...expected].filter((error) => !actual.includes(error));
  const extra = isPartial ? [] : actual.filter((error) => !expected.has(error));
  return missing.length + extra.length === 0 ? undefined : `lacks [${missing}] and adds [${extra}]`;
}

try {
  const { cases } = readJson("expected.json");
  let matchCount = 0;
  for (const entry of cases) {
    const difference = await findDifference(entry);
    if (difference) console.log(`${entry.file}: ${difference}`);
    else matchCount += 1;
  }
  console.log(`${matchCount} of ${cases.length} cases agree`);
  process.exitCode = matchCount === cases.length ? 0 : 1;
} finally {
  await service.stop();
  rmSync(workDirectory, { recursive: true });
}
