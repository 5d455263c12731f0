import { AssayError } from "../../lib/errors.ts";
import { addUtcDays, type CellFilter, DAY_MS, formatUtcDay } from "../../model/anomaly-filter.ts";
import {
  type ActivityTotals,
  type DailyActivity,
  type Grouping,
  type LiveTotals,
  selectActivityTotals,
  selectDailyActivity,
  selectLiveTotals,
} from "../../store/anomalies/metrics.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { authorizeAnomalyFilter } from "./authorize.ts";

export const groupings = ["rule", "owner", "ruleset", "dataset", "partition", "severity"] as const satisfies Grouping[];

const DEFAULT_PERIOD_DAYS = 30;
const MAX_DAYS = 3660;
const MAX_DAILY_ITEMS = 100_000;

/** Both are inclusive days in UTC, as `YYYY-MM-DD`. */
export interface Period {
  from?: string | undefined;
  to?: string | undefined;
}

function resolvePeriod({ clock }: Context, period: Period): { from: string; to: string } {
  const to = period.to ?? formatUtcDay(clock.now());
  const from = period.from ?? formatUtcDay(addUtcDays(new Date(to), 1 - DEFAULT_PERIOD_DAYS));
  const days = (Date.parse(to) - Date.parse(from)) / DAY_MS + 1;
  if (days >= 1 && days <= MAX_DAYS) return { from, to };
  throw new AssayError(
    "invalid_request",
    `"from" to "to" must span 1 to ${MAX_DAYS} days, but ${from} to ${to} does not.`,
  );
}

type GroupNames = Partial<Record<Grouping, string | null>>;
type GroupedPeriod = Period & { by?: Grouping | Grouping[] | undefined };

/** A rule's id is unique only within its ruleset, so grouping by rule also groups by ruleset. */
const expandGroupings = (by: Grouping | Grouping[]): Grouping[] => [
  ...new Set([by].flat().flatMap((name): Grouping[] => (name === "rule" ? ["ruleset", "rule"] : [name]))),
];

/** Returns the groups in the order of their values. */
function groupRows<Row extends Pick<LiveTotals, "group">>(
  rows: Row[],
  by: Grouping[],
): { names: GroupNames; rows: Row[] }[] {
  return [...Map.groupBy(rows, ({ group }) => JSON.stringify(group))]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, members]) => ({
      names: Object.fromEntries(by.map((name, index) => [name, members[0]?.group[index]])),
      rows: members,
    }));
}

const sumField = <Name extends string>(rows: Record<Name, number>[], name: Name) =>
  rows.reduce((total, row) => total + row[name], 0);

/** Removes the floating-point error that accumulates in a sum of costs. */
const roundCost = (amount: number) => Number(amount.toFixed(6));

function summarizeActivity(flows: ActivityTotals[]) {
  const fixed = sumField(flows, "fixed");
  return {
    new: sumField(flows, "opened"),
    reopened: sumField(flows, "reopened"),
    resolved: sumField(flows, "resolved"),
    meanSecondsToFix: fixed > 0 ? Math.round(sumField(flows, "fixSeconds") / fixed) : null,
  };
}

function summarizeTotals(stock: LiveTotals[], flows: ActivityTotals[], now: Date) {
  const outstandingTotals = stock.filter(({ status }) => status !== "accepted");
  const outstanding = sumField(outstandingTotals, "count");
  const count = (expectedStatus: LiveTotals["status"]) =>
    sumField(
      stock.filter(({ status }) => status === expectedStatus),
      "count",
    );
  const meanFirstSeen = sumField(outstandingTotals, "firstSeenSeconds") / outstanding;
  return {
    outstanding,
    open: count("open"),
    acknowledged: count("acknowledged"),
    snoozed: count("snoozed"),
    accepted: count("accepted"),
    cost: roundCost(sumField(outstandingTotals, "cost")),
    meanAgeSeconds: outstanding > 0 ? Math.floor(now.getTime() / 1000 - meanFirstSeen) : null,
    oldestFirstSeenAt: outstandingTotals.reduce<Date | null>(
      (first, { oldest }) => (first && first < oldest ? first : oldest),
      null,
    ),
    ...summarizeActivity(flows),
  };
}

