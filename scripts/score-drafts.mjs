// Runs each table's unedited draft on that table, and scores the flagged cells.
// Usage: node scripts/score-drafts.mjs DIRECTORY [--drafts] (after a build)
// A dirty table is NAME.csv beside NAME_clean.csv, or dirty.csv beside clean.csv. The clean file is a table of the same
// shape, or has one cell a line under the header tid,attribute,correct_val. It is scored too, as a clean table.
// Every other CSV file under DIRECTORY is taken to be clean. --drafts prints each draft.
import { existsSync, globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { parse } from "csv-parse/sync";
import { spawnService } from "../bench/support/service.mjs";

const [MIN_F1, MAX_FLAGGED_SHARE] = [0.6, 0.01];
const { values: flags, positionals } = parseArgs({ options: { drafts: { type: "boolean" } }, allowPositionals: true });
const [directory] = positionals;
if (!directory) throw new Error("Pass the directory that contains the CSV files.");

const readRecords = (path) => parse(readFileSync(path), { bom: true });
const formatCsv = (records) =>
  records.map((cells) => `${cells.map((cell) => `"${cell.replaceAll('"', '""')}"`)}\n`).join("");
const getCleanPath = (path) =>
  path.replace(/(?<=^|\/)dirty\.csv$|\.csv$/, (end) => (end === ".csv" ? "_clean.csv" : "clean.csv"));

/** Returns the clean rows, in the shape of `dirtyRows`. */
function readCleanRows(path, header, dirtyRows) {
  const [cleanHeader, ...records] = readRecords(path);
  if (cleanHeader.join() !== "tid,attribute,correct_val") return records;
  const rows = structuredClone(dirtyRows);
  for (const [rowIndex, column, value] of records) rows[rowIndex][header.indexOf(column)] = value;
  return rows;
}

/** A cell is "row index,column index". `determines` flags its dependent column, and `grain` each of its columns. */
async function findFlaggedCells(service, data) {
  const profile = await service.call("POST", "/v1/profiles?format=csv", data);
  if (flags.drafts) console.log(profile.draft);
  await service.call("PUT", "/v1/rulesets/draft", profile.draft);
  const { rows } = await service.call("POST", "/v1/rulesets/draft/runs?dryRun=true&include=rows&format=csv", data);
  const names = profile.columns.map(({ name }) => name);
  const columnsByRule = new Map(
    profile.rules.map(({ id, kind, columns }) => [id, kind === "determines" ? columns.slice(-1) : columns]),
  );
  const cells = rows.flatMap(({ row, reasons }) =>
    reasons.flatMap(({ rule }) =>
      (columnsByRule.get(rule) ?? names).map((name) => `${row - 1},${names.indexOf(name)}`),
    ),
  );
  return { flagged: new Set(cells), cellCount: profile.rowCount * names.length };
}

async function scoreCleanTable(service, path, data) {
  const { flagged, cellCount } = await findFlaggedCells(service, data);
  const share = flagged.size / Math.max(1, cellCount);
  console.log(`${path}: clean, ${flagged.size} of ${cellCount} cells flagged (${(100 * share).toFixed(2)}%)`);
  return share < MAX_FLAGGED_SHARE;
}

async function scoreDirtyTable(service, path) {
  const [header, ...rows] = readRecords(path);
  const cleanRows = readCleanRows(getCleanPath(path), header, rows);
  const wrong = new Set(
    rows.flatMap((cells, row) =>
      cells.flatMap((cell, column) => (cell.trim() === cleanRows[row][column].trim() ? [] : `${row},${column}`)),
    ),
  );
  const { flagged } = await findFlaggedCells(service, readFileSync(path));
  const foundCount = flagged.intersection(wrong).size;
  const [precision, recall] = [flagged, wrong].map(({ size }) => (foundCount / Math.max(1, size)).toFixed(3));
  const f1 = (2 * foundCount) / (flagged.size + wrong.size);
  console.log(`${path}: ${wrong.size} wrong cells, precision ${precision}, recall ${recall}, F1 ${f1.toFixed(3)}`);
  return (await scoreCleanTable(service, getCleanPath(path), formatCsv([header, ...cleanRows]))) && f1 >= MIN_F1;
}

const paths = globSync("**/*.csv", { cwd: directory }).map((name) => join(directory, name));
if (paths.length === 0) throw new Error(`${directory} contains no CSV file.`);
await using stack = new AsyncDisposableStack();
const service = stack.adopt(await spawnService({ ASSAY_EXAMPLES: "true" }), (started) => started.stop());
for (const path of paths.filter((one) => !paths.map(getCleanPath).includes(one)).sort()) {
  const isMet = existsSync(getCleanPath(path))
    ? await scoreDirtyTable(service, path)
    : await scoreCleanTable(service, path, readFileSync(path));
  if (!isMet) process.exitCode = 1;
}
