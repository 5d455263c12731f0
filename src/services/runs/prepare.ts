import { AssayError } from "../../lib/errors.ts";
import { createOrderedId } from "../../lib/ordered-id.ts";
import type { Inputs, RunRequest } from "../../model/run-request.ts";
import type { RunRow } from "../../store/runs.ts";
import type { Checkpoint, RunUses } from "../../store/schema/runs.ts";
import { authorize, hasRole, type Principal } from "../access.ts";
import type { IdentityHistory } from "../anomalies/provenance.ts";
import type { Context } from "../context.ts";
import { loadRuleset, type Ruleset } from "../library/rulesets.ts";
import { authorizeOutput, listOutputsToSave } from "../output/authorize.ts";
import { getMaskedPlan } from "../sensitivity/masked-plan.ts";
import { authorizeRunSources } from "./authorize-sources.ts";
import { getDefaultDataset, getStatedCoverage } from "./datasets.ts";
import { validateDeletedKeys } from "./deleted-keys.ts";
import { hashRequest } from "./idempotency.ts";
import { resolveRunInputs } from "./inputs.ts";
import type { TargetedRead } from "./targeted-read.ts";

/** An authorised run with all its inputs resolved. `run` is not stored yet. */
export interface PreparedRun {
  run: RunRow;
  request: RunRequest;
  ruleset: Ruleset;
  inputs: Inputs;
  /** Its caller will fetch the result later, so all of it is stored. */
  isJob?: boolean;
  /** A trial sets it, to learn which anomalies would carry over. A tracked run loads its own. */
  identityHistory?: IdentityHistory;
  /** Set for an incremental run or a recheck. */
  targetedRead?: TargetedRead | undefined;
  /** Set for an incremental run. */
  previousCheckpoint?: Checkpoint;
}

/** Performs the checks that need no data, so that a request can be rejected before its upload. */
export function authorizeRun(
  context: Context,
  principal: Principal,
  ruleset: string,
  version?: number,
): Promise<Ruleset> {
  authorize(principal, "submit", ruleset);
  return loadRuleset(context, ruleset, version);
}

function authorizeQueries(principal: Principal, { data, tables = {} }: RunRequest): void {
  const sendsQuery = [data, ...Object.values(tables)].some(
    (sent) => sent?.kind === "source" && sent.reference.query !== undefined,
  );
  if (sendsQuery && !hasRole(principal, "author")) {
    throw new AssayError("forbidden", "Sending a query takes a key with the author role. Name a table instead.");
  }
}

/** The ruleset's `uses`, in which each table that the run sends in place of a lookup replaces that lookup. */
function getRunUses({ plan, uses }: Ruleset, { tables = {} }: RunRequest): RunUses {
  const overridden = plan.tables.filter(({ name, lookup }) => lookup !== null && Object.hasOwn(tables, name));
  if (overridden.length === 0) return uses;
  const isRead = (id: string) => plan.tables.some((table) => table.lookup === id && !overridden.includes(table));
  return {
    ...uses,
    lookups: Object.fromEntries(Object.entries(uses.lookups).filter(([id]) => isRead(id))),
    overrides: Object.fromEntries(overridden.map(({ name, lookup }) => [name, lookup as string])),
  };
}

/** A trial passes `authorizedRuleset`, which it has authorised itself. */
export async function prepareRun(
  context: Context,
  principal: Principal,
  request: RunRequest,
  authorizedRuleset?: Ruleset,
): Promise<PreparedRun> {
  const ruleset = authorizedRuleset ?? (await authorizeRun(context, principal, request.ruleset, request.version));
  authorizeQueries(principal, request);
  const { outline } = ruleset.plan;
  const inputs = resolveRunInputs(request, outline, context.config.connections);
  await authorizeRunSources(context, principal, { request, ruleset, inputs });
  const hasOutput = request.output || listOutputsToSave(ruleset.plan, request).length > 0;
  const outputPlan = hasOutput ? await getMaskedPlan(context, { request, ruleset, inputs }) : ruleset.plan;
  authorizeOutput(context, principal, outputPlan, request, inputs);

  const source = inputs.data.kind === "reference" ? inputs.data.reference : undefined;
  const isTracked = !request.dryRun && (request.track ?? !ruleset.isDraft);
  const coversSource = request.ownDataset !== undefined || source?.table !== undefined;
  const coverage = getStatedCoverage(ruleset.plan, request) ?? (coversSource ? "full" : "partial");
  validateDeletedKeys(ruleset.plan, request, coverage);
  const uses = getRunUses(ruleset, request);
  const hasParameters = Object.keys(request.params ?? {}).length > 0;
  const overrides = !ruleset.isActive || request.asOf !== undefined || hasParameters || uses.overrides !== undefined;
  const idempotencyKey = (!request.dryRun && request.idempotencyKey) || null;
  const run: RunRow = {
    id: createOrderedId(),
    ruleset: ruleset.id,
    version: ruleset.version,
    uses,
    dataset:
      request.dataset ?? outline.dataset ?? (await getDefaultDataset(context, ruleset, request, source, isTracked)),
    coverage,
    options: {
      track: isTracked,
      overridden: overrides && request.coverage === undefined && request.ownDataset === undefined,
      source,
      fileName: inputs.data.fileName,
      asOf: request.asOf,
      tags: request.tags,
      mapping: request.mapping,
    },
    submittedBy: principal.id,
    idempotencyKey,
    requestHash: idempotencyKey && (await hashRequest(context, request)),
    status: "queued",
    createdAt: context.clock.now(),
    startedAt: null,
    finishedAt: null,
    partition: null,
    verdict: null,
    rowCount: null,
    findingCount: null,
    summary: null,
    measures: null,
    tracking: null,
    rowVerdicts: null,
    error: null,
  };
  return { run, request, ruleset, inputs };
}
