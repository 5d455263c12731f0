// The result of compiling a check: SQL that classifies rows, and explanations for those that fail.
import type { Expression } from "../../../rules/expressions/expression.ts";
import type { Check, JoinPair, Rule } from "../../../rules/plan.ts";
import type { OutcomeBuilder } from "../outcome-builder.ts";
import type { View } from "../sql/view.ts";

/** Returns the value of one of a compiled check's `facts` in the row being reported. */
export type FactReader = (sql: string) => string | null;

export interface Explanation {
  /** Appended to the default message. */
  suffix?: string | undefined;
  /** Appended to any message, including a custom one. */
  note?: string | undefined;
  position?: number;
  reason?: string;
  /** The suggested values, by field index. */
  suggestion?: Map<number, string | null> | undefined;
}

export interface CompiledCheck {
  /** SQL expressions that are evaluated for failing rows. */
  facts?: string[];
  explain?(read: FactReader): Explanation;
  /** For each compared column, SQL for its two cells, which are both NULL unless they differ. */
  differences?: (JoinPair & { ourSql: string; theirSql: string })[];
  /** How many allowed values `explain` compares each failing value with. */
  candidateCount?: number;
  /** SQL for a group's identity, if the rule's findings are about groups instead of rows. */
  group?: string;
  /** Renders a computed value of the message, if it is not evaluated per row. */
  renderValue?(expression: Expression): string;
  /** Returns the failure condition for `needs`, if all rows fail together and are not reported individually. */
  buildJointFailureSql?(): string;
}

export interface CheckInput<Kind extends Check["kind"]> {
  view: View;
  rule: Rule;
  check: Check & { kind: Kind };
  /** The check compiler adds its steps to this builder. A row that matches no step passes. */
  outcomeBuilder: OutcomeBuilder;
}

export type CheckCompiler<Kind extends Check["kind"]> = (input: CheckInput<Kind>) => CompiledCheck;
