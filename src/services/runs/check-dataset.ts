// The first stage of a run: the engine checks the data, and the run collects the evidence for resolving anomalies.
import type { ResolutionDecision, RunEvidence } from "../../anomalies/resolution.ts";
import { explainUnsavedOutputs } from "../../anomalies/run-findings.ts";
import type { CheckJob, CheckResult } from "../../engine/job.ts";
import { buildSeries, type Series } from "../../model/anomaly-identity.ts";
import type { Attempt } from "../../queue/attempt.ts";
import type { Plan } from "../../rules/plan.ts";
import { VOLUME_DROP_RULE } from "../../rules/run-rules.ts";
import { selectBaseline } from "../../store/baselines.ts";
import type { Db } from "../../store/db.ts";
import type { Checkpoint } from "../../store/schema/runs.ts";
import { hashInputScope, type IdentityHistory, prepareTracking } from "../anomalies/provenance.ts";
import type { Context } from "../context.ts";
import { loadLookupInputs } from "../library/lookups.ts";
import type { OutputWriter } from "../output/writer.ts";
import { getMaskedPlan } from "../sensitivity/masked-plan.ts";
import { recordRunInput } from "../sensitivity/redactions.ts";
import { buildCheckpoint, tracksWatermark } from "./checkpoints.ts";
import { getStatedCoverage } from "./datasets.ts";
import { checkWithDeletions } from "./deleted-keys.ts";
import { decryptMeasures, encryptMeasures } from "./encrypted-measures.ts";
import { loadRunHistory, type RunHistory } from "./history.ts";
import type { PreparedRun } from "./prepare.ts";
import { applyTargetedRead, isDatabaseInput } from "./targeted-read.ts";

/** Disposing of it releases the engine's slot. */
export interface CheckedRun extends AsyncDisposable {
  prepared: PreparedRun;
  /** The executed plan, with sensitive columns masked. */
  plan: Plan;
  engineResult: CheckResult;
  evidence: RunEvidence;
  history: RunHistory;
  startedAt: Date;
  /** The age of the data: `startedAt` for a source, and the request's time for an upload, however long it was queued. */
  readAt: Date;
  /** Anomalies may move to new ids, which requires an exclusive lock on the dataset. */
  carriesOver: boolean;
  checkpoint: Checkpoint | undefined;
}

export async function checkDataset(
  context: Context,
  prepared: PreparedRun,
  attempt: Attempt,
  outputWriter: OutputWriter | undefined,
): Promise<CheckedRun> {
  const { run, request, ruleset, inputs, targetedRead } = prepared;
  const startedAt = context.clock.now();
  const readAt = inputs.data.kind === "reference" ? startedAt : (request.receivedAt ?? run.createdAt);
  const identities = run.options.track ? await prepareTracking(context, ruleset, run) : prepared.identityHistory;
  const plan = await preparePlan(context, prepared, identities);
  const history = await loadRunHistory(context.store, prepared, readAt);
  const job: CheckJob = {
    plan: targetedRead || tracksWatermark(prepared) ? applyTargetedRead(plan, inputs.data, targetedRead) : plan,
    ...inputs,
    lookups: await loadLookupInputs(context, ruleset.uses.lookups),
    ...history.jobOptions,
    previous: history.previous && decryptMeasures(context.secret, history.previous.measures),
    params: request.params ?? {},
    secret: context.secret,
    now: readAt.toISOString(),
    coverage: run.coverage,
    asOf: request.asOf,
    timezone: request.timezone,
    tags: request.tags,
    mapping: request.mapping,
    includeRows: request.includeRows,
    flaggedDirectory: outputWriter?.directory,
  };
  const check = (checkJob: CheckJob) => context.engine.check(checkJob, attempt);
  const { engineResult, deletedSubjects } = request.deletedKeys?.length
    ? await checkWithDeletions(job, request, check)
    : { engineResult: await check(job), deletedSubjects: undefined };
  try {
    const measures = encryptMeasures(context.secret, engineResult.summary.measures);
    const summary = { ...engineResult.summary, measures };
    const evidence = collectEvidence(context, prepared, {
      plan,
      history,
      identities,
      summary,
      outputWriter,
      deletedSubjects,
    });
    const carriesOver = ruleset.isActive && (!!identities?.hasPendingRenames || !!summary.identityMatches?.length);
    const dispose = () => engineResult.close();
    return {
      prepared,
      plan,
      engineResult,
      evidence,
      history,
      startedAt,
      readAt,
      carriesOver,
      checkpoint: buildCheckpoint(context, prepared, summary, readAt),
      [Symbol.asyncDispose]: dispose,
    };
  } catch (error) {
    await engineResult.close();
    throw error;
  }
}

interface EvidenceSources extends Pick<CheckedRun, "plan" | "history">, Pick<RunEvidence, "deletedSubjects"> {
  identities: IdentityHistory | undefined;
  summary: CheckResult["summary"];
  outputWriter: OutputWriter | undefined;
}

function collectEvidence(
  context: Context,
  { run, request, ruleset, inputs, targetedRead }: PreparedRun,
  { plan, history, identities, summary, outputWriter, deletedSubjects }: EvidenceSources,
): RunEvidence {
  return {
    runId: run.id,
    observedAt: history.observedAt,
    outline: plan.outline,
    definitions: history.definitions,
    summary,
    coverage: run.coverage,
    overridden: run.options.overridden,
    provenance: identities && {
      ...identities,
      inputScope: hashInputScope(context, plan, { id: run.id, source: run.options.source, params: summary.params }),
      isCoverageInferred: getStatedCoverage(plan, request) === undefined,
      isActiveVersion: ruleset.isActive,
    },
    floodLimit: context.config.ASSAY_FLOOD_LIMIT,
    savesOutputs: outputWriter?.savesOutputs ?? false,
    rebasedRules: history.previous?.adoptedRules ?? [],
    deletedSubjects,
    targets: targetedRead && {
      subjectsByRule: targetedRead.subjectsByRule,
      // A file is read whole.
      sourceRowCount: isDatabaseInput(inputs.data) ? summary.sourceMeasurements?.rowCount : summary.rowCount,
    },
  };
}

/** Masks the plan, and records which columns a stored run leaves unmasked. */
async function preparePlan(context: Context, prepared: PreparedRun, identities?: IdentityHistory): Promise<Plan> {
  const executed = identities ? { ...prepared, ruleset: { ...prepared.ruleset, plan: identities.plan } } : prepared;
  const plan = await getMaskedPlan(context, executed);
  if (!prepared.request.dryRun) await recordRunInput(context, executed, plan);
  return plan;
}

export function getVolumeSeries({ prepared: { run }, evidence: { summary } }: CheckedRun): Series {
  const partition = { ruleset: run.ruleset, dataset: run.dataset, partition: summary.partition };
  return buildSeries(partition, { id: VOLUME_DROP_RULE, partitioned: true });
}

export async function loadBaseline(db: Db, checked: CheckedRun) {
  return checked.evidence.summary.volume && selectBaseline(db, getVolumeSeries(checked));
}

export type WrittenOutputs = Awaited<ReturnType<typeof writeOutputs>>;

/** A run that `decision` marks as suspect retains its rows, but replaces no output on a connection. */
export async function writeOutputs(
  outputWriter: OutputWriter,
  { evidence }: CheckedRun,
  decision: ResolutionDecision,
  { signal }: Attempt,
) {
  const unsavedCause = outputWriter.savesOutputs ? explainUnsavedOutputs(evidence, decision) : undefined;
  return { unsavedCause, output: await outputWriter.finish(evidence.summary, !unsavedCause, signal) };
}
