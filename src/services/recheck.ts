// Reads one anomaly's rows from their source again, and applies the result.
import { getDependencies } from "../engine/compile/dependencies.ts";
import { AssayError } from "../lib/errors.ts";
import { getResolutionLabel } from "../model/resolution-labels.ts";
import { unresolvedDetails } from "../model/resolution-reasons.ts";
import { getScheduleSubmitter, type RunRequest, toSubmittedSource } from "../model/run-request.ts";
import { explainUnusableKey, getRuleGroupings, type RuleGrouping } from "../rules/incremental.ts";
import type { Plan } from "../rules/plan.ts";
import { findRun, type RunRow } from "../store/runs.ts";
import { findSchedule, type ScheduleRow } from "../store/schedules.ts";
import { selectRecentChecks } from "../store/source-runs.ts";
import { authorize, type Principal, systemPrincipal } from "./access.ts";
import { type CheckTimes, describeCheckTimes, loadCheckTimes } from "./anomalies/check-times.ts";
import { type AnomalyWithEvents, getAnomaly } from "./anomalies/history.ts";
import type { Context } from "./context.ts";
import { loadRuleset } from "./library/rulesets.ts";
import { findPreviousRun } from "./runs/checkpoints.ts";
import { prepareRun } from "./runs/prepare.ts";
import { startRun } from "./runs/submit.ts";
import { buildTargetedRead } from "./runs/targeted-read.ts";
import { buildScheduledRequest } from "./schedules/fire.ts";
import { isSameReference } from "./source-access.ts";

export const recheckOutcomes = ["resolved", "still_failing", "inconclusive", "not_run"] as const;

interface RecheckResult {
  outcome: (typeof recheckOutcomes)[number];
  /** The outcome, in words for the person who asked. */
  detail: string;
  runId: string | null;
}

export type RecheckedAnomaly = AnomalyWithEvents & { recheck: RecheckResult & CheckTimes };

/** The last run that read the dataset from a source, and the schedule that started it. */
interface Origin {
  run: RunRow;
  schedule: ScheduleRow | undefined;
}

const SKIP_REASON = "A recheck does not read the rows or tables that it needs.";
const NEEDS_FULL_RUN = "Only a run of the whole dataset can confirm this fix.";

async function findOrigin({ store }: Context, anomaly: AnomalyWithEvents): Promise<Origin | undefined> {
  const [check] = await selectRecentChecks(store, anomaly, { readsSource: true });
  const run = check && (await findRun(store, check.id));
  if (!run) return undefined;
  const prefix = getScheduleSubmitter("");
  const isScheduled = run.submittedBy.startsWith(prefix);
  return { run, schedule: isScheduled ? await findSchedule(store, run.submittedBy.slice(prefix.length)) : undefined };
}

/** Returns undefined if the run did not store all of its options, so that a recheck could apply other rules. */
function rebuildRequest(plan: Plan, { run, schedule }: Origin): RunRequest | undefined {
  if (schedule?.ruleset === run.ruleset) return buildScheduledRequest(schedule.id, schedule.definition);
  const { source, mapping } = run.options;
  const lacksTable = plan.outline.tables.some(({ nested, source, lookup }) => !nested && !source && !lookup);
  if (!source || lacksTable || run.uses.overrides || plan.params.some(({ sensitive }) => sensitive)) return undefined;
  const params = plan.params.flatMap(({ name, derived, default: defaultValue }) => {
    const value = run.summary?.params[name];
    return value == null || derived || String(value) === String(defaultValue) ? [] : [[name, value]];
  });
  const isOwnSource = plan.outline.source !== null && isSameReference(plan.outline.source, source);
  const data = isOwnSource ? undefined : toSubmittedSource(source);
  return { ruleset: run.ruleset, data, mapping, params: Object.fromEntries(params) };
}

/**
 * Selects the rule, those that it needs, and the single-row rules that read no further table. Returns undefined if the
 * rule needs the whole table, or groups rows in two ways, because the rows of one group may be part of another.
 */
function selectRecheckedRules(plan: Plan, ruleId: string): Map<string, RuleGrouping[]> | undefined {
  const groupingsByRule = getRuleGroupings(plan);
  const rule = plan.rules.find(({ id }) => id === ruleId);
  const groupings = groupingsByRule.get(ruleId);
  if (!rule || !groupings || groupings.length > 1) return undefined;
  const required = new Set([ruleId]);
  const listNeeds = ({ guards }: Plan["rules"][number]) => guards.flatMap(({ needs }) => needs);
  for (const other of plan.rules.toReversed())
    if (required.has(other.id)) for (const id of listNeeds(other)) required.add(id);
  const lookups = plan.tables.filter(({ lookup }) => lookup).map(({ name }) => name);
  const readTables = new Set([...getDependencies(plan, rule).tables, ...lookups]);
  const selected = new Map<string, RuleGrouping[]>();
  for (const other of plan.rules) {
    const otherGroupings = groupingsByRule.get(other.id);
    const isCheap =
      otherGroupings?.length === 0 && getDependencies(plan, other).tables.every((name) => readTables.has(name));
    if (otherGroupings && (required.has(other.id) || (isCheap && listNeeds(other).every((id) => selected.has(id)))))
      selected.set(other.id, otherGroupings);
  }
  return selected;
}

