// Marks and a key's limits on a real PostgreSQL source.
import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { useService } from "../../support/service.ts";

const TAX_ID = "900440004";
const url = process.env.ASSAY_TEST_POSTGRES_URL;
const schema = `s_${randomUUID().slice(0, 8)}`;
const sql = postgres(url, { max: 1, onnotice: () => {} });
const service = useService({ env: { ASSAY_CONNECTION_WAREHOUSE: url } });

const runDry = (client, source: object, options = {}) =>
  client.request("POST", "/v1/runs", {
    ruleset: "orders",
    source: { connection: "warehouse", ...source },
    dryRun: true,
    ...options,
  });

beforeAll(async () => {
  await sql.unsafe(`CREATE SCHEMA ${schema};
    CREATE TABLE ${schema}.people AS SELECT 1 AS id, ${TAX_ID} AS tax_id, 'on ${TAX_ID}' AS remark;
    CREATE TABLE ${schema}.orders AS SELECT 1 AS id, 'nobody' AS email`);
  const formatSource = (table: string) => `source: { connection: warehouse, table: ${schema}.${table} }\nkey: [id]\n`;
  await service.put("/v1/rulesets/people", `${formatSource("people")}columns: { tax_id: { sensitive: true } }`);
  await service.put("/v1/rulesets/orders", `${formatSource("orders")}columns: { email: { pattern: '.+@.+' } }`);
});
afterAll(() => sql.unsafe(`DROP SCHEMA ${schema} CASCADE`).finally(() => sql.end()));

test.each([
  [{ table: `${schema.toUpperCase()}."people"` }, { tax_id: "email" }],
  [{ table: `${schema}.people` }, { remark: "email" }],
  [{ query: `SELECT id, 'x' || tax_id AS email FROM ${schema}.people` }, {}],
  [{ query: `SELECT id, p::text AS email FROM ${schema}.people p` }, {}],
])("another ruleset's marked column is masked when read as %j with the mapping %j", async (source, mapping) => {
  const { body, bytes } = await runDry(service, source, { mapping });
  expect(body.anomalies.items).toMatchObject([{ key: { id: "1" }, values: { email: "•••••" } }]);
  expect(String(bytes)).not.toContain(TAX_ID);
});

test("a limited key reads its ruleset's table, those that it lists, and queries only on a whole connection", async () => {
  const sources = [{ table: `${schema}.ORDERS` }, { table: `${schema}.people` }, { query: `TABLE ${schema}.orders` }];
  const getStatuses = async (grants?: string[]) => {
    const client = await service.withKey({ roles: ["author"], rulesets: ["orders"], sources: grants });
    return (await Promise.all(sources.map((source) => runDry(client, source)))).map(({ status }) => status);
  };
  expect(await getStatuses()).toEqual([200, 403, 403]);
  expect(await getStatuses([`warehouse.${schema}.*`])).toEqual([200, 200, 403]);
  expect(await getStatuses(["warehouse"])).toEqual([200, 200, 200]);
});
