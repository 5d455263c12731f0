// Only PostgreSQL runs transactions concurrently. These tests pause one transaction just before it commits.
import { expect, test, vi } from "vitest";
import { createHistoryHelpers, NO_CHANGES } from "../../support/anomalies.ts";
import { interceptAnomalyWrites } from "../../support/anomaly-writes.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock });
const { createRuleset, applyAction, listEventTypes } = createHistoryHelpers(service, clock);

/** Starts a run and waits until it has written its anomalies. Returns a function that lets it commit. */
async function pauseBeforeCommit(startOperation: () => Promise<unknown>) {
  let release: (() => void) | undefined;
  interceptAnomalyWrites(async () => {
    if (release) return;
    await new Promise<void>((resolve) => {
      release = resolve;
    });
  });
  const run = startOperation();
  await vi.waitUntil(() => release, 30_000);
  return () => {
    release?.();
    return run;
  };
}

const waitForLockContention = () =>
  vi.waitUntil(async () => {
    const query = "select 1 from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'";
    return (await service.context.store.raw(query)).length > 0;
  }, 30_000);

test("a partial run blocks neither a triage action nor another partial run", async () => {
  const people = await createRuleset();
  const [anomaly] = (await people.run("1,130")).anomalies.items;
  const commit = await pauseBeforeCommit(() => people.run("2,130"));
  expect((await applyAction(anomaly, "acknowledge")).status).toBe("acknowledged");
  expect((await people.run("3,130")).changes.new).toBe(1);
  await commit();
  expect(await people.list()).toHaveLength(3);
});

test("a full run does not block a triage action on an anomaly that it does not change", async () => {
  const people = await createRuleset();
  const [anomaly] = (await people.full("1,130")).anomalies.items;
  const commit = await pauseBeforeCommit(() => people.full("1,130 2,130"));
  expect((await applyAction(anomaly, "acknowledge")).status).toBe("acknowledged");
  await commit();
});

test("of two partial runs that open one anomaly, the second finds it continuing", async () => {
  const people = await createRuleset();
  const commit = await pauseBeforeCommit(() => people.run("1,130"));
  const second = people.run("2,130 1,131");
  await waitForLockContention();
  await commit();
  expect((await second).changes).toEqual({ ...NO_CHANGES, new: 1, continuing: 1 });
  expect(await people.list("key=1")).toMatchObject([{ values: { age: "131" } }]);
});

test("a triage action that waited for the run that resolved its anomaly returns 409", async () => {
  const people = await createRuleset();
  const [anomaly] = (await people.full("1,130")).anomalies.items;
  const commit = await pauseBeforeCommit(() => people.full("1,30"));
  const actionResponse = service.request("POST", `/v1/anomalies/${anomaly.id}/acknowledge`);
  await waitForLockContention();
  await commit();
  expect((await actionResponse).status).toBe(409);
  expect(await listEventTypes(anomaly)).toEqual(["opened", "resolved"]);
});

test.each([
  ["a partial run", "resolved", (people) => people.run("1,30 2,30")],
  [
    "an action",
    "acknowledged",
    (people) => service.post(`/v1/anomalies/acknowledge`, { filter: { ruleset: people.id } }),
  ],
])("%s that is aborted by a deadlock is retried", async (_, status, startOperation) => {
  const people = await createRuleset();
  const [first, second] = (await people.run("1,130 2,130")).anomalies.items.map(({ id }) => id).sort();
  let pendingOperation: Promise<unknown> | undefined;
  await service.context.store.transaction(async (tx) => {
    const lockAnomaly = (id: string) => tx.raw("select from anomalies where id = $1 for update", [id]);
    // PostgreSQL aborts the transaction whose deadlock_timeout expires first.
    await tx.raw("set local deadlock_timeout = '1min'");
    await lockAnomaly(second);
    pendingOperation = startOperation(people);
    await waitForLockContention();
    await lockAnomaly(first);
  });
  await pendingOperation;
  expect(await people.states()).toEqual({ "age.max 1": status, "age.max 2": status });
});

test("large partial runs of the same rows in opposite orders open each anomaly once", async () => {
  const people = await createRuleset();
  const rows = Array.from({ length: 15_000 }, (_, id) => `${id},130`);
  const runs = await Promise.all([rows, rows.toReversed(), rows].map((order) => people.run(order.join(" "))));
  expect(runs.map(({ changes }) => changes.new).sort()).toEqual([0, 0, rows.length]);
});
