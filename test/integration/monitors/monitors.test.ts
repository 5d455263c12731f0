import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { createRandom } from "../../../bench/monitors/calendars.mjs";
import { eraseMarkedColumns } from "../../../src/services/sensitivity/erase.ts";
import { buildCsv, createMonitoredRuleset, formatDay, listOrders } from "../../support/monitors.ts";
import { createFakeClock, useService } from "../../support/service.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_CONNECTION_DROP: pathToFileURL(testDirectory).href } });
const createRuleset = (...args) => createMonitoredRuleset(service, ...args);

const listAlerts = (run) => run.anomalies.items.filter(({ rule }) => /^(monitor|dataset)\./.test(rule));
const getStatuses = (run) =>
  Object.fromEntries(run.rules.flatMap(({ id, status }) => (id.startsWith("monitor.") ? [[id.slice(8), status]] : [])));

describe("each run as an observation", () => {
  test("learns for seven runs, and reports a short load once, until it recovers", async () => {
    const orders = await createRuleset("short");
    const first = await orders.runDay(0);
    expect(new Set(Object.values(getStatuses(first)))).toEqual(new Set(["not_evaluated"]));
    expect(first.rules.find(({ id }) => id === "monitor.volume").reason).toContain(
      "needs 7 earlier observations, and has 0",
    );
    await orders.runDays(1, 9);
    const withAnomaly = listOrders(9).with(399, { ...listOrders(9)[0], id: "bad", amount: -1 });
    const healthy = await orders.runDay(9, withAnomaly);
    expect(getStatuses(healthy)).toEqual({
      schema: "passed",
      volume: "passed",
      freshness: "passed",
      columns: "passed",
    });

    const short = await orders.runDay(10, listOrders(10, 150));
    expect(short).toMatchObject({ verdict: "warn", changes: { new: 1, resolved: 0 } });
    expect(listAlerts(short)).toMatchObject([{ rule: "monitor.volume", severity: "warning" }]);
    expect(listAlerts(short)[0].message).toMatch(
      /^The row count is 150, where 3\d\d to 4\d\d was expected\. That range is learned from 10 earlier runs\..* 1 resolution is deferred\.$/,
    );
    expect((await orders.runDay(11, listOrders(11, 160))).changes).toMatchObject({
      new: 0,
      continuing: 1,
      resolved: 0,
    });
    expect(listAlerts(await orders.runDay(12))).toEqual([]);
    expect(await service.get(`/v1/anomalies/${listAlerts(short)[0].id}`)).toMatchObject({ resolution: "recovered" });

    const [volume] = await service.all("/v1/monitors?ruleset=short");
    expect(volume).toMatchObject({ metric: "row_count", rule: "monitor.volume", anomalyId: null });
    expect(volume.observations.slice(6).map(({ status }) => status)).toEqual(
      "learning expected expected expected outlier outlier expected".split(" "),
    );
    expect(volume.observations[10]).toMatchObject({ at: `${formatDay(10)}T00:00:00.000Z`, value: 150 });
  });

  test("an accepted alert is the new level, and a later change is a new occurrence", async () => {
    const orders = await createRuleset("level");
    await orders.runDays(0, 8);
    const [alert] = listAlerts(await orders.runDay(8, listOrders(8, 900)));
    await service.post(`/v1/anomalies/${alert.id}/accept`, {});
    expect(await orders.runDay(9, listOrders(9, 910))).toMatchObject({ verdict: "pass", changes: { resolved: 1 } });
    await orders.runDay(10, listOrders(10, 2000));
    expect(await service.get(`/v1/anomalies/${alert.id}`)).toMatchObject({ status: "open" });
  });

  test("columns, freshness, the schema and segments each raise one alert, and a dry run stores none", async () => {
    const orders = await createRuleset("kinds", { by: ["region"] });
    await orders.runDays(0, 9);
    const tryRows = async (transform, rows = listOrders(9)) => {
      const run = await orders.runDay(9, rows.flatMap(transform), "&dryRun=true");
      return listAlerts(run).map(({ rule, message }) => `${rule}: ${message}`);
    };
    const cases = [
      [(row) => row, undefined],
      [(row, index) => ({ ...row, email: index % 3 ? row.email : "" }), /no email is 3\d(\.\d)?%, where at most/],
      [
        (row) => ({ ...row, amount: row.amount * 100 }),
        /^monitor\.columns: The average amount is [\d,.]+, where.*spread of amount/,
      ],
      [(row) => ({ ...row, status: "paid" }), /^monitor\.columns: .*status is "open" is 0%/],
      [
        (row) => ({ ...row, day: formatDay(6) }),
        /^monitor\.freshness: The age of the newest day is 3 days, where at most/,
      ],
      [(row) => ({ ...row, note: "x" }), /^monitor\.schema: .*"note" was added\.$/],
      [
        (row) => ({ ...row, region: row.region.replace("west", "east") }),
        /^monitor\.segments: .*row count where region is "west" is 0,/,
      ],
      [
        (row) => ({ ...row, email: row.region === "west" ? "" : row.email }),
        /^monitor\.segments: The share of rows with no email where region is "west" is 100%/,
      ],
    ];
    for (const [transform, pattern] of cases)
      expect(await tryRows(transform)).toEqual(pattern ? [expect.stringMatching(pattern)] : []);
    const [volume] = await service.all("/v1/monitors?ruleset=kinds");
    expect(volume.observations).toHaveLength(9);
  });

  test("a smaller count that is within the learned range is no volume drop", async () => {
    const orders = await createRuleset("noisy");
    for (const [day, count] of [400, 520, 380, 560, 450, 600, 390, 500].entries())
      await orders.runDay(day, listOrders(day, count));
    expect((await orders.runDay(8, listOrders(8, 290))).verdict).toBe("pass");
  });

  test("a partial upload is no observation", async () => {
    await service.put("/v1/rulesets/feed", { monitor: true, columns: { id: {} } });
    expect(getStatuses(await service.post("/v1/rulesets/feed/runs", "id\n1\n")).volume).toBe("not_evaluated");
    expect(await service.all("/v1/monitors?ruleset=feed")).toEqual([]);
  });
});

