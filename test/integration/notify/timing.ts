// Notification timing: cadence, escalation and review.
import { expect, test, vi } from "vitest";
import { findOccasionBetween } from "../../../src/notify/policy/cadence.ts";
import { queueDueDigests } from "../../../src/services/notify/digests.ts";
import { AGES, buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { getMessageText } from "../../support/notify/slack.ts";

const THREE_RULES = `key: [id]
coverage: full
rules:
  - { id: grave, assert: "id = 'fine'" }
  - { id: mild, assert: "id = 'fine'", severity: warning }
  - { id: slight, assert: "id = 'fine'", severity: info }`;

const getRuleIds = (message) => getMessageText(message).match(/(?<= \/ )\w+/g);

test("errors are notified daily and other severities weekly, in the owner's time zone", async () => {
  const team = await harness.createOwner(
    "tokyo",
    { timezone: "Asia/Tokyo", cadence: { weekday: "thursday" } },
    THREE_RULES,
  );
  await team.run(buildAgesCsv("kim"));
  await harness.advanceTime("2026-03-03T07:59:00+09:00");
  expect(await team.listDigests()).toEqual([]);
  harness.clock.advance({ minutes: 1 });
  await Promise.all([1, 2].map(() => queueDueDigests(harness.service.context)));
  await harness.advanceTime({ minutes: 1 });
  await harness.advanceTime({ days: 1 });
  await harness.advanceTime({ days: 1 });
  expect((await team.listDigests()).map(getRuleIds)).toEqual([["grave"], ["grave"], ["grave", "mild", "slight"]]);
  expect(await team.listHeadlines()).toEqual(["1 new", "1 still open", "2 new, 1 still open"]);

  await harness.advanceTime({ days: 9 });
  expect((await team.listHeadlines()).slice(3)).toEqual(["3 still open"]);
});

test("a rule's cadence overrides its severity's, and an immediate digest has only changes", async () => {
  const cadence = { error: "never", rules: { "prompt/mild": "immediate" } };
  const team = await harness.createOwner("prompt", { cadence }, THREE_RULES);
  await team.run(buildAgesCsv("kim"));
  await team.run(buildAgesCsv("kim"));
  await team.run(buildAgesCsv("lou"));
  expect(await team.listHeadlines()).toEqual(["1 new", "1 new, 1 deleted"]);
  expect((await team.listDigests()).map(getRuleIds)).toEqual([["mild"], ["mild"]]);
  expect(getRuleIds(await team.sendDigest())).toEqual(["mild", "slight"]);
});

test("the end of a weekly rule's snooze is notified once, on that day", async () => {
  const team = await harness.createOwner("weekly", {}, `severity: warning${AGES}`);
  await team.run(buildAgesCsv("kim", "lou"));
  await harness.submit(await harness.click(await team.sendDigest(), "Snooze"), { length: "day" });
  await team.run(buildAgesCsv("kim", "lou", "ned"));
  await harness.advanceTime({ days: 1 });
  await harness.advanceTime({ days: 1 });
  expect(await team.listHeadlines()).toEqual(["2 new", "1 back from a snooze"]);
});

test.each([
  ["skips", "02:30", "2026-03-08", "2026-03-08T07:30:00.000Z"],
  ["repeats", "01:30", "2026-11-01", "2026-11-01T05:30:00.000Z"],
])("a digest time that daylight saving %s fires once", (_, at, day, expected) => {
  const halfHours = Array.from({ length: 48 }, (_, n) => new Date(Date.parse(day) + n * 1_800_000));
  const owner = { timezone: "America/New_York", cadence: { at } };
  const firedTimes = halfHours
    .slice(1)
    .filter((now, previousIndex) => findOccasionBetween(owner, halfHours[previousIndex], now));
  expect(firedTimes.map((time) => time.toISOString())).toEqual([expected]);
});

test("an untriaged anomaly escalates one level at a time, once, and the parent is notified of its resolution", async () => {
  await harness.advanceTime("2026-04-01T07:00:00Z");
  const top = await harness.createOwner("top");
  const middle = await harness.createOwner("middle", { parent: "top", escalateAfterDays: 3 });
  const low = await harness.createOwner("low", { parent: "middle", escalateAfterDays: 2 });
  const exempt = await harness.createOwner("exempt", { parent: "middle", escalateAfterDays: null });
  await low.run(buildAgesCsv("kim", "lou", "max"));
  await exempt.run(buildAgesCsv("ned"));
  await harness.advanceTime("2026-04-01T08:00:00Z");
  await low.triage("max", "acknowledge");
  await harness.advanceTime("2026-04-02T08:00:00Z");
  await low.triage("lou", "comment", { note: "Looking" });
  expect(await middle.listDigests()).toEqual([]);

  await harness.advanceTime("2026-04-03T08:00:00Z");
  expect(getMessageText(await middle.getLatestDigest())).toMatch(/Escalated from low\n.*\nid `kim`/);
  await harness.advanceTime("2026-04-04T08:00:00Z");
  await harness.click(await middle.getLatestDigest(), "Acknowledge", { after: "lou" });
  await harness.advanceTime("2026-04-05T08:00:00Z");
  expect(await top.listDigests()).toEqual([]);
  await harness.advanceTime("2026-04-06T08:00:00Z");
  await low.run(buildAgesCsv("lou", "max"));
  await harness.advanceTime("2026-04-07T08:00:00Z");
  expect(await middle.listHeadlines()).toEqual(["1 left untouched", "1 left untouched", "1 deleted"]);
  expect(await top.listHeadlines()).toEqual(["1 left untouched", "1 deleted"]);
});

test("a ruleset in review notifies only its reviewer, and leaving review notifies the owner of all open anomalies", async () => {
  const { slack, service } = harness;
  const [reviewer, boss] = [await harness.createOwner("analyst"), await harness.createOwner("boss")];
  const settings = { parent: "boss", escalateAfterDays: 2, slack: { users: [slack.ana.id] } };
  const team = await harness.createOwner("trial", settings, `review: analyst${AGES}`);
  await team.run(buildAgesCsv("kim", "lou", "max"));
  await harness.advanceTime({ days: 1 });
  const notice = await reviewer.getLatestDigest();
  expect(getMessageText(notice)).toContain("In review: these were for trial");
  expect(getMessageText(await harness.openHome())).not.toContain("kim");
  await harness.submit(
    await harness.click(notice, "More…", { after: "`max`", user: slack.ben }),
    { verb: "accept" },
    slack.ben,
  );
  expect((await team.getAnomaly("max")).status).toBe("accepted");
  await harness.advanceTime({ days: 3 });
  expect([await team.listDigests(), await boss.listDigests()]).toEqual([[], []]);

  await service.put("/v1/rulesets/trial", `owner: trial${AGES}`);
  await harness.advanceTime({ days: 1 });
  expect(await team.listHeadlines()).toEqual(["2 new"]);
  expect(await reviewer.listHeadlines()).toEqual(["3 new", "2 still open"]);
  expect(await boss.listDigests()).toEqual([]);
  await harness.click(notice, "Acknowledge", { after: "kim", user: slack.ben });
  expect((await team.getAnomaly("kim")).status).toBe("open");
});

test("one rule can be in review while the others are not", async () => {
  const reviewer = await harness.createOwner("tester", { cadence: { warning: "immediate" } });
  const team = await harness.createOwner("partly", {}, THREE_RULES.replace("warning", "warning, review: tester"));
  await team.run(buildAgesCsv("kim"));
  expect((await reviewer.listDigests()).map(getRuleIds)).toEqual([["mild"]]);
  expect(getRuleIds(await team.sendDigest())).toEqual(["grave", "slight"]);
});

test("a digest does not recompile rulesets that a change to the library left alone", async () => {
  const team = await harness.createOwner("unchanged");
  await team.run(buildAgesCsv("kim"));
  await harness.service.put("/v1/rulesets/unrelated", AGES);
  const runTask = vi.spyOn(harness.service.context.engine, "runTask");
  expect(getMessageText(await team.sendDigest())).toContain("kim");
  expect(runTask.mock.calls.filter(([{ input }]) => input.id !== "unrelated")).toEqual([]);
});

test("invalid owner settings are rejected by name", async () => {
  const invalidSettings = {
    timezone: { timezone: "Paris" },
    "cadence.at": { cadence: { at: "8am" } },
    "cadence.error": { cadence: { error: "hourly" } },
    "slack.users": { slack: { users: ["@ana"] } },
  };
  for (const [name, settings] of Object.entries(invalidSettings)) {
    const { status, body } = await harness.service.request("PUT", "/v1/owners/faulty", settings);
    expect([status, JSON.stringify(body)]).toEqual([400, expect.stringContaining(name)]);
  }
});

test("an acknowledged anomaly that stays unfixed is notified again, and then escalated", async () => {
  const head = await harness.createOwner("reminded-head");
  const team = await harness.createOwner("reminded", { parent: head.id, remindAfterDays: 3, escalateAfterDays: 4 });
  await team.run(buildAgesCsv("kim"));
  await harness.click(await team.sendDigest(), "Acknowledge");
  const notifiedDays = { team: [], head: [] };
  for (let day = 1; day <= 7; day += 1) {
    await harness.advanceTime({ days: 1 });
    for (const [name, { getLatestDigest }] of Object.entries({ team, head })) {
      const digest = await getLatestDigest();
      if (digest?.blocks[1].elements[0].text.includes(` ${2 + day} Mar`)) notifiedDays[name].push(day);
    }
  }
  expect(notifiedDays).toEqual({ team: [3, 6], head: [7] });
  expect((await team.listHeadlines()).at(-1)).toBe("1 acknowledged but not fixed");
  expect(await head.listHeadlines()).toEqual(["1 left untouched"]);
});

test("a parent can get a weekly summary of each child with its descendants", async () => {
  const head = await harness.createOwner("dean", { cadence: { summary: "weekly" }, email: ["dean@example.org"] });
  const quiet = { cadence: { error: "never" } };
  const child = await harness.createOwner("school", { ...quiet, parent: "dean", name: "The <School>" });
  const grandchild = await harness.createOwner("department", { ...quiet, parent: "school" });
  await child.run(buildAgesCsv("kim"));
  await grandchild.run(buildAgesCsv("lou", "max"));
  await harness.advanceTime({ days: 2 });
  expect(await head.listDigests()).toEqual([]);
  await grandchild.run(`${buildAgesCsv("lou", "ned")}max,20\n`);
  await child.triage("kim", "acknowledge");
  await harness.advanceTime({ days: 5 });
  const counts = "2 open, 1 acknowledged · oldest 7 days · last 7 days: 1 new, 1 resolved";
  expect(await head.listHeadlines()).toEqual(["3 anomalies outstanding"]);
  expect(getMessageText(await head.getLatestDigest())).toContain(`*The &lt;School&gt;*: ${counts}`);
  expect(harness.mail.to("dean@example.org").at(-1).text).toContain(`The <School>: ${counts}`);
});
