// Triage decisions are preserved when a ruleset changes its key or uses `renamed_from`.
import { describe, expect, test } from "vitest";
import { buildCsv } from "../../support/anomalies.ts";
import { harness, useNotificationFixture } from "../../support/notify/fixture.ts";

useNotificationFixture();
const SNOOZE_END = "2099-01-01T00:00:00.000Z";

const buildRules = (key: string, columns = "") => `
${key && `key: [${key}]`}
columns:
  ${
    key
      ? key
          .split(",")
          .map((name) => `${name}: { unique: true }`)
          .join("\n  ")
      : "id: {}"
  }
  age: { type: integer, max: 120 }
  ${columns}
`;

let rulesetCount = 0;

async function createRuleset(rules: string, header = "id,code,age") {
  const { service, clock } = harness;
  const team = await harness.createOwner(`carry${++rulesetCount}`, { cadence: { error: "immediate" } }, rules);
  const path = `/v1/rulesets/${team.id}`;
  const listAnomalies = (query = "status=open,acknowledged,snoozed,accepted") =>
    service.all(`/v1/anomalies?ruleset=${team.id}&${query}`);
  const getAnomaly = ({ id }) => service.get(`/v1/anomalies/${id}`);
  return {
    ...{ team, path, listAnomalies, getAnomaly },
    publish: (text: string, query = "") => service.put(`${path}?${query}`, `owner: ${team.id}\n${text}`),
    run(rows: string, { coverage = "full", columns = header } = {}) {
      clock.advance({ minutes: 1 });
      return team.run(buildCsv(`${columns} ${rows}`), `?coverage=${coverage}`);
    },
    /** Applies an action to each live anomaly in turn. */
    async decide(...verbs: string[]) {
      const anomalies = await listAnomalies();
      for (const [index, verb] of verbs.entries()) {
        const body = {
          note: `Note ${index}`,
          ...(verb === "snooze" && { until: SNOOZE_END }),
          ...(verb === "assign" && { owner: "helpdesk" }),
        };
        await service.post(`/v1/anomalies/${anomalies[index].id}/${verb}`, body);
      }
      await harness.drain();
      return listAnomalies();
    },
    /** Each live anomaly's status, by its rule and its key or values. */
    async getStatuses() {
      const getName = ({ rule, key, values }) => `${rule} ${Object.values(Object.keys(key).length > 0 ? key : values)}`;
      return Object.fromEntries((await listAnomalies()).map((anomaly) => [getName(anomaly), anomaly.status]));
    },
    async listReasons() {
      const resolved = await Promise.all((await listAnomalies("status=resolved")).map(getAnomaly));
      return resolved.map(({ events }) => events.at(-1).reason);
    },
  };
}

