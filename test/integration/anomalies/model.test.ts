// Compares the service with an in-memory reference model over random runs, triage actions and clock advances.
import * as fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createHistoryHelpers, NO_CHANGES } from "../../support/anomalies.ts";
import { startMail } from "../../support/notify/mail.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const [clock, mail] = [createFakeClock(), await startMail()];
const service = useService({ clock, env: { SMTP_URL: mail.url } });
afterAll(() => mail.close());
const { createRuleset, getNow, getDateInDays } = createHistoryHelpers(service, clock);
const IDS = ["1", "2", "3", "4", "5", "6", "7"];
const DATASETS = ["a", "b"];

const USERS = ["ana", "ben"];
const clients = { admin: service };

beforeAll(async () => {
  for (const name of USERS) clients[name] = await service.withKey({ roles: ["triage"], name });
});

const rows = fc.uniqueArray(
  fc.record({ id: fc.constantFrom(...IDS), age: fc.constantFrom("30", "130", "130", "0130", "140", "old") }),
  { selector: ({ id }) => id, maxLength: IDS.length },
);
const dataset = fc.constantFrom("a", "a", "a", "b");
const person = fc.constantFrom(...USERS);
const action = {
  verb: fc.constantFrom("acknowledge", "accept", "snooze", "undo"),
  id: fc.option(fc.constantFrom(...IDS), { freq: 3 }),
};
const steps = fc.array(
  fc.oneof(
    { weight: 4, arbitrary: fc.record({ kind: fc.constant("run"), dataset, full: fc.boolean(), rows }) },
    { weight: 1, arbitrary: fc.record({ kind: fc.constant("again") }) },
    { weight: 2, arbitrary: fc.record({ kind: fc.constant("wait"), days: fc.integer({ min: 1, max: 2 }) }) },
    { weight: 2, arbitrary: fc.record({ kind: fc.constant("act"), ...action }) },
    { weight: 2, arbitrary: fc.record({ kind: fc.constant("view"), person }) },
    { weight: 6, arbitrary: fc.record({ kind: fc.constant("decide"), person, ...action }) },
  ),
  { minLength: 16, maxLength: 24 },
);

const getViolatedRule = (age) => (age === "old" ? "age.type" : age > 120 && "age.max");
const STATUS_AFTER = { acknowledge: "acknowledged", accept: "accepted", snooze: "snoozed" };
const OPEN = { status: "open", snoozedUntil: null };
const isAcknowledgedOrAccepted = (triageStatus) => ["acknowledged", "accepted"].includes(triageStatus?.status);

class Model {
  anomalies = new Map();

  run({ dataset, full: isFull, rows }) {
    const changes = { ...NO_CHANGES };
    for (const anomaly of this.anomalies.values()) {
      if (anomaly.dataset !== dataset || anomaly.status === "resolved" || rows.length === 0) continue;
      const row = rows.find(({ id }) => id === anomaly.id);
      if (!(row ? row.age !== "old" && getViolatedRule(row.age) !== anomaly.rule : isFull)) continue;
      const { status, snoozedUntil } = anomaly;
      const retained = status === "acknowledged" && row ? OPEN : { status, snoozedUntil };
      Object.assign(anomaly, { status: "resolved", snoozedUntil: null, before: null, retained });
      anomaly.revision += 1;
      changes.resolved += 1;
    }
    for (const { id, age } of rows) {
      const rule = getViolatedRule(age);
      if (!rule) continue;
      const name = `${dataset} ${rule} ${id}`;
      const stored = this.anomalies.get(name);
      changes[!stored ? "new" : stored.status === "resolved" ? "reopened" : "continuing"] += 1;
      const anomaly = stored ?? { dataset, rule, id, age, revision: 1, firstSeenAt: getNow(), ...OPEN };
      const hasChanged = anomaly.age !== age && Number(anomaly.age) !== Number(age);
      if (hasChanged || anomaly.status === "resolved") anomaly.revision += 1;
      if (anomaly.status === "resolved") {
        const { retained } = anomaly;
        const isInEffect = retained.snoozedUntil ? retained.snoozedUntil > getNow() : !hasChanged;
        Object.assign(anomaly, isInEffect ? retained : OPEN);
      } else if (hasChanged && isAcknowledgedOrAccepted(anomaly)) Object.assign(anomaly, OPEN, { before: null });
      else if (hasChanged && isAcknowledgedOrAccepted(anomaly.before)) anomaly.before = OPEN;
      this.anomalies.set(name, Object.assign(anomaly, { age, lastSeenAt: getNow() }));
    }
    return changes;
  }

