// Slack interactions: buttons, modals, Home and the slash command.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGES, buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { createSignatureHeaders, findButton, getMessageText } from "../../support/notify/slack.ts";

async function getStatuses({ id }) {
  const anomalies = await harness.service.all(`/v1/anomalies?ruleset=${id}`);
  return Object.fromEntries(anomalies.map(({ key, status }) => [key.id, status]));
}

test("a wrong, old or future signature gets 401", async () => {
  const body = JSON.stringify({ type: "url_verification", challenge: "echo" });
  const send = (headers, content = body) => harness.service.as(null).request("POST", "/slack/events", content, headers);
  const getTimeAfter = (seconds) => new Date(harness.clock.now().getTime() + seconds * 1000);
  for (const seconds of [-299, 299])
    expect((await send(createSignatureHeaders(body, getTimeAfter(seconds)))).body).toEqual({ challenge: "echo" });
  const responses = [
    await send(createSignatureHeaders(body, getTimeAfter(-301))),
    await send(createSignatureHeaders(body, getTimeAfter(301))),
    await send(createSignatureHeaders(body, getTimeAfter(0), "another secret")),
    await send(createSignatureHeaders(body, getTimeAfter(0)), body.replace("echo", "other")),
    await send({ ...createSignatureHeaders(body, getTimeAfter(0)), "x-slack-request-timestamp": "now" }),
    await send({}),
  ];
  expect(responses.map(({ status }) => status)).toEqual(Array(6).fill(401));
  expect((await send({}, "ssl_check=1")).status).toBe(200);
  expect((await harness.postSlackEvent("payload={")).status).toBe(400);
  expect((await harness.interact({ type: "block_actions", actions: [{ action_id: "unknown" }] })).status).toBe(200);
});

test("a double click acts once, and a late one says that the data has been fixed", async () => {
  const team = await harness.createOwner("double");
  await team.run(buildAgesCsv("kim", "lou"));
  const message = await team.sendDigest();
  await Promise.all([1, 2].map(() => harness.click(message, "Acknowledge", { after: "kim" })));
  expect((await team.getAnomaly("kim")).events.map(({ type: sendCommand }) => sendCommand)).toEqual([
    "opened",
    "acknowledged",
  ]);
  await team.run(`${buildAgesCsv("kim")}lou,20\n`);
  await harness.click(message, "Acknowledge", { after: "lou" });
  expect(harness.getEphemeralText()).toBe("That has been fixed meanwhile.");
  expect(await getStatuses(team)).toEqual({ kim: "acknowledged", lou: "resolved" });
});

test("a group's button applies only to its digest's anomalies, and keeps a colleague's actions", async () => {
  const { click, submit, slack } = harness;
  const ids = ["a", "b", "c", "d", "e", "f", "g"];
  const team = await harness.createOwner("group");
  await team.run(buildAgesCsv(...ids));
  const message = await team.sendDigest();
  await team.run(buildAgesCsv(...ids, "later"));
  await submit(await click(message, "Snooze", { after: "`a`", user: slack.ben }), {}, slack.ben);
  await click(message, "Acknowledge all 7");
  const buildStatuses = (status) => ({
    ...Object.fromEntries(ids.map((id) => [id, status])),
    a: "snoozed",
    later: "open",
  });
  expect(await getStatuses(team)).toEqual(buildStatuses("acknowledged"));
  const updated = await team.getLatestDigest();
  expect(getMessageText(updated)).toContain(`Acknowledged by <@${slack.ana.id}>: 6 · Snoozed by <@${slack.ben.id}>: 1`);

  await submit(await click(updated, "More for all…"), { verb: "undo" });
  expect(await getStatuses(team)).toEqual(buildStatuses("open"));
  await submit(await click(await team.getLatestDigest(), "Snooze 6 remaining"), { length: "week" });
  expect(await getStatuses(team)).toEqual(buildStatuses("snoozed"));
});

