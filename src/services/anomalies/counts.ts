import { type Count, type CountFilter, type Facets, selectCounts } from "../../store/anomalies/counts.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";

export type { Count };

export async function countAnomalies<By extends keyof Facets>(
  context: Context,
  principal: Principal,
  filter: CountFilter,
  by: By[],
): Promise<Count<By>[]> {
  return selectCounts(context.store, await authorizeAnomalyFilter(context, principal, "read", filter), by);
}
