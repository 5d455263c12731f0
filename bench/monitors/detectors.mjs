// Each detector takes daily `{time, count}` and returns whether it alerts on each day.
import { mean, sampleStandardDeviation } from "simple-statistics";
import { getFalseAlarmRate } from "../../src/monitors/budget.ts";
import { appendSample } from "../../src/monitors/series.ts";

export function detectWithAssay(days, holidays = []) {
  const falseAlarmRate = getFalseAlarmRate("medium", { isVolume: true, seriesCount: 1 });
  const options = { metric: "row_count", falseAlarmRate, holidays, isSnapshot: true };
  let observations = [];
  return days.map(({ time, count }) => {
    observations = appendSample(
      observations.slice(-120),
      { time, localTime: time, value: count, sampleSize: count },
      options,
    );
    return observations.at(-1).status === "outlier";
  });
}

/** Elementary's method: three standard deviations from the mean of 14 earlier days. */
const createZScoreDetector = (stepDays, includesTestedDay) => (days) =>
  days.map(({ count }, index) => {
    const steps = Array.from(
      { length: 14 + Number(includesTestedDay) },
      (_, step) => step + Number(!includesTestedDay),
    );
    const counts = steps.flatMap((step) => days[index - step * stepDays]?.count ?? []);
    return counts.length >= 3 && Math.abs(count - mean(counts)) > 3 * sampleStandardDeviation(counts);
  });

export const Z_SCORE_DETECTORS = {
  "14 days": createZScoreDetector(1, false),
  "14 days and the tested one": createZScoreDetector(1, true),
  "14 weeks": createZScoreDetector(7, false),
  "14 weeks and the tested one": createZScoreDetector(7, true),
};
