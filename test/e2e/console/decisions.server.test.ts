// Two people in real browsers, against an API process and a worker process that share only PostgreSQL.
import postgres from "postgres";
import { afterAll, beforeAll, expect, test } from "vitest";
import { press, useBrowser } from "../../support/console/browser.ts";
import { startTestCluster, type TestCluster, waitUntil } from "../../support/faults/cluster.ts";
import { ASYNC } from "../../support/jobs.ts";
import { createEmptyStore } from "../../support/store.ts";

const RULESET =
  "owner: sales\nkey: [id]\ncoverage: full\ncolumns: { id: { unique: true }, amount: { type: integer, max: 100 } }";

const [store, source] = [await createEmptyStore(), await createEmptyStore()];
const [storeSql, sourceSql] = [store, source].map(({ env }) => postgres(env.DATABASE_URL));
const keys = {};
let cluster: TestCluster;
const { signIn } = useBrowser(() => cluster.api.service.url);

beforeAll(async () => {
  const env = { DATABASE_URL: store.env.DATABASE_URL, ASSAY_CONNECTION_SHOP: source.env.DATABASE_URL };
  cluster = await startTestCluster(env, ["api", "worker"]);
  for (const name of ["Sales", "Audit"]) await cluster.call("PUT", `/v1/owners/${name.toLowerCase()}`, { name });
  await cluster.call("PUT", "/v1/rulesets/orders", RULESET);
  for (const name of ["Ana", "Ben"]) {
    keys[name] = (await cluster.call("POST", "/v1/keys", { name, roles: ["triage"], owners: ["sales"] })).key;
  }
});

afterAll(async () => {
  await cluster?.close();
  await Promise.all([storeSql.end(), sourceSql.end()]);
  await Promise.all([store.remove(), source.remove()]);
  expect(cluster.errors).toEqual([]);
});

/** Queues a run for the worker, over one row for each amount. */
function queueRun(dataset: string, amounts: number[]) {
  const query = `select id, amount from unnest(array[${amounts}]) with ordinality as orders(amount, id)`;
  return cluster.call("POST", "/v1/runs", { ruleset: "orders", dataset, source: { connection: "shop", query } }, ASYNC);
}

const listAnomalies = (dataset: string) => cluster.all(`/v1/anomalies?dataset=${dataset}`);
const listStatuses = async (dataset: string) => (await listAnomalies(dataset)).map(({ status }) => status);

async function runOrders(dataset: string, amounts: number[]) {
  expect(await cluster.waitForRunEnd((await queueRun(dataset, amounts)).id)).toMatchObject({ status: "succeeded" });
  return listAnomalies(dataset);
}

const openPage = (name: string, path: string) => signIn(`/console/anomalies${path}`, {}, keys[name]);
const getAlert = (page) => page.getByRole("alert").innerText();

test("of two people who decide at once, one succeeds and the other sees that decision", async () => {
  const [{ id }] = await runOrders("race", [5000]);
  const pages = await Promise.all(["Ana", "Ben"].map((name) => openPage(name, `/${id}`)));
  for (const page of pages) await page.getByLabel("Note").fill("First line\n<b>second</b>");
  // The row lock holds both requests until each is in its transaction.
  const { submissions } = await storeSql.begin(async (tx) => {
    await tx`select from anomalies where id = ${id} for update`;
    const submissions = Promise.all([press(pages[0], "Accept as right"), press(pages[1], "Acknowledge")]);
    await waitUntil("both actions to wait", async () => (await countLockWaits()) === 2);
    return { submissions };
  });
  await submissions;

  const { events } = await cluster.call("GET", `/v1/anomalies/${id}`);
  expect(events).toHaveLength(2);
  const loser = pages[events[1].actor === "Ana" ? 1 : 0];
  expect(await getAlert(loser)).toMatch(new RegExp(`nothing was done.*${events[1].actor} ${events[1].type}`, "s"));
  expect(await loser.getByLabel("Note").inputValue()).toBe("First line\n<b>second</b>");
  expect(await loser.getByRole("button", { name: "Undo" }).count()).toBe(0);
});

