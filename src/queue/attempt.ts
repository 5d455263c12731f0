import { AssayError } from "../lib/errors.ts";
import type { JobProgress } from "../store/schema/jobs.ts";

/** The cancellation signal and the progress of one execution of a run. */
export class Attempt {
  readonly #controller = new AbortController();
  readonly signal: AbortSignal = this.#controller.signal;
  progress: JobProgress = { phase: "reading" };
  /** The attempt was cancelled only because its process is shutting down. */
  isInterrupted = false;

  /** `disconnectSignal` cancels the attempt when the client disconnects. Pass it only for dry runs. */
  constructor(disconnectSignal?: AbortSignal) {
    if (disconnectSignal?.aborted) this.cancel();
    else disconnectSignal?.addEventListener("abort", () => this.cancel());
  }

  readonly onProgress = (progress: JobProgress): void => {
    this.progress = { ...this.progress, ...progress };
  };

  cancel(): void {
    this.#controller.abort(new AssayError("cancelled", "The run was cancelled."));
  }

  interrupt(): void {
    this.isInterrupted = true;
    this.cancel();
  }
}
