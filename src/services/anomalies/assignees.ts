import { selectOwnerRows } from "../../store/notify/owners.ts";
import { authorize, type Principal } from "../access.ts";
import type { Context } from "../context.ts";

/** The id and name of every owner, by name. A principal limited to some owners can still assign to any. */
export async function listAssignees({ store }: Context, principal: Principal): Promise<{ id: string; name: string }[]> {
  authorize(principal, "triage");
  return (await selectOwnerRows(store))
    .map(({ id, name }) => ({ id, name }))
    .sort((a, b) => a.name.localeCompare(b.name));
}
