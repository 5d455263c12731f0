// An API and two workers that share nothing but PostgreSQL and a bucket.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { S3Bucket } from "../../../src/connectors/s3/bucket.ts";
import { startTestCluster, type TestCluster, waitUntil } from "../../support/faults/cluster.ts";
import { ASYNC, LARGE_FILE } from "../../support/jobs.ts";
import { PRICES } from "../../support/service/samples.ts";
import { createEmptyStore } from "../../support/store.ts";

const [store, source] = [await createEmptyStore(), await createEmptyStore()];
const [storeSql, sourceSql] = [store, source].map(({ env }) => postgres(env.DATABASE_URL));
const bucketUrl = Object.assign(new URL(process.env.ASSAY_TEST_S3_URL), { pathname: randomUUID() }).href;
const listUploads = async () => (await new S3Bucket(bucketUrl).listDirectory("uploads/")).map(({ name }) => name);
let cluster: TestCluster;

beforeAll(async () => {
  const env = {
    DATABASE_URL: store.env.DATABASE_URL,
    ASSAY_UPLOADS_URL: bucketUrl,
    ASSAY_CONNECTION_SHOP: source.env.DATABASE_URL,
    ASSAY_LEASE_SECONDS: "3",
    ASSAY_RETRY_SECONDS: "0",
  };
  cluster = await startTestCluster(env, ["api", "worker", "worker"]);
  await cluster.call("PUT", "/v1/rulesets/prices", `coverage: full\n${PRICES}`);
  await sourceSql`create table prices as select 'S' || n as sku, -1 as price from generate_series(1, 3) n`;
});

afterAll(async () => {
  await cluster?.close();
  await Promise.all([storeSql.end(), sourceSql.end()]);
  await Promise.all([store.remove(), source.remove()]);
  expect(cluster.errors).toEqual([]);
});

/** Returns the pid of a service session that waits on `event`. */
const findWaitingSession = async (sql, event: string) => {
  const [session] = await sql`select pid from pg_stat_activity
    where datname = current_database() and application_name = 'assay' and wait_event = ${event}`;
  return session?.pid;
};

/** Queues a run whose last row is delayed by `pause` seconds. */
const queueSlowRun = (dataset: string, pause: string) => {
  const query = `select sku, price from prices union all select 'last', 1 from pg_sleep((${pause}))`;
  return cluster.call("POST", "/v1/runs", { ruleset: "prices", dataset, source: { connection: "shop", query } }, ASYNC);
};

test("a worker serves only health probes", async () => {
  const { url } = cluster.members[1].service;
  expect([(await fetch(`${url}/readyz`)).status, (await fetch(`${url}/v1/runs`)).status]).toEqual([200, 404]);
});

test("an upload is stored in the bucket, and runs exactly once when its worker is killed while reconciling", async () => {
  const reconciling = once(cluster.log, "reconciling");
  const id = await storeSql.begin(async (tx) => {
    await tx`lock anomalies in exclusive mode`;
    const queued = await cluster.call("POST", "/v1/rulesets/prices/runs?dataset=upload", LARGE_FILE, ASYNC);
    expect(await listUploads()).toEqual([`${queued.id}-0`]);
    const [worker] = await reconciling;
    await waitUntil("the worker to write", () => findWaitingSession(storeSql, "relation"));
    await worker.kill();
    return queued.id;
  });
  expect(await cluster.waitForRunEnd(id)).toMatchObject({ status: "succeeded", changes: { new: 6, continuing: 0 } });
  await waitUntil("the upload to be deleted", async () => (await listUploads()).length === 0);
});

test("cancelling at the API stops the worker's query in the source", async () => {
  const { id } = await queueSlowRun("cancelled", "3600");
  await waitUntil("the query", () => findWaitingSession(sourceSql, "PgSleep"));
  await cluster.call("POST", `/v1/runs/${id}/cancel`);
  await waitUntil("the query to stop", async () => !(await findWaitingSession(sourceSql, "PgSleep")), 30);
  expect(await cluster.all("/v1/anomalies?dataset=cancelled")).toEqual([]);
});

test("a source read that is interrupted resolves nothing, and is retried from the start", async () => {
  await sourceSql`create table pause as select 0 as seconds`;
  const run = () => queueSlowRun("cut", "select seconds from pause");
  expect((await cluster.waitForRunEnd((await run()).id)).changes.new).toBe(3);

  await sourceSql`update pause set seconds = 3600`;
  await sourceSql`delete from prices where sku = 'S3'`;
  const { id } = await run();
  const first = await waitUntil("the query", () => findWaitingSession(sourceSql, "PgSleep"));
  await sourceSql`select pg_terminate_backend(${first}, 10000)`;
  const second = await waitUntil("the second attempt", () => findWaitingSession(sourceSql, "PgSleep"));
  const { progress } = await cluster.call("GET", `/v1/runs/${id}`);
  expect(progress).toMatchObject({ attempt: 2, lastError: { code: "source_unavailable" } });
  expect(await cluster.all("/v1/anomalies?dataset=cut&status=open")).toHaveLength(3);

  await sourceSql`update pause set seconds = 0`;
  await sourceSql`select pg_terminate_backend(${second})`;
  expect(await cluster.waitForRunEnd(id)).toMatchObject({ rowCount: 3, changes: { continuing: 2, resolved: 1 } });
});

test("a schedule tick starts exactly one run across workers", async () => {
  const nightly = { ruleset: "prices", cron: "0 0 29 2 *", source: { connection: "shop", table: "prices" } };
  await cluster.waitUntilReady();
  await cluster.call("PUT", "/v1/schedules/nightly", nightly);
  await storeSql`update schedules set next_at = now()`;
  const id = await waitUntil("the tick", async () => (await cluster.call("GET", "/v1/schedules/nightly")).lastRunId);
  await waitUntil(
    "its end to be noted",
    async () => !(await storeSql`select open_run_id from schedules`)[0].open_run_id,
  );
  expect(await cluster.all("/v1/runs?schedule=nightly")).toMatchObject([{ id, status: "succeeded" }]);
});
