// Builds the part of a rule's message that only JavaScript can compute, such as a suggestion or advice about a type.
import { MASK } from "../../model/finding.ts";
import type { Cell, StoredExplanation } from "../../model/finding-template.ts";
import { castToText } from "../../rules/expressions/calls.ts";
import type { EvaluationErrorKind } from "../../rules/expressions/functions.ts";
import { isSensitive } from "../../rules/sensitivity.ts";
import type { FactReader } from "./checks/compiled-check.ts";
import type { CompiledRule } from "./rule-sql.ts";
import { filterTruthy } from "./sql/sql-builder.ts";

const REASON_BY_ERROR_CODE: Record<EvaluationErrorKind, string> = {
  zero: "it leads to a division by zero",
  overflow: "a number in it overflows, growing too large to hold",
  undefined: "a function in it has no result for these values",
  cast: "a value in it cannot be cast to the type that it asks for",
  rounding: "a cast in it would have to round a number. Use round() before the cast",
};

export const formatErrorMessage = (errorCode: string): string =>
  `The rule could not be worked out: ${REASON_BY_ERROR_CODE[errorCode as EvaluationErrorKind]}.`;

/** The two columns of a failure that hold its explanation. */
export interface ExplanationColumns {
  /** The JSON of a `StoredExplanation` without `suggested`, which is apart so that it can be masked. */
  explanation: string | null;
  suggested: Cell[] | null;
}

export interface Explainer {
  /** Rows that are equal in these facts have the same explanation. */
  facts: string[];
  /** `errorCode` overrides the row's own. */
  explain(read: FactReader, errorCode?: string | null): StoredExplanation;
}

export function toExplanationColumns({ suggested, ...explanation }: StoredExplanation): ExplanationColumns {
  const json = JSON.stringify(explanation);
  return { explanation: json === "{}" ? null : json, suggested: suggested ?? null };
}

/** `errorCodeSql` is the row's error. Unless the finding `hasRows`, the rule's `fix` does not apply. */
export function buildExplainer(
  { rule, view, compiledCheck }: CompiledRule,
  errorCodeSql: string | undefined,
  hasRows: boolean,
): Explainer {
  const fixes = (hasRows ? rule.fix : []).map(({ field, value }) => ({
    field,
    sql: view.renderInline(castToText(value)),
    isMasked: isSensitive(view.views.plan, value),
  }));
  return {
    facts: filterTruthy([errorCodeSql, ...fixes.map(({ sql }) => sql), ...(compiledCheck.facts ?? [])]),
    explain(read, otherErrorCode) {
      const errorCode = otherErrorCode ?? (errorCodeSql && read(errorCodeSql));
      const { suggestion, suffix, ...explanation } = errorCode
        ? { note: formatErrorMessage(errorCode), reason: REASON_BY_ERROR_CODE[errorCode as EvaluationErrorKind] }
        : (compiledCheck.explain?.(read) ?? {});
      const shownSuffix = (!rule.message && suffix) || undefined;
      if (!suggestion && fixes.length === 0) return { ...explanation, suffix: shownSuffix };
      const values =
        fixes.length > 0
          ? fixes.map((fix) => ({ ...fix, text: read(fix.sql) }))
          : Array.from(suggestion ?? [], ([field, text]) => ({ field, text, isMasked: false }));
      const texts = values.map(({ field, text, isMasked }) =>
        text !== null && (isMasked || view.views.field(field).sensitive) ? MASK : text,
      );
      return {
        ...explanation,
        suffix: suggestion ? undefined : shownSuffix,
        suggestedLabels: values.map(({ field }) => view.views.field(field).label),
        suggested: [(suggestion && shownSuffix) ?? null, ...texts],
      };
    },
  };
}
