// Small runs that finish concurrently share a transaction, and must store the same state as sequential runs.
import { expect, test } from "vitest";
import { AssayError } from "../../../src/lib/errors.ts";
import { createHistoryHelpers } from "../../support/anomalies.ts";
import { interceptAnomalyWrites } from "../../support/anomaly-writes.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock });
const { createRuleset, listEventTypes } = createHistoryHelpers(service, clock);
const BATCH_COUNT = 8;

async function countTransactions(runs) {
  const query = "select distinct xmin::text from runs where id = any(string_to_array($1, ',')::uuid[])";
  return (await service.context.store.raw(query, [runs.map(({ id }) => id).join()])).length;
}

async function getHistory(people) {
  const anomalies = (await people.list()).map(async (anomaly) => {
    const { rule, key, values, message, status, firstSeenAt, lastSeenAt, resolvedAt } = anomaly;
    const lifecycle = {
      values,
      message,
      status,
      firstSeenAt,
      lastSeenAt,
      resolvedAt,
      events: await listEventTypes(anomaly),
    };
    return [`${rule} ${key.id}`, lifecycle];
  });
  const { total } = await service.get(`/v1/figures?ruleset=${people.id}`);
  return { total, anomalies: Object.fromEntries(await Promise.all(anomalies)) };
}

test("batches of disjoint rows produce the same history concurrently and sequentially", async () => {
  const ids = ["\\N", "a\\b", "{é}", "ｘ😀", ...Array.from({ length: 21 }, (_, id) => String(id))];
  // An undefined age omits the row. Each row has its own start and stride, so every step has all 25 transitions.
  const ages = ["30", "130", "131", "old", undefined];
  const getAge = (index: number, step: number) => ages[(index + step * Math.floor(index / ages.length)) % ages.length];
  const [concurrent, sequential] = [await createRuleset(), await createRuleset()];
  let savedTransactionCount = 0;
  for (let step = 0; step < 4; step += 1) {
    clock.advance({ hours: 13 });
    const rows = ids.flatMap((id, index) => (getAge(index, step) ? [`${id},${getAge(index, step)}`] : []));
    const batches = Array.from({ length: BATCH_COUNT }, (_, batchIndex) =>
      rows.filter((_, index) => (index + step) % BATCH_COUNT === batchIndex).join(" "),
    );
    const runs = await Promise.all(batches.map((batch) => concurrent.run(batch)));
    for (const [index, batch] of batches.entries())
      expect(runs[index].changes).toEqual((await sequential.run(batch)).changes);
    savedTransactionCount += runs.length - (await countTransactions(runs));
  }
  expect(await getHistory(concurrent)).toEqual(await getHistory(sequential));
  expect(savedTransactionCount).toBeGreaterThan(0);
});

test("concurrent runs that affect the same anomaly change it once", async () => {
  const people = await createRuleset();
  const countChanges = async (age: number, name: string) => {
    clock.advance({ hours: 1 });
    const runs = await Promise.all(
      Array.from({ length: BATCH_COUNT }, (_, index) => people.run(`both,${age} ${index},30`)),
    );
    return runs.reduce((sum, run) => sum + run.changes[name], 0);
  };
  expect([
    await countChanges(130, "new"),
    await countChanges(30, "resolved"),
    await countChanges(130, "reopened"),
  ]).toEqual([1, 1, 1]);
  const { total, anomalies } = await getHistory(people);
  expect(total).toMatchObject({ open: 1, new: 1, resolved: 1 });
  expect(anomalies["age.max both"].events).toEqual(["opened", "resolved", "reopened"]);
});

test("a run that cannot be stored does not fail the others in its batch, and each is counted once", async () => {
  const people = await createRuleset();
  interceptAnomalyWrites(async (changes) => {
    if (changes.some(({ series }) => series.ruleset === people.id && series.rule === "age.type")) {
      throw new AssayError("unavailable", "This one cannot be stored.");
    }
  });
  const ages = Array.from({ length: BATCH_COUNT }, (_, index) => (index === 5 ? "old" : "130"));
  const results = await Promise.allSettled(ages.map((age, id) => people.run(`${id},${age}`)));
  expect(results.map(({ status }) => status)).toEqual(ages.map((age) => (age === "old" ? "rejected" : "fulfilled")));
  expect((await getHistory(people)).total).toMatchObject({ open: BATCH_COUNT - 1 });
  expect(await service.get("/metrics")).toContain(
    `assay_runs_total{ruleset="${people.id}",outcome="fail"} ${BATCH_COUNT - 1}\n`,
  );
});
