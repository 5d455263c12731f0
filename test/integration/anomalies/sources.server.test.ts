import { expect, test } from "vitest";
import { createHistoryHelpers } from "../../support/anomalies.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService(() => ({ clock, env: { ASSAY_CONNECTION_HR: process.env.ASSAY_TEST_POSTGRES_URL } }));
const { createRuleset } = createHistoryHelpers(service, clock);

test("two queries resolve each other's rows only with full coverage of the same dataset", async () => {
  const people = await createRuleset();
  const runQuery = (id: number, options = {}) =>
    service.post("/v1/runs", {
      ruleset: people.id,
      source: { connection: "hr", query: `select ${id} as id, 130 as age` },
      ...options,
    });
  const first = await runQuery(1);
  await runQuery(2);
  expect(await people.states()).toEqual({ "age.max 1": "open", "age.max 2": "open" });
  await runQuery(2, { coverage: "full" });
  expect(await people.states()).toEqual({ "age.max 1": "open", "age.max 2": "open" });
  await runQuery(2, { coverage: "full", dataset: first.dataset });
  expect(await people.states()).toEqual({ "age.max 1": "resolved", "age.max 2": "open" });
});
