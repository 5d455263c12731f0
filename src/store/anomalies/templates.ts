// Stores each message template once, for as long as an anomaly refers to it.
import { sql } from "drizzle-orm";
import type { FindingTemplate } from "../../model/finding-template.ts";
import type { Db } from "../db.ts";
import { bindRows, toBigintText } from "./sql.ts";

/** Call it in the transaction that writes the anomalies, which `deleteUnreferencedTemplates` then waits for. */
export async function saveTemplates(tx: Db, templates: Iterable<FindingTemplate>): Promise<void> {
  const rows = Array.from(templates, (template) => ({
    id: toBigintText(template.id),
    labels: template.keyLabels,
    content: JSON.stringify(template),
  }));
  if (rows.length === 0) return;
  await tx.rows(sql`
    insert into finding_templates (id, key_labels, content)
    select * from ${bindRows(rows, "id bigint, labels text[], content text")} order by id on conflict do nothing`);
}

export function deleteUnreferencedTemplates(db: Db): Promise<void> {
  const unreferenced = sql`finding_templates t where not exists (select from anomalies where template_id = t.id)`;
  return db.transaction(async (tx) => {
    // The lock blocks runs, so it is taken only when there is something to delete.
    if ((await tx.rows(sql`select count(*) from ${unreferenced} having count(*) > 0`)).length === 0) return;
    await tx.raw("lock table finding_templates in exclusive mode");
    await tx.rows(sql`delete from ${unreferenced}`);
  });
}