describe("when the key changes", () => {
  test("decisions, history and notification state carry over, and no owner is notified again", async () => {
    await harness.service.put("/v1/owners/helpdesk", {});
    const people = await createRuleset(buildRules("id"));
    const rows = "1,a,131 2,b,132 3,c,133 4,d,134 5,e,135";
    await people.run(rows);
    const before = await people.decide("accept", "snooze", "acknowledge", "assign");
    const digestCount = (await people.team.listDigests()).length;
    expect(digestCount).toBeGreaterThan(0);

    expect((await people.publish(buildRules("code"))).decisions).toEqual({ discarded: 0, atRisk: 4 });
    expect((await people.run(rows)).changes).toEqual({ new: 0, continuing: 5, reopened: 0, resolved: 0 });
    const after = await people.listAnomalies();
    const pickState = ({ status, snoozedUntil, owner, firstSeenAt }) => ({ status, snoozedUntil, owner, firstSeenAt });
    expect(after.map(pickState)).toEqual(before.map(pickState));
    expect(after.map(({ key }) => key.code)).toEqual([..."abcde"]);
    expect((await people.getAnomaly(after[0])).events).toMatchObject([
      { type: "opened" },
      { type: "accepted", note: "Note 0" },
    ]);
    expect((await people.getAnomaly(before[0])).events.at(-1)).toMatchObject({
      reason: "key_changed",
      note: expect.stringContaining(after[0].id),
    });
    await people.run(rows);
    expect(await people.team.listDigests()).toHaveLength(digestCount);
    const { total } = await harness.service.get(`/v1/figures?ruleset=${people.team.id}`);
    expect(total).toMatchObject({ new: 5, meanSecondsToFix: null });

    await people.run(rows.replace("135", "35"));
    expect((await people.listReasons()).filter((reason) => reason !== "key_changed")).toEqual(["fixed"]);
  });

  test("changed values, merged rows and split rows open as new, as a trial predicts", async () => {
    const getRules = (key: string) => `key: [${key}]\ncolumns: { age: { type: integer, max: 120 } }`;
    const people = await createRuleset(getRules("id"));
    await people.run("1,a,131 2,b,132 3,c,133 4,c,133 5,e,135 5,f,135");
    await people.decide("accept", "accept", "accept", "accept", "accept");
    const rows = "1,a,131 2,b,999 3,c,133 4,c,133 5,e,135 5,f,135";
    await people.publish(getRules("code"), "draft=true");
    const trial = await harness.service.post(`${people.path}/trials`, buildCsv(`id,code,age ${rows}`));
    expect(trial.decisions).toEqual({ discarded: 4, atRisk: 0 });

    await harness.service.post(`${people.path}/versions/2/activate`);
    await people.run(rows);
    expect(await people.getStatuses()).toEqual({
      "age.max a": "accepted",
      ...Object.fromEntries([..."bcef"].map((code) => [`age.max ${code}`, "open"])),
    });
    expect(await people.listReasons()).toEqual(Array(5).fill("key_changed"));
  });

  test.each(["full", "partial"])(
    "a decision follows its row where the keys share values, in %s runs",
    async (coverage) => {
      const people = await createRuleset(buildRules("id"));
      await people.run("1,2,130 2,3,130 3,1,130");
      await people.decide("accept", "snooze");
      await people.publish(buildRules("code"));
      if (coverage === "partial") await people.run("1,2,130", { coverage });
      await people.run("1,2,130 2,3,130 3,1,130", { coverage });
      const expected = { "age.max 2": "accepted", "age.max 3": "snoozed", "age.max 1": "open" };
      expect(await people.getStatuses()).toEqual(expected);

      await people.publish(buildRules("id"));
      await people.run("1,2,130 2,3,130 3,1,130");
      expect(await people.getStatuses()).toEqual({
        "age.max 1": "accepted",
        "age.max 2": "snoozed",
        "age.max 3": "open",
      });
    },
  );

  test("a partial run does not treat another row's pass as a fix", async () => {
    const people = await createRuleset(buildRules("id"));
    await people.run("1,2,130");
    await people.publish(buildRules("code"));
    expect((await people.run("2,1,30", { coverage: "partial" })).unresolved).toMatchObject([{ reason: "other_key" }]);
    expect(await people.getStatuses()).toEqual({ "age.max 1": "open" });
  });

  test("a previous key column that the data lacks causes no volume drop and is not in the output", async () => {
    const people = await createRuleset(buildRules("id"));
    const ids = Array.from({ length: 12 }, (_, index) => index + 1);
    await people.run(ids.map((id) => `${id},c${id},${id === 1 ? 130 : 30}`).join(" "));
    await people.publish(buildRules("code"));
    const rows = buildCsv(`code,age ${ids.map((id) => `c${id},${id === 1 ? 130 : 30}`).join(" ")}`);
    const run = await people.team.run(rows, "?coverage=full&output=true");
    expect(run).toMatchObject({ findingCount: 1, changes: { new: 1, resolved: 1 } });
    expect(await people.listReasons()).toEqual(["key_changed"]);
    expect(await harness.service.get(`/v1/runs/${run.id}/output?format=csv`)).toMatch(/^\ufeff?code,age,(?!id\b)/);
  });

  test("groups, queries and sensitive values keep their decisions", async () => {
    const getRules = (key: string) => `
key: [${key}]
columns: { age: { type: integer, max: 120, sensitive: true } }
rules:
  - { id: twins, grain: [age] }
  - { id: listed, sql: "SELECT id, code FROM data WHERE age = 7" }`;
    const people = await createRuleset(getRules("id"));
    await people.run("1,a,131 2,b,132 3,c,30 4,d,30 5,e,7");
    await people.decide("accept", "accept", "accept", "accept");
    await people.publish(getRules("code"));
    await people.run("1,a,131 2,b,999 3,c,30 4,d,30 5,e,7");
    expect(await people.getStatuses()).toEqual({
      "age.max a": "accepted",
      "age.max b": "open",
      "twins c": "accepted",
      "listed e": "accepted",
    });
  });

  test("items keep their decisions when the key of the record and of the item change", async () => {
    const getRules = (key: string, itemKey: string) =>
      `coverage: full\nkey: [${key}]\ntables: { items: { each: items, key: [${itemKey}], columns: { qty: { type: integer, min: 0 } } } }`;
    const orders = await createRuleset(getRules("id", "line"));
    const rows = [{ id: 1, code: "a", items: [{ line: 1, sku: "x", qty: -1 }] }];
    await harness.service.post(`${orders.path}/runs`, rows);
    await orders.decide("accept");
    await orders.publish(getRules("code", "sku"));
    await harness.service.post(`${orders.path}/runs`, rows);
    expect(await orders.getStatuses()).toEqual({ "items.qty.min a,x": "accepted" });
  });

  test.each([
    ["reads another column", buildRules(""), buildRules("", "code: {}")],
    ["stops reading a column", buildRules("", "code: {}"), buildRules("")],
    ["gains a key", buildRules(""), buildRules("code")],
    ["loses its key", buildRules("code"), buildRules("")],
    ["changes the type of its key", buildRules("id"), buildRules("id").replace("unique: true", "type: integer")],
  ])("nothing is fixed or deleted when a ruleset %s", async (_change, before, after) => {
    const people = await createRuleset(before);
    await people.run("01,a,131 02,b,132");
    await people.decide("accept");
    await people.publish(after);
    await people.run("01,a,131 02,b,999");
    expect(await people.listAnomalies()).toMatchObject([
      { status: "accepted" },
      { status: "open", values: { age: "999" } },
    ]);
    expect(await people.listReasons()).toEqual(["key_changed", "key_changed"]);
  });
});

