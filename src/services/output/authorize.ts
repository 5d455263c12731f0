// Authorises and validates a run's output options, before any row is read.

import { checkDestination } from "../../connectors/save.ts";
import { AssayError } from "../../lib/errors.ts";
import type { Inputs, RunRequest } from "../../model/run-request.ts";
import { interpolateParameters } from "../../model/source-parameters.ts";
import type { Destination } from "../../model/table.ts";
import type { NamedOutput } from "../../rules/output-plan.ts";
import type { Plan } from "../../rules/plan.ts";
import { isSensitive } from "../../rules/sensitivity.ts";
import { hasRole, type Principal } from "../access.ts";
import type { Context } from "../context.ts";

export type SavedOutput = NamedOutput & { save: Destination };

/** A schedule saves unless told not to. Any other run has to ask, so that a trial upload replaces no delivery. */
export function listOutputsToSave({ output }: Plan, { save, ownDataset }: RunRequest): SavedOutput[] {
  const saves = save ?? ownDataset !== undefined;
  return saves ? output.named.filter((named): named is SavedOutput => named.save !== null) : [];
}

/** Whether an output would show what the caller did not send, and what findings would not show it. */
function revealsMore(plan: Plan, { data, tables }: Inputs): boolean {
  const expressions = [plan.output, plan.rules.map(({ fix }) => fix)];
  const isSent = (table: string) =>
    plan.tables.some(({ name, role }) => name === table && role !== "side") ||
    (Object.hasOwn(tables, table) && tables[table]?.kind !== "reference");
  const fields = plan.fields.map((field) => ({ ...field, sensitive: field.sensitive && !isSent(field.table) }));
  return data.kind === "reference" || isSensitive({ fields, params: plan.params }, expressions);
}

export function authorizeOutput(
  context: Context,
  principal: Principal,
  plan: Plan,
  request: RunRequest,
  inputs: Inputs,
) {
  const { output, keepHours, save, dryRun } = request;
  const { ASSAY_OUTPUT_HOURS: maxHours, connections } = context.config;
  const createRequestError = (message: string) => new AssayError("invalid_request", message);
  if (dryRun && (output || save))
    throw createRequestError("A dry run stores nothing, so it can neither keep nor save output.");
  if (keepHours !== undefined && !output) throw createRequestError("keepHours is for a run with output=true.");
  if (keepHours !== undefined && keepHours > maxHours)
    throw createRequestError(`Output is kept for at most ${maxHours} hours, which ASSAY_OUTPUT_HOURS sets.`);
  if (output && !hasRole(principal, "author") && revealsMore(plan, inputs)) {
    const message = "This output would show unmasked values that the run did not send, so it takes the author role.";
    throw new AssayError("forbidden", message);
  }
  const saved = listOutputsToSave(plan, request);
  if (save && saved.length === 0) throw createRequestError("None of the ruleset's outputs has a `save`.");
  const secrets = Object.fromEntries(plan.params.flatMap(({ name, sensitive }) => (sensitive ? [[name, "?"]] : [])));
  for (const { name, save: destination } of saved) {
    checkDestination(destination, connections);
    const destinationName = destination.table ?? destination.path ?? "";
    if (interpolateParameters(destinationName, secrets) !== destinationName)
      throw createRequestError(`The output ${name} cannot be saved under a name that holds a sensitive parameter.`);
  }
}
