// The plan that a run executes: its version's, with every column masked that an active ruleset marks.
import { hash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { CheckJob } from "../../engine/job.ts";
import { AssayError } from "../../lib/errors.ts";
import { DATA } from "../../model/outline.ts";
import type { RunRequest } from "../../model/run-request.ts";
import { applyMarks, type ColumnMark, getLayout, type InputMarks, listMarks } from "../../rules/column-marks.ts";
import type { Plan } from "../../rules/plan.ts";
import { isSensitive } from "../../rules/sensitivity.ts";
import type { Context } from "../context.ts";
import { findPlan } from "../library/active-plans.ts";
import type { Ruleset } from "../library/types.ts";
import { findSourceMarks } from "./marks.ts";
import { listInputReferences, type References, resolveParameters } from "./references.ts";

const MAX_VARIANTS_PER_PLAN = 8;

/** The engine caches its programs by the plan object, so equal marks must give the same object. */
const variants = new WeakMap<Plan, LRUCache<string, Plan>>();

export interface RunInput {
  ruleset: string;
  sources: References;
  mapping: Record<string, string>;
}

/** The part of a prepared run that determines which columns are masked. */
export interface MaskableRun {
  request: RunRequest;
  ruleset: Ruleset;
  inputs: Pick<CheckJob, "data" | "tables">;
}

export function describeRunInput({ request, ruleset, inputs }: MaskableRun): RunInput {
  const sources = Object.entries(listInputReferences(inputs)).map(([table, reference]) => [
    table,
    resolveParameters(ruleset.plan, reference, request.params),
  ]);
  return { ruleset: ruleset.id, sources: Object.fromEntries(sources), mapping: request.mapping ?? {} };
}

/**
 * The marks on each input table of `plan`. Those of `activePlan`, the ruleset's active version, hold by name for any
 * input. `isPast` is for stored runs, whose files may have had another layout than the ruleset gives them today.
 */
export async function collectMarks(
  context: Context,
  plan: Plan,
  activePlan: Plan | undefined,
  { ruleset, sources, mapping }: RunInput,
  isPast = false,
): Promise<Map<string, InputMarks>> {
  const inputs = new Map<string, InputMarks>();
  for (const { name, read } of plan.tables.filter(({ role }) => role !== "nested")) {
    const source = Object.hasOwn(sources, name) ? sources[name] : undefined;
    const overrides = {
      format: source?.format,
      charset: source?.charset,
      mapping: name === DATA ? mapping : undefined,
    };
    const layout = getLayout(read, overrides);
    const matchByName = ({ names, layout: { format } }: ColumnMark): ColumnMark => ({
      names,
      range: null,
      layout: [format, layout.format].includes("fixed") ? layout : { ...layout, format },
    });
    const ownMarks = activePlan ? listMarks(activePlan, name).map(matchByName) : [];
    const sourceMarks = (source ? await findSourceMarks(context, source) : []).map((mark) =>
      isPast && mark.ruleset === ruleset ? matchByName(mark) : mark,
    );
    const marks = new Map([...ownMarks, ...sourceMarks].map((mark) => [JSON.stringify(mark), mark]));
    if (marks.size > 0) inputs.set(name, { marks: [...marks.values()], overrides });
  }
  return inputs;
}

export async function getMaskedPlan(context: Context, run: MaskableRun): Promise<Plan> {
  const { id, plan } = run.ruleset;
  const input = describeRunInput(run);
  // A queued run's version may have been replaced since it was accepted.
  const activePlan = (await findPlan(context, id))?.plan;
  const isPlainUpload = Object.keys(input.sources).length === 0 && Object.keys(input.mapping).length === 0;
  if (isPlainUpload && activePlan === plan) return plan;
  const marks = await collectMarks(context, plan, activePlan, input);
  const cache = variants.getOrInsertComputed(plan, () => new LRUCache({ max: MAX_VARIANTS_PER_PLAN }));
  const cacheKey = hash("sha256", JSON.stringify([...marks]));
  const masked = cache.get(cacheKey) ?? applyMarks(plan, marks);
  cache.set(cacheKey, masked);
  if (isSensitive(masked, masked.partition)) {
    const message = `The partition of "${id}" comes from a column that an active ruleset marks sensitive, and a partition is stored.`;
    throw new AssayError("invalid_request", message);
  }
  return masked;
}

/** The labels of the fields that are sensitive in `masked` and not in `plan`. */
export const listMaskedLabels = (plan: Plan, masked: Plan): string[] =>
  masked.fields.flatMap(({ sensitive, label }, index) => (sensitive && !plan.fields[index]?.sensitive ? label : []));
