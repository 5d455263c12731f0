// Builds the read of an incremental run or a recheck: the rows to request from the source, and the rules to skip.

import { isComparable } from "../../anomalies/row-resolution.ts";
import { getIdSubject, type RunTargets } from "../../anomalies/targeted-resolution.ts";
import { findConnector } from "../../connectors/registry.ts";
import type { Cells } from "../../model/finding.ts";
import { PERIOD_MS } from "../../model/monitor.ts";
import type { RowFilter, RowSelection, ValueMatch } from "../../model/row-filter.ts";
import type { Input } from "../../model/table.ts";
import { getRuleGroupings, type RuleGrouping } from "../../rules/incremental.ts";
import type { Field, Plan, TablePlan } from "../../rules/plan.ts";
import type { Anomaly } from "../anomalies/history.ts";

export interface TargetedRead extends Pick<RunTargets, "subjectsByRule"> {
  rowFilter: RowFilter;
  /** By rule id, why the rule is not run. */
  skippedRules: Record<string, string>;
}

export const isDatabaseInput = (input: Input): boolean =>
  input.kind === "reference" && findConnector(input.connectionUrl)?.kind === "database";

const getField = (plan: Plan, index: number) => plan.fields[index] as Field & { origin: { cell: number } };
const getCellIndexes = (plan: Plan, fields: number[]) => fields.map((index) => getField(plan, index).origin.cell);

/** A filter that selects every row. `normalizedColumns` comes from the measurements of the previous read. */
export function buildRowFilter(plan: Plan, normalizedColumns: number[] = []): RowFilter {
  const { key, parseOptions } = plan.tables[0] as TablePlan;
  const groupFields = [...getRuleGroupings(plan).values()].flat().flatMap(({ fields }) => fields);
  const columns = [...new Set([...key, ...groupFields])].map((fieldIndex) => {
    const { origin, type, missing } = getField(plan, fieldIndex);
    const isNormalized = normalizedColumns.includes(origin.cell);
    return { index: origin.cell, type, hasMissingMarkers: missing.length > 0, isNormalized };
  });
  const timeColumn = plan.timeField === null ? undefined : getField(plan, plan.timeField).origin.cell;
  return {
    columns,
    time: timeColumn === undefined ? undefined : { column: timeColumn, timezone: parseOptions.timezone },
  };
}

/** Returns undefined if a cell is absent, masked or truncated. */
function readTuple(plan: Plan, fields: number[], cells: Cells): (string | null)[] | undefined {
  const tuple = fields.map((index) => cells[getField(plan, index).label]);
  return tuple.every(isComparable) ? (tuple as (string | null)[]) : undefined;
}

export interface ReadTargets {
  anomalies: Pick<Anomaly, "id" | "rule" | "members" | "count">[];
  /** The rules to evaluate. It must include those of `anomalies`. */
  groupingsByRule: Map<string, RuleGrouping[]>;
  skipReason: string;
  since?: string;
  normalizedColumns: number[] | undefined;
}

/** Returns undefined if the stored cells of an anomaly do not identify all of its rows. */
export function buildTargetedRead(plan: Plan, targets: ReadTargets): TargetedRead | undefined {
  const { anomalies, groupingsByRule, skipReason, since, normalizedColumns } = targets;
  const { key } = plan.tables[0] as TablePlan;
  const keys: ValueMatch = { columns: getCellIndexes(plan, key), tuples: [] };
  const values: ValueMatch[] = [];
  const subjectsByRule = new Map<string, Set<string>>();
  for (const { id, rule, members, count } of anomalies) {
    if (members.length === 0) return undefined;
    for (const member of members) {
      const tuple = readTuple(plan, key, member.key);
      if (!tuple) return undefined;
      keys.tuples.push(tuple);
    }
    // A large group lists only some of its rows, so the others are requested by the value that they share.
    for (const { fields } of count > members.length ? (groupingsByRule.get(rule) ?? []) : []) {
      const tuples = members.map((member) => readTuple(plan, fields, { ...member.values, ...member.key }));
      if (!tuples.every((tuple) => tuple !== undefined)) return undefined;
      values.push({ columns: getCellIndexes(plan, fields), tuples });
    }
    subjectsByRule.getOrInsertComputed(rule, () => new Set()).add(getIdSubject(id));
  }
  const groupings = [...new Set([...groupingsByRule.values()].flat())].map(({ fields, matchesMissing }) => ({
    columns: getCellIndexes(plan, fields),
    matchesMissing,
  }));
  // A monitor observes the source's row count, or else whole periods, the first of which may begin before `since`.
  const period = since && plan.monitor?.settings.period;
  const selection: RowSelection = {
    ...{ keys, values, groupings },
    since: period ? new Date(Date.parse(since) - PERIOD_MS[period]).toISOString() : since,
    requiresRowCount: values.length > 0 || (!!since && period === null),
  };
  const skippedRules = plan.rules.filter(({ id }) => !groupingsByRule.has(id)).map(({ id }) => [id, skipReason]);
  return {
    rowFilter: { ...buildRowFilter(plan, normalizedColumns), selection },
    skippedRules: Object.fromEntries(skippedRules),
    subjectsByRule,
  };
}

/** Returns a copy of `plan` whose data table has `changes`. */
export function changeDataTable(plan: Plan, changes: Partial<TablePlan>): Plan {
  return { ...plan, tables: plan.tables.with(0, { ...(plan.tables[0] as TablePlan), ...changes }) };
}

/** Without `targetedRead`, the returned plan reads every row, and measures the source for a checkpoint. */
export function applyTargetedRead(plan: Plan, data: Input, targetedRead: TargetedRead | undefined): Plan {
  const { read } = plan.tables[0] as TablePlan;
  const filteredRead = isDatabaseInput(data)
    ? { ...read, rowFilter: targetedRead?.rowFilter ?? buildRowFilter(plan) }
    : read;
  if (!targetedRead) return changeDataTable(plan, { read: filteredRead });
  return {
    ...changeDataTable(plan, { read: filteredRead, allowEmpty: true }),
    skippedRules: targetedRead.skippedRules,
    // A recheck is no observation.
    monitor: targetedRead.rowFilter.selection?.since ? plan.monitor : undefined,
  };
}
