// Receives Slack's requests to `/slack/events`. Bolt is imported only if Slack is configured.
import type { SlackRequest } from "../http/environment.ts";
import { AssayError } from "../lib/errors.ts";
import type { Context } from "../services/context.ts";

const MAX_SKEW_MS = 300_000;

/** Below Slack's three-second limit. A payload that matches no listener is never acknowledged, but needs a response. */
const ACK_TIMEOUT_MS = 2500;

export type SlackApp = NonNullable<Awaited<ReturnType<typeof startSlackApp>>>;

/** Returns undefined if this process receives no requests from Slack. */
export async function startSlackApp(context: Context) {
  const { config, log } = context;
  // Slack sends each request to any one of an app's sockets, so a worker must not open one.
  if (config.ASSAY_ROLE === "worker") return undefined;
  if (!config.SLACK_SIGNING_SECRET && !config.SLACK_APP_TOKEN) {
    if (config.SLACK_BOT_TOKEN) log.warn("buttons in Slack will not work: set SLACK_APP_TOKEN or SLACK_SIGNING_SECRET");
    return undefined;
  }
  const { createSlackApp, isValidSlackRequest } = await import("./app.ts");
  return { ...createSlackApp(context), isValidSlackRequest };
}

/** Events are JSON, commands are forms, and interactions are JSON inside a form. */
function parsePayload(body: string): Record<string, unknown> {
  const form = new URLSearchParams(body);
  const json = body.trimStart().startsWith("{") ? body : form.get("payload");
  try {
    return json === null ? Object.fromEntries(form) : { ...JSON.parse(json) };
  } catch {
    throw new AssayError("invalid_request", "The payload is not valid JSON.");
  }
}

/** Returns the response body, if any, once the request is acknowledged. Its handler may still be running. */
export async function receiveSlackRequest(
  context: Context,
  slack: SlackApp | undefined,
  { body, signature = "", timestamp }: SlackRequest,
): Promise<object | undefined> {
  const { config, clock, log } = context;
  // Slack verifies the TLS certificate with an unsigned `ssl_check` request.
  if (new URLSearchParams(body).get("ssl_check") === "1" && !signature) return undefined;
  const signingSecret = config.SLACK_SIGNING_SECRET;
  if (!slack || !signingSecret) throw new AssayError("unauthenticated", "SLACK_SIGNING_SECRET is not set.");
  const nowMilliseconds = clock.now().getTime();
  const headers = { "x-slack-signature": signature, "x-slack-request-timestamp": Number(timestamp) };
  // Bolt rejects an old timestamp, but not a future one.
  const isWithinSkew = Math.abs(Number(timestamp) * 1000 - nowMilliseconds) <= MAX_SKEW_MS;
  if (!isWithinSkew || !slack.isValidSlackRequest({ signingSecret, body, headers, nowMilliseconds })) {
    throw new AssayError("unauthenticated", "The Slack signature is wrong, or its time is more than five minutes off.");
  }

  const payload = parsePayload(body);
  if (payload.type === "url_verification") return { challenge: payload.challenge };
  let timer: NodeJS.Timeout | undefined;
  return new Promise<object | undefined>((resolve) => {
    timer = setTimeout(() => resolve(undefined), ACK_TIMEOUT_MS);
    slack
      .process({ body: payload, ack: async (response) => resolve(response) })
      .catch((err) => log.warn({ err }, "a request from Slack was not understood"))
      .finally(() => resolve(undefined));
  }).finally(() => clearTimeout(timer));
}
