// Tests how a run's dataset is chosen, and which runs count as reading the same input.
import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, describe, expect, test } from "vitest";
import { buildCsv, createHistoryHelpers, listUnresolvedReasons, PEOPLE } from "../../support/anomalies.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const directory = mkdtempDisposableSync(join(tmpdir(), "assay-datasets-"));
afterAll(() => directory.remove());
const clock = createFakeClock();
const env = { ASSAY_ROLE: "api", ASSAY_CONNECTION_DROP: pathToFileURL(directory.path).href };
const service = useService({ clock, env });
const { createRuleset, getAnomaly } = createHistoryHelpers(service, clock);

const writeRows = (path: string, rows: string) => writeFileSync(join(directory.path, path), buildCsv(`id,age ${rows}`));

/** Sends a request that queues a run, and returns the finished run. */
async function runJob(path: string, body = {}) {
  clock.advance({ minutes: 1 });
  const { id } = await service.post(path, body, { prefer: "respond-async" });
  await service.context.queue.executeJob(await service.context.queue.claimJob());
  return service.get(`/v1/runs/${id}`);
}

const runSource = ({ id }, path: string, options = {}) =>
  runJob("/v1/runs", { ruleset: id, source: { connection: "drop", path }, ...options });

async function createSchedule({ id: rulesetId }, suffix: string, path: string, options = {}) {
  const id = `${rulesetId}-${suffix}`;
  const definition = { ruleset: rulesetId, cron: "0 2 * * *", source: { connection: "drop", path }, ...options };
  const { warnings } = await service.put(`/v1/schedules/${id}`, definition);
  return { id, warnings, run: () => runJob(`/v1/schedules/${id}/runs`) };
}

/** Rewrites the ruleset's runs and anomalies in store format 1. */
async function downgradeToFormat1({ id }) {
  const seriesCondition = "series in (select id from anomaly_series where ruleset = $1)";
  for (const statement of [
    `update anomalies set provenance = null where ${seriesCondition.replace("series", "left(replace(id::text, '-', ''), 16)")}`,
    `update anomaly_sightings set provenance = null where ${seriesCondition}`,
    "update runs set summary = (summary::jsonb - 'inputScope')::json where ruleset = $1",
    "delete from source_datasets where ruleset = $1",
  ]) {
    await service.context.store.raw(statement, [id]);
  }
}

describe("dated files", () => {
  const getFileName = () => `${clock.now().toISOString().slice(0, 10)}.csv`;
  function startNextDay(rows: string) {
    clock.advance({ days: 1 });
    writeRows(getFileName(), rows);
  }

  test.each([false, true])("resolve by absence only their own anomalies (format 1: %s)", async (isFormat1) => {
    const people = await createRuleset();
    const schedule = await createSchedule(people, "daily", "$today.csv");
    expect(schedule.warnings).toEqual([expect.stringContaining("`coverage: full`")]);
    startNextDay("1,130 2,130");
    await schedule.run();
    startNextDay("2,30 3,130 4,130");
    expect(listUnresolvedReasons(await schedule.run())).toEqual(["age.max other_input 1"]);
    if (isFormat1) await downgradeToFormat1(people);
    writeRows(getFileName(), "2,30 4,130");
    expect((await schedule.run()).dataset).toBe(schedule.id);
    expect(await people.states()).toEqual({
      "age.max 1": "open",
      "age.max 2": "resolved",
      "age.max 3": "resolved",
      "age.max 4": "open",
    });
  });

  test("resolve each other's anomalies with coverage: full", async () => {
    const people = await createRuleset();
    const schedule = await createSchedule(people, "daily", "$today.csv", { coverage: "full" });
    expect(schedule.warnings).toEqual([]);
    startNextDay("1,130");
    await schedule.run();
    startNextDay("2,30");
    await schedule.run();
    expect(await people.states()).toEqual({ "age.max 1": "resolved" });
  });

  test("transfer an unchanged anomaly to the file that found it last", async () => {
    const people = await createRuleset();
    const schedule = await createSchedule(people, "daily", "$today.csv");
    startNextDay("1,130");
    await schedule.run();
    startNextDay("1,130");
    await schedule.run();
    writeRows(getFileName(), "2,30");
    await schedule.run();
    expect(await people.states()).toEqual({ "age.max 1": "resolved" });
  });
});

test("a row outside another parameter's `where` is not resolved", async () => {
  const people = await createRuleset(`${PEOPLE}params: { only: "1" }\nwhere: id = $only`);
  writeRows("all.csv", "1,130 2,30");
  await (await createSchedule(people, "nightly", "all.csv")).run();
  const edited = await createSchedule(people, "nightly", "all.csv", { params: { only: "2" } });
  expect(await edited.run()).toMatchObject({ dataset: edited.id, unresolved: [{ reason: "other_input" }] });
  expect(await people.states()).toEqual({ "age.max 1": "open" });
});

