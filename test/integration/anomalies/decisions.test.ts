import { beforeAll, describe, expect, test } from "vitest";
import { createHistoryHelpers } from "../../support/anomalies.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock });
const { createRuleset, getAnomaly, applyAction, listEventTypes, getDateInDays } = createHistoryHelpers(service, clock);
type Client = Awaited<ReturnType<typeof service.withKey>>;
let ana: Client;
let ben: Client;

beforeAll(async () => {
  for (const owner of ["registrar", "bursar"]) await service.put(`/v1/owners/${owner}`, {});
  ana = await service.withKey({ roles: ["triage"], name: "Ana", owners: ["registrar"] });
  ben = await service.withKey({ roles: ["triage"], name: "Ben" });
});

async function openAnomalies(rows = "1,130") {
  const people = await createRuleset();
  await people.full(rows);
  return [people, ...(await people.list())];
}

const sendAction = (client, { id }, verb, body = {}) => client.request("POST", `/v1/anomalies/${id}/${verb}`, body);
const getNotes = async (anomaly) => (await getAnomaly(anomaly)).events.flatMap(({ note }) => note ?? []);

describe("a reopened anomaly", () => {
  test("keeps its acceptance, assignment and unexpired snooze, but not an acknowledgement that was fixed", async () => {
    const rows = "1,130 2,130 3,130 4,130 5,130 6,130";
    const [people, accepted, changed, snoozed, expired, acknowledged, assigned] = await openAnomalies(rows);
    const until = getDateInDays(7);
    for (const anomaly of [accepted, changed]) await applyAction(anomaly, "accept");
    await applyAction(snoozed, "snooze", { until });
    await applyAction(expired, "snooze", { until: getDateInDays(1) });
    await applyAction(acknowledged, "acknowledge");
    await applyAction(assigned, "assign", { owner: "bursar" });
    await people.full(rows.replaceAll("130", "30"));
    clock.advance({ days: 2 });
    expect((await people.full("1,130 2,131 3,131 4,130 5,130 6,131")).changes.reopened).toBe(6);
    expect(await people.list()).toMatchObject([
      { status: "accepted" },
      { status: "open" },
      { status: "snoozed", snoozedUntil: until },
      { status: "open", snoozedUntil: null },
      { status: "open" },
      { status: "open", owner: "bursar", assigned: true },
    ]);
  });

  test("keeps its acknowledgement if its row had been deleted", async () => {
    const [people, anomaly] = await openAnomalies("1,130 2,30");
    await applyAction(anomaly, "acknowledge");
    await people.full("2,30");
    await people.full("1,130 2,30");
    expect(await getAnomaly(anomaly)).toMatchObject({ status: "acknowledged", reopenedAt: expect.any(String) });
  });

  test("is routed again if its assignee has been deleted", async () => {
    const [people, anomaly] = await openAnomalies();
    await service.put("/v1/owners/temporary", {});
    await applyAction(anomaly, "assign", { owner: "temporary" });
    await people.full("1,30");
    await service.delete("/v1/owners/temporary");
    await people.full("1,130");
    expect(await getAnomaly(anomaly)).toMatchObject({ status: "open", owner: "registrar", assigned: false });
  });
});

describe("expectedRevision", () => {
  test("a stale revision gets 409 with the current anomaly, and a comment does not change the revision", async () => {
    const [people, snapshot] = await openAnomalies();
    expect((await applyAction(snapshot, "comment", { note: "Checking" })).revision).toBe(snapshot.revision);
    await people.full("1,5000");
    const { status, body } = await sendAction(ana, snapshot, "accept", {
      expectedRevision: snapshot.revision,
      note: "Right",
    });
    expect(status).toBe(409);
    expect(body.anomaly).toEqual(await getAnomaly(snapshot));
    expect(body.anomaly).toMatchObject({ status: "open", revision: snapshot.revision + 1, values: { age: "5000" } });
    expect((await applyAction(snapshot, "accept", { expectedRevision: body.anomaly.revision })).status).toBe(
      "accepted",
    );
  });

  test("of two simultaneous actions on one revision, one succeeds", async () => {
    const [, snapshot] = await openAnomalies();
    const body = { expectedRevision: snapshot.revision };
    const responses = await Promise.all([
      sendAction(ana, snapshot, "accept", body),
      sendAction(ben, snapshot, "acknowledge", body),
    ]);
    expect(responses.map(({ status }) => status).sort()).toEqual([200, 409]);
  });

  test("a conflict does not show an anomaly that has left the caller's owners", async () => {
    const [, snapshot] = await openAnomalies();
    await applyAction(snapshot, "assign", { owner: "bursar" });
    for (const verb of ["accept", "undo"]) {
      const { status, body } = await sendAction(ana, snapshot, verb, {
        expectedRevision: snapshot.revision,
        note: "Mine",
      });
      expect([status, body.anomaly]).toEqual([404, undefined]);
    }
    expect(await getNotes(snapshot)).toEqual([]);
  });
});

