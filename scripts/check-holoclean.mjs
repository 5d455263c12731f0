// Runs HoloClean's hospital constraints as `determines` rules, and compares the flagged cells with the clean table.
// Usage: node scripts/check-holoclean.mjs DIR (after a build)
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { spawnService } from "../bench/support/service.mjs";

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory that contains hospital.csv.");
const [MIN_FOUND, MIN_PRECISION] = [435, 0.95];
const readText = (name) => readFileSync(join(directory, name), "utf8");

/** A constraint forbids two rows that are equal (EQ) in some columns and unequal (IQ) in another. */
const rules = readText("hospital_constraints.txt")
  .trim()
  .split("\n")
  .map((line, index) => {
    const listColumns = (test) => [...line.matchAll(new RegExp(`${test}\\(t1\\.(\\w+)`, "g"))].map(([, name]) => name);
    return {
      id: `constraint-${index + 1}`,
      determines: { from: listColumns("EQ"), to: listColumns("IQ") },
      flag: "minority",
    };
  });

const dirty = parse(readText("hospital.csv"), { columns: true });
const normalizeCell = (value) => (value === "empty" ? "" : value.trim());
const invalidCells = new Set(
  parse(readText("hospital_clean.csv"), { columns: true })
    .filter(({ tid, attribute, correct_val }) => normalizeCell(dirty[tid][attribute]) !== normalizeCell(correct_val))
    .map(({ tid, attribute }) => `${tid} ${attribute}`),
);

const service = await spawnService();
try {
  await service.call("PUT", "/v1/rulesets/hospital", { input: { missing: ["empty"] }, rules });
  const { rows } = await service.call(
    "POST",
    "/v1/rulesets/hospital/runs?dryRun=true&include=rows",
    readText("hospital.csv"),
  );
  const getDependentColumn = (rule) => rules.find(({ id }) => id === rule).determines.to[0];
  const flagged = new Set(
    rows.flatMap(({ row, reasons }) => reasons.map(({ rule }) => `${row - 1} ${getDependentColumn(rule)}`)),
  );
  const foundCount = [...flagged].filter((cell) => invalidCells.has(cell)).length;
  const precision = foundCount / flagged.size;
  console.log(
    `${foundCount} of ${invalidCells.size} wrong cells found; ${flagged.size} flagged, precision ${precision.toFixed(3)}`,
  );
  process.exitCode = foundCount >= MIN_FOUND && precision >= MIN_PRECISION ? 0 : 1;
} finally {
  await service.stop();
}
