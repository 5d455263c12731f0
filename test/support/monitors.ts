// A ruleset with a monitor, and seeded daily data for it.
import { createRandom } from "../../bench/monitors/calendars.mjs";

/** Day 0 is a Monday. */
export const formatDay = (day: number) => new Date(Date.UTC(2026, 0, 5 + day)).toISOString().slice(0, 10);

export const buildCsv = (rows: object[]) => [Object.keys(rows[0]), ...rows.map(Object.values)].join("\n");

export function listOrders(day: number, count = 400 + ((day * 7) % 11)) {
  const { uniform } = createRandom(day + 1);
  return Array.from({ length: count }, (_, index) => ({
    id: `${day}-${index}`,
    day: formatDay(day),
    region: ["north", "east", "west"][index % 3],
    status: uniform() < 0.7 ? "paid" : "open",
    amount: Math.round(20 + 60 * uniform()),
    email: uniform() < 0.02 ? "" : `${day}-${index}@example.org`,
  }));
}

const COLUMNS = {
  id: { unique: true },
  day: { type: "date" },
  region: {},
  status: {},
  amount: { type: "decimal", min: 0 },
  email: {},
};

export async function createMonitoredRuleset(service, id: string, settings: object | true = true, options = {}) {
  const publish = (monitor, columns = {}) =>
    service.put(`/v1/rulesets/${id}`, {
      key: ["id"],
      coverage: "full",
      monitor,
      columns: { ...COLUMNS, ...columns },
      ...options,
    });
  const runDay = (day: number, rows = listOrders(day), query = "") =>
    service.post(`/v1/rulesets/${id}/runs?asOf=${formatDay(day)}&coverage=full${query}`, buildCsv(rows));
  await publish(settings);
  return {
    publish,
    runDay,
    async runDays(start: number, end: number) {
      for (let day = start; day < end; day += 1) await runDay(day);
    },
  };
}