describe("renamed_from", () => {
  const RENAMED_RULES =
    "key: [uid]\ncolumns:\n  uid: { unique: true, renamed_from: id }\n  years: { type: integer, max: 120, renamed_from: age }";
  const columns = "uid,code,years";

  test.each(["full", "partial"])(
    "carries the anomalies of a column and of the key over, in a %s run",
    async (coverage) => {
      const people = await createRuleset(buildRules("id"));
      await people.run("1,a,131 2,b,132 3,c,133");
      await people.decide("accept", "snooze");
      const digestCount = (await people.team.listDigests()).length;
      expect((await people.publish(RENAMED_RULES)).decisions).toEqual({ discarded: 0, atRisk: 0 });
      await people.run(coverage === "full" ? "1,a,131 2,b,132 3,c,133" : "1,a,131", { coverage, columns });
      expect(await people.getStatuses()).toEqual({
        "years.max 1": "accepted",
        "years.max 2": "snoozed",
        "years.max 3": "open",
      });
      expect(await people.team.listDigests()).toHaveLength(digestCount);
      await people.run("3,c,33", { coverage: "partial", columns });
      expect((await people.listReasons()).filter((reason) => reason !== "rule_removed")).toEqual(["fixed"]);
    },
  );

  test("carries a column's anomalies over without a key", async () => {
    const people = await createRuleset(buildRules(""));
    await people.run("1,a,131");
    await people.decide("accept");
    await people.publish("columns: { id: {}, years: { type: integer, max: 120, renamed_from: age } }");
    await people.run("1,a,131", { columns: "id,code,years" });
    expect(await people.getStatuses()).toEqual({ "years.max 131": "accepted" });
  });

  test("a value that is fixed in the first run after its column's rename is fixed", async () => {
    const getRules = (name: string, options = "") =>
      `key: [id]\ncolumns: { ${name}: { type: integer, ${options} } }\nrules: [{ id: old, assert: ${name} < 120 }]`;
    const people = await createRuleset(getRules("age"));
    await people.run("1,a,131");
    await people.publish(getRules("years", "renamed_from: age"));
    await people.run("1,a,31", { columns: "id,code,years" });
    expect(await people.listReasons()).toEqual(["fixed"]);
  });

  test("carries a rule's anomalies and its snooze over, which a plain rename would discard", async () => {
    const getRules = (id: string) =>
      `key: [id]\ncolumns: { age: { type: integer } }\nrules: [{ assert: age < 120, id: ${id} }]`;
    const people = await createRuleset(getRules("old"));
    await people.run("1,a,131 2,b,132");
    await people.decide("accept");
    await harness.service.put(`${people.path}/snoozes/old`, { until: SNOOZE_END });
    expect((await people.publish(getRules("plausible"), "draft=true")).decisions).toEqual({ discarded: 2, atRisk: 0 });
    await people.publish(getRules("plausible, renamed_from: old"), "draft=true");
    const trial = await harness.service.post(`${people.path}/trials`, buildCsv("id,code,age 1,a,131 2,b,132"));
    expect(trial).toMatchObject({ changes: { appear: 0, disappear: 0, stay: 2 }, decisions: { discarded: 0 } });

    await harness.service.post(`${people.path}/versions/3/activate`);
    await people.run("1,a,131 2,b,132 3,c,133");
    expect(await people.getStatuses()).toEqual({
      "plausible 1": "accepted",
      "plausible 2": "snoozed",
      "plausible 3": "snoozed",
    });
    await harness.service.delete(`${people.path}/snoozes/plausible`);
    expect(await people.getStatuses()).toEqual({
      "plausible 1": "accepted",
      "plausible 2": "open",
      "plausible 3": "open",
    });
  });

  test.each([
    ["columns: { a: { renamed_from: b }, b: {} }", 'the column "b", which the ruleset still reads'],
    [
      "rules: [{ id: a, assert: x = y, renamed_from: b }, { id: b, assert: x = y }]",
      'the rule "b", which still exists',
    ],
    [
      "rules: [{ id: a, assert: x = y, renamed_from: c }, { id: b, assert: x = y, renamed_from: c }]",
      'are renamed from "c"',
    ],
    ["rules: [{ id: a, renamed_from: c, rules: [{ id: b, assert: x = y }] }]", "A branch has no anomalies"],
  ])("is rejected in %s", async (text, expected) => {
    const { status, body } = await harness.service.request("PUT", "/v1/rulesets/refused", text);
    expect([status, body.detail]).toEqual([422, expect.stringContaining(expected)]);
  });
});
