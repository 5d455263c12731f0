// The locks of the embedded store's transactions. They are in memory, because a suspended transaction has no session.

/** The transaction must roll back, so that it does not hold the session, and start again after `released`. */
export class LockBusyError extends Error {
  readonly released: Promise<void>;

  constructor(name: string, released: Promise<void>) {
    super(`The lock "${name}" is held by a suspended transaction.`);
    this.released = released;
  }
}

export interface LockHolder extends Disposable {
  /** Throws `LockBusyError` if another holder has the lock, and either needs it exclusively. */
  lock(name: string, isExclusive: boolean): void;
}

export class LockTable {
  /** Each holder's locks map a name to whether it is exclusive. */
  readonly #holders = new Map<Map<string, boolean>, Promise<void>>();

  createHolder(): LockHolder {
    const own = new Map<string, boolean>();
    const { promise, resolve } = Promise.withResolvers<void>();
    return {
      lock: (name, isExclusive) => {
        for (const [locks, released] of this.#holders)
          if (locks !== own && locks.has(name) && (isExclusive || locks.get(name)))
            throw new LockBusyError(name, released);
        own.set(name, isExclusive || !!own.get(name));
        this.#holders.set(own, promise);
      },
      [Symbol.dispose]: () => {
        this.#holders.delete(own);
        resolve();
      },
    };
  }
}
