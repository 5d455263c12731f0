import { eq } from "drizzle-orm";
import type { Db } from "./db.ts";
import { settings } from "./schema/settings.ts";

export async function findSetting(db: Db, name: string): Promise<string | undefined> {
  const [row] = await db.select().from(settings).where(eq(settings.name, name));
  return row?.value;
}

/** Sets it unless it is set, and says whether it did. Of several processes, one wins. */
export async function claimSetting(db: Db, name: string, value: string): Promise<boolean> {
  const inserted = await db.insert(settings).values({ name, value }).onConflictDoNothing().returning();
  return inserted.length > 0;
}
