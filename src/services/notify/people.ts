// Determines whose anomalies a person in Slack may see and triage.

import { AssayError } from "../../lib/errors.ts";
import { SLACK_ACTOR_PREFIX } from "../../notify/channels/slack/blocks.ts";
import { selectOwnersPostedTo } from "../../store/notify/digests.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import type { Person } from "../links.ts";
import { toOwner } from "../owners.ts";
import { listDelegatedCells } from "./unrouted.ts";
import { listMemberships } from "./user-groups.ts";

export type { Person };

export interface SlackPrincipal extends Principal {
  owners: string[];
  /** A user group could not be read, so the person may belong to more than `owners`. */
  hasUnknownGroups: boolean;
}

/** Call it before refusing a person or reporting that nothing was found, as that may be wrong. */
export function requireKnownGroups({ hasUnknownGroups }: Pick<SlackPrincipal, "hasUnknownGroups">): void {
  if (!hasUnknownGroups) return;
  throw new AssayError(
    "unavailable",
    "Assay could not read Slack's user groups just now. Please try again in a minute.",
  );
}

export function refuseAction(actor: SlackPrincipal): never {
  requireKnownGroups(actor);
  throw new AssayError(
    "forbidden",
    "Only the people of an anomaly's owner can see it or act on it, so nothing was done.",
  );
}

/** Channels match only by id, because anyone can give their own channel a name that has been released. */
export async function getSlackPrincipal(context: Context, { id, name, channel }: Person): Promise<SlackPrincipal> {
  const postedTo = channel ? await selectOwnersPostedTo(context.store, channel) : [];
  const registered = (await selectOwnerRows(context.store)).map(toOwner);
  const groupIds = registered.flatMap(({ slack }) => slack?.group ?? []);
  const { memberOf, isComplete } = await listMemberships(context, id, groupIds);
  const owners = registered.flatMap(({ id: owner, slack = {} }) => {
    const isHere = postedTo.includes(owner) || (channel !== undefined && slack.channel === channel);
    const isListed = slack.channel === id || slack.users?.includes(id);
    return isHere || isListed || memberOf.has(slack.group ?? "") ? [owner] : [];
  });
  const access = { owners, delegated: await listDelegatedCells(context, owners), hasUnknownGroups: !isComplete };
  if (owners.length === 0) requireKnownGroups(access);
  return { id: SLACK_ACTOR_PREFIX + id, name, roles: ["triage"], rulesets: null, ...access };
}
