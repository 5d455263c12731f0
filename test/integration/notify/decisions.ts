// Actions from Slack apply only to what the message showed.
import { expect, test } from "vitest";
import { findBlockKitErrors } from "../../support/notify/block-kit.ts";
import { buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { getMessageText } from "../../support/notify/slack.ts";

async function postDigest(id: string, ...keys: string[]) {
  const team = await harness.createOwner(id, { slack: { users: [harness.slack.ana.id] } });
  await team.run(buildAgesCsv(...keys));
  const message = (await team.sendDigest()) ?? (await team.getLatestDigest());
  harness.clock.advance({ minutes: 1 });
  return { team, message };
}

const getLastResponse = () => getMessageText(harness.slack.getCalls("respond").at(-1));
const getStatuses = (team, ...keys: string[]) =>
  Promise.all(keys.map(async (key) => (await team.getAnomaly(key)).status));

/** Button values as the first release wrote them: digest, group and anomaly. */
const stripRevisions = (message) =>
  JSON.parse(JSON.stringify(message), (name, value) => (name === "value" ? value.split("/", 3).join("/") : value));

test.each([
  ["current", (message) => message],
  ["released", stripRevisions],
])("a stale button of a %s message shows a colleague's decision and leaves it", async (version, convert) => {
  const { team, message } = await postDigest(`stale-${version}`, "a1", "b2");
  await team.triage("a1", "accept");
  await harness.click(convert(message), "Acknowledge", { after: "a1" });
  expect(getLastResponse()).toMatch(/changed after it was shown.*accepted it/s);
  await harness.click(convert(message), "Acknowledge", { after: "b2" });
  expect(await getStatuses(team, "a1", "b2")).toEqual(["accepted", "acknowledged"]);
});

test("a modal whose anomaly changed stays open with the new value and the input, and can be submitted again", async () => {
  const { team, message } = await postDigest("stale-modal", "a1");
  const form = await harness.click(message, "More…");
  await team.run("id,age\na1,5000\n");
  const { response_action, view } = await harness.submit(form, { verb: "accept", note: "Checked the passport" });
  expect([response_action, findBlockKitErrors({ view }), await getStatuses(team, "a1")]).toEqual([
    "update",
    [],
    ["open"],
  ]);
  expect(getMessageText(view)).toContain("5000");
  expect(view.blocks.at(-1).element.initial_value).toBe("Checked the passport");
  await harness.submit(view, { note: "Checked again" });
  expect(await getStatuses(team, "a1")).toEqual(["accepted"]);
});

test("an action on all skips values that changed after the digest, even once the message is updated", async () => {
  const { team } = await postDigest("stale-group", "a1", "b2", "c3");
  await team.run("id,age\na1,5000\nb2,200\nc3,200\n");
  await team.triage("b2", "acknowledge");
  harness.clock.advance({ minutes: 1 });
  const form = await harness.click(await team.getLatestDigest(), "More for all…");
  await team.triage("c3", "snooze", { until: "2099-01-01" });
  await harness.submit(form, { verb: "accept" });
  expect(await getStatuses(team, "a1", "b2", "c3")).toEqual(["open", "accepted", "snoozed"]);
  expect(getLastResponse()).toMatch(/Skipped 2 anomalies.*5000.*snoozed it/s);
});

test("a stale button in Home shows the conflict there", async () => {
  const { team } = await postDigest("stale-home", "h1");
  const home = await harness.openHome();
  await team.run("id,age\nh1,5000\n");
  await harness.click(home, "Acknowledge", { after: "h1" });
  expect(getMessageText(harness.getLatestHome())).toMatch(/changed after it was shown.*5000/s);
  expect(await getStatuses(team, "h1")).toEqual(["open"]);
});

test("a form submitted with only a note adds a comment and accepts nothing", async () => {
  const { team, message } = await postDigest("note-only", "a1", "b2");
  const form = await harness.click(message, "More for all…");
  expect(await harness.submit(form, {})).toMatchObject({ response_action: "errors" });
  await harness.submit(form, { note: "Asked the registrar" });
  await harness.submit(form, { verb: "undo", note: "Never mind" });
  expect(getLastResponse()).toBe("There is nothing to undo. Your note is saved.");
  const { status, events } = await team.getAnomaly("b2");
  expect([status, ...events.map(({ note }) => note)]).toEqual(["open", null, "Asked the registrar", "Never mind"]);
});

test("a refusal goes by direct message, with the note, when the response_url has expired", async () => {
  const { message } = await postDigest("expired-url", "a1");
  const { slack } = harness;
  const form = await harness.click({ ...message, channel: "D0000" }, "More…", { user: slack.ben });
  slack.overrides.set("respond", () => ({ status: 404 }));
  await harness.submit(form, { verb: "accept", note: "Looks right" }, slack.ben);
  const sent = slack.getCalls("chat.postMessage").at(-1);
  expect([sent.channel, sent.response.ok]).toEqual([slack.ben.id, true]);
  expect(getMessageText(sent)).toMatch(/Only the people.*Looks right/s);
});
