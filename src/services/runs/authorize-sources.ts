// What a key that is limited to rulesets may read and write through a run's options.
import { AssayError } from "../../lib/errors.ts";
import { canAccessRuleset, hasRole, type Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { listOutputsToSave } from "../output/authorize.ts";
import { getInputName } from "../output/save.ts";
import { findSourceMarks } from "../sensitivity/marks.ts";
import { describeRunInput, type MaskableRun } from "../sensitivity/masked-plan.ts";
import { listInputReferences } from "../sensitivity/references.ts";
import { authorizeReferences } from "../source-access.ts";

/** Outputs are unmasked, so a key that can shape one must not get a column that only others could unmark. */
async function refuseMarkedOutput(context: Context, principal: Principal, run: MaskableRun): Promise<void> {
  for (const source of Object.values(describeRunInput(run).sources)) {
    if ((await findSourceMarks(context, source)).every(({ ruleset }) => canAccessRuleset(principal, ruleset))) continue;
    const cause = `A ruleset out of this key's reach marks a column of the source on "${source.connection}" sensitive`;
    throw new AssayError(
      "forbidden",
      `${cause}, and outputs are not masked. Run it without output and with save=false.`,
    );
  }
}

export async function authorizeRunSources(context: Context, principal: Principal, run: MaskableRun): Promise<void> {
  if (!principal.rulesets) return;
  const { request, ruleset, inputs } = run;
  const { plan } = ruleset;
  const usage = { plan, params: request.params ?? {}, sentTables: Object.keys(request.tables ?? {}) };
  await authorizeReferences(context, principal, "read", Object.values(listInputReferences(inputs)), usage);

  const destinations = listOutputsToSave(plan, request).map(({ save }) => save);
  if (destinations.length > 0) {
    const { data } = describeRunInput(run).sources;
    const options = { source: data, fileName: inputs.data.fileName };
    const dataset = request.dataset ?? plan.outline.dataset ?? "default";
    // The caller chooses `$input` by naming the data or the dataset.
    const input = (request.data || request.dataset) && getInputName({ options, dataset }, {});
    const params = { ...usage.params, ...(input && { input }) };
    await authorizeReferences(context, principal, "write", destinations, { ...usage, params });
  }
  const isAuthor = hasRole(principal, "author");
  const shapesSave = destinations.length > 0 && (isAuthor || request.mapping || !ruleset.isActive);
  if ((request.output && isAuthor) || shapesSave) await refuseMarkedOutput(context, principal, run);
}
