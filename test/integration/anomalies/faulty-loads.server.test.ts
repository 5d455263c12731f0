// Runs a series of faulty loads of a PostgreSQL table. None may pass or resolve an anomaly.
import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { clock, createTable, service } from "../../support/anomalies/resolution-support.ts";
import { useService } from "../../support/service.ts";

const url = process.env.ASSAY_TEST_POSTGRES_URL;
const schema = `s_${randomUUID().slice(0, 8)}`;
const sql = postgres(url, { max: 1, onnotice: () => {}, connection: { search_path: schema } });
const startedService = useService({ clock, env: { ASSAY_CONNECTION_SHOP: url } });

beforeAll(async () => {
  Object.assign(service, startedService);
  await sql.unsafe(`
    CREATE SCHEMA ${schema};
    CREATE TABLE truth AS SELECT id, 'open' AS status, CASE WHEN id % 100 = 5 THEN -1 ELSE 1 END AS qty
    FROM generate_series(1, 600) id`);
});
afterAll(() => sql.unsafe(`DROP SCHEMA ${schema} CASCADE`).finally(() => sql.end()));

test("faulty loads never pass or resolve, and the next valid load resolves with the correct reasons", async () => {
  const table = await createTable(`
source: { connection: shop, table: ${schema}.orders }
key: [id]
where: status = 'open'
columns: { id: { type: integer, unique: true }, qty: { type: integer, min: 0 } }`);
  const loadAndRun = async (query: string) => {
    await sql.unsafe(`DROP TABLE IF EXISTS orders; CREATE TABLE orders AS ${query}`);
    return table.run({});
  };
  expect((await loadAndRun("SELECT * FROM truth")).changes.new).toBe(6);

  for (const query of [
    "SELECT * FROM truth WHERE id BETWEEN 6 AND 16",
    "SELECT * FROM truth WHERE false",
    "SELECT id, status, NULL::int AS qty FROM truth",
    "SELECT id, 'OPEN' AS status, qty FROM truth",
    "SELECT id, status, qty AS quantity FROM truth",
    "SELECT * FROM truth WHERE id % 2 = 0",
  ]) {
    const run = await loadAndRun(query);
    expect(run.verdict, query).not.toBe("pass");
    expect(run.rules[0].id, query).toBe("dataset.volume_drop");
    expect(await table.listAnomalies("rule=qty.min&status=open"), query).toHaveLength(6);
  }

  await sql.unsafe(`
    UPDATE truth SET qty = 1 WHERE id = 5; DELETE FROM truth WHERE id = 105;
    UPDATE truth SET qty = NULL WHERE id = 205; UPDATE truth SET status = 'closed' WHERE id = 305`);
  await loadAndRun("SELECT * FROM truth ORDER BY id DESC");
  expect(await table.getOutcomes()).toEqual({
    "qty.min 5": "fixed",
    "qty.min 105": "row_deleted",
    "qty.min 205": "value_missing",
    "qty.min 305": "fixed",
    "qty.min 405": "open",
    "qty.min 505": "open",
    "qty.present": "fixed",
    "dataset.empty": "fixed",
    "dataset.volume_drop": "fixed",
  });
});
