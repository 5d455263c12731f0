// Chooses, for each column, the dependency whose exceptions are most likely to be wrong cells.
import type { FoundDependency } from "./dependencies.ts";

/** Rows are conflicting records of one entity only if they disagree about several columns. */
const MIN_WEAK_DEPENDENTS = 2;
const MIN_COMPARABLE_EVIDENCE = 0.8;
const MAX_EXPLAINED_EXCEPTION_SHARE = 0.25;

/** Where another determinant has as much evidence and few of the exceptions, those exceptions are not errors. */
const isExplainedBy = (dependency: FoundDependency, other: FoundDependency): boolean =>
  other.repeats >= MIN_COMPARABLE_EVIDENCE * dependency.repeats &&
  other.exceptions / other.repeats < (MAX_EXPLAINED_EXCEPTION_SHARE * dependency.exceptions) / dependency.repeats;

/** The number of rows whose `to` another row of their group predicts. */
const countPredictions = ({ repeats, exceptions }: FoundDependency): number => repeats - exceptions;

/**
 * Where two columns determine each other, one wrong cell can break both dependencies. If the first exceptions of
 * `dependency` are all exceptions of its reverse, it would only flag a second cell of the same rows.
 */
function isRedundantWith(dependency: FoundDependency, reverse: FoundDependency): boolean {
  if (reverse.from !== dependency.to || reverse.to !== dependency.from) return false;
  if ((reverse.exceptions - dependency.exceptions || dependency.from - reverse.from) < 0) return false;
  const lastKnownRow = reverse.rows.length < reverse.exceptions ? Math.max(...reverse.rows) : Infinity;
  const comparableRows = dependency.rows.filter((row) => row <= lastKnownRow);
  return comparableRows.length > 0 && comparableRows.every((row) => reverse.rows.includes(row));
}

/** Returns at most one dependency for each `to`. */
export function chooseDeterminants(found: FoundDependency[]): FoundDependency[] {
  const unexplained = [...Map.groupBy(found, ({ to }) => to).values()].flatMap((candidates) =>
    candidates.filter(
      (dependency) => dependency.exceptions === 0 || !candidates.some((other) => isExplainedBy(dependency, other)),
    ),
  );
  const weakByDeterminant = Map.groupBy(
    unexplained.filter(({ isWeak }) => isWeak),
    ({ from }) => from,
  );
  const countWeakDependents = (column: number): number => weakByDeterminant.get(column)?.length ?? 0;
  const isEntityKey = (column: number): boolean => countWeakDependents(column) >= MIN_WEAK_DEPENDENTS;
  const isPlausible = ({ from, to, isWeak, exceptions, rivals }: FoundDependency): boolean => {
    // An entity's attributes predict its key, but two entities that share an attribute are no error.
    if (isEntityKey(to) && countWeakDependents(to) > countWeakDependents(from)) return false;
    return isEntityKey(from) || (!isWeak && 2 * rivals <= exceptions);
  };
  const ranked = unexplained.filter(isPlausible).sort((a, b) => countPredictions(b) - countPredictions(a));
  const best = [...Map.groupBy(ranked, ({ to }) => to).values()].flatMap((candidates) => candidates.slice(0, 1));
  return best
    .filter((dependency) => !best.some((other) => isRedundantWith(dependency, other)))
    .sort((a, b) => a.to - b.to);
}
