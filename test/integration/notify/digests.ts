// Digest content in Slack, in mail and in previews.
import { readXlsx } from "hucre";
import { expect, test } from "vitest";
import { AGES, buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { findButton, getMessageText } from "../../support/notify/slack.ts";

const readWorkbookRows = async (bytes) => (await readXlsx(bytes)).sheets.slice(1).flatMap(({ rows }) => rows.slice(1));

test("each lifecycle change of an anomaly is notified once", async () => {
  const { slack, click, submit, advanceTime } = harness;
  const team = await harness.createOwner("life");
  await team.run(buildAgesCsv("kim", "lou"));
  expect(await team.listDigests()).toEqual([]);

  await advanceTime("2026-03-03T08:00:00Z");
  const first = await team.getLatestDigest();
  expect(first.text).toBe("Anomalies for life: 2 new");
  expect(getMessageText(first)).toContain("id `kim`   age `200`");

  await click(first, "Acknowledge", { after: "kim" });
  await submit(await click(first, "Snooze", { after: "lou" }), { length: "week", note: "Asked the school" });
  const actor = { actor: "ana", actorId: `slack:${slack.ana.id}` };
  expect(await team.getAnomaly("kim")).toMatchObject({
    status: "acknowledged",
    events: [{}, { type: "acknowledged", ...actor }],
  });
  expect(await team.getAnomaly("lou")).toMatchObject({
    status: "snoozed",
    snoozedUntil: "2026-03-10T08:00:00.000Z",
    events: [{}, { type: "snoozed", note: "Asked the school", ...actor }],
  });
  expect(getMessageText(await team.getLatestDigest())).toContain(`Acknowledged by <@${slack.ana.id}>`);
  expect(getMessageText(await team.getLatestDigest())).toMatch(
    /Snoozed by <@\w+> until .*2026-03-10>: Asked the school/,
  );

  await advanceTime("2026-03-09T08:00:00Z");
  expect(await team.listHeadlines()).toEqual(["2 new"]);
  await advanceTime({ days: 1 });
  await advanceTime({ days: 1 });
  await team.run(`${buildAgesCsv()}kim,20\nlou,20\n`);
  for (const message of await team.listDigests()) expect(getMessageText(message)).toMatch(/✓ Fixed · id `lou`/);
  await advanceTime({ days: 1 });
  await advanceTime({ days: 1 });
  await team.run(buildAgesCsv("kim"));
  await advanceTime({ days: 1 });
  expect(await team.listHeadlines()).toEqual(["2 new", "1 back from a snooze", "1 still open", "2 fixed", "1 back"]);
});

test("rules are ordered by severity and cost, with links, and the workbook is in the thread", async () => {
  const rules = `key: [id]
coverage: full
link: "https://crm.example/people/{id}"
rules:
  - { id: mild, assert: "id = ''", severity: warning, cost: 900, description: Mild }
  - { id: cheap, assert: "id = ''", cost: 1, description: Cheap }
  - { id: dear, assert: "id <> 'p3'", cost: 50, description: Dear }`;
  const team = await harness.createOwner("order", {}, rules);
  await team.run(`id\n${Array.from({ length: 12 }, (_, n) => `p${n}`).join("\n")}`);
  const message = await team.sendDigest();
  const messageText = getMessageText(message);
  expect(messageText.match(/(?<=^\*Rule not met: )\w+/gm)).toEqual(["Dear", "Cheap", "Mild"]);
  expect(messageText).toContain("12 new · warning · cost 10,800 · order / mild");
  expect(messageText).toContain("new · under a day old · <https://crm.example/people/p3|Open the record>");
  expect(harness.slack.getCalls("files.completeUploadExternal").at(-1)).toMatchObject({
    channel_id: team.channel,
    thread_ts: message.ts,
    response: { ok: true },
  });
  const body = harness.slack.uploads.at(-1);
  expect(await readWorkbookRows(body)).toHaveLength(25);
});

test("the message shows API actions, and an acknowledgement that changed values cleared", async () => {
  const team = await harness.createOwner("api");
  await team.run(buildAgesCsv("kim"));
  await team.sendDigest();
  await team.triage("kim", "acknowledge", { note: "On it" });
  expect(getMessageText(await team.getLatestDigest())).toMatch(/Acknowledged by .*admin.*: On it/i);
  expect(await team.sendDigest()).toBeUndefined();

  await team.run("id,age\nkim,300\n");
  expect(findButton(await team.getLatestDigest(), "Acknowledge")).toBeDefined();
  expect((await team.sendDigest()).text).toContain("1 back");
});

test("an anomaly that no run can resolve is notified once, and a removed rule is not reported as fixed", async () => {
  const once = await harness.createOwner("once", {}, "columns: { age: { type: integer, max: 120 } }");
  await once.run(buildAgesCsv("kim"));
  expect(await once.sendDigest()).toBeDefined();
  expect(await once.sendDigest()).toBeUndefined();

  const team = await harness.createOwner("removed");
  await team.run(buildAgesCsv("kim"));
  await team.sendDigest();
  await harness.service.put("/v1/rulesets/removed", `owner: removed\n${AGES.replace(", max: 120", "")}`);
  await team.run(buildAgesCsv("kim"));
  expect(await team.sendDigest()).toBeUndefined();
  expect(getMessageText(await team.getLatestDigest())).not.toContain("Fixed");
});

test("mail has the same digest, with a greeting, the workbook and a sign-in link", async () => {
  const team = await harness.createOwner("post", {
    name: "Post room",
    email: ["post@example.org", "gone@example.org"],
  });
  await team.run(buildAgesCsv("kim", "lou"));
  const { deliveries } = await harness.service.post("/v1/owners/post/digest");
  expect(deliveries).toMatchObject([
    { kind: "slack_digest", status: "delivered", error: null },
    { kind: "mail_digest", status: "delivered", error: "The mail server took it, but not for gone@example.org." },
  ]);
  const [mail] = harness.mail.to("post@example.org");
  expect(mail.subject).toBe("Anomalies for Post room: 2 new");
  for (const body of [mail.text, mail.html])
    expect(body).toMatch(/Hello Post room,.*kim.*200.*console\/link\?token=post/s);
  expect(mail.attachments[0].filename).toMatch(/^anomalies-post-2026-03-\d\d\.xlsx$/);
  expect((await readWorkbookRows(mail.attachments[0].content)).map((row) => row[0])).toEqual(["kim", "lou"]);
  expect(JSON.stringify(harness.slack.calls)).not.toContain("token=");
});

test("cells are escaped in every channel, and sensitive cells are masked", async () => {
  const rules = `key: [id]
coverage: full
columns: { ssn: { sensitive: true } }
rules: [{ id: odd, assert: "id = ''", evidence: [ssn], message: "{id} with {ssn} is odd", link: "https://crm.example/{id}" }]`;
  const team = await harness.createOwner(
    "cells",
    { name: "<!here> & co\r\nBcc: x@example.org", email: ["cells@example.org"] },
    rules,
  );
  const cells = ["<!channel> @everyone <@U1>", "<script>alert(1)</script>", "=cmd()", "*bold* `x`"];
  await team.run(`id,ssn\n${cells.map((cell) => `${cell},078-05-1120`).join("\n")}`);
  const message = await team.sendDigest();
  await harness.submit(await harness.click(message, "Snooze"), { note: "<!everyone>" });

  const messageText = getMessageText(await team.getLatestDigest());
  expect(messageText).toContain("`&lt;!channel&gt; @everyone &lt;@U1&gt;`");
  expect(messageText).toContain("\u00ad*bold* \u00ad`x\u00ad` with");
  expect(JSON.stringify(harness.slack.calls)).not.toMatch(/<!(channel|here|everyone)|<@U1>|<script|078-05/);
  const [mail] = harness.mail.to("cells@example.org");
  expect(mail.recipients).toEqual(["cells@example.org"]);
  expect(mail.html).toContain("&lt;script&gt;alert(1)");
  expect(mail.html).not.toMatch(/<script|<!here/);
  for (const bytes of [mail.attachments[0].content, harness.slack.uploads.at(-1)]) {
    const rows = await readWorkbookRows(bytes);
    expect(rows.map((row) => row[0])).toEqual(cells);
    expect(JSON.stringify([rows, mail.text, mail.html, harness.service.logs])).not.toContain("078-05");
  }
});

test("a preview sends nothing, changes nothing, and works for an owner without a channel", async () => {
  const { service, slack } = harness;
  await service.put("/v1/owners/unwired", {});
  await service.put("/v1/rulesets/unwired", `owner: unwired\n${AGES}`);
  const path = "/v1/owners/unwired/digest";
  expect(await service.get(path)).toMatchObject({ groups: [], slack: null, mail: null });
  await service.post("/v1/rulesets/unwired/runs", buildAgesCsv("kim"));
  const before = slack.calls.length;
  const preview = await service.get(path);
  expect(preview).toMatchObject({ counts: { new: 1 }, groups: [{ rule: "age.max" }] });
  expect(getMessageText(preview.slack)).toContain("`kim`");
  expect(await service.get(`${path}?format=html`)).toBe(preview.mail.html);
  expect(preview.mail.html).not.toContain("token=");
  expect(await readWorkbookRows((await service.request("GET", `${path}?format=xlsx`)).bytes)).toHaveLength(1);
  expect(await service.get(`${path}?occasion=run&format=text`)).toContain("nothing to say");
  expect(slack.calls).toHaveLength(before);
  expect((await service.request("POST", path)).body).toMatchObject({
    status: 409,
    detail: expect.stringContaining("slack.channel"),
  });
});

test("each resolution is reported with its own reason, in Slack and by mail", async () => {
  const team = await harness.createOwner("reasons", { email: ["reasons@example.org"] });
  await team.run(`${buildAgesCsv("kim", "lou", "max")}ned,125\n`);
  await team.sendDigest();
  await harness.service.put("/v1/rulesets/reasons", `owner: reasons\n${AGES.replace("120", "130")}`);
  await team.run("id,age\nkim,20\nmax,\nned,125\n");
  const labels = { kim: "Fixed", lou: "Row deleted", max: "Now empty", ned: "Rule changed" };
  const { mail } = await harness.service.get("/v1/owners/reasons/digest?medium=mail");
  await team.sendDigest();
  expect(await team.listHeadlines()).toEqual(["4 new", "1 fixed, 1 deleted, 1 now empty, 1 closed by a rule change"]);
  for (const [id, label] of Object.entries(labels)) {
    for (const message of await team.listDigests())
      expect(getMessageText(message)).toContain(`✓ ${label} · id \`${id}\``);
    expect(mail.text).toMatch(new RegExp(`id: ${id}.*\\n +✓ ${label}\\n`));
  }
});

test("a row with no key is reported as changed or deleted", async () => {
  const team = await harness.createOwner("keyless", {}, AGES.replace("key: [id]", ""));
  await team.run(buildAgesCsv("kim"));
  await team.sendDigest();
  await team.run(`${buildAgesCsv()}kim,20\n`);
  expect(getMessageText(await team.sendDigest())).toContain("✓ Row changed or deleted");
  expect(await team.listHeadlines()).toEqual(["1 new", "1 changed or deleted"]);
});

test("a volume drop is a warning that is notified daily, like an error", async () => {
  const team = await harness.createOwner("volume");
  await team.run(buildAgesCsv() + Array.from({ length: 30 }, (_, id) => `${id},30\n`).join(""));
  await team.run(buildAgesCsv());
  await harness.advanceTime("2026-03-03T08:00:00Z");
  expect(getMessageText(await team.getLatestDigest())).toContain("The row count fell from 31 to 1.");
});