  /** Returns true if the action changed the anomaly. */
  applyAction(anomaly, verb, until, actor) {
    const { status, snoozedUntil, before } = anomaly;
    if (status === "resolved") return false;
    if (verb === "undo") {
      if (!before || anomaly.actor !== actor) return false;
      Object.assign(anomaly, before, { before: null });
    } else {
      if (status === STATUS_AFTER[verb] && snoozedUntil === (until ?? null)) return false;
      const triageStatus = { status: STATUS_AFTER[verb], snoozedUntil: until ?? null };
      Object.assign(anomaly, triageStatus, { before: { status, snoozedUntil }, actor });
    }
    anomaly.revision += 1;
    return true;
  }

  /** With `seenRevisions`, skips anomalies whose revision has changed and counts them as conflicts. */
  applyBulkAction({ verb, id, person = "admin" }, until, seenRevisions?) {
    const counts = { changed: 0, conflicts: 0 };
    const excludedStatuses = verb === "acknowledge" || verb === "snooze" ? ["resolved", "accepted"] : ["resolved"];
    for (const [name, anomaly] of this.anomalies) {
      const wasListed = seenRevisions && anomaly.outstandingRevision >= (seenRevisions.get(name) ?? 0);
      const hasLeftFilter = anomaly.status === "accepted" && wasListed;
      if ((excludedStatuses.includes(anomaly.status) && !hasLeftFilter) || (id && id !== anomaly.id)) continue;
      if (seenRevisions && seenRevisions.get(name) !== anomaly.revision) counts.conflicts += 1;
      else if (this.applyAction(anomaly, verb, until, person)) counts.changed += 1;
    }
    return counts;
  }

  expireSnoozes() {
    for (const anomaly of this.anomalies.values()) {
      if (!anomaly.snoozedUntil || anomaly.snoozedUntil > getNow()) continue;
      Object.assign(anomaly, OPEN, { before: null, revision: anomaly.revision + 1 });
    }
  }

  countByStatus = (...statuses) =>
    [...this.anomalies.values()].filter(({ status }) => statuses.includes(status)).length;
}

const pickState = ({ status, snoozedUntil, firstSeenAt, lastSeenAt, revision }, age) => ({
  revision,
  status,
  snoozedUntil,
  firstSeenAt,
  lastSeenAt,
  age,
});

const getName = ({ dataset, rule, key }) => `${dataset} ${rule} ${key.id}`;
const outcomeCounts = { applied: 0, conflicted: 0 };

/** Applies a user's action to their last loaded list: to the first anomaly with `step.id`, or to all if it is null. */
async function applyActionToView(model, rulesetId, step, { items, listedAt }, until) {
  const { person, verb, id } = step;
  if (id === null) {
    const body = { until, filter: { ruleset: rulesetId }, unchangedSince: listedAt };
    const result = await clients[person].post(`/v1/anomalies/${verb}`, body);
    const seenRevisions = new Map(items.map((item) => [getName(item), item.revision]));
    expect(result).toMatchObject(model.applyBulkAction(step, until, seenRevisions));
    return;
  }
  const snapshot = items.find(({ key }) => key.id === id);
  const anomaly = model.anomalies.get(getName(snapshot));
  const body = { until, expectedRevision: snapshot.revision };
  const response = await clients[person].request("POST", `/v1/anomalies/${snapshot.id}/${verb}`, body);
  if (anomaly.revision !== snapshot.revision) {
    expect([response.status, response.body.anomaly.revision]).toEqual([409, anomaly.revision]);
    outcomeCounts.conflicted += 1;
  } else if (model.applyAction(anomaly, verb, until, person)) {
    expect(response.status).toBe(200);
    outcomeCounts.applied += 1;
  }
}

async function replayTimeline(timeline) {
  const people = await createRuleset(`
    key: [id]
    columns: { id: { unique: true }, age: { type: integer, max: 120 } }
    input: { allow_empty: true }`);
  const model = new Model();
  const outstandingByDay = {};
  const views = {};
  let lastRun = { kind: "run", dataset: DATASETS[0], full: true, rows: IDS.map((id) => ({ id, age: "130" })) };

  for (const step of [lastRun, ...USERS.map((person) => ({ kind: "view", person })), ...timeline]) {
    clock.advance({ days: step.days ?? 0, seconds: 1 });
    model.expireSnoozes();
    const until = step.verb === "snooze" ? getDateInDays(2) : undefined;
    if (step.kind === "view") {
      views[step.person] = await clients[step.person].get(`/v1/anomalies?ruleset=${people.id}&limit=100`);
    } else if (step.kind === "decide") {
      await applyActionToView(model, people.id, step, views[step.person], until);
      model.expireSnoozes();
    } else if (step.kind === "act") {
      await service.post(`/v1/anomalies/${step.verb}`, {
        until,
        filter: { ruleset: people.id, key: step.id ?? undefined },
      });
      model.applyBulkAction(step, until);
      model.expireSnoozes();
    } else if (step.kind !== "wait") {
      lastRun = step.kind === "run" ? step : { ...lastRun, rows: lastRun.rows.toReversed() };
      const { dataset, full: isFull, rows } = lastRun;
      const lines = rows.map(({ id, age }) => `${id},${age}`).join(" ");
      const run = await people.run(lines, `dataset=${dataset}&coverage=${isFull ? "full" : "partial"}`);
      expect(run.changes).toEqual(model.run(lastRun));
    }
    for (const anomaly of model.anomalies.values())
      if (!["accepted", "resolved"].includes(anomaly.status)) anomaly.outstandingRevision = anomaly.revision;
    const stored = (await people.list()).map((anomaly) => [getName(anomaly), pickState(anomaly, anomaly.values.age)]);
    expect(stored).toEqual([...model.anomalies].map(([name, anomaly]) => [name, pickState(anomaly, anomaly.age)]));
    outstandingByDay[getNow().slice(0, 10)] = model.countByStatus("open", "acknowledged", "snoozed");
  }

  const from = Object.keys(outstandingByDay)[0];
  const { total } = await service.get(`/v1/figures?ruleset=${people.id}&from=${from}`);
  for (const status of ["open", "acknowledged", "snoozed", "accepted"])
    expect(total[status]).toBe(model.countByStatus(status));
  expect([total.new, total.resolved - total.reopened]).toEqual([model.anomalies.size, model.countByStatus("resolved")]);
  const { items } = await service.get(`/v1/figures/daily?ruleset=${people.id}&from=${from}`);
  expect(Object.fromEntries(items.map(({ day, outstanding }) => [day, outstanding]))).toMatchObject(outstandingByDay);
}