describe("runs that name no dataset", () => {
  test("share the first run's, whether a person or a schedule starts them", async () => {
    const people = await createRuleset();
    writeRows("a.csv", "1,130");
    writeRows("b.csv", "2,130");
    const [first, second] = [await createSchedule(people, "a", "a.csv"), await createSchedule(people, "b", "b.csv")];
    await runSource(people, "b.csv", { track: false });
    const runs = [
      await runSource(people, "a.csv"),
      await first.run(),
      await second.run(),
      await runSource(people, "b.csv"),
    ];
    expect(runs.map(({ dataset }) => dataset)).toEqual(["drop.a.csv", "drop.a.csv", second.id, second.id]);
    expect(await people.list()).toHaveLength(2);
  });

  test("get separate datasets by mapping and parameters, but not by the partition or a default value", async () => {
    const people = await createRuleset(`${PEOPLE}params: { term: fall, region: north }\npartition: $term`);
    writeRows("a.csv", "1,130");
    const getDataset = async (options) => (await runSource(people, "a.csv", options)).dataset;
    expect(await getDataset({ params: { term: "spring" } })).toBe("drop.a.csv");
    expect(await getDataset({ params: { region: "north" } })).toBe("drop.a.csv");
    const others = [await getDataset({ params: { region: "south" } }), await getDataset({ mapping: { years: "age" } })];
    expect(new Set(["drop.a.csv", ...others]).size).toBe(3);
  });

  test("keep the datasets that they had in format 1", async () => {
    const people = await createRuleset();
    writeRows("a.csv", "1,130");
    await runSource(people, "a.csv", { dataset: "default" });
    await (await createSchedule(people, "old", "a.csv", { dataset: `${people.id}-old` })).run();
    await downgradeToFormat1(people);
    const schedule = await createSchedule(people, "old", "a.csv");
    expect(await schedule.run()).toMatchObject({ dataset: schedule.id, changes: { new: 0 } });
    expect(await runSource(people, "a.csv")).toMatchObject({ dataset: "default", changes: { new: 0 } });
  });
});

test("an upload does not inherit the coverage of the ruleset's own source", async () => {
  const people = await createRuleset(
    `${PEOPLE}dataset: staff\ncoverage: full\nsource: { connection: drop, path: staff.csv }`,
  );
  writeRows("staff.csv", "1,130");
  expect((await runJob("/v1/runs", { ruleset: people.id })).coverage).toBe("full");
  expect(await people.run("2,30")).toMatchObject({ dataset: "staff", coverage: "partial" });
  expect(await people.states()).toEqual({ "age.max 1": "open" });
});

test("a table sent in place of a lookup is recorded, and resolves nothing", async () => {
  await service.put("/v1/lookups/job-codes", "code\nA\n");
  const staff = await createRuleset(
    "coverage: full\nkey: [id]\ntables: { jobs: { lookup: job-codes } }\nrules: [{ id: job, matches: { table: jobs, on: code } }]",
    "id,code",
  );
  expect((await staff.run("1,B")).uses).toEqual({ rulesets: {}, lookups: { "job-codes": 1 }, templates: {} });
  const run = await runJob("/v1/runs", {
    ruleset: staff.id,
    rows: [{ id: 1, code: "B" }],
    tables: { jobs: [{ code: "B" }] },
  });
  expect(run.uses).toEqual({ rulesets: {}, lookups: {}, templates: {}, overrides: { jobs: "job-codes" } });
  expect(run).toMatchObject({ verdict: "pass", unresolved: [{ reason: "overridden" }] });
  expect(await staff.states()).toEqual({ "job 1": "open" });
});

test("a draft's run is tracked only with track=true", async () => {
  const people = await createRuleset();
  await service.put(`/v1/rulesets/${people.id}?draft=true`, PEOPLE.replace("120", "10"));
  expect(await people.run("1,30", "version=2")).toMatchObject({ verdict: "fail", options: { track: false } });
  expect(await people.list()).toEqual([]);
  await people.run("1,30", "version=2&track=true");
  expect(await people.states()).toEqual({ "age.max 1": "open" });
});

test("a removed rule's anomalies resolve only in the dataset that was run, and do not count as fixes", async () => {
  const people = await createRuleset();
  await people.full("1,130", "dataset=first");
  await people.full("1,130", "dataset=second");
  await people.publish(PEOPLE.replace(", max: 120", ""));
  await people.run("2,30", "dataset=second");
  const [first, second] = await people.list();
  expect(first.status).toBe("open");
  expect((await getAnomaly(second)).events.at(-1)).toMatchObject({ type: "resolved", reason: "rule_removed" });
  expect((await service.get(`/v1/figures?ruleset=${people.id}`)).total.meanSecondsToFix).toBeNull();
});
