// Finds calendar patterns that are too rare to fit, such as month ends, by comparing with earlier days like this one.
import { median } from "simple-statistics";
import type { Observation, RangeFactor, Sample } from "../model/monitor.ts";
import { DAY_MS, getDayNumber, getHour, getMonthPositions } from "./calendar.ts";

/** How far an earlier observation was from the level around it. */
export interface Departure {
  /** On the fit scale. */
  offset: number;
  /** In standard deviations. */
  score: number;
}

export interface Recurrence {
  /** The offsets from an ordinary day that the sample may have. Zero is among them unless a pattern is established. */
  offsets: number[];
  factor: RangeFactor;
}

const POSSIBLE_SCORE = 1.5;
const CERTAIN_SCORE = 3;
const QUARTER_DAYS = 92;

type Example = Departure & Pick<Observation, "localTime" | "status">;

/** The median offset of the examples that depart clearly in one direction, if at least two do. */
function findRepeatedOffset(examples: Example[]): number | undefined {
  const repeated = [1, -1]
    .map((sign) => examples.filter(({ score }) => sign * score > CERTAIN_SCORE))
    .find(({ length }) => length >= 2);
  return repeated && median(repeated.map(({ offset }) => offset));
}

/** One increase is enough to be allowed for. A decrease must have repeated, because a failed load looks like one. */
function assessEdge(examples: Example[], edges: string[]): { offsets: number[]; isEstablished: boolean } {
  const offset = findRepeatedOffset(examples);
  if (offset === undefined) {
    const typical =
      examples.length >= 3 ? examples.toSorted((left, right) => left.score - right.score).slice(1, 2) : examples;
    const offsets = typical.filter(({ score }) => score > POSSIBLE_SCORE).map((example) => example.offset);
    return { offsets, isEstablished: false };
  }
  // A rise on last business days says nothing about a month that ends on a Sunday.
  const isEstablished =
    examples.every(({ score }) => Math.abs(score) > POSSIBLE_SCORE) &&
    examples.some(({ localTime }) => String(getMonthPositions(localTime).edges) === String(edges));
  return { offsets: [offset], isEstablished };
}

/** `measureDeparture` takes an index into `history`. `isYoung` is true until the weekday effects can be fitted. */
export function findRecurrence(
  history: Observation[],
  sample: Sample,
  measureDeparture: (index: number) => Departure | undefined,
  { isIntraday, isYoung }: { isIntraday: boolean; isYoung: boolean },
): Recurrence {
  const today = getDayNumber(sample.localTime);
  const listDepartures = (
    limit: number,
    maxDays: number,
    isAlike: (localTime: number, index: number) => boolean,
  ): Example[] => {
    const departures: Example[] = [];
    for (let index = history.length - 1; index >= 0 && departures.length < limit; index -= 1) {
      const { localTime, status } = history[index] as Observation;
      if (sample.localTime - localTime > maxDays * DAY_MS) break;
      if (status === "holiday" || getDayNumber(localTime) === today) continue;
      if ((isIntraday && getHour(localTime) !== getHour(sample.localTime)) || !isAlike(localTime, index)) continue;
      const departure = measureDeparture(index);
      if (departure) departures.push({ ...departure, localTime, status });
    }
    return departures;
  };

  const { edges, middle, isQuarterEnd } = getMonthPositions(sample.localTime);
  const edgeResults = edges.map((edge) => {
    const isAtEdge = (localTime: number) => getMonthPositions(localTime).edges.includes(edge);
    const { offsets, isEstablished } = assessEdge(listDepartures(3, QUARTER_DAYS + 5, isAtEdge), edges);
    const quarterly = isQuarterEnd
      ? listDepartures(1, QUARTER_DAYS + 5, (time) => isAtEdge(time) && getMonthPositions(time).isQuarterEnd)
      : [];
    offsets.push(...quarterly.filter(({ score }) => score > CERTAIN_SCORE).map(({ offset }) => offset));
    return { offsets, isEstablished };
  });
  const edgeOffsets = edgeResults.flatMap(({ offsets }) => offsets);

  const isInOutage = (index: number): boolean =>
    [2, 1, 0].some((before) => [0, 1, 2].every((step) => history[index - before + step]?.status === "outlier"));
  const listCycle = (days: number) =>
    listDepartures(2, 2 * days + 1, (time, index) => (today - getDayNumber(time)) % days === 0 && !isInOutage(index));
  const weekly = listCycle(7);
  const monthly = middle ? listDepartures(3, QUARTER_DAYS + 1, (time) => new Date(time).getUTCDate() === middle) : [];
  const repeatedOffsets = [weekly, listCycle(14), monthly].flatMap((examples) => findRepeatedOffset(examples) ?? []);
  if (isYoung) repeatedOffsets.push(...weekly.filter(({ status }) => status !== "outlier").map(({ offset }) => offset));

  return {
    offsets: [
      ...(edgeResults.some(({ isEstablished }) => isEstablished) ? [] : [0]),
      ...edgeOffsets,
      ...repeatedOffsets,
    ],
    factor: edgeOffsets.length > 0 ? "month_end" : isYoung ? "weekday" : "recurring",
  };
}
