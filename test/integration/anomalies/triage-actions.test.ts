import { beforeAll, describe, expect, test } from "vitest";
import { AssayError } from "../../../src/lib/errors.ts";
import { raiseAnomaly, resolveAnomaly } from "../../../src/services/anomalies/operations.ts";
import { createHistoryHelpers } from "../../support/anomalies.ts";
import { interceptAnomalyWrites } from "../../support/anomaly-writes.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock });
const { createRuleset, getAnomaly, applyAction, listEventTypes, getNow, getDateInDays } = createHistoryHelpers(
  service,
  clock,
);
const requestError = async (client, method, path, body?) => {
  const { status, body: problem } = await client.request(method, path, body);
  return `${status} ${problem.detail}`;
};

async function openAnomalies(rows = "1,130") {
  const people = await createRuleset();
  await people.full(rows);
  return [people, ...(await people.list())];
}

beforeAll(async () => {
  await service.put("/v1/owners/provost", { name: "Provost" });
  await service.put("/v1/owners/registrar", { parent: "provost" });
  await service.put("/v1/owners/bursar", { parent: "provost" });
  await service.put("/v1/owners/north", { parent: "registrar" });
});

describe("triage actions on one anomaly", () => {
  test("an action records its actor, time and note, and is idempotent", async () => {
    const [, anomaly] = await openAnomalies();
    const ana = await service.withKey({ roles: ["triage"], name: "Ana" });
    const bodies = {
      acknowledge: {},
      accept: {},
      snooze: { until: getDateInDays(1) },
      assign: { owner: "bursar" },
      comment: {},
      undo: {},
    };
    for (const [verb, body] of Object.entries(bodies)) {
      const sendAction = () => ana.post(`/v1/anomalies/${anomaly.id}/${verb}`, { ...body, note: "why" });
      await Promise.all([sendAction(), sendAction()]);
    }
    const { events, ...after } = await getAnomaly(anomaly);
    expect(events.map(({ type }) => type)).toEqual([
      "opened",
      "acknowledged",
      "accepted",
      "snoozed",
      "assigned",
      "commented",
      "undone",
    ]);
    expect(events.slice(1)).toMatchObject(Array(6).fill({ actor: "Ana", at: getNow(), note: "why" }));
    expect(after).toMatchObject({ status: "snoozed", owner: "registrar", assigned: false });
  });

  test("acknowledging needs no body", async () => {
    const [, anomaly] = await openAnomalies();
    expect((await service.post(`/v1/anomalies/${anomaly.id}/acknowledge`)).status).toBe("acknowledged");
  });

  test("a snooze expires exactly at its `until` time", async () => {
    const [people, anomaly] = await openAnomalies();
    const until = getDateInDays(7);
    await applyAction(anomaly, "snooze", { until });
    clock.set(new Date(Date.parse(until) - 1));
    expect(await people.list("status=snoozed")).toMatchObject([{ snoozedUntil: until }]);
    clock.set(until);
    expect(await people.list("status=open")).toMatchObject([{ snoozedUntil: null }]);
    expect((await getAnomaly(anomaly)).events.at(-1)).toMatchObject({ type: "snooze_ended", at: until });
  });

  test("changed values keep a snooze and an assignment, and clear an acknowledgement or acceptance", async () => {
    const [people, first, second, third] = await openAnomalies("1,130 2,130 3,130");
    await applyAction(first, "acknowledge");
    await applyAction(second, "assign", { owner: "bursar" });
    await applyAction(second, "accept");
    await applyAction(third, "acknowledge");
    await applyAction(third, "snooze", { until: getDateInDays(1) });
    await people.full("1,131 2,131 3,131");
    expect(await people.list()).toMatchObject([
      { status: "open" },
      { status: "open", owner: "bursar" },
      { status: "snoozed" },
    ]);
    expect((await applyAction(third, "undo")).status).toBe("open");
  });

  test("an action on a resolved anomaly returns 409, but a comment is allowed", async () => {
    const [people, anomaly] = await openAnomalies();
    await people.full("1,30");
    expect(await requestError(service, "POST", `/v1/anomalies/${anomaly.id}/acknowledge`)).toBe(
      `409 This anomaly was resolved at ${getNow()}, so there is nothing to acknowledge.`,
    );
    await applyAction(anomaly, "comment", { note: "Thanks" });
    await applyAction(anomaly, "comment", { note: "Thanks" });
    expect(await listEventTypes(anomaly)).toEqual(["opened", "resolved", "commented"]);
  });

  test("invalid input is rejected with an error that names the field, and changes nothing", async () => {
    const [, anomaly] = await openAnomalies();
    const sendAction = (verb, body) => requestError(service, "POST", `/v1/anomalies/${anomaly.id}/${verb}`, body);
    expect(await sendAction("snooze", { until: getNow() })).toMatch(/^400 .*future.*"until"/);
    expect(await sendAction("snooze", {})).toMatch(/^400 .*until/);
    expect(await sendAction("snooze", { until: "2099-01-01T09:00:00" })).toMatch(/^400 .*until.*zone/);
    expect(await sendAction("snooze", { until: "9999-12-31T23:00:00-10:00" })).toMatch(/^400 .*until.*year/);
    expect(await sendAction("assign", { owner: "bursr" })).toMatch(/^400 .*Did you mean "bursar"/);
    expect(await sendAction("comment", { note: " " })).toMatch(/^400 .*note/);
    expect(await sendAction("acknowledge", { note: "a\0b" })).toMatch(/^400 .*NUL/);
    expect(await requestError(service, "POST", "/v1/anomalies/nonsense/accept")).toMatch(/^404/);
    expect(await listEventTypes(anomaly)).toEqual(["opened"]);
  });
});

