// Plants a sensitive value and a password, exercises every feature, and then searches every output for both.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { gzipSync, zstdDecompressSync } from "node:zlib";
import { sql } from "drizzle-orm";
import { readXlsx } from "hucre";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { createNotificationFixture } from "../../support/notify/fixture.ts";
import { listenOnLoopback } from "../../support/notify/slack.ts";
import { buildExampleRequest, listQueryStrings, operations } from "../../support/operations.ts";
import { ADMIN_KEY } from "../../support/service.ts";

/** Every sensitive cell holds these digits. */
const SENSITIVE = "73914682";
const PASSWORD = "planted-password";
/** A key that is not sensitive. Finding it in an output proves that the search can decode that output. */
const CONTROL = "control-key";

const RULESET = `
dataset: planted
coverage: full
key: [id]
tables:
  known: { on: { tax: tax } }
params:
  highest: { select: tax, from: known, order_by: tax desc }
columns:
  tax: { sensitive: true, unique: true, pattern: x, in: [a, b], length: 1, template: "%8i-%1i", parts: [stem, digit] }
  pin: { sensitive: true, type: integer, max: 1 }
  born: { sensitive: true, type: date }
rules:
  - { id: worded, assert: tax = '', message: "{tax} {stem} {$highest} {known.tax}", link: "https://hr.example/{tax}" }
  - { id: fixed, assert: team = '', evidence: [tax], fix: { team: "'x' || tax" } }
  - { id: against-param, assert: team = $highest }
  - { id: cast, assert: CAST(tax AS integer) = 0 }
  - { id: grouped, grain: [tax, team] }
  - { id: minority, determines: { from: [team], to: [tax] }, flag: minority }
  - { id: determined, determines: { from: [team], to: [tax] } }
  - { id: matched, matches: { table: known, on: [tax], max: 0 } }
  - { id: figure, aggregate: max(pin) < 0 AND min(tax) = '' }
  - { id: figure-and-count, aggregate: max(pin) * count(DISTINCT team) < 0 }
  - { id: figure-by, aggregate: count(*) > 9, by: [tax] }
  - { id: earlier, aggregate: count(*) > previous(count(*)), by: [tax] }
  - { id: window, assert: lag(tax) OVER () = '' }
  - { id: queried, sql: "SELECT id, upper(tax) AS shown FROM data", message: "{shown}" }
  - { id: queried-deep, sql: "WITH t AS (SELECT tax AS x FROM known) SELECT team AS y FROM data UNION SELECT x FROM t" }
  - { id: queried-scalar, sql: "SELECT id, (SELECT max(tax) FROM known) AS top FROM data" }
  - { id: header, header: { has: [id], only: true } }
`;
const HEADER = "id,team,tax,pin,born\n";
const ROWS = `${CONTROL},a,${SENSITIVE}-1,${SENSITIVE},${SENSITIVE}
2,a,${SENSITIVE}-1,x${SENSITIVE},1/2/${SENSITIVE}
3,a,${SENSITIVE}-x,${SENSITIVE}.5,
4,a,${SENSITIVE}-1,too,many,cells
5,see ${SENSITIVE}-5,${SENSITIVE}-5,,
${SENSITIVE}6,b,,${SENSITIVE}6,
7,"b,${SENSITIVE}-7,,
8,b",,,
`;
const KNOWN = `tax\n${SENSITIVE}-1\n${SENSITIVE}-2\n${SENSITIVE}-2\n`;

const root = mkdtempSync(join(tmpdir(), "assay-secrets-"));
const captured = { responses: [], console: [], webhooks: [] };
let fixture: Awaited<ReturnType<typeof createNotificationFixture>>;

/** Receives webhooks. Used as a source, it returns 403 and echoes the credentials that it received. */
const server = createServer(async (request, response) => {
  const body = await buffer(request);
  if (request.url === "/hook") captured.webhooks.push(body);
  else response.statusCode = 403;
  response.end(`${request.headers.authorization} ${PASSWORD}`);
}).on("clientError", (_error, socket) => socket.destroy());

async function send(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
  const response = await fixture.service.request(method, path, body, headers);
  captured.responses.push(response.bytes);
  return response;
}

function createForm(data: string | Buffer, name = "data.csv") {
  const form = new FormData();
  form.append("data", new Blob([data]), name);
  form.append("known", new Blob([KNOWN]), "known.csv");
  return form;
}

const upload = (data: string | Buffer, query = "", headers = {}, name?: string) =>
  send("POST", `/v1/rulesets/planted/runs?${query}`, createForm(data, name), headers);

