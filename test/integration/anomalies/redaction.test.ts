// A column is marked sensitive after findings have been stored with its values.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "drizzle-orm";
import { beforeAll, expect, test } from "vitest";
import { unpackFindings } from "../../../src/model/finding-chunks.ts";
import { eraseMarkedColumns, eraseNextBatch } from "../../../src/services/sensitivity/erase.ts";
import { harness, useNotificationFixture } from "../../support/notify/fixture.ts";

const TAX_ID = "900440004";
const CSV = `tax_id,team\n${TAX_ID},red\n${TAX_ID}x,red\n`;
const SOURCE = "source: { connection: drop, path: people.csv }\n";
const buildRuleset = (isSensitive: boolean) => `${SOURCE}dataset: people
key: [tax_id]
columns:
  tax_id: { pattern: '\\d+', sensitive: ${isSensitive} }
  team: { in: [blue] }
rules:
  - { id: worded, assert: team = '', message: "{team} has {tax_id}", link: "https://hr.example/{tax_id}" }
  - { id: fixed, assert: team = '', fix: { team: "'x' || tax_id" } }
  - { id: grouped, grain: [team], evidence: [tax_id] }
  - { id: figure, aggregate: min(tax_id) = '' }
  - { id: queried, sql: "SELECT upper(tax_id) AS shown FROM data" }
`;

useNotificationFixture();
let service: typeof harness.service;
let clock: typeof harness.clock;

const runIds = [];
const startRun = () =>
  service.post("/v1/runs", { ruleset: "people", include: "rows", coverage: "full" }, { "idempotency-key": "first" });
const listStates = async () =>
  (await service.all("/v1/anomalies")).map(({ id, status, revision }) => ({ id, status, revision }));
let statesBefore: unknown[];

/** Returns the names of the responses that contain `TAX_ID`. */
async function listLeaks() {
  const paths = ["/v1/anomalies", "/v1/exports/anomalies?format=csv", "/v1/datasets/people/trust"];
  paths.push(`/v1/anomalies/${statesBefore[1].id}`, `/v1/runs/${runIds[0]}?include=rows`);
  paths.push(...runIds.map((id) => `/v1/runs/${id}/anomalies`));
  const responses = await Promise.all(paths.map(async (path) => [path, await service.get(path)]));
  responses.push(["search", await service.get(`/v1/anomalies?key=${TAX_ID}`).then(({ items }) => items[0] && TAX_ID)]);
  responses.push(["replay", await startRun()]);
  return responses.filter(([, body]) => JSON.stringify(body ?? "").includes(TAX_ID)).map(([name]) => name);
}

async function listTablesWithValue() {
  const { store } = service.context;
  const chunks = await store.rows(sql`select bytes from finding_chunks`);
  const contents = {
    anomalies: await store.rows(sql`select a::text from anomalies a union all select content from finding_templates`),
    runs: await store.rows(sql`select * from runs`),
    chunks: chunks.map(({ bytes }) => unpackFindings(bytes)),
  };
  return Object.keys(contents).filter((name) => JSON.stringify(contents[name]).includes(TAX_ID));
}

const runErasure = () => eraseMarkedColumns(service.context, new AbortController().signal);

beforeAll(async () => {
  ({ service, clock } = harness);
  writeFileSync(join(harness.inputDirectory, "people.csv"), CSV);
  await service.put("/v1/rulesets/people", buildRuleset(false));
  await service.put("/v1/rulesets/second", `${SOURCE}columns: { number: { aliases: [tax_id], length: 1 } }`);
  runIds.push((await startRun()).id, (await service.post("/v1/runs", { ruleset: "second" })).id);
  await service.post("/v1/anomalies/accept", { filter: { rule: "worded" } });
  statesBefore = await listStates();
});

test("a draft neither masks nor erases", async () => {
  await service.put("/v1/rulesets/people?draft=true", buildRuleset(true));
  clock.advance({ days: 8 });
  await runErasure();
  expect(await listLeaks()).toHaveLength(9);
});

