import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { discardExpiredUploads } from "../../../src/services/uploads/uploads.ts";
import { ADMIN_KEY, createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_MAX_UPLOAD_MB: "1" } });
const RULESET = "key: [id]\ncolumns: { id: { type: integer, unique: true }, qty: { type: integer, min: 1 } }";

beforeAll(() => service.put("/v1/rulesets/stock", RULESET));

async function createUpload(dataset, parts = {}, options = {}) {
  const { id } = await service.post("/v1/uploads", { ruleset: "stock", dataset, coverage: "full", ...options });
  const putPart = (number, body) => service.request("PUT", `/v1/uploads/${id}/parts/${number}`, body);
  for (const [number, body] of Object.entries(parts)) expect((await putPart(number, body)).status).toBe(200);
  const run = (partCount, headers) => service.request("POST", `/v1/uploads/${id}/runs`, { partCount }, headers);
  return { id, putPart, run };
}

const listStates = async (dataset) =>
  (await service.all(`/v1/anomalies?dataset=${dataset}`))
    .map(({ rule, key, resolution }) => `${rule} ${key.id} ${resolution ?? "open"}`)
    .sort();

test("parts are one dataset, whatever their order, format and repetition, and are run once", async () => {
  await service.post("/v1/rulesets/stock/runs?dataset=whole", "id,qty\n9,0\n");
  const { id, putPart, run } = await createUpload("whole", { 3: [{ id: 3, qty: 0 }], 2: "id,qty\n5,0\n" });
  await Promise.all([putPart(2, "qty,id\n1,1\n"), putPart(2, "qty,id\n1,1\n"), putPart(1, "id,qty\n1,1\n2,1\n")]);
  const [first, second] = await Promise.all([run(3), run(3)]);
  expect(first.body).toMatchObject({ id: second.body.id, rowCount: 4, coverage: "full" });
  expect(await listStates("whole")).toEqual(["id.unique 1 open", "qty.min 3 open", "qty.min 9 row_deleted"]);

  const replay = await run(3);
  expect([replay.body.id, replay.headers.get("idempotent-replayed")]).toEqual([first.body.id, "true"]);
  expect([(await run(2)).status, (await putPart(4, "id,qty\n")).status]).toEqual([409, 409]);
  expect(await service.get(`/v1/uploads/${id}`)).toMatchObject({ runId: first.body.id, parts: [] });
});

test("a missing or an extra part is named, and nothing is run", async () => {
  const { run } = await createUpload("gaps", { 1: "id,qty\n1,0\n", 3: "id,qty\n3,0\n" });
  expect((await run(4)).body).toMatchObject({
    status: 409,
    missingParts: [2, 4],
    detail: expect.stringContaining("parts 2, 4"),
  });
  expect((await run(1)).body).toMatchObject({ status: 409, detail: expect.stringContaining("also has part 3") });
  expect(await service.all("/v1/runs?dataset=gaps")).toEqual([]);
});

test.each([
  ["lacked", "id,qty\n1,0\n", "id\n2\n", 'lacks "qty"'],
  ["added", "id,qty\n1,0\n", "id,qty,note\n2,1,x\n", 'has "note"'],
  ["renamed", [{ id: 1, qty: 0 }], [{ id: 2, amount: 1 }], 'lacks "qty" and has "amount"'],
])(
  "a part with a %s column is named, changes nothing, and can be replaced",
  async (dataset, first, second, errorMessage) => {
    const { putPart, run } = await createUpload(dataset, { 1: first, 2: second });
    expect((await run(2)).body).toMatchObject({
      status: 422,
      detail: expect.stringMatching(`part 2 .*${errorMessage}`),
    });
    expect(await listStates(dataset)).toEqual([]);
    await putPart(2, [{ id: 2 }]);
    expect((await run(2)).body).toMatchObject({ rowCount: 2, findingCount: 1 });
  },
);

test("an upload does not resolve the anomaly of a row that arrived after its first part", async () => {
  const { run } = await createUpload("late", { 1: "id,qty\n1,1\n" });
  clock.advance({ minutes: 5 });
  await service.post("/v1/rulesets/stock/runs?dataset=late", "id,qty\n2,0\n");
  expect((await run(1)).body.unresolved).toMatchObject([{ reason: "superseded" }]);
});

test("the parts together count against the upload limit", async () => {
  const half = "x".repeat(600_000);
  const { putPart } = await createUpload("large", { 1: half });
  expect((await putPart(2, half)).body).toMatchObject({ status: 413, detail: expect.stringContaining("With part 2") });
  expect((await putPart(1, half)).status).toBe(200);
});

test("an upload belongs to its key, and its options are checked before any part", async () => {
  const { id } = await createUpload("private");
  const other = await service.withKey({ roles: ["submit"], rulesets: ["other"] });
  expect((await other.request("PUT", `/v1/uploads/${id}/parts/1`, "id\n1\n")).status).toBe(404);
  expect((await other.request("POST", "/v1/uploads", { ruleset: "stock" })).status).toBe(403);
  for (const options of [{ rows: [] }, { deletedKeys: [{ sku: 1 }] }, { tables: { unknown: [] } }])
    expect((await service.request("POST", "/v1/uploads", { ruleset: "stock", ...options })).status).toBe(400);
});

test("the client sends parts, also for a job", async () => {
  const client = createClient({ url: service.url, key: ADMIN_KEY });
  const parts = [new File(['{"id":1,"qty":0}\n'], "a.ndjson"), [{ id: 1, qty: 1 }]];
  const run = await client.wait(await client.submit({ ruleset: "stock", dataset: "client", parts }));
  expect(run).toMatchObject({ rowCount: 2, findingCount: 2 });
});

test("an upload expires after a day, and its files are deleted", async () => {
  const { id, putPart, run } = await createUpload("expired", { 1: "id,qty\n1,0\n" });
  clock.advance({ days: 1 });
  await discardExpiredUploads(service.context);
  for (const { body } of [await putPart(2, "id,qty\n"), await run(1)])
    expect(body).toMatchObject({ status: 410, detail: expect.stringContaining(id) });
  await expect.poll(() => readdirSync(join(service.env.ASSAY_DATA_DIR, "uploads"))).toEqual([]);
});
