// Reports the current state of the rows of anomalies that a run did not find again.

import { MAX_MEMBERS } from "../../../model/finding.ts";
import { DATA } from "../../../model/outline.ts";
import type { InspectedAnomaly, InspectionRequest } from "../../../model/run-result.ts";
import type { Row } from "../../backends/query-backend.ts";
import type { Program } from "../../compile/program.ts";
import { POINTER } from "../../compile/sql/frame.ts";
import { buildRowIdentity, getTableKey } from "../../compile/sql/identity.ts";
import type { View } from "../../compile/sql/view.ts";
import type { RuleProgram } from "../../compile/table-program.ts";
import type { CheckJob } from "../../job.ts";
import { findRows, type RowSearch, type SearchContext } from "./rows.ts";
import { buildOmissions, buildRuleProbe, omitsArray, type ReadColumn, type RuleProbe } from "./rule-probe.ts";

type Identity = Pick<RowSearch, "identity" | "prefix" | "fields">;

interface InspectedRule {
  program: RuleProgram;
  probe: RuleProbe;
  /** The identity of a row or, for a rule about items, of the item's record. Absent if the scan does not store it. */
  row: Identity | undefined;
  group: Identity | undefined;
}

export interface InspectionPlan {
  rules: Map<string, InspectedRule>;
  isPartial: boolean;
}

function getRowIdentity(view: View): Identity {
  const data = view.views.getView(DATA);
  const identity = data.memoize("row identity", () => buildRowIdentity(data));
  return { identity: view === data ? identity : view.joinRecordValue(identity), prefix: "", fields: getTableKey(data) };
}

function getGroupIdentity({ view, rule: { check }, compiledCheck }: RuleProgram): Identity | undefined {
  if (!compiledCheck.group) return undefined;
  const fields = "by" in check ? check.by : "from" in check ? check.from : "fields" in check ? check.fields : [];
  return { identity: compiledCheck.group, prefix: "group", fields: view.table.role === "data" ? fields : [] };
}

function buildPlan({ tables, views }: Program, isPartial: boolean, detailedRules: Set<string> | "all"): InspectionPlan {
  const data = views.getView(DATA);
  const rules = new Map<string, InspectedRule>();
  for (const { view, words, wordValues } of tables) {
    const columns = new Set<string>();
    for (const [wordIndex, programs] of words.entries()) {
      for (const [index, program] of programs.entries()) {
        const includesValues = detailedRules === "all" || detailedRules.has(program.rule.id) || view !== data;
        const word = wordValues[wordIndex] as string;
        const probe = buildRuleProbe(program, { word, index, isPartial, includesValues });
        const group = getGroupIdentity(program);
        // Without a key, a row's identity takes every column, which is too much to keep in every run.
        const row =
          getTableKey(data).length > 0 || (includesValues && !group) || view !== data
            ? getRowIdentity(view)
            : undefined;
        rules.set(program.rule.id, { program, probe, row, group });
        for (const column of [probe.columns, probe.valueColumns, row?.identity ?? [], group?.identity ?? []].flat()) {
          columns.add(column);
        }
      }
    }
    if (view !== data)
      for (const field of getTableKey(data)) columns.add(view.cell(field).value).add(view.cell(field).text);
    // Selecting a column is what makes the scan keep it.
    view.frame.select([...columns]);
  }
  return { rules, isPartial };
}

const smallRunPlans = new WeakMap<Program, Map<boolean, InspectionPlan>>();

/**
 * Call it before the data is loaded, unless the backend `isInMemory`: there each query scans only what it reads, so
 * every detail is available at no cost to other queries.
 */
export function planInspection(job: CheckJob, program: Program, isInMemory: boolean): InspectionPlan {
  const isPartial = job.coverage === "partial";
  const detailedRules = job.inspection?.detailedRules;
  if (!isInMemory) return buildPlan(program, isPartial, detailedRules === "all" ? "all" : new Set(detailedRules));
  const plans = smallRunPlans.getOrInsertComputed(program, () => new Map());
  return plans.getOrInsertComputed(isPartial, () => buildPlan(program, isPartial, "all"));
}

interface Target {
  request: InspectionRequest;
  rule: InspectedRule;
  subjects: string[];
  result: InspectedAnomaly;
}

export type InspectionContext = SearchContext & { unmetColumns: string[] };

