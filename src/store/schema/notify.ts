import { sql } from "drizzle-orm";
import { bigint, index, integer, json, pgTable, primaryKey, text, uuid } from "drizzle-orm/pg-core";
import type { DeliveryKind, DeliveryStatus, MailEnvelope, WebhookEvent, WebhookMessage } from "../../model/delivery.ts";
import type { ChannelName, Group, Occasion, RecipientRole, SummaryRow } from "../../model/digest.ts";
import { instant } from "./columns.ts";
import { owners } from "./owners.ts";

/** The outbox. Rows of one kind and target make a lane, which sends one at a time. */
export const deliveries = pgTable(
  "deliveries",
  {
    /** Version 7, so ids sort by time. */
    id: uuid().primaryKey(),
    kind: text().$type<DeliveryKind>().notNull(),
    /** The id of an owner, a digest or a webhook. */
    target: text().notNull(),
    /** Set only for a digest, which is composed when it is sent. */
    occasion: text().$type<Occasion>(),
    message: json().$type<WebhookMessage>(),
    /** Set only on a `mail_retry`. */
    envelope: json().$type<MailEnvelope>(),
    status: text().$type<DeliveryStatus>().notNull().default("pending"),
    attempts: integer().notNull().default(0),
    error: text(),
    digestId: text(),
    createdAt: instant().notNull(),
    /** Null once it has ended. */
    dueAt: instant(),
    /** The whole lane is blocked until this time, by a sender's lease or by the receiver's `Retry-After`. */
    heldUntil: instant(),
    finishedAt: instant(),
  },
  (table) => [
    index().on(table.dueAt, table.id).where(sql`due_at is not null`),
    index().on(table.heldUntil).where(sql`held_until is not null`),
    index().on(table.kind, table.target, table.id),
  ],
);

const ownerId = () =>
  text()
    .notNull()
    .references(() => owners.id, { onDelete: "cascade" });

export const digests = pgTable(
  "digests",
  {
    id: text().primaryKey(),
    owner: ownerId(),
    medium: text().$type<ChannelName>().notNull(),
    groups: json().$type<Group[]>().notNull(),
    summary: json().$type<SummaryRow[]>(),
    createdAt: instant().notNull(),
    /** `address` is the owner's `slack.channel`, and `channel` is Slack's id for it. */
    address: text(),
    channel: text(),
    ts: text(),
    /** A hash of what the Slack message shows. */
    shownHash: text(),
  },
  (table) => [index().on(table.owner), index().on(table.channel)],
);

/** Lists the anomalies in each group of a digest. */
export const digestGroups = pgTable(
  "digest_groups",
  {
    digestId: text()
      .notNull()
      .references(() => digests.id, { onDelete: "cascade" }),
    position: integer().notNull(),
    waiting: uuid().array().notNull(),
    fixed: uuid().array().notNull(),
  },
  (table) => [primaryKey({ columns: [table.digestId, table.position] })],
);

/** Records an owner's last notification of an anomaly on one channel, until its resolution has been notified. */
export const notices = pgTable(
  "notices",
  {
    anomalyId: uuid().notNull(),
    owner: text().notNull(),
    medium: text().$type<ChannelName>().notNull(),
    part: text().$type<RecipientRole>().notNull(),
    /** When the owner was first notified in this `part`. For a reviewer, when it was last notified. */
    heardAt: instant().notNull(),
    /** The anomaly's last event id at that time, or 0. Null means that it must be notified again as new. */
    eventId: bigint({ mode: "number" }),
    /** The ids of the last few digests that listed it, newest first. */
    digests: text().array().notNull(),
  },
  (table) => [
    primaryKey({ columns: [table.anomalyId, table.owner, table.medium] }),
    index().on(table.owner, table.medium),
  ],
);

/** A row exists while the last completed digest delivery to an owner's address has failed. */
export const channelFailures = pgTable(
  "channel_failures",
  {
    owner: ownerId(),
    medium: text().$type<ChannelName>().notNull(),
    /** The address that failed. The row does not apply once the owner has another. */
    address: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.owner, table.medium] })],
);

/** When each owner's digest time was last found to have passed. */
export const digestClocks = pgTable("digest_clocks", {
  owner: ownerId().primaryKey(),
  struckAt: instant().notNull(),
});

export const webhooks = pgTable("webhooks", {
  id: uuid().primaryKey(),
  url: text().notNull(),
  /** Null: all of them. */
  events: json().$type<WebhookEvent[]>(),
  rulesets: json().$type<string[]>(),
  createdAt: instant().notNull(),
  disabledAt: instant(),
});
