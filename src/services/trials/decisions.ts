// Counts the decisions that a version of a ruleset would not carry over.
import { listMatchedIds, planKeyChange } from "../../anomalies/carry-over.ts";
import { createEventLoopYielder } from "../../lib/event-loop.ts";
import { buildAnomalyId, buildSeries } from "../../model/anomaly-identity.ts";
import { unpackFindings } from "../../model/finding-chunks.ts";
import type { RuleOutline } from "../../model/outline.ts";
import { hasOtherKey, parseProvenance } from "../../model/provenance.ts";
import type { IdentityMatch } from "../../model/run-result.ts";
import { selectStoredAnomalies } from "../../store/anomalies/carry-over.ts";
import { type DecidedGroup, selectDecidedGroups } from "../../store/anomalies/decided.ts";
import { canAccessRuleset, type Principal } from "../access.ts";
import { type IdentityHistory, loadIdentityHistory } from "../anomalies/provenance.ts";
import type { Context } from "../context.ts";
import type { Version } from "../library/read.ts";
import { loadRuleset, type Ruleset } from "../library/rulesets.ts";
import { listDependents } from "../library/validate.ts";
import type { RunResult } from "../runs/result.ts";

export interface DecisionCounts {
  discarded: number;
  /** The key changes, so each carries over only if the next run of its dataset matches it one to one. */
  atRisk: number;
}

interface ClassifiedGroup extends DecidedGroup {
  /** The rule that takes over the group's anomalies. Undefined: it is removed. */
  successor: RuleOutline | undefined;
  isKeyChanged: boolean;
}

/** Each rule, by its id and by the ids that it is renamed from. */
export function mapRuleSuccessors({ plan }: Ruleset): Map<string, RuleOutline> {
  return new Map(plan.outline.rules.flatMap((rule) => [rule.id, ...rule.renamedFrom].map((id) => [id, rule] as const)));
}

async function classifyDecisions(
  context: Context,
  ruleset: Ruleset,
  decided: DecidedGroup[],
): Promise<ClassifiedGroup[]> {
  const histories = new Map<string, IdentityHistory>();
  for (const dataset of new Set(decided.map((group) => group.dataset))) {
    histories.set(dataset, await loadIdentityHistory(context, ruleset, dataset));
  }
  // Loading a history fills in the provenance that store format 1 lacks.
  const isStale = decided.some(({ provenance }) => provenance === null);
  const groups = isStale ? await selectDecidedGroups(context.store, ruleset.id) : decided;
  const successors = mapRuleSuccessors(ruleset);
  return groups.map((group) => {
    const successor = successors.get(group.rule);
    const history = histories.get(group.dataset);
    const provenance = parseProvenance(group.provenance);
    const isKeyChanged = !!successor && !!history && hasOtherKey(history, successor, provenance, group.hasRowSubjects);
    return { ...group, successor, isKeyChanged };
  });
}

function addWithoutData(counts: DecisionCounts, { successor, isKeyChanged, ids }: ClassifiedGroup): void {
  if (!successor) counts.discarded += ids.length;
  else if (isKeyChanged) counts.atRisk += ids.length;
}

/** For a version that has just been stored. An active one also counts the rulesets that include it. */
export async function countPublishedDecisions(
  context: Context,
  principal: Principal,
  published: Version,
): Promise<DecisionCounts> {
  const dependents = published.version === published.activeVersion ? await listDependents(context, published) : [];
  const counts = { discarded: 0, atRisk: 0 };
  for (const { id, version } of [published, ...dependents].filter(({ id }) => canAccessRuleset(principal, id))) {
    const groups = await selectDecidedGroups(context.store, id);
    if (groups.length === 0) continue;
    for (const group of await classifyDecisions(context, await loadRuleset(context, id, version), groups))
      addWithoutData(counts, group);
  }
  return counts;
}

function getSeriesId({ run }: RunResult, rule: string): string {
  return buildSeries(run, { id: rule, partitioned: !run.summary?.unpartitioned.includes(rule) }).id;
}

/** The ids of the anomalies that the outcome's findings stand for. */
async function listFoundIds(outcome: RunResult): Promise<Set<string>> {
  const ids = new Set<string>();
  const seriesIds = new Map<string, string>();
  const yieldToEventLoop = createEventLoopYielder();
  for (const { bytes } of outcome.chunks) {
    for (const { rule, subject } of unpackFindings(bytes)) {
      ids.add(
        buildAnomalyId(
          seriesIds.getOrInsertComputed(rule, () => getSeriesId(outcome, rule)),
          subject,
        ),
      );
    }
    await yieldToEventLoop();
  }
  return ids;
}

async function listCarriedIds(
  context: Context,
  ruleset: Ruleset,
  series: string,
  matches: IdentityMatch[],
): Promise<Set<string>> {
  const stored = await selectStoredAnomalies(context.store, await listMatchedIds(series, matches));
  const { remarked } = await planKeyChange({ series, matches, stored, key: ruleset.plan.outline.key, runId: "trial" });
  return new Set(remarked.map(({ anomaly }) => anomaly.id));
}

/** As for publishing, but exact for the anomalies that the active version finds in the trial's data. */
export async function countTrialDecisions(
  context: Context,
  ruleset: Ruleset,
  active: RunResult,
  draft: RunResult,
): Promise<DecisionCounts> {
  const counts = { discarded: 0, atRisk: 0 };
  const matchesByRule = Map.groupBy(draft.identityMatches ?? [], ({ rule }) => rule);
  const classified = await classifyDecisions(context, ruleset, await selectDecidedGroups(context.store, ruleset.id));
  let foundIds: Set<string> | undefined;
  for (const [series, groups] of Map.groupBy(classified, (group) => group.series)) {
    const { rule, successor } = groups[0] as ClassifiedGroup;
    if (!successor || series !== getSeriesId(active, rule)) {
      for (const group of groups) addWithoutData(counts, group);
      continue;
    }
    // Nothing carries over to another dataset or partition.
    const isMoved = buildSeries(groups[0] as ClassifiedGroup, successor).id !== getSeriesId(draft, successor.id);
    const affectedIds = groups.flatMap(({ isKeyChanged, ids }) => (isMoved || isKeyChanged ? ids : []));
    if (affectedIds.length === 0) continue;
    foundIds ??= await listFoundIds(active);
    const carriedIds = await listCarriedIds(
      context,
      ruleset,
      series,
      (!isMoved && matchesByRule.get(successor.id)) || [],
    );
    for (const id of affectedIds.filter((affectedId) => !carriedIds.has(affectedId))) {
      if (isMoved || foundIds.has(id)) counts.discarded += 1;
      else if (active.run.coverage === "partial") counts.atRisk += 1;
    }
  }
  return counts;
}