test("unchangedSince skips what changed, reopened, opened or was assigned into the filter later", async () => {
  const [people, , commented, , , assigned] = await openAnomalies("1,130 2,130 3,130 4,130 5,130");
  await applyAction(assigned, "assign", { owner: "bursar" });
  await people.full("1,130 2,130 3,130 4,30 5,130");
  const filter = { ruleset: people.id, owner: "registrar", status: "open" };
  const { items, listedAt } = await service.get(`/v1/anomalies?${new URLSearchParams(filter)}`);
  expect(items).toHaveLength(3);
  clock.advance({ seconds: 1 });
  await people.full("1,130 2,130 3,999 4,130 5,130 6,130");
  await applyAction(assigned, "assign", { owner: "registrar" });
  await applyAction(commented, "comment", { note: "Checking" });
  const result = await service.post("/v1/anomalies/accept", { filter, unchangedSince: listedAt });
  expect(result).toEqual({ matched: 6, changed: 2, unchanged: 0, resolved: 0, conflicts: 4 });
  expect(Object.keys(await people.states("status=accepted"))).toEqual(["age.max 1", "age.max 2"]);
});

test("unchangedSince counts an anomaly that another user's action removed from the filter", async () => {
  const [people, earlier, later] = await openAnomalies("1,130 2,130 3,130");
  await sendAction(ben, earlier, "accept");
  clock.advance({ seconds: 1 });
  const filter = { ruleset: people.id, status: "open" };
  const { listedAt } = await service.get(`/v1/anomalies?${new URLSearchParams(filter)}`);
  clock.advance({ seconds: 1 });
  await sendAction(ben, later, "accept");
  const result = await service.post("/v1/anomalies/acknowledge", { filter, unchangedSince: listedAt });
  expect(result).toMatchObject({ matched: 2, changed: 1, conflicts: 1 });
});

describe("undo", () => {
  test("reverts only the caller's own action", async () => {
    const [, anomaly] = await openAnomalies();
    await sendAction(ana, anomaly, "acknowledge");
    await sendAction(ben, anomaly, "accept");
    const { status, body } = await sendAction(ana, anomaly, "undo");
    expect([status, body.detail]).toEqual([409, expect.stringContaining("nothing to undo")]);
    expect(await ana.post("/v1/anomalies/undo", { filter: { id: anomaly.id } })).toMatchObject({ changed: 0 });
    expect((await sendAction(ben, anomaly, "undo")).body.status).toBe("acknowledged");
    expect((await sendAction(ben, anomaly, "undo")).body.detail).toContain("nothing to undo");
  });

  test("reverts an assignment that moved the anomaly out of a limited caller's owners", async () => {
    const [, anomaly] = await openAnomalies();
    const { body: assigned } = await sendAction(ana, anomaly, "assign", { owner: "bursar" });
    const { body } = await sendAction(ana, anomaly, "undo", { expectedRevision: assigned.revision });
    expect(body).toMatchObject({ owner: "registrar", assigned: false });
  });
});