test("marking a column sensitive masks it immediately, and unmarking it within seven days restores the values", async () => {
  await service.put("/v1/rulesets/people", buildRuleset(true));
  expect(await listLeaks()).toEqual([]);
  const [customMessageAnomaly] = await service.all("/v1/anomalies?rule=worded");
  expect(customMessageAnomaly).toMatchObject({ message: "red has •••••", key: { tax_id: "•••••" } });
  expect((await service.all("/v1/anomalies?rule=team.in"))[0].values).toEqual({ team: "red" });

  clock.advance({ days: 6 });
  await runErasure();
  await service.put("/v1/rulesets/people", buildRuleset(false));
  expect(await listLeaks()).toHaveLength(9);
});

test("seven days after a mark the values are erased, by a job that resumes where it stopped", async () => {
  await service.put("/v1/rulesets/people", buildRuleset(true));
  clock.advance({ days: 6, hours: 23 });
  await runErasure();
  expect(await listTablesWithValue()).toEqual(["anomalies", "runs", "chunks"]);

  clock.advance({ hours: 1 });
  expect(await eraseNextBatch(service.context)).toBe(true);
  expect(await listLeaks()).toEqual([]);
  await runErasure();
  expect(await eraseNextBatch(service.context)).toBe(false);
  expect(await listTablesWithValue()).toEqual([]);
  expect(await listLeaks()).toEqual([]);
});

test("the next run finds the same anomalies, with their decisions", async () => {
  clock.advance({ days: 9 });
  const { changes } = await service.post("/v1/runs", { ruleset: "people", coverage: "full" });
  expect(changes).toMatchObject({ new: 0, reopened: 0, resolved: 0 });
  expect(await listStates()).toEqual(statesBefore);
  expect(statesBefore.filter(({ status }) => status === "accepted")).toHaveLength(2);
});

test("a mark on a renamed column masks uploads stored under its old name, and updates the Slack digest", async () => {
  const team = await harness.createOwner("renamed", {}, "key: [id]\ncolumns: { tin: { length: 1 } }");
  await team.run(`id,tin\n1,${TAX_ID}\n`);
  await team.sendDigest();
  const readDigestAndAnomaly = async () =>
    [await team.getLatestDigest(), await team.getAnomaly("1")].map((response) => JSON.stringify(response));
  for (const text of await readDigestAndAnomaly()) expect(text).toContain(TAX_ID);

  const columns = "columns: { tax_number: { renamed_from: tin, length: 1, sensitive: true } }";
  await service.put("/v1/rulesets/renamed", `owner: renamed\nkey: [id]\n${columns}`);
  await harness.drain();
  for (const text of await readDigestAndAnomaly()) expect(text).not.toContain(TAX_ID);
});

test("the group values that previous() stored are masked in vanished groups, and erased from every run", async () => {
  const taxId = "900550005";
  const rule = "{ id: steady, by: [tin], aggregate: count(*) >= previous(count(*)) OR tin = 'exempt' }";
  const publishRuleset = (isSensitive) =>
    service.put("/v1/rulesets/groups", `columns: { tin: { sensitive: ${isSensitive} } }\nrules: [${rule}]`);
  const runFull = (...tins) =>
    service.post("/v1/runs", { ruleset: "groups", coverage: "full", rows: tins.map((tin) => ({ tin })) });
  await publishRuleset(false);
  await runFull(taxId, "other");
  expect(JSON.stringify(await runFull("other"))).toContain(taxId);

  await publishRuleset(true);
  expect(JSON.stringify(await service.all("/v1/anomalies?ruleset=groups"))).not.toContain(taxId);
  const run = await runFull("other");
  expect(run.findingCount).toBe(1);
  expect(JSON.stringify(run)).not.toContain(taxId);

  clock.advance({ days: 7 });
  await runErasure();
  expect(JSON.stringify(await service.context.store.rows(sql`select * from runs`))).not.toContain(taxId);
});