describe("bulk actions by filter", () => {
  test("skip accepted and resolved anomalies unless the filter selects them by id", async () => {
    const [people, ...anomalies] = await openAnomalies("1,130 2,130 3,130 4,130");
    await applyAction(anomalies[0], "accept");
    await applyAction(anomalies[1], "acknowledge");
    await people.full("1,130 2,130 3,130");
    const acknowledgeMatching = (filter) => service.post("/v1/anomalies/acknowledge", { filter });
    expect(await acknowledgeMatching({ ruleset: people.id })).toEqual({
      matched: 2,
      changed: 1,
      unchanged: 1,
      resolved: 0,
      conflicts: 0,
    });
    expect(await acknowledgeMatching({ id: anomalies.map(({ id }) => id) })).toEqual({
      matched: 4,
      changed: 1,
      unchanged: 2,
      resolved: 1,
      conflicts: 0,
    });
  });

  test.each([{}, { below: false }, { rulset: "a" }, { rule: [] }, { key: [] }])("%j is rejected", async (filter) => {
    expect(await requestError(service, "POST", "/v1/anomalies/accept", { filter })).toMatch(/^400 .*filter/);
  });
});

describe("a snoozed rule", () => {
  test("applies to new and reopened anomalies until it expires", async () => {
    const [people, , second] = await openAnomalies("1,130 2,130 3,130");
    await applyAction(second, "acknowledge");
    await people.full("1,130 2,130");
    const until = getDateInDays(7);
    await service.put(`/v1/rulesets/${people.id}/snoozes/age.max`, { until, note: "Vendor patch" });
    expect(await people.states("status=acknowledged")).toEqual({ "age.max 2": "acknowledged" });
    const run = await people.full("1,130 2,131 3,130 4,130 5,x");
    expect(run.anomalies.items.map(({ status }) => status)).toEqual([...Array(4).fill("snoozed"), "open"]);
    const { events } = await getAnomaly(run.anomalies.items[3]);
    expect(events.at(-1)).toMatchObject({ reason: "rule_snoozed", actor: "admin", note: "Vendor patch" });
    expect(await service.all(`/v1/rulesets/${people.id}/snoozes`)).toMatchObject([{ rule: "age.max", until }]);

    clock.set(until);
    await people.run("6,130");
    expect(await people.list()).toMatchObject(Array(6).fill({ status: "open" }));
    expect(await service.all(`/v1/rulesets/${people.id}/snoozes`)).toEqual([]);
  });

  test("can be shortened or removed without affecting an anomaly's own longer snooze", async () => {
    const [people, , second] = await openAnomalies("1,130 2,130");
    const path = `/v1/rulesets/${people.id}/snoozes/age.max`;
    await applyAction(second, "snooze", { until: getDateInDays(30) });
    await service.put(path, { until: getDateInDays(7) });
    await service.put(path, { until: getDateInDays(2) });
    expect((await people.list()).map(({ snoozedUntil }) => snoozedUntil)).toEqual([
      getDateInDays(2),
      getDateInDays(30),
    ]);
    await service.delete(path);
    expect(await people.states()).toEqual({ "age.max 1": "open", "age.max 2": "snoozed" });
    expect(await requestError(service, "PUT", path, {})).toMatch(/^400 .*until/);
    expect(await requestError(service, "PUT", `${path}x`, { until: getDateInDays(1) })).toMatch(
      /^404 .*Did you mean "age.max"/,
    );
  });
});

