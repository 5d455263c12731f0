// The built program, as an operator runs it.
import { execSync } from "node:child_process";
import { once } from "node:events";
import { request } from "node:http";
import { json } from "node:stream/consumers";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { spawnService } from "../../../bench/support/service.mjs";
import { PRICES } from "../../support/service/samples.ts";
import { createEmptyStore } from "../../support/store.ts";

const store = await createEmptyStore();
const env = { ...store.env, ASSAY_SECRET: "", ASSAY_EXAMPLES: "" };
const getStartupError = (settings: Record<string, string>) =>
  spawnService({ ...env, ...settings }).then(
    (service) => service.stop().then(() => "It started."),
    (error) => error.message,
  );

async function start(settings = {}) {
  const service = await spawnService({ ...env, ...settings });
  onTestFinished(() => service.stop());
  return service;
}

afterAll(store.remove);

test("the first start shows a key once, and a command that finds the payroll file's anomalies", async () => {
  const first = await start({ ASSAY_ADMIN_KEY: "" });
  const [command] = first.banner.match(/curl .*/);
  const run = JSON.parse(execSync(command, { encoding: "utf8" }));
  expect(run).toMatchObject({ ruleset: "payroll", verdict: "fail" });
  expect(run.anomalies.items).toContainEqual(expect.objectContaining({ rule: "Badge.unique", rows: [2, 9] }));
  expect(await first.stop()).toBe(0);

  const second = await start({ ASSAY_ADMIN_KEY: "" });
  expect(second.banner).not.toMatch(/assay_/);
  const authorization = `Bearer ${first.banner.match(/assay_[\w-]+/)[0]}`;
  expect(await second.call("GET", `/v1/runs/${run.id}`, undefined, { authorization })).toEqual(run);
});

test("an in-flight request completes after SIGTERM, and a stored run survives SIGKILL", async () => {
  const first = await start();
  await first.call("PUT", "/v1/rulesets/prices", PRICES);
  const headers = { authorization: `Bearer ${first.key}`, expect: "100-continue" };
  const upload = request(`${first.url}/v1/rulesets/prices/runs`, { method: "POST", headers });
  const responseBody = once(upload, "response").then(([response]) => json(response));
  await once(upload, "continue");
  const stopped = first.stop();
  await expect.poll(() => fetch(`${first.url}/healthz`).catch(() => "closed")).toBe("closed");
  upload.end("sku,price\nA,-1\n");
  expect(await responseBody).toMatchObject({ changes: { new: 1 } });
  expect(await stopped).toBe(0);

  const second = await start();
  const run = await second.call("POST", "/v1/rulesets/prices/runs", "sku,price\nA,-1\nB,-1\n");
  await second.stop("SIGKILL");
  expect(await (await start()).call("GET", `/v1/runs/${run.id}`)).toEqual(run);
});

test("another secret is refused", async () => {
  expect(await getStartupError({ ASSAY_SECRET: "another" })).toMatch(/^Assay cannot start. .* another secret.*\n$/);
});

test("every invalid setting is named in one line, without its value", async () => {
  const line = await getStartupError({
    PORT: "eighty",
    DATABASE_URL: "mysql://me:hunter2@db",
    ASSAY_CONNECTION_ERP: "ftp://erp",
  });
  expect(line).toMatch(/^Assay cannot start. PORT must .*; DATABASE_URL must .*; ASSAY_CONNECTION_ERP must .*\n$/);
  expect(line).not.toContain("hunter2");
});

test("a second process on one embedded store is refused, even while the first is paused", async () => {
  const embedded = await createEmptyStore({ embedded: true });
  onTestFinished(embedded.remove);
  const settings = { ...embedded.env, DATABASE_URL: "", ASSAY_EXAMPLES: "false" };
  const { pid } = await start(settings);
  process.kill(pid, "SIGSTOP");
  const startupError = await getStartupError(settings).finally(() => process.kill(pid, "SIGCONT"));
  expect(startupError).toContain("Another process is using the store");
});
