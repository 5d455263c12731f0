// An owner who works only in Slack: cards, comments, history, search, Home and links to the console.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { AGES, buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { findButton, getMessageText } from "../../support/notify/slack.ts";

const PEOPLE = `
key: [id]
coverage: full
columns:
  id: {}
  ssn: { unique: { value: true, evidence: [name] } }
  tin: { sensitive: true, pattern: '\\d+' }
`;
const PEOPLE_CSV = "id,ssn,name,tin\nS17,111,Ann Émery,1\nS42,111,Bo Ray,2\nS170,222,Cy,secret\n";

test("an office that gets rows by owner_by goes from a digest through a comment and a recheck to a fix", async () => {
  const { click, submit, slack, service } = harness;
  const rules = `source: { connection: drop, path: offices.csv }${AGES.replace("max: 120", "max: { value: 120, owner_by: office }")}`;
  const [central, office] = [await harness.createOwner("central", {}, rules), await harness.createOwner("annex")];
  const writeSource = (age: number) =>
    writeFileSync(join(harness.inputDirectory, "offices.csv"), `id,age,office\nkim,${age},annex\nlou,200,annex\n`);
  writeSource(200);
  const run = await service.post("/v1/runs", { ruleset: "central" }, { prefer: "wait=120" });
  expect(run.anomalies.items).toMatchObject([{ owner: "annex" }, { owner: "annex" }]);
  const digest = await office.sendDigest();
  expect(getMessageText(digest)).toContain("*Age is above 120*");

  await submit(await click(digest, "Comment", { after: "kim" }), { note: "It should be 20" });
  await click(await office.getLatestDigest(), "Recheck", { after: "It should be 20" });
  expect(harness.getEphemeralText()).toBe("The data still breaks the rule.");
  writeSource(20);
  await click({ ...digest, channel: "CELSEWHERE" }, "Recheck", { after: "kim" });
  expect(harness.getEphemeralText()).toContain("Only the people of an anomaly's owner");
  await click(digest, "Recheck", { after: "kim" });
  expect(harness.getEphemeralText()).toBe("It is resolved.");
  expect(getMessageText(await office.getLatestDigest())).toContain("✓ Fixed · id `kim`");
  expect((await central.getAnomaly("kim")).events).toMatchObject([
    { type: "opened" },
    { type: "commented", actorId: `slack:${slack.ana.id}`, note: "It should be 20" },
    { type: "resolved", reason: "fixed" },
  ]);
  expect((await central.getAnomaly("lou")).status).toBe("open");

  await office.run(buildAgesCsv("max"));
  await click(await office.sendDigest(), "Recheck", { after: "`max`" });
  expect(harness.getEphemeralText()).toMatch(/^This data is sent to Assay.*last checked/);
});

test("a card shows every row of a group and the last comment, and its history has all events", async () => {
  const { click, submit, slack } = harness;
  const team = await harness.createOwner("cards", {}, PEOPLE);
  await team.run(PEOPLE_CSV);
  const digest = await team.sendDigest();
  expect(getMessageText(digest)).toContain("*More than one row has the same ssn*");
  expect(getMessageText(digest)).toMatch(/^id `S17` .*`Ann Émery`\nid `S42` .*`Bo Ray`\n/m);

  const form = await click(digest, "Comment", { after: "S17" });
  expect((await submit(form, { note: " " })).errors).toEqual({ note: "Write a comment." });
  await submit(form, { note: "Twins?" });
  await submit(form, { note: "Asked <!channel>" }, slack.ben);
  const updated = getMessageText(await team.getLatestDigest());
  expect(updated).toContain(`<@${slack.ben.id}> commented: Asked &lt;!channel&gt;`);
  expect(updated).not.toContain("Twins?");
  expect(getMessageText(await click(digest, "History", { after: "S17" }))).toMatch(/Bo Ray.*Asked.*Twins.*found it/s);
  await team.triage("S17", "comment", { note: "Over the API" });
  expect(getMessageText(await team.getLatestDigest())).toContain("commented: Over the API");
});