test("the service agrees with the model after every step", async () => {
  await fc.assert(fc.property(steps, replayTimeline), { seed: 2027, numRuns: 12 });
  expect(Math.min(outcomeCounts.applied, outcomeCounts.conflicted)).toBeGreaterThan(10);
  const miscounted = await service.context.store.raw(`
    select * from anomaly_sightings s
    where size <> (select count(*) from anomalies where starts_with(replace(id::text, '-', ''), s.series) and sighting = s.id)`);
  expect(miscounted).toEqual([]);
});

const MAILED_IDS = ["kim", "lou", "max"];
const OWNER_ROLES = ["team", "parent"];
const addressKind = fc.constantFrom("working", "bouncing", "bouncing", "none");
const notificationSteps = fc.array(
  fc.record({
    failingIds: fc.subarray(MAILED_IDS),
    addresses: fc.record({ team: addressKind, parent: addressKind }),
    hasOutage: fc.boolean(),
  }),
  { minLength: 3, maxLength: 3 },
);

test("while channels fail, every open anomaly is notified or counted as unrouted", async () => {
  const roundCounts = { notified: 0, unrouted: 0 };
  let timelineCount = 0;

  async function replayNotifications(timeline) {
    const prefix = `chain${++timelineCount}`;
    const people = await createRuleset(
      `owner: ${prefix}-team\nkey: [id]\ncolumns: { id: { unique: true }, age: { type: integer, max: 120 } }`,
    );
    const notifiedIds = new Set();
    async function sendDigests() {
      // The owner's digest is sent first, because its failure redirects anomalies to the parent.
      for (const role of OWNER_ROLES) {
        await service.request("POST", `/v1/owners/${prefix}-${role}/digest`);
        await service.context.outbox.drain();
      }
    }

    for (const { failingIds, addresses, hasOutage } of timeline) {
      for (const role of OWNER_ROLES.toReversed()) {
        const mailbox = { working: role, bouncing: "gone" }[addresses[role]];
        const parent = role === "team" ? `${prefix}-parent` : null;
        await service.put(`/v1/owners/${prefix}-${role}`, {
          parent,
          email: mailbox && [`${mailbox}@${prefix}.example`],
        });
      }
      const lines = MAILED_IDS.map((id) => `${id},${failingIds.includes(id) ? 130 : 30}`).join(" ");
      await people.full(lines);
      mail.isDown = hasOutage;
      await sendDigests();
      mail.isDown = false;
      clock.advance({ hours: 2 });
      await service.context.outbox.drain();
      await sendDigests();

      const text = mail.inbox
        .splice(0)
        .map((message) => message.text)
        .join();
      for (const id of MAILED_IDS) {
        if (!failingIds.includes(id)) notifiedIds.delete(id);
        else if (new RegExp(`\\b${id}\\b`).test(text)) notifiedIds.add(id);
      }
      const { unrouted } = await people.full(lines);
      const isReachable = Object.values(addresses).includes("working");
      expect(failingIds.length - notifiedIds.size).toBeLessThanOrEqual(unrouted);
      expect(unrouted).toBeLessThanOrEqual(isReachable ? 0 : failingIds.length);
      if (failingIds.length > 0) roundCounts[unrouted > 0 ? "unrouted" : "notified"] += 1;
    }
  }

  await fc.assert(fc.property(notificationSteps, replayNotifications), { seed: 2027, numRuns: 6 });
  expect(Math.min(roundCounts.notified, roundCounts.unrouted)).toBeGreaterThan(2);
});
