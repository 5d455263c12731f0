import { AssayError } from "../../lib/errors.ts";
import type { CellFilter } from "../../model/anomaly-filter.ts";
import { selectIdsWithDescendants } from "../../store/owners.ts";
import { authorize, type Principal, type Role } from "../access.ts";
import type { Context } from "../context.ts";
import { endSnoozes } from "./transaction.ts";

/** Returns the owners whose anomalies a principal may access, or null for all. */
export async function listAccessibleOwners({ store }: Context, principal: Principal): Promise<string[] | null> {
  return principal.owners && selectIdsWithDescendants(store, principal.owners);
}

export function requireOwners(accessibleOwners: string[] | null, owners: string[]): void {
  const forbiddenOwner = owners.find((owner) => accessibleOwners && !accessibleOwners.includes(owner));
  if (forbiddenOwner !== undefined)
    throw new AssayError("forbidden", `This key is limited to other owners than "${forbiddenOwner}".`);
}

/**
 * Every read or change of anomalies starts here. It authorises the principal, ends the snoozes that are due, and returns
 * the filter restricted to the principal's rulesets and owners, with descendant owners listed explicitly.
 */
export async function authorizeAnomalyFilter<Filter extends CellFilter>(
  context: Context,
  principal: Principal,
  role: Role,
  filter: Filter,
): Promise<Filter> {
  // The store would reject it too, but only after an export has begun its response.
  if (
    Object.values(filter)
      .flat()
      .some((value) => typeof value === "string" && value.includes("\0"))
  )
    throw new AssayError("invalid_request", "A filter cannot contain a NUL character.");
  authorize(principal, role);
  for (const ruleset of filter.ruleset ?? []) authorize(principal, role, ruleset);
  const owners = await listAccessibleOwners(context, principal);
  const { delegated = [] } = principal;
  const access = owners && delegated.length > 0 ? { owners, delegated } : undefined;
  const accessibleOwners = owners && [...new Set([...owners, ...delegated.map(({ owner }) => owner)])];
  requireOwners(accessibleOwners, filter.owner ?? []);
  const requestedOwners =
    filter.owner && filter.below !== false ? await selectIdsWithDescendants(context.store, filter.owner) : filter.owner;
  await endSnoozes(context);
  const ruleset = filter.ruleset ?? principal.rulesets ?? undefined;
  return {
    ...filter,
    ruleset,
    owner: requestedOwners ?? accessibleOwners ?? undefined,
    access,
    evidenceOwners: accessibleOwners ?? undefined,
  };
}
