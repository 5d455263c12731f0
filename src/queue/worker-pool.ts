export interface WorkerPoolOptions<Task> {
  pollIntervalMs: number;
  /** Leases one more task. Returns undefined if none is available, or if `activeTasks` leave no capacity. */
  claimTask(activeTasks: Task[]): Promise<Task | undefined>;
  /** Must not reject. */
  executeTask(task: Task): Promise<unknown>;
  /** Called once for a series of failed claims. */
  onClaimError(error: unknown): void;
}

/** Polls the store for tasks and executes them concurrently. */
export class WorkerPool<Task> {
  readonly #options: WorkerPoolOptions<Task>;
  readonly #activeTasks = new Map<Task, Promise<unknown>>();
  #timer: NodeJS.Timeout | undefined;
  #poll: Promise<void> | undefined;
  #isPollRequested = false;
  #isFailing = false;

  constructor(options: WorkerPoolOptions<Task>) {
    this.#options = options;
  }

  start(): void {
    this.#timer = setInterval(() => this.wake(), this.#options.pollIntervalMs);
  }

  /** Polls now, or after the poll in progress, which may have missed a new task. It is safe inside a transaction. */
  wake(): void {
    this.#isPollRequested = true;
    if (!this.#timer || this.#poll) return;
    this.#poll = this.#claimTasks()
      .catch((error) => {
        if (!this.#isFailing) this.#options.onClaimError(error);
        this.#isFailing = true;
      })
      .finally(() => {
        this.#poll = undefined;
        if (this.#isPollRequested) this.wake();
      });
  }

  /** Resolves when every available task has been executed. */
  async drain(): Promise<void> {
    this.wake();
    while (this.#poll || this.#activeTasks.size > 0) await Promise.all([this.#poll, ...this.#activeTasks.values()]);
  }

  /** Stops claiming. Active tasks continue. */
  async stop(): Promise<void> {
    clearInterval(this.#timer);
    this.#timer = undefined;
    await this.#poll;
  }

  async #claimTasks(): Promise<void> {
    while (this.#timer) {
      this.#isPollRequested = false;
      const task = await this.#options.claimTask([...this.#activeTasks.keys()]);
      this.#isFailing = false;
      if (!task) return;
      const execution = this.#options.executeTask(task).finally(() => {
        this.#activeTasks.delete(task);
        this.wake();
      });
      this.#activeTasks.set(task, execution);
    }
  }
}
