// Stores that the first release wrote must open without data loss: see test/fixtures/format-1/README.md.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { brotliDecompressSync } from "node:zlib";
import postgres from "postgres";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import yauzl from "yauzl";
import { readConfig } from "../../../src/config.ts";
import { packagePath } from "../../../src/lib/paths.ts";
import { restore } from "../../../src/services/backup.ts";
import { waitForRunEnd } from "../../support/jobs.ts";
import { startMail } from "../../support/notify/mail.ts";
import { listenOnLoopback, startSlack } from "../../support/notify/slack.ts";
import { createFakeClock, startTestService } from "../../support/service.ts";
import { createEmptyStore } from "../../support/store.ts";

const storeKind = process.env.ASSAY_TEST_POSTGRES_URL ? "postgres" : "embedded";

async function extractFixture(outputDirectory) {
  const compressed = await readFile(packagePath(`test/fixtures/format-1/${storeKind}.zip.br`));
  const archive = await yauzl.fromBufferPromise(brotliDecompressSync(compressed));
  for await (const entry of archive.eachEntry()) {
    const path = join(outputDirectory, entry.fileName);
    const isDirectory = entry.fileName.endsWith("/");
    await mkdir(isDirectory ? path : dirname(path), { recursive: true, mode: 0o700 });
    if (!isDirectory) await writeFile(path, await buffer(await archive.openReadStreamPromise(entry)));
  }
}

async function openInPlace(directory, env) {
  if (env.DATABASE_URL) {
    const sql = postgres(env.DATABASE_URL, { max: 1, onnotice: () => {} });
    await sql.unsafe(await readFile(join(directory, "database.sql"), "utf8")).finally(() => sql.end());
  }
  const storeEnv = { ...env, ASSAY_DATA_DIR: join(directory, "data") };
  const script = packagePath("test/support/faults/killed-migration.mjs");
  const [, signal] = await once(spawn(process.execPath, [script], { env: storeEnv, stdio: "inherit" }), "exit");
  expect(signal).toBe("SIGKILL");
  return storeEnv;
}

async function restoreBackup(directory, env) {
  await restore(readConfig(env), join(directory, "store.backup"));
  return env;
}

