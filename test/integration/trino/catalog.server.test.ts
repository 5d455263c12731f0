// A Trino catalog over a real database. Oracle and SQL Server are reached in the same way.
import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, expect, test } from "vitest";
import { useService } from "../../support/service.ts";

const { ASSAY_TEST_POSTGRES_URL, ASSAY_TEST_TRINO_URL } = process.env;
const TABLE = `catalog_${randomUUID().slice(0, 8)}`;
const sql = postgres(ASSAY_TEST_POSTGRES_URL, { max: 1 });
const service = useService({
  env: {
    ASSAY_CONNECTION_DIRECT: ASSAY_TEST_POSTGRES_URL,
    ASSAY_CONNECTION_TRINO: `${ASSAY_TEST_TRINO_URL}/postgresql/public`,
    ASSAY_WAIT_SECONDS: "900",
  },
});
const RULES = `
key: [id]
columns:
  id: { type: integer }
  code: { required: true, unique: true }
  amount: { type: decimal, max: 10 }
  paid: { type: timestamp, min: "2026-01-01T00:00:00Z" }`;

afterAll(() => sql.unsafe(`DROP TABLE ${TABLE}`).finally(() => sql.end()));

async function runAndListAnomalies(ruleset) {
  await service.post("/v1/runs", { ruleset });
  const anomalies = await service.all(`/v1/anomalies?ruleset=${ruleset}`);
  return anomalies
    .map(
      ({ rule, members, resolution }) => `${rule} ${members.map(({ key }) => key.id).sort()} ${resolution ?? "open"}`,
    )
    .sort();
}

test("a table behind a catalog gives the anomalies and resolutions that it gives directly", async () => {
  // Like Oracle's NUMBER, a numeric without a precision has no type in Trino, and is read as text.
  await sql.unsafe(`CREATE TABLE ${TABLE} (id int, code text, amount numeric, paid timestamptz);
    INSERT INTO ${TABLE} VALUES (1, 'a', 10.0001, '2026-01-01 00:30+00'), (2, 'a', 9, '2026-01-01 00:30+01'),
      (3, 'A', 10, NULL), (4, NULL, NULL, NULL)`);
  const connections = ["direct", "trino"];
  for (const name of connections)
    await service.put(`/v1/rulesets/${name}`, `source: { connection: ${name}, table: ${TABLE} }${RULES}`);
  const expected = ["amount.max 1 open", "code.required 4 open", "code.unique 1,2 open", "paid.min 2 open"];
  expect(await Promise.all(connections.map(runAndListAnomalies))).toEqual([expected, expected]);

  await sql.unsafe(`UPDATE ${TABLE} SET amount = 10 WHERE id = 1`);
  expected[0] = "amount.max 1 fixed";
  expect(await Promise.all(connections.map(runAndListAnomalies))).toEqual([expected, expected]);
});
