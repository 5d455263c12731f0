// Generates enrollments with 10 columns, as a spreadsheet exports them: every text quoted, and CRLF line endings.
import { buildRandomSql, buildRowsSql, copyQueryToFile } from "../support/generate.mjs";

const enrolled = `(DATE '2025-08-01' + ${buildRandomSql(1, 400)})`;
const hasWithdrawn = `${buildRandomSql(2, 20)} = 0`;
const buildCourse = (row) => `['MATH', 'BIO', 'HIST', 'ECON', 'ART'][1 + ${row} % 5] || ' ' || (100 + ${row} % 400)`;
const COLUMNS = {
  student: "1000000 + n // 8",
  course: buildCourse("n"),
  term: "['2025FA', '2026SP', '2026SU', '2026FA'][1 + n // 8 % 4]",
  surname: `['Nguyen', 'O''Brien', 'García', 'Müller', 'Smith', 'Haddad', 'Kowalski'][1 + ${buildRandomSql(3, 7)}]`,
  mode: `['Campus', 'online', 'HYBRID'][1 + ${buildRandomSql(4, 3)}]`,
  credits: `1 + ${buildRandomSql(5, 5)}`,
  score: `CASE WHEN NOT (${hasWithdrawn}) THEN ${buildRandomSql(6, 1000)} / 10 END`,
  grade: `CASE WHEN ${hasWithdrawn} THEN 'W' ELSE ['A', 'B', 'C', 'D', 'F'][1 + ${buildRandomSql(7, 5)}] END`,
  enrolled,
  withdrawn: `CASE WHEN ${hasWithdrawn} THEN ${enrolled} + 20 END`,
};
const CORRUPTIONS = [
  ["course", `CASE WHEN n % 8 = 1 THEN ${buildCourse("(n - 1)")} ELSE lower(${buildCourse("n")}) END`],
  ["surname", "'X'"],
  ["mode", "'Remote'"],
  ["credits", "12"],
  ["score", "'absent'"],
  ["score", "104.5"],
  ["grade", "'E'"],
  ["withdrawn", `${enrolled} - 5`],
];

export const writeEnrollments = (path, options) =>
  copyQueryToFile(buildRowsSql(COLUMNS, CORRUPTIONS, options), path, "FORMAT csv, FORCE_QUOTE *, NEW_LINE '\\r\\n'");
