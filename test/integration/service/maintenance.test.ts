import { expect, onTestFinished, test } from "vitest";
import { readConfig } from "../../../src/config.ts";
import { tidy } from "../../../src/store/maintenance.ts";
import { openStore } from "../../../src/store/open.ts";
import { createEmptyStore } from "../../support/store.ts";

test("the embedded store's maintenance vacuums dead rows, updates statistics and runs a checkpoint", async () => {
  const { env, remove } = await createEmptyStore({ embedded: true });
  onTestFinished(remove);
  const store = await openStore(readConfig(env));
  onTestFinished(store.close);
  const getTableStats = async () =>
    (
      await store.raw(`select pg_relation_size('churn') as bytes, redo_lsn::text as checkpoint,
        (select reltuples from pg_class where relname = 'churn') as rows from pg_control_checkpoint()`)
    )[0];
  await store.raw("create table churn as select n, repeat('x', 1000) as text from generate_series(1, 20000) n");
  await store.raw("delete from churn where n > 100");
  const before = await getTableStats();

  await tidy(store);
  const after = await getTableStats();
  expect(after.rows).toBe(100);
  expect(after.bytes).toBeLessThan(before.bytes / 100);
  expect(after.checkpoint).not.toBe(before.checkpoint);
});
