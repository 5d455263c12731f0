import { z } from "zod";
import { formatCount, formatNumber } from "../../lib/format.ts";
import { hasRole } from "../../services/access.ts";
import type { RunAnomaly } from "../../services/anomalies/findings.ts";
import { buildConsolePath, pages } from "../../services/links.ts";
import { cancelRun } from "../../services/runs/cancel.ts";
import type { Run } from "../../services/runs/present.ts";
import { getRun, listFindings, listRuns } from "../../services/runs/read.ts";
import { Badge, Card, DescriptionList, Heading, Pager, Table, Tile, Time } from "../components/blocks.tsx";
import { CellList, Text } from "../components/cells.tsx";
import { Progress } from "../components/progress.tsx";
import { RuleResults } from "../components/results.tsx";
import { DurationTrend, getRunSeconds, isRunInProgress, Outcome } from "../components/runs.tsx";
import { redirectWithNotice } from "../cookies.ts";
import { formatAnomalyCount, formatDuration } from "../format.ts";
import { renderPage } from "../layout.tsx";
import { buildDocumentPath } from "../paths.ts";
import { findOutline } from "../reference-data.ts";
import { type ConsoleApp, getQueryFields, parseQuery } from "../request.ts";

const FINDINGS_PAGE_SIZE = 25;
const TREND_RUN_COUNT = 50;
const querySchema = z.object({ cursor: z.string().optional() });

function Totals({ run }: { run: Run }) {
  const { changes, unreadableRows } = run;
  const unreadable = unreadableRows ? `${formatNumber(unreadableRows)} could not be read` : "";
  return (
    <div class="tiles">
      <Tile label="Rows" value={formatNumber(run.rowCount ?? 0)} hint={unreadable} />
      <Tile label="Findings" value={formatNumber(run.findingCount ?? 0)} />
      {run.options.track && [
        <Tile
          label="New anomalies"
          value={formatNumber(changes.new)}
          hint={`${formatNumber(changes.continuing)} continuing, ${formatNumber(changes.reopened)} back`}
        />,
        <Tile label="Resolved" value={formatNumber(changes.resolved)} />,
      ]}
    </div>
  );
}

function Findings({ items, hasLinks }: { items: RunAnomaly[]; hasLinks: boolean }) {
  return (
    <Table name="Findings" kind="stacks" headers={["Finding", "Severity", "Where"]}>
      {items.map(({ id, message, key, severity, members: [first], count }) => (
        <tr>
          <td class="main">
            {hasLinks ? (
              <a href={pages.anomaly(id)}>
                <Text text={message} />
              </a>
            ) : (
              <Text text={message} />
            )}
            <small>
              <CellList cells={key} />
            </small>
          </td>
          <td>
            <Badge variant={severity} />
          </td>
          <td>
            {first
              ? `Line ${first.line}${count > 1 ? ` and ${formatCount(count - 1, "other")}` : ""}`
              : "The whole table"}
          </td>
        </tr>
      ))}
    </Table>
  );
}

function Details({ run, canRead }: { run: Run; canRead: boolean }) {
  const { ruleset, version, options } = run;
  const seconds = getRunSeconds(run);
  const rulesetLabel = `${ruleset}, version ${version}`;
  const facts = {
    Ruleset: canRead ? (
      <a href={buildDocumentPath({ kind: "ruleset", id: ruleset }, version)}>{rulesetLabel}</a>
    ) : (
      rulesetLabel
    ),
    Dataset: run.dataset,
    Partition: run.partition,
    File: options.fileName && <Text text={options.fileName} />,
    Source: options.source && [options.source.connection, options.source.table ?? options.source.path].join(" "),
    Covers: run.coverage === "full" ? "The whole dataset" : "Part of the dataset",
    Anomalies: !options.track && "Not tracked",
    Started: run.startedAt && <Time value={run.startedAt} />,
    Took: seconds !== undefined && formatDuration(seconds),
    Id: run.id,
  };
  return (
    <Card title="Details">
      <DescriptionList facts={facts} />
    </Card>
  );
}

export function registerRunPages(app: ConsoleApp): void {
  app.get("/runs/:id", async (c) => {
    const { context, principal } = c.var;
    const run = await getRun(context, principal, c.req.param("id"), 0);
    const { id, ruleset, dataset } = run;
    const [findings, outline, history] = await Promise.all([
      listFindings(context, principal, id, { ...parseQuery(c, querySchema), limit: FINDINGS_PAGE_SIZE }),
      findOutline(context, ruleset, run.version, run.uses),
      listRuns(context, principal, { ruleset, dataset, status: "succeeded", limit: TREND_RUN_COUNT }),
    ]);
    const canRead = hasRole(principal, "read");
    const canCancel = hasRole(principal, run.submittedBy === principal.id ? "submit" : "author");
    const hasLinks = canRead && run.options.track;
    const getRuleHref = (rule: string) => pages.anomalies({ ruleset, dataset, rule });
    const content = (
      <>
        <Heading
          title={`Run of ${ruleset}`}
          lead={[<Outcome run={run} />, " ", <Time value={run.createdAt} />]}
          back={["Runs", buildConsolePath("/runs")]}
        />
        {isRunInProgress(run) && <Progress run={run} now={context.clock.now()} canCancel={canCancel} />}
        {run.error && <p class={`notice ${run.status === "failed" ? "bad" : ""}`}>{run.error.message}</p>}
        {run.unrouted > 0 && (
          <p class="notice bad">{`Unrouted: when this run ended, nobody could be notified of ${formatAnomalyCount(run.unrouted)}.`}</p>
        )}
        {run.unverified && <p class="notice">{`Unverified read: ${run.unverified}`}</p>}
        {run.verdict && <Totals run={run} />}
        {run.unresolved.length > 0 && (
          <Card title="Not found again, yet not resolved">
            <ul>
              {run.unresolved.map(({ rule, count, detail }) => (
                <li>{`${formatAnomalyCount(count)} of ${rule}. ${detail}`}</li>
              ))}
            </ul>
          </Card>
        )}
        {run.verdict && (
          <RuleResults
            results={run.rules}
            outlines={outline?.rules ?? []}
            getRuleHref={hasLinks ? getRuleHref : undefined}
          />
        )}
        {findings.items.length > 0 && (
          <Card title="Findings" aside="As they were then">
            <Findings items={findings.items} hasLinks={hasLinks} />
            <Pager path={`/runs/${id}`} fields={getQueryFields(c)} nextCursor={findings.nextCursor} />
          </Card>
        )}
        <DurationTrend runs={history.items} />
        <Details run={run} canRead={canRead} />
      </>
    );
    return renderPage(c, `Run of ${ruleset}`, content);
  });

  app.post("/runs/:id/cancel", async (c) => {
    const { id } = await cancelRun(c.var.context, c.var.principal, c.req.param("id"));
    return redirectWithNotice(c, pages.run(id), "No anomaly was changed.");
  });
}
