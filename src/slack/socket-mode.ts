// Keeps a Socket Mode connection open. The client's own reconnection is disabled, because it throws where nothing can
// catch the error, so a revoked token would end the process.
import { setTimeout } from "node:timers/promises";
import type { SocketModeReceiver } from "@slack/bolt";
import type { Logger } from "../lib/log.ts";
import { toSlackDeliveryError } from "../notify/channels/slack/client.ts";

const FIRST_RECONNECT_MS = 250;
const MAX_RECONNECT_MS = 60_000;

type Client = SocketModeReceiver["client"];

function isRefreshNotice(data: unknown): boolean {
  try {
    const { type, reason } = JSON.parse(String(data));
    return type === "disconnect" && (reason === "warning" || reason === "refresh_requested");
  } catch {
    return false;
  }
}

/**
 * Without its reconnection, the client closes the socket as soon as Slack announces a refresh. This emits `refresh`
 * instead, so the socket keeps serving while its replacement connects.
 */
function interceptRefreshNotices(client: Client): void {
  const listeners = client.listeners("ws_message");
  client.removeAllListeners("ws_message").on("ws_message", (data, isBinary, socket) => {
    if (socket === client.websocket && isRefreshNotice(data)) client.emit("refresh");
    else for (const listener of listeners) listener(data, isBinary, socket);
  });
}

async function waitForRefreshOrClose(client: Client): Promise<"refresh" | "closed"> {
  const { promise, resolve } = Promise.withResolvers<"refresh" | "closed">();
  const [onRefresh, onClose] = [() => resolve("refresh"), () => resolve("closed")];
  client.on("refresh", onRefresh).on("disconnected", onClose);
  return promise.finally(() => client.off("refresh", onRefresh).off("disconnected", onClose));
}

export async function maintainConnection({ client }: SocketModeReceiver, log: Logger, signal: AbortSignal) {
  interceptRefreshNotices(client);
  for (let backoffMs = FIRST_RECONNECT_MS; !signal.aborted; backoffMs = Math.min(2 * backoffMs, MAX_RECONNECT_MS)) {
    let retryAfterMs = 0;
    try {
      await client.start();
      backoffMs = FIRST_RECONNECT_MS;
      if ((await waitForRefreshOrClose(client)) === "refresh") continue;
    } catch (thrown) {
      // The hint in `message` refers to SLACK_BOT_TOKEN, so `code` is logged instead.
      const { code, message, retryAfterSeconds = 0 } = toSlackDeliveryError(thrown ?? {});
      retryAfterMs = retryAfterSeconds * 1000;
      if (!signal.aborted) log.warn({ cause: code ?? message }, "Socket Mode could not connect: check SLACK_APP_TOKEN");
    }
    await setTimeout(Math.max(backoffMs, retryAfterMs), undefined, { signal }).catch(() => {});
  }
}
