// Reports which parts of a dataset an application should not rely on, according to the last runs.

import { AssayError } from "../../lib/errors.ts";
import { outstandingStatuses, type Status, WHOLE_SERIES } from "../../model/anomaly.ts";
import { buildAnomalyId } from "../../model/anomaly-identity.ts";
import { type Cells, MASK } from "../../model/finding.ts";
import { KEYS_UNLISTED } from "../../model/key-terms.ts";
import { type Severity, severities } from "../../model/outline.ts";
import { selectMatchingIds, selectRuleTotals } from "../../store/anomalies/history.ts";
import {
  type LastCheck,
  type SeriesCount,
  selectLastChecks,
  selectSeriesCounts,
} from "../../store/anomalies/metrics.ts";
import type { Db } from "../../store/db.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import type { Page, PageRequest } from "../paging.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";
import { loadAnomalyPage } from "./history.ts";
import { type TrustQuery, validateTrustQuery } from "./trust-query.ts";

export interface Trust {
  dataset: string;
  /** Nothing that was asked about has an outstanding anomaly, and nor has the table as a whole. */
  trusted: boolean;
  checks: LastCheck[];
  /** The rules whose anomalies name no rows, or not all of theirs, and so put every row in doubt. */
  wholeTable: string[];
  columns: { name: string; severity: Severity; anomalies: number; rules: string[] }[];
  keys: Page<{ anomaly: string; rule: string; severity: Severity; columns: string[]; keys: Cells[]; count: number }>;
}

const listRules = (counts: { rule: string }[]) => [...new Set(counts.map(({ rule }) => rule))];

function listUntrustedColumns(counts: SeriesCount[]): Trust["columns"] {
  return [...new Set(counts.flatMap(({ columns }) => columns))].sort().map((name) => {
    const columnCounts = counts.filter(({ columns }) => columns.includes(name));
    return {
      name,
      severity: severities.find((worst) => columnCounts.some(({ severity }) => severity === worst)) as Severity,
      anomalies: columnCounts.reduce((total, { count }) => total + count, 0),
      rules: listRules(columnCounts),
    };
  });
}

/** Returns the series whose anomalies name no rows. */
async function findTableWideSeries(db: Db, counts: SeriesCount[], status: Status[]): Promise<SeriesCount[]> {
  const getFloodId = ({ id }: SeriesCount) => buildAnomalyId(id, WHOLE_SERIES);
  const floods = new Set(await selectMatchingIds(db, { id: counts.map(getFloodId), status }));
  return counts.filter(
    (seriesCount) =>
      seriesCount.about === "table" || seriesCount.about === "operation" || floods.has(getFloodId(seriesCount)),
  );
}

export async function getTrust(
  context: Context,
  principal: Principal,
  dataset: string,
  { severity = ["error", "warning"], ...query }: TrustQuery,
  page: PageRequest,
): Promise<Trust> {
  const { store } = context;
  const requestedFilter = { ...query, severity, dataset: [dataset], status: [...outstandingStatuses] };
  const filter = await authorizeAnomalyFilter(context, principal, "read", requestedFilter);
  if (principal.owners) {
    throw new AssayError("forbidden", "A key that is limited to some owners sees too little to tell what to trust.");
  }
  const checks = await selectLastChecks(store, dataset, filter.ruleset);
  if (checks.length === 0) throw new AssayError("not_found", `No run has checked a dataset "${dataset}".`);
  for (const partition of query.partition ?? []) {
    if ((await selectLastChecks(store, dataset, filter.ruleset, partition)).length > 0) continue;
    throw new AssayError("not_found", `No run has checked a partition "${partition}" of "${dataset}".`);
  }
  await validateTrustQuery(
    context,
    dataset,
    query,
    checks.map(({ ruleset }) => ruleset),
  );

  // An anomaly with no column or no partition applies to all of them.
  const allCounts = await selectSeriesCounts(store, { ...filter, column: undefined, partition: undefined });
  const counts = allCounts.filter(
    ({ columns, partition }) =>
      (!query.column || columns.length === 0 || query.column.some((name) => columns.includes(name))) &&
      (!query.partition || partition === null || query.partition.includes(partition)),
  );
  const tableWideSeries = await findTableWideSeries(store, counts, filter.status);
  const series = counts.filter((seriesCount) => !tableWideSeries.includes(seriesCount)).map(({ id }) => id);
  const rowFilter = { series, severity, status: filter.status };
  const { items, nextCursor } = await loadAnomalyPage(context, { ...rowFilter, keyLike: query.key }, page);
  const unlisted = await selectRuleTotals(store, { ...rowFilter, keyLike: [KEYS_UNLISTED] });
  // A masked key could be the one that was asked about.
  const masked = query.key ? await selectRuleTotals(store, { ...rowFilter, keyLike: [MASK] }) : [];
  const wholeTable = listRules([...tableWideSeries, ...unlisted, ...masked]);
  const keys = items.map(({ id, rule, severity, columns, members, count }) => {
    return { anomaly: id, rule, severity, columns, keys: members.map(({ key }) => key), count };
  });
  const trusted = wholeTable.length === 0 && keys.length === 0 && page.cursor === undefined;
  return {
    dataset,
    trusted,
    checks,
    wholeTable,
    columns: listUntrustedColumns(counts),
    keys: { items: keys, nextCursor },
  };
}
