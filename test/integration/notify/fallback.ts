// Who is notified when an anomaly's owner is unreachable.
import { expect, onTestFinished, test } from "vitest";
import { AGES, buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { getMessageText } from "../../support/notify/slack.ts";
import { ADMIN_KEY } from "../../support/service.ts";

const NO_CHANNEL = { slack: { channel: undefined } };

/** The ages ruleset, with the failing rule routed to `owner`. */
const buildRules = (owner: string) => AGES.replace("max: 120", `max: 120, owner: ${owner}`);

async function getUnroutedMetric(ruleset: string) {
  const metrics = await harness.service.get("/metrics");
  return Number(metrics.match(new RegExp(`^assay_anomalies_unrouted\\{ruleset="${ruleset}"\\} (\\d+)`, "m"))[1]);
}

async function signIn(path: string, fields: Record<string, string>) {
  const { request } = harness.service.as(null);
  const origin = "https://assay.example";
  const { headers } = await request("POST", path, new URLSearchParams(fields), { origin });
  const cookie = headers.get("set-cookie").split(";")[0];
  return {
    get: (page: string) => request("GET", page, undefined, { cookie }),
    post: (page: string, form) => request("POST", page, new URLSearchParams(form), { cookie, origin }),
  };
}

test("the default owner gets anomalies with an unregistered owner or none, which are unrouted until then", async () => {
  const { service, click } = harness;
  await service.put("/v1/rulesets/ghostly", `owner: ghost${AGES}`);
  await service.put("/v1/rulesets/ownerless", AGES);
  const submitRun = (ruleset, ...ids) => service.post(`/v1/rulesets/${ruleset}/runs`, buildAgesCsv(...ids));
  const run = await submitRun("ghostly", "kim", "lou");
  expect([run.unrouted, (await submitRun("ghostly", "kim", "lou")).unrouted]).toEqual([2, 2]);
  expect((await submitRun("ownerless", "max")).unrouted).toBe(1);
  expect(await getUnroutedMetric("ghostly")).toBe(2);
  expect(service.logs.map((line) => JSON.parse(line))).toContainEqual(
    expect.objectContaining({ level: "warn", ruleset: "ghostly", runId: run.id, unrouted: 2 }),
  );
  const admin = await signIn("/console/sign-in", { key: ADMIN_KEY });
  expect((await admin.get("/console")).body).toMatch(
    /notified of 3 anomalies.*2 in ghostly.*ghost is not a registered/s,
  );
  expect((await admin.get(`/console/runs/${run.id}`)).body).toContain("nobody could be notified of 2 anomalies");

  const operator = await harness.createOwner("operator");
  const message = await operator.sendDigest();
  expect(getMessageText(message)).toContain("Sent to you because no owner is registered as ghost");
  expect(getMessageText(message)).toContain("Sent to you because these have no owner");
  expect([await getUnroutedMetric("ghostly"), (await submitRun("ghostly", "kim", "lou")).unrouted]).toEqual([0, 0]);
  await click(message, "Acknowledge all 2");
  await click(message, "Acknowledge", { after: "`max`" });
  expect(await service.all("/v1/anomalies?ruleset=ghostly&ruleset=ownerless")).toMatchObject([
    { owner: "ghost", status: "acknowledged" },
    { owner: "ghost", status: "acknowledged" },
    { owner: null, status: "acknowledged" },
  ]);
});

test("concurrent partial runs each count their unrouted anomalies", async () => {
  await harness.service.put("/v1/rulesets/feed", AGES.replace("full", "partial"));
  const submitRun = (id) => harness.service.post("/v1/rulesets/feed/runs", [{ id, age: 200 }]);
  const counts = (await Promise.all([..."abcdef"].map(submitRun))).map(({ unrouted }) => unrouted);
  expect(Math.min(...counts)).toBeGreaterThan(0);
  expect(Math.max(...counts)).toBeLessThanOrEqual(6);
  expect((await submitRun("g")).unrouted).toBe(7);
});

test("the nearest reachable ancestor comes before the ruleset's owner, until the owner has an address", async () => {
  const top = await harness.createOwner("chain-top", { cadence: { error: "immediate" } });
  await harness.createOwner("chain-muted", { parent: top.id, cadence: { error: "never" } });
  await harness.createOwner("chain-middle", { parent: "chain-muted", ...NO_CHANNEL });
  const leaf = await harness.createOwner("chain-leaf", { parent: "chain-middle", ...NO_CHANNEL });
  const team = await harness.createOwner("chain", {}, buildRules(leaf.id));
  expect((await team.run(buildAgesCsv("kim", "lou"))).unrouted).toBe(0);
  expect(getMessageText(await top.getLatestDigest())).toContain(
    "Sent to you because Assay has no address for chain-leaf",
  );
  await team.run(buildAgesCsv("kim"));
  expect(await top.listHeadlines()).toEqual(["2 new", "1 deleted"]);
  expect(await team.sendDigest()).toBeUndefined();
  expect((await team.getAnomaly("kim")).owner).toBe(leaf.id);

  await harness.service.put(`/v1/owners/${leaf.id}`, { parent: "chain-middle", slack: { channel: leaf.channel } });
  expect((await leaf.sendDigest()).text).toContain("1 new");
  expect(await top.sendDigest()).toBeUndefined();
});

test("a 550 reroutes the digest at once, and the mailed link opens only the rerouted anomalies", async () => {
  const { service, mail } = harness;
  const bounced = await harness.createOwner("bounced", { email: ["gone@example.org"], ...NO_CHANNEL });
  const steward = { email: ["steward@example.org"], ...NO_CHANNEL };
  const team = await harness.createOwner("steward", steward, `severity: warning${buildRules(bounced.id)}`);
  await team.run(buildAgesCsv("kim"));
  await bounced.run(buildAgesCsv("private"));
  await bounced.sendDigest();
  await bounced.sendDigest();
  const [mailMessage, ...repeats] = mail.to("steward@example.org");
  expect([mailMessage.subject, repeats]).toEqual(["Anomalies for steward: 1 new", []]);
  expect(mailMessage.text).toContain("Sent to you because notifications to bounced could not be delivered");
  expect([await getUnroutedMetric(team.id), await getUnroutedMetric(bounced.id)]).toEqual([0, 1]);

  const link = new URL(mailMessage.text.match(/https:\S+\/console\/link\S+/)[0]);
  const reader = await signIn("/console/link", { token: link.searchParams.get("token") });
  const page = link.searchParams.get("next");
  expect((await reader.get(page)).body).toContain("kim");
  await reader.post(page, { verb: "acknowledge" });
  expect(await team.getAnomaly("kim")).toMatchObject({ owner: bounced.id, status: "acknowledged" });
  expect((await reader.get(`/console/anomalies/${(await bounced.getAnomaly("private")).id}`)).status).toBe(404);
  for (const path of ["/console/anomalies", "/console/anomalies?owner=bounced"]) {
    expect((await reader.get(path)).body).toMatch(/^(?!.*private).*kim/s);
  }
  const key = await service.withKey({ roles: ["triage"], owners: [team.id] });
  expect(await key.all("/v1/anomalies")).toEqual([]);
});

test("an archived channel falls back along the chain, and its owner resumes when a delivery succeeds", async () => {
  const { slack, advanceTime } = harness;
  const parent = await harness.createOwner("archive-parent");
  const child = await harness.createOwner("archive-child", { parent: parent.id });
  const team = await harness.createOwner("archive", {}, buildRules(child.id));
  const errorResponse = { body: { ok: false, error: "is_archived" } };
  slack.overrides.set("chat.postMessage", ({ channel }) => (channel === team.channel ? undefined : errorResponse));
  await team.run(buildAgesCsv("kim", "lou"));
  await child.sendDigest();
  const message = await team.getLatestDigest();
  expect(getMessageText(message)).toContain("notifications to archive-child could not be delivered");
  await harness.click(message, "Acknowledge", { after: "kim" });
  expect((await team.getAnomaly("kim")).status).toBe("acknowledged");

  slack.overrides.clear();
  await advanceTime({ days: 1 });
  expect(await child.listHeadlines()).toEqual(["1 new"]);
  expect([await team.sendDigest(), await parent.sendDigest()]).toEqual([undefined, undefined]);
  await harness.click(message, "Acknowledge", { after: "lou" });
  expect((await team.getAnomaly("lou")).status).toBe("open");
});

test("one working channel is enough, and exhausted retries count as a failure", async () => {
  const { mail, advanceTime } = harness;
  const parent = await harness.createOwner("outage-parent");
  const both = await harness.createOwner("outage-both", { parent: parent.id, email: ["gone@example.org"] });
  await both.run(buildAgesCsv("kim"));
  await both.sendDigest();
  const team = await harness.createOwner("outage", { parent: parent.id, email: ["outage@example.org"], ...NO_CHANNEL });
  await team.run(buildAgesCsv("lou"));
  mail.isDown = true;
  onTestFinished(() => {
    mail.isDown = false;
  });
  await team.sendDigest();
  expect(await parent.sendDigest()).toBeUndefined();
  await advanceTime({ days: 1 });
  expect(await parent.listHeadlines()).toEqual(["1 new"]);
  expect(getMessageText(await parent.getLatestDigest())).toContain("`lou`");
});

test("an assignment that is undone after the previous owner was deleted reaches the ruleset's owner", async () => {
  const { service } = harness;
  await service.put("/v1/owners/disbanded", {});
  const [team, assignee] = [
    await harness.createOwner("undone", {}, buildRules("disbanded")),
    await harness.createOwner("assignee"),
  ];
  await team.run(buildAgesCsv("kim"));
  await team.triage("kim", "assign", { owner: assignee.id });
  await service.delete("/v1/owners/disbanded");
  await team.triage("kim", "undo");
  expect(getMessageText(await team.sendDigest())).toContain("no owner is registered as disbanded");
});

test("an unreachable reviewer's anomalies go to its ancestor, not to the ruleset's owner", async () => {
  const lead = await harness.createOwner("review-lead");
  await harness.createOwner("review-absent", { parent: lead.id, ...NO_CHANNEL });
  const team = await harness.createOwner("reviewed", {}, `review: review-absent${AGES}`);
  await team.run(buildAgesCsv("kim"));
  expect(await team.sendDigest()).toBeUndefined();
  const message = await lead.sendDigest();
  expect(getMessageText(message)).toContain("for reviewed. Sent to you because Assay has no address for review-absent");
  await harness.click(message, "Acknowledge");
  expect((await team.getAnomaly("kim")).status).toBe("acknowledged");
});
