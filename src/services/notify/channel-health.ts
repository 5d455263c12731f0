// Records whether each owner's channels work, and hands a failed digest's anomalies to their fallback recipients.
import type { ChannelName } from "../../model/digest.ts";
import { channels, getDigestKind, listOwnerChannels } from "../../notify/channels/registry.ts";
import { type DeliveryRow, insertDeliveries } from "../../store/notify/deliveries.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import { deleteChannelFailure, saveChannelFailure } from "../../store/notify/routing.ts";
import { findOwner } from "../../store/owners.ts";
import type { Context } from "../context.ts";
import { invalidateCache } from "../query-cache.ts";
import { listRedirectedCells, logUnroutedCells } from "./unrouted.ts";

export async function recordChannelSuccess(context: Context, owner: string, medium: ChannelName): Promise<void> {
  if (await deleteChannelFailure(context.store, { owner, medium })) await invalidateCache(context);
}

/**
 * Call it for a delivery that will not be retried. It is idempotent: a `run` digest holds only what its recipient has
 * not had. It terminates too, because it queues digests only for reachable owners and each failure removes a channel.
 */
export async function recordChannelFailure(context: Context, { kind, target }: DeliveryRow): Promise<void> {
  const { store, config, clock } = context;
  const channel = channels.find((candidate) => kind === getDigestKind(candidate));
  const owner = channel && (await findOwner(store, target));
  if (!owner) return;
  await saveChannelFailure(store, { owner: target, medium: channel.name, address: channel.getAddress(owner.settings) });
  await invalidateCache(context);

  const affected = (await listRedirectedCells(context)).filter(
    ({ status, primary, fallbacks }) => status === "open" && (primary === target || fallbacks.includes(target)),
  );
  logUnroutedCells(context, affected);
  const successors = affected.flatMap(({ fallbacks, isUnrouted }) => (isUnrouted ? [] : fallbacks.slice(-1)));
  const recipients = await selectOwnerRows(store, [...new Set(successors).difference(new Set([target]))]);
  const deliveries = recipients.flatMap(({ id, settings }) =>
    listOwnerChannels(config, settings).map(
      (next) => ({ kind: getDigestKind(next), target: id, occasion: "run" }) as const,
    ),
  );
  await insertDeliveries(store, deliveries, clock.now());
}
