import { asc, eq, gt, isNull } from "drizzle-orm";
import type { Db } from "../db.ts";
import { webhooks } from "../schema/notify.ts";

export type WebhookRow = typeof webhooks.$inferSelect;

export async function insertWebhook(db: Db, row: WebhookRow): Promise<void> {
  await db.insert(webhooks).values(row);
}

export async function findWebhook(db: Db, id: string): Promise<WebhookRow | undefined> {
  const [row] = await db.select().from(webhooks).where(eq(webhooks.id, id));
  return row;
}

export function selectWebhooks(db: Db, afterId: string | undefined, limit: number): Promise<WebhookRow[]> {
  const where = afterId === undefined ? undefined : gt(webhooks.id, afterId);
  return db.select().from(webhooks).where(where).orderBy(asc(webhooks.id)).limit(limit);
}

export function selectEnabledWebhooks(db: Db): Promise<WebhookRow[]> {
  return db.select().from(webhooks).where(isNull(webhooks.disabledAt)).execute();
}

export async function setWebhookDisabled(db: Db, id: string, disabledAt: Date | null) {
  const [row] = await db.update(webhooks).set({ disabledAt }).where(eq(webhooks.id, id)).returning();
  return row;
}

export async function removeWebhook(db: Db, id: string): Promise<WebhookRow | undefined> {
  const [row] = await db.delete(webhooks).where(eq(webhooks.id, id)).returning();
  return row;
}
