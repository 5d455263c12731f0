// Measures, over HTTP, how often a planted cause is named first and how often scattered failures get a cause.
// The thresholds were chosen on seeds below 1,000.
//   node bench/causes.mjs [RUNS=100] [FIRST_SEED=1000] [ROWS=5000]
import { isDeepStrictEqual } from "node:util";
import { generateScenario, RULESET } from "./causes/scenarios.mjs";
import { spawnService } from "./support/service.mjs";

const [runCount = 100, firstSeed = 1000, rowCount = 5000] = process.argv.slice(2).map(Number);
const service = await spawnService();

try {
  await service.call("PUT", "/v1/rulesets/sales", JSON.stringify(RULESET));
  for (const [columnCount, name] of [
    "scattered, no cause",
    "one column, named first",
    "two columns, named first",
  ].entries()) {
    let correctCount = 0;
    for (let seed = firstSeed; seed < firstSeed + runCount; seed += 1) {
      const { segment, csv } = generateScenario({ seed, columnCount, rowCount });
      const { rules } = await service.call("POST", "/v1/rulesets/sales/runs?dryRun", csv, {
        "content-type": "text/csv",
      });
      const { failed, causes } = rules.find(({ id }) => id === "amount.min");
      if (isDeepStrictEqual(causes?.[0]?.segment, segment)) correctCount += 1;
      else console.error(`seed ${seed}: ${JSON.stringify({ failed, segment, causes })}`);
    }
    const target = columnCount > 0 ? 0.98 : 1;
    const outcome = correctCount >= target * runCount ? "met" : "missed";
    console.log(`${name}: ${correctCount} of ${runCount} (at least ${100 * target}%: ${outcome})`);
  }
} finally {
  await service.stop();
}
