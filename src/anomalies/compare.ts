// Compares a run's findings for one rule with the stored anomalies.
import type { Provenance } from "../model/provenance.ts";
import { formatHash, type RuleFindings } from "./rule-findings.ts";

/** The fields of a stored anomaly that determine whether it must be written. */
export interface ComparedAnomaly {
  subject: string;
  rowSubjects: string[] | null;
  resolved: boolean;
  /** A run that read its data later has already been applied to it. */
  superseded: boolean;
  /** Routing would now give it to another owner. */
  misrouted: boolean;
  provenance: Provenance;
  sighting: string | null;
  sightingSize: number;
}

/** The anomalies of one sighting that were found again, unchanged. */
export interface UnchangedAnomalies {
  count: number;
  /** Their findings' indexes. It is undefined if a digest showed that they are unchanged, so that they were not read. */
  indexes: number[] | undefined;
  sightingSize: number;
}

export interface Comparison {
  findings: RuleFindings;
  /** These were found again, and must be written. `position` is the finding's index in the run. */
  revisited: (ComparedAnomaly & { position: number })[];
  /** By sighting. */
  unchanged: Map<string | null, UnchangedAnomalies>;
  /** These were found, but a later run has superseded this one. */
  outdated: ComparedAnomaly[];
  /** These are unresolved, and were not found. */
  missing: ComparedAnomaly[];
}

/** Each stored anomaly is read as its subject and its fingerprint, both big-endian. */
export const MEMBER_BYTES = 16;

/**
 * Adds stored anomalies that have the same `fields` to `comparison`, and returns how many it added. One that no
 * finding matches is added only if it is unresolved and `isEvidence` accepts its subject.
 */
export function compareAnomalies(
  comparison: Comparison,
  fields: Omit<ComparedAnomaly, "subject">,
  members: DataView,
  isEvidence: (subject: string) => boolean,
): number {
  const { findings } = comparison;
  const { resolved, superseded, misrouted, sighting, sightingSize } = fields;
  const unchangedIndexes: number[] = [];
  let addedCount = 0;
  for (let offset = 0; offset < members.byteLength; offset += MEMBER_BYTES) {
    const high = members.getUint32(offset);
    const low = members.getUint32(offset + 4);
    const index = findings.findIndex(high, low);
    if (index < 0) {
      const subject = formatHash(high, low);
      if (resolved || !isEvidence(subject)) continue;
      comparison.missing.push({ ...fields, subject });
    } else {
      if (!findings.markMatched(index)) continue;
      const isSame = findings.hasFingerprint(index, members.getUint32(offset + 8), members.getUint32(offset + 12));
      if (superseded) comparison.outdated.push({ ...fields, subject: formatHash(high, low) });
      else if (isSame && !resolved && !misrouted) unchangedIndexes.push(index);
      else
        comparison.revisited.push({ ...fields, subject: formatHash(high, low), position: findings.getPosition(index) });
    }
    addedCount += 1;
  }
  if (unchangedIndexes.length === 0) return addedCount;
  const unchanged = comparison.unchanged.getOrInsert(sighting, { count: 0, indexes: [], sightingSize });
  unchanged.count += unchangedIndexes.length;
  unchanged.sightingSize = Math.max(unchanged.sightingSize, sightingSize);
  for (const index of unchangedIndexes) unchanged.indexes?.push(index);
  return addedCount;
}

/** Returns the subjects of the rows that a partial run must contain to resolve this anomaly. */
export const getRowSubjects = ({ subject, rowSubjects }: ComparedAnomaly) =>
  rowSubjects?.length ? rowSubjects : [subject];
