// Delivers digests, and their follow-ups, through any channel.
import { hashJson } from "../../model/anomaly-identity.ts";
import { getWidestOccasion } from "../../model/digest.ts";
import { isNotifiedResolution } from "../../model/resolution-labels.ts";
import type { Channel, OutgoingDigest } from "../../notify/channels/channel.ts";
import { findChannelByKind, listOwnerChannels } from "../../notify/channels/registry.ts";
import {
  type DeliveryRow,
  insertDeliveries,
  selectMissedOccasions,
  updateClaimed,
} from "../../store/notify/deliveries.ts";
import {
  type DigestRow,
  deleteUnpostedDigests,
  findDigest,
  insertDigest,
  type Members,
  selectMembers,
  updateDigest,
} from "../../store/notify/digests.ts";
import { deleteNotices, resetOtherOwnersNotices, saveNotices } from "../../store/notify/notices.ts";
import { findOwner } from "../../store/owners.ts";
import type { Context } from "../context.ts";
import { createSignInLink } from "../links.ts";
import { type Owner, toOwner } from "../owners.ts";
import { recordChannelSuccess } from "./channel-health.ts";
import { type ComposedDigest, composeDigest, isEmptyDigest } from "./compose.ts";
import type { DeliveryHandler } from "./delivery-handler.ts";
import { buildDigestWorkbook, viewDigest } from "./view.ts";

/** Pass `members` for a digest that is not stored yet. */
function buildOutgoingDigest(
  context: Context,
  owner: Owner,
  digest: DigestRow,
  signal: AbortSignal,
  members?: Members[],
): OutgoingDigest<Owner> {
  const buildSignInLink = (page: string) => createSignInLink(context, owner, page);
  return {
    config: context.config,
    settings: owner,
    createdAt: digest.createdAt,
    signal,
    loadView: (options) => viewDigest(context, owner, digest, options?.signIn ? buildSignInLink : undefined),
    buildWorkbook: async () =>
      buildDigestWorkbook(context, owner, digest, members ?? (await selectMembers(context.store, digest.id))),
  };
}

async function recordNotices({ store }: Context, { digest, members }: ComposedDigest): Promise<void> {
  for (const { part, entries, waiting, fixed } of members) {
    const unresolved = entries.filter(({ reason }) => !isNotifiedResolution(reason));
    for (const [entryPart, notified] of Map.groupBy(unresolved, (entry) => entry.part))
      await saveNotices(store, { owner: digest.owner, medium: digest.medium, part: entryPart }, digest, notified);
    await deleteNotices(store, digest, fixed);
    // Their own owners must be notified of all of them when the review ends.
    if (part === "reviewer") await resetOtherOwnersNotices(store, digest.owner, waiting);
  }
}

/** Composes the digest at the time of sending. Its anomalies count as notified only once the channel has succeeded. */
async function deliverDigest(context: Context, channel: Channel, delivery: DeliveryRow, signal: AbortSignal) {
  const { store, config, clock } = context;
  const row = await findOwner(store, delivery.target);
  const owner = row && toOwner(row);
  if (!owner || !listOwnerChannels(config, owner).includes(channel)) return undefined;
  const occasion = getWidestOccasion([delivery.occasion ?? "run", ...(await selectMissedOccasions(store, delivery))]);
  const composed = await composeDigest(context, owner, channel.name, occasion);
  const { digest, members } = composed;
  await deleteNotices(store, digest, composed.forgotten);
  if (isEmptyDigest(digest)) return undefined;

  const { updateKind } = channel;
  if (updateKind) {
    // Stored first: if the message is posted and the response is lost, its buttons work until the next attempt.
    await deleteUnpostedDigests(store, digest);
    await insertDigest(store, { ...digest, address: channel.getAddress(owner) }, members);
  }
  const content = [digest.groups, digest.summary, members.map(({ waiting, fixed }) => [waiting, fixed])];
  const result = await channel.sendDigest({
    ...buildOutgoingDigest(context, owner, digest, signal, members),
    idempotencyKey: hashJson([delivery.id, content], 32),
  });
  const now = clock.now();
  const followUps = (result.followUps ?? []).map(({ delaySeconds = 0, ...followUp }) => ({
    ...followUp,
    target: digest.id,
    dueAt: new Date(now.getTime() + delaySeconds * 1000),
  }));
  if (!updateKind) await insertDigest(store, digest, members);
  await store.transaction(async (tx) => {
    if (result.message) await updateDigest(tx, digest.id, result.message);
    await insertDeliveries(tx, followUps, now);
  });
  await recordNotices(context, composed);
  await recordChannelSuccess(context, owner.id, channel.name);
  // A change that was made while the message was in flight found no message to update.
  if (updateKind) await insertDeliveries(store, [{ kind: updateKind, target: digest.id }], clock.now());
  return { digestId: digest.id, error: result.error ?? null };
}

/** Handles every delivery kind of every registered channel. */
export const deliverThroughChannel: DeliveryHandler = async (context, delivery, signal) => {
  const { store } = context;
  const channel = findChannelByKind(delivery.kind);
  if (!channel) throw new Error(`No registered channel has the delivery kind "${delivery.kind}".`);
  const sendFollowUp = channel.followUps?.[delivery.kind];
  if (!sendFollowUp) return deliverDigest(context, channel, delivery, signal);

  const digest = await findDigest(store, delivery.target);
  const row = digest && (await findOwner(store, digest.owner));
  if (!row) return undefined;
  const result = await sendFollowUp({
    ...buildOutgoingDigest(context, toOwner(row), digest, signal),
    message: digest,
    envelope: delivery.envelope,
    saveMessage: (changes) => updateDigest(store, digest.id, changes),
    saveEnvelope: (envelope) => updateClaimed(store, delivery, { envelope }),
  });
  return result && { digestId: digest.id, ...result };
};
