// Moves one store from the embedded kind, through a backup, to PostgreSQL with a separate worker.
import { expect, onTestFinished, test } from "vitest";
import { createFailureResult, createWorkDirectory, MAIN } from "../../support/cli.ts";
import { startServerCommand } from "../../support/packaging.ts";
import { buildPricesCsv, PRICES } from "../../support/service/samples.ts";
import { createEmptyStore } from "../../support/store.ts";

test("backup, restore and move-to-postgres keep keys and anomalies, and a worker takes the jobs", {
  timeout: 300_000,
}, async () => {
  const { assay, path } = createWorkDirectory({ "rules/prices.yaml": PRICES, "d.csv": buildPricesCsv(3) });
  const serve = (command, env) =>
    startServerCommand(`exec node "${MAIN}" ${command}`, path, { ASSAY_EXAMPLES: "false", ...env });
  const [embedded, database] = [await createEmptyStore({ embedded: true }), await createEmptyStore()];
  onTestFinished(embedded.remove);
  onTestFinished(database.remove);

  const first = await serve("serve", embedded.env);
  await assay("push rules", { env: first.env });
  await assay("run prices d.csv --wait", { env: first.env });
  await first.stop();

  expect((await assay("backup store.backup", { env: embedded.env })).stdout).toMatch(/^Wrote \d+ rows of \d+ tables/);
  expect((await assay("restore store.backup")).stdout).toMatch(/^Restored \d+ rows/);
  expect(await assay("move-to-postgres")).toEqual(createFailureResult("Set DATABASE_URL to the database to move to."));
  const env = { DATABASE_URL: database.env.DATABASE_URL };
  expect((await assay("move-to-postgres", { env })).stdout).toMatch(/^Copied \d+ rows/);

  const api = await serve("serve", { ...env, ASSAY_ROLE: "api" });
  onTestFinished(api.stop);
  const caller = { env: { ...first.env, ASSAY_URL: api.env.ASSAY_URL } };
  await assay("run prices - --coverage full", { ...caller, input: buildPricesCsv(3, (row) => row === 2) });
  const listOpenAnomalies = async () => (await assay("anomalies", caller)).stdout;
  expect(await listOpenAnomalies()).toMatch(/\n3 anomalies.\n$/);
  const worker = await serve("worker", env);
  onTestFinished(worker.stop);
  await expect.poll(listOpenAnomalies, { timeout: 60_000, interval: 500 }).toMatch(/ S2 .*\n\n1 anomaly.\n$/);
});
