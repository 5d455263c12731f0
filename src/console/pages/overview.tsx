import { z } from "zod";
import { formatNumber } from "../../lib/format.ts";
import { outstandingStatuses } from "../../model/anomaly.ts";
import { addUtcDays, formatUtcDay } from "../../model/anomaly-filter.ts";
import { hasRole } from "../../services/access.ts";
import { countAnomalies } from "../../services/anomalies/counts.ts";
import { listIncidents } from "../../services/anomalies/incidents.ts";
import {
  type AnomalyMetrics,
  type DayMetrics,
  getAnomalyMetrics,
  getDailyMetrics,
} from "../../services/anomalies/metrics.ts";
import { buildConsolePath, pages } from "../../services/links.ts";
import { listUnrouted } from "../../services/notify/unrouted.ts";
import { listRuns } from "../../services/runs/read.ts";
import { Card, EmptyState, Heading, Tabs, Tile } from "../components/blocks.tsx";
import { Chart, Ranking } from "../components/charts.tsx";
import { IncidentNotices, MAX_LISTED_INCIDENTS } from "../components/incidents.tsx";
import { RunTable } from "../components/runs.tsx";
import { UnroutedNotice } from "../components/unrouted.tsx";
import { formatAnomalyCount, formatDuration, statusDescriptions } from "../format.ts";
import { canViewRuns, renderPage } from "../layout.tsx";
import { loadOwnerNames } from "../reference-data.ts";
import { type ConsoleApp, parseQuery } from "../request.ts";

const PERIODS = ["7", "30", "90", "365"] as const;
const MAX_RANKING_ITEMS = 8;
const LATEST_RUN_COUNT = 5;
const querySchema = z.object({ days: z.enum(PERIODS).default("30") });

function Tiles({ total, days }: { total: AnomalyMetrics; days: string }) {
  const { meanSecondsToFix } = total;
  return (
    <div class="tiles">
      {outstandingStatuses.map((status) => (
        <Tile
          label={{ open: "Open", acknowledged: "Acknowledged", snoozed: "Snoozed" }[status]}
          value={formatNumber(total[status])}
          hint={statusDescriptions[status]}
          href={pages.anomalies({ status })}
        />
      ))}
      <Tile
        label="Resolved"
        value={formatNumber(total.resolved)}
        hint={`In ${days} days${meanSecondsToFix ? `, after ${formatDuration(meanSecondsToFix)} on average` : ""}`}
        href={pages.anomalies({ status: "resolved" })}
      />
    </div>
  );
}

function Trend({ daily }: { daily: DayMetrics[] }) {
  const series = [
    { label: "Outstanding", values: daily.map((day) => day.outstanding) },
    { label: "New or back", values: daily.map((day) => day.new + day.reopened) },
    { label: "Resolved", values: daily.map((day) => day.resolved) },
  ];
  if (series.every(({ values }) => values.every((value) => value === 0))) {
    return (
      <EmptyState title="No anomalies in this period">
        They appear here once a run finds rows that break a rule.
      </EmptyState>
    );
  }
  return <Chart name="Anomalies by day" step="day" times={daily.map(({ day }) => new Date(day))} series={series} />;
}

function RankingCard({ title, items }: { title: string; items: Parameters<typeof Ranking>[0]["items"] }) {
  return (
    <Card
      title={title}
      aside={items.length > MAX_RANKING_ITEMS && `The first ${MAX_RANKING_ITEMS} of ${formatNumber(items.length)}`}
    >
      {items.length > 0 ? (
        <Ranking items={items.slice(0, MAX_RANKING_ITEMS)} />
      ) : (
        <EmptyState title="Nothing is outstanding" />
      )}
    </Card>
  );
}

function formatOutstandingSummary({ outstanding, meanAgeSeconds, cost }: AnomalyMetrics): string {
  if (outstanding === 0) return "Nothing is waiting for a fix.";
  const age = meanAgeSeconds && meanAgeSeconds >= 3600 ? `, for ${formatDuration(meanAgeSeconds)} on average` : "";
  const summary = `${formatAnomalyCount(outstanding)} ${outstanding === 1 ? "is" : "are"} waiting for a fix${age}.`;
  return cost > 0 ? `${summary} The estimated cost is ${formatNumber(cost)}.` : summary;
}

export function registerOverviewPages(app: ConsoleApp): void {
  app.get("/", async (c) => {
    const { context, principal } = c.var;
    if (!hasRole(principal, "read")) return c.redirect(buildConsolePath("/check"));
    const { days } = parseQuery(c, querySchema);
    const period = { from: formatUtcDay(addUtcDays(context.clock.now(), 1 - Number(days))) };
    const [metrics, daily, rules, owners, runs, unrouted, incidents] = await Promise.all([
      getAnomalyMetrics(context, principal, {}, { ...period, by: "owner" }),
      getDailyMetrics(context, principal, {}, period),
      countAnomalies(context, principal, { status: [...outstandingStatuses] }, ["ruleset", "rule"]),
      loadOwnerNames(c),
      canViewRuns(principal) ? listRuns(context, principal, { limit: LATEST_RUN_COUNT }) : undefined,
      listUnrouted(context, principal),
      listIncidents(context, principal, { status: "open" }, { limit: MAX_LISTED_INCIDENTS }),
    ]);
    const byOwner = metrics.items
      .filter(({ outstanding }) => outstanding > 0)
      .map(({ owner = null, outstanding }) => ({
        label: owners.getName(owner),
        count: outstanding,
        href: owner === null ? undefined : pages.anomalies({ owner, below: "false" }),
      }));
    const byRule = rules.map(({ ruleset, rule, description, count }) => ({
      label: [description, <small> · {ruleset}</small>],
      count,
      href: pages.anomalies({ ruleset, rule }),
    }));
    const periods = PERIODS.map((choice) => ({
      label: `${choice} days`,
      href: buildConsolePath("", { days: choice }),
      isCurrent: choice === days,
    }));
    const content = (
      <>
        <Heading title="Overview" lead={formatOutstandingSummary(metrics.total)}>
          <Tabs name="Period" tabs={periods} />
        </Heading>
        <IncidentNotices incidents={incidents.items} />
        <UnroutedNotice cells={unrouted} />
        <Tiles total={metrics.total} days={days} />
        <Card title="Anomalies over time">
          <Trend daily={daily} />
        </Card>
        <div class="halves">
          <RankingCard title="Outstanding by owner" items={byOwner} />
          <RankingCard title="Outstanding by rule" items={byRule} />
        </div>
        {runs && (
          <Card title="Latest runs" aside={<a href={buildConsolePath("/runs")}>All runs</a>}>
            <RunTable runs={runs.items} />
          </Card>
        )}
      </>
    );
    return renderPage(c, "Overview", content);
  });
}
