import { describe, expect, test } from "vitest";
import { buildCsv, createHistoryHelpers, listUnresolvedReasons, NO_CHANGES, PEOPLE } from "../../support/anomalies.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_FLOOD_LIMIT: "150" } });
const { createRuleset, getAnomaly, applyAction, listEventTypes, getNow } = createHistoryHelpers(service, clock);
const listRowVersions = () => service.context.store.raw("select id, xmin::text, ctid::text from anomalies order by id");
const buildIds = (count: number, from = 1) => Array.from({ length: count }, (_, index) => from + index);

describe("across runs", () => {
  test("an anomaly opens, continues, resolves and reopens with the same id", async () => {
    const people = await createRuleset();
    const first = getNow();
    expect((await people.full("1,130 2,40")).changes).toEqual({ ...NO_CHANGES, new: 1 });
    const [anomaly] = await people.list();
    expect(anomaly).toMatchObject({ rule: "age.max", key: { id: "1" }, owner: "registrar", status: "open", rows: [1] });

    clock.advance({ days: 1 });
    const second = getNow();
    expect((await people.full("1,130 2,40")).changes).toEqual({ ...NO_CHANGES, continuing: 1 });
    clock.advance({ days: 1 });
    expect((await people.full("1,30 2,40")).changes).toEqual({ ...NO_CHANGES, resolved: 1 });
    expect(await getAnomaly(anomaly)).toMatchObject({ status: "resolved", lastSeenAt: second, resolvedAt: getNow() });

    clock.advance({ days: 1 });
    const reopeningRun = await people.full("2,40 1,131");
    expect(reopeningRun.changes).toEqual({ ...NO_CHANGES, reopened: 1 });
    expect(reopeningRun.anomalies.items).toMatchObject([{ id: anomaly.id, status: "open", firstSeenAt: first }]);
    expect(await getAnomaly(anomaly)).toMatchObject({
      firstSeenAt: first,
      lastSeenAt: getNow(),
      resolvedAt: null,
      rows: [2],
    });
    expect(await listEventTypes(anomaly)).toEqual(["opened", "resolved", "reopened"]);
  });

  test.each(["full", "partial"])(
    "a re-sorted file in a %s run rewrites no anomaly row, but updates lastSeenAt",
    async (coverage) => {
      const people = await createRuleset();
      await people.run("1,130 2,140 3,5 3,6", `coverage=${coverage}`);
      for (const anomaly of await people.list()) await applyAction(anomaly, "acknowledge");
      const before = await listRowVersions();
      clock.advance({ days: 1 });
      const repeatRun = await people.run("3,5 2,140 3,6 1,130", `coverage=${coverage}`);
      expect(repeatRun.changes).toEqual({ ...NO_CHANGES, continuing: 3 });
      expect(await listRowVersions()).toEqual(before);
      expect(await people.list()).toMatchObject(Array(3).fill({ status: "acknowledged", lastSeenAt: getNow() }));
    },
  );

  test("a new message or owner keeps the anomaly and its acknowledgement", async () => {
    const people = await createRuleset();
    const [anomaly] = (await people.full("1,130")).anomalies.items;
    await applyAction(anomaly, "acknowledge");
    await people.publish(PEOPLE.replace("max: 120", "max: { value: 120, message: Too old, owner: dean }"));
    await people.full("1,130");
    expect(await people.list()).toMatchObject([
      { id: anomaly.id, status: "acknowledged", message: "Too old", owner: "dean" },
    ]);
    expect(await listEventTypes(anomaly)).toEqual(["opened", "acknowledged", "rerouted"]);
  });

  test("a group loses its acceptance when it gains a row, but not when it loses one", async () => {
    const people = await createRuleset();
    const [group] = (await people.full("1,5 1,6 1,7")).anomalies.items;
    await applyAction(group, "accept");
    await people.full("1,5 1,6");
    expect(await getAnomaly(group)).toMatchObject({ status: "accepted", count: 2 });
    await people.full("1,5 1,6 1,6");
    expect((await getAnomaly(group)).events.at(-1)).toMatchObject({
      type: "changed",
      reason: "rows_gained",
      status: "open",
    });
  });

  test("later runs do not change a run's stored findings", async () => {
    const people = await createRuleset();
    const [anomaly] = (await people.full("1,130")).anomalies.items;
    await applyAction(anomaly, "acknowledge");
    const run = await people.full("1,130 2,140");
    expect(run.anomalies.items.map(({ status }) => status)).toEqual(["acknowledged", "open"]);
    await people.full("1,131 2,40");
    expect(await service.all(`/v1/runs/${run.id}/anomalies`)).toEqual(run.anomalies.items);
  });

  test("a dry run reports the same anomaly id, and neither it nor an untracked run changes anomalies", async () => {
    const people = await createRuleset();
    const dryRun = await people.full("1,130", "dryRun=true");
    await people.full("1,130", "track=false");
    expect(await people.list()).toEqual([]);
    await people.full("1,130");
    await people.full("1,30", "track=false");
    expect(await people.list()).toMatchObject([{ id: dryRun.anomalies.items[0].id, status: "open" }]);
  });

  test("a removed rule's anomalies resolve as rule_removed, even in a run without their rows", async () => {
    const people = await createRuleset();
    await people.full("1,130");
    await people.publish(PEOPLE.replace(", max: 120", ""));
    expect((await people.run("2,30")).changes.resolved).toBe(1);
    expect((await getAnomaly((await people.list())[0])).events.at(-1)).toMatchObject({
      type: "resolved",
      reason: "rule_removed",
    });
  });

  test("a run of an older version does not treat a newer rule as removed", async () => {
    const people = await createRuleset();
    await people.publish(`${PEOPLE}rules: [{ id: born, assert: age > 0 }]`);
    await people.full("1,0");
    expect((await people.full("1,0", "version=1")).changes).toEqual(NO_CHANGES);
    expect(await people.states()).toEqual({ "born 1": "open" });
  });

  test("when a ruleset adds a partition, its earlier anomalies are notified only once", async () => {
    const people = await createRuleset();
    await people.full("1,130");
    await people.publish(`${PEOPLE}params: { term: spring }\npartition: $term`);
    await people.full("1,130");
    expect(await people.list()).toMatchObject([
      { partition: null, tellOnce: true },
      { partition: "spring", tellOnce: false },
    ]);
  });

  test("a new partition leaves the previous one's anomalies open and notified once, unless their rule is unpartitioned", async () => {
    const people = await createRuleset(`
      key: [id]
      partition: $term
      params: { term: spring }
      columns: { id: {}, age: { type: integer, max: 120, min: { value: 0, partition: false } } }`);
    await people.full("1,130 2,-1");
    clock.advance({ days: 9 });
    expect((await people.full("1,30 2,1 3,130", "param.term=autumn")).changes).toEqual({
      ...NO_CHANGES,
      new: 1,
      resolved: 1,
    });
    expect(await people.list()).toMatchObject([
      { partition: "spring", status: "open", tellOnce: true },
      { partition: null, status: "resolved" },
      { partition: "autumn", status: "open", tellOnce: false },
    ]);
  });

  test("above the flood limit one anomaly represents a rule's findings, and the run stores them all", async () => {
    const people = await createRuleset();
    const buildRows = (count: number) =>
      buildIds(count)
        .map((id) => `${id},130`)
        .join(" ");
    await people.full("900,130");
    const floodRun = await people.full(buildRows(151));
    expect(floodRun.changes).toEqual({ ...NO_CHANGES, new: 1 });
    expect(listUnresolvedReasons(floodRun)).toEqual(["age.max flood 1"]);
    const [, floodAnomaly] = await people.list();
    expect(floodAnomaly).toMatchObject({ rule: "age.max", count: 151, rows: [] });
    expect(await service.all(`/v1/runs/${floodRun.id}/anomalies`)).toMatchObject(
      Array(151).fill({ id: floodAnomaly.id }),
    );
    expect((await people.full(buildRows(150))).changes).toEqual({ ...NO_CHANGES, new: 150, resolved: 2 });
  });
});