test("a snooze ends at the owner's digest time, and a date that has passed is refused in the form", async () => {
  const team = await harness.createOwner("dates", { timezone: "America/New_York" });
  await team.run(buildAgesCsv("kim", "lou"));
  const message = await team.sendDigest();
  const form = await harness.click(message, "Snooze", { after: "kim" });
  for (const inputValues of [{ length: "date" }, { length: "date", date: "2026-03-01" }]) {
    expect(await harness.submit(form, inputValues)).toMatchObject({
      response_action: "errors",
      errors: { date: "Pick a date in the future." },
    });
  }
  expect((await team.getAnomaly("kim")).status).toBe("open");
  await harness.submit(form, { length: "date", date: "2026-03-20" });
  expect((await team.getAnomaly("kim")).snoozedUntil).toBe("2026-03-20T12:00:00.000Z");

  await harness.click(message, "Snooze", { after: "lou", trigger_id: "spent" });
  expect(harness.getEphemeralText()).toContain("the snooze is for a day");
  expect((await team.getAnomaly("lou")).snoozedUntil).toBe("2026-03-03T13:00:00.000Z");
});

test("accept, reassign and undo are available in the modal", async () => {
  const { click, submit, slack } = harness;
  const [team, other] = [
    await harness.createOwner("more"),
    await harness.createOwner("bursar", { name: "The Bursar" }),
  ];
  await team.run(buildAgesCsv("kim", "lou"));
  const message = await team.sendDigest();
  const form = await click(message, "More…", { after: "kim" });
  await submit(form, { verb: "accept", note: "A tortoise" });
  expect(getMessageText(await team.getLatestDigest())).toContain(`Accepted by <@${slack.ana.id}>: A tortoise`);
  await submit(form, { verb: "undo" });
  expect((await team.getAnomaly("kim")).status).toBe("open");

  expect((await submit(form, { verb: "assign" })).errors).toHaveProperty("owner");
  const { body } = await harness.interact({ type: "block_suggestion", action_id: "owner", value: "BURS", view: form });
  expect(body.options).toMatchObject([{ text: { text: "The Bursar" } }]);
  await submit(form, { verb: "assign", owner: body.options[0].value });
  expect(getMessageText(await team.getLatestDigest())).toContain(`Reassigned by <@${slack.ana.id}> to bursar`);
  expect((await other.sendDigest()).text).toContain("1 new");

  await click(message, "Acknowledge all 2");
  expect(await getStatuses(team)).toEqual({ kim: "open", lou: "acknowledged" });
});

test("only members of an owner or its ancestors can read or triage its anomalies", async () => {
  const { click, slack } = harness;
  const person = (id) => ({ id, username: id.toLowerCase() });
  const head = await harness.createOwner("head", { slack: { users: ["UHEAD"] } });
  const team = await harness.createOwner("desk", { parent: "head", slack: { users: ["ULISTED"], group: "SDESK" } });
  const sibling = await harness.createOwner("sibling", { parent: "head", slack: { users: ["USIBLING"] } });
  slack.overrides.set("usergroups.users.list", () => ({ body: { ok: true, users: ["UGROUP"] } }));
  await team.run(buildAgesCsv("a", "b"));
  const message = await team.sendDigest();
  const elsewhere = { ...message, channel: sibling.channel };

  for (const label of ["Acknowledge", "Acknowledge all 2"]) {
    await click(elsewhere, label);
    expect(slack.calls.at(-1).text).toContain("Only the people of an anomaly's owner");
  }
  await harness.submit(await click(elsewhere, "More…"), { verb: "accept" });
  expect(await getStatuses(team)).toEqual({ a: "open", b: "open" });

  const canRead = async (user, channel = "CNOWHERE") =>
    getMessageText(await harness.command("find a", channel, person(user))).includes("`200`");
  expect([await canRead("ULISTED"), await canRead("UGROUP"), await canRead("UHEAD")]).toEqual([true, true, true]);
  expect([await canRead("UANY", team.channel), await canRead("UANY", head.channel)]).toEqual([true, true]);
  expect([await canRead("UANY"), await canRead("USIBLING"), await canRead("UANY", sibling.channel)]).not.toContain(
    true,
  );
  expect(getMessageText(await harness.openHome())).toContain("not among any owner's people");

  await click({ ...message, channel: head.channel }, "Acknowledge all 2");
  expect(await getStatuses(team)).toEqual({ a: "acknowledged", b: "acknowledged" });
});

