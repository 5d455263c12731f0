import { and, asc, eq, gt, sql } from "drizzle-orm";
import type { RuleOutline } from "../../model/outline.ts";
import type { Db } from "../db.ts";
import { ruleSnoozes } from "../schema/anomalies.ts";

export type RuleSnoozeRow = typeof ruleSnoozes.$inferSelect;

/** Returns the snoozes that have not ended, ordered by rule. */
export function selectRuleSnoozes(db: Db, ruleset: string, now: Date): Promise<RuleSnoozeRow[]> {
  const condition = and(eq(ruleSnoozes.ruleset, ruleset), gt(ruleSnoozes.until, now));
  return db
    .select()
    .from(ruleSnoozes)
    .where(condition)
    .orderBy(asc(sql`${ruleSnoozes.rule} collate "C"`));
}

export async function saveRuleSnooze(tx: Db, row: RuleSnoozeRow): Promise<void> {
  const target = [ruleSnoozes.ruleset, ruleSnoozes.rule];
  await tx.insert(ruleSnoozes).values(row).onConflictDoUpdate({ target, set: row });
}

export async function deleteRuleSnooze(tx: Db, ruleset: string, rule: string): Promise<RuleSnoozeRow | undefined> {
  const condition = and(eq(ruleSnoozes.ruleset, ruleset), eq(ruleSnoozes.rule, rule));
  const [row] = await tx.delete(ruleSnoozes).where(condition).returning();
  return row;
}

/** Moves the snooze of each renamed rule to its new id, unless that has its own. */
export async function renameRuleSnoozes(
  db: Db,
  ruleset: string,
  rules: Pick<RuleOutline, "id" | "renamedFrom">[],
): Promise<void> {
  for (const { id, renamedFrom } of rules) {
    for (const previousId of renamedFrom) {
      await db.rows(sql`
        with moved as (delete from rule_snoozes where ruleset = ${ruleset} and rule = ${previousId} returning *)
        insert into rule_snoozes (ruleset, rule, until, note, actor_id, actor, created_at)
        select ruleset, ${id}, until, note, actor_id, actor, created_at from moved on conflict do nothing`);
    }
  }
}
