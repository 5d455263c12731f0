// Lists, resends and purges the deliveries in the outbox.

import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { addUtcDays } from "../../model/anomaly-filter.ts";
import { findChannelByKind, getDigestKind } from "../../notify/channels/registry.ts";
import {
  countDeliveries,
  type DeliveryFilter,
  type DeliveryRow,
  deleteDeliveriesBefore,
  findDelivery,
  selectDeliveries,
} from "../../store/notify/deliveries.ts";
import { deleteDigestsBefore, findDigest, selectMembers, updateDigest } from "../../store/notify/digests.ts";
import { deleteOrphanNotices, resetRecipientNotices } from "../../store/notify/notices.ts";
import { authorizeUnlimited, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { buildPage, decodeCursor, type Page, type PageRequest } from "../paging.ts";
import { queueDelivery, waitForNextAttempt } from "./digests.ts";

const RETENTION_DAYS = 90;

export async function listDeliveries(
  { store }: Context,
  principal: Principal,
  { limit, cursor, ...filter }: DeliveryFilter & PageRequest,
): Promise<Page<DeliveryRow>> {
  authorizeUnlimited(principal, "admin");
  return buildPage(
    await selectDeliveries(store, filter, decodeCursor(cursor, z.uuid()), limit + 1),
    limit,
    ({ id }) => id,
  );
}

export async function getDelivery({ store }: Context, principal: Principal, id: string): Promise<DeliveryRow> {
  authorizeUnlimited(principal, "admin");
  const delivery = z.uuid().safeParse(id).success && (await findDelivery(store, id));
  if (!delivery) throw new AssayError("not_found", `There is no delivery ${id}.`);
  return delivery;
}

/** Makes the next digest or update repeat the content of this delivery. */
async function resetNotifiedState({ store }: Context, { kind, digestId }: DeliveryRow): Promise<void> {
  const digest = digestId && (await findDigest(store, digestId));
  const channel = findChannelByKind(kind);
  if (!digest || !channel) return;
  if (kind === channel.updateKind) return updateDigest(store, digest.id, { shownHash: null });
  if (kind !== getDigestKind(channel)) return;
  for (const { waiting } of await selectMembers(store, digest.id)) await resetRecipientNotices(store, digest, waiting);
}

/** Queues a new delivery. A webhook keeps its id and body, and a digest is composed again, so it may be empty. */
export async function resendDelivery(context: Context, principal: Principal, id: string): Promise<DeliveryRow[]> {
  const delivery = await getDelivery(context, principal, id);
  const { kind, target, occasion, message, envelope } = delivery;
  await resetNotifiedState(context, delivery);
  const queued = await queueDelivery(context, { kind, target, occasion, message, envelope });
  const resent = await waitForNextAttempt(context, queued);
  return resent ? [resent] : [];
}

/** Counts by kind and status, for metrics. */
export const countOutboxDeliveries = ({ store }: Context) => countDeliveries(store);

/** Runs daily. */
export async function purgeOutbox({ store, clock, config }: Context): Promise<void> {
  const limit = addUtcDays(clock.now(), -Math.min(RETENTION_DAYS, config.ASSAY_RETAIN_DAYS ?? RETENTION_DAYS));
  await deleteDeliveriesBefore(store, limit);
  await deleteDigestsBefore(store, limit);
  await deleteOrphanNotices(store);
}
