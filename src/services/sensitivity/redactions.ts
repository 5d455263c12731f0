// Keeps the `redactions` table equal to what the active marks say about the runs that are already stored.

import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { createOrderedId } from "../../lib/ordered-id.ts";
import type { Redaction } from "../../model/redaction.ts";
import { applyMarks, listMarks } from "../../rules/column-marks.ts";
import { assumeSharedColumns } from "../../rules/comparison.ts";
import type { Plan } from "../../rules/plan.ts";
import { selectLibraryRevision } from "../../store/documents.ts";
import { insertDeliveries } from "../../store/notify/deliveries.ts";
import type { RunRow } from "../../store/runs.ts";
import {
  backfillRunInputs,
  deleteRedaction,
  insertRunInput,
  type RedactionRow,
  type RunInputRow,
  saveRedaction,
  selectPostedDigestIds,
  selectRedactions,
  selectRunInputs,
} from "../../store/sensitivity.ts";
import type { Context } from "../context.ts";
import { findPlan, getActivePlans } from "../library/active-plans.ts";
import { getCached, getOrLoad, invalidateCache } from "../query-cache.ts";
import { findSourceMarks, getSensitivePlans } from "./marks.ts";
import { collectMarks, describeRunInput, listMaskedLabels, type MaskableRun } from "./masked-plan.ts";
import { planRedaction, type RedactionPlan } from "./redaction-plan.ts";

type Desired = Pick<RedactionRow, "ruleset" | "dataset" | "label" | "inputIds"> & RedactionPlan;

const getRowKey = ({ ruleset, dataset, label }: Pick<Desired, "ruleset" | "dataset" | "label">): string =>
  JSON.stringify([ruleset, dataset, label]);

/** By label: the columns that are marked now, and that the input's runs stored unmasked. */
async function planInput(context: Context, input: RunInputRow, activePlan: Plan | undefined) {
  const sourceMarks = await Promise.all(Object.values(input.sources).map((one) => findSourceMarks(context, one)));
  const ownMarks = activePlan?.tables.flatMap(({ name }) => listMarks(activePlan, name)) ?? [];
  const marks = [...ownMarks, ...sourceMarks.flat()];
  if (marks.length === 0) return new Map<string, RedactionPlan>();
  return getOrLoad(context.caches.redactionPlans, hash("sha256", JSON.stringify([input.id, marks])), async () => {
    const storedPlan = (await findPlan(context, input.ruleset, input.version.number, input.version.uses))?.plan;
    const markedNames = marks.flatMap((mark) => mark.names ?? []);
    const plan = storedPlan && assumeSharedColumns(storedPlan, markedNames);
    const isClear = (label: string): boolean => !input.maskedLabels.includes(label);
    if (!plan) {
      // The version is deleted, so only the names are left to go by.
      const names = markedNames.filter(isClear);
      return new Map(names.map((name) => [name, { labels: [name], params: [], messages: {} }]));
    }
    const masked = applyMarks(plan, await collectMarks(context, plan, activePlan, input, true));
    const findField = (label: string): number => plan.fields.findIndex((field) => field.label === label);
    const labels = listMaskedLabels(plan, masked).filter(isClear);
    return new Map(labels.map((label) => [label, planRedaction(plan, findField(label))]));
  });
}

async function listDesired(context: Context): Promise<Map<string, Desired>> {
  const desired = new Map<string, Desired>();
  const plans = await getSensitivePlans(context);
  if (plans.size === 0) return desired;
  await backfillRunInputs(context.store);
  const inputs = await selectRunInputs(context.store, [...plans.keys()], true);
  // Where versions word one rule differently, the latest wording is kept.
  for (const input of inputs.toSorted((left, right) => left.version.number - right.version.number)) {
    const { id, ruleset, dataset } = input;
    for (const [label, { labels, params, messages }] of await planInput(context, input, plans.get(ruleset))) {
      const empty = { ruleset, dataset, label, inputIds: [], labels: [], params: [], messages: {} };
      const merged = desired.getOrInsert(getRowKey(empty), empty);
      merged.inputIds.push(id);
      merged.labels = [...new Set([...merged.labels, ...labels])];
      merged.params = [...new Set([...merged.params, ...params])];
      Object.assign(merged.messages, messages);
    }
  }
  return desired;
}

