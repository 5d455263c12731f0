import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "../../../src/config.ts";
import { moveToPostgres } from "../../../src/services/backup.ts";
import { expectCarriedOver, populateStore } from "../../support/service/history.ts";
import { PRICES } from "../../support/service/samples.ts";
import { startTestService } from "../../support/service.ts";
import { createEmptyStore } from "../../support/store.ts";

async function createStore(options = {}) {
  const store = await createEmptyStore(options);
  onTestFinished(store.remove);
  return store.env;
}

async function startService(env: Record<string, string>) {
  const service = await startTestService({ env });
  onTestFinished(service.close);
  return service;
}

test("all of the embedded store's data moves to PostgreSQL", async () => {
  const embedded = { ...(await createStore({ embedded: true })), ASSAY_SECRET: "" };
  const first = await startTestService({ env: embedded });
  const before = await populateStore(first).finally(first.close);

  const moved = { ...embedded, DATABASE_URL: (await createStore()).DATABASE_URL };
  await moveToPostgres(readConfig(moved));
  const second = await startService(moved);
  expect(second.context.store.kind).toBe("postgres");
  await expectCarriedOver(second, before);
});

test("services that start concurrently share one store, and each sees the other's changes immediately", async () => {
  const env = { ...(await createStore()), ASSAY_EXAMPLES: "true" };
  const [firstService, secondService] = await Promise.all([startService(env), startService(env)]);
  expect(await secondService.get("/v1/rulesets/payroll")).toMatchObject({ latestVersion: 1 });

  await firstService.put("/v1/lookups/sizes", "size\nS\n");
  await firstService.put("/v1/rulesets/sized", "columns: { size: { in: { lookup: sizes } } }");
  const { id, key } = await firstService.post("/v1/keys", { name: "loader", roles: ["submit"] });
  const postDryRun = () => secondService.as(key).request("POST", "/v1/rulesets/sized/runs?dryRun", "size\nM\n");
  // Continuous requests keep the other service's cache warm, so only invalidation can expose the change.
  async function checkDuringChange(change: Promise<unknown>) {
    let isDone = false;
    const done = change.finally(() => {
      isDone = true;
    });
    while (!isDone) await postDryRun();
    await done;
    return postDryRun();
  }
  expect((await postDryRun()).body.verdict).toBe("fail");
  expect((await checkDuringChange(firstService.put("/v1/lookups/sizes", "size\nS\nM\n"))).body.verdict).toBe("pass");
  expect((await checkDuringChange(firstService.delete(`/v1/keys/${id}`))).status).toBe(401);
});

test("the service recovers after the server terminates its connections", async () => {
  const service = await startService(await createStore());
  await service.put("/v1/rulesets/prices", PRICES);
  const terminateQuery = "select pg_terminate_backend(pid) from pg_stat_activity where datname = current_database()";
  await expect(service.context.store.raw(terminateQuery)).rejects.toMatchObject({ code: "unavailable" });
  await expect
    .poll(async () => (await service.request("POST", "/v1/rulesets/prices/runs", "sku,price\nA,1\n")).status)
    .toBe(200);
});
