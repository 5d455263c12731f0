import { ReadableStream } from "node:stream/web";
import { SHEET_MEDIA_TYPES } from "../../formats/sheets/sheet.ts";
import { formatCount } from "../../lib/format.ts";
import { getResolutionLabel } from "../../model/resolution-labels.ts";
import { hasRole } from "../../services/access.ts";
import { countAnomalies } from "../../services/anomalies/counts.ts";
import { exportAnomalies } from "../../services/anomalies/export.ts";
import { type Anomaly, listAnomalies } from "../../services/anomalies/history.ts";
import { listIncidents } from "../../services/anomalies/incidents.ts";
import { buildConsolePath, pages } from "../../services/links.ts";
import { Badge, EmptyState, Heading, Pager, Table, Time } from "../components/blocks.tsx";
import { CellList, Text } from "../components/cells.tsx";
import { Filters, StatusTabs, sumStatusCounts } from "../components/filters.tsx";
import { IncidentNotices, MAX_LISTED_INCIDENTS } from "../components/incidents.tsx";
import { AnomalyCheckbox, BulkForm, type Draft, type Resubmission } from "../components/triage-forms.tsx";
import { formatAnomalyCount } from "../format.ts";
import { renderPage } from "../layout.tsx";
import { loadOwnerNames, type OwnerNames } from "../reference-data.ts";
import { type ConsoleApp, type ConsoleContext, getQueryFields } from "../request.ts";
import { type AnomalySelection, parseAnomalySelection } from "../selection.ts";

const PAGE_SIZE = 50;

interface RowOptions {
  owners: OwnerNames;
  canTriage: boolean;
  draft: Draft;
}

function Row({ anomaly, owners, canTriage, draft }: RowOptions & { anomaly: Anomaly }) {
  const { id, status, snoozedUntil, count } = anomaly;
  return (
    <tr>
      {canTriage && (
        <td class="tick">{status !== "resolved" && <AnomalyCheckbox anomaly={anomaly} draft={draft} />}</td>
      )}
      <td class="main">
        <a id={`about-${id}`} href={pages.anomaly(id)}>
          <Text text={anomaly.message} limit={240} />
        </a>
        <small>
          <CellList cells={anomaly.key} />
          {count > 1 && <span class="pair">{formatCount(count, "row")}</span>}
          <span class="pair faint">{anomaly.ruleset}</span>
        </small>
      </td>
      <td>
        <Badge variant={status} />
        {anomaly.resolution && <small>{getResolutionLabel(anomaly.resolution, anomaly)}</small>}
        {snoozedUntil && (
          <small>
            until <Time value={snoozedUntil} dateOnly />
          </small>
        )}
      </td>
      <td>
        <Badge variant={anomaly.severity} />
      </td>
      <td>{owners.getName(anomaly.owner)}</td>
      <td>
        <Time value={anomaly.firstSeenAt} dateOnly />
      </td>
    </tr>
  );
}

function AnomalyTable({ items, ...rowOptions }: RowOptions & { items: Anomaly[] }) {
  const selectAllCheckbox = (
    <input type="checkbox" data-ticks-all autocomplete="off" aria-label="Tick all on this page" hidden />
  );
  const headers = ["Anomaly", "Status", "Severity", "Owner", "First seen"];
  return (
    <Table name="Anomalies" kind="stacks" headers={rowOptions.canTriage ? [selectAllCheckbox, ...headers] : headers}>
      {items.map((anomaly) => (
        <Row anomaly={anomaly} {...rowOptions} />
      ))}
    </Table>
  );
}

export async function renderAnomalyList(
  c: ConsoleContext,
  selection: AnomalySelection,
  { draft = {}, alert, status }: Resubmission = {},
) {
  const { context, principal } = c.var;
  const { filter, fields, order, cursor } = selection;
  const [{ items, nextCursor, listedAt }, counts, rules, owners, incidents] = await Promise.all([
    listAnomalies(context, principal, filter, { limit: PAGE_SIZE, order, cursor }),
    selection.isCountable
      ? countAnomalies(context, principal, { ...filter, status: undefined }, ["status"])
      : undefined,
    countAnomalies(context, principal, {}, ["ruleset", "rule"]),
    loadOwnerNames(c),
    filter.incident && listIncidents(context, principal, { id: filter.incident }, { limit: MAX_LISTED_INCIDENTS }),
  ]);
  const total = counts && sumStatusCounts(counts, filter.status);
  const canTriage = hasRole(principal, "triage") && items.some(({ status }) => status !== "resolved");
  const table = <AnomalyTable items={items} owners={owners} canTriage={canTriage} draft={draft} />;
  const emptyState = (
    <EmptyState title={Object.keys(fields).length > 0 ? "No anomalies match" : "Nothing is waiting for a fix"}>
      {fields.key
        ? "A record is found by its whole id or code. It may also be under another status."
        : "Anomalies appear here when a run finds rows that break a rule."}
    </EmptyState>
  );
  const everyMatch =
    nextCursor || cursor
      ? `All ${total === undefined ? "anomalies" : formatAnomalyCount(total)} that match`
      : undefined;
  const list = canTriage ? (
    <BulkForm back={pages.anomalies(fields)} listedAt={listedAt} draft={draft} everyMatch={everyMatch}>
      {table}
    </BulkForm>
  ) : (
    table
  );
  const content = (
    <>
      <Heading title="Anomalies" lead="Correct the record where it is kept. The next check closes its anomaly.">
        {items.length > 0 && (
          <a class="button" href={buildConsolePath("/anomalies.xlsx", { ...fields, cursor: undefined })}>
            Download for Excel
          </a>
        )}
      </Heading>
      {alert}
      {!canTriage && draft.note && (
        <blockquote class="notice" dir="auto">
          Your note: {draft.note}
        </blockquote>
      )}
      {incidents && <IncidentNotices incidents={incidents.items} />}
      <StatusTabs selection={selection} counts={counts} />
      <section class="card">
        <Filters selection={selection} owners={owners} rules={rules} />
        {items.length > 0 ? list : emptyState}
        <Pager path="/anomalies" fields={fields} nextCursor={nextCursor} />
      </section>
    </>
  );
  return renderPage(c, "Anomalies", content, status);
}

export function registerAnomalyListPages(app: ConsoleApp): void {
  app.get("/anomalies", (c) => renderAnomalyList(c, parseAnomalySelection(getQueryFields(c))));

  app.get("/anomalies.xlsx", async (c) => {
    const bytes = await exportAnomalies(
      c.var.context,
      c.var.principal,
      parseAnomalySelection(getQueryFields(c)).filter,
      "xlsx",
    );
    return c.body(ReadableStream.from(bytes), 200, {
      "content-type": SHEET_MEDIA_TYPES.xlsx,
      "content-disposition": 'attachment; filename="anomalies.xlsx"',
    });
  });
}
