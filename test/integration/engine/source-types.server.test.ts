// Undeclared columns of a PostgreSQL table. PostgreSQL's own result for the same SQL is the expected one.
import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { useEngine } from "../../support/engine.ts";

const connectionUrl = process.env.ASSAY_TEST_POSTGRES_URL;
const schema = `s_${randomUUID().slice(0, 8)}`;
const sql = postgres(connectionUrl, { max: 1, onnotice: () => {} });
const { check } = useEngine();
const createInput = (query) => ({ kind: "reference", connectionUrl, reference: { connection: "db", query } });

beforeAll(() =>
  sql.unsafe(`CREATE EXTENSION IF NOT EXISTS citext; CREATE SCHEMA ${schema}; SET TimeZone = 'UTC';
    CREATE TYPE ${schema}.priority AS ENUM ('low', 'medium', 'high'); CREATE DOMAIN ${schema}.email AS citext`),
);
afterAll(() => sql.unsafe(`DROP SCHEMA ${schema} CASCADE`).finally(() => sql.end()));

const getFailedIds = ({ findings }, ruleId) =>
  findings
    .filter(({ rule }) => rule === ruleId)
    .flatMap(({ key, members }) => (members.length > 1 ? members.map((member) => member.key.id) : key.id))
    .map(Number)
    .sort((left, right) => left - right);

test.for([
  ["int", "bigint", ["9", "10", "-20", "100", "0"]],
  ["numeric", "numeric", ["1.0", "1.00", "9.5", "10", "-0.3", "NaN", "-Infinity"]],
  ["float8", "float8", ["1e20", "9", "1e-7", "Infinity", "-2"]],
  ["date", "timestamp", ["2024-03-05", "2023-12-31", "0044-03-15 BC", "0100-01-01 BC", "-infinity", "12000-01-01"]],
  ["timestamptz", "timestamptz", ["2024-03-05 10:00+02", "2024-03-05 09:00Z", "2024-03-05 09:00:00.5Z"]],
  ["time", "time", ["9:30", "10:00", "10:00:00.25"]],
  ["interval", "interval", ["1 day", "24:00:00", "9 days", "1 mon", "-1 days +02:00:00", "100:00:00", "-00:00:01.5"]],
  ["priority", "priority", ["medium", "low", "high"]],
  ["email", "citext", ["Ann@Example.org", "ann@example.org", "Bob@example.org", "al@example.org"]],
  ['text COLLATE "C"', 'text COLLATE "C"', ["9", "10", "03/05/2024", "a", "A"]],
])("%s and %s compare as in PostgreSQL", async ([leftType, rightType, values]) => {
  const qualify = (type) => type.replace(/^(priority|email)$/, `${schema}.$1`);
  const list = `unnest(ARRAY['${values.join("', '")}'])`;
  const query = `SELECT row_number() OVER () AS id, l::${qualify(leftType)} AS a, r::${qualify(rightType)} AS b
    FROM ${list} l, ${list} r`;
  const conditions = [
    "a <= b",
    "a = b",
    `a > '${values[0]}'`,
    `b IN ('${values[0]}', '${values[2]}')`,
    "b = max(b) OVER ()",
    "rank() OVER (ORDER BY a) < rank() OVER (ORDER BY b)",
    "b = greatest(a, b)",
    `count(*) OVER (PARTITION BY b) = ${values.length}`,
  ];
  const selections = [
    ...conditions.map((condition) => `SELECT id FROM (SELECT id, ${condition} AS ok FROM data) t WHERE NOT ok`),
    "SELECT id FROM data WHERE a IN (SELECT b FROM data GROUP BY b HAVING count(DISTINCT id) > (SELECT count(*) FROM data WHERE id <= " +
      `${values.length}))`,
    "SELECT id FROM data ORDER BY b DESC, id LIMIT 3",
  ];
  // Each value of b has one row among those of the first value of a.
  const firstRows = `(SELECT * FROM data WHERE id <= ${values.length})`;
  const oracles = [
    ...selections,
    `SELECT id FROM (SELECT id, count(*) OVER (PARTITION BY b) AS copies FROM ${firstRows} f) t WHERE copies > 1`,
    `SELECT id FROM data WHERE (SELECT count(*) FROM data other WHERE other.b = data.a) > ${values.length}`,
  ];
  const rules = [
    ...conditions.map((assert) => ({ assert })),
    ...selections.slice(conditions.length).map((selection) => ({ sql: selection })),
    { when: `id <= ${values.length}`, grain: ["b"] },
    { matches: { table: "data", on: { a: "b" }, max: values.length } },
  ].map((rule, index) => ({ id: `rule${index}`, ...rule }));
  const run = await check({ key: ["id"], columns: { id: { type: "integer" } }, rules }, createInput(query));
  for (const [index, oracle] of oracles.entries()) {
    const rows = await sql.unsafe(`WITH data AS (${query}) SELECT id FROM (${oracle}) failed ORDER BY id`);
    expect(getFailedIds(run, `rule${index}`), oracle).toEqual(rows.map(({ id }) => Number(id)));
  }
});

test("citext values that differ in case are one anomaly under unique", async () => {
  const query = "SELECT unnest(ARRAY['Ann@Example.org', 'ann@example.org', 'bob@example.org']::citext[]) AS email";
  const { findings } = await check(
    { columns: { email: { type: "text", unique: true } }, rules: [{ id: "lower", assert: "email = lower(email)" }] },
    createInput(query),
  );
  expect(Object.fromEntries(findings.map(({ rule, rows }) => [rule, rows]))).toEqual({
    "email.unique": [1, 2],
    lower: [1],
  });
});

test.for([
  ["'10.0.0.9'::inet", "a < a", '"a" has the type inet'],
  [`'low'::${schema}.priority`, "a < 'urgent'", "not a value of that type"],
])("refuses to order %s by %s", async ([value, assert, message]) => {
  await expect(check({ rules: [{ id: "order", assert }] }, createInput(`SELECT ${value} AS a`))).rejects.toThrow(
    message,
  );
});
