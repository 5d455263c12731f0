// Detects anomalies that changed between the moment a person saw them and that person's action.
import { selectOwnEventRuns } from "../../store/anomalies/events.ts";
import type { LockedAnomaly } from "../../store/anomalies/rows.ts";
import type { Db } from "../../store/db.ts";

export interface Preconditions {
  /** The revision that the caller saw, by anomaly id. It takes precedence over `unchangedSince`. */
  expectedRevisions?: ReadonlyMap<string, number> | undefined;
  unchangedSince?: Date | undefined;
  /** The caller's own later actions are no conflict. Set it only where an actor id is one person, unlike a shared key. */
  ignoresOwnActions?: boolean | undefined;
}

/** An anomaly as it was read before its lock. `hasChanged` is relative to `unchangedSince`. */
interface Candidate {
  id: string;
  revision: number;
  hasChanged: boolean;
}

export class ConflictDetector {
  readonly #preconditions: Preconditions;
  /** Revisions start at 1, so 0 stands for an anomaly whose revision the caller cannot have seen. */
  readonly #seenRevisions = new Map<string, number>();

  constructor(candidates: Candidate[], preconditions: Preconditions) {
    this.#preconditions = preconditions;
    const { expectedRevisions, unchangedSince } = preconditions;
    for (const { id, revision, hasChanged } of candidates) {
      const seen = expectedRevisions?.get(id) ?? (unchangedSince && (hasChanged ? 0 : revision));
      if (seen !== undefined) this.#seenRevisions.set(id, seen);
    }
  }

  hasConflict({ id, revision }: LockedAnomaly): boolean {
    return (this.#seenRevisions.get(id) ?? revision) !== revision;
  }

  /** Call it with each locked batch before `hasConflict`. */
  async loadBatch(tx: Db, anomalies: LockedAnomaly[], actorId: string): Promise<void> {
    const { expectedRevisions, unchangedSince, ignoresOwnActions } = this.#preconditions;
    const ids = ignoresOwnActions ? anomalies.filter((anomaly) => this.hasConflict(anomaly)).map(({ id }) => id) : [];
    if (ids.length === 0) return;
    for (const { id, revision, ownEventCount, previousEventAt } of await selectOwnEventRuns(tx, ids, actorId)) {
      const expected = expectedRevisions?.get(id);
      const sawPrevious =
        expected === undefined ? previousEventAt <= (unchangedSince as Date) : revision - ownEventCount <= expected;
      if (sawPrevious) this.#seenRevisions.set(id, revision);
    }
  }
}
