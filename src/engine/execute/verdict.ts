import { AssayError } from "../../lib/errors.ts";
import type { RowVerdict, RuleResult, Verdict } from "../../model/run-result.ts";
import type { Rule } from "../../rules/plan.ts";

export type Reason = RowVerdict["reasons"][number];

const MAX_REASON_MEGABYTES = 64;
/** The property names and punctuation of one reason in JSON. */
const REASON_OVERHEAD_BYTES = 38;

function isTolerated({ passed, failed }: RuleResult, tolerance: Rule["tolerance"] | undefined): boolean {
  if (!tolerance || failed === 0) return false;
  if ("rows" in tolerance) return failed <= tolerance.rows;
  // Integer arithmetic ensures that exactly 0.1% is within a tolerance of 0.1%.
  return BigInt(failed) * 100_000_000n <= BigInt(Math.round(tolerance.percent * 1_000_000)) * BigInt(passed + failed);
}

export function getRunVerdict(results: RuleResult[], rules: Rule[]): Verdict {
  const failing = results.filter(({ status, severity }) => status === "failed" && severity !== "info");
  const isFailure = (result: RuleResult): boolean =>
    result.severity === "error" && !isTolerated(result, rules.find(({ id }) => id === result.id)?.tolerance);
  return failing.some(isFailure) ? "fail" : failing.length > 0 ? "warn" : "pass";
}

/** A row's verdict ignores tolerances. */
export function getRowVerdict(reasons: Pick<Reason, "severity">[]): Verdict {
  const hasSeverity = (severity: Reason["severity"]): boolean => reasons.some((reason) => reason.severity === severity);
  return hasSeverity("error") ? "fail" : hasSeverity("warning") ? "warn" : "pass";
}

/** A table-level reason applies to every row, so that a row that could not be checked does not pass. */
export class RowReasons {
  readonly #tableReasons: Reason[] = [];
  readonly #reasonsByRow = new Map<number, Reason[]>();
  /** A group is reported at its first row, but its reason follows each row's own. */
  readonly #groupReasonsByRow = new Map<number, Reason[]>();
  #byteCount = 0;

  /** Counts `reason` once for each of `rowCount` rows, and throws `too_large` past the limit. */
  #countBytes({ rule, severity, message }: Reason, rowCount: number): void {
    this.#byteCount += rowCount * (REASON_OVERHEAD_BYTES + rule.length + severity.length + Buffer.byteLength(message));
    if (this.#byteCount <= MAX_REASON_MEGABYTES * 2 ** 20) return;
    const advice = "Send fewer rows, leave out include=rows, or ask for the flagged output.";
    throw new AssayError(
      "too_large",
      `The reasons under include=rows exceed the limit of ${MAX_REASON_MEGABYTES} MB. ${advice}`,
    );
  }

  readonly add = (row: number | null, reason: Reason, isGroup = false): void => {
    if (row !== null) {
      this.#countBytes(reason, 1);
      (isGroup ? this.#groupReasonsByRow : this.#reasonsByRow).getOrInsert(row, []).push(reason);
    } else if (!this.#tableReasons.some(({ rule }) => rule === reason.rule)) this.#tableReasons.push(reason);
  };

  listVerdicts(rowCount: number): RowVerdict[] {
    for (const reason of this.#tableReasons) this.#countBytes(reason, rowCount);
    return Array.from({ length: rowCount }, (_, index) => {
      const reasons = this.#tableReasons.concat(
        this.#reasonsByRow.get(index + 1) ?? [],
        this.#groupReasonsByRow.get(index + 1) ?? [],
      );
      return { row: index + 1, verdict: getRowVerdict(reasons), reasons };
    });
  }
}
