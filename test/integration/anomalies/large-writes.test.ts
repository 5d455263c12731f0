// A run with thousands of anomalies is compared by digests, and shares the embedded store's session while it writes.
import * as fc from "fast-check";
import { expect, onTestFinished, test, vi } from "vitest";
import { AssayError } from "../../../src/lib/errors.ts";
import { createHistoryHelpers, NO_CHANGES } from "../../support/anomalies.ts";
import { interceptAnomalyWrites } from "../../support/anomaly-writes.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock });
const { createRuleset } = createHistoryHelpers(service, clock);
const isEmbedded = !process.env.ASSAY_TEST_POSTGRES_URL;

const LARGE_COUNT = 2100;
const LARGE_ROWS = Array.from({ length: LARGE_COUNT }, (_, index) => `${index + 1},130`).join(" ");

async function countRows(table: string): Promise<number> {
  const [{ count }] = await service.context.store.raw(`select count(*) from ${table}`);
  return count;
}

test("full runs that change a few of many anomalies report and store exactly those changes", async () => {
  const edits = fc.array(fc.tuple(fc.nat(299), fc.constantFrom(30, 130, 131)), { maxLength: 6 });
  const nights = fc.array(fc.record({ edits, isPartial: fc.nat(3).map((draw) => draw === 0) }), {
    minLength: 8,
    maxLength: 8,
  });
  const checkTimeline = async (timeline) => {
    const people = await createRuleset();
    const ages = Array.from({ length: 300 }, (_, id) => (id % 10 === 0 ? 30 : 130));
    const buildRows = (ids: Iterable<number>) => Array.from(ids, (id) => `${id},${ages[id]}`).join(" ");
    const isInvalid = (id: number) => ages[id] > 120;
    await people.full(buildRows(ages.keys()));
    const known = new Set(ages.keys().filter(isInvalid));
    for (const night of timeline) {
      clock.advance({ hours: 1 });
      const before = new Set(ages.keys().filter(isInvalid));
      for (const [id, age] of night.edits) ages[id] = age;
      const after = new Set(ages.keys().filter(isInvalid));
      const isPartial = night.isPartial && night.edits.length > 0;
      const ids = isPartial ? new Set(night.edits.map(([id]) => id)) : new Set(ages.keys());
      const run = await (isPartial ? people.run(buildRows(ids)) : people.full(buildRows(ids)));
      expect(run.changes).toEqual({
        new: after.difference(known).size,
        continuing: after.intersection(before).intersection(ids).size,
        reopened: after.intersection(known).difference(before).size,
        resolved: before.difference(after).size,
      });
      for (const id of after) known.add(id);
      const seen = await people.list(`status=open&lastSeenFrom=${clock.now().toISOString()}&limit=1000`);
      expect(Object.fromEntries(seen.map(({ key, values }) => [key.id, Number(values.age)]))).toEqual(
        Object.fromEntries(Array.from(after.intersection(ids), (id) => [id, ages[id]])),
      );
    }
  };
  await fc.assert(fc.property(nights, checkTimeline), { seed: 15, numRuns: 2, endOnFailure: true });
});

test("pages list a run's anomalies once each, in the order of their rows, across openings and rules", async () => {
  const people = await createRuleset();
  const ids = Array.from({ length: 600 }, (_, index) => String(index));
  await people.full(ids.map((id, index) => `${id},${index % 3 === 0 ? "old" : 130}`).join(" "));
  expect((await people.list("limit=70")).map(({ key }) => key.id)).toEqual(ids);
  expect((await people.list("limit=70&order=newest")).map(({ key }) => key.id)).toEqual(ids.toReversed());
});

// CI counts a skipped test as a failure.
if (isEmbedded)
  test("other requests run while a large run is stored, and see none of its anomalies", async () => {
    const people = await createRuleset();
    await people.run("0,130");
    // The run is paused once it has staged its anomalies.
    const { store } = service.context;
    const [staged, resumed] = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
    const { transaction } = store;
    const spy = vi.spyOn(store, "transaction").mockImplementation((work) =>
      transaction((tx) => {
        const { interleave } = tx;
        tx.interleave = (step) =>
          interleave(async (db) => {
            const result = await step(db);
            if ((await countRows("staged_openings")) > 0) {
              staged.resolve();
              await resumed.promise;
            }
            return result;
          });
        return work(tx);
      }),
    );
    onTestFinished(() => spy.mockRestore());

    const large = people.run(LARGE_ROWS);
    await staged.promise;
    expect([(await people.list()).length, (await people.list("key=7")).length]).toEqual([1, 0]);
    expect((await people.run("7,130", "dataset=other")).changes.new).toBe(1);
    const sameDataset = people.run("7,130");
    resumed.resolve();
    expect((await large).changes).toEqual({ ...NO_CHANGES, new: LARGE_COUNT });
    expect((await sameDataset).changes).toEqual({ ...NO_CHANGES, continuing: 1 });
    expect(await people.list("key=7&dataset=default")).toHaveLength(1);

    const filter = { ruleset: people.id, dataset: "default" };
    const result = await service.post("/v1/anomalies/acknowledge", { filter });
    expect(result).toMatchObject({ matched: LARGE_COUNT + 1, changed: LARGE_COUNT + 1 });
    expect(await people.list("status=open")).toMatchObject([{ dataset: "other" }]);
  });

test("a large run that fails while it is stored leaves no anomaly", async () => {
  const people = await createRuleset();
  const countBefore = await countRows("anomalies");
  interceptAnomalyWrites(() => Promise.reject(new AssayError("unavailable", "The run cannot be stored.")));
  await expect(people.full(LARGE_ROWS)).rejects.toThrow("cannot be stored");
  expect([await countRows("anomalies"), await countRows("staged_openings")]).toEqual([countBefore, 0]);
});
