// Tests the CSV reader against maxogden/csv-spectrum. Usage: node scripts/check-csv-spectrum.mjs DIR (after a build)
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { openReader } from "../dist/connectors/reader.js";

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory that contains csvs/ and json/.");

const reader = openReader({ signal: new AbortController().signal });
const names = readdirSync(join(directory, "csvs"));
let matchCount = 0;
for (const name of names) {
  const input = { kind: "bytes", bytes: readFileSync(join(directory, "csvs", name)) };
  const { columns, parts } = await reader.read(input, { columns: [], everyColumn: true }, {});
  const rows = parts[0].records.map((record) =>
    Object.fromEntries(record.slice(-columns.length).map((cell, index) => [columns[index].name, cell])),
  );
  const expected = JSON.parse(readFileSync(join(directory, "json", name.replace(/csv$/, "json")), "utf8"));
  if (isDeepStrictEqual(rows, expected)) matchCount += 1;
  else console.log(`${name} was read as ${JSON.stringify(rows)}`);
}
console.log(`${matchCount} of ${names.length} files read as their JSON says`);
process.exitCode = matchCount > 0 && matchCount === names.length ? 0 : 1;
