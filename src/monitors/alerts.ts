// Groups the series that are out of range into alerts, so that metrics which moved together are one anomaly.
import {
  formatMetricKey,
  getMonitorRule,
  type MetricKey,
  MONITOR_RULES,
  metricNames,
  type Observation,
} from "../model/monitor.ts";

export interface Deviation {
  key: MetricKey;
  /** Oldest first, and never empty. */
  outliers: Observation[];
  isPeriodic: boolean;
}

export interface Alert {
  rule: string;
  /** The most telling deviation is first, and identifies the alert. */
  deviations: [Deviation, ...Deviation[]];
  /** Changes when the alert is about something that nobody has seen, so that an earlier decision does not cover it. */
  occurrence: unknown[];
}

export const getLatestOutlier = ({ outliers }: Deviation): Observation => outliers.at(-1) as Observation;
export const isDecrease = ({ value, range }: Observation): boolean => value < (range?.expected ?? value);
const getStartTime = ({ outliers }: Deviation): number => (outliers[0] as Observation).time;

/** These change whenever the row count does. */
export const followsRowCount = ({ metric }: MetricKey): boolean =>
  metric === "row_count" || metric === "distinct_count";

/** A segment that is the only one to deviate explains the whole table's deviation, so it comes before it. */
function sortDeviations(deviations: Deviation[]): Deviation[] {
  const getName = ({ key }: Deviation): string => `${key.metric} ${key.column}`;
  const segmentsByName = Map.groupBy(
    deviations.filter(({ key }) => key.segment),
    getName,
  );
  const getRank = (deviation: Deviation): number => {
    const { key } = deviation;
    if (getMonitorRule(key) === MONITOR_RULES.volume) return -3;
    if (key.metric === "schema") return -2;
    const isOnlySegment = segmentsByName.get(getName(deviation))?.length === 1;
    return 3 * metricNames.indexOf(key.metric) + (key.segment ? (isOnlySegment ? -1 : 1) : 0);
  };
  return deviations.toSorted(
    (left, right) =>
      getRank(left) - getRank(right) || (formatMetricKey(left.key) < formatMetricKey(right.key) ? -1 : 1),
  );
}

/** A load that stopped shows in the row count at once, and in the age of the newest row some time later. */
const isConsequence = (lead: Deviation, { key }: Deviation): boolean =>
  lead.key.metric === "row_count" &&
  (followsRowCount(key) || key.metric === "freshness") &&
  (!lead.key.segment || JSON.stringify(lead.key.segment) === JSON.stringify(key.segment));

export function groupDeviations(deviations: Deviation[]): Alert[] {
  const groups: Alert["deviations"][] = [];
  for (const deviation of sortDeviations(deviations)) {
    const isRelated = ([lead]: Alert["deviations"]): boolean =>
      isConsequence(lead, deviation) || getStartTime(lead) === getStartTime(deviation);
    const group = groups.find(isRelated);
    if (group) group.push(deviation);
    else groups.push([deviation]);
  }
  return groups.map((group) => {
    const [lead] = group;
    const latest = getLatestOutlier(lead);
    return {
      rule: getMonitorRule(lead.key),
      deviations: group,
      occurrence: [getStartTime(lead), isDecrease(latest), latest.columnTypes],
    };
  });
}
