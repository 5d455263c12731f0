// The interface between the notification services and one way of reaching an owner.
import type { z } from "zod";
import type { Config } from "../../model/config.ts";
import type { MailEnvelope } from "../../model/delivery.ts";
import type { DigestView } from "../policy/digest.ts";

/** Identifies the message of an interactive channel, so that it can be updated. These are columns of `digests`. */
export interface PostedMessage {
  channel: string | null;
  ts: string | null;
  /** A hash of the content that the message displays. Null if that is unknown. */
  shownHash: string | null;
}

export interface Workbook {
  filename: string;
  content: Buffer;
}

/** A digest, with the operations that a channel needs in order to send it. */
export interface OutgoingDigest<Settings> {
  config: Config;
  /** The recipient's current settings. */
  settings: Settings;
  createdAt: Date;
  /** Aborts when the service shuts down. */
  signal: AbortSignal;
  /** With `signIn`, links sign their reader in as the owner. They are valid only for the owner's `email` addresses. */
  loadView(options?: { signIn: boolean }): Promise<DigestView>;
  buildWorkbook(): Promise<Workbook>;
}

export interface NewDigest<Settings> extends OutgoingDigest<Settings> {
  /** Equal across attempts, so that a receiver can drop duplicates, unless the digest's content has changed. */
  idempotencyKey: string;
}

/** A digest that was sent earlier, as a follow-up delivery sees it. */
export interface SentDigest<Settings> extends OutgoingDigest<Settings> {
  message: PostedMessage;
  envelope: MailEnvelope | null;
  saveMessage(changes: Partial<PostedMessage>): Promise<void>;
  /** Replaces `envelope` for the delivery's next attempt. */
  saveEnvelope(envelope: MailEnvelope): Promise<void>;
}

export interface SendResult {
  /** Describes a partial failure, such as one rejected recipient. */
  error?: string | null;
  message?: PostedMessage;
  /** Deliveries to enqueue. Each `kind` is a key of the channel's `followUps`. */
  followUps?: { kind: string; envelope?: MailEnvelope; delaySeconds?: number }[];
}

/** Returns undefined if there was nothing to send. It is declared as a method so that `Settings` is bivariant. */
export type FollowUpHandler<Settings> = {
  send(digest: SentDigest<Settings>): Promise<Pick<SendResult, "error"> | undefined>;
}["send"];

/** Sending reports a failure by throwing a `DeliveryError`, which determines whether the outbox retries. */
export interface Channel<Schema extends z.ZodObject = z.ZodObject, Message extends object = object> {
  /** Stored as `medium`, and in the delivery kind `<name>_digest`, so it must never change. */
  name: string;
  /** The optional fields that this channel adds to an owner. */
  settingsSchema: Schema;
  /** Describes the result of `renderDigest` in the preview API. */
  messageSchema: z.ZodType;
  /** What an owner needs in order to be reached, for error messages. */
  requirement: string;
  isConfigured(config: Config): boolean;
  /** Returns the empty string if the owner has no address. */
  getAddress(settings: z.output<Schema>): string;
  renderDigest(view: DigestView): Message;
  sendDigest(digest: NewDigest<z.output<Schema>>): Promise<SendResult>;
  /** The channel's other deliveries, by kind. Their target is a digest's id. */
  followUps?: Record<string, FollowUpHandler<z.output<Schema>>>;
  /** Set on an interactive channel: the follow-up that refreshes a posted message. */
  updateKind?: string;
}
