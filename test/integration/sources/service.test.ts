import { expect, test } from "vitest";
import { useService } from "../../support/service.ts";

const service = useService();
const listFindings = ({ anomalies }) => anomalies.items.map(({ rule, rows, pointer }) => [rule, rows, pointer]);

test("a posted order is checked together with its nested items", async () => {
  await service.put(
    "/v1/rulesets/nested",
    `columns:
  email: { path: customer.email, required: true }
  total: { type: decimal }
tables:
  items:
    each: items
    columns: { amount: { type: decimal, min: 0 } }
rules:
  - { id: total-adds-up, assert: total = sum(items.amount) }`,
  );
  const rows = `[{"customer":{"email":"a@x"},"total":0.30,"items":[{"amount":0.1},{"amount":0.2}]},
    {"customer":{},"total":5,"items":[{"amount":5},{"amount":-1}]}]`;
  const run = await service.post("/v1/runs", `{"ruleset":"nested","rows":${rows}}`, {
    "content-type": "application/json",
  });
  expect(listFindings(run).sort()).toEqual([
    ["email.required", [2], undefined],
    ["items.amount.min", [2], "/items/1"],
    ["total-adds-up", [2], undefined],
  ]);
});

test("a large mapped file that the direct scan rejects keeps its row numbers", async () => {
  await service.put("/v1/rulesets/stock", "columns: { qty: { type: integer, min: 0 } }");
  const text = `Teil,Menge\n${"hexagonal nut,4\n".repeat(40_000)}bolt, hex,\npin,-2\n`;
  expect(listFindings(await service.post("/v1/rulesets/stock/runs?mapping.Menge=qty", text))).toEqual([
    ["dataset.shape", [40_001], undefined],
    ["qty.min", [40_002], undefined],
  ]);
});

test("a truncated Parquet file is rejected with the cause", async () => {
  await service.put("/v1/rulesets/any", "columns: { qty: { required: true } }");
  const { status, body } = await service.request("POST", "/v1/rulesets/any/runs", Buffer.from("PAR1\x15 and no more"));
  expect([status, body.detail]).toEqual([422, expect.stringContaining("Parquet")]);
});