describe("periods under event_time", () => {
  const { normal } = createRandom(1);
  const days = Array.from({ length: 46 }, (_, day) =>
    listOrders(day, Math.round((day % 7 >= 5 ? 30 : 120) + 4 * normal())),
  );
  const listRows = (dayCount: number, changes = {}) => Object.assign(days.slice(0, dayCount), changes).flat();
  const listMessages = (run) => listAlerts(run).map(({ message }) => message);

  test("the first run learns from the table, tests only whole days, and late rows end the alert", async () => {
    const orders = await createRuleset("events", { event_time: "day" });
    const partialToday = days[38].slice(0, 5);
    const run = await orders.runDay(38, listRows(39, { 20: [], 37: days[37].slice(0, 20), 38: partialToday }));
    expect(listMessages(run)).toEqual([
      expect.stringMatching(/^The row count on 2026-02-11 was 20, where \d+ to \d+ was expected.*the usual Wednesday/),
    ]);
    const [volume] = await service.all("/v1/monitors?ruleset=events");
    expect(volume.observations.flatMap(({ status }, day) => (status === "outlier" ? day : []))).toEqual([20, 37]);
    expect(await orders.runDay(38, listRows(39, { 20: [], 38: partialToday }))).toMatchObject({
      changes: { resolved: 1 },
    });
  });

  test("a day that no run saw is still reported, once", async () => {
    const orders = await createRuleset("missed", { event_time: "day" });
    expect(listAlerts(await orders.runDay(36, listRows(36)))).toEqual([]);
    const rows = listRows(40, { 37: [] });
    expect(listMessages(await orders.runDay(40, rows))).toEqual([expect.stringContaining("on 2026-02-11 was 0,")]);
    expect(listAlerts(await orders.runDay(40, rows))).toEqual([]);
  });

  test("a large input gives the same alert, in the ruleset's time zone and from a column with no type", async () => {
    const ruleset = { coverage: "full", input: { timezone: "Asia/Tokyo" }, monitor: { event_time: "at" } };
    await service.put("/v1/rulesets/large", ruleset);
    const rows = Array.from({ length: 20 }, (_, day) =>
      Array(day === 19 ? 900 : 3000).fill({ at: `${formatDay(day)}T20:00:00Z` }),
    );
    const run = await service.post(`/v1/rulesets/large/runs?asOf=${formatDay(21)}`, buildCsv(rows.flat()));
    expect(listMessages(run)).toEqual([expect.stringContaining(`on ${formatDay(20)} was 900,`)]);
  });
});

