// Delivery behaviour when Slack, the mail server or a webhook endpoint fails.
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { sql } from "drizzle-orm";
import { Webhook } from "standardwebhooks";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { isLinkLocal } from "../../../src/notify/webhook.ts";
import { purgeOutbox } from "../../../src/services/notify/deliveries.ts";
import { claimDelivery, insertDeliveries } from "../../../src/store/notify/deliveries.ts";
import { AGES, buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { getMessageText, listenOnLoopback } from "../../support/notify/slack.ts";

const listDeliveries = async (target, query = "") =>
  (await harness.service.get(`/v1/deliveries?target=${target}${query}`)).items;

const createErrorResponse = (error) => () => ({ body: { ok: false, error } });

test("a 500 is retried with backoff, a 429 after Retry-After, and the digest is posted once", async () => {
  const { slack, advanceTime } = harness;
  const team = await harness.createOwner("retry");
  await team.run(buildAgesCsv("kim"));
  const responses = [{ status: 500 }, { status: 500 }, { status: 429, headers: { "retry-after": "120" } }];
  slack.overrides.set("chat.postMessage", () => responses.shift());
  await team.sendDigest();
  expect(await listDeliveries("retry")).toMatchObject([{ status: "pending", error: "Slack responded with 500." }]);
  const attempts = [];
  for (const seconds of [4, 1, 14, 1, 119]) {
    await advanceTime({ seconds });
    attempts.push(slack.getCalls("chat.postMessage").length);
  }
  expect(attempts).toEqual([1, 2, 2, 3, 3]);

  await team.run(buildAgesCsv("kim", "lou"));
  expect(await team.sendDigest()).toBeUndefined();
  await advanceTime({ seconds: 1 });
  expect(await team.listHeadlines()).toEqual(["2 new"]);
  expect(await listDeliveries("retry")).toMatchObject([{ status: "delivered", attempts: 4, error: null }]);
  expect(await harness.service.context.store.rows(sql`select id from digests where owner = 'retry'`)).toHaveLength(1);
});

test("an invalid token fails no run, names the setting, and keeps the anomalies for the next digest", async () => {
  const rules = `severity: warning${AGES}`;
  const team = await harness.createOwner(
    "token",
    { email: ["token@example.org"], cadence: { weekday: "tuesday" } },
    rules,
  );
  harness.slack.overrides.set("*", createErrorResponse("invalid_auth"));
  expect((await team.run(buildAgesCsv("kim"))).status).toBe("succeeded");
  await harness.advanceTime("2026-03-03T08:00:00Z");
  expect(await listDeliveries("token", "&status=failed")).toMatchObject([
    { kind: "slack_digest", attempts: 1, error: "Slack refused: invalid_auth. Check SLACK_BOT_TOKEN." },
  ]);
  harness.slack.overrides.clear();
  await harness.advanceTime({ days: 1 });
  expect(await team.listHeadlines()).toEqual(["1 new"]);
  expect(harness.mail.to("token@example.org")).toHaveLength(1);
  expect(harness.service.logs.join()).not.toContain("xoxb");
});

test("an unresponsive Slack blocks neither runs nor mail", async () => {
  const team = await harness.createOwner("hang", { email: ["hang@example.org"], cadence: { error: "immediate" } });
  let release = () => {};
  const blockedResponse = new Promise((resolve) => (release = resolve));
  harness.slack.overrides.set("*", () => blockedResponse);
  for (const file of [buildAgesCsv("kim"), buildAgesCsv("kim", "lou")])
    await harness.service.post("/v1/rulesets/hang/runs", file);
  await expect.poll(() => harness.mail.to("hang@example.org").at(-1)?.text).toContain("lou");
  release();
  await harness.drain();
  expect(getMessageText(await team.getLatestDigest())).toContain("lou");
});

test("a failed upload or update is retried separately, and an oversized message is shortened", async () => {
  const { slack, advanceTime } = harness;
  const team = await harness.createOwner("parts");
  await team.run(
    buildAgesCsv(..."abcdef".split("").map((id) => id.repeat(60))).replaceAll(",200", `,${"9".repeat(9)}`),
  );
  const blockCounts = [];
  slack.overrides.set("chat.postMessage", ({ blocks }) =>
    blockCounts.push(blocks.length) === 1 ? createErrorResponse("msg_blocks_too_long")() : undefined,
  );
  for (const method of ["files.getUploadURLExternal", "chat.update"])
    slack.overrides.set(method, () => ({ status: 503 }));
  const uploads = slack.uploads.length;
  await harness.click(await team.sendDigest(), "Acknowledge");
  expect(blockCounts[1]).toBeLessThan(blockCounts[0]);
  expect(getMessageText(await team.getLatestDigest())).not.toContain("Acknowledged by");
  slack.overrides.clear();
  await advanceTime({ seconds: 15 });
  expect(getMessageText(await team.getLatestDigest())).toContain("Acknowledged by");
  expect([await team.listHeadlines(), slack.uploads.length]).toEqual([["6 new"], uploads + 1]);
});

test("mail is retried while the server is down, fails after a day, and can be resent", async () => {
  const { mail, service, advanceTime } = harness;
  const team = await harness.createOwner("letters", { email: ["letters@example.org"], slack: { channel: undefined } });
  await team.run(buildAgesCsv("kim"));
  mail.isDown = true;
  await team.sendDigest();
  const [waiting] = await listDeliveries("letters");
  expect(waiting).toMatchObject({ status: "pending", error: "The mail server responded with 421 to CONN." });
  await advanceTime({ days: 1 });
  expect((await service.get(`/v1/deliveries/${waiting.id}`)).status).toBe("failed");

  mail.isDown = false;
  const { deliveries } = await service.post(`/v1/deliveries/${waiting.id}/resend`);
  await service.post(`/v1/deliveries/${deliveries[0].id}/resend`);
  expect(mail.to("letters@example.org").map(({ subject }) => subject)).toEqual(
    Array(2).fill("Anomalies for letters: 1 new"),
  );

  await service.put("/v1/owners/letters", { email: ["gone@example.org"] });
  expect((await service.post("/v1/owners/letters/digest")).deliveries).toMatchObject([
    { status: "failed", error: "The mail server responded with 550 to RCPT TO." },
  ]);
});

test("a delivery claimed by a crashed process is sent when its lease expires", async () => {
  const team = await harness.createOwner("lease");
  await team.run(buildAgesCsv("kim"));
  const { store } = harness.service.context;
  const getTimeAfter = (seconds) => new Date(harness.clock.now().getTime() + seconds * 1000);
  await insertDeliveries(store, [{ kind: "slack_digest", target: "lease", occasion: "daily" }], getTimeAfter(1));
  await claimDelivery(store, { kinds: ["slack_digest"], busy: [], now: getTimeAfter(1), heldUntil: getTimeAfter(30) });
  await harness.advanceTime({ seconds: 29 });
  expect(await team.listHeadlines()).toEqual([]);
  await harness.advanceTime({ seconds: 1 });
  expect(await team.listHeadlines()).toEqual(["1 new"]);
});

/** Starts an endpoint that verifies each signature at the fake clock's time. */
async function startEndpoint(request, responses = []) {
  const received = [];
  const server = createServer(async (call, response) => {
    const body = await text(call);
    const now = vi.spyOn(Date, "now").mockReturnValue(harness.clock.now().getTime());
    try {
      received.push({ id: call.headers["webhook-id"], ...new Webhook(hook.secret).verify(body, call.headers) });
    } finally {
      now.mockRestore();
    }
    response.writeHead(...(responses.shift() ?? [204])).end();
  });
  const hook = await harness.service.post("/v1/webhooks", {
    url: `${await listenOnLoopback(server)}/t0ken`,
    ...request,
  });
  onTestFinished(async () => {
    await harness.service.delete(`/v1/webhooks/${hook.id}`);
    server.close();
  });
  return { ...hook, received };
}

test("webhooks are signed and filtered, and contain no cell values", async () => {
  const [team, other] = [await harness.createOwner("hooked"), await harness.createOwner("unhooked")];
  const all = await startEndpoint({ rulesets: ["hooked"] });
  const runs = await startEndpoint({ events: ["run.finished"] });
  const run = await team.run(buildAgesCsv("kimberly"));
  const { id } = await team.getAnomaly("kimberly");
  await team.triage("kimberly", "acknowledge", { note: "On it" });
  await team.run(buildAgesCsv());
  await team.run(buildAgesCsv("lou"), "?dryRun=true");
  await other.run(buildAgesCsv("lou"));
  await harness.service.request("POST", "/v1/rulesets/unhooked/runs?format=json", "not JSON");
  await harness.drain();

  const getPayloads = (type) => all.received.filter((event) => event.type === type).map(({ data }) => data);
  expect(all.received).toHaveLength(5);
  expect(getPayloads("run.finished")).toMatchObject([
    { id: run.id, verdict: "fail", changes: { new: 1 } },
    { verdict: "pass" },
  ]);
  expect(getPayloads("anomaly.opened")).toMatchObject([
    { rule: "age.max", owner: "hooked", runId: run.id, anomalies: [id] },
  ]);
  expect(getPayloads("anomaly.acknowledged")).toMatchObject([{ note: "On it", anomalies: [id] }]);
  expect(getPayloads("anomaly.resolved")).toMatchObject([{ reason: "row_deleted", anomalies: [id] }]);
  expect(runs.received.map(({ data }) => data.status)).toEqual(["succeeded", "succeeded", "succeeded", "failed"]);
  expect(JSON.stringify(all.received)).not.toContain("kimberly");
  expect(JSON.stringify([await harness.service.get("/v1/webhooks"), harness.service.logs])).not.toMatch(/whsec|t0ken/);
});

test("run.finished lists the rules that evaluated no row", async () => {
  const team = await harness.createOwner(
    "idle",
    {},
    "rules: [{ id: retired, when: status = 'retired', assert: id <> '' }]",
  );
  const hook = await startEndpoint({ events: ["run.finished"], rulesets: ["idle"] });
  await team.run("id,status\n1,active\n");
  await harness.drain();
  expect(hook.received.map(({ data }) => data.notEvaluatedRules)).toEqual([
    [{ id: "retired", reason: expect.stringContaining("`when`") }],
  ]);
});

test("a webhook keeps its id through retries, follows no redirect, and stops at 410", async () => {
  const { service, advanceTime } = harness;
  const team = await harness.createOwner("flaky");
  const responses = [[429, { "retry-after": "60" }], [307, { location: "/elsewhere" }], [410]];
  const hook = await startEndpoint({ events: ["run.finished"] }, responses);
  await team.run(buildAgesCsv());
  await advanceTime({ seconds: 59 });
  expect(hook.received).toHaveLength(1);
  await advanceTime({ seconds: 1 });
  expect((await listDeliveries(hook.id))[0].error).toContain("307. Redirects are not followed");
  await advanceTime({ seconds: 15 });
  await team.run(buildAgesCsv());
  const failed = await listDeliveries(hook.id);
  expect(failed).toMatchObject([{ status: "failed", attempts: 3 }]);

  await service.post(`/v1/webhooks/${hook.id}/enable`);
  expect((await service.post(`/v1/deliveries/${failed[0].id}/resend`)).deliveries[0].status).toBe("delivered");
  expect(hook.received).toEqual(Array(4).fill(failed[0].message));
});

test("a webhook is retried for three days, with jitter", async () => {
  const team = await harness.createOwner("weekend", { slack: { channel: undefined } });
  const hook = await startEndpoint({ events: ["run.finished"] }, Array(100).fill([500]));
  const startedAt = harness.clock.now().getTime();
  await team.run(buildAgesCsv());
  const backoffs = [];
  for (let [delivery] = await listDeliveries(hook.id); delivery.dueAt; [delivery] = await listDeliveries(hook.id)) {
    backoffs.push((Date.parse(delivery.dueAt) - harness.clock.now().getTime()) / 3_600_000);
    harness.clock.set(delivery.dueAt);
    await harness.drain();
  }
  const elapsedHours = (harness.clock.now().getTime() - startedAt) / 3_600_000;
  expect([elapsedHours >= 72, elapsedHours <= 76]).toEqual([true, true]);
  const capped = backoffs.slice(8);
  expect(capped.every((hours) => hours >= 3.2 && hours <= 4)).toBe(true);
  expect(new Set(capped).size).toBeGreaterThan(capped.length / 2);
  expect(new Set(hook.received.map(({ id }) => id)).size).toBe(1);
});

test.each([429, 502, 504])("a %i without Retry-After delays the endpoint's other webhooks too", async (status) => {
  const team = await harness.createOwner(`overload-${status}`);
  const hook = await startEndpoint({ events: ["run.finished"] }, [[status]]);
  await team.run(buildAgesCsv());
  await team.run(buildAgesCsv());
  expect(hook.received).toHaveLength(1);
  await harness.advanceTime({ seconds: 5 });
  expect((await listDeliveries(hook.id)).map((delivery) => delivery.status)).toEqual(["delivered", "delivered"]);
});

test("many changes are split into bodies under 20 kB, with each anomaly once", async () => {
  const team = await harness.createOwner("many");
  const hook = await startEndpoint({ events: ["anomaly.opened"] });
  await team.run(buildAgesCsv(...Array.from({ length: 401 }, (_, n) => `p${n}`)));
  expect(hook.received.map(({ data }) => data.anomalies.length)).toEqual([400, 1]);
  expect(new Set(hook.received.flatMap(({ data }) => data.anomalies)).size).toBe(401);
  expect(JSON.stringify(hook.received[0]).length).toBeLessThan(20_000);
});

test("an endpoint must be an HTTP URL, and link-local addresses are detected", async () => {
  expect((await harness.service.request("POST", "/v1/webhooks", { url: "ftp://127.0.0.1/" })).status).toBe(400);
  const addresses = ["169.254.0.1", "::ffff:169.254.0.1", "fe80::1", "127.0.0.1", "10.0.0.1"];
  expect(addresses.filter(isLinkLocal)).toEqual(addresses.slice(0, 3));
});

test("deliveries and digests are retained for 90 days, and an anomaly's button works after that", async () => {
  const team = await harness.createOwner("old");
  await team.run(buildAgesCsv("kim", "lou"));
  const message = await team.sendDigest();
  for (const [days, expectedCount] of [
    [90, 1],
    [1, 0],
  ]) {
    harness.clock.advance({ days });
    await purgeOutbox(harness.service.context);
    expect(await listDeliveries("old")).toHaveLength(expectedCount);
  }
  await harness.click(message, "Acknowledge all 2");
  expect(harness.getEphemeralText()).toContain("too old");
  await harness.click(message, "Acknowledge", { after: "kim" });
  expect((await team.getAnomaly("kim")).status).toBe("acknowledged");
  expect(harness.getEphemeralText()).toBe("Acknowledged.");
});

describe("SMTP", () => import("./smtp.ts"));
describe("Slack user groups", () => import("./user-groups.ts"));
