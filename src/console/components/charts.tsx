import type { Child } from "hono/jsx";
import { formatNumber } from "../../lib/format.ts";
import { getAssetPath } from "../assets.ts";
import { Table, Time } from "./blocks.tsx";

interface ChartProps {
  name: string;
  /** In ascending order. Days are displayed in UTC, and other times in the user's time zone. */
  times: Date[];
  step: "day" | "run";
  /** The first series is emphasised. */
  series: { label: string; values: number[] }[];
}

/** charts.js draws the chart. The table repeats its values for screen reader and keyboard users. */
export function Chart({ name, times, step, series }: ChartProps) {
  const data = { step, series, seconds: times.map((time) => time.getTime() / 1000) };
  return (
    <>
      <div class="chart" role="img" aria-label={name} data-chart={JSON.stringify(data)} />
      <script defer src={getAssetPath("charts.js")} />
      <details class="figures">
        <summary>Show as a table</summary>
        <Table name={name} headers={[step === "day" ? "Day (UTC)" : "Run", ...series.map(({ label }) => `${label}#`)]}>
          {times.map((time, index) => (
            <tr>
              <td>{step === "day" ? time.toISOString().slice(0, 10) : <Time value={time} />}</td>
              {series.map(({ values }) => (
                <td class="number">{formatNumber(values[index] ?? 0)}</td>
              ))}
            </tr>
          ))}
        </Table>
      </details>
    </>
  );
}

/** Uses SVG, because the Content Security Policy forbids style attributes. A positive `share` is at least 1% wide. */
export function Bar({ share }: { share: number }) {
  return (
    <svg class="bar" aria-hidden="true">
      <rect width={`${share > 0 ? Math.max(1, share * 100).toFixed(1) : 0}%`} height="100%" rx="3" />
    </svg>
  );
}

export function Ranking({ items }: { items: { label: Child; count: number; href: string | undefined }[] }) {
  const maxCount = Math.max(...items.map(({ count }) => count));
  return (
    <ol class="ranking">
      {items.map(({ label, count, href }) => (
        <li>
          {href ? <a href={href}>{label}</a> : <span>{label}</span>}
          <span class="number">{formatNumber(count)}</span>
          <Bar share={count / maxCount} />
        </li>
      ))}
    </ol>
  );
}
