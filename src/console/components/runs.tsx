import { formatNumber } from "../../lib/format.ts";
import { pages } from "../../services/links.ts";
import type { Run } from "../../services/runs/present.ts";
import { formatDuration } from "../format.ts";
import { Badge, Card, EmptyState, Table, Time } from "./blocks.tsx";
import { Chart } from "./charts.tsx";

const verdictLabels = { pass: "Passed", warn: "Warnings", fail: "Errors" };

export const isRunInProgress = ({ status }: Run) => status === "queued" || status === "running";

export const getRunSeconds = ({ startedAt, finishedAt }: Run) =>
  startedAt && finishedAt ? (finishedAt.getTime() - startedAt.getTime()) / 1000 : undefined;

/** Avoids the label "Failed", which could mean either a failing verdict or an execution error. */
export function Outcome({ run: { status, verdict } }: { run: Run }) {
  if (verdict) return <Badge variant={verdict} label={verdictLabels[verdict]} />;
  return status === "failed" ? <Badge variant="failed" label="Could not check" /> : <Badge variant={status} />;
}

function Row({ run }: { run: Run }) {
  const seconds = getRunSeconds(run);
  const counts = {
    rows: run.rowCount,
    findings: run.findingCount,
    new: run.verdict && run.options.track ? run.changes.new : null,
    resolved: run.verdict && run.options.track ? run.changes.resolved : null,
  };
  return (
    <tr>
      <td class="main">
        <a href={pages.run(run.id)}>{run.ruleset}</a>
        <small>
          <Time value={run.createdAt} /> · <bdi>{run.options.fileName || run.dataset}</bdi>
        </small>
      </td>
      <td>
        <Outcome run={run} />
      </td>
      {Object.entries(counts).map(([unit, value]) => (
        <td class="number" data-unit={unit}>
          {value !== null && formatNumber(value)}
        </td>
      ))}
      <td class="number">{seconds !== undefined && formatDuration(seconds)}</td>
    </tr>
  );
}

export function RunTable({ runs }: { runs: Run[] }) {
  if (runs.length === 0)
    return <EmptyState title="No runs to show">A run checks one file or table against a ruleset.</EmptyState>;
  return (
    <div data-live={runs.some(isRunInProgress) ? "" : undefined} id="runs">
      <Table name="Runs" kind="stacks" headers={["Run", "Result", "Rows#", "Findings#", "New#", "Resolved#", "Took#"]}>
        {runs.map((run) => (
          <Row run={run} />
        ))}
      </Table>
    </div>
  );
}

/** `runs` are newest first. */
export function DurationTrend({ runs }: { runs: Run[] }) {
  const succeededRuns = runs.filter(({ status }) => status === "succeeded").reverse();
  if (succeededRuns.length < 2) return null;
  const series = [{ label: "Seconds", values: succeededRuns.map((run) => getRunSeconds(run) ?? 0) }];
  return (
    <Card title="How long runs took" aside={`${succeededRuns.length} finished runs`}>
      <Chart name="Seconds by run" step="run" times={succeededRuns.map(({ createdAt }) => createdAt)} series={series} />
    </Card>
  );
}