test("a value that the worker changed is not accepted unseen", async () => {
  const [{ id }] = await runOrders("unseen", [5000]);
  const page = await openPage("Ana", `/${id}`);
  await page.getByLabel("Note").fill("Confirmed by phone");
  await runOrders("unseen", [5_000_000]);
  await press(page, "Accept as right");
  expect(await getAlert(page)).toMatch(/The page said: .*\b5000\b.*the values are different/s);
  expect([await page.locator("td.wrong").innerText(), await listStatuses("unseen")]).toEqual(["5000000", ["open"]]);
  await press(page, "Accept as right");
  const { events } = await cluster.call("GET", `/v1/anomalies/${id}`);
  expect(events.at(-1)).toMatchObject({ type: "accepted", note: "Confirmed by phone" });
});

async function countLockWaits() {
  const sessions =
    await storeSql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
  return sessions.length;
}

test("an action on all skips the changes of a run that began before the list was shown and committed after", async () => {
  const amounts = Array(55).fill(500);
  await runOrders("late", amounts);
  const page = await openPage("Ana", "");
  const run = await storeSql.begin(async (tx) => {
    await tx`lock anomaly_counts in exclusive mode`;
    const queued = await queueRun("late", [999, ...amounts]);
    await waitUntil("the worker to have written its anomalies", countLockWaits);
    await page.goto("/console/anomalies?dataset=late");
    return queued;
  });
  await cluster.waitForRunEnd(run.id);
  await page.getByLabel("All 55 anomalies that match").check();
  await page.getByLabel("Note").fill("Year end");
  await press(page, "Snooze");
  expect(await getAlert(page)).toMatch(/54 anomalies snoozed. Skipped 2 anomalies.*999/s);
  expect(await page.getByLabel("Note").inputValue()).toBe("Year end");
  expect(await listStatuses("late")).toEqual(["open", ...Array(54).fill("snoozed"), "open"]);
});

test("an invalid field keeps the ticks and the note, and Back moves no tick to another row", async () => {
  await runOrders("back", [201, 202, 203, 204]);
  const page = await openPage("Ana", "?dataset=back&status=open&order=oldest");
  for (const name of ["201", "202"]) await page.getByRole("checkbox", { name }).check();
  await press(page, "Acknowledge");
  await page.goBack();
  const checked = page.locator("[name=id]:checked");
  await page.getByRole("checkbox", { name: "203" }).waitFor();
  expect(await checked.count()).toBe(0);

  await page.getByRole("checkbox", { name: "204" }).check();
  await page.getByLabel("Note").fill("Later");
  await page.getByLabel("Snooze until").fill(new Date().toISOString().slice(0, 10));
  await press(page, "Snooze");
  expect([await getAlert(page), await checked.count()]).toEqual([expect.stringContaining("a day after today"), 1]);
  expect(await page.getByLabel("Note").inputValue()).toBe("Later");
  await press(page, "Acknowledge");
  expect(await listStatuses("back")).toEqual(["acknowledged", "acknowledged", "open", "acknowledged"]);
});

test("a person limited to one owner can assign to another, and undo that", async () => {
  const [{ id }] = await runOrders("assign", [500]);
  const page = await openPage("Ana", `/${id}`);
  await page.getByLabel("Note").fill("Theirs");
  await press(page, "Assign");
  expect([await getAlert(page), await page.getByLabel("Note").inputValue()]).toEqual([
    "Choose the owner to assign it to.",
    "Theirs",
  ]);
  await page.getByLabel("Pass it to").selectOption("Audit");
  await press(page, "Assign");
  expect(await page.getByRole("status").innerText()).toContain("assigned to Audit");
  await press(page, "Undo");
  expect(await listAnomalies("assign")).toMatchObject([{ owner: "sales" }]);
});
