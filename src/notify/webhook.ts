// Sends Standard Webhooks. It uses node:http, which follows no redirects and can connect to a validated IP address.
import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { request as http, type IncomingMessage } from "node:http";
import { request as https } from "node:https";
import { BlockList, isIPv6 } from "node:net";
import type { WebhookMessage } from "../model/delivery.ts";
import { DeliveryError, SEND_TIMEOUT_MS } from "./failure.ts";

/** Standard Webhooks asks a sender to throttle on these. */
const OVERLOAD_STATUSES = [429, 502, 504];

const linkLocal = new BlockList();
linkLocal.addSubnet("169.254.0.0", 16);
linkLocal.addSubnet("fe80::", 10, "ipv6");

/** Cloud metadata services expose credentials on link-local addresses, and no legitimate receiver uses one. */
export const isLinkLocal = (address: string): boolean => linkLocal.check(address, isIPv6(address) ? "ipv6" : "ipv4");

async function sendPostRequest(url: URL, headers: Record<string, string>, body: string): Promise<IncomingMessage> {
  const addresses = await lookup(url.hostname.replace(/^\[|\]$/g, ""), { all: true });
  if (addresses.some(({ address }) => isLinkLocal(address))) {
    throw new DeliveryError("The endpoint has a link-local address.", { isFinal: true });
  }
  const request = (url.protocol === "https:" ? https : http)(url, {
    method: "POST",
    headers,
    agent: false,
    signal: AbortSignal.timeout(SEND_TIMEOUT_MS),
    lookup: (_host, _options, callback) => callback(null, addresses),
  });
  const [response] = await once(request.end(body), "response");
  return response.destroy();
}

/** Returns the delay in seconds. `Retry-After` contains either seconds or an HTTP date. */
function parseRetryAfter(retryAfter: string | undefined, now: Date): number | undefined {
  const seconds = /^\d+$/.test(retryAfter ?? "") ? Number(retryAfter) : (Date.parse(retryAfter ?? "") - +now) / 1000;
  return seconds > 0 ? seconds : undefined;
}

export async function sendWebhook(url: string, secret: string, { id, ...event }: WebhookMessage, now: Date) {
  const { Webhook } = await import("standardwebhooks");
  const body = JSON.stringify(event);
  const headers = {
    "content-type": "application/json",
    "user-agent": "Assay",
    "webhook-id": id,
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign(id, now, body),
  };
  const response = await sendPostRequest(new URL(url), headers, body).catch((error) => {
    if (error instanceof DeliveryError) throw error;
    const isTimeout = error.name === "AbortError";
    throw new DeliveryError(
      `The endpoint ${isTimeout ? "did not respond in time" : `could not be reached (${error.code})`}.`,
    );
  });
  const status = response.statusCode ?? 0;
  if (status >= 200 && status < 300) return;
  if (status === 410)
    throw new DeliveryError("The endpoint responded with 410, so it is disabled.", { isFinal: true, code: "gone" });
  const hint = status < 400 ? " Redirects are not followed: register the final address." : "";
  const retryAfterSeconds = parseRetryAfter(response.headers["retry-after"], now);
  const isOverload = OVERLOAD_STATUSES.includes(status);
  throw new DeliveryError(`The endpoint responded with ${status}.${hint}`, { retryAfterSeconds, isOverload });
}
