import { SMALL_INPUT_BYTES } from "../../../src/engine/job.ts";
import { createFakeClock, type TestService } from "../service.ts";

export const clock = createFakeClock();

/** The suites share one service, which `resolution.test.ts` fills in before the first test. */
export const service = {} as TestService;

const getDefaultLabel = ({ rule, key }) => `${rule} ${Object.values(key)}`.trim();

let tableCount = 0;

/** Publishes a ruleset of its own, which is run once a day. `isLarge` pads JSON rows so that a child process checks them. */
export async function createTable(rules: string, { isLarge = false } = {}) {
  const id = `table${++tableCount}`;
  const publish = (text: string) => service.put(`/v1/rulesets/${id}`, text, { "content-type": "application/yaml" });
  const run = (options, days = 1) => {
    clock.advance({ days });
    return service.post("/v1/runs", { ruleset: id, ...options });
  };
  const padRows = (rows) =>
    rows.map((row, index) => (isLarge && index === 0 ? { ...row, padding: "x".repeat(SMALL_INPUT_BYTES) } : row));
  const listAnomalies = (query = "") => service.all(`/v1/anomalies?ruleset=${id}&${query}`);
  await publish(rules);
  return {
    id,
    publish,
    run,
    listAnomalies,
    runFull: (rows, options = {}, days = 1) => run({ coverage: "full", rows: padRows(rows), ...options }, days),
    runPartial: (rows) => run({ rows: padRows(rows) }),
    acceptAnomalies: (rule: string) => service.post("/v1/anomalies/accept", { filter: { ruleset: id, rule } }),
    /** Each anomaly's resolution reason, else its status. */
    async getOutcomes(getLabel = getDefaultLabel) {
      const anomalies = await listAnomalies();
      return Object.fromEntries(anomalies.map((anomaly) => [getLabel(anomaly), anomaly.resolution ?? anomaly.status]));
    },
  };
}
