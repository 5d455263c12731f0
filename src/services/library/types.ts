import type { ColumnOutline, Outline, RuleOutline } from "../../model/outline.ts";
import type { Plan } from "../../rules/plan.ts";
import type { UsedVersions } from "../../store/schema/runs.ts";

export interface Ruleset {
  id: string;
  version: number;
  isActive: boolean;
  /** It has never been the active version. */
  isDraft: boolean;
  plan: Plan;
  uses: UsedVersions;
  /** Whether a rule compares with the last full run. */
  looksBack: boolean;
}

export interface ActivePlanEntry {
  version: number;
  uses: UsedVersions;
  /** Null unless the ruleset names a source, saves an output or marks a column sensitive. */
  plan: Plan | null;
  owner: Outline["owner"];
  /** The reviewer of each rule, by rule id. */
  reviewers: Map<string, RuleOutline["review"]>;
  /** The heading of each rule, by id. */
  headings: Map<string, string>;
}

export interface DictionaryEntry
  extends Pick<ColumnOutline, "type" | "description" | "owner" | "sensitive" | "allowed"> {
  ruleset: string;
  version: number;
  column: string;
  required: boolean;
  isKey: boolean;
  rules: Pick<RuleOutline, "id" | "kind" | "severity" | "owner" | "description">[];
}

export interface IndexedDictionaryEntry {
  entry: DictionaryEntry;
  /** The index among its ruleset's columns. */
  position: number;
  words: string;
}
