import { parse } from "csv-parse/sync";
import { readXlsx } from "hucre";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { applyRetention } from "../../../src/services/anomalies/retention.ts";
import { createHistoryHelpers, PEOPLE } from "../../support/anomalies.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_FLOOD_LIMIT: "50" } });
const { createRuleset, getAnomaly, applyAction } = createHistoryHelpers(service, clock);
const DAY_SECONDS = 86_400;
const STAFF = `
owner: hr
key: [id]
columns:
  id: { unique: true }
  age: { type: integer, max: { value: 120, cost: 2.5 } }
  tax: { unique: { severity: warning, owner: payroll } }
`;

describe("four days of a dataset", () => {
  let staff: Awaited<ReturnType<typeof createRuleset>>;
  const findAnomalies = async (query: string) => Object.keys(await staff.states(query)).join(", ");

  beforeAll(async () => {
    staff = await createRuleset(STAFF, "id,age,tax");
    const runOnDay = (day: number, rows: string) => {
      clock.set(`2026-03-0${day}T09:00:00Z`);
      return staff.full(rows, "dataset=staff");
    };
    await runOnDay(2, "1,130,a 2,130,b 3,30,c 4,30,c");
    await runOnDay(3, "1,130,a 2,30,b 3,30,c 4,30,c 5,130,e 6,130,f");
    await applyAction((await staff.list("key=5"))[0], "accept");
    await runOnDay(5, "1,130,a 2,130,b 3,30,c 4,30,c 5,130,e");
  });

  test.each([
    ["", "age.max 1, age.max 2, tax.unique 3, age.max 5, age.max 6"],
    ["order=newest&limit=2", "age.max 6, age.max 5, tax.unique 3, age.max 2, age.max 1"],
    ["status=accepted,resolved", "age.max 5, age.max 6"],
    ["status=accepted&status=resolved&limit=1", "age.max 5, age.max 6"],
    ["severity=warning", "tax.unique 3"],
    ["owner=payroll&column=tax&rule=tax.unique&dataset=staff", "tax.unique 3"],
    ["dataset=other", ""],
    ["key=4", "tax.unique 3"],
    ["key=id=2", "age.max 2"],
    ["key=age=2", ""],
    ["key=3&key=4", "tax.unique 3"],
    ["key=1&key=4", ""],
    ["firstSeenFrom=2026-03-03", "age.max 5, age.max 6"],
    ["firstSeenTo=2026-03-02", "age.max 1, age.max 2, tax.unique 3"],
    ["firstSeenTo=2026-03-02T09:00:00Z", ""],
    ["lastSeenTo=2026-03-04", "age.max 6"],
    ["lastSeenFrom=2026-03-05&rule=age.max", "age.max 1, age.max 2, age.max 5"],
    ["resolvedFrom=2026-03-05", "age.max 6"],
    ["openOn=2026-03-01", ""],
    ["openOn=2026-03-03", "age.max 1, age.max 2, tax.unique 3, age.max 5, age.max 6"],
    ["openOn=2026-03-04", "age.max 1, tax.unique 3, age.max 6"],
    ["openOn=2026-03-05", "age.max 1, age.max 2, tax.unique 3, age.max 6"],
    ["openOn=2026-03-06", "age.max 1, age.max 2, tax.unique 3"],
  ])("?%s", async (query, expected) => expect(await findAnomalies(query)).toBe(expected));

  test.each([
    ["anomalies?staus=open", /"staus".*Did you mean "status"/],
    ["anomalies?status=shut", /status/],
    ["anomalies?cursor=abc", /cursor/],
    ["anomalies?id=7", /id/],
    ["anomalies?openOn=2026-02-30", /openOn/],
    ["anomalies?firstSeenFrom=03/04/2026", /firstSeenFrom/],
    ["anomalies?key=", /key/],
    ["figures?from=2026-03-05&to=2026-03-04", /"from"/],
    ["figures?by=rule,owner,dataset", /at most two/],
    ["figures/daily?from=1990-01-01", /3660/],
    ["exports/anomalies?format=pdf", /format/],
  ])("%s is rejected with an error that names the parameter", async (path, cause) => {
    expect(await service.request("GET", `/v1/${path}`)).toMatchObject({
      status: 400,
      body: { detail: expect.stringMatching(cause) },
    });
  });

  test("/v1/figures groups metrics by rule and by owner", async () => {
    const byRule = await service.get("/v1/figures?dataset=staff");
    expect(byRule.items[0]).toEqual({
      ...{
        ruleset: staff.id,
        rule: "age.max",
        outstanding: 2,
        open: 2,
        acknowledged: 0,
        snoozed: 0,
        accepted: 1,
        cost: 5,
      },
      ...{ meanAgeSeconds: 3 * DAY_SECONDS, oldestFirstSeenAt: "2026-03-02T09:00:00.000Z" },
      // One of the two resolutions is a deleted row, which does not count as a fix.
      ...{ new: 4, reopened: 1, resolved: 2, meanSecondsToFix: DAY_SECONDS },
    });
    expect(byRule.total).toMatchObject({ outstanding: 3, new: 5 });
    expect((await service.get("/v1/figures?dataset=staff&by=owner&from=2026-03-03&to=2026-03-03")).items).toMatchObject(
      [
        { owner: "hr", outstanding: 2, new: 2, resolved: 1 },
        { owner: "payroll", outstanding: 1, new: 0, meanSecondsToFix: null },
      ],
    );
  });

  test("/v1/figures groups by partition and by two dimensions", async () => {
    const terms = await service.put("/v1/rulesets/terms", `params: { term: fall }\npartition: $term${STAFF}`);
    await service.post("/v1/rulesets/terms/runs?param.term=fall", "id,age,tax\n1,130,a\n2,130,a\n");
    await service.post("/v1/rulesets/terms/runs?param.term=spring", "id,age,tax\n1,130,a\n");
    const getItems = async (by: string) => (await service.get(`/v1/figures?ruleset=${terms.id}&by=${by}`)).items;
    expect(await getItems("partition")).toMatchObject([
      { partition: "fall", outstanding: 3 },
      { partition: "spring", outstanding: 1 },
    ]);
    expect(await getItems("partition,rule")).toMatchObject([
      { partition: "fall", ruleset: "terms", rule: "age.max", outstanding: 2, new: 2 },
      { partition: "fall", rule: "tax.unique", outstanding: 1 },
      { partition: "spring", rule: "age.max", outstanding: 1 },
    ]);
    expect(await service.all("/v1/datasets?ruleset=terms")).toMatchObject([{ partitions: ["fall", "spring"] }]);
  });

  test("/v1/figures/daily by owner equals the days of each owner", async () => {
    const path = "/v1/figures/daily?dataset=staff&from=2026-03-01&to=2026-03-04";
    const { items } = await service.get(`${path}&by=owner`);
    expect(items).toHaveLength(8);
    for (const owner of ["hr", "payroll"]) {
      expect(items.filter((item) => item.owner === owner)).toMatchObject(
        (await service.get(`${path}&owner=${owner}`)).items,
      );
    }
  });

  test("/v1/figures/daily returns metrics for each day", async () => {
    const { items } = await service.get("/v1/figures/daily?dataset=staff&from=2026-03-01&to=2026-03-04");
    expect(items.map((day) => [day.day, day.outstanding, day.cost, day.new, day.resolved])).toEqual([
      ["2026-03-01", 0, 0, 0, 0],
      ["2026-03-02", 3, 5, 3, 0],
      ["2026-03-03", 3, 5, 2, 1],
      ["2026-03-04", 3, 5, 0, 0],
    ]);
  });

  test("the trust report lists the untrusted columns and keys", async () => {
    const getTrust = (query = "") => service.get(`/v1/datasets/staff/trust?${query}`);
    expect(await getTrust()).toMatchObject({
      trusted: false,
      checks: [{ ruleset: staff.id, at: "2026-03-05T09:00:00.000Z" }],
      columns: [
        { name: "age", severity: "error", anomalies: 2, rules: ["age.max"] },
        { name: "tax", severity: "warning", anomalies: 1 },
      ],
      keys: { items: [{ keys: [{ id: "1" }] }, { keys: [{ id: "2" }] }, { keys: [{ id: "3" }, { id: "4" }] }] },
    });
    const queries = ["key=4", "key=5", "key=6", "key=4&column=age", "key=4&severity=error", "column=age"];
    const responses = await Promise.all(queries.map(getTrust));
    expect(responses.map(({ trusted }) => trusted)).toEqual([false, true, true, true, true, false]);
    expect((await service.request("GET", "/v1/datasets/stafff/trust")).status).toBe(404);
  });

  test("exports contain the same anomalies as the list", async () => {
    const path = `/v1/exports/anomalies?ruleset=${staff.id}&status=open`;
    const listed = await staff.list("status=open");
    expect((await service.get(`${path}&format=ndjson`)).trim().split("\n").map(JSON.parse)).toEqual(listed);
    expect(parse(await service.get(path), { columns: true, bom: true })).toMatchObject(
      listed.map(({ id, key, firstSeenAt }) => ({ id, key: `id=${key.id}`, firstSeenAt })),
    );
    const { sheets } = await readXlsx((await service.request("GET", `${path}&format=xlsx`)).bytes);
    expect(sheets.map(({ name }) => name)).toEqual(["Summary", "age.max", "tax.unique"]);
    expect(sheets[0].rows[1].toSpliced(2, 1)).toEqual([staff.id, "age.max", 2, 5, "2026-03-02 09:00"]);
    expect(sheets[2].rows.map(([id, tax, , , firstSeen]) => [id, tax, firstSeen])).toEqual([
      ["id", "tax", "First seen (UTC)"],
      ["3", "c", "2026-03-02 09:00"],
      ["4", "c", "2026-03-02 09:00"],
    ]);
  });
});

