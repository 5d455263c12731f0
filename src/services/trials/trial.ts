// Checks one input under the active library and under drafts, to show what activating the drafts would change.

import { AssayError } from "../../lib/errors.ts";
import { createEventLoopYielder } from "../../lib/event-loop.ts";
import type { Finding } from "../../model/finding.ts";
import { unpackRecords } from "../../model/finding-chunks.ts";
import { formatFinding } from "../../model/finding-record.ts";
import type { Outline, RuleOutline } from "../../model/outline.ts";
import type { RunRequest } from "../../model/run-request.ts";
import type { RuleResult } from "../../model/run-result.ts";
import { Attempt } from "../../queue/attempt.ts";
import type { RunRow } from "../../store/runs.ts";
import type { UsedVersions } from "../../store/schema/runs.ts";
import { authorize, type Principal } from "../access.ts";
import { loadIdentityHistory } from "../anomalies/provenance.ts";
import type { Context } from "../context.ts";
import { authorizeReading, type DocumentName, requireVersion, type Version } from "../library/read.ts";
import { loadRuleset, type Ruleset } from "../library/rulesets.ts";
import { executeRun } from "../runs/execute.ts";
import { prepareRun } from "../runs/prepare.ts";
import type { RunResult } from "../runs/result.ts";
import { countTrialDecisions, mapRuleSuccessors } from "./decisions.ts";

const MAX_FINDINGS = 1_000_000;

export type Draft = DocumentName & { version: number };
type PresentedFinding = Omit<Finding, "subject" | "rowSubjects" | "marks">;
type Changes = Record<"appear" | "disappear" | "stay" | "renewed", number>;

const createChanges = (): Changes => ({ appear: 0, disappear: 0, stay: 0, renewed: 0 });
const getFindingIdentity = ({ dataset, partition, summary }: RunRow, ownRuleId: string, { rule, subject }: Finding) =>
  JSON.stringify([dataset, summary?.unpartitioned.includes(ownRuleId) ? null : partition, rule, subject]);
const getFindingLocation = ({ rule, rows, count, pointer }: Finding) => `${rule}\t${rows[0]}\t${count}\t${pointer}`;
const presentFinding = ({
  subject: _subject,
  rowSubjects: _rows,
  marks: _marks,
  ...finding
}: Finding): PresentedFinding => finding;

/** `successors` gives a finding of a renamed rule that rule's new id. */
async function forEachFinding(
  outcome: RunResult | undefined,
  successors: Map<string, RuleOutline>,
  visit: (finding: Finding, identity: string) => void,
): Promise<void> {
  if (!outcome) return;
  const yieldToEventLoop = createEventLoopYielder();
  for (const chunk of outcome.findingChunks) {
    for (const finding of unpackRecords(chunk).map(formatFinding)) {
      const renamed = { ...finding, rule: successors.get(finding.rule)?.id ?? finding.rule };
      visit(renamed, getFindingIdentity(outcome.run, finding.rule, renamed));
    }
    await yieldToEventLoop();
  }
}

/** A finding on the same rows under another identity is `renewed`, as when the key changes. */
async function compareFindings(
  active: RunResult | undefined,
  draft: RunResult,
  successors: Map<string, RuleOutline>,
  limit: number,
) {
  const byRule = new Map<string, Changes>();
  const changes = createChanges();
  const count = ({ rule }: Finding, change: keyof Changes) => {
    if (!byRule.has(rule)) byRule.set(rule, createChanges());
    for (const counts of [changes, byRule.get(rule) as Changes]) counts[change] += 1;
  };
  const collectMarks = async (outcome: RunResult | undefined) => {
    const marks = new Set<string>();
    await forEachFinding(outcome, successors, (finding, identity) =>
      marks.add(identity).add(getFindingLocation(finding)),
    );
    return marks;
  };
  const [appearing, disappearing]: [PresentedFinding[], PresentedFinding[]] = [[], []];
  const before = await collectMarks(active);
  await forEachFinding(draft, successors, (finding, identity) => {
    if (before.has(identity)) return count(finding, "stay");
    if (before.has(getFindingLocation(finding))) return count(finding, "renewed");
    count(finding, "appear");
    if (appearing.length < limit) appearing.push(presentFinding(finding));
  });
  before.clear();
  const after = await collectMarks(draft);
  await forEachFinding(active, successors, (finding, identity) => {
    if (after.has(identity) || after.has(getFindingLocation(finding))) return;
    count(finding, "disappear");
    if (disappearing.length < limit) disappearing.push(presentFinding(finding));
  });
  return { changes, byRule, appearing, disappearing };
}

