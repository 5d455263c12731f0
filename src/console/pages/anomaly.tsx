import type { Child } from "hono/jsx";
import { formatCount, formatNumber } from "../../lib/format.ts";
import type { EventType } from "../../model/anomaly.ts";
import { isMonitorRule } from "../../model/monitor.ts";
import { getResolutionLabel } from "../../model/resolution-labels.ts";
import { hasRole } from "../../services/access.ts";
import { listAssignees } from "../../services/anomalies/assignees.ts";
import {
  type Anomaly,
  type AnomalyEvent,
  type AnomalyWithEvents,
  getAnomaly,
} from "../../services/anomalies/history.ts";
import { pages } from "../../services/links.ts";
import { listMonitorSeries } from "../../services/monitors/read.ts";
import { recheckAnomaly } from "../../services/recheck.ts";
import { Badge, Card, DescriptionList, Heading, Table, Time } from "../components/blocks.tsx";
import { CellList, Text, Value } from "../components/cells.tsx";
import { MonitorCharts } from "../components/monitor-chart.tsx";
import { type Resubmission, TriageForm } from "../components/triage-forms.tsx";
import { redirectWithNotice } from "../cookies.ts";
import { statusDescriptions } from "../format.ts";
import { canViewRuns, renderPage } from "../layout.tsx";
import { buildDocumentPath } from "../paths.ts";
import { loadOwnerNames, type OwnerNames } from "../reference-data.ts";
import type { ConsoleApp, ConsoleContext } from "../request.ts";

const MAX_CHARTS = 4;

const getFirstSentence = (text: string): string => text.split(/(?<=\.) (?=[A-Z])/)[0] as string;

const reasonDescriptions: Record<string, string> = {
  rows_gained: "more rows are affected",
  rows_lost: "fewer rows are affected",
  values_changed: "the values are different, and still break the rule",
  severity_changed: "the rule has another severity",
  rule_snoozed: "the whole rule is snoozed",
};

function describeEvent({ type, actor, owner, snoozedUntil }: AnomalyEvent, owners: OwnerNames): Child {
  const actorName = <bdi>{actor}</bdi>;
  const descriptions: Record<EventType, Child> = {
    opened: "First found",
    changed: "Changed",
    rerouted: `Passed to ${owners.getName(owner)}`,
    resolved: "Resolved",
    reopened: "Found again",
    acknowledged: [actorName, " acknowledged it"],
    snoozed: [actorName, " snoozed it", snoozedUntil && [" until ", <Time value={snoozedUntil} />]],
    snooze_ended: "The snooze ended",
    accepted: [actorName, " accepted the value as right"],
    assigned: [actorName, ` assigned it to ${owners.getName(owner)}`],
    commented: [actorName, " added a note"],
    undone: [actorName, " undid the last step"],
  };
  return descriptions[type];
}

export function Timeline({
  anomaly,
  events,
  owners,
  hasRunLinks,
}: {
  anomaly: Anomaly;
  events: AnomalyEvent[];
  owners: OwnerNames;
  hasRunLinks: boolean;
}) {
  return (
    <ol class="timeline">
      {events.map((event) => (
        <li class={`is-${event.status}`}>
          <p>
            {describeEvent(event, owners)}
            {event.type === "resolved"
              ? `: ${getResolutionLabel(event.reason, anomaly)}`
              : event.reason && `: ${reasonDescriptions[event.reason] ?? event.reason}`}
          </p>
          <small>
            <Time value={event.at} />
            {hasRunLinks && event.runId && [" · ", <a href={pages.run(event.runId)}>the run</a>]}
          </small>
          {event.note && <blockquote dir="auto">{event.note}</blockquote>}
        </li>
      ))}
    </ol>
  );
}

function Rows({ anomaly }: { anomaly: Anomaly }) {
  const { members, columns, position } = anomaly;
  const rows = members.map((member) => ({
    ...member,
    cells: new Map(Object.entries({ ...member.key, ...member.values })),
  }));
  const columnNames = [...new Set(rows.flatMap(({ cells }) => [...cells.keys()]))];
  return (
    <Table name="Affected rows" kind="sheet" headers={["Line", ...columnNames.map((name) => <bdi>{name}</bdi>)]}>
      {rows.map(({ line, file, pointer, cells }, index) => (
        <tr>
          <th scope="row">{[file, line, pointer].filter(Boolean).join(" ")}</th>
          {columnNames.map((name) => (
            <td class={columns.includes(name) ? `wrong is-${anomaly.severity}` : undefined}>
              <Value text={cells.get(name)} position={index === 0 && name === columns[0] ? position : undefined} />
            </td>
          ))}
        </tr>
      ))}
    </Table>
  );
}

