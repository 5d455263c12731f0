import { AssayError } from "../lib/errors.ts";

/** Limits the number of open progress streams, because each polls the store. */
export class RunWatchers implements Disposable {
  /** Every watch ends once this is set, so that no stream delays a shutdown. */
  isClosing = false;
  readonly #maxStreams: number;
  #streamCount = 0;

  constructor(maxStreams: number) {
    this.#maxStreams = maxStreams;
  }

  /** Returns the function that releases the slot. */
  acquireSlot(): () => void {
    if (this.#streamCount >= this.#maxStreams) {
      const message = `The service already has ${this.#streamCount} streams open. Try again shortly, or poll the run.`;
      throw new AssayError("unavailable", message, { retryAfterSeconds: 2 });
    }
    this.#streamCount += 1;
    return () => {
      this.#streamCount -= 1;
    };
  }

  [Symbol.dispose](): void {
    this.isClosing = true;
  }
}
