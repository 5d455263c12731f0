// Generates payments with 11 columns. Only the payee, which has a comma, is quoted.
import { buildRandomSql, buildRowsSql, copyQueryToFile } from "../support/generate.mjs";

export const BRANCHES = Array.from({ length: 5000 }, (_, index) => 10_000 + 7 * index);

const [net, tax] = [buildRandomSql(1, 900_000), buildRandomSql(2, 20_000)].map((cents) => `${cents} * 0.01`);
const issued = `(DATE '2025-01-01' + ${buildRandomSql(3, 700)})`;
const isSettled = `${buildRandomSql(4, 10)} < 7`;
const buildReference = (row) => `'PAY-' || lpad(CAST(${row} AS VARCHAR), 9, '0')`;
const COLUMNS = {
  reference: buildReference("n"),
  payee: `['Okafor', 'Lindqvist', 'Moreau', 'Tanaka'][1 + ${buildRandomSql(5, 4)}] || ', account ' || ${buildRandomSql(6, 90_000)}`,
  branch: `10000 + 7 * ${buildRandomSql(7, BRANCHES.length)}`,
  currency: `['USD', 'EUR', 'GBP', 'JPY', 'CHF', 'CAD', 'AUD', 'SEK'][1 + ${buildRandomSql(8, 8)}]`,
  net,
  tax,
  gross: `${net} + ${tax}`,
  issued: `strftime(${issued}, '%d/%m/%Y')`,
  due: `${issued} + 30`,
  settled: isSettled,
  settled_at: `CASE WHEN ${isSettled} THEN ${issued} + to_seconds(${buildRandomSql(9, 2_000_000)}) END`,
};
const CORRUPTIONS = [
  ["reference", buildReference("greatest(1, n - 3)")],
  ["reference", "'pay ' || n"],
  ["payee", "NULL"],
  ["branch", "10001"],
  ["currency", "'EURO'"],
  ["tax", "'tbd'"],
  ["gross", `${net} + ${tax} + 1`],
  ["issued", "'31/02/2026'"],
  ["due", `${issued} - 1`],
  ["settled_at", `CASE WHEN NOT (${isSettled}) THEN 'soon' END`],
];

export const writePayments = (path, options) =>
  copyQueryToFile(buildRowsSql(COLUMNS, CORRUPTIONS, options), path, "FORMAT csv");