function Evidence({ anomaly }: { anomaly: Anomaly }) {
  const { members, count, suggestion, link } = anomaly;
  const cells = { ...anomaly.key, ...anomaly.values };
  const facts = {
    "The rule": anomaly.description,
    About: members.length === 0 && Object.keys(cells).length > 0 && <CellList cells={cells} />,
    Suggestion: suggestion && Object.keys(suggestion).length > 0 && <CellList cells={suggestion} />,
  };
  const rowCountLabel =
    count > members.length ? `The first ${members.length} of ${formatCount(count, "row")}` : formatCount(count, "row");
  return (
    <Card title="What was found" aside={count > 1 && members.length > 0 && rowCountLabel}>
      <DescriptionList facts={facts} />
      {members.length > 0 && <Rows anomaly={anomaly} />}
      {link && /^https?:\/\//i.test(link) && (
        <p>
          <a class="button" href={link} rel="noreferrer">
            Open the record
          </a>
        </p>
      )}
    </Card>
  );
}

export async function renderAnomaly(
  c: ConsoleContext,
  anomaly: AnomalyWithEvents,
  { draft = {}, alert, status: httpStatus }: Resubmission = {},
) {
  const { context, principal } = c.var;
  const owners = await loadOwnerNames(c);
  const assignees = hasRole(principal, "triage") ? await listAssignees(context, principal) : undefined;
  const { ruleset, rule, status, snoozedUntil, resolvedAt, cost } = anomaly;
  const facts = {
    Owner: owners.getName(anomaly.owner),
    Severity: <Badge variant={anomaly.severity} />,
    "First seen": <Time value={anomaly.firstSeenAt} />,
    "Last seen": <Time value={anomaly.lastSeenAt} />,
    Resolved: resolvedAt && <Time value={resolvedAt} />,
    Ruleset: <a href={buildDocumentPath({ kind: "ruleset", id: ruleset })}>{ruleset}</a>,
    Rule: <a href={pages.anomalies({ ruleset, rule })}>{rule}</a>,
    Dataset: anomaly.dataset,
    Partition: anomaly.partition,
    Cost: cost && formatNumber(cost),
  };
  const statusDescription = anomaly.resolution
    ? getResolutionLabel(anomaly.resolution, anomaly)
    : statusDescriptions[status];
  const statusText = snoozedUntil ? ["Set aside until ", <Time value={snoozedUntil} />] : statusDescription;
  const series =
    isMonitorRule(rule) &&
    (await listMonitorSeries(context, principal, { anomaly: anomaly.id }, { limit: MAX_CHARTS }));
  const content = (
    <>
      <Heading
        title={<Text text={series ? getFirstSentence(anomaly.message) : anomaly.message} />}
        lead={[<Badge variant={status} />, " ", statusText]}
        back={["Anomalies", pages.anomalies()]}
      />
      {alert}
      <div class="detail">
        {series ? (
          <div class="charts">
            <Card title="What was found">
              <p>
                <Text text={anomaly.message} limit={anomaly.message.length} />
              </p>
            </Card>
            <MonitorCharts items={series.items} />
          </div>
        ) : (
          <Evidence anomaly={anomaly} />
        )}
        <div class="side">
          {assignees && (
            <Card title="What happens next">
              <TriageForm
                anomaly={anomaly}
                assignees={assignees.map(({ id, name }) => [id, name])}
                actorId={principal.id}
                now={context.clock.now()}
                draft={draft}
              />
            </Card>
          )}
          {assignees && status !== "resolved" && (
            <Card title="Fixed it?">
              <form class="buttons" method="post" action={`${pages.anomaly(anomaly.id)}/recheck`}>
                <button type="submit">Recheck</button>
              </form>
            </Card>
          )}
          <Card title="Details">
            <DescriptionList facts={facts} />
          </Card>
        </div>
        <Card title="Timeline">
          <Timeline anomaly={anomaly} events={anomaly.events} owners={owners} hasRunLinks={canViewRuns(principal)} />
        </Card>
      </div>
    </>
  );
  // The browser stores the title in its history, so the title contains no cell value.
  return renderPage(c, `Anomaly in ${ruleset}`, content, httpStatus);
}

export function registerAnomalyPages(app: ConsoleApp): void {
  app.get("/anomalies/:id", async (c) =>
    renderAnomaly(c, await getAnomaly(c.var.context, c.var.principal, c.req.param("id"))),
  );
  app.post("/anomalies/:id/recheck", async (c) => {
    const { id, recheck } = await recheckAnomaly(c.var.context, c.var.principal, c.req.param("id"));
    return redirectWithNotice(c, pages.anomaly(id), recheck.detail);
  });
}
