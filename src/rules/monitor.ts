// Compiles a ruleset's `monitor`: the fields that it measures, and the rules under which it raises alerts.

import { quoteIdentifier } from "../lib/quote.ts";
import { MONITOR_RULES, type MonitorSettings } from "../model/monitor.ts";
import { DATA } from "../model/outline.ts";
import type { Catalog } from "./catalog.ts";
import { type DiagnosticContext, RulesetError } from "./diagnostics.ts";
import type { Expression } from "./expressions/expression.ts";
import type { RuleText } from "./headings.ts";
import type { MonitorPlan } from "./plan.ts";
import type { RuleList, RuleSettings } from "./rule-list.ts";
import type { MonitorSource } from "./schema.ts";
import { compileExpression } from "./scope.ts";
import { describeValueType, isTime } from "./value-type.ts";

const RULE_TEXTS: Record<keyof typeof MONITOR_RULES, RuleText> = {
  schema: { description: "The source has the same columns as before.", heading: "The source's columns have changed" },
  volume: { description: "The row count is within its learned range.", heading: "The number of rows is unusual" },
  freshness: { description: "The newest row is as recent as usual.", heading: "The data is older than usual" },
  columns: { description: "Each column's values are much as before.", heading: "A column's values are unusual" },
  segments: { description: "Each segment's rows are much as before.", heading: "One part of the data is unusual" },
};

function resolveMonitoredField(catalog: Catalog, name: string, isShown: boolean): number {
  const index = catalog.resolveField(DATA, name);
  const field = catalog.getField(index);
  if (isShown && field.sensitive)
    throw new RulesetError(`A monitor stores and shows the values of "${name}", so it cannot be sensitive.`, name);
  field.expected ||= !field.declared;
  return index;
}

/** A column that declares no type is parsed as a timestamp, which also accepts a date. */
function formatTimeExpression(catalog: Catalog, index: number): string {
  const { name, type, untyped } = catalog.getField(index);
  if (untyped) return `TRY_CAST(${quoteIdentifier(name)} AS timestamp)`;
  if (isTime(type)) return quoteIdentifier(name);
  throw new RulesetError(`Expected a date or timestamp column, but "${name}" is ${describeValueType(type)}.`, name);
}

/** The start of a row's period, in local hours or days since the epoch. */
function compilePeriod(catalog: Catalog, index: number, period: MonitorSettings["period"]): Promise<Expression> {
  const time = formatTimeExpression(catalog, index);
  if (period === "hour" && catalog.getField(index).type.name === "date")
    throw new RulesetError("A period of an hour needs an event_time of the type timestamp.");
  const days = `(CAST(${period === "week" ? `date_trunc('week', ${time})` : time} AS date) - DATE '1970-01-01')`;
  return compileExpression(catalog, DATA, period === "hour" ? `${days} * 24 + hour(${time})` : days);
}

function listHolidays(holidays: MonitorSource["holidays"] = []): string[] {
  const dates = Array.isArray(holidays) ? holidays : Object.values(holidays).flat();
  for (const date of dates) {
    const fullDate = /^\d\d-\d\d$/.test(date) ? `2000-${date}` : date;
    if (!/^\d{4}-\d\d-\d\d$/.test(fullDate) || !new Date(fullDate).toJSON()?.startsWith(fullDate))
      throw new RulesetError(`"${date}" is not a day. Write 2026-04-03, or 12-25 for every year.`, date);
  }
  return dates;
}

interface MonitorInputs {
  source: MonitorSource;
  /** The fields of the declared columns. */
  declaredFields: number[];
  /** The ruleset's `time_column`. */
  timeColumn: string | undefined;
  /** The defaults of its rules. */
  settings: RuleSettings;
}

export async function compileMonitor(
  list: RuleList,
  { source, declaredFields, timeColumn, settings }: MonitorInputs,
  context: DiagnosticContext,
): Promise<MonitorPlan> {
  const { catalog } = list;
  const resolveFields = async (key: "by" | "columns" | "event_time") =>
    context
      .at(key)
      .attempt(() => [source[key] ?? []].flat().map((name) => resolveMonitoredField(catalog, name, key !== "columns")));
  const by = (await resolveFields("by")) ?? [];
  const fields = source.columns ? ((await resolveFields("columns")) ?? []) : declaredFields;
  const [eventField] = (await resolveFields("event_time")) ?? [];
  if (source.period && !source.event_time) context.at("period").report("A period needs an event_time.", { key: true });
  const period = source.period ?? "day";
  const periodStart = await context
    .at("event_time")
    .attempt(() => (eventField === undefined ? undefined : compilePeriod(catalog, eventField, period)));

  const statedTimeField = eventField ?? (timeColumn === undefined ? undefined : catalog.resolveField(DATA, timeColumn));
  const timeFields =
    statedTimeField === undefined ? fields.filter((index) => isTime(catalog.getField(index).type)) : [statedTimeField];
  const times: MonitorPlan["times"] = [];
  for (const field of timeFields) {
    const value = await context.attempt(() => compileExpression(catalog, DATA, formatTimeExpression(catalog, field)));
    if (value) times.push({ field, value });
  }

  const isApplicable = { freshness: times.length > 0, columns: fields.length > 0, segments: by.length > 0 };
  const ruleSettings = { ...settings, cost: null, severity: source.severity ?? "warning" };
  for (const [name, id] of Object.entries(MONITOR_RULES) as [keyof typeof MONITOR_RULES, string][]) {
    if (isApplicable[name as keyof typeof isApplicable] === false) continue;
    if (list.outlines.has(id)) context.report(`The id "${id}" is that of a built-in rule.`);
    list.addOutline(id, "monitor", RULE_TEXTS[name], { ...ruleSettings, owner: source.owner ?? settings.owner });
  }
  return {
    ...{ fields, by, times, periodStart },
    settings: {
      period: periodStart ? period : null,
      sensitivity: source.sensitivity ?? "medium",
      holidays: (await context.at("holidays").attempt(() => listHolidays(source.holidays))) ?? [],
      timezone: catalog.getTable(DATA).plan.parseOptions.timezone,
    },
  };
}
