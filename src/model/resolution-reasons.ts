// Why an anomaly is resolved, and why one that a run did not find stays unresolved.

export const resolutionReasons = [
  "fixed",
  "row_deleted",
  "value_missing",
  "rule_changed",
  "key_changed",
  "rule_removed",
  "partition_closed",
  "recovered",
] as const;

export type ResolutionReason = (typeof resolutionReasons)[number];

/** The `detail` of each entry in a run's `unresolved`, by its `reason`. */
export const unresolvedDetails = {
  empty_run: "The run had no rows.",
  overridden: "The run overrode the version, the date, a parameter or a lookup without stating its coverage.",
  superseded: "A run that read its data later has already been applied.",
  not_run: "The rule was not run to its end.",
  flood: "The rule has so many findings that one anomaly stands for them all.",
  needs_full_run: "Only a full run can show that a group or the whole table is right.",
  key_not_unique: "A partial run resolves rows only when the ruleset holds its key unique, by unique or grain.",
  unreadable_rows: "Some records could not be read, so a row's absence proves nothing.",
  suspect_run: "The run read much less than earlier ones, so only a row that is present and passed is evidence.",
  column_omitted: "Their records omit a key that the rule reads, which says nothing about its value.",
  other_input:
    "They were last found in another source or under other parameters. If each run reads the whole dataset, set coverage: full.",
  other_key: "They were found under another key, so only a full run of the active version can close them.",
  unverified_read: "Rows of the source may be missing from what the run read, so a row's absence proves nothing.",
  not_in_run: "Their rows were not in this partial run.",
  skipped: "The rule skipped their rows, for a value's type, a failed rule that it needs, or a fan-out.",
} as const;

export type UnresolvedReason = keyof typeof unresolvedDetails;
