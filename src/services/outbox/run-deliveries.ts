import type { Db } from "../../store/db.ts";
import type { RunRow } from "../../store/runs.ts";
import type { Context } from "../context.ts";
import { logUnroutedRun } from "./unrouted.ts";
import { buildWebhookDeliveries, listSubscribers } from "./webhooks.ts";

/** Call it inside the transaction that ends a stored run, whatever its status. */
export async function enqueueRunDeliveries(context: Context, tx: Db, run: RunRow): Promise<void> {
  const { id, ruleset, version, dataset, partition, status, verdict, rowCount, findingCount, error, tracking } = run;
  const notEvaluatedRules = (run.summary?.rules ?? [])
    .filter((rule) => rule.status === "not_evaluated")
    .map((rule) => ({ id: rule.id, reason: rule.reason }));
  const data = {
    id,
    ruleset,
    version,
    dataset,
    partition,
    status,
    verdict,
    rowCount,
    findingCount,
    notEvaluatedRules,
    error,
  };
  logUnroutedRun(context, ruleset, id, tracking?.unrouted ?? 0);
  const targets = await listSubscribers(context, tx, "run.finished", ruleset);
  const at = run.finishedAt ?? context.clock.now();
  await context.outbox.enqueue(
    tx,
    buildWebhookDeliveries(targets, "run.finished", at, { ...data, changes: tracking?.changes ?? null }),
  );
}
