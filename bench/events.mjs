// Times pages of the event feed on PostgreSQL, from evenly spaced cursors, over five million events.
//   node bench/events.mjs [EVENTS=5000000]
// With DATABASE_URL it uses that database, and loads the events only if it has none.
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import postgres from "postgres";
import { startPostgres } from "./support/postgres.mjs";
import { spawnService } from "./support/service.mjs";

const [eventCount = 5_000_000] = process.argv.slice(2).map(Number);
const [DATASETS, RULES, OFFICES, SAMPLES] = [4, 10, 20, 20];
const ROWS_PER_DATASET = eventCount / 10;
const SINGLE_EVENT_COMMITS = eventCount / 250;
const buildRange = (count) => Array.from({ length: count }, (_, index) => index);

const ruleset = {
  owner: "head",
  key: ["id"],
  coverage: "full",
  columns: { id: {}, office: {}, fails: { type: "integer" } },
  rules: buildRange(RULES).map((n) => ({ id: `r${n}`, assert: `fails <> ${n}`, owner_by: "office" })),
};

/** Each row fails one rule. One row in 2,000 belongs to the owner `rare`. */
function buildCsv(dataset) {
  const getOffice = (n) => (n % 2000 === 1999 ? "rare" : `office${Math.floor(n / RULES) % OFFICES}`);
  const rows = buildRange(ROWS_PER_DATASET).map(
    (n) => `${dataset * ROWS_PER_DATASET + n},${getOffice(n)},${n % RULES}\n`,
  );
  return `id,office,fails\n${rows.join("")}`;
}

await using stack = new AsyncDisposableStack();
const databaseUrl =
  process.env.DATABASE_URL ??
  stack.adopt(await startPostgres({ shared_buffers: "512MB" }), (server) => server.stop()).url;
const sql = stack.adopt(postgres(databaseUrl, { max: 1, onnotice: () => {} }), (client) => client.end());
const settings = { DATABASE_URL: databaseUrl, ASSAY_LOG_LEVEL: "error" };
const { call } = stack.adopt(await spawnService(settings), (service) => service.stop());

/** Runs open two fifths of the events. */
async function openAnomalies() {
  await call("PUT", "/v1/owners/head", {});
  for (const id of ["rare", ...buildRange(OFFICES).map((n) => `office${n}`)])
    await call("PUT", `/v1/owners/${id}`, { parent: "head" });
  await call("PUT", "/v1/rulesets/bench", ruleset);
  for (const dataset of buildRange(DATASETS)) {
    let run = await call("POST", `/v1/rulesets/bench/runs?dataset=d${dataset}`, buildCsv(dataset));
    for (; !run.finishedAt; await setTimeout(200)) run = await call("GET", `/v1/runs/${run.id}`);
    assert.equal(run.changes.new, ROWS_PER_DATASET);
  }
}

/** The other events are inserted as a run writes them, 2,000 to a statement, or one to a commit. */
async function insertLaterEvents() {
  await sql.unsafe(`
    create temporary table numbered as select row_number() over (order by id) - 1 as number, id, owner from anomalies;
    create index on numbered (number);
    analyze numbered;
    set synchronous_commit = off`);
  const insertEvents = (type, actor, first, count) => sql`
    insert into anomaly_events (anomaly_id, type, at, actor_id, actor, status, owner, status_before, owner_before)
    select id, ${type}, now(), ${actor}, ${actor}, 'open', owner, 'open', owner from numbered
    where number >= ${first} and number < ${first + count} order by number`;
  const anomalyCount = DATASETS * ROWS_PER_DATASET;
  for (let first = 0; first < eventCount - anomalyCount - SINGLE_EVENT_COMMITS; first += 2000) {
    await insertEvents("changed", "system", first % anomalyCount, 2000);
  }
  for (const n of buildRange(SINGLE_EVENT_COMMITS))
    await insertEvents("commented", `user${n % 100}`, (n * 7919) % anomalyCount, 1);
  await call("POST", "/v1/anomalies/accept", { filter: { dataset: "d2", owner: "office3", rule: "r3" } });
  await sql`vacuum analyze`;
}

if ((await sql`select from anomalies limit 1`).length === 0) await openAnomalies();
if ((await sql`select from anomaly_events limit 1`).length === 0) await insertLaterEvents();
const [{ total, median }] = await sql`
  select sum(count)::int as total, percentile_disc(0.5) within group (order by first_at) as median from event_blocks`;

/** The cursors are evenly spaced among the events. Every second one only warms up the service and the server. */
const cursors = [];
for (const sample of buildRange(2 * SAMPLES)) {
  const offset = Math.floor((total * sample) / (2 * SAMPLES));
  const [{ position, ordinal }] = await sql`
    select position::int, (first_ordinal + ${offset} - (passed - count))::float8 as ordinal
    from (select *, sum(count) over (order by position) as passed from event_blocks) blocks
    where passed > ${offset} order by position limit 1`;
  cursors.push(Buffer.from(JSON.stringify(["events", position, ordinal])).toString("base64url"));
}

const filters = {
  "no filter": "",
  "type, rare": "type=accepted",
  "actor, rare": "actor=user7",
  "from a time": `from=${median.toISOString()}`,
  "dataset and rule": "dataset=d3&rule=r4",
  "owner, 1 in 20": "owner=office5",
  "owner, 1 in 2,000": "owner=rare",
  "owner and type": "owner=office5&type=commented",
  "status, 1 in 800": "status=accepted",
  key: `key=${ROWS_PER_DATASET + 7}`,
};
const { timed, warmUp } = Object.groupBy(cursors, (_, index) => (index % 2 === 0 ? "timed" : "warmUp"));
for (const filter of Object.values(filters)) {
  for (const cursor of warmUp) await call("GET", `/v1/events?cursor=${cursor}&${filter}`);
}
console.log(`${total} events, pages of 100`);
for (const [name, filter] of Object.entries(filters)) {
  assert((await call("GET", `/v1/events?${filter}`)).items.length > 0, name);
  const times = [];
  for (const cursor of timed) {
    const start = performance.now();
    await call("GET", `/v1/events?cursor=${cursor}&${filter}`);
    times.push(performance.now() - start);
  }
  times.sort((a, b) => a - b);
  const [p50, p95] = [0.5, 0.95].map((quantile) => times[Math.ceil(SAMPLES * quantile) - 1]);
  const formatMs = (ms) => `${ms.toFixed(1).padStart(6)} ms`;
  console.log(
    `  ${name.padEnd(20)} p50 ${formatMs(p50)}, p95 ${formatMs(p95)} (under 50: ${p95 < 50 ? "met" : "MISSED"})`,
  );
}
