// Decides which anomalies continue under a new id after a change of key or a rename.

import { createEventLoopYielder } from "../lib/event-loop.ts";
import { buildAnomalyId } from "../model/anomaly-identity.ts";
import { type CarryOverPlan, getEvictedSubject, type Move, type StoredAnomaly } from "../model/carry-over.ts";
import type { IdentityMatch } from "../model/run-result.ts";

const isLive = ({ status }: StoredAnomaly): boolean => status !== "resolved";
export const hasDecision = (anomaly: StoredAnomaly): boolean =>
  isLive(anomaly) && (anomaly.status !== "open" || anomaly.assigned);

const createPlan = (): CarryOverPlan => ({ remarked: [], replaced: [], evicted: [], carried: [] });

function evictAnomaly(plan: CarryOverPlan, anomaly: StoredAnomaly, salt: string): void {
  plan.evicted.push({ anomaly, series: anomaly.series, subject: getEvictedSubject(anomaly.subject, salt) });
}

/** `occupant` is an anomaly of the same row that already has the new id. It stays unless only the other has a decision. */
function addMove(plan: CarryOverPlan, move: Move, occupant: StoredAnomaly | undefined, runId: string): boolean {
  if (occupant && isLive(occupant)) {
    if (hasDecision(occupant) || !hasDecision(move.anomaly)) return false;
    plan.replaced.push(occupant);
  }
  if (occupant) evictAnomaly(plan, occupant, runId);
  plan.carried.push(move);
  return true;
}

/** Moves the live anomalies of a renamed rule to `series`. `stored` has those that already hold their new ids. */
export function planRename(
  anomalies: StoredAnomaly[],
  series: string,
  stored: Map<string, StoredAnomaly>,
  runId: string,
) {
  const plan = createPlan();
  for (const anomaly of anomalies) {
    const { subject } = anomaly;
    addMove(plan, { anomaly, series, subject }, stored.get(buildAnomalyId(series, subject)), runId);
  }
  return plan;
}

const getPreviousIds = (series: string, { identityId, previousSubjects }: IdentityMatch): string[] =>
  previousSubjects
    .flatMap((subject) => [subject, getEvictedSubject(subject, identityId)])
    .map((subject) => buildAnomalyId(series, subject));

/** The ids of all the anomalies that `planKeyChange` reads. */
export async function listMatchedIds(series: string, matches: IdentityMatch[]): Promise<string[]> {
  const ids = new Set<string>();
  const yieldToEventLoop = createEventLoopYielder();
  for (const match of matches) {
    for (const id of [buildAnomalyId(series, match.subject), ...getPreviousIds(series, match)]) ids.add(id);
    await yieldToEventLoop();
  }
  return [...ids];
}

export interface KeyChange {
  series: string;
  /** All the matches belong to one rule. */
  matches: IdentityMatch[];
  stored: Map<string, StoredAnomaly>;
  /** The labels of the current key. */
  key: string[];
  runId: string;
}

const isSubset = (marks: string[], container: string[]): boolean => marks.every((mark) => container.includes(mark));

/** Two keys can give different rows the same subject, as `id` 7 and `code` 7 do. */
function isOfOtherRow(occupant: StoredAnomaly, matches: IdentityMatch[], key: string[]): boolean {
  const isOfPreviousKey = ({ identityId }: IdentityMatch) =>
    isLive(occupant) ? identityId === occupant.identityId : key.some((label) => !occupant.keyColumns.includes(label));
  const match = matches.find(isOfPreviousKey);
  if (!match || match.previousSubjects.includes(match.subject)) return false;
  return match.hasPreviousKey || !isSubset(match.marks, occupant.marks);
}

/** A finding continues an anomaly when each is the other's only match, and the finding has no value that the anomaly lacks. */
export async function planKeyChange({ series, matches, stored, key, runId }: KeyChange): Promise<CarryOverPlan> {
  const plan = createPlan();
  const yieldToEventLoop = createEventLoopYielder();
  const claimCounts = new Map<string, number>();
  const matchesBySubject = new Map<string, IdentityMatch[]>();
  for (const match of matches) {
    matchesBySubject.getOrInsert(match.subject, []).push(match);
    for (const claim of match.previousSubjects.map((subject) => match.identityId + subject))
      claimCounts.set(claim, (claimCounts.get(claim) ?? 0) + 1);
    await yieldToEventLoop();
  }
  const findPredecessors = (match: IdentityMatch): StoredAnomaly[] => {
    const { identityId, previousSubjects, previousMarks } = match;
    if (previousSubjects.length !== 1 || claimCounts.get(identityId + previousSubjects[0]) !== 1) return [];
    return getPreviousIds(series, match)
      .flatMap((id) => stored.get(id) ?? [])
      .filter(
        (anomaly) => isLive(anomaly) && anomaly.identityId === identityId && isSubset(previousMarks, anomaly.marks),
      );
  };
  for (const [subject, findingMatches] of matchesBySubject) {
    await yieldToEventLoop();
    let occupant = stored.get(buildAnomalyId(series, subject));
    if (occupant && isOfOtherRow(occupant, findingMatches, key)) {
      evictAnomaly(plan, occupant, isLive(occupant) ? occupant.identityId : runId);
      occupant = undefined;
    }
    const predecessors = findingMatches.flatMap(findPredecessors);
    const anomaly = predecessors.find(hasDecision) ?? predecessors[0];
    if (anomaly && (anomaly === occupant || addMove(plan, { anomaly, series, subject }, occupant, runId))) {
      plan.remarked.push({ anomaly, marks: (findingMatches[0] as IdentityMatch).marks });
    }
  }
  return plan;
}
