// Calls the Slack Web API. The library is imported on first use.
import type { WebAPICallError, WebClient, WebClientOptions } from "@slack/web-api";
import type { Config } from "../../../model/config.ts";
import { DeliveryError, SEND_TIMEOUT_MS } from "../../failure.ts";

const TRANSIENT_ERRORS = /^(ratelimited|rate_limited|service_unavailable|internal_error|fatal_error|request_timeout)$/;

const hintsByErrorCode: Record<string, string> = {
  invalid_auth: "Check SLACK_BOT_TOKEN.",
  not_authed: "Check SLACK_BOT_TOKEN.",
  token_revoked: "Install the app again and set SLACK_BOT_TOKEN.",
  missing_scope: "Give the app the scopes of its manifest and install it again.",
  channel_not_found: "Check the owner's slack.channel, and invite the app if the channel is private.",
  not_in_channel: "Invite the app to the channel.",
  is_archived: "Give the owner another slack.channel.",
};

/** Discards the Slack libraries' logs, which can contain payloads. Every failure is also thrown as an error. */
function createSilentLogger(): NonNullable<WebClientOptions["logger"]> {
  const noop = () => {};
  const getLevel = () => "error" as NonNullable<WebClientOptions["logLevel"]>;
  return { debug: noop, info: noop, warn: noop, error: noop, setLevel: noop, setName: noop, getLevel };
}

/** Disables the client's retries, which last half an hour and can post duplicates. The outbox retries instead. */
export function buildSlackClientOptions({ SLACK_API_URL }: Config) {
  return {
    ...(SLACK_API_URL && { slackApiUrl: SLACK_API_URL.replace(/\/?$/, "/") }),
    retryConfig: { retries: 0 },
    rejectRateLimitedCalls: true,
    timeout: SEND_TIMEOUT_MS,
    logger: createSilentLogger(),
  } satisfies WebClientOptions;
}

/** Every failure is thrown as a `DeliveryError`. A client holds no connection, so each call creates its own. */
export async function callSlack<Result>(
  { config }: { config: Config },
  call: (slack: WebClient) => Promise<Result>,
): Promise<Result> {
  const { WebClient } = await import("@slack/web-api");
  const client = new WebClient(config.SLACK_BOT_TOKEN, buildSlackClientOptions(config));
  return call(client).catch((thrown) => Promise.reject(toSlackDeliveryError(thrown)));
}

export function toSlackDeliveryError(thrown: unknown): DeliveryError {
  const error = thrown as WebAPICallError;
  if ("retryAfter" in error) {
    return new DeliveryError("Slack asked to slow down.", { retryAfterSeconds: error.retryAfter });
  }
  if ("statusCode" in error) return new DeliveryError(`Slack responded with ${error.statusCode}.`);
  if (!("data" in error)) return new DeliveryError("Slack could not be reached, or did not respond in time.");
  const code = error.data.error;
  const message = `Slack refused: ${code}. ${hintsByErrorCode[code] ?? ""}`.trim();
  return new DeliveryError(message, { code, isFinal: !TRANSIENT_ERRORS.test(code) });
}
