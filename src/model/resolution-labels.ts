// How a resolution is shown to people, in every channel.
import type { Finding } from "./finding.ts";
import type { ResolutionReason } from "./resolution-reasons.ts";

/** `row_changed` is `row_deleted` where an edit would have the same effect: for a group, or a row with no key. */
export type DisplayedResolution = ResolutionReason | "row_changed";

export const resolutionLabels: Record<DisplayedResolution, string> = {
  fixed: "Fixed",
  row_deleted: "Row deleted",
  row_changed: "Row changed or deleted",
  value_missing: "Now empty",
  rule_changed: "Rule changed",
  key_changed: "Key changed",
  rule_removed: "Closed with its rule",
  partition_closed: "Closed with its partition",
  recovered: "Recovered",
};

/** The resolutions that a digest reports. The others follow from the ruleset or its partitions, and notify nobody. */
export const notifiedResolutions = [
  "fixed",
  "recovered",
  "row_deleted",
  "row_changed",
  "value_missing",
  "rule_changed",
] as const satisfies DisplayedResolution[];

export const isNotifiedResolution = (reason: string | null): reason is (typeof notifiedResolutions)[number] =>
  notifiedResolutions.some((resolution) => resolution === reason);

/** `finding` is needed unless `reason` is already a `DisplayedResolution`. */
export function getResolutionLabel(
  reason: string | null | undefined,
  finding?: Pick<Finding, "key" | "count">,
): string {
  const isAmbiguous = reason === "row_deleted" && finding && (finding.count > 1 || !Object.values(finding.key)[0]);
  return resolutionLabels[(isAmbiguous ? "row_changed" : reason) as DisplayedResolution] ?? "Resolved";
}