test("no key is trusted while a table-level anomaly is open", async () => {
  const people = await createRuleset();
  const getTrust = () => service.get("/v1/datasets/doubtful/trust?key=999");
  await people.full(Array.from({ length: 51 }, (_, id) => `${id},130`).join(" "), "dataset=doubtful");
  expect(await getTrust()).toMatchObject({ trusted: false, wholeTable: ["age.max"] });
  await people.full(Array.from({ length: 51 }, (_, id) => `${id},30`).join(" "), "dataset=doubtful");
  expect(await getTrust()).toMatchObject({ trusted: true, wholeTable: [] });
  await people.full("", "dataset=doubtful");
  expect(await getTrust()).toMatchObject({ trusted: false, wholeTable: ["dataset.empty", "dataset.volume_drop"] });
});

test("a key is not reported as trusted because it is unlisted or masked", async () => {
  const people = await createRuleset(STAFF, "id,age,tax");
  const getTrust = () => service.request("GET", "/v1/datasets/crowded/trust?key=999");
  const buildDuplicateRows = (count: number) => Array.from({ length: count }, (_, id) => `${id},30,a`).join(" ");
  await people.full(buildDuplicateRows(100), "dataset=crowded");
  expect((await getTrust()).body.trusted).toBe(true);
  await people.full(`${buildDuplicateRows(100)} 999,30,a`, "dataset=crowded");
  expect((await getTrust()).body).toMatchObject({ trusted: false, wholeTable: ["tax.unique"] });
  await people.publish(STAFF.replace("id: {", "id: { sensitive: true,"));
  expect(await getTrust()).toMatchObject({
    status: 400,
    body: { detail: expect.stringMatching(/sensitive column "id"/) },
  });
});

