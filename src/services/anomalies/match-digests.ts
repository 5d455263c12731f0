// Matches most of a full run's findings without reading their anomalies, by the checksums of buckets of subjects.
import { hash } from "node:crypto";
import { CHECKSUM_BYTES, formatHash } from "../../anomalies/rule-findings.ts";
import { buildAnomalyId, hashJson } from "../../model/anomaly-identity.ts";
import type { IdRange } from "../../store/anomalies/comparison.ts";
import { type SeriesDigest, selectValidDigests, type ValidDigest } from "../../store/anomalies/digests.ts";
import type { Db } from "../../store/db.ts";
import type { RuleDiff } from "./run-diff.ts";

/** A bucket has between half this many findings and this many, on average. */
const FINDINGS_PER_BUCKET = 8;
/** Past this fraction of the live anomalies, one scan of them all is faster than reading ranges. */
const MAX_READ_FRACTION = 0.5;

export interface DigestMatch extends Pick<ValidDigest, "sightings"> {
  ruleDiff: RuleDiff;
  /** The anomalies outside these ranges are unchanged. */
  ranges: IdRange[];
}

function buildDigest({ series, findings }: RuleDiff, registeredHash: string): SeriesDigest {
  const bucketCount = 2 ** Math.max(0, Math.ceil(Math.log2(findings.count / FINDINGS_PER_BUCKET)));
  const checksums = findings.computeChecksums(bucketCount);
  const routing = hashJson([series.ruleOwner, series.rulesetOwner, registeredHash], 16);
  const digest = hashJson([findings.count, routing, hash("sha256", checksums)], 32);
  return { series: series.id, digest, routing, count: findings.count, checksums };
}

/** Marks the findings of each equal bucket as matched. Returns undefined, marking none, if too many buckets differ. */
function matchBuckets(
  { series, findings, unreadCount, resolvedCount }: RuleDiff,
  stored: Uint8Array,
): IdRange[] | undefined {
  const bucketCount = stored.length / CHECKSUM_BYTES;
  const current = findings.computeChecksums(bucketCount);
  const changed = new Set<number>();
  for (let offset = 0; offset < stored.length; offset += 1)
    if (stored[offset] !== current[offset]) changed.add(Math.floor(offset / CHECKSUM_BYTES));
  if ((changed.size / bucketCount) * (unreadCount + resolvedCount) > MAX_READ_FRACTION * unreadCount) return undefined;
  findings.markMatchedOutside(changed, bucketCount);
  const width = 2 ** 32 / bucketCount;
  return Array.from(changed, (bucket) => ({
    first: buildAnomalyId(series.id, formatHash(bucket * width, 0)),
    last: buildAnomalyId(series.id, formatHash((bucket + 1) * width - 1, 2 ** 32 - 1)),
  }));
}

/** Sets each diff's `digest`. Read the `ranges` of each result, then pass it to `countUnchanged`. */
export async function matchDigests(
  tx: Db,
  ruleDiffs: RuleDiff[],
  readAt: Date,
  registered: ReadonlySet<string>,
): Promise<DigestMatch[]> {
  const registeredHash = hashJson([...registered].sort(), 16);
  const diffsBySeries = new Map<string, RuleDiff>();
  const requested = ruleDiffs.flatMap((ruleDiff) => {
    if (ruleDiff.decision.scope.resolves !== "all" || ruleDiff.findings.count === 0) return [];
    ruleDiff.digest = { ...buildDigest(ruleDiff, registeredHash), isStored: false };
    diffsBySeries.set(ruleDiff.series.id, ruleDiff);
    return ruleDiff.unreadCount > 0 ? { ...ruleDiff.digest, liveCount: ruleDiff.unreadCount } : [];
  });
  const stored = requested.length > 0 ? await selectValidDigests(tx, requested, readAt) : [];
  return stored.flatMap(({ series, checksums, sightings }) => {
    const ruleDiff = diffsBySeries.get(series) as Required<RuleDiff>;
    ruleDiff.digest.isStored = checksums === null;
    if (checksums === null) ruleDiff.findings.markAllMatched();
    const ranges = checksums === null ? [] : matchBuckets(ruleDiff, checksums);
    return ranges ? { ruleDiff, ranges, sightings } : [];
  });
}

/** Every live anomaly that the ranges did not show to differ is unchanged. */
export function countUnchanged({ ruleDiff, sightings }: DigestMatch): void {
  const { missing, revisited, outdated, unchanged } = ruleDiff;
  const others = Map.groupBy([missing, revisited, outdated].flat(), ({ sighting }) => sighting);
  for (const { id, size } of sightings) {
    const count = size - (others.get(id)?.length ?? 0);
    if (count > 0) unchanged.set(id, { count, indexes: undefined, sightingSize: size });
  }
  ruleDiff.unreadCount = 0;
}
