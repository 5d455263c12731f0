import { beforeAll, expect, test } from "vitest";
import { useService } from "../../support/service.ts";

const service = useService();
const ORDERS = `
key: [shop, id]
columns:
  shop: { ignore_case: true }
  id: { type: integer }
  qty: { type: integer, min: 1 }
  code: { unique: true }
rules:
  - { id: grain, grain: [shop, id] }
  - { id: any, aggregate: count(*) > 0 }
`;
const createRow = (id, qty, code = `c${id}`) => ({ shop: "North", id, qty, code });
const ROWS = [createRow(1, 0), createRow(2, 0), createRow(3, 1, "x"), createRow(4, 1, "x")];
const TRIPLE = [5, 6, 7].map((id) => createRow(id, 1, "y"));

const sendRun = (dataset, body) => service.request("POST", "/v1/runs", { ruleset: "orders", dataset, ...body });
const listStates = async (dataset) =>
  (await service.all(`/v1/anomalies?dataset=${dataset}`))
    .map(({ rule, key, resolution }) => `${rule} ${key.id} ${resolution ?? "open"}`)
    .sort();

beforeAll(() => service.put("/v1/rulesets/orders", ORDERS));

test.each([
  ["other rows", { rows: [createRow(9, 1)] }],
  ["an empty list of rows", { rows: [] }],
  ["no rows", {}],
])("deletedKeys with %s resolves the anomalies of those rows, and no others", async (dataset, body) => {
  await sendRun(dataset, { rows: [...ROWS, ...TRIPLE] });
  const deletedKeys = ["01", 4, 5, 99].map((id) => ({ ID: id, shop: "north" }));
  const { body: run } = await sendRun(dataset, { ...body, deletedKeys });
  expect(run).toMatchObject({ verdict: "pass", changes: { new: 0, resolved: 2 } });
  expect(await listStates(dataset)).toEqual([
    "code.unique 3 row_deleted",
    "code.unique 5 open",
    "qty.min 1 row_deleted",
    "qty.min 2 open",
  ]);
});

test("a file's deletedKeys are a multipart part", async () => {
  await sendRun("file", { rows: ROWS.slice(0, 1) });
  const form = new FormData();
  form.append("data", new Blob(["shop,id,qty,code\n"]));
  form.append("deletedKeys", '[{"shop":"North","id":1}]');
  expect(await service.post("/v1/rulesets/orders/runs?dataset=file", form)).toMatchObject({ verdict: "pass" });
  expect(await listStates("file")).toEqual(["qty.min 1 row_deleted"]);
});

test.each([
  [{ id: 2 }, {}, 'deletedKeys[1] lacks "shop"'],
  [{ shop: "North", id: 2, qty: 0 }, {}, 'deletedKeys[1] has "qty"'],
  [{ shop: "North", id: null }, {}, 'deletedKeys[1] needs a text or number for "id"'],
  [7, {}, "deletedKeys.1"],
  [{ shop: "North", id: 2 }, { rows: [createRow(2, 1)] }, "deletedKeys[1] is also among the rows"],
  [{ shop: "North", id: 2 }, { coverage: "full" }, "deletedKeys is for a partial run"],
])("the entry %j with %j is refused, and changes nothing", async (entry, options, expectedDetail) => {
  await sendRun("refused", { rows: ROWS.slice(0, 2) });
  const { body } = await sendRun("refused", { ...options, deletedKeys: [{ shop: "North", id: 1 }, entry] });
  expect(body).toMatchObject({ status: 400, detail: expect.stringContaining(expectedDetail) });
  expect(await listStates("refused")).toEqual(["qty.min 1 open", "qty.min 2 open"]);
});

test("a recheck of uploaded data says when the dataset was last checked", async () => {
  const { body: run } = await sendRun("uploaded", { rows: ROWS.slice(0, 1) });
  const { status, recheck } = await service.post(`/v1/anomalies/${run.anomalies.items[0].id}/recheck`);
  expect(status).toBe("open");
  expect(recheck).toMatchObject({ outcome: "not_run", lastCheckedAt: run.finishedAt, nextDueAt: null });
  expect(recheck.detail).toContain("last checked");
});