describe("owners", () => {
  const CAMPUSES = `
    owner: registrar
    key: [id]
    columns: { id: {}, age: { type: integer, owner: bursar } }
    rules: [{ id: old, assert: age <= 120, owner_by: campus }]`;
  const listOwners = async (people, query = "") => (await people.list(query)).map(({ owner }) => owner);

  test("an unknown owner's anomaly goes to the ruleset's, until it is registered", async () => {
    const people = await createRuleset(CAMPUSES, "id,age,campus");
    await people.full("1,130,north 2,130,south 3,130, 4,x,north 5,130,south");
    expect(await listOwners(people)).toEqual(["north", "registrar", "registrar", "bursar", "registrar"]);
    await applyAction((await people.list())[4], "assign", { owner: "bursar" });
    await service.put("/v1/owners/south", { parent: "registrar" });
    expect(await listOwners(people)).toEqual(["north", "south", "registrar", "bursar", "bursar"]);
    expect(await listOwners(people, "owner=provost")).toHaveLength(5);
    expect(await listOwners(people, "owner=registrar")).toEqual(["north", "south", "registrar"]);
    expect(await listOwners(people, "owner=registrar&below=false")).toEqual(["registrar"]);
  });

  test("anomalies that fell back to the ruleset's owner are rerouted when that owner changes", async () => {
    const people = await createRuleset(CAMPUSES, "id,age,campus");
    await people.full("1,130,moon");
    await people.publish(CAMPUSES.replace("owner: registrar", "owner: provost"));
    await people.full("1,130,moon");
    expect(await people.list()).toMatchObject([{ owner: "provost", awaitedOwner: "moon" }]);
  });

  test("an owner-limited key reads and changes only its owners' anomalies", async () => {
    const people = await createRuleset(CAMPUSES, "id,age,campus");
    await people.full("1,130,north 2,x,north");
    const [ownAnomaly, otherAnomaly] = await people.list();
    const limitedClient = await service.withKey({ roles: ["triage"], owners: ["registrar"], rulesets: [people.id] });
    expect(await limitedClient.all("/v1/anomalies")).toEqual([ownAnomaly]);
    expect((await limitedClient.get("/v1/figures")).total.open).toBe(1);
    expect((await limitedClient.get("/v1/figures/daily")).items.at(-1).new).toBe(1);
    expect(await limitedClient.get("/v1/exports/anomalies?format=ndjson")).not.toContain(otherAnomaly.id);
    expect((await limitedClient.all("/v1/owners")).map(({ id }) => id)).not.toContain("bursar");
    expect(await requestError(limitedClient, "GET", `/v1/anomalies/${otherAnomaly.id}`)).toMatch(/^404/);
    expect(await requestError(limitedClient, "POST", `/v1/anomalies/${otherAnomaly.id}/accept`)).toMatch(/^404/);
    for (const path of [
      "anomalies?owner=bursar",
      "anomalies?ruleset=set1",
      "owners/provost",
      "datasets/default/trust",
    ]) {
      expect(await requestError(limitedClient, "GET", `/v1/${path}`)).toMatch(/^403/);
    }
    expect(
      await requestError(limitedClient, "PUT", `/v1/rulesets/${people.id}/snoozes/old`, { until: getDateInDays(1) }),
    ).toMatch(/^403/);
    expect((await limitedClient.post("/v1/anomalies/accept", { filter: { status: "open" } })).matched).toBe(1);
    expect((await limitedClient.post(`/v1/anomalies/${ownAnomaly.id}/assign`, { owner: "bursar" })).owner).toBe(
      "bursar",
    );
    expect(await limitedClient.all("/v1/anomalies")).toEqual([]);
  });

  test("the hierarchy rejects cycles and unknown parents, and no anomaly loses its owner", async () => {
    await openAnomalies();
    const putOwner = (id, body) => requestError(service, "PUT", `/v1/owners/${id}`, body);
    expect(await putOwner("provost", { parent: "north" })).toMatch(/^400 .*below itself/);
    expect(await putOwner("east", { parent: "east" })).toMatch(/^400 .*below itself/);
    expect(await putOwner("east", { parent: "registar" })).toMatch(/^400 .*Did you mean "registrar"/);
    expect(await putOwner("east", { email: ["nobody"] })).toMatch(/^400 .*email/);
    expect(await requestError(service, "DELETE", "/v1/owners/provost")).toMatch(/^409 .*below it/);
    const east = await service.put("/v1/owners/east", { slack: { channel: "C1" }, email: ["east@example.edu"] });
    expect(await service.get("/v1/owners/east")).toEqual({ ...east, name: "east", parent: null });
    const [people, anomaly] = await openAnomalies();
    await applyAction(anomaly, "assign", { owner: "east" });
    expect(await requestError(service, "DELETE", "/v1/owners/east")).toMatch(/^409 .*anomalies/);
    await people.full("1,30");
    await service.delete("/v1/owners/east");
    await people.full("1,130");
    expect(await getAnomaly(anomaly)).toMatchObject({ status: "open", owner: "registrar", assigned: false });
  });
});