/** Call it after committing anything that can add or remove a mark. */
export async function syncRedactions(context: Context): Promise<void> {
  const { store, clock, config } = context;
  const revision = await selectLibraryRevision(store);
  const desired = await listDesired(context);
  const stored = new Map((await selectRedactions(store)).map((row) => [getRowKey(row), row]));
  const activePlans = await getActivePlans(context);
  // Deleting a ruleset leaves its findings, so it withdraws no mark on them.
  const withdrawn = [...stored.values()].filter((row) => !desired.has(getRowKey(row)) && activePlans.has(row.ruleset));
  const added = [...desired].flatMap(([key, row]): RedactionRow[] => {
    const previous = stored.get(key);
    const isCovered = previous && row.inputIds.every((id) => previous.inputIds.includes(id));
    if (isCovered && (!activePlans.has(row.ruleset) || isDeepStrictEqual(previous.labels, row.labels))) return [];
    return [{ ...row, lastRunId: createOrderedId(), markedAt: clock.now(), cursor: null, erasedAt: null }];
  });
  if (withdrawn.length === 0 && added.length === 0) return;
  const isCurrent = await store.transaction(async (tx) => {
    if ((await selectLibraryRevision(tx)) !== revision) return false;
    for (const row of withdrawn) await deleteRedaction(tx, row);
    for (const row of added) await saveRedaction(tx, row);
    if (config.SLACK_BOT_TOKEN && added.length > 0) {
      const targets = await selectPostedDigestIds(tx, [...new Set(added.map(({ ruleset }) => ruleset))]);
      const updates = targets.map((target) => ({ kind: "slack_update" as const, target }));
      if (updates.length > 0) await insertDeliveries(tx, updates, clock.now());
    }
    return true;
  });
  await invalidateCache(context);
  if (!isCurrent) await syncRedactions(context);
}

/** For a change to what a ruleset reads, which can bring its marks to another table or file. */
export async function refreshMarks(context: Context, ruleset: string): Promise<void> {
  if (!(await getSensitivePlans(context)).has(ruleset)) return;
  await invalidateCache(context);
  await syncRedactions(context);
}

/** Records how a run is about to store its findings, so that a later mark can find them. */
export function recordRunInput(context: Context, prepared: MaskableRun & { run: RunRow }, masked: Plan): Promise<void> {
  const { dataset, version, uses, options } = prepared.run;
  const maskedLabels = masked === prepared.ruleset.plan ? [] : listMaskedLabels(prepared.ruleset.plan, masked);
  const input = { ...describeRunInput(prepared), dataset, isTracked: options.track, maskedLabels };
  const id = hash("sha256", JSON.stringify([input, version, uses.rulesets, uses.templates]));
  return getOrLoad(context.caches.recordedRunInputs, id, async () => {
    await backfillRunInputs(context.store);
    const isNew = await insertRunInput(context.store, { ...input, id, version: { number: version, uses } });
    if (isNew && input.isTracked && Object.keys(input.sources).length > 0) await refreshMarks(context, input.ruleset);
  });
}

/** The redactions that reading the dataset's stored findings must apply. Not for use inside a transaction. */
export async function getPendingRedactions(
  context: Context,
  { ruleset, dataset }: Pick<RedactionRow, "ruleset" | "dataset">,
): Promise<Redaction[]> {
  const rows = await getCached(context, "redactions", async () =>
    (await selectRedactions(context.store)).filter(({ erasedAt }) => !erasedAt),
  );
  return rows.filter((row) => row.ruleset === ruleset && row.dataset === dataset);
}
