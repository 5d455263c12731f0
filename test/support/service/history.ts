// Populates a store with every kind of data, and verifies that a copy of it is complete.
import { expect } from "vitest";
import type { TestService } from "../service.ts";
import { buildPricesCsv } from "./samples.ts";

const RULESET = `
owner: buying
key: [sku]
coverage: full
columns:
  sku: { unique: true, not_in: { lookup: withdrawn } }
  price: { type: decimal, min: 0 }
`;
const RUNS = "/v1/rulesets/prices/runs";

async function readAllResources(service: TestService) {
  const runs = await service.all("/v1/runs");
  const anomalies = await service.all("/v1/anomalies?limit=1000");
  return {
    runs,
    anomalies,
    findings: await service.all(`/v1/runs/${runs.at(-1).id}/anomalies?limit=1000`),
    acknowledged: await service.get(`/v1/anomalies/${anomalies.find(({ status }) => status === "acknowledged").id}`),
    lookup: await service.get("/v1/lookups/withdrawn"),
    owners: await service.all("/v1/owners"),
  };
}

/** Leaves 1,100 anomalies: one resolved, one acknowledged, the others open. */
export async function populateStore(service: TestService) {
  await service.put("/v1/owners/finance", { name: "Finance" });
  await service.put("/v1/owners/buying", { name: "Buying", parent: "finance" });
  await service.put("/v1/lookups/withdrawn", 'sku\n"tab\there, \\N é"\n');
  await service.put("/v1/rulesets/prices", RULESET);
  const { anomalies } = await service.post(RUNS, buildPricesCsv(1100));
  await service.post(`/v1/anomalies/${anomalies.items[1].id}/acknowledge`, { note: "on it\n\\ 日本" });
  await service.post(
    RUNS,
    buildPricesCsv(1100, (row) => row > 1),
  );
  const { key } = await service.withKey({ roles: ["read"] });
  return { key, responses: await readAllResources(service) };
}

export async function expectTrackingToContinue(service: TestService) {
  const { changes } = await service.post(RUNS, buildPricesCsv(1101));
  expect(changes).toEqual({ new: 1, continuing: 1099, reopened: 1, resolved: 0 });
  expect(await service.all("/v1/anomalies?status=acknowledged")).toMatchObject([
    { key: { sku: "S2" }, owner: "buying" },
  ]);
}

export async function expectCarriedOver(service: TestService, before: Awaited<ReturnType<typeof populateStore>>) {
  expect(await readAllResources(service)).toEqual(before.responses);
  expect(await service.as(before.key).all("/v1/rulesets")).toHaveLength(1);
  await expectTrackingToContinue(service);
}
