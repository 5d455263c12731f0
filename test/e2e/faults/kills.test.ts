import { mkdirSync, rmdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { spawnService } from "../../../bench/support/service.mjs";
import { readConfig } from "../../../src/config.ts";
import { connectStore } from "../../../src/store/open.ts";
import { killProcesses, runFaultInjection } from "../../support/faults/fault-injection.ts";
import { createEmptyStore } from "../../support/store.ts";

test("kill -9 during an upload, a run, reconciling, a click and a delivery loses nothing", async () => {
  const { env, remove } = await createEmptyStore();
  onTestFinished(remove);
  const roles = env.DATABASE_URL ? ["api", "worker"] : ["all"];
  expect(await runFaultInjection({ env, roles, faultCount: 5, seed: 1, injectFault: killProcesses })).toEqual([]);
}, 600_000);

test("an unwritable log does not stop the service", async () => {
  const { env, remove } = await createEmptyStore();
  onTestFinished(remove);
  const launcher = ["sh", "-c", 'exec "$0" "$1" 2</dev/null'];
  const service = await spawnService({ ...env, ASSAY_LOG_LEVEL: "info" }, { launcher });
  onTestFinished(() => service.stop("SIGKILL"));
  for (let times = 0; times < 5; times += 1) {
    expect(await service.call("GET", "/v1/rulesets")).toMatchObject({ items: [] });
  }
});

test("an embedded store that crashes loses no committed write, and reopens", async () => {
  const { env, remove } = await createEmptyStore({ embedded: true });
  onTestFinished(remove);
  const store = await connectStore(readConfig(env));
  onTestFinished(store.close);
  await store.raw("create table notes as select 'before' as note");
  // A checkpoint that cannot write this file panics, as it does on a full disk.
  const blockingDirectory = join(env.ASSAY_DATA_DIR, "store/pg_logical/replorigin_checkpoint.tmp");
  mkdirSync(blockingDirectory);
  const failingTransaction = store.transaction(async (tx) => {
    await tx.raw("insert into notes values ('first half')");
    await tx.raw("checkpoint").catch(() => rmdirSync(blockingDirectory));
    await tx.raw("insert into notes values ('second half')");
  });
  await expect(failingTransaction).rejects.toMatchObject({ code: "unavailable" });
  await store.raw("insert into notes values ('after')");
  expect(await store.raw("select note from notes")).toEqual([{ note: "before" }, { note: "after" }]);
});
