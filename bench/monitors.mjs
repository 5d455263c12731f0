// Compares the monitor's accuracy with z-scores on simulated calendars, and measures what it adds to a large run.
//   node bench/monitors.mjs [calendars] [overhead] [--rows 3000000]
import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";

import { OTHER_CALENDARS, simulateCalendar, TUNING_CALENDARS, WARM_UP_DAYS } from "./monitors/calendars.mjs";
import { detectWithAssay, Z_SCORE_DETECTORS } from "./monitors/detectors.mjs";
import { writeOrders } from "./orders/generate.mjs";
import { publishOrders } from "./orders/publish.mjs";
import { getMedian } from "./support/median.mjs";
import { spawnService } from "./support/service.mjs";

/** The method was tuned on seeds 1 to 6. */
const SEEDS = Array.from({ length: 10 }, (_, index) => 101 + index);
const ROUND_COUNT = 5;

const { values, positionals } = parseArgs({
  options: { rows: { type: "string", default: "3000000" } },
  allowPositionals: true,
});

function countErrors(simulations, detect) {
  const errors = { missed: 0, falseAlarms: 0 };
  for (const days of simulations) {
    for (const [day, isAlert] of detect(days).entries()) {
      if (day >= WARM_UP_DAYS && isAlert !== days[day].isIncident) errors[isAlert ? "falseAlarms" : "missed"] += 1;
    }
  }
  return { ...errors, total: errors.missed + errors.falseAlarms };
}

function compareOnCalendars() {
  const rows = Object.entries({ ...TUNING_CALENDARS, ...OTHER_CALENDARS }).map(([name, calendar]) => {
    const simulations = SEEDS.map((seed) => simulateCalendar(calendar, seed));
    const assay = countErrors(simulations, detectWithAssay);
    const [best] = Object.entries(Z_SCORE_DETECTORS)
      .map(([setting, detect]) => ({ setting, ...countErrors(simulations, detect) }))
      .sort((left, right) => left.total - right.total);
    return {
      calendar: name,
      "incident days": simulations.flat().filter(({ isIncident }) => isIncident).length,
      "Assay: missed + false": `${assay.missed} + ${assay.falseAlarms}`,
      "best z-score": `${best.missed} + ${best.falseAlarms} (${best.setting})`,
      ratio: Number((assay.total / best.total).toFixed(2)),
    };
  });
  console.table(rows);
}

async function measureOverhead() {
  using directory = mkdtempDisposableSync(join(tmpdir(), "assay-bench-"));
  await writeOrders(join(directory.path, "orders.csv"), { rows: Number(values.rows) });
  const service = await spawnService({ ASSAY_CONNECTION_DROP: pathToFileURL(directory.path).href });
  try {
    await publishOrders(service);
    const ruleset = readFileSync(new URL("orders/ruleset.yaml", import.meta.url), "utf8");
    const variants = { none: "false", default: "true", segments: "{ by: [country], event_time: ordered }" };
    const seconds = {};
    for (const [name, monitor] of Object.entries(variants)) {
      await service.call("PUT", `/v1/rulesets/${name}`, `${ruleset}\nmonitor: ${monitor}`);
      seconds[name] = [];
    }
    for (let round = 0; round < ROUND_COUNT; round += 1) {
      for (const name of Object.keys(variants)) {
        const request = { ruleset: name, source: { connection: "drop", path: "orders.csv" }, coverage: "full" };
        const measured = await service.measure(() => service.call("POST", "/v1/runs", request));
        seconds[name].push(measured.seconds);
      }
    }
    for (const [name, monitor] of Object.entries(variants)) {
      const percent = Math.round(100 * (getMedian(seconds[name]) / getMedian(seconds.none) - 1));
      console.log(`monitor: ${monitor}  ${getMedian(seconds[name]).toFixed(2)} s, ${percent}% more`);
    }
  } finally {
    await service.stop();
  }
}

const parts = { calendars: compareOnCalendars, overhead: measureOverhead };
for (const name of positionals.length > 0 ? positionals : Object.keys(parts)) await parts[name]();
