// Counts the rows of each table and file that a full run read, and the values of each column.

import { DATA } from "../../../model/outline.ts";
import type { Volume } from "../../../model/volume.ts";
import { fetchAllRows, type QueryBackend } from "../../backends/query-backend.ts";
import { buildRowIdentity, getTableKey } from "../../compile/sql/identity.ts";
import { buildIfSql } from "../../compile/sql/sql-builder.ts";
import type { View, Views } from "../../compile/sql/view.ts";
import type { LoadedTable } from "../../resolve/table-loader.ts";
import { buildIsMissing, buildScopeState, getOwnFields, INSIDE_SCOPE } from "./columns.ts";
import { hashScope } from "./definitions.ts";

const countsKeys = (view: View): boolean =>
  view.table.role === "data" && getTableKey(view).length > 0 && !view.views.plan.outline.keyIsUnique;

/** Returns the row count, the row count within `where`, each column's count of values, and last any count of keys. */
export function buildVolumeColumns(view: View): string[] {
  const isInScope = view.table.role === "data" ? `${buildScopeState(view)} = ${INSIDE_SCOPE}` : "true";
  const tests = [isInScope, ...getOwnFields(view).map((field) => `NOT ${buildIsMissing(view, field)}`)];
  const keyCounts = countsKeys(view)
    ? [`count(DISTINCT ${view.memoize("row identity", () => buildRowIdentity(view))})`]
    : [];
  return ["count(*)", ...tests.map((test) => `count(${buildIfSql(test, "1")})`), ...keyCounts];
}

export const buildVolumeQuery = (view: View): string =>
  view.memoize("volume query", () => view.frame.select(buildVolumeColumns(view)));

/**
 * A lookup is left out: it changes only when someone publishes it, which is a change of the rule. `dataCounts` is the
 * result of the data's query, if it is already known.
 */
export async function measureVolume(
  views: Views,
  backend: QueryBackend,
  tables: readonly LoadedTable[],
  dataCounts?: number[],
): Promise<Volume> {
  const volume: Volume & Required<Omit<Volume, "rule" | "uniqueKey">> = {
    rows: {},
    scope: {},
    table: {},
    file: {},
    column: {},
  };
  for (const { name, rowRanges, isLookup } of tables) {
    if (isLookup) continue;
    const view = views.getView(name);
    const { label, where, role } = view.table;
    const [counts = []] =
      name === DATA && dataCounts ? [dataCounts] : await fetchAllRows(backend, buildVolumeQuery(view));
    const [rowCount = 0, scopeCount = 0, ...valueCounts] = counts.map(Number);
    if (name === DATA) volume.rows[DATA] = rowCount;
    else volume.table[label] = rowCount;
    if (countsKeys(view) && valueCounts.at(-1) === rowCount) volume.uniqueKey = views.plan.outline.key;
    if (name === DATA && where) volume.scope[`${DATA}\t${hashScope(views.plan)}`] = scopeCount;
    for (const [index, field] of getOwnFields(view).entries()) {
      volume.column[views.field(field).label] = valueCounts[index] as number;
    }
    for (const { file, rowCount } of role === "nested" ? [] : rowRanges) {
      if (file !== undefined) volume.file[`${file}\t${name}`] = rowCount;
    }
  }
  return volume;
}
