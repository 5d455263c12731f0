// Creates the Bolt app, which receives requests through the service's HTTP port or Socket Mode.

import { once } from "node:events";
import { App, type Receiver, type ReceiverEvent, SocketModeReceiver } from "@slack/bolt";
import { buildSlackClientOptions } from "../notify/channels/slack/client.ts";
import type { Context } from "../services/context.ts";
import { registerSlackListeners } from "./listeners.ts";
import { maintainConnection } from "./socket-mode.ts";

export { isValidSlackRequest } from "@slack/bolt";

export function createSlackApp(context: Context) {
  const { config, log } = context;
  const { logger } = buildSlackClientOptions(config);
  const socket =
    config.SLACK_APP_TOKEN &&
    new SocketModeReceiver({
      appToken: config.SLACK_APP_TOKEN,
      logger,
      autoReconnectEnabled: false,
      installerOptions: { clientOptions: buildSlackClientOptions(config) },
    });
  const httpReceiver: Receiver = { init() {}, async start() {}, async stop() {} };
  const app = new App({
    receiver: socket || httpReceiver,
    logger,
    clientOptions: buildSlackClientOptions(config),
    // With a `token` option, Bolt would call `auth.test` before it handled any request.
    authorize: async () => ({}),
    ignoreSelf: false,
    convoStore: false,
  });
  const inFlightHandlers = new Set<Promise<void>>();
  app.use(async ({ next }) => {
    const handlerPromise = next();
    inFlightHandlers.add(handlerPromise);
    await handlerPromise.finally(() => inFlightHandlers.delete(handlerPromise));
  });
  app.error(async (error) => log.warn({ err: error.original ?? error }, "a request from Slack was not finished"));
  registerSlackListeners(app, context);

  const shutdownController = new AbortController();
  if (socket) void maintainConnection(socket, log, shutdownController.signal);
  return {
    process: (event: ReceiverEvent) => app.processEvent(event),
    /** Resolves when all in-flight handlers have finished, which can be long after their acknowledgement. */
    drain: () => Promise.allSettled(inFlightHandlers),
    async close() {
      shutdownController.abort();
      if (socket) await socket.stop();
      await Promise.race([this.drain(), once(AbortSignal.timeout(config.ASSAY_SHUTDOWN_SECONDS * 1000), "abort")]);
    },
  };
}