test("an operational alert is an anomaly that runs do not resolve", async () => {
  const [people] = await openAnomalies("1,30");
  const operation = { ruleset: people.id, dataset: "default", rule: "schedule.failed", key: { schedule: "nightly" } };
  const alert = {
    ...operation,
    owner: "registrar",
    severity: "error",
    description: "It runs.",
    message: "It failed.",
  };
  await resolveAnomaly(service.context, operation);
  const [id] = await Promise.all([raiseAnomaly(service.context, alert), raiseAnomaly(service.context, alert)]);
  await people.full("1,30");
  clock.advance({ days: 1 });
  await raiseAnomaly(service.context, alert);
  expect(await people.list()).toMatchObject([{ id, status: "open", owner: "registrar", lastSeenAt: getNow() }]);
  await resolveAnomaly(service.context, operation);
  await raiseAnomaly(service.context, alert);
  expect(await listEventTypes({ id })).toEqual(["opened", "resolved", "reopened"]);
});

test("a failure after anomalies are written rolls back the change and its events", async () => {
  const people = await createRuleset();
  const writes = [];
  interceptAnomalyWrites(async (changes, { actor, note }) => {
    if (note === "refuse") throw new AssayError("unavailable", "Injected failure.");
    writes.push(...changes.map(({ type, series, owner, ids }) => [actor.name, type, series.rule, owner, ids.length]));
  });
  const [anomaly] = (await people.full("1,130 2,130")).anomalies.items;
  await expect(applyAction(anomaly, "accept", { note: "refuse" })).rejects.toThrow("503");
  await applyAction(anomaly, "acknowledge");
  expect(writes).toEqual([
    ["Assay", "opened", "age.max", "registrar", 2],
    ["admin", "acknowledged", "age.max", "registrar", 1],
  ]);
  expect(await listEventTypes(anomaly)).toEqual(["opened", "acknowledged"]);
});