/** Runs one query for all of `targets`, and returns a function that gives the rows of one. */
async function searchTargets(
  targets: Target[],
  search: Identity & { view: View },
  columns: string[],
  context: SearchContext,
): Promise<(target: Target) => ReadColumn[]> {
  const indexes = new Map(Array.from(new Set(columns), (column, index) => [column, index]));
  const subjects = new Set(targets.flatMap((target) => target.subjects));
  const cells = targets.flatMap(({ request }) => request.cells);
  const rows = await findRows({ ...search, subjects, cells }, [...indexes.keys()], context);
  const createReader =
    (row: Row): ReadColumn =>
    (sql) =>
      row[indexes.get(sql) ?? -1];
  return (target) => target.subjects.flatMap((subject) => rows.get(subject) ?? []).map(createReader);
}

const getRules = (targets: Target[]): InspectedRule[] => [...new Set(targets.map(({ rule }) => rule))];

async function inspectDataRows(targets: Target[], search: Identity & { view: View }, context: InspectionContext) {
  // A group can have any number of rows, and without their values few are distinct.
  const getColumns = ({ probe }: InspectedRule) => [...probe.columns, ...(search.prefix ? [] : probe.valueColumns)];
  const getRows = await searchTargets(targets, search, getRules(targets).flatMap(getColumns), context);
  for (const target of targets) {
    target.result.rows.push(...getRows(target).map((read) => target.rule.probe.parseRow(read, context.unmetColumns)));
  }
}

async function inspectItems(targets: Target[], view: View, isPartial: boolean, context: InspectionContext) {
  const data = view.views.getView(DATA);
  const itemIdentity = buildRowIdentity(view);
  const columns = getRules(targets).flatMap(({ probe, group }) =>
    [probe.columns, probe.valueColumns, group?.identity ?? []].flat(),
  );
  const getItems = await searchTargets(
    targets,
    { ...getRowIdentity(view), view },
    [itemIdentity, POINTER, ...columns],
    context,
  );
  const omissions = isPartial ? buildOmissions(data) : "''";
  const getRecords = await searchTargets(targets, { ...getRowIdentity(data), view: data }, [omissions], context);
  for (const target of targets) {
    const { request, rule, result } = target;
    const records = getRecords(target);
    result.isArrayOmitted = records.some((read) => omitsArray(view, read(omissions), view.table.name));
    const items = getItems(target).map((read) => ({
      row: rule.probe.parseRow(read, context.unmetColumns),
      subject: context.hashSubject(rule.group ? `group${read(rule.group.identity)}` : String(read(itemIdentity))),
    }));
    const ownItems = items.filter(({ subject }) => subject === request.subject);
    // When every item has left a group, the record's other items are the evidence.
    const evidence =
      ownItems.length === 0 && rule.group ? items.filter(({ row }) => row.outcome !== "not_passed") : ownItems;
    result.rows = evidence.map(({ row }) => row);
    // An item with no key is identified by its index, which changes when the array is reordered.
    if (getTableKey(view).length === 0 && !rule.group) {
      result.failingSiblings = items.filter(({ row }) => row.outcome === "not_passed").map(({ row }) => row.values);
    }
  }
}

/** Returns a result for each of `requests`, in order. */
export async function inspectAnomalies(
  { rules, isPartial }: InspectionPlan,
  requests: InspectionRequest[],
  context: InspectionContext,
): Promise<InspectedAnomaly[]> {
  const searches = new Map<string, { search: Identity & { view: View }; targets: Target[] }>();
  const results = requests.map((request) => {
    const result: InspectedAnomaly = { rows: [] };
    const rule = rules.get(request.rule);
    if (!rule) return result;
    const { view } = rule.program;
    const addSearch = (identity: Identity, subjects: string[]): void => {
      const key = `${view.table.name} ${identity.prefix} ${identity.identity}`;
      const { targets } = searches.getOrInsertComputed(key, () => ({ search: { ...identity, view }, targets: [] }));
      targets.push({ request, rule, subjects, result });
    };
    const memberCount = request.rowSubjects?.length ?? 0;
    if (rule.row && (memberCount > 0 || !rule.group)) addSearch(rule.row, request.rowSubjects ?? [request.subject]);
    const listsAllMembers = memberCount > 0 && memberCount < MAX_MEMBERS;
    if (rule.group && view.table.role === "data" && !listsAllMembers) addSearch(rule.group, [request.subject]);
    return result;
  });
  for (const { search, targets } of searches.values()) {
    if (search.view.table.role === "nested") await inspectItems(targets, search.view, isPartial, context);
    else await inspectDataRows(targets, search, context);
  }
  return results;
}
