// Describes series, values and alerts for people who have never seen a rule.
import { formatCount, formatNumber } from "../lib/format.ts";
import type {
  ExpectedRange,
  MetricKey,
  MetricName,
  MonitorSettings,
  Observation,
  RangeFactor,
} from "../model/monitor.ts";
import { type Alert, type Deviation, getLatestOutlier } from "./alerts.ts";
import { getWeekday } from "./calendar.ts";

const MAX_LISTED_ITEMS = 3;
const WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

function formatAge(seconds: number): string {
  const [unit, unitSeconds] = seconds >= 172_800 ? ["day", 86_400] : seconds >= 3600 ? ["hour", 3600] : ["minute", 60];
  return formatCount(Math.round((10 * seconds) / unitSeconds) / 10, unit);
}

export function formatMetricValue(metric: MetricName, value: number): string {
  if (metric === "freshness") return formatAge(value);
  if (metric.endsWith("_ratio")) return `${formatNumber(Math.round(1000 * value) / 10)}%`;
  return Math.abs(value) < 1 ? String(Number(value.toPrecision(3))) : formatNumber(value);
}

export function formatRange(metric: MetricName, { low, high }: Pick<ExpectedRange, "low" | "high">): string {
  const [lowText, highText] = [low, high].map((bound) => formatMetricValue(metric, bound));
  if (low === high) return lowText as string;
  return low === 0 && metric !== "mean" ? `at most ${highText}` : `${lowText} to ${highText}`;
}

/** A noun phrase without its article, such as `share of rows with no email`. */
export function describeSeries({ metric, column, segment, category }: MetricKey): string {
  const name = {
    schema: "number of columns",
    row_count: "row count",
    freshness: `age of the newest ${column}`,
    missing_ratio: `share of rows with no ${column}`,
    category_ratio: `share of rows whose ${column} is "${category}"`,
    mean: `average ${column}`,
    spread: `spread of ${column}`,
    distinct_count: `number of different ${column} values`,
  }[metric];
  const conditions = Object.entries(segment ?? {}).map(
    ([label, value]) => `${label} is ${value === null ? "missing" : `"${value}"`}`,
  );
  return conditions.length > 0 ? `${name} where ${conditions.join(" and ")}` : name;
}

function joinItems(items: string[]): string {
  const otherCount = items.length - MAX_LISTED_ITEMS;
  const listed = otherCount > 1 ? [...items.slice(0, MAX_LISTED_ITEMS), `${formatNumber(otherCount)} more`] : items;
  return new Intl.ListFormat("en-GB").format(listed);
}

function describeSchemaChange({ columnTypes: current = {}, range }: Observation): string {
  const previous = range?.columnTypes ?? {};
  const changes = [...new Set([...Object.keys(previous), ...Object.keys(current)])].flatMap((name) => {
    if (!Object.hasOwn(current, name)) return `"${name}" was removed`;
    if (!Object.hasOwn(previous, name)) return `"${name}" was added`;
    const [before, after] = [previous[name], current[name]];
    return before && after && before !== after ? `"${name}" changed from ${before} to ${after}` : [];
  });
  return `The source's columns have changed: ${joinItems(changes)}.`;
}

/** Says what a range was learned from. */
export function describeBasis({ localTime, range }: Observation, period: MonitorSettings["period"]): string {
  const { historyCount, factors } = range as ExpectedRange;
  const factorTexts: Record<RangeFactor, string> = {
    growth: "the rows that are usually added",
    weekday: `the usual ${WEEKDAYS[getWeekday(localTime)]}`,
    hour: "the time of day",
    trend: "the trend",
    month_end: "the turn of the month",
    recurring: "a recurring pattern",
    new_level: "a recent change of level",
  };
  const allowance =
    factors.length > 0 ? `, allowing for ${joinItems(factors.map((factor) => factorTexts[factor]))}` : "";
  return `${formatCount(historyCount, `earlier ${period ?? "run"}`)}${allowance}`;
}

function formatPeriod(localTime: number, period: MonitorSettings["period"]): string {
  const [date, time] = new Date(localTime).toISOString().split("T") as [string, string];
  if (period === "week") return `in the week of ${date}`;
  return period === "hour" ? `on ${date} from ${time.slice(0, 5)}` : `on ${date}`;
}

function describeDeviation(deviation: Deviation, period: MonitorSettings["period"]): string {
  const { key, isPeriodic } = deviation;
  const outlier = getLatestOutlier(deviation);
  const { value, localTime, range } = outlier;
  if (key.metric === "schema") return describeSchemaChange(outlier);
  const subject = `The ${describeSeries(key)} ${isPeriodic ? `${formatPeriod(localTime, period)} was` : "is"}`;
  return `${subject} ${formatMetricValue(key.metric, value)}, where ${formatRange(key.metric, range as ExpectedRange)} was expected.`;
}

export function describeAlert({ deviations: [lead, ...others] }: Alert, period: MonitorSettings["period"]): string {
  const basis = describeBasis(getLatestOutlier(lead), lead.isPeriodic ? period : null);
  const isImplied = ({ key }: Deviation): boolean => lead.key.metric === "row_count" && key.metric === "distinct_count";
  const described = others.filter((deviation) => !isImplied(deviation)).slice(0, MAX_LISTED_ITEMS);
  const otherCount = others.length - described.length;
  return [
    describeDeviation(lead, period),
    lead.key.metric !== "schema" && `That range is learned from ${basis}.`,
    ...described.map((deviation) => describeDeviation(deviation, period)),
    otherCount > 0 && `${formatCount(otherCount, "more metric")} moved with it.`,
  ]
    .filter(Boolean)
    .join(" ");
}