/** Performs the checks that need no data, so that a request can be rejected before its upload. */
export function authorizeTrial(context: Context, principal: Principal, id: string): Promise<Version> {
  authorize(principal, "author", id);
  return requireVersion(context, { kind: "ruleset", id });
}

/** With no `version` and no other draft, the ruleset's latest version is meant. */
async function loadDraft(context: Context, principal: Principal, request: RunRequest, drafts: Draft[]) {
  const { activeVersion, latestVersion } = await authorizeTrial(context, principal, request.ruleset);
  const version = request.version ?? ((drafts.length > 0 && activeVersion) || latestVersion);
  if (version === activeVersion && drafts.length === 0) {
    const message = `Version ${version} of "${request.ruleset}" is the active one. Publish a draft, or name a version.`;
    throw new AssayError("conflict", message);
  }
  const pinned: UsedVersions = { rulesets: {}, lookups: {}, templates: {} };
  for (const draft of drafts) {
    authorizeReading(principal, draft);
    pinned[`${draft.kind}s`][draft.id] = (await requireVersion(context, draft, draft.version)).version;
  }
  const ruleset = await loadRuleset(context, request.ruleset, version, pinned);
  const unused = drafts.find(({ kind, id }) => !Object.hasOwn(ruleset.uses[`${kind}s`], id));
  if (unused) throw new AssayError("invalid_request", `The ruleset does not use the ${unused.kind} "${unused.id}".`);
  return { ruleset, hasActive: activeVersion !== null };
}

/** A table or parameter that only the other side knows is for that side alone. */
function buildSideRequest(own: Outline, other: Outline | undefined, request: RunRequest): RunRequest {
  const omitForeignNames = <Value>(
    values: Record<string, Value> | undefined,
    listNames: (outline: Outline) => string[],
  ) =>
    Object.fromEntries(
      Object.entries(values ?? {}).filter(
        ([name]) => listNames(own).includes(name) || !other || !listNames(other).includes(name),
      ),
    );
  return {
    ...request,
    params: omitForeignNames(request.params, ({ params }) => params),
    tables: omitForeignNames(request.tables, ({ tables }) => tables.map(({ name }) => name)),
  };
}

function summarizeSide({ run: { version, uses, verdict, rowCount, findingCount } }: RunResult) {
  return { version, uses, verdict, rowCount, findingCount };
}

/** It stores nothing. `limit` caps the lists of appearing and disappearing findings. */
export async function tryDraft(
  context: Context,
  principal: Principal,
  request: RunRequest,
  { drafts = [], limit, disconnectSignal }: { drafts?: Draft[]; limit: number; disconnectSignal?: AbortSignal },
) {
  const { ruleset: proposed, hasActive } = await loadDraft(context, principal, request, drafts);
  const current = hasActive ? await loadRuleset(context, request.ruleset) : undefined;
  const run = async (own: Ruleset, other: Ruleset | undefined): Promise<RunResult> => {
    const sideRequest = { ...buildSideRequest(own.plan.outline, other?.plan.outline, request), dryRun: true };
    const prepared = await prepareRun(context, principal, sideRequest, own);
    if (own === proposed)
      prepared.identityHistory = await loadIdentityHistory(context, prepared.ruleset, prepared.run.dataset);
    const outcome = await executeRun(context, prepared, new Attempt(disconnectSignal));
    if ((outcome.run.findingCount ?? 0) <= MAX_FINDINGS) return outcome;
    const message = `Version ${own.version} has over ${MAX_FINDINGS} findings, more than a trial compares. Use fewer rows.`;
    throw new AssayError("limit_reached", message);
  };
  const draft = await run(proposed, current);
  const active = current && (await run(current, proposed));
  const successors = mapRuleSuccessors(proposed);
  const { byRule, ...compared } = await compareFindings(active, draft, successors, limit);
  const decisions = active ? await countTrialDecisions(context, proposed, active, draft) : { discarded: 0, atRisk: 0 };

  const getRuleStatuses = (outcome: RunResult | undefined) =>
    new Map<string, RuleResult["status"]>(
      outcome?.run.summary?.rules.map(({ id, status }) => [successors.get(id)?.id ?? id, status]),
    );
  const [before, after] = [getRuleStatuses(active), getRuleStatuses(draft)];
  const rules = [...new Set([...after.keys(), ...before.keys()])].map((id) => ({
    id,
    active: before.get(id) ?? null,
    draft: after.get(id) ?? null,
    ...(byRule.get(id) ?? createChanges()),
  }));
  return {
    ruleset: request.ruleset,
    active: active ? summarizeSide(active) : null,
    draft: summarizeSide(draft),
    rules,
    decisions,
    ...compared,
  };
}
