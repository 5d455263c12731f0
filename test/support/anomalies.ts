import type { createFakeClock, TestService } from "./service.ts";

export const PEOPLE = `
owner: registrar
key: [id]
columns:
  id: { unique: true }
  age: { type: integer, max: 120 }
`;

/** Builds CSV from whitespace-separated lines. */
export const buildCsv = (lines: string) => `${lines.trim().split(/\s+/).join("\n")}\n`;

export const NO_CHANGES = { new: 0, continuing: 0, reopened: 0, resolved: 0 };

/** Creates helpers for a service on a fake clock. Each test publishes its own ruleset. */
export function createHistoryHelpers(service: TestService, clock: ReturnType<typeof createFakeClock>) {
  let rulesetCount = 0;

  async function createRuleset(text = PEOPLE, header = "id,age") {
    const id = `set${++rulesetCount}`;
    const publish = (yaml: string) => service.put(`/v1/rulesets/${id}`, yaml, { "content-type": "application/yaml" });
    const run = (rows: string, query = "") =>
      service.post(`/v1/rulesets/${id}/runs?${query}`, buildCsv(`${header} ${rows}`));
    const list = (query = "") => service.all(`/v1/anomalies?ruleset=${id}&${query}`);
    await publish(text);
    return {
      id,
      publish,
      list,
      run,
      full: (rows: string, query = "") => run(rows, `coverage=full&${query}`),
      /** Returns each anomaly's status, keyed by its rule and key. */
      async states(query = "") {
        const entries = (await list(query)).map(({ rule, key, status }) => [
          `${rule} ${Object.values(key)}`.trim(),
          status,
        ]);
        return Object.fromEntries(entries);
      },
    };
  }

  const getAnomaly = (anomaly) => service.get(`/v1/anomalies/${anomaly.id}`);
  return {
    createRuleset,
    getAnomaly,
    applyAction: (anomaly, verb: string, body = {}) => service.post(`/v1/anomalies/${anomaly.id}/${verb}`, body),
    listEventTypes: async (anomaly) => (await getAnomaly(anomaly)).events.map(({ type }) => type),
    getNow: () => clock.now().toISOString(),
    getDateInDays: (days: number) => new Date(clock.now().getTime() + days * 86_400_000).toISOString(),
  };
}

export const listUnresolvedReasons = (run) =>
  run.unresolved.map(({ rule, reason, count }) => `${rule} ${reason} ${count}`);
