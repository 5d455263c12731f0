import type { Engine } from "../engine/job.ts";
import type { Batcher } from "../lib/batcher.ts";
import type { Clock } from "../lib/clock.ts";
import type { Logger } from "../lib/log.ts";
import type { Semaphore } from "../lib/semaphore.ts";
import type { Config } from "../model/config.ts";
import type { UserGroupCache } from "../notify/channels/slack/user-group-cache.ts";
import type { JobQueue } from "../queue/job-queue.ts";
import type { Store } from "../store/open.ts";
import type { Caches } from "./caches.ts";
import type { RateLimiter, RunLimiter } from "./limits.ts";
import type { RunMetrics } from "./metrics/runs.ts";
import type { Outbox } from "./outbox/outbox.ts";
import type { RunWatchers } from "./run-watchers.ts";

/** The first argument of every service. `startService` in app.ts constructs each member. */
export interface Context {
  config: Config;
  /** The key of every keyed hash. */
  secret: string;
  store: Store;
  engine: Engine;
  log: Logger;
  /** The source of every time that is stored or compared. */
  clock: Clock;
  /** This process's temporary files. What a killed process leaves there is removed by the next. */
  scratchDirectory: string;
  caches: Caches;
  rateLimiter: RateLimiter;
  runLimiter: RunLimiter;
  /** Serializes this process's changes to the library. The library revision detects those of other processes. */
  publishLock: Semaphore;
  metrics: RunMetrics;
  queue: JobQueue;
  /** Only `persistRun` knows the types of its members and results. */
  runBatcher: Batcher<unknown, unknown>;
  runWatchers: RunWatchers;
  /** Writing an output takes as much memory as a large run, and one of the few threads that Node has for files. */
  outputSlots: Semaphore;
  outbox: Outbox;
  slackUserGroups: UserGroupCache;
}
