// The types of outbox deliveries.
import { eventTypes } from "./anomaly.ts";

/** `webhook`, or a kind of a registered channel, such as `slack_digest`. */
export type DeliveryKind = string;

/** `dropped`: the delivery failed, and its content was obsolete by the time that it could be retried. */
export const deliveryStatuses = ["pending", "sending", "delivered", "failed", "dropped"] as const;
export type DeliveryStatus = (typeof deliveryStatuses)[number];

const incidentEvents = ["incident.opened", "incident.ended", "incident.reopened"] as const;
export type IncidentEvent = (typeof incidentEvents)[number];

export const webhookEvents = [
  "run.finished",
  ...eventTypes.map((type) => `anomaly.${type}` as const),
  ...incidentEvents,
] as const;
export type WebhookEvent = (typeof webhookEvents)[number];

export interface WebhookMessage {
  /** The same on every attempt, so that a receiver can drop repeats. */
  id: string;
  type: WebhookEvent;
  timestamp: string;
  data: object;
}

/** The recipients that the mail server deferred, and the Message-ID that the other recipients received. */
export interface MailEnvelope {
  recipients: string[];
  messageId: string;
}