test("an owner who is one person gets a direct message, with its workbook and its updates", async () => {
  const { slack } = harness;
  const team = await harness.createOwner("solo", { slack: { channel: slack.ben.id } });
  await team.run(buildAgesCsv("kim"));
  await team.sendDigest();
  const { channel, ts } = slack.getCalls("chat.postMessage").at(-1).response;
  expect(slack.getCalls("files.completeUploadExternal").at(-1)).toMatchObject({ channel_id: channel, thread_ts: ts });
  await harness.click((await slack.listDigests(channel))[0], "Acknowledge", { user: slack.ben });
  expect(getMessageText((await slack.listDigests(channel))[0])).toContain(`Acknowledged by <@${slack.ben.id}>`);
});

test("Home paginates open anomalies, and keeps its page after an action", async () => {
  const { click, getLatestHome, slack } = harness;
  const team = await harness.createOwner("home", { name: "Home office", slack: { users: [slack.ana.id] } });
  const ids = Array.from({ length: 23 }, (_, n) => `p${n}`);
  await team.run(buildAgesCsv(...ids));
  const getKeys = (view) => getMessageText(view).match(/(?<=^id `)p\d+/gm);
  const first = await harness.openHome();
  expect(getMessageText(first)).toContain("*Home office*: 23 open");
  await click(first, "Next page");
  const second = getKeys(getLatestHome());
  expect([...getKeys(first), ...second].sort()).toEqual(ids.toSorted());

  await click(getLatestHome(), "Acknowledge");
  await harness.submit(await click(getLatestHome(), "Snooze"), {});
  expect(getKeys(getLatestHome())).toEqual(second.slice(2));
  expect(getMessageText(getLatestHome())).toContain("21 open, 1 acknowledged, 1 snoozed");
  await click(getLatestHome(), "First page");
  expect(getKeys(getLatestHome())).toEqual([...getKeys(first), second[0]]);
  expect(slack.getCalls("views.publish").at(-1).response.ok).toBe(true);
});

test("/assay run, status, find and help respond only to the caller", async () => {
  const team = await harness.createOwner("typed", {}, `source: { connection: drop, path: ages.csv }${AGES}`);
  const other = await harness.createOwner("other");
  writeFileSync(join(harness.inputDirectory, "ages.csv"), buildAgesCsv("R&D", "lou"));
  const sendCommand = async (text, { channel } = team) => {
    const prompt = await harness.command(text, channel);
    return prompt.text.startsWith("Working") ? harness.slack.getCalls("respond").at(-1) : prompt;
  };
  expect((await sendCommand("run typed", other)).text).toContain("None of your owners has a ruleset");
  expect((await sendCommand("run other", other)).text).toContain("names no source");
  expect(await sendCommand("run typed")).toMatchObject({
    response_type: "ephemeral",
    text: "Checked 3 rows against typed: 2 new, 0 back, 0 still there, 0 resolved.",
  });
  expect((await sendCommand("status")).text).toBe("2 open anomalies");
  expect((await sendCommand("find nobody")).text).toContain("no unresolved anomaly");
  const found = await sendCommand("find id=R&amp;D");
  expect(findButton(found, "Acknowledge", "R&amp;D")).toBeDefined();
  await harness.click({ ...found, channel: team.channel }, "Acknowledge");
  expect(harness.getEphemeralText()).toBe("Acknowledged.");
  expect((await sendCommand("")).text).toBe("1 open anomaly");
  for (const text of ["help", "find", "dance"]) expect((await sendCommand(text)).text).toContain("/assay find TEXT");

  writeFileSync(join(harness.inputDirectory, "ages.csv"), "id\nlou\n");
  expect((await sendCommand("run typed")).text).toMatch(/0 resolved\. 2 rules could not be run\.$/);
  rmSync(join(harness.inputDirectory, "ages.csv"));
  expect((await sendCommand("run typed")).text).toContain("ages.csv");
});