test("search finds any value that a card shows, and no masked value", async () => {
  const team = await harness.createOwner("search", { slack: { users: [harness.slack.ana.id] } }, PEOPLE);
  await team.run(PEOPLE_CSV);
  const findIds = async (text) =>
    getMessageText(await harness.command(`find ${text}`, team.channel)).match(/(?<=^id `)\w+/gm);
  for (const text of ["s17", "S42", "111", "ray", "ann éMERY", "name=Bo Ray"]) {
    expect(await findIds(text), text).toEqual(["S17", "S42"]);
  }
  for (const text of ["11", "id=111", "secret", "(", "%"]) expect(await findIds(text), text).toBeNull();

  const actions = [{ type: "plain_text_input", action_id: "search", value: "S170" }];
  await harness.interact({ type: "block_actions", view: await harness.openHome(), actions });
  await harness.click(harness.getLatestHome(), "Acknowledge");
  expect(getMessageText(harness.getLatestHome()).match(/(?<=^id `)\w+/gm)).toEqual(["S170"]);
});

test("Home lists acknowledged anomalies, and an action can be undone from its confirmation or its card", async () => {
  const { click, getLatestHome, slack } = harness;
  const team = await harness.createOwner("undo", { slack: { users: [slack.ana.id, slack.ben.id] } });
  await team.run(buildAgesCsv("kim", "lou"));
  await click(await harness.openHome(), "Acknowledge");
  expect(getMessageText(getLatestHome())).toMatch(/`lou`.*Acknowledged, not fixed yet.*`kim`/s);
  await click(getLatestHome(), "Undo");
  expect((await team.getAnomaly("kim")).status).toBe("open");

  await harness.submit(await click(getLatestHome(), "Snooze", { after: "lou" }), {});
  await click(getLatestHome(), "Snoozed (1)");
  await click(getLatestHome(), "Undo", { after: "lou", user: slack.ben });
  expect(getMessageText(getLatestHome())).toContain("There is nothing to undo.");
  await click(getLatestHome(), "Undo", { after: "lou" });
  expect((await team.getAnomaly("lou")).status).toBe("open");
});

test("a link signs in only the person who clicked, with their current access", async () => {
  const { click, service, slack, clock } = harness;
  const [team, other] = [await harness.createOwner("links"), await harness.createOwner("links-other")];
  for (const { run } of [team, other]) await run(buildAgesCsv("kim"));
  const digest = await team.sendDigest();
  const [own, foreign] = [await team.getAnomaly("kim"), await other.getAnomaly("kim")];
  async function signIn(modal) {
    const body = new URL(findButton(modal, "Open in Assay").url).searchParams;
    const headers = { origin: service.url, "sec-fetch-site": "same-origin" };
    return fetch(`${service.url}/console/link`, { method: "POST", body, headers, redirect: "manual" });
  }
  const response = await signIn(await click(digest, "History"));
  expect(response.headers.get("location")).toBe(`/console/anomalies/${own.id}`);
  const headers = { cookie: response.headers.get("set-cookie").split(";")[0] };
  const getStatus = async ({ id }) =>
    (await fetch(`${service.url}/console/anomalies/${id}`, { headers, redirect: "manual" })).status;
  expect([await getStatus(own), await getStatus(foreign)]).toEqual([200, 404]);

  const modal = await click(digest, "Open in Assay");
  expect((await signIn(modal)).headers.get("location")).toBe("/console/anomalies?owner=links");
  const messages = slack.calls.filter(({ method }) => method !== "views.open");
  expect(JSON.stringify(messages)).not.toContain("token=");
  for (const label of ["History", "Open in Assay"]) {
    expect(await click({ ...digest, channel: "CELSEWHERE" }, label)).toBeUndefined();
    expect(harness.getEphemeralText()).toContain("Only the people of an anomaly's owner");
  }

  const tampered = JSON.parse(JSON.stringify(modal).replace("token=e", "token=f"));
  expect((await signIn(tampered)).status).toBe(410);
  clock.advance({ minutes: 11 });
  expect((await signIn(modal)).status).toBe(410);
  await service.put("/v1/owners/links", {});
  expect(await getStatus(own)).toBe(303);
});
