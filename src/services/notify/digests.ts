// Queues digests on schedule or on request, and previews them.
import { setTimeout } from "node:timers/promises";
import { AssayError } from "../../lib/errors.ts";
import type { ChannelName, Occasion } from "../../model/digest.ts";
import { channels, defaultChannel, listOwnerChannels } from "../../notify/channels/registry.ts";
import { SEND_TIMEOUT_MS } from "../../notify/failure.ts";
import { findOccasionBetween } from "../../notify/policy/cadence.ts";
import { sumCounts } from "../../notify/policy/digest.ts";
import {
  type DeliveryRow,
  findDelivery,
  findOldestInLane,
  insertDeliveries,
  lockOutbox,
  type NewDelivery,
} from "../../store/notify/deliveries.ts";
import { moveDigestClock, selectDigestClocks } from "../../store/notify/digests.ts";
import { selectOwnerRows } from "../../store/notify/owners.ts";
import { authorize, type Principal, type Role } from "../access.ts";
import type { Context } from "../context.ts";
import { buildDigestDeliveries } from "../outbox/directory.ts";
import { getOwner, type Owner, toOwner } from "../owners.ts";
import { composeDigest, isEmptyDigest } from "./compose.ts";
import { buildDigestWorkbook, viewDigest } from "./view.ts";

const POLL_INTERVAL_MS = 25;

/** Runs every minute. Each digest time queues one digest, however many processes call it. */
export async function queueDueDigests(context: Context): Promise<void> {
  const { store, clock } = context;
  const now = clock.now();
  const clocks = await selectDigestClocks(store);
  for (const owner of (await selectOwnerRows(store)).map(toOwner)) {
    const since = clocks.get(owner.id) ?? owner.updatedAt;
    const occasion = findOccasionBetween(owner, since, now);
    if (!occasion) continue;
    await store.transaction(async (tx) => {
      if (!(await moveDigestClock(tx, owner.id, since, now))) return;
      await insertDeliveries(tx, buildDigestDeliveries(context, owner, occasion), now);
    });
  }
}

function authorizeDigest(context: Context, principal: Principal, role: Role, id: string): Promise<Owner> {
  authorize(principal, role);
  if (principal.rulesets) {
    throw new AssayError("forbidden", "A digest covers every ruleset, so it takes a key that is not limited to some.");
  }
  return getOwner(context, principal, id);
}

/** Returns the delivery that will be sent, which is an earlier one if that is still pending in the same lane. */
export function queueDelivery({ store, clock }: Context, delivery: NewDelivery): Promise<DeliveryRow> {
  return store.transaction(async (tx) => {
    await lockOutbox(tx);
    const [id] = await insertDeliveries(tx, [delivery], clock.now());
    const queuedDelivery =
      delivery.kind === "webhook" ? findDelivery(tx, id as string) : findOldestInLane(tx, delivery, ["pending"]);
    return (await queuedDelivery) as DeliveryRow;
  });
}

/** Returns the delivery after its next attempt or a timeout, or undefined if it had nothing to send. */
export async function waitForNextAttempt(context: Context, queued: DeliveryRow): Promise<DeliveryRow | undefined> {
  context.outbox.wake();
  const deadline = performance.now() + SEND_TIMEOUT_MS;
  for (;;) {
    const row = await findDelivery(context.store, queued.id);
    if (!row) return undefined;
    const isThrottled = row.status === "pending" && row.heldUntil && row.heldUntil > context.clock.now();
    const wasTried = row.status !== "sending" && row.attempts > queued.attempts;
    if (wasTried || isThrottled || performance.now() > deadline) return row;
    await setTimeout(POLL_INTERVAL_MS);
  }
}

/** Sends everything that the owner is due, whatever its cadence, on each channel. An empty digest is not sent. */
export async function sendDigest(context: Context, principal: Principal, id: string): Promise<DeliveryRow[]> {
  const newDeliveries = buildDigestDeliveries(
    context,
    await authorizeDigest(context, principal, "triage", id),
    "asked",
  );
  if (newDeliveries.length === 0) {
    const needs = channels.map(({ requirement }) => requirement).join(", or ");
    throw new AssayError("conflict", `There is no way to reach "${id}": it needs ${needs}. A preview needs neither.`);
  }
  const sent = await Promise.all(
    newDeliveries.map(async (newDelivery) => waitForNextAttempt(context, await queueDelivery(context, newDelivery))),
  );
  return sent.filter((delivery) => delivery !== undefined);
}

export interface PreviewRequest {
  occasion: Occasion;
  medium?: ChannelName | undefined;
}

/** Its links sign nobody in, because it is not the owner who reads them. */
export async function previewDigest(context: Context, principal: Principal, id: string, request: PreviewRequest) {
  const owner = await authorizeDigest(context, principal, "read", id);
  const medium = request.medium ?? (listOwnerChannels(context.config, owner)[0] ?? defaultChannel).name;
  const { digest, members } = await composeDigest(context, owner, medium, request.occasion);
  const view = await viewDigest(context, owner, digest);
  const messages = channels.map(
    (channel) => [channel.name, isEmptyDigest(digest) ? null : channel.renderDigest(view)] as const,
  );
  return {
    preview: {
      ...{ owner: id, medium, occasion: request.occasion, counts: sumCounts(digest.groups) },
      groups: digest.groups.map((group, index) => ({ ...group, heading: view.groups[index]?.heading as string })),
      summary: digest.summary,
      ...Object.fromEntries(messages),
    },
    view: isEmptyDigest(digest) ? undefined : view,
    workbook: () => buildDigestWorkbook(context, owner, digest, members),
  };
}
