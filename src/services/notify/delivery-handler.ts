import type { DeliveryRow } from "../../store/notify/deliveries.ts";
import type { Context } from "../context.ts";

export type DeliveryResult = Partial<Pick<DeliveryRow, "digestId" | "error">>;

/** Sends one delivery, or throws a `DeliveryError`. Returns undefined if there was nothing to send. */
export type DeliveryHandler = (
  context: Context,
  delivery: DeliveryRow,
  shutdownSignal: AbortSignal,
) => Promise<DeliveryResult | undefined>;
