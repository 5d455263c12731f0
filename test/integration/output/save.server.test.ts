// Named outputs delivered to a real PostgreSQL.
import { randomUUID } from "node:crypto";
import postgres from "postgres";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { workerTasks } from "../../../src/worker/periodic-tasks.ts";
import { runTasksOnce } from "../../../src/worker/scheduler.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const url = process.env.ASSAY_TEST_POSTGRES_URL;
const schema = `s_${randomUUID().slice(0, 8)}`;
const sql = postgres(url, { max: 1, onnotice: () => {} });
const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_CONNECTION_SHOP: `${url}?writable=true` } });
const selectRows = async (table: string) => [
  ...(await sql.unsafe(`SELECT * FROM ${schema}.${table} ORDER BY 1`).values()),
];
const source = { connection: "shop", table: `${schema}.stock` };
const NOTES = ['a "b",\nc', "", null, "\\.", "=1+1"];

const publish = (id: string, table: string) =>
  service.put(`/v1/rulesets/${id}`, {
    columns: { qty: { type: "integer", min: { value: 0, fix: { qty: "0" } } } },
    outputs: {
      results: { fix: true, columns: ["*", "_status"], save: { connection: "shop", table: `${schema}.${table}` } },
    },
  });

beforeAll(async () => {
  await sql.unsafe(`CREATE SCHEMA ${schema}; CREATE TABLE ${schema}.stock (id int, qty int, note text)`);
  for (const [index, note] of NOTES.entries())
    await sql.unsafe(`INSERT INTO ${schema}.stock VALUES ($1, $2, $3)`, [index, index - 1, note]);
});
afterAll(() => sql.unsafe(`DROP SCHEMA ${schema} CASCADE`).finally(() => sql.end()));

test("a schedule delivers corrected rows to a table named after its input, and replaces them the next night", async () => {
  await publish("stock", `\${input}_check_results`);
  await service.put("/v1/schedules/nightly", { ruleset: "stock", cron: "0 2 * * *", source });
  const expectNextRunToSave = async (expected: unknown[]) => {
    clock.advance({ days: 1 });
    await runTasksOnce(service.context, workerTasks);
    await vi.waitFor(async () => expect(await selectRows("stock_check_results")).toEqual(expected), 30_000);
    await vi.waitFor(async () => expect((await service.all("/v1/runs"))[0].status).toBe("succeeded"), 30_000);
  };
  const delivered = NOTES.map((note, index) =>
    [index, Math.max(0, index - 1), index - 1].map(String).concat(note, index ? "valid" : "invalid"),
  );
  await expectNextRunToSave(delivered);
  await sql.unsafe(`DELETE FROM ${schema}.stock WHERE id = 0`);
  await expectNextRunToSave(delivered.slice(1));
});

test("an output does not replace a table that Assay did not make", async () => {
  const before = await selectRows("stock");
  await publish("overwriting", "$input");
  const { body } = await service.request("POST", "/v1/runs", { ruleset: "overwriting", source, save: true });
  expect(body.detail).toMatch(/^The output results was not saved\. .* was not made by Assay/);
  expect(await selectRows("stock")).toEqual(before);
});