export type AnomalyMetrics = ReturnType<typeof summarizeTotals>;

/** Returns the current totals and the period's activity, overall and by group, with the most outstanding first. */
export async function getAnomalyMetrics(
  context: Context,
  principal: Principal,
  requestedFilter: CellFilter,
  { by: requestedGroupings = "rule", ...period }: GroupedPeriod = {},
): Promise<{
  from: string;
  to: string;
  total: AnomalyMetrics;
  items: (AnomalyMetrics & GroupNames)[];
}> {
  const filter = await authorizeAnomalyFilter(context, principal, "read", requestedFilter);
  const { from, to } = resolvePeriod(context, period);
  const by = expandGroupings(requestedGroupings);
  const [stock, flows] = await Promise.all([
    selectLiveTotals(context.store, filter, by),
    selectActivityTotals(context.store, filter, by, from, to),
  ]);
  const now = context.clock.now();
  const items = groupRows([...stock, ...flows], by).map(({ names, rows }) => ({
    ...names,
    ...summarizeTotals(
      rows.filter((row) => "status" in row),
      rows.filter((row) => "opened" in row),
      now,
    ),
  }));
  return {
    from,
    to,
    total: summarizeTotals(stock, flows, now),
    items: items.sort((a, b) => b.outstanding - a.outstanding),
  };
}

export type DayMetrics = ReturnType<typeof summarizeActivity> & { day: string; outstanding: number; cost: number };

/** Works back from what is outstanding now, by the growth of each day since the first of `days`. */
function summarizeDays(rows: DailyActivity[], days: string[]): DayMetrics[] {
  const { present = [], since = [] } = Object.groupBy(rows, ({ day }) => (day === null ? "present" : "since"));
  let outstanding = sumField(present, "growth") - sumField(since, "growth");
  let cost = sumField(present, "costGrowth") - sumField(since, "costGrowth");
  const rowsByDay = Map.groupBy(since, ({ day }) => day);
  return days.map((day) => {
    const dayRows = rowsByDay.get(day) ?? [];
    outstanding += sumField(dayRows, "growth");
    cost += sumField(dayRows, "costGrowth");
    return { day, outstanding, cost: roundCost(cost), ...summarizeActivity(dayRows) };
  });
}

/** Returns a row for every day of the period and every group. `outstanding` and `cost` are those at the day's end. */
export async function getDailyMetrics(
  context: Context,
  principal: Principal,
  requestedFilter: CellFilter,
  { by: requestedGroupings = [], ...period }: GroupedPeriod = {},
): Promise<(DayMetrics & GroupNames)[]> {
  const filter = await authorizeAnomalyFilter(context, principal, "read", requestedFilter);
  const { from, to } = resolvePeriod(context, period);
  const days: string[] = [];
  for (let time = new Date(from); time <= new Date(to); time = addUtcDays(time, 1)) days.push(formatUtcDay(time));
  const by = expandGroupings(requestedGroupings);
  const activity = await selectDailyActivity(context.store, filter, by, from);
  if (by.length === 0) return summarizeDays(activity, days);
  const groups = groupRows(activity, by);
  if (groups.length * days.length > MAX_DAILY_ITEMS) {
    throw new AssayError(
      "invalid_request",
      `${groups.length} groups over ${days.length} days exceed the limit of ${MAX_DAILY_ITEMS} items. Shorten "from" to "to", or add a filter.`,
    );
  }
  return groups
    .flatMap(({ names, rows }) =>
      summarizeDays(rows, days).map(({ day, ...metrics }) => ({ day, ...names, ...metrics })),
    )
    .sort((a, b) => a.day.localeCompare(b.day));
}
