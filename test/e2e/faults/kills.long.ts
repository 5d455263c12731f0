import { expect, test } from "vitest";
import { killProcesses, runFaultInjection } from "../../support/faults/fault-injection.ts";
import { createDedicatedStore, STORES } from "../../support/faults/stores.ts";

const KILLS_PER_ROUND = 25;
const { KILLS = "200", SEED = "1" } = process.env;
const seeds = Array.from({ length: Math.ceil(Number(KILLS) / KILLS_PER_ROUND) }, (_, round) => Number(SEED) + round);

test.each(seeds.flatMap((seed) => STORES.map((kind) => [kind, seed])))("kills on %s, seed %i", async (kind, seed) => {
  const { env, roles } = await createDedicatedStore(kind);
  expect(
    await runFaultInjection({ env, roles, faultCount: KILLS_PER_ROUND, seed, injectFault: killProcesses }),
  ).toEqual([]);
});
