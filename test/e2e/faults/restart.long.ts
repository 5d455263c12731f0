import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { runFaultInjection } from "../../support/faults/fault-injection.ts";
import { createDedicatedStore } from "../../support/faults/stores.ts";

const DOWN_MS = 2000;

test.each(["fast", "immediate"])("the service survives a PostgreSQL restart (%s) without restarting", async (mode) => {
  const { env, roles, server } = await createDedicatedStore("postgres");
  async function injectFault() {
    server.control("stop", `--mode=${mode}`);
    await setTimeout(DOWN_MS);
    server.control("start");
  }
  expect(await runFaultInjection({ env, roles, faultCount: 5, seed: 1, injectFault })).toEqual([]);
});
