// Sends one delivery that the outbox has claimed, and stores the outcome.

import { DeliveryError, DIGEST_RETRIES, scheduleRetry, WEBHOOK_RETRIES } from "../../notify/failure.ts";
import { type DeliveryRow, deleteDelivery, updateClaimed } from "../../store/notify/deliveries.ts";
import type { Context } from "../context.ts";
import { toPublicError } from "../public-error.ts";
import { deliverThroughChannel } from "./channel-delivery.ts";
import { recordChannelFailure } from "./channel-health.ts";
import { callWebhook } from "./webhooks.ts";

function getFailureUpdate({ clock, log }: Context, delivery: DeliveryRow, thrown: unknown): Partial<DeliveryRow> {
  const isInternalError = !(thrown instanceof DeliveryError);
  const error = isInternalError ? new DeliveryError(toPublicError(thrown).message) : thrown;
  log[isInternalError ? "error" : "warn"](
    { err: thrown, delivery: delivery.id, kind: delivery.kind },
    "delivery failed",
  );
  const retry = scheduleRetry(
    error,
    delivery,
    delivery.kind === "webhook" ? WEBHOOK_RETRIES : DIGEST_RETRIES,
    clock.now(),
  );
  if (retry) return { status: "pending", error: error.message, ...retry };
  return { status: "failed", error: error.message, dueAt: null, heldUntil: null, finishedAt: clock.now() };
}

export async function attemptDelivery(
  context: Context,
  delivery: DeliveryRow,
  shutdownSignal: AbortSignal,
): Promise<void> {
  const { store, clock } = context;
  try {
    const deliver = delivery.kind === "webhook" ? callWebhook : deliverThroughChannel;
    const result = await deliver(context, delivery, shutdownSignal);
    const ended = { dueAt: null, heldUntil: null, finishedAt: clock.now() };
    if (result) await updateClaimed(store, delivery, { ...ended, status: "delivered", error: null, ...result });
    else if (delivery.error) await updateClaimed(store, delivery, { ...ended, status: "dropped" });
    else await deleteDelivery(store, delivery.id);
  } catch (thrown) {
    const outcome = getFailureUpdate(context, delivery, thrown);
    // Before the delivery ends, so that a crash in between repeats the attempt and does not lose the fallback.
    if (outcome.status === "failed") await recordChannelFailure(context, delivery);
    await updateClaimed(store, delivery, outcome);
  }
}
