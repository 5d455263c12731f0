// Constructs every component of the service, starts them in order and stops them in reverse.

import { once } from "node:events";
import { mkdir } from "node:fs/promises";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";
import { createApp } from "./api/app.ts";
import { createConsole } from "./console/app.tsx";
import { createEngine } from "./engine/engine.ts";
import type { EngineSettings } from "./engine/job.ts";
import { MAX_HEADER_BYTES, respondToClientError } from "./http/client-errors.ts";
import { AssayError } from "./lib/errors.ts";
import { createLogger } from "./lib/log.ts";
import { Semaphore } from "./lib/semaphore.ts";
import type { Config } from "./model/config.ts";
import { listEnabledKinds } from "./notify/channels/registry.ts";
import { UserGroupCache } from "./notify/channels/slack/user-group-cache.ts";
import { JobQueue } from "./queue/job-queue.ts";
import { createCaches } from "./services/caches.ts";
import type { Context } from "./services/context.ts";
import { createFirstKey } from "./services/keys.ts";
import { RateLimiter, RunLimiter } from "./services/limits.ts";
import { RunMetrics } from "./services/metrics/runs.ts";
import { attemptDelivery } from "./services/notify/attempt.ts";
import { Outbox } from "./services/outbox/outbox.ts";
import { loadExamples } from "./services/publishing/examples.ts";
import { RunWatchers } from "./services/run-watchers.ts";
import { createJobHandler } from "./services/runs/job-handler.ts";
import { createRunBatcher } from "./services/runs/persist.ts";
import { openScratch } from "./services/scratch.ts";
import { resolveSecret } from "./services/secret.ts";
import { receiveSlackRequest, type SlackApp, startSlackApp } from "./slack/receiver.ts";
import { startUpkeep } from "./store/maintenance.ts";
import { openStore } from "./store/open.ts";
import { apiTasks, workerTasks } from "./worker/periodic-tasks.ts";
import { startScheduler } from "./worker/scheduler.ts";

export interface Service {
  url: string;
  context: Context;
  slackApp: SlackApp | undefined;
  /** The admin key, if this start-up created it. */
  firstKey: string | undefined;
  /** Waits for the requests in flight, then stops the components in reverse order. */
  close(): Promise<void>;
}

export type Overrides = Partial<Pick<Context, "clock" | "log">>;

function buildEngineSettings(config: Config, scratch: { directory: string; cacheDirectory: string }): EngineSettings {
  return {
    scratchDirectory: scratch.directory,
    timeLimitSeconds: config.ASSAY_RUN_SECONDS,
    memoryLimitMegabytes: config.ASSAY_RUN_MEMORY_MB,
    cache: { directory: scratch.cacheDirectory, megabytes: config.ASSAY_SCAN_CACHE_MB },
    maxLargeRuns: config.ASSAY_LARGE_RUNS,
  };
}

/** The only paths that a worker serves. */
const PROBE_PATHS = /^\/(healthz|readyz|metrics)(\?|$)/;

function createRequestListener(context: Context, slackApp: SlackApp | undefined): RequestListener {
  const api = createApp(context, (request) => receiveSlackRequest(context, slackApp, request));
  const listener = getRequestListener(api.route("/", createConsole()).fetch);
  if (context.config.ASSAY_ROLE !== "worker") return listener;
  return (request, response) =>
    PROBE_PATHS.test(request.url ?? "")
      ? listener(request, response)
      : response.writeHead(404).end("This is a worker.\n");
}

async function listen({ HOST, PORT, ASSAY_SHUTDOWN_SECONDS }: Config, listener: RequestListener) {
  // A large upload can exceed Node's default requestTimeout. keepAliveTimeout exceeds a load balancer's idle timeout.
  const timeouts = { requestTimeout: 0, headersTimeout: 60_000, keepAliveTimeout: 75_000 };
  const server = createServer({ ...timeouts, maxHeaderSize: MAX_HEADER_BYTES }, listener);
  server.on("clientError", respondToClientError);
  await once(server.listen(PORT, HOST), "listening").catch(({ code }) => {
    throw new AssayError("conflict", `Cannot listen on ${HOST}:${PORT} (${code}). Set another PORT or HOST.`);
  });
  const { port } = server.address() as AddressInfo;
  const host = HOST === "0.0.0.0" || HOST === "::" ? "127.0.0.1" : HOST;
  return {
    url: `http://${host.includes(":") ? `[${host}]` : host}:${port}`,
    async close() {
      const idleTimer = setInterval(() => server.closeIdleConnections(), 50);
      const deadline = setTimeout(() => server.closeAllConnections(), ASSAY_SHUTDOWN_SECONDS * 1000);
      await once(server.close(), "close");
      clearInterval(idleTimer);
      clearTimeout(deadline);
    },
  };
}

export async function startService(config: Config, overrides: Overrides = {}): Promise<Service> {
  // If a step throws, leaving this scope stops the components that have started.
  await using stack = new AsyncDisposableStack();
  const closeOnShutdown = <Component extends { close(): Promise<unknown> }>(component: Component): Component =>
    stack.adopt(component, async () => void (await component.close()));

  await mkdir(config.ASSAY_DATA_DIR, { recursive: true, mode: 0o700 });
  const store = closeOnShutdown(await openStore(config));
  const scratch = closeOnShutdown(await openScratch(config, store.kind === "embedded"));
  const engine = closeOnShutdown(createEngine(buildEngineSettings(config, scratch)));
  const log = overrides.log ?? createLogger(config.ASSAY_LOG_LEVEL);
  const clock = overrides.clock ?? { now: () => new Date() };
  const context: Context = {
    engine,
    scratchDirectory: scratch.directory,
    config,
    store,
    secret: await resolveSecret(config, store),
    log,
    clock,
    caches: createCaches(store.kind),
    rateLimiter: new RateLimiter(config.ASSAY_REQUESTS_PER_SECOND, clock),
    runLimiter: new RunLimiter(config.ASSAY_MAX_OPEN_RUNS),
    publishLock: new Semaphore(1),
    metrics: new RunMetrics(),
    queue: new JobQueue({ config, store, clock, log }),
    runBatcher: createRunBatcher(),
    runWatchers: new RunWatchers(config.ASSAY_MAX_OPEN_RUNS),
    outputSlots: new Semaphore(Math.min(2, config.ASSAY_LARGE_RUNS)),
    outbox: new Outbox({ config, store, clock, log }),
    slackUserGroups: new UserGroupCache({ config, clock, log }),
  };
  if (store.kind === "embedded") closeOnShutdown(startUpkeep(store, log));
  if (config.ASSAY_EXAMPLES) await loadExamples(context);
  closeOnShutdown(context.outbox).start({
    kinds: listEnabledKinds(config),
    attempt: (delivery, shutdownSignal) => attemptDelivery(context, delivery, shutdownSignal),
  });
  const slackApp = await startSlackApp(context);
  if (slackApp) closeOnShutdown(slackApp);
  await stack.use(context.queue).start(createJobHandler(context));
  const isWorker = config.ASSAY_ROLE !== "api";
  // A caller that overrides the clock runs the periodic tasks itself, with `runTasksOnce`.
  if (!overrides.clock) closeOnShutdown(startScheduler(context, isWorker ? workerTasks : apiTasks));
  const { url } = closeOnShutdown(await listen(config, createRequestListener(context, slackApp)));
  stack.use(context.runWatchers);
  // The first key is shown only once, so it is created after every step that can fail.
  const firstKey = await createFirstKey(context);
  const components = stack.move();
  return { url, context, slackApp, firstKey, close: () => components.disposeAsync() };
}