async function getLatestValues(ruleset: string) {
  const series = await service.all(`/v1/monitors?ruleset=${ruleset}`);
  return Object.fromEntries(series.map(({ title, observations }) => [title, observations.at(-1).value]));
}

test("a directory's re-run measures every file, also those that it does not read again", async () => {
  await createRuleset("directory", true, { source: { connection: "drop", path: "days/" } });
  mkdirSync(join(testDirectory, "days"));
  for (const days of [[0, 1], [2]]) {
    for (const day of days) writeFileSync(join(testDirectory, `days/${day}.csv`), buildCsv(listOrders(day, 90)));
    await service.post("/v1/runs", { ruleset: "directory", asOf: formatDay(days.at(-1)) });
  }
  expect(await getLatestValues("directory")).toMatchObject({ "row count": 270, "number of different id values": 270 });
});

test("a large file has exact ratios and means, and a close distinct count", async () => {
  const columns = { kind: {}, name: {}, size: { type: "integer" } };
  await service.put("/v1/rulesets/wide", { coverage: "full", monitor: true, columns });
  const buildLine = (_, index) => `${["a", "b", "b", ""][index % 4]},${String(index).padEnd(90, "x")},${index % 10}`;
  await service.post(
    "/v1/rulesets/wide/runs",
    `kind,name,size\n${Array.from({ length: 100_000 }, buildLine).join("\n")}`,
  );
  expect(await getLatestValues("wide")).toMatchObject({
    'share of rows whose kind is "a"': 0.25,
    'share of rows whose kind is "b"': 0.5,
    "share of rows with no kind": 0.25,
    "average size": expect.closeTo(4.5),
    "number of different name values": expect.closeTo(100_000, -4),
  });
});

test("a sensitive column contributes only counts, also when it is marked later", async () => {
  const orders = await createRuleset("private", { by: ["region"] });
  await orders.runDays(0, 8);
  const [alert] = listAlerts(
    await orders.runDay(
      8,
      listOrders(8).map((row) => ({ ...row, status: "paid" })),
    ),
  );
  await orders.publish({ by: ["region"] }, { status: { sensitive: true } });
  const expectOnlyCounts = async () => {
    const series = await service.all("/v1/monitors?ruleset=private");
    const metrics = new Set(series.filter(({ column }) => column === "status").map(({ metric }) => metric));
    expect(metrics).toEqual(new Set(["missing_ratio", "distinct_count"]));
    expect(JSON.stringify([series, await service.get(`/v1/anomalies/${alert.id}`)])).not.toContain("paid");
  };
  await expectOnlyCounts();
  clock.advance({ days: 8 });
  await eraseMarkedColumns(service.context, new AbortController().signal);
  await expectOnlyCounts();
  await orders.runDay(9);
  await expectOnlyCounts();

  const limited = await service.withKey({ roles: ["read"], rulesets: ["other"] });
  expect(await limited.all("/v1/monitors")).toEqual([]);
  await service.delete("/v1/rulesets/private");
  expect(await service.all("/v1/monitors?ruleset=private")).toEqual([]);
});

test.each([
  [{ by: ["secret"] }, "cannot be sensitive"],
  [{ event_time: "count" }, "Expected a date or timestamp column"],
  [{ holidays: ["Christmas"] }, "is not a day"],
  [{ period: "hour" }, "needs an event_time"],
  [{ sensitivty: "high" }, "sensitivity"],
])("the settings %j are rejected", async (monitor, cause) => {
  const columns = { secret: { sensitive: true }, count: { type: "integer" } };
  const { status, body } = await service.request("PUT", "/v1/rulesets/invalid", { monitor, columns });
  expect([status, body.detail]).toEqual([422, expect.stringContaining(cause)]);
});