/** Returns the finished run, or the reason why there can be none. */
async function runRecheck(context: Context, principal: Principal, anomaly: AnomalyWithEvents, origin?: Origin) {
  if (!origin) return "This data is sent to Assay, which cannot read it again by itself.";
  const { plan } = await loadRuleset(context, anomaly.ruleset);
  const keyErrorCode = explainUnusableKey(plan);
  if (keyErrorCode)
    throw new AssayError("conflict", `A recheck needs a unique key that is not sensitive, but ${keyErrorCode}.`);
  const request = rebuildRequest(plan, origin);
  const groupingsByRule = selectRecheckedRules(plan, anomaly.rule);
  if (!request || !groupingsByRule) return NEEDS_FULL_RUN;
  // The caller chooses nothing about the run, and sees only the anomaly, so it needs no access to the source.
  const submitter = { ...systemPrincipal, id: principal.id };
  const options = { dataset: anomaly.dataset, coverage: "partial", save: false } as const;
  const prepared = await prepareRun(context, submitter, { ...request, ...options });
  // A row that was written since the last run may duplicate the anomaly's rows in another spelling.
  const isGroup = groupingsByRule.get(anomaly.rule)?.length;
  const previous = isGroup ? undefined : await findPreviousRun(context, prepared);
  const normalizedColumns = previous?.summary?.checkpoint?.normalizedColumns;
  const targets = { anomalies: [anomaly], groupingsByRule, skipReason: SKIP_REASON, normalizedColumns };
  prepared.targetedRead = buildTargetedRead(plan, targets);
  if (!prepared.targetedRead) return NEEDS_FULL_RUN;
  prepared.run.options.recheck = anomaly.id;
  return (await context.runLimiter.withSlot(() => startRun(context, prepared, {}))).run;
}

function describeResult(anomaly: AnomalyWithEvents, run: RunRow): RecheckResult {
  const runId = run.id;
  if (anomaly.resolution) {
    const reason =
      anomaly.resolution === "fixed" ? "" : `: ${getResolutionLabel(anomaly.resolution, anomaly).toLowerCase()}`;
    return { outcome: "resolved", detail: `It is resolved${reason}.`, runId };
  }
  if (run.startedAt && anomaly.lastSeenAt >= run.startedAt && anomaly.runId === runId)
    return { outcome: "still_failing", detail: "The data has changed, but still breaks the rule.", runId };
  const result = run.summary?.rules.find(({ id }) => id === anomaly.rule);
  const unresolved = run.tracking?.unresolved.find(
    ({ rule, reason }) => rule === anomaly.rule && !["not_in_run", "needs_full_run", "empty_run"].includes(reason),
  );
  if (result?.status === "failed" && !unresolved)
    return { outcome: "still_failing", detail: "The data still breaks the rule.", runId };
  const cause = unresolved ? unresolvedDetails[unresolved.reason] : NEEDS_FULL_RUN;
  return { outcome: "inconclusive", detail: `The fix could not be confirmed. ${cause}`, runId };
}

export async function recheckAnomaly(context: Context, principal: Principal, id: string): Promise<RecheckedAnomaly> {
  authorize(principal, "triage");
  const anomaly = await getAnomaly(context, principal, id);
  const origin = await findOrigin(context, anomaly);
  const times = await loadCheckTimes(context, anomaly, origin?.schedule);
  if (anomaly.status === "resolved")
    return { ...anomaly, recheck: { outcome: "resolved", detail: "It is already resolved.", runId: null, ...times } };
  const run = await runRecheck(context, principal, anomaly, origin);
  if (typeof run === "string") {
    const detail = `${run} ${describeCheckTimes(times)}`;
    return { ...anomaly, recheck: { outcome: "not_run", detail, runId: null, ...times } };
  }
  // `owner_by` may have moved the anomaly to an owner whom the caller cannot read.
  const updated = await getAnomaly(context, principal, id).catch((error) => {
    if (!(error instanceof AssayError) || error.code !== "not_found") throw error;
    throw new AssayError("conflict", "The data has changed, and the anomaly now belongs to another owner.");
  });
  return { ...updated, recheck: { ...describeResult(updated, run), ...times } };
}
