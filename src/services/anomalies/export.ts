import { hideForeignEvidence } from "../../anomalies/member-access.ts";
import { writeCsv } from "../../formats/csv/write.ts";
import { writeNdjson } from "../../formats/json/write.ts";
import type { Cell, Sheet, SheetFormat } from "../../formats/sheets/sheet.ts";
import { writeXlsx } from "../../formats/xlsx/write.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import type { Cells } from "../../model/finding.ts";
import { getResolutionLabel } from "../../model/resolution-labels.ts";
import { usesDirectIndex } from "../../store/anomalies/conditions.ts";
import { selectAnomalies, selectMatchingIds, selectRuleTotals } from "../../store/anomalies/history.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { MAX_PAGE_SIZE } from "../paging.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";
import { type Anomaly, loadAnomalyPage, toAnomaly } from "./history.ts";

/** No transaction stays open between batches, so a slow client blocks nothing. */
async function* readMatchingBatches(context: Context, filter: AnomalyFilter): AsyncGenerator<Anomaly[]> {
  if (usesDirectIndex(filter)) {
    // Each page of such a filter would sort all that it matches again.
    for (const ids of splitIntoBatches(await selectMatchingIds(context.store, filter), MAX_PAGE_SIZE)) {
      const rows = await selectAnomalies(context.store, ids);
      yield rows.map((row) => hideForeignEvidence(toAnomaly(row), filter.evidenceOwners));
    }
    return;
  }
  let cursor: string | undefined;
  do {
    const page = await loadAnomalyPage(context, filter, { limit: MAX_PAGE_SIZE, cursor });
    yield page.items;
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
}

const formatCells = (cells: Cells = {}) =>
  Object.entries(cells)
    .map(([name, value]) => `${name}=${value ?? ""}`)
    .join("; ");

const formatUtcTime = (time: Date) => time.toISOString().slice(0, 16).replace("T", " ");

const CSV_COLUMNS = [
  ...["id", "ruleset", "dataset", "partition", "rule", "severity", "status", "owner", "key", "values", "message"],
  ...["suggestion", "rows", "count", "cost", "firstSeenAt", "lastSeenAt", "snoozedUntil", "resolvedAt", "link"],
  "resolution",
] as (keyof Anomaly)[];

export function toCsvCell(value: Anomaly[keyof Anomaly]): Cell {
  if (value instanceof Date) return value.toISOString();
  if (Array.isArray(value)) return value.join(" ");
  if (value && typeof value === "object") return formatCells(value);
  return typeof value === "boolean" ? String(value) : (value ?? null);
}

/** A row for each member, so that a group shows all its keys. The data's columns are those of the first batch. */
async function buildRuleSheet(name: string, batches: AsyncGenerator<Anomaly[]>): Promise<Sheet> {
  const first: Anomaly[] = (await batches.next()).value ?? [];
  const names = new Set(first.flatMap(({ key, values }) => Object.keys({ ...key, ...values })));
  const buildRows = (anomaly: Anomaly): Cell[][] =>
    (anomaly.members.length > 0 ? anomaly.members : [{ ...anomaly, line: null }]).map(({ key, values, line }) => {
      const cells = new Map(Object.entries({ ...key, ...values }));
      const others = formatCells(Object.fromEntries([...cells].filter(([column]) => !names.has(column))));
      return [
        ...[...names].map((column) => cells.get(column) ?? null),
        others ? `${anomaly.message} (${others})` : anomaly.message,
        formatCells(anomaly.suggestion) || null,
        ...[formatUtcTime(anomaly.firstSeenAt), anomaly.status, anomaly.severity, anomaly.owner, anomaly.dataset],
        ...[anomaly.partition, line, anomaly.count, anomaly.link ?? null, anomaly.id],
        anomaly.resolution && getResolutionLabel(anomaly.resolution, anomaly),
      ];
    });
  async function* rows() {
    yield first.flatMap(buildRows);
    for await (const batch of batches) yield batch.flatMap(buildRows);
  }
  const metadataColumns = [
    "First seen (UTC)",
    "Status",
    "Severity",
    "Owner",
    "Dataset",
    "Partition",
    "Line",
    "Rows",
    "Link",
    "Anomaly",
    "Resolution",
  ];
  return { name, columns: [...names, "Message", "Suggestion", ...metadataColumns], batches: rows() };
}

async function* buildSheets(context: Context, filter: AnomalyFilter): AsyncGenerator<Sheet> {
  const ruleTotals = await selectRuleTotals(context.store, filter);
  yield {
    name: "Summary",
    columns: ["Ruleset", "Rule", "Description", "Anomalies", "Cost", "Oldest (UTC)"],
    batches: [
      ruleTotals.map((totals) => [
        totals.ruleset,
        totals.rule,
        totals.description,
        totals.count,
        totals.cost,
        formatUtcTime(totals.oldest),
      ]),
    ],
  };
  for (const { ruleset, rule } of ruleTotals) {
    yield await buildRuleSheet(rule, readMatchingBatches(context, { ...filter, ruleset: [ruleset], rule: [rule] }));
  }
}

/** Authorisation errors are thrown before it returns. The bytes are generated as the caller reads them. */
export async function exportAnomalies(
  context: Context,
  principal: Principal,
  requestedFilter: AnomalyFilter,
  format: SheetFormat,
): Promise<AsyncGenerator<Uint8Array>> {
  const filter = await authorizeAnomalyFilter(context, principal, "read", requestedFilter);
  if (format === "xlsx") return writeXlsx(buildSheets(context, filter));
  const batches = readMatchingBatches(context, filter);
  if (format === "ndjson") return writeNdjson(batches);
  async function* rows() {
    for await (const batch of batches)
      yield batch.map((anomaly) => CSV_COLUMNS.map((name) => toCsvCell(anomaly[name])));
  }
  return writeCsv({ columns: CSV_COLUMNS, batches: rows() });
}
