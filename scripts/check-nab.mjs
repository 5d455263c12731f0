// Lists the days on which the monitor alerts on daily totals of the Numenta Anomaly Benchmark's nyc_taxi.csv.
//   node scripts/check-nab.mjs DIRECTORY
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "csv-parse/sync";
import { detectWithAssay, Z_SCORE_DETECTORS } from "../bench/monitors/detectors.mjs";

/** Numenta's labels. */
const EVENTS = ["2014-11-01", "2014-11-27", "2014-12-25", "2015-01-01", "2015-01-27"];
/** NAB scores an alert within a window of about two days on each side of a label. */
const WINDOW_MS = 2 * 86_400_000;

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory that holds nyc_taxi.csv.");
const records = parse(readFileSync(join(directory, "nyc_taxi.csv")), { columns: true });
const days = Array.from(
  Map.groupBy(records, ({ timestamp }) => timestamp.slice(0, 10)),
  ([date, group]) => ({
    date,
    time: Date.parse(date),
    count: group.reduce((sum, { value }) => sum + Number(value), 0),
  }),
);

for (const [name, detect] of Object.entries({ Assay: detectWithAssay, ...Z_SCORE_DETECTORS })) {
  const alerts = detect(days).flatMap((isAlert, index) => (isAlert ? days[index].date : []));
  const isNear = (event, date) => Math.abs(Date.parse(event) - Date.parse(date)) <= WINDOW_MS;
  const found = EVENTS.filter((event) => alerts.some((date) => isNear(event, date)));
  const others = alerts.filter((date) => !EVENTS.some((event) => isNear(event, date)));
  console.log(`${name}\n  found ${found.length} of ${EVENTS.length}: ${found.join(" ")}`);
  console.log(`  ${others.length} alert days outside their windows: ${others.join(" ")}`);
}
