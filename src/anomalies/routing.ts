import type { Route } from "../model/anomaly.ts";
/** The owners that a ruleset names for one rule. */
export interface DeclaredOwners {
  ruleOwner: string | null;
  rulesetOwner: string | null;
}

/** Built once for each set of owners, because a run can route a million findings. */
const lowerCaseIndexes = new WeakMap<ReadonlySet<string>, Map<string, string>>();

/** Matches in any letter case. Among ids that differ only in case, the exact one wins, then the first by code point. */
function findRegistered(name: string | null, registered: ReadonlySet<string>): string | undefined {
  if (name === null) return undefined;
  if (registered.has(name)) return name;
  const buildIndex = () =>
    new Map(
      [...registered]
        .sort()
        .reverse()
        .map((id) => [id.toLowerCase(), id]),
    );
  return lowerCaseIndexes.getOrInsertComputed(registered, buildIndex).get(name.toLowerCase());
}

/** If neither `requestedOwner` nor a declared owner is registered, the anomaly keeps the rule's owner. */
export function routeAnomaly(
  requestedOwner: string | null,
  declared: DeclaredOwners,
  registered: ReadonlySet<string>,
): Route {
  const owner = findRegistered(requestedOwner, registered);
  if (owner !== undefined) return { owner, awaitedOwner: null };
  const { rulesetOwner, ruleOwner } = declared;
  const fallback = findRegistered(rulesetOwner, registered) ?? findRegistered(ruleOwner, registered);
  return { owner: fallback ?? ruleOwner ?? rulesetOwner ?? requestedOwner, awaitedOwner: requestedOwner };
}

/**
 * Chooses between the owners that two rows of one finding name, whatever their order: the first alphabetically.
 * `ruleOwner` is what a row gives when its `owner_by` is empty, so any other name comes before it.
 */
export function chooseGroupOwner(a: string | null, b: string | null, ruleOwner: string | null): string | null {
  if (a === b || b === null || b === ruleOwner) return a ?? b;
  if (a === null || a === ruleOwner) return b;
  const [lowerA, lowerB] = [a.toLowerCase(), b.toLowerCase()];
  return (lowerA === lowerB ? a < b : lowerA < lowerB) ? a : b;
}
