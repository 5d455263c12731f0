import type { ExpectedRange } from "../../model/monitor.ts";
import { formatMetricValue, formatRange } from "../../monitors/messages.ts";
import { pages } from "../../services/links.ts";
import type { MonitorObservation, MonitorSeries } from "../../services/monitors/read.ts";
import { getAssetPath } from "../assets.ts";
import { capitalize } from "../format.ts";
import { Badge, Card, Table, Time } from "./blocks.tsx";

const MAX_CHARTED_OBSERVATIONS = 90;

const STATUS_LABELS: Record<MonitorObservation["status"], string> = {
  learning: "Learning",
  holiday: "Holiday",
  expected: "As expected",
  outlier: "Alert",
  adopted: "Alert, then the new level",
};

/** charts.js draws the chart. The table repeats its values for screen reader and keyboard users. */
export function MonitorChart({ series, linksToAlert }: { series: MonitorSeries; linksToAlert?: boolean }) {
  const { metric, period, basis, anomalyId, partition } = series;
  const title = capitalize(series.title) + (partition === null ? "" : `, in ${partition}`);
  const rows = series.observations.slice(-MAX_CHARTED_OBSERVATIONS).map((observation) => ({
    ...observation,
    valueText: formatMetricValue(metric, observation.value),
    rangeText:
      observation.low === null
        ? STATUS_LABELS[observation.status]
        : formatRange(metric, observation as ExpectedRange & MonitorObservation),
  }));
  const unit =
    metric === "freshness"
      ? { factor: 1 / 3600, suffix: " h" }
      : metric.endsWith("_ratio")
        ? { factor: 100, suffix: "%" }
        : { factor: 1, suffix: "" };
  const data = { rows, unit, isDaily: period !== "hour", startsAtZero: metric !== "mean" };
  const aside = linksToAlert && anomalyId && (
    <a href={pages.anomaly(anomalyId)}>
      <Badge variant="warning" label="Open the alert" />
    </a>
  );
  return (
    <Card title={title} aside={aside}>
      <div class="chart" role="img" aria-label={`Chart of the ${series.title}`} data-monitor={JSON.stringify(data)} />
      <p class="faint">
        {basis ? `The range is learned from ${basis}.` : "There is no expected range for the latest value."}
      </p>
      <details class="figures">
        <summary>Show as a table</summary>
        <Table name={title} headers={["Time", "Value#", "Expected#", "Status"]}>
          {rows.toReversed().map(({ at, valueText, rangeText, low, status }) => (
            <tr>
              <td>
                <Time value={at} />
              </td>
              <td class="number">{valueText}</td>
              <td class="number">{low !== null && rangeText}</td>
              <td>{STATUS_LABELS[status]}</td>
            </tr>
          ))}
        </Table>
      </details>
    </Card>
  );
}

/** A schema has no range, so it is not charted. */
export function MonitorCharts({ items, linksToAlerts }: { items: MonitorSeries[]; linksToAlerts?: boolean }) {
  const charted = items.filter(({ metric }) => metric !== "schema");
  return charted.length === 0 ? null : (
    <div class="charts" id="chart">
      {charted.map((series) => (
        <MonitorChart series={series} linksToAlert={linksToAlerts} />
      ))}
      <script defer src={getAssetPath("charts.js")} />
    </div>
  );
}
