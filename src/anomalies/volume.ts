// Compares how much a run read with how much earlier runs read.
import { type Volume, type VolumeKind, volumeKinds } from "../model/volume.ts";

/** A fall by fewer rows than this is no drop, and a column or rule needs this many values before it can run out. */
const MIN_COUNT = 10;

export interface VolumeDrop {
  kind: VolumeKind;
  name: string;
  baselineCount: number;
  count: number;
}

function isDrop({ kind, baselineCount, count }: VolumeDrop, thresholdPercent: number): boolean {
  if (kind === "file") return count === 0 && baselineCount > 0;
  if (kind === "column" || kind === "rule") return count === 0 && baselineCount >= MIN_COUNT;
  const decrease = baselineCount - count;
  return decrease >= MIN_COUNT && 100 * decrease > thresholdPercent * baselineCount;
}

/** Compares each count of `volume` with the smallest such count in `baselines`. A count that none has is skipped. */
export function findVolumeDrops(volume: Volume, baselines: Volume[], thresholdPercent: number): VolumeDrop[] {
  return volumeKinds.flatMap((kind) =>
    Object.entries(volume[kind] ?? {}).flatMap(([key, count]) => {
      const counts = baselines.map((baseline) => baseline[kind]?.[key]).filter((found) => typeof found === "number");
      const drop = { kind, name: key.split("\t")[0] as string, baselineCount: Math.min(...counts), count };
      return counts.length > 0 && isDrop(drop, thresholdPercent) ? [drop] : [];
    }),
  );
}

export const isSameVolume = (left: Volume, right: Volume, thresholdPercent: number): boolean =>
  findVolumeDrops(left, [right], thresholdPercent).length === 0 &&
  findVolumeDrops(right, [left], thresholdPercent).length === 0;
