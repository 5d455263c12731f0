// Only PostgreSQL commits transactions in another order than that in which they wrote their events.
import { setTimeout } from "node:timers/promises";
import postgres from "postgres";
import { expect, onTestFinished, test } from "vitest";
import { startTestCluster, waitUntil } from "../../support/faults/cluster.ts";
import { createEmptyStore } from "../../support/store.ts";

const WRITER_COUNT = 8;
const KILL_COUNT = 2;
const RULES = "key: [id]\ncoverage: full\ncolumns: { id: {}, age: { type: integer, max: 120 } }";

/** Each round opens an anomaly, and resolves or reopens some of the others. */
function buildCsv(round: number): string {
  const rows = Array.from({ length: 10 + round }, (_, id) => `${id},${(id + round) % 3 === 0 ? 30 : 200}\n`);
  return `id,age\n${rows.join("")}`;
}

test("with eight writers and killed processes, a reader that follows resumeCursor gets each event once", async () => {
  const { env, remove } = await createEmptyStore();
  onTestFinished(remove);
  const cluster = await startTestCluster(env, ["api", "api"]);
  onTestFinished(cluster.close);
  const sql = postgres(env.DATABASE_URL, { max: 2 });
  onTestFinished(() => sql.end({ timeout: 0 }));
  await cluster.call("PUT", "/v1/rulesets/ages", RULES);
  await cluster.call("POST", "/v1/rulesets/ages/runs?dataset=slow", buildCsv(0));

  let isWriting = true;
  let responseCount = 0;
  async function writeEvents(writer: number) {
    for (let round = 0; isWriting; round += 1) {
      const { url, key } = await waitUntil("a process", () => cluster.members[writer % 2].service);
      const post = (path: string, body: string) =>
        fetch(url + path, { method: "POST", body, headers: { authorization: `Bearer ${key}` } })
          .then((response) => response.text())
          .then(
            () => responseCount++,
            () => setTimeout(10),
          );
      await post(`/v1/rulesets/ages/runs?dataset=d${writer}`, buildCsv(round));
      await post(
        "/v1/anomalies/comment",
        JSON.stringify({ filter: { dataset: `d${writer}` }, note: `Round ${round}` }),
      );
    }
  }
  const received = [];
  let cursor = "";
  async function readPage() {
    const page = await cluster.call("GET", `/v1/events?limit=97${cursor && `&cursor=${cursor}`}`);
    received.push(...page.items);
    cursor = page.resumeCursor;
    return page.nextCursor !== null;
  }
  async function readEvents() {
    while (isWriting) if (!(await readPage())) await setTimeout(5);
  }

  // This transaction writes its event before all the writers, and commits after them.
  await sql.begin(async (tx) => {
    await tx`
      insert into anomaly_events (anomaly_id, type, at, actor_id, actor, status, status_before)
      select id, 'commented', now(), 'slow', 'slow', 'open', 'open' from anomalies limit 1`;
    const tasks = [readEvents(), ...Array.from({ length: WRITER_COUNT }, (_, writer) => writeEvents(writer))];
    for (let kills = 0; kills <= KILL_COUNT; kills += 1) {
      const expectedCount = responseCount + 4 * WRITER_COUNT;
      await waitUntil("more writes", () => responseCount >= expectedCount);
      if (kills < KILL_COUNT) await cluster.members[kills % 2].kill();
      await cluster.waitUntilReady();
    }
    isWriting = false;
    await Promise.all(tasks);
    while (await readPage());
  });
  while (await readPage());

  const stored = await sql`
    select id as anomaly_id, array['opened'] || array(select type from anomaly_events where anomaly_id = a.id order by id) as types
    from anomalies a`;
  const receivedTypes = [...Map.groupBy(received, ({ anomalyId }) => anomalyId)].map(([id, events]) => [
    id,
    events.map(({ type }) => type),
  ]);
  expect(Object.fromEntries(receivedTypes)).toEqual(
    Object.fromEntries(stored.map(({ anomaly_id, types }) => [anomaly_id, types])),
  );
  expect(received.length).toBeGreaterThan(500);
  expect(received.at(-1).actor).toBe("slow");
  expect(cluster.errors).toEqual([]);
}, 300_000);
