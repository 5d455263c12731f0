// The tables and files that a plan reads, with their parameters substituted.

import { substituteParameters } from "../../connectors/location.ts";
import type { CheckJob } from "../../engine/job.ts";
import { DATA } from "../../model/outline.ts";
import type { RunRequest } from "../../model/run-request.ts";
import type { Labels, SourceReference } from "../../model/table.ts";
import type { Plan } from "../../rules/plan.ts";

export type LabelledReference = SourceReference & Pick<Labels, "format" | "charset">;
/** By table name. */
export type References = Record<string, LabelledReference>;

/** Patterns for the variables that Assay itself sets. */
export const BUILT_IN_PATTERNS = new Map([
  ["today", "????-??-??"],
  ["now", "????-??-??*"],
  ["run", "????????-????-????-????-????????????"],
]);

export function listOwnReferences({ outline }: Plan): References {
  const tables = [{ name: DATA, source: outline.source }, ...outline.tables];
  return Object.fromEntries(tables.flatMap(({ name, source }) => (source ? [[name, source]] : [])));
}

export function listInputReferences({ data, tables }: Pick<CheckJob, "data" | "tables">): References {
  return Object.fromEntries(
    Object.entries({ ...tables, [DATA]: data }).flatMap(([name, input]) =>
      input.kind === "reference" ? [[name, { ...input.reference, format: input.format, charset: input.charset }]] : [],
    ),
  );
}

/** A parameter that is known only once the run has begun, or is sensitive, becomes `**`. */
export function resolveParameters(plan: Plan, reference: LabelledReference, params: RunRequest["params"] = {}) {
  const substituted = substituteParameters(reference, (name) => {
    const param = plan.params.find((candidate) => candidate.name === name);
    const value = Object.hasOwn(params, name) ? params[name] : !param?.derived && param?.default;
    if (value && !param?.sensitive) return String(value);
    return param ? "**" : BUILT_IN_PATTERNS.get(name);
  });
  return { ...reference, ...substituted };
}

/** The pattern of every name that the reference can have, with `wildcard` for each parameter. */
export const generalizeParameters = (reference: SourceReference, wildcard: "*" | "**"): SourceReference =>
  substituteParameters(reference, (name) => BUILT_IN_PATTERNS.get(name) ?? wildcard);
