// Renders the per-rule results of a stored run or a dry run.

import { formatCount, formatNumber } from "../../lib/format.ts";
import { describeCauses } from "../../model/causes.ts";
import type { RuleOutline } from "../../model/outline.ts";
import type { RuleResult } from "../../model/run-result.ts";
import { Badge, Card, Table } from "./blocks.tsx";
import { Bar } from "./charts.tsx";

const STATUS_ORDER = { failed: 0, not_run: 1, not_evaluated: 2, passed: 3 };

interface ResultProps {
  results: RuleResult[];
  outlines: RuleOutline[];
  /** Returns the URL of a rule's anomaly list. */
  getRuleHref?: ((rule: string) => string) | undefined;
}

function Result({ result: { status, severity } }: { result: RuleResult }) {
  if (status === "failed") return <Badge variant={severity} />;
  if (status === "not_run") return <Badge variant="not_run" />;
  return status === "passed" ? (
    <Badge variant="pass" label="Passed" />
  ) : (
    <Badge variant="not_run" label="Not evaluated" />
  );
}

export function RuleResults({ results, outlines, getRuleHref }: ResultProps) {
  const descriptions = new Map(outlines.map(({ id, description }) => [id, description]));
  const sorted = results.toSorted((a, b) => STATUS_ORDER[a.status] - STATUS_ORDER[b.status] || b.failed - a.failed);
  const failedCount = results.filter(({ status }) => status === "failed").length;
  return (
    <Card
      title="Results by rule"
      aside={`${formatNumber(failedCount)} of ${formatCount(results.length, "rule")} found something`}
    >
      <Table
        name="Results by rule"
        kind="stacks"
        headers={["Rule", "Result", "Failed#", "Passed#", "Skipped#", "Share that failed"]}
      >
        {sorted.map((result) => {
          const { id, failed, passed, skipped, reason } = result;
          const description = descriptions.get(id) ?? id;
          return (
            <tr>
              <td class="main">
                {getRuleHref && result.findings > 0 ? <a href={getRuleHref(id)}>{description}</a> : description}
                <small>{[id, reason].filter(Boolean).join(" · ")}</small>
                {describeCauses(result).map((sentence) => (
                  <small class="cause">{sentence}</small>
                ))}
              </td>
              <td>
                <Result result={result} />
              </td>
              {Object.entries({ failed, passed, skipped }).map(([unit, count]) => (
                <td class="number" data-unit={unit}>
                  {formatNumber(count)}
                </td>
              ))}
              <td class={`share is-${result.severity}`}>
                <Bar share={failed && failed / (failed + passed)} />
              </td>
            </tr>
          );
        })}
      </Table>
    </Card>
  );
}
