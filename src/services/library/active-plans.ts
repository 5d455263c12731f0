// What the service needs to know about all active rulesets at once, without recompiling them after each change.
import { AssayError } from "../../lib/errors.ts";
import type { Plan } from "../../rules/plan.ts";
import { hasSensitiveColumns } from "../../rules/sensitivity.ts";
import { selectActiveVersions } from "../../store/documents.ts";
import type { UsedVersions } from "../../store/schema/runs.ts";
import type { Context } from "../context.ts";
import { getCached } from "../query-cache.ts";
import { loadRuleset } from "./rulesets.ts";
import type { ActivePlanEntry, Ruleset } from "./types.ts";

function isRelevant(plan: Plan): boolean {
  const { outline, output } = plan;
  const namesSource = [outline, ...outline.tables].some(({ source }) => source);
  return namesSource || output.named.some(({ save }) => save) || hasSensitiveColumns(plan);
}

/** Undefined if the version is deleted or no longer compiles. */
export async function findPlan(context: Context, id: string, version?: number, uses?: UsedVersions) {
  try {
    return await loadRuleset(context, id, version, uses);
  } catch (error) {
    if (error instanceof AssayError && ["not_found", "conflict", "invalid_ruleset"].includes(error.code))
      return undefined;
    throw error;
  }
}

function buildEntry({ version, uses, plan }: Ruleset): ActivePlanEntry {
  const { owner, rules } = plan.outline;
  const reviewers = new Map(rules.map(({ id, review }) => [id, review]));
  const headings = new Map(rules.map(({ id, heading }) => [id, heading]));
  return { version, uses, plan: isRelevant(plan) ? plan : null, owner, reviewers, headings };
}

async function loadActiveEntries(context: Context): Promise<Map<string, ActivePlanEntry | undefined>> {
  const entries = context.caches.activePlans;
  const active = await selectActiveVersions(context.store);
  const versions = new Map(active.map(({ kind, id, version }) => [`${kind}s ${id}`, version]));
  const isCurrent = ({ uses }: ActivePlanEntry): boolean =>
    Object.entries(uses).every(([kind, used]) =>
      Object.entries(used).every(([id, version]) => versions.get(`${kind} ${id}`) === version),
    );
  const activeEntries = new Map<string, ActivePlanEntry | undefined>();
  for (const { id, version } of active.filter(({ kind }) => kind === "ruleset")) {
    const cached = entries.get(id);
    if (cached?.version !== version || !isCurrent(cached)) {
      const loaded = await findPlan(context, id);
      if (loaded) entries.set(id, buildEntry(loaded));
    }
    activeEntries.set(id, entries.get(id));
  }
  return activeEntries;
}

/** By id, for every active ruleset. The entry is undefined if the ruleset does not compile. */
export const getActiveEntries = (context: Context): Promise<Map<string, ActivePlanEntry | undefined>> =>
  getCached(context, "active entries", () => loadActiveEntries(context));

/** By id, for every active ruleset. A plan keeps its object identity until its ruleset is affected by a change. */
export async function getActivePlans(context: Context): Promise<Map<string, Plan | null>> {
  return new Map([...(await getActiveEntries(context))].map(([id, entry]) => [id, entry?.plan ?? null]));
}