describe("a note", () => {
  test("is saved when its action changes nothing", async () => {
    const [people, anomaly] = await openAnomalies();
    await sendAction(ana, anomaly, "undo", { note: "1" });
    await applyAction(anomaly, "acknowledge", { note: "2" });
    await applyAction(anomaly, "acknowledge", { note: "3" });
    await service.post("/v1/anomalies/acknowledge", { filter: { ruleset: people.id }, note: "4" });
    await people.full("1,30");
    await sendAction(ana, anomaly, "accept", { note: "5" });
    expect(await getNotes(anomaly)).toEqual(["1", "2", "3", "4", "5"]);
  });

  test("is saved again days later, but not by a retry", async () => {
    const [, anomaly] = await openAnomalies();
    for (const days of [0, 0, 3]) {
      clock.advance({ days });
      await applyAction(anomaly, "comment", { note: "Asked again" });
    }
    expect(await listEventTypes(anomaly)).toEqual(["opened", "commented", "commented"]);
  });

  test("of a bulk action is stored once", async () => {
    const [people, ...anomalies] = await openAnomalies("1,130 2,130 3,130");
    const note = "From the 1998 import";
    await service.post("/v1/anomalies/acknowledge", { filter: { ruleset: people.id }, note });
    for (const anomaly of anomalies) expect(await getNotes(anomaly)).toEqual([note]);
    expect(await service.context.store.raw("select from anomaly_notes where text = $1", [note])).toHaveLength(1);
  });
});

describe("values are compared by their type", () => {
  const DECIMAL = "{ type: decimal, max: 1 }";
  const GERMAN_INPUT = 'input: { decimal: ",", thousands: "." }';
  test.each([
    [DECIMAL, "4.3", "4.30", "accepted"],
    [DECIMAL, "5000.00", "5e3", "accepted"],
    [DECIMAL, "4.30", "4.310", "open"],
    [DECIMAL, "4,3", "4,30", "accepted", GERMAN_INPUT],
    [DECIMAL, "4.000", "4", "open", GERMAN_INPUT],
    ["{ type: integer, max: 1 }", "007", "+7", "accepted"],
    ["{ type: integer, max: 1 }", "9007199254740992", "09007199254740993", "open"],
    ["{ type: date, min: 2020-01-01 }", "2001-02-03", "3 Feb 2001", "accepted"],
    ["{ type: date, min: 2020-01-01 }", "2001-02-03", "2 Mar 2001", "open"],
    ["{ type: timestamp, min: 2020-01-01 }", "2001-02-03T10:00:00Z", "2001-02-03 11:00+01:00", "accepted"],
    ["{ type: boolean, in: [false] }", "true", "Y", "accepted"],
    ["{ in: [a] }", "007", "7", "open"],
    ["{ type: decimal, max: 1, sensitive: true }", "4.3", "9.9", "open"],
  ])("%s from %s to %s leaves it %s", async (column, before, after, status, input = "") => {
    const data = await createRuleset(`key: [id]\n${input}\ncolumns: { id: { unique: true }, value: ${column} }`);
    const runWithValue = (value) => service.post(`/v1/rulesets/${data.id}/runs`, `id,value\n1,"${value}"\n`);
    await runWithValue(before);
    const accepted = await applyAction((await data.list())[0], "accept");
    await runWithValue(after);
    const revision = accepted.revision + (status === "open" ? 1 : 0);
    expect(await getAnomaly(accepted)).toMatchObject({ status, revision });
  });

  test("under a sensitive key", async () => {
    const data = await createRuleset("key: [id]\ncolumns: { id: { sensitive: true }, age: { type: decimal, max: 1 } }");
    await data.full("1,4.3");
    await applyAction((await data.list())[0], "accept");
    await data.full("1,4.30");
    expect(await data.list()).toMatchObject([{ status: "accepted", values: { age: "4.30" } }]);
  });

  test("in a group that reopens", async () => {
    const yaml = "key: [id]\ncolumns: { id: {}, age: { type: decimal, unique: true } }";
    const data = await createRuleset(yaml);
    await data.full("1,4.3 2,4.3");
    await applyAction((await data.list())[0], "accept");
    await data.full("1,4.3 2,5");
    await data.full("2,4.30 1,4.300");
    expect(await data.list()).toMatchObject([{ status: "accepted", reopenedAt: expect.any(String) }]);
  });
});
