// Assigns the `GROUPING_COLUMNS` to failures.
import { RUN } from "../../compile/sql/frame.ts";
import type { Failure, SourceColumns } from "./failure.ts";

/** Relations with `RUN` and the `FAILURE_COLUMNS`, and no previous identity. No finding has failures in both. */
export interface FailureRelations {
  /** Each of these is known to be a whole finding, so they skip the windows. */
  single: string;
  grouped: string;
}

export function buildGroupingSql(failures: string, previousIdentityCount = 0): string {
  const finding = `PARTITION BY ${RUN}, sourceIndex, subjectText`;
  const previousTexts = Array.from(
    { length: previousIdentityCount },
    (_, index) => `previous[${index + 1}].checkedText`,
  );
  const copyNumbers = ["checkedText", ...previousTexts].map(
    (checkedText) =>
      `CASE WHEN isGroup THEN row_number() OVER (${finding}, ${checkedText} ORDER BY sortKey) ELSE 1 END`,
  );
  return `SELECT *, min(sortKey) OVER (${finding}) AS firstKey, count(*) OVER (${finding}) > 1 AS isShared,
    [${copyNumbers}] AS copyNumbers FROM (${failures})`;
}

export const buildUnionSql = ({ single, grouped }: FailureRelations): string =>
  `SELECT *, sortKey AS firstKey, false AS isShared, [1] AS copyNumbers FROM (${single}) UNION ALL ${buildGroupingSql(grouped)}`;

/** Sorts a small run's failures by finding. Setting up the windows of `buildGroupingSql` takes as long as the run. */
export function groupFailures(failures: (Failure & SourceColumns)[]): object[] {
  const findings = Map.groupBy(failures, ({ sourceIndex, subjectText }) => `${sourceIndex} ${subjectText}`);
  return [...findings.values()].flatMap((members) => {
    const copyCounts = new Map<string, number>();
    return members.map((failure, sortKey) => {
      const copyNumbers = [failure, ...(failure.previous ?? [])].map(({ checkedText }, index) => {
        const key = `${index} ${checkedText}`;
        return failure.isGroup ? copyCounts.set(key, (copyCounts.get(key) ?? 0) + 1).get(key) : 1;
      });
      return Object.assign(failure, { sortKey, firstKey: 0, isShared: members.length > 1, copyNumbers });
    });
  });
}
