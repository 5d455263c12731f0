// Builds the steps that classify a rule's rows. The first step whose condition is true decides the outcome.
import type { Rendered } from "./sql/expression.ts";
import { type Branch, buildCaseSql, buildOrSql, isTrue } from "./sql/sql-builder.ts";
import type { View } from "./sql/view.ts";

/** An outcome has two bits: the low bit means that the row was skipped, the high bit that it is reported. */
export const PASSED = 0;
export const SKIPPED = 1;
export const FAILED = 2;
/** The row was skipped because of a type error, `needs` or a fan-out, so the run proves nothing about it. */
export const BLOCKED = 3;

type Step = [condition: string, outcome: number];

const toBranches = (steps: Step[], factor = 1): Branch[] =>
  steps.map(([condition, outcome]) => [condition, String(outcome * factor)]);

export class OutcomeBuilder {
  readonly #view: View;
  readonly #steps: Step[] = [];
  /** The errors that fail a row, in evaluation order. */
  readonly errorCodes: string[] = [];

  constructor(view: View) {
    this.#view = view;
  }

  addStep(condition: string, outcome: number): void {
    if (condition !== "false") this.#steps.push([condition, outcome]);
  }

  /** Blocks the rows in which one of `fields` has the wrong type or joins to several rows. */
  blockIfInvalid(fields: number[]): void {
    this.addStep(buildOrSql([...new Set(this.#view.buildInvalidTests(fields))]), BLOCKED);
  }

  failOnError({ errorCode }: Pick<Rendered, "errorCode">): void {
    if (!errorCode) return;
    this.errorCodes.push(errorCode);
    this.addStep(`${errorCode} IS NOT NULL`, FAILED);
  }

  /** Rows pass where `test` is true. Where it is unknown, they are skipped or fail. */
  requireTest(test: Rendered, failMissing: boolean): void {
    this.failOnError(test);
    const isMet = this.#view.share(test.sql);
    if (!failMissing) this.addStep(`${isMet} IS NULL`, SKIPPED);
    this.addStep(`NOT ${failMissing ? isTrue(isMet) : isMet}`, FAILED);
  }

  /** Merges the leading steps that the scan can evaluate, so that it stores one value instead of one per step. */
  #condenseSteps(steps: Step[]): Step[] {
    const firstLate = steps.findIndex(([condition]) => this.#view.frame.isLate(condition));
    const early = firstLate < 0 ? steps : steps.slice(0, firstLate);
    if (early.length === 0) return steps;
    const decided = this.#view.share(buildCaseSql(toBranches(early)));
    const outcomes = new Set(early.map(([, outcome]) => outcome));
    return [
      ...[...outcomes].map((outcome): Step => [`${decided} = ${outcome}`, outcome]),
      ...steps.slice(early.length),
    ];
  }

  /** Returns a function that builds SQL that is true of the rows that match none of the steps added so far. */
  captureEvaluatedSql(): () => string {
    const steps = [...this.#steps];
    return () => {
      const sql = buildCaseSql(
        this.#condenseSteps(steps).map(([condition]) => [condition, "false"]),
        "true",
      );
      return this.#view.frame.isLate(sql) ? this.#view.share(sql) : sql;
    };
  }

  buildOutcomeSql(factor = 1): string {
    const isLate = this.#steps.some(([condition]) => this.#view.frame.isLate(condition));
    return buildCaseSql(toBranches(isLate ? this.#condenseSteps(this.#steps) : this.#steps, factor), String(PASSED));
  }
}
