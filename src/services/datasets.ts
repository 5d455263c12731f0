import { z } from "zod";
import type { CellFilter } from "../model/anomaly-filter.ts";
import { type DatasetRow, selectDatasets } from "../store/dataset-list.ts";
import type { Principal } from "./access.ts";
import { authorizeAnomalyFilter } from "./anomalies/authorize.ts";
import type { Context } from "./context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "./paging.ts";

function toDataset({ counts, lastRun, ...row }: DatasetRow, principal: Principal) {
  const { open = 0, acknowledged = 0, snoozed = 0, accepted = 0 } = counts ?? {};
  return {
    ...row,
    // A run's verdict and size describe every owner's rows.
    lastRun: principal.owners ? null : lastRun,
    ...{ outstanding: open + acknowledged + snoozed, open, acknowledged, snoozed, accepted },
  };
}

/** A dataset has one item for each ruleset that checks it. */
export async function listDatasets(
  context: Context,
  principal: Principal,
  requestedFilter: Pick<CellFilter, "ruleset" | "dataset" | "owner" | "below">,
  { limit, cursor }: PageRequest,
): Promise<Page<ReturnType<typeof toDataset>>> {
  const filter = await authorizeAnomalyFilter(context, principal, "read", requestedFilter);
  const text = z.string().regex(/^[^\0]*$/);
  const after = decodeCursor(cursor, z.tuple([text, text]));
  const rows = await selectDatasets(context.store, filter, { after, limit: limit + 1 });
  const { items, nextCursor } = buildPage(rows, limit, ({ name, ruleset }) => [name, ruleset]);
  return { items: items.map((row) => toDataset(row, principal)), nextCursor };
}