async function runThroughAllInterfaces() {
  const first = await upload(HEADER + ROWS, "include=rows", { "idempotency-key": "once" });
  expect(first.body.rules.filter(({ status }) => status === "not_run")).toEqual([]);
  await upload(gzipSync(HEADER + ROWS));
  await upload(HEADER + ROWS, "", { prefer: "respond-async" });
  expect((await send("POST", "/v1/profiles?ruleset=planted", HEADER + ROWS)).status).toBe(200);
  await send("PUT", "/v1/rulesets/planted?draft=true", RULESET.replace("id: worded", "id: reworded"));
  expect(
    (await send("POST", "/v1/rulesets/planted/trials", createForm(HEADER + ROWS))).body.appearing.length,
  ).toBeGreaterThan(0);
  for (const [name, text] of Object.entries({
    "headless.csv": ROWS,
    "unclosed.csv": `${HEADER}1,a,"${SENSITIVE}`,
    "bytes.csv": Buffer.from(`${HEADER}1,a,${SENSITIVE}\xff,,`, "latin1"),
    "broken.json": `[{"tax": ${SENSITIVE}x}]`,
    "broken.ndjson": `{"tax": "${SENSITIVE}", "tax": 1}\n{"tax": ${SENSITIVE}x}\n"${SENSITIVE}"`,
    "broken.xlsx": ROWS,
    "broken.parquet": `PAR1${SENSITIVE}PAR1`,
  })) {
    await upload(text, "track=false", {}, name);
  }

  writeFileSync(join(root, "data.csv"), HEADER + ROWS);
  writeFileSync(join(root, "known.csv"), KNOWN);
  const tables = { known: { connection: "drop", path: "known.csv" } };
  const kinds = { drop: "path", web: "path", bucket: "path", warehouse: "table", lake: "table" };
  for (const [connection, kind] of Object.entries(kinds)) {
    const request = { ruleset: "planted", source: { connection, [kind]: "data.csv" }, tables };
    const { status } = await send("POST", "/v1/runs", request);
    expect(status === 200, connection).toBe(connection === "drop");
    await send("PUT", `/v1/schedules/${connection}`, { ...request, cron: "0 0 1 1 *" });
    if (connection === "bucket") await send("POST", `/v1/schedules/${connection}/runs`);
  }
  const source = { connection: "drop", path: "./*ata.csv" };
  await send("PUT", "/v1/rulesets/second", "key: [id]\ncolumns: { tax: { pattern: x }, team: { pattern: x } }");
  for (const request of [
    { ruleset: "planted", tables, mapping: { tax: "team", team: "tax" } },
    { ruleset: "second", include: "rows" },
    { ruleset: "second", mapping: { pin: "team", team: "unused" }, track: false },
  ]) {
    expect((await send("POST", "/v1/runs", { ...request, source })).body.verdict).toBe("fail");
  }
  expect((await send("POST", "/v1/profiles", { source })).status).toBe(200);
  const listUnfinishedRuns = async () =>
    (await fixture.service.all("/v1/runs")).filter(({ finishedAt }) => !finishedAt);
  await vi.waitFor(async () => expect(await listUnfinishedRuns()).toEqual([]), { timeout: 120_000, interval: 250 });
}

async function callAllGetOperations(ids: string[]) {
  for (const operation of operations.filter(({ method }) => method === "GET")) {
    for (const path of new Set(ids.map((id) => buildExampleRequest(operation, id).path))) {
      for (const query of listQueryStrings(operation)) await send("GET", path + query);
    }
  }
  await send("GET", "/metrics");
}

async function visitConsole(paths: string[]) {
  const { service } = fixture;
  const browser = service.as(null);
  const form = new URLSearchParams({ key: ADMIN_KEY });
  const { headers } = await browser.request("POST", "/console/sign-in", form, { origin: service.url });
  const cookie = headers.getSetCookie()[0].split(";")[0];
  for (const path of paths) {
    const { status, bytes } = await browser.request("GET", `/console${path}`, undefined, { cookie });
    expect(status, path).toBe(200);
    captured.console.push(bytes);
  }
  const requestHeaders = { cookie, origin: service.url };
  const { body } = await browser.request("POST", "/console/check/planted", createForm(HEADER + ROWS), requestHeaders);
  expect(body).toContain(CONTROL);
  captured.console.push(body);
}

