// Divides a dataset's false-alarm budget among its series.
import type { Sensitivity } from "../model/monitor.ts";

/** The probability that an ordinary observation of a whole dataset raises any alert. */
const FALSE_ALARM_RATES: Record<Sensitivity, number> = { low: 0.0001, medium: 0.001, high: 0.02 };
/** The row count has most of the budget, so that more columns do not make a short load harder to see. */
const VOLUME_SHARE = 2 / 3;

export function getFalseAlarmRate(
  sensitivity: Sensitivity,
  { isVolume, seriesCount }: { isVolume: boolean; seriesCount: number },
): number {
  return FALSE_ALARM_RATES[sensitivity] * (isVolume ? VOLUME_SHARE : (1 - VOLUME_SHARE) / seriesCount);
}