test("trust normalizes the key, but the list filter matches it exactly", async () => {
  const people = await createRuleset();
  await people.full("007,130 AB,130 Zoe\u0308,130 1.50,130 0,130", "dataset=spelled");
  const isTrusted = async (key) =>
    (await service.get(`/v1/datasets/spelled/trust?key=${encodeURIComponent(key)}`)).trusted;
  for (const key of ["7", "+07.0", "id=7", "ab", "Zo\u00eb", "1.5", "00"])
    expect(await isTrusted(key), key).toBe(false);
  for (const key of ["70", "-7", "15", "1.05"]) expect(await isTrusted(key), key).toBe(true);
  const matches = await Promise.all(["007", "7", "id=AB", "id=ab"].map((key) => people.list(`key=${key}`)));
  expect(matches.map(({ length }) => length)).toEqual([1, 0, 1, 0]);
});

test.each([
  ["an unreadable record", PEOPLE, "1,30 2,30,x", "dataset.shape"],
  [
    "a query's row without a key",
    `${PEOPLE}rules: [{ id: ages, sql: SELECT max(age) AS age FROM data }]`,
    "2,30",
    "ages",
  ],
])("no key is trusted when there is %s, which may refer to that key", async (_name, text, rows, rule) => {
  const people = await createRuleset(text);
  await people.full(rows, `dataset=${people.id}`);
  const report = await service.get(`/v1/datasets/${people.id}/trust?key=2`);
  expect(report).toMatchObject({ trusted: false, wholeTable: [rule] });
});

test.each([
  ["key=1&key=2", PEOPLE, 400, "one row at a time"],
  ["key=ident=1", PEOPLE, 400, 'not by "ident"'],
  ["key=1", PEOPLE.replace("key: [id]", ""), 400, "has no key"],
  ["column=Age", PEOPLE, 400, 'Did you mean "age"?'],
  ["partition=2026", PEOPLE, 404, 'partition "2026"'],
])("a trust query with %s is rejected, because it can match nothing", async (query, text, status, cause) => {
  const people = await createRuleset(text);
  await people.full("1,130 2,130", `dataset=${people.id}`);
  const { body } = await service.request("GET", `/v1/datasets/${people.id}/trust?${query}`);
  expect(body).toMatchObject({ status, detail: expect.stringContaining(cause) });
});

