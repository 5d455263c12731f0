import { randomUUIDv7 } from "node:crypto";

/** The Unix time in milliseconds (48 bits), followed by a counter (12 bits) that carries into it. */
let lastSequence = 0n;

/**
 * Returns a version 7 UUID that sorts after every earlier one from this process. Runs and deliveries are ordered by
 * id, and `randomUUIDv7` alone orders the ids of one millisecond at random.
 */
export function createOrderedId(): string {
  const now = BigInt(Date.now()) << 12n;
  lastSequence = now > lastSequence ? now : lastSequence + 1n;
  const hex = lastSequence.toString(16).padStart(15, "0");
  return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-7${hex.slice(12)}${randomUUIDv7().slice(18)}`;
}
