import { expect, test } from "vitest";
import { generateScenario, RULESET } from "../../../bench/causes/scenarios.mjs";
import { useEngine } from "../../support/engine.ts";
import { useCluster } from "../../support/trino.ts";

const { check } = useEngine({ timeLimitSeconds: 900 });
const cluster = useCluster();

test("a table in Trino has the same causes as its CSV file", { timeout: 900_000 }, async () => {
  const { segment, csv } = generateScenario({ seed: 1, columnCount: 2, rowCount: 3000 });
  const getCauses = async (data) => (await check(RULESET, data)).rules.find(({ id }) => id === "amount.min").causes;
  const causes = await getCauses(await cluster.createTable(csv));
  expect(causes).toMatchObject([{ segment }]);
  expect(causes).toEqual(await getCauses(csv));
});