beforeAll(async () => {
  const { host } = new URL(await listenOnLoopback(server));
  fixture = await createNotificationFixture({
    ASSAY_PUBLIC_URL: "http://assay.example",
    ASSAY_CONNECTION_DROP: pathToFileURL(root).href,
    ASSAY_CONNECTION_WEB: `https://user:${PASSWORD}@${host}/files?token=${PASSWORD}`,
    ASSAY_CONNECTION_BUCKET: `s3://key:${PASSWORD}@bucket?endpoint=http://${host}`,
    ASSAY_CONNECTION_WAREHOUSE: `postgres://user:${PASSWORD}@${host}/db`,
    ASSAY_CONNECTION_LAKE: `trino://user:${PASSWORD}@${host}/catalog`,
  });
  const { service } = fixture;
  await service.post("/v1/webhooks", { url: `http://${host}/hook` });
  const team = await fixture.createOwner("planted", { email: ["planted@example.org"] }, RULESET);
  await runThroughAllInterfaces();

  await team.sendDigest();
  await fixture.command(CONTROL, team.channel);
  await fixture.openHome();
  await service.post("/v1/anomalies/acknowledge", { filter: { key: CONTROL } });
  await fixture.drain();

  const runs = (await service.all("/v1/runs")).map(({ id }) => id);
  const byRule = new Map((await service.all("/v1/anomalies")).map(({ rule, id }) => [rule, id]));
  const deliveries = (await service.all("/v1/deliveries")).map(({ id }) => id);
  for (const path of [...runs.map((id) => `runs/${id}/anomalies`), ...deliveries.map((id) => `deliveries/${id}`)]) {
    await send("GET", `/v1/${path}`);
  }
  await callAllGetOperations(["planted", "warehouse", runs.at(-1), byRule.get("worded")]);
  await visitConsole([
    ...["", "/anomalies", "/anomalies.xlsx", "/runs", "/library"],
    ...runs.map((id) => `/runs/${id}`),
    ...[...byRule.values()].map((id) => `/anomalies/${id}`),
  ]);
}, 300_000);

afterAll(async () => {
  await fixture?.close();
  server.close();
  rmSync(root, { recursive: true });
});

async function readStoredValues() {
  const { store } = fixture.service.context;
  const tables = await store.rows(sql`
    select table_schema as schema, table_name as name from information_schema.tables
    where table_type = 'BASE TABLE' and table_schema not in ('pg_catalog', 'information_schema')`);
  const values = [];
  for (const { schema, name } of tables) {
    const rows = await store.rows(sql`select * from ${sql.identifier(schema)}.${sql.identifier(name)}`);
    values.push(...rows.flatMap(Object.values));
  }
  return values;
}

function readDataFiles() {
  const { ASSAY_DATA_DIR } = fixture.service.env;
  return readdirSync(ASSAY_DATA_DIR, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.startsWith(join(ASSAY_DATA_DIR, "store")))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name)));
}

/** Decompresses workbooks and the store's chunks of findings. */
async function decodeText(value: unknown): Promise<string> {
  if (typeof value === "bigint") return String(value);
  if (!(value instanceof Uint8Array)) return JSON.stringify(value) ?? "";
  const bytes = Buffer.from(value);
  if (bytes.toString("latin1", 0, 2) === "PK") return JSON.stringify((await readXlsx(bytes)).sheets);
  try {
    return `${bytes} ${zstdDecompressSync(bytes)}`;
  } catch {
    return String(bytes);
  }
}

const getMailParts = ({ subject, text, html, attachments }) => [
  subject,
  text,
  html,
  ...attachments.map((file) => file.content),
];

test.for([
  ["the store", readStoredValues, CONTROL],
  ["files left in the data directory", readDataFiles, ""],
  ["the logs", () => fixture.service.logs, "/v1/runs"],
  ["responses, errors and exports", () => captured.responses, CONTROL],
  ["the console", () => captured.console, CONTROL],
  ["Slack", () => [...fixture.slack.calls, ...fixture.slack.uploads], CONTROL],
  ["mail", () => fixture.mail.inbox.flatMap(getMailParts), CONTROL],
  ["webhooks", () => captured.webhooks, "run.finished"],
])("neither is in %s", async ([, readValues, control]) => {
  const text = (await Promise.all((await readValues()).map(decodeText))).join("\n");
  expect(text.includes(control)).toBe(true);
  const basic = Buffer.from(`user:${PASSWORD}`).toString("base64");
  const planted = new RegExp(`${SENSITIVE}|${PASSWORD}|${basic}`, "g");
  const leaks = [...text.matchAll(planted)].map(({ index }) => text.slice(Math.max(0, index - 120), index + 30));
  expect([...new Set(leaks)]).toEqual([]);
});
