// What an anomaly records about the last run that found it.
import type { RuleOutline } from "./outline.ts";

export interface Provenance {
  /** A keyed hash of the run's source and parameters: see `describeInputScope`. */
  inputScope: string;
  /** The id of the `RowIdentity` by which the run recognised rows. */
  identityId: string;
}

export const formatProvenance = ({ inputScope, identityId }: Provenance): string => `${inputScope} ${identityId}`;

export function parseProvenance(text: string | null): Provenance {
  const [inputScope = "", identityId = ""] = text?.split(" ") ?? [];
  return { inputScope, identityId };
}

/** A run's own provenance, and how it relates to that of earlier runs. */
export interface RunProvenance extends Provenance {
  /** Neither the run nor its ruleset states `coverage`. */
  isCoverageInferred: boolean;
  /** Identities of the dataset's anomalies that give every row the subject that `identityId` gives it. */
  equivalentIdentityIds: ReadonlySet<string>;
  isActiveVersion: boolean;
  /** Each renamed column's label, by its earlier ones. */
  renamedColumns: ReadonlyMap<string, string>;
}

/** Whether the run would have contained the rows of an anomaly with this provenance. */
export function hasSameInput(run: RunProvenance, rule: RuleOutline, { inputScope }: Provenance): boolean {
  // A column or a row that is present is evidence from any input.
  if (rule.builtIn && rule.about === "table") return true;
  return !run.isCoverageInferred || inputScope === run.inputScope;
}

/** Rules whose findings are known by the values that their rows share, under any key. */
const GROUP_KINDS = ["unique", "grain", "determines", "aggregate"];

/** Whether the anomaly's subject, or those of its rows, come from a key that the run does not have. */
export function hasOtherKey(
  run: Pick<RunProvenance, "identityId" | "equivalentIdentityIds">,
  rule: RuleOutline,
  { identityId }: Provenance,
  hasRowSubjects: boolean,
): boolean {
  if (identityId === run.identityId || run.equivalentIdentityIds.has(identityId)) return false;
  return hasRowSubjects || (rule.about !== "table" && !GROUP_KINDS.includes(rule.kind));
}
