// Which columns of which tables and files the active rulesets mark sensitive.

import { getLocation, type Location, mayOverlap } from "../../connectors/location.ts";
import { foldName } from "../../lib/fold-name.ts";
import { DATA } from "../../model/outline.ts";
import type { SourceReference } from "../../model/table.ts";
import { type ColumnMark, listMarks } from "../../rules/column-marks.ts";
import type { Plan } from "../../rules/plan.ts";
import { findDerivedOutputs, findSourceColumns, traceQuery } from "../../rules/query-lineage.ts";
import { hasSensitiveColumns } from "../../rules/sensitivity.ts";
import { backfillRunInputs, selectRunInputs, selectScheduleDefinitions } from "../../store/sensitivity.ts";
import type { Context } from "../context.ts";
import { getActivePlans } from "../library/active-plans.ts";
import { getCached } from "../query-cache.ts";
import { generalizeParameters, listOwnReferences, type References } from "./references.ts";

export interface SourceMark extends ColumnMark {
  /** The ruleset that marks it. */
  ruleset: string;
}

export interface MarkedSource {
  location: Location;
  marks: SourceMark[];
}

/** One way in which a ruleset is known to read its tables. */
interface Binding {
  ruleset: string;
  references: References;
  mapping?: Record<string, string> | undefined;
}

export async function getSensitivePlans(context: Context): Promise<Map<string, Plan>> {
  const plans = [...(await getActivePlans(context))];
  return new Map(plans.flatMap(([id, plan]) => (plan && hasSensitiveColumns(plan) ? [[id, plan] as const] : [])));
}

/** A mapping that moves a sensitive column away says nothing reliable about the column that it puts there. */
function omitSwaps(mapping: Record<string, string>): Record<string, string> {
  const movedNames = Object.keys(mapping).map(foldName);
  return Object.fromEntries(Object.entries(mapping).filter(([, name]) => !movedNames.includes(foldName(name))));
}

/** A ruleset's own sources, its schedules', and for a table that it gives no source, those of its tracked runs. */
async function listBindings({ store }: Context, plans: Map<string, Plan>): Promise<Binding[]> {
  const ids = [...plans.keys()];
  const getOwn = (id: string): References => listOwnReferences(plans.get(id) as Plan);
  await backfillRunInputs(store);
  const scheduled = (await selectScheduleDefinitions(store, ids)).map(({ definition }) => {
    const { ruleset, source, tables, mapping } = definition;
    return { ruleset, references: { ...getOwn(ruleset), ...tables, ...(source && { [DATA]: source }) }, mapping };
  });
  const tracked = (await selectRunInputs(store, ids, false))
    .filter(({ isTracked }) => isTracked)
    .map(({ ruleset, sources, mapping }) => {
      const references = Object.entries(sources).filter(([table]) => !Object.hasOwn(getOwn(ruleset), table));
      return { ruleset, references: Object.fromEntries(references), mapping: omitSwaps(mapping) };
    });
  const bindings = [...ids.map((ruleset) => ({ ruleset, references: getOwn(ruleset) })), ...scheduled, ...tracked];
  return [...new Map(bindings.map((binding) => [JSON.stringify(binding), binding])).values()];
}

async function loadMarkedSources(context: Context): Promise<MarkedSource[]> {
  const { connections } = context.config;
  const plans = await getSensitivePlans(context);
  if (plans.size === 0) return [];
  const sources: MarkedSource[] = [];
  for (const { ruleset, references, mapping } of await listBindings(context, plans)) {
    for (const [table, reference] of Object.entries(references)) {
      const { connection, query, format, charset } = reference;
      const overrides = { format, charset, mapping: table === DATA ? mapping : undefined };
      const marks = listMarks(plans.get(ruleset) as Plan, table, overrides).map((mark) => ({ ...mark, ruleset }));
      if (marks.length === 0) continue;
      if (query === undefined) {
        sources.push({ location: getLocation(generalizeParameters(reference, "*"), connections), marks });
        continue;
      }
      const lineage = await traceQuery(query);
      const traced = marks.map((mark) => ({
        ...mark,
        names: mark.names?.flatMap((name) => findSourceColumns(lineage, name)) ?? null,
      }));
      for (const name of lineage.tables)
        sources.push({ location: getLocation({ connection, table: name }, connections), marks: traced });
    }
  }
  return sources;
}

export const getMarkedSources = (context: Context): Promise<MarkedSource[]> =>
  getCached(context, "marked sources", () => loadMarkedSources(context));

/** The marks on whatever `reference` reads. Of a query, they name its outputs. */
export async function findSourceMarks(context: Context, reference: SourceReference): Promise<SourceMark[]> {
  const sources = await getMarkedSources(context);
  const findMarks = (named: SourceReference): SourceMark[] => {
    const location = getLocation(named, context.config.connections);
    return sources.flatMap((source) => (mayOverlap(source.location, location) ? source.marks : []));
  };
  const { connection, query } = reference;
  if (query === undefined || sources.length === 0) return findMarks(reference);
  const lineage = await traceQuery(query);
  return lineage.tables
    .flatMap((table) => findMarks({ connection, table }))
    .map((mark) => {
      const outputs = mark.names?.map((name) => findDerivedOutputs(lineage, name)) ?? [null];
      return { ...mark, names: outputs.includes(null) ? null : (outputs.flat() as string[]) };
    });
}
