// Compares the process times of `assay check` and `frictionless validate`. Fails if they report different rows.
//   npm run build && FRICTIONLESS=env/bin/frictionless node bench/cli.mjs [--rows 1000] [--rounds 15]
import { deepStrictEqual, ok } from "node:assert";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { COUNTRIES, writeOrders } from "./orders/generate.mjs";

const options = { rows: { type: "string", default: "1000" }, rounds: { type: "string", default: "15" } };
const { values } = parseArgs({ options });
const resolvePath = (path) => fileURLToPath(new URL(path, import.meta.url));
const getMedian = (numbers) => numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)];
const sortUnique = (lines) => [...new Set(lines)].sort((a, b) => a - b);

/** The checks of orders/ruleset.yaml, as a Table Schema. */
const fields = [
  ["order_id", "integer", { required: true, unique: true }],
  ["customer", "string", { required: true }],
  ["email", "string", { pattern: "[^@ ]+@[^@ ]+\\.[a-z]+" }],
  ["sku", "string", { pattern: "SK-\\d{5}" }],
  ["status", "string", { enum: ["new", "paid", "shipped", "returned"] }],
  ["country", "string", { enum: COUNTRIES }],
  ["qty", "integer", { minimum: 1, maximum: 1000 }],
  ["price", "number", { minimum: 0 }],
  ["discount", "number", { maximum: 0.5 }],
  ["ordered", "date", { minimum: "2020-01-01" }],
  ["gift", "string", { enum: ["yes", "no"] }],
  ["note", "string", { maxLength: 40 }],
].map(([name, type, constraints]) => ({ name, type, constraints }));

const tools = {
  "assay check": {
    command: [
      process.execPath,
      resolvePath("../dist/assay.cjs"),
      "check",
      resolvePath("orders/ruleset.yaml"),
      "orders.csv",
    ],
    flags: ["--lookup", "countries=countries.csv"],
    // Frictionless does not report the first row of a duplicate key.
    listLines: ({ anomalies }) =>
      anomalies.items.flatMap(({ rule, members }) =>
        members.slice(rule.endsWith(".unique") ? 1 : 0).map(({ line }) => line),
      ),
  },
  "frictionless validate": {
    command: [process.env.FRICTIONLESS ?? "frictionless", "validate", "orders.csv"],
    flags: ["--schema", "schema.json", "--limit-errors", "1000000"],
    listLines: ({ tasks }) => tasks[0].errors.map(({ rowNumber }) => rowNumber),
  },
};

/** Uses Bash's `time` to get CPU time, which other load on the machine affects less than wall-clock time. */
function timeCommand({ command, flags }, cwd) {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const { stdout, stderr, status } = spawnSync("bash", ["-c", script, "-", ...command, ...flags, "--json"], {
    cwd,
    encoding: "utf8",
    maxBuffer: 2 ** 30,
    // Inherited variables such as NODE_EXTRA_CA_CERTS or PYTHONDONTWRITEBYTECODE would slow either tool.
    env: { PATH: process.env.PATH },
  });
  ok(status === 1, `${command[0]} should find anomalies, but said: ${stderr}`);
  const [seconds, user, system] = stderr.trim().split("\n").at(-1).split(" ").map(Number);
  return { report: JSON.parse(stdout), seconds, processorSeconds: user + system };
}

const directory = mkdtempSync(join(tmpdir(), "assay-bench-"));
try {
  await writeOrders(join(directory, "orders.csv"), { rows: Number(values.rows) });
  writeFileSync(join(directory, "countries.csv"), `code\n${COUNTRIES.join("\n")}\n`);
  writeFileSync(join(directory, "schema.json"), JSON.stringify({ fields }));

  // This first round also warms both tools' caches.
  const [assayLines, peerLines] = Object.values(tools).map((tool) =>
    sortUnique(tool.listLines(timeCommand(tool, directory).report)),
  );
  deepStrictEqual(assayLines, peerLines);

  const rounds = Array.from({ length: Number(values.rounds) }, () =>
    Object.values(tools).map((tool) => timeCommand(tool, directory)),
  );
  const [assay, peer] = Object.keys(tools).map((tool, index) => ({
    tool,
    seconds: getMedian(rounds.map((round) => round[index].seconds)),
    processorSeconds: Number(getMedian(rounds.map((round) => round[index].processorSeconds)).toFixed(3)),
  }));
  console.log(
    `${values.rows} rows, of which both find the same ${assayLines.length} wrong. Medians of ${values.rounds} rounds:`,
  );
  console.table([assay, peer]);
  const formatRatio = (name) => (peer[name] / assay[name]).toFixed(2);
  console.log(
    `Assay is ${formatRatio("seconds")} times as fast (${formatRatio("processorSeconds")} by processor time). The aim is 2.`,
  );
} finally {
  rmSync(directory, { recursive: true, force: true });
}