describe("resolution requires evidence", () => {
  test.each([2, 40])("a batch resolves only its own rows, among %i anomalies", async (count) => {
    const people = await createRuleset();
    const first = getNow();
    await people.run(
      buildIds(count)
        .map((id) => `${id},130`)
        .join(" "),
    );
    clock.advance({ hours: 1 });
    const batch = await people.run("1,30 99,30");
    expect(batch.changes).toEqual({ ...NO_CHANGES, resolved: 1 });
    expect(listUnresolvedReasons(batch)).toEqual([`age.max not_in_run ${count - 1}`]);
    expect(await people.list("status=open")).toMatchObject(Array(count - 1).fill({ lastSeenAt: first }));
  });

  test.each([1, 20])("a batch resolves the items of the records that it contains, among %i", async (count) => {
    const orders = await createRuleset(`
      key: [id]
      columns: { id: { unique: true } }
      tables: { items: { each: items, columns: { amount: { type: integer, min: 1 } } } }`);
    const postRows = (rows) => service.post("/v1/runs", { ruleset: orders.id, rows });
    await postRows(buildIds(count + 1).map((id) => ({ id, items: [{ amount: 0 }] })));
    expect((await postRows([{ id: 1, items: [{ amount: 2 }] }])).changes.resolved).toBe(1);
    expect(await orders.list("status=resolved")).toMatchObject([{ key: { id: "1" } }]);
  });

  test("a batch resolves no group, and no row whose key may repeat", async () => {
    const people = await createRuleset();
    await people.run("1,5 1,6");
    expect(listUnresolvedReasons(await people.run("1,5"))).toEqual(["id.unique needs_full_run 1"]);
    const visits = await createRuleset(PEOPLE.replace("unique: true", ""));
    await visits.run("1,130");
    expect(listUnresolvedReasons(await visits.run("1,30"))).toEqual(["age.max key_not_unique 1"]);
    expect([...(await people.list()), ...(await visits.list())]).toMatchObject(
      Array(2).fill({ status: "open", tellOnce: true }),
    );
  });

  test("weekly files do not resolve each other, unnamed or as datasets", async () => {
    const people = await createRuleset();
    await people.run("1,130");
    await people.run("2,130");
    await people.full("3,130", "dataset=week1");
    await people.full("1,30 3,30", "dataset=week2");
    expect(await people.states()).toEqual({ "age.max 1": "open", "age.max 2": "open", "age.max 3": "open" });
  });

  test("a failed run resolves nothing, and nor does an empty one", async () => {
    const people = await createRuleset();
    await people.full("1,130");
    const failed = await service.request(
      "POST",
      `/v1/rulesets/${people.id}/runs?coverage=full`,
      buildCsv('id,age 1,30 2,"4'),
    );
    expect(failed.status).toBe(422);
    expect(listUnresolvedReasons(await people.full(""))).toEqual(["age.max empty_run 1"]);
    expect(await people.states()).toEqual({ "age.max 1": "open", "dataset.empty": "open" });
    await people.full("1,130");
    expect(await people.states()).toEqual({ "age.max 1": "open", "dataset.empty": "resolved" });
  });

  test.each(["full", "partial"])(
    "an anomaly stays open when its number becomes unparseable, in a %s run",
    async (coverage) => {
      const people = await createRuleset();
      const first = getNow();
      await people.run("1,130 2,130", `coverage=${coverage}`);
      clock.advance({ days: 1 });
      expect(listUnresolvedReasons(await people.run("1,old 2,130", `coverage=${coverage}`))).toEqual([
        "age.max skipped 1",
      ]);
      expect(await people.list()).toMatchObject([
        { rule: "age.max", status: "open", lastSeenAt: first },
        { rule: "age.max", status: "open", lastSeenAt: getNow() },
        { rule: "age.type", status: "open" },
      ]);
    },
  );

  test("a skipped row keeps its group's anomaly, and the table's", async () => {
    const people = await createRuleset(`
      key: [id]
      columns: { id: {}, age: { type: integer, unique: true } }
      rules: [{ id: total, aggregate: sum(age) < 100 }]`);
    await people.full("1,60 2,60");
    expect(listUnresolvedReasons(await people.full("1,60 2,old")).sort()).toEqual([
      "age.unique skipped 1",
      "total skipped 1",
    ]);
    expect((await people.full("1,60 2,6")).changes.resolved).toBe(3);
  });

  test("a row that leaves the rule's scope is resolved", async () => {
    const people = await createRuleset(`${PEOPLE}where: gone = 'no'`, "id,age,gone");
    await people.run("1,130,no");
    expect((await people.run("1,130,yes")).changes.resolved).toBe(1);
  });

  test("with an unreadable record, only the rows that were read resolve", async () => {
    const people = await createRuleset();
    await people.full("1,130 2,130");
    const run = await people.full("1,30 2,130,extra");
    expect(listUnresolvedReasons(run)).toEqual(["age.max unreadable_rows 1"]);
    expect(await people.states("rule=age.max")).toEqual({ "age.max 1": "resolved", "age.max 2": "open" });
  });

  test.each(["id", "age"])("JSON in which no record has %s resolves nothing", async (omittedColumn) => {
    const people = await createRuleset();
    await people.full("1,130");
    const rows = Array.from({ length: 100 }, (_, id) => ({ id, age: id === 1 ? 130 : 30, [omittedColumn]: undefined }));
    const run = await service.post("/v1/runs", { ruleset: people.id, coverage: "full", rows });
    expect(listUnresolvedReasons(run)).toEqual(["age.max not_run 1"]);
  });

  test("an error that a server sent as JSON resolves nothing, but an explicit null does", async () => {
    const people = await createRuleset();
    const postRows = (rows) => service.post("/v1/runs", { ruleset: people.id, coverage: "full", rows });
    await people.full("1,130");
    const errorRun = await postRows([{ error: "try later" }]);
    expect(errorRun.verdict).toBe("warn");
    expect(listUnresolvedReasons(errorRun)).toEqual(["age.max not_run 1"]);
    await postRows([{ id: 1, age: null }]);
    expect(await people.list("rule=age.max")).toMatchObject([{ status: "resolved", resolution: "value_missing" }]);
  });

  test("a rule that is not run resolves nothing", async () => {
    const people = await createRuleset();
    await people.full("1,130");
    const run = await service.post(`/v1/rulesets/${people.id}/runs?coverage=full`, buildCsv("id,years 1,30"));
    expect(listUnresolvedReasons(run)).toEqual(["age.max not_run 1"]);
  });

  test.each(["param.oldest=200", "version=1", "asOf=2020-01-01"])(
    "%s resolves only with stated coverage",
    async (override) => {
      const buildRules = (oldest) => `
      key: [id]
      coverage: full
      params: { oldest: ${oldest} }
      columns: { id: {}, age: { type: integer } }
      rules: [{ id: old, assert: age <= $oldest }]`;
      const people = await createRuleset(buildRules(200));
      await people.publish(buildRules(120));
      await people.run("1,130");
      expect(listUnresolvedReasons(await people.run("2,30", override))).toEqual(["old overridden 1"]);
      expect((await people.full("2,30", override)).changes.resolved).toBe(1);
    },
  );

  test("a run that read its data before a full one already applied changes nothing", async () => {
    const people = await createRuleset();
    await people.full("1,130 2,130 3,30");
    clock.advance({ hours: 2 });
    await people.full("1,130 2,30 3,30");
    clock.advance({ hours: -1 });
    const staleRun = await people.full("1,30 2,130 3,130");
    clock.advance({ hours: 1 });
    expect(staleRun.changes).toEqual(NO_CHANGES);
    expect(listUnresolvedReasons(staleRun)).toEqual(["age.max superseded 1"]);
    expect(await people.states()).toEqual({ "age.max 1": "open", "age.max 2": "resolved" });
  });

  test("a full run does not undo a batch that read its data later", async () => {
    const people = await createRuleset();
    await people.full("1,130");
    clock.advance({ hours: 2 });
    await people.run("1,30 2,130");
    clock.advance({ hours: -1 });
    await people.full("1,130 3,130");
    clock.advance({ hours: 1 });
    expect(await people.states()).toEqual({ "age.max 1": "resolved", "age.max 2": "open", "age.max 3": "open" });
  });
});

test.each(["full", "partial"])(
  "concurrent %s runs create no duplicates, and resolve each anomaly once",
  async (coverage) => {
    const people = await createRuleset();
    const runConcurrently = async (age: number) => {
      const rows = buildIds(120).map((id) => `${id},${age}`);
      const orders = [rows, rows.toReversed(), rows, rows.toReversed()];
      const runs = await Promise.all(orders.map((order) => people.run(order.join(" "), `coverage=${coverage}`)));
      return (name: string) => runs.reduce((total, { changes }) => total + changes[name], 0);
    };
    const sumChanges = await runConcurrently(130);
    expect([sumChanges("new"), sumChanges("continuing")]).toEqual([120, 360]);
    expect(await people.list()).toHaveLength(120);
    expect((await runConcurrently(30))("resolved")).toBe(120);
    expect((await runConcurrently(130))("reopened")).toBe(120);
    expect((await service.get(`/v1/figures?ruleset=${people.id}`)).total).toMatchObject({
      open: 120,
      new: 120,
      resolved: 120,
    });
  },
);
