// Runs periodic tasks. Every worker runs every task, so a task must claim its work in the store.
import type { Context } from "../services/context.ts";

const TICK_MS = 250;

export interface PeriodicTask {
  name: string;
  /** The task runs at start-up and then at this interval, never concurrently with itself in one process. */
  intervalSeconds: number;
  /** `signal` aborts when the worker shuts down. */
  run(context: Context, signal: AbortSignal): Promise<unknown>;
}

/** Runs each task once, in order, for a caller that controls the clock. A failure is thrown. */
export async function runTasksOnce(context: Context, tasks: PeriodicTask[]): Promise<void> {
  for (const task of tasks) await task.run(context, new AbortController().signal);
}

export function startScheduler(context: Context, tasks: PeriodicTask[]) {
  const shutdown = new AbortController();
  const startTimes = new Map<PeriodicTask, number>();
  const activeTasks = new Map<PeriodicTask, Promise<unknown>>();
  const timer = setInterval(() => {
    const now = context.clock.now().getTime();
    for (const task of tasks) {
      // The difference is absolute, so that setting the clock back delays no task.
      const isDue = Math.abs(now - (startTimes.get(task) ?? -Infinity)) >= task.intervalSeconds * 1000;
      if (!isDue || activeTasks.has(task)) continue;
      startTimes.set(task, now);
      const execution = task
        .run(context, shutdown.signal)
        .catch((err) => context.log.warn({ err, task: task.name }, "task failed"));
      activeTasks.set(
        task,
        execution.finally(() => activeTasks.delete(task)),
      );
    }
  }, TICK_MS);
  return {
    async close() {
      clearInterval(timer);
      shutdown.abort();
      await Promise.all(activeTasks.values());
    },
  };
}
