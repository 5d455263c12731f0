// What a run must know of its dataset's anomalies before it reads its data.
import { LRUCache } from "lru-cache";
import { describeInputScope, type RunInput } from "../../anomalies/input-scope.ts";
import { AssayError } from "../../lib/errors.ts";
import { hashJson } from "../../model/anomaly-identity.ts";
import { formatProvenance, parseProvenance } from "../../model/provenance.ts";
import type { Plan } from "../../rules/plan.ts";
import { mapRenamedColumns } from "../../rules/renames.ts";
import { addPreviousIdentities, describeRowIdentity, hasSameSubjects } from "../../rules/row-identity.ts";
import { lockDataset } from "../../store/anomalies/locks.ts";
import {
  type DatasetName,
  fillProvenance,
  findLastTrackedRun,
  saveRowIdentity,
  selectLiveProvenance,
  selectReadTimesWithoutProvenance,
  selectRowIdentities,
  selectRunsAt,
} from "../../store/anomalies/provenance.ts";
import { renameRuleSnoozes } from "../../store/anomalies/rule-snoozes.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import type { RunRow } from "../../store/runs.ts";
import type { Context } from "../context.ts";
import { loadRuleset } from "../library/rulesets.ts";
import type { Ruleset } from "../library/types.ts";
import { getOrLoad } from "../query-cache.ts";
import { keyedHash } from "../secret.ts";

const HASH_DIGITS = 16;
const UNKNOWN = "unknown";
const HISTORY_TTL_MS = 60_000;
const MAX_CACHED_DATASETS = 200;

export interface IdentityHistory {
  identityId: string;
  equivalentIdentityIds: ReadonlySet<string>;
  /** The ruleset's plan, with the `previousIdentities` of the dataset's live anomalies. */
  plan: Plan;
  /** Some live anomalies belong to an id that a rule is `renamed_from`. */
  hasPendingRenames: boolean;
  renamedColumns: ReadonlyMap<string, string>;
}

export function hashInputScope({ secret }: Context, plan: Plan, input: RunInput): string {
  return keyedHash(secret, "input scope", JSON.stringify(describeInputScope(plan, input))).slice(0, HASH_DIGITS);
}

const identityIds = new WeakMap<Plan, string>();

async function registerIdentity({ store }: Context, plan: Plan): Promise<string> {
  const registeredId = identityIds.get(plan);
  if (registeredId) return registeredId;
  const identity = describeRowIdentity(plan);
  const id = hashJson(identity, HASH_DIGITS);
  await saveRowIdentity(store, id, identity);
  identityIds.set(plan, id);
  return id;
}

type StoredRun = Pick<RunRow, "id" | "version" | "uses" | "options" | "summary">;

async function getRunProvenance(context: Context, ruleset: Ruleset, run: StoredRun | undefined) {
  // The run's version may no longer compile, or may name a document that has been removed.
  const ownRuleset =
    run &&
    (await loadRuleset(context, ruleset.id, run.version, run.uses).catch((error) => {
      if (!(error instanceof AssayError) || !["invalid_ruleset", "not_found"].includes(error.code)) throw error;
    }));
  const { plan } = ownRuleset ?? ruleset;
  const input = run && { id: run.id, source: run.options.source, params: run.summary?.params ?? {} };
  return {
    inputScope: input ? hashInputScope(context, plan, input) : UNKNOWN,
    identityId: await registerIdentity(context, plan),
  };
}

/** Store format 1 has no provenance. The time at which a run read its data identifies that run, unless retention deleted it. */
async function backfillProvenance(context: Context, ruleset: Ruleset, name: DatasetName): Promise<void> {
  const { store } = context;
  const { identityId } = await getRunProvenance(context, ruleset, await findLastTrackedRun(store, name));
  for (const times of splitIntoBatches(await selectReadTimesWithoutProvenance(store, name))) {
    const runs = await selectRunsAt(store, name, times);
    const runByReadTime = new Map(
      runs.map((run) => [(run.options.source ? run.startedAt : run.createdAt)?.getTime(), run]),
    );
    const rows: { readAt: Date; text: string }[] = [];
    for (const readAt of times) {
      const run = runByReadTime.get(readAt.getTime());
      const provenance = run ? await getRunProvenance(context, ruleset, run) : { inputScope: UNKNOWN, identityId };
      rows.push({ readAt, text: formatProvenance(provenance) });
    }
    await store.transaction(async (tx) => {
      await lockDataset(tx, name.ruleset, name.dataset, true);
      await fillProvenance(tx, name, rows);
    });
  }
}

/** The provenance of the dataset's live anomalies, by series. */
export async function loadLiveProvenance(context: Context, ruleset: Ruleset, dataset: string) {
  const name = { ruleset: ruleset.id, dataset };
  const rows = await selectLiveProvenance(context.store, name);
  if (rows.every(({ provenance }) => provenance !== null)) return rows;
  await backfillProvenance(context, ruleset, name);
  return selectLiveProvenance(context.store, name);
}

export async function loadIdentityHistory(
  context: Context,
  ruleset: Ruleset,
  dataset: string,
): Promise<IdentityHistory> {
  const { plan } = ruleset;
  const identityId = await registerIdentity(context, plan);
  const live = await loadLiveProvenance(context, ruleset, dataset);
  const otherIds = new Set(live.map(({ provenance }) => parseProvenance(provenance).identityId));
  otherIds.delete(identityId);
  const others = await selectRowIdentities(context.store, [...otherIds]);
  const { equivalent = [], previous = [] } = Object.groupBy(others, ({ definition }) =>
    hasSameSubjects(plan, definition) ? "equivalent" : "previous",
  );
  const previousRuleIds = new Set(plan.outline.rules.flatMap(({ renamedFrom }) => renamedFrom));
  return {
    identityId,
    equivalentIdentityIds: new Set(equivalent.map(({ id }) => id)),
    plan: previous.length > 0 ? addPreviousIdentities(plan, previous, context.config.ASSAY_FLOOD_LIMIT) : plan,
    renamedColumns: mapRenamedColumns(plan.fields),
    hasPendingRenames: live.some(({ rule }) => previousRuleIds.has(rule)),
  };
}

const histories = new WeakMap<Plan, LRUCache<string, Promise<IdentityHistory>>>();

/** For a tracked run. Partial runs share one result for a minute, so that a small request makes no query for it. */
export async function prepareTracking(
  context: Context,
  ruleset: Ruleset,
  { dataset, coverage }: RunRow,
): Promise<IdentityHistory> {
  const cache = histories.getOrInsertComputed(
    ruleset.plan,
    () => new LRUCache({ max: MAX_CACHED_DATASETS, ttl: HISTORY_TTL_MS }),
  );
  if (coverage === "full") cache.delete(dataset);
  const history = await getOrLoad(cache, dataset, async () => {
    if (ruleset.isActive) await renameRuleSnoozes(context.store, ruleset.id, ruleset.plan.outline.rules);
    return loadIdentityHistory(context, ruleset, dataset);
  });
  if (coverage === "full" || history.hasPendingRenames) cache.delete(dataset);
  return history;
}