test.each(["csv", "ndjson", "xlsx"])("a %s export that fails aborts the response", async (format) => {
  const { store } = service.context;
  const rowsSpy = vi.spyOn(store, "rows").mockResolvedValueOnce([]).mockRejectedValue(new Error("The store is gone."));
  await expect(service.get(`/v1/exports/anomalies?format=${format}`)).rejects.toThrow(/terminated|fetch failed/);
  rowsSpy.mockRestore();
});

test("any text can be a key, is found across rulesets, and stays text in a workbook", async () => {
  const keys = ["700000000000000000123", "=cmd()", 'a"b\\c,{d}', "NULL", "tab\tand\nline", "é😀".repeat(600)];
  const rulesets = [await createRuleset(), await createRuleset()];
  for (const age of [130, 131]) {
    for (const { id } of rulesets)
      await service.post("/v1/runs", { ruleset: id, rows: keys.map((id) => ({ id, age })) });
  }
  for (const key of keys) {
    const anomalies = await service.all(`/v1/anomalies?key=${encodeURIComponent([...key].slice(0, 600).join(""))}`);
    expect(anomalies).toMatchObject(
      rulesets.map(({ id }) => ({ ruleset: id, key: { id: key }, values: { age: "131" } })),
    );
  }
  const { bytes } = await service.request("GET", `/v1/exports/anomalies?ruleset=${rulesets[0].id}&format=xlsx`);
  expect((await readXlsx(bytes)).sheets[1].rows.map(([id]) => id)).toEqual(["id", ...keys]);
});

test("a cursor stays valid while anomalies change and are added", async () => {
  const people = await createRuleset();
  await people.full("1,130 2,130 3,130 4,130");
  const getPage = (cursor = "") =>
    service.get(`/v1/anomalies?ruleset=${people.id}&limit=2${cursor && `&cursor=${cursor}`}`);
  const first = await getPage();
  await applyAction(first.items[0], "acknowledge");
  await people.full("0,130 2,131 4,130");
  const second = await getPage(first.nextCursor);
  const third = await getPage(second.nextCursor);
  expect([first, second, third].flatMap(({ items }) => items.map(({ key }) => key.id))).toEqual([
    "1",
    "2",
    "3",
    "4",
    "0",
  ]);
  expect(third.nextCursor).toBeNull();
});

test("an export includes rows beyond the first batch", async () => {
  const people = await createRuleset(PEOPLE);
  for (let batch = 0; batch < 21; batch += 1) {
    await people.run(Array.from({ length: 50 }, (_, row) => `${batch * 50 + row},130`).join(" "));
  }
  const rows = parse(await service.get(`/v1/exports/anomalies?ruleset=${people.id}`), { columns: true, bom: true });
  expect(rows.map(({ key }) => key)).toEqual(Array.from({ length: 1050 }, (_, id) => `id=${id}`));
});

test("only retention deletes data, and only old runs and old resolved anomalies", async () => {
  clock.set("2025-01-01T09:00:00Z");
  const people = await createRuleset();
  const first = await people.full("1,130 2,130 3,130");
  await people.full("2,130 3,130");
  clock.advance({ seconds: 1 });
  const last = await people.full("3,130");
  clock.advance({ days: 30 });
  expect(await applyRetention(service.context)).toEqual({ runs: 0, anomalies: 0 });

  const retentionContext = { ...service.context, config: { ...service.context.config, ASSAY_RETAIN_DAYS: 30 } };
  expect(await applyRetention(retentionContext)).toEqual({ runs: 2, anomalies: 1 });
  expect(await people.states()).toEqual({ "age.max 2": "resolved", "age.max 3": "open" });
  clock.advance({ days: 1 });
  expect(await applyRetention(retentionContext)).toEqual({ runs: 0, anomalies: 1 });
  expect((await service.request("GET", `/v1/runs/${first.id}`)).status).toBe(404);
  expect((await service.get(`/v1/runs/${last.id}`)).status).toBe("succeeded");
  expect((await service.get(`/v1/figures?ruleset=${people.id}&from=2025-01-01`)).total).toMatchObject({
    open: 1,
    resolved: 2,
  });
  expect((await people.full("1,130 3,130")).changes).toMatchObject({ new: 1, continuing: 1 });
  expect((await getAnomaly(first.anomalies.items[0])).events).toHaveLength(1);
});
