// Evaluates expressions in PostgreSQL, and checks in one Assay run that each gives the same result on every row.
import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll } from "vitest";
import { formatCsv } from "../engine.ts";
import { COLUMNS, TIME_ZONE } from "./cases.ts";

const ERROR = "error";
const MISSING = "null";
/** PostgreSQL's quotients and roots of `numeric` have at least this many digits, and are then rounded. */
const INEXACT_DIGITS = 15;

const names = Object.keys(COLUMNS);
const cells = Object.values(COLUMNS).map(([, , text]) => text.split("|"));
const rows = cells[0].map((_, index) => cells.map((column) => column[index]));

export const DATA_CSV = formatCsv([names, ...rows]);

export const buildRuleset = (rules) => ({
  key: ["id"],
  input: { timezone: TIME_ZONE },
  columns: Object.fromEntries(Object.entries(COLUMNS).map(([name, [declaration]]) => [name, declaration])),
  rules,
});

/** By level: the query that gives an expression's value for each row, and the rule that compares with it. */
const LEVELS = {
  row: { query: "SELECT id, %s AS value FROM data", buildRule: (test) => ({ assert: test }) },
  table: {
    query: "SELECT id, value FROM data, (SELECT %s AS value FROM data) total",
    buildRule: (test) => ({ aggregate: test }),
  },
  group: {
    query:
      "SELECT id, value FROM data JOIN (SELECT grp AS key, %s AS value FROM data GROUP BY 1) total ON key IS NOT DISTINCT FROM grp",
    buildRule: (test) => ({ aggregate: test, by: ["grp"] }),
  },
};

/** Creates a database whose locale classifies non-ASCII letters, and orders text by code point. */
export function useOracle() {
  const database = `oracle_${randomUUID().slice(0, 8)}`;
  const url = process.env.ASSAY_TEST_POSTGRES_URL;
  const admin = postgres(url, { max: 1 });
  const sql = postgres(url, { max: 1, database, connection: { TimeZone: TIME_ZONE, jit: "off" } });
  beforeAll(async () => {
    await admin.unsafe(`CREATE DATABASE ${database} TEMPLATE template0 LOCALE 'C.UTF-8'`);
    await sql.unsafe(`CREATE TABLE data (${names.map((name) => `${name} ${COLUMNS[name][1]}`)});
      CREATE FUNCTION evaluate(query text, row_id int, OUT text text, OUT type text) LANGUAGE plpgsql AS $$ BEGIN
        EXECUTE format('SELECT value::text, pg_typeof(value) FROM (%s) result WHERE id = %s', query, row_id) INTO text, type;
      EXCEPTION WHEN data_exception THEN type := '${ERROR}'; END $$`);
    const quote = (cell) => (cell === "" ? "NULL" : `'${cell.replaceAll("'", "''")}'`);
    await sql.unsafe(`INSERT INTO data VALUES ${rows.map((row) => `(${row.map(quote)})`)}`);
  });
  afterAll(async () => {
    await sql.end();
    await admin.unsafe(`DROP DATABASE ${database}`).finally(() => admin.end());
  });

  /** Returns a comparison: the expression, a rule that passes where Assay agrees, and PostgreSQL's result for each row. */
  async function createComparison(text, level = "row") {
    const [expression, reference = expression] = text.split(" ⇒ ");
    const query = LEVELS[level].query.replace("%s", () => `(${reference})`);
    const results = await sql`SELECT (result).* FROM data, evaluate(${query}, id) result ORDER BY id`.catch((error) => {
      throw new Error(`PostgreSQL refuses ${reference}: ${error.message}`);
    });
    const type = results.find((result) => result.type !== ERROR)?.type ?? "text";
    const isNumber = /^(?:numeric|double precision|bigint|integer)$/.test(type);
    const isInexact = type.startsWith("double") || results.some((result) => result.text?.length > INEXACT_DIGITS);
    const expected = results.map((result) =>
      result.type === ERROR ? ERROR : result.text === null ? MISSING : `=${result.text}`,
    );
    function buildRule(column) {
      const cell = level === "row" ? column : `min(${column})`;
      if (!isNumber) return LEVELS[level].buildRule(`coalesce('=' || (${expression})::text, '${MISSING}') = ${cell}`);
      const test = isInexact
        ? `abs((${expression}) - ${cell}) <= 1e-11 * (1 + abs(${cell}))`
        : `(${expression}) = ${cell}`;
      return LEVELS[level].buildRule(`coalesce(${test}, ${cell} IS NULL AND (${expression}) IS NULL)`);
    }
    const declaration = isNumber ? (isInexact ? { type: "float" } : { type: "decimal", scale: 14 }) : { type: "text" };
    const columnCells = expected.map((value) => (!isNumber ? value : value.startsWith("=") ? value.slice(1) : ""));
    return { expression, expected, buildRule, declaration, cells: columnCells };
  }

  return { sql, createComparison };
}

/**
 * Runs `comparisons` as the rules of one ruleset, and describes each row on which Assay differs. Where PostgreSQL raises
 * an error, Assay must fail the row and give a reason.
 */
export async function findDifferences(comparisons, check) {
  const columns = comparisons.map((_, index) => `expected${index}`);
  const ruleset = buildRuleset(
    comparisons.map(({ buildRule }, index) => ({ id: `r${index}`, ...buildRule(columns[index]) })),
  );
  for (const [index, { declaration }] of comparisons.entries()) ruleset.columns[columns[index]] = declaration;
  const csv = formatCsv([
    [...names, ...columns],
    ...rows.map((row, index) => [...row, ...comparisons.map(({ cells }) => cells[index])]),
  ]);
  const { findings, rules } = await check(ruleset, csv);
  const findingsByRule = Map.groupBy(findings, ({ rule }) => rule);
  const unexpected = findings.filter(({ rule }) => !/^r\d+$/.test(rule)).map(({ message }) => message);
  return unexpected.concat(
    comparisons.flatMap(({ expression, expected }, index) => {
      const { status, skipped } = rules.find(({ id }) => id === `r${index}`);
      const failures = findingsByRule.get(`r${index}`) ?? [];
      const errorIds = expected.flatMap((value, rowIndex) => (value === ERROR ? String(rowIndex + 1) : []));
      return [
        ...(skipped > 0 || !["passed", "failed"].includes(status)
          ? [`${expression} is ${status}, with ${skipped} rows skipped`]
          : []),
        ...failures
          .filter(({ key, reason }) => !(reason && errorIds.includes(key?.id)))
          .map(
            ({ key, reason, message }) =>
              `${expression} in row ${key?.id}: expected ${expected[key?.id - 1] ?? message}. ${reason ?? ""}`,
          ),
        ...errorIds
          .filter((id) => !failures.some(({ key }) => key?.id === id))
          .map((id) => `${expression} in row ${id}: expected an error`),
      ];
    }),
  );
}
