// The transactional outbox. Every process polls it, and the store leases each delivery to one of them.
import type { Clock } from "../../lib/clock.ts";
import type { Logger } from "../../lib/log.ts";
import type { Config } from "../../model/config.ts";
import type { DeliveryKind } from "../../model/delivery.ts";
import { WorkerPool } from "../../queue/worker-pool.ts";
import type { Db } from "../../store/db.ts";
import {
  claimDelivery,
  type DeliveryRow,
  insertDeliveries,
  type NewDelivery,
  updateClaimed,
} from "../../store/notify/deliveries.ts";

const POLL_INTERVAL_MS = 1000;

/** Long enough for a transaction to commit. The next poll finds the deliveries of a slower one. */
const COMMIT_DELAY_MS = 25;

/** The limit is for each kind, so that a receiver that hangs blocks no other kind. */
const MAX_CONCURRENT_ATTEMPTS = 3;

interface OutboxDependencies {
  config: Config;
  store: Db;
  clock: Clock;
  log: Logger;
}

interface DeliverySender {
  kinds: DeliveryKind[];
  /** Makes one attempt and stores its outcome. */
  attempt(delivery: DeliveryRow, shutdownSignal: AbortSignal): Promise<void>;
}

export class Outbox {
  readonly #dependencies: OutboxDependencies;
  readonly #shutdown = new AbortController();
  readonly #workers: WorkerPool<DeliveryRow>;
  #sender!: DeliverySender;

  constructor(dependencies: OutboxDependencies) {
    this.#dependencies = dependencies;
    this.#workers = new WorkerPool({
      pollIntervalMs: POLL_INTERVAL_MS,
      claimTask: (busy) => this.#claimDelivery(busy),
      executeTask: (delivery) => this.#attemptDelivery(delivery),
      onClaimError: (err) => dependencies.log.warn({ err }, "the outbox could not be read"),
    });
  }

  start(sender: DeliverySender): void {
    this.#sender = sender;
    this.#workers.start();
  }

  /** `tx` is the transaction that causes the deliveries, so that they commit or roll back with their cause. */
  async enqueue(tx: Db, deliveries: NewDelivery[]): Promise<void> {
    if (deliveries.length === 0) return;
    await insertDeliveries(tx, deliveries, this.#dependencies.clock.now());
    setTimeout(() => this.wake(), COMMIT_DELAY_MS);
  }

  /** Polls immediately. It does not block, so it is safe inside a transaction. */
  wake(): void {
    this.#workers.wake();
  }

  /** Resolves when every due delivery has been attempted. */
  drain(): Promise<void> {
    return this.#workers.drain();
  }

  /** An SMTP server may take ten minutes to respond, so attempts are aborted after `ASSAY_SHUTDOWN_SECONDS`. */
  async close(): Promise<void> {
    const deadline = setTimeout(() => this.#shutdown.abort(), this.#dependencies.config.ASSAY_SHUTDOWN_SECONDS * 1000);
    await this.#workers.stop();
    await this.drain().finally(() => clearTimeout(deadline));
  }

  #getLeaseExpiry(): Date {
    const { clock, config } = this.#dependencies;
    return new Date(clock.now().getTime() + config.ASSAY_LEASE_SECONDS * 1000);
  }

  #claimDelivery(busy: DeliveryRow[]): Promise<DeliveryRow | undefined> {
    const { store, clock } = this.#dependencies;
    const kinds = this.#sender.kinds.filter(
      (kind) => busy.filter((delivery) => delivery.kind === kind).length < MAX_CONCURRENT_ATTEMPTS,
    );
    return claimDelivery(store, { kinds, busy, now: clock.now(), heldUntil: this.#getLeaseExpiry() });
  }

  async #attemptDelivery(delivery: DeliveryRow): Promise<void> {
    const { store, config, log } = this.#dependencies;
    const renewLease = () =>
      updateClaimed(store, delivery, { heldUntil: this.#getLeaseExpiry() }).catch((err) =>
        log.warn({ err }, "lease not renewed"),
      );
    const heartbeat = setInterval(renewLease, (config.ASSAY_LEASE_SECONDS * 1000) / 3);
    await this.#sender
      .attempt(delivery, this.#shutdown.signal)
      .catch((err) => log.warn({ err, delivery: delivery.id }, "a delivery's outcome was not stored"));
    clearInterval(heartbeat);
  }
}
