// Anomalies that were last seen together share one sighting, so finding them again updates one row instead of each.
import type { ComparedAnomaly, UnchangedAnomalies } from "./compare.ts";

export interface SightingPlan {
  /** The ids of the sightings to update. */
  renewed: string[];
  /** These were not found, so they leave a sighting that is being updated. */
  left: ComparedAnomaly[];
  /** The indexes of the findings whose anomalies join this run's sighting. */
  joining: number[];
}

/** Moves the smaller part of each sighting. `rewritten` anomalies leave theirs anyway, and `unseen` may be incomplete. */
export function planSightings(
  seen: Map<string | null, UnchangedAnomalies>,
  unseen: ComparedAnomaly[],
  rewritten: ComparedAnomaly[],
): SightingPlan {
  const groupBySighting = (anomalies: ComparedAnomaly[]) => Map.groupBy(anomalies, ({ sighting }) => sighting);
  const [unseenBySighting, rewrittenBySighting] = [groupBySighting(unseen), groupBySighting(rewritten)];
  const renewed: string[] = [];
  const left: ComparedAnomaly[][] = [];
  const joining: number[][] = [];
  for (const [sighting, { count, indexes, sightingSize }] of seen) {
    const others = unseenBySighting.get(sighting) ?? [];
    const accountedCount = count + others.length + (rewrittenBySighting.get(sighting)?.length ?? 0);
    const isRenewable = sightingSize <= accountedCount && others.length <= count;
    if (indexes && (sighting === null || !isRenewable)) joining.push(indexes);
    else {
      renewed.push(sighting as string);
      left.push(others);
    }
  }
  return { renewed, left: left.flat(), joining: joining.flat() };
}
