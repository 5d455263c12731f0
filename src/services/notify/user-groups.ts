// Looks up the Slack user groups of owners.
import { setTimeout } from "node:timers/promises";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import type { Context } from "../context.ts";
import { toOwner } from "../owners.ts";

/** How long a request waits for a group that is not cached. Slack expects a response within three seconds. */
const LOAD_TIMEOUT_MS = 1500;

/** The periodic task. A worker takes no request from Slack, so it needs no members. */
export async function refreshUserGroups(context: Context): Promise<void> {
  const { config, store } = context;
  if (!config.SLACK_BOT_TOKEN || config.ASSAY_ROLE === "worker") return;
  await context.slackUserGroups.refresh(
    (await selectOwnerRows(store)).flatMap((row) => toOwner(row).slack?.group ?? []),
  );
}

/** `isComplete` is false if the members of any of `groupIds` are unknown. */
export async function listMemberships(context: Context, userId: string, groupIds: string[]) {
  const cache = context.slackUserGroups;
  const isComplete = () => groupIds.every((groupId) => cache.getMembers(groupId));
  if (!isComplete()) {
    await Promise.race([cache.refresh(groupIds), setTimeout(LOAD_TIMEOUT_MS, undefined, { ref: false })]);
  }
  const memberOf = new Set(groupIds.filter((groupId) => cache.getMembers(groupId)?.has(userId)));
  return { memberOf, isComplete: isComplete() };
}