describe.each([
  // A backup contains no uploaded files, so only the job whose input is in the store can finish.
  { method: "opened in place after a killed migration", loadStore: openInPlace, jobCount: 2 },
  { method: "restored from its backup", loadStore: restoreBackup, jobCount: 1 },
])("a format 1 store, $method,", ({ loadStore, jobCount }) => {
  const resources = new AsyncDisposableStack();
  const webhookRequests = [];
  let [service, expected, clock, slack, mail] = [];

  beforeAll(async () => {
    const directory = resources.adopt(await mkdtemp(join(tmpdir(), "assay-format-1-")), (path) =>
      rm(path, { recursive: true }),
    );
    await extractFixture(directory);
    expected = JSON.parse(await readFile(join(directory, "expected.json"), "utf8"));
    await writeFile(join(directory, "stock.csv"), expected.inputs.stock);
    const store = resources.adopt(await createEmptyStore({ migrated: false }), ({ remove }) => remove());
    slack = resources.adopt(await startSlack(), ({ close }) => close());
    mail = resources.adopt(await startMail(), ({ close }) => close());
    const receiver = resources.use(
      createServer(async (request, response) => {
        webhookRequests.push({ headers: request.headers, body: await text(request) });
        response.writeHead(204, { connection: "close" }).end();
      }),
    );
    const secret = await readFile(join(directory, "data/secret"), "utf8");
    const env = {
      ...(await loadStore(directory, store.env)),
      ...slack.env,
      ASSAY_SECRET: secret.trim(),
      ASSAY_CONNECTION_DROP: pathToFileURL(directory).href,
      SMTP_URL: mail.url,
    };
    clock = createFakeClock(expected.now);
    service = resources.adopt(await startTestService({ env, clock }), (started) => started.close());
    // No retry is due until the clock advances, so nothing is sent to the port that the fixture recorded.
    await service.context.store.raw("update webhooks set url = $1", [await listenOnLoopback(receiver)]);
  });
  afterAll(() => resources.disposeAsync());

  test("returns everything that the release returned", async () => {
    for (const [path, response] of Object.entries(expected.responses)) {
      expect(await service.get(path), path).toMatchObject(response);
    }
    expect(await service.as(expected.readKey).all("/v1/rulesets")).toMatchObject([{ id: "prices" }]);
  });

  test("derives each anomaly's revision and undo actor from its events", async () => {
    const undoRows = await service.context.store.raw(
      "select id, undo->>'actorId' as actor from anomalies where undo is not null",
    );
    expect(undoRows.length).toBeGreaterThan(0);
    for (const { id, actor } of undoRows) {
      const { revision, events } = await service.get(`/v1/anomalies/${id}`);
      const revisionEvents = events.filter(({ type }) => type !== "commented");
      expect([revision, actor]).toEqual([revisionEvents.length, revisionEvents.at(-1).actorId]);
    }
  });

  test("has no pg-boss schema", async () => {
    expect(await service.context.store.raw("select from pg_namespace where nspname = 'pgboss'")).toEqual([]);
  });

  test("finishes its queued jobs", async () => {
    for (const runId of expected.queuedRunIds.slice(0, jobCount)) {
      expect(await waitForRunEnd(service, runId)).toMatchObject({ status: "succeeded", changes: { new: 1 } });
    }
  });

  test("sends its pending deliveries", async () => {
    // The emulator does not have the channel and message that the fixture recorded.
    slack.overrides.set("chat.postMessage", ({ channel }) => ({ body: { ok: true, channel, ts: "1.1" } }));
    slack.overrides.set("chat.update", () => ({ body: { ok: true } }));
    clock.advance({ minutes: 10 });
    await service.context.outbox.drain();

    const statuses = new Map((await service.all("/v1/deliveries")).map(({ id, status }) => [id, status]));
    for (const { id, kind } of expected.pendingDeliveries) expect(statuses.get(id), kind).toBe("delivered");
    expect(mail.to("buying@example.org")[0].text).toContain("S9");
    expect(JSON.stringify(slack.getCalls("chat.postMessage"))).toContain("S9");
    expect(webhookRequests).toHaveLength(3);
    for (const { headers, body } of webhookRequests) {
      const sentAt = new Date(headers["webhook-timestamp"] * 1000);
      const signature = new Webhook(expected.webhookSecret).sign(headers["webhook-id"], sentAt, body);
      expect(headers["webhook-signature"]).toBe(signature);
    }
  });

  test("changes no anomaly when the same data is run again", async () => {
    const listHistories = async () =>
      Promise.all(
        (await service.all("/v1/anomalies?ruleset=prices&ruleset=grades&ruleset=stock")).map(async ({ id }) => {
          const { lastSeenAt: _lastSeenAt, ...anomaly } = await service.get(`/v1/anomalies/${id}`);
          return anomaly;
        }),
      );
    const before = await listHistories();
    const runs = [
      await service.post("/v1/rulesets/prices/runs", expected.inputs.prices),
      await service.post("/v1/rulesets/grades/runs", expected.inputs.grades),
      await waitForRunEnd(service, (await service.post("/v1/schedules/nightly-stock/runs")).id),
    ];
    expect(runs.map(({ changes }) => changes)).toMatchObject(
      [11, 1, 1].map((continuing) => ({ new: 0, continuing, reopened: 0, resolved: 0 })),
    );
    expect(await listHistories()).toEqual(before);
    expect(await service.get("/v1/owners/buying/digest?occasion=run")).toMatchObject({ groups: [] });
  });

  test("resolves an anomaly when its row is fixed", async () => {
    const run = await service.post("/v1/rulesets/prices/runs", expected.inputs.prices.replace("S2,-", "S2,"));
    expect(run.changes).toMatchObject({ new: 0, resolved: 1 });
    const [{ id }] = await service.all("/v1/anomalies?rule=price.min&key=S2");
    expect((await service.get(`/v1/anomalies/${id}`)).events.at(-1)).toMatchObject({
      type: "resolved",
      reason: "fixed",
    });
  });
});
