// A profile and its draft ruleset. It needs an engine and a library, but no server or store.
import type { CheckOptions, Engine } from "../engine/job.ts";
import type { Profile, ProfileJob } from "../engine/profile-job.ts";
import { DATA, type Library } from "../model/outline.ts";
import type { Input, ReadSpec } from "../model/table.ts";
import type { ColumnMark } from "../rules/column-marks.ts";
import type { Plan } from "../rules/plan.ts";
import { DEFAULT_PARSE_OPTIONS } from "../rules/tables.ts";
import { draftRuleset } from "./draft.ts";

export interface ProfileOptions extends Pick<ReadSpec, "delimiter" | "sheet" | "header">, Pick<CheckOptions, "signal"> {
  /** The plan of a ruleset that specifies how the input is read, and which of its columns are sensitive. */
  plan?: Plan | undefined;
  /** What other rulesets mark in the same input. */
  marks?: ColumnMark[];
}

/** A sensitive value inside an object or array makes the whole object or array sensitive. */
function listSensitiveNames({ fields, tables }: Plan): string[] {
  const read = tables[0]?.read;
  const listPathAndRoot = (path: string): string[] => [path, path.split(".")[0] as string];
  const paths = fields.flatMap(({ sensitive, table, name, origin }) => {
    if (!sensitive) return [];
    if (table !== DATA) return read?.nested?.[table]?.each ?? [];
    const { aliases = [], path = name } = ("cell" in origin && read?.columns[origin.cell]) || {};
    return [name, path, ...aliases];
  });
  const names = paths.flatMap(listPathAndRoot);
  const overlaps = ({ path }: { path?: string | undefined }): boolean =>
    path !== undefined && paths.some((other) => `${other}.`.startsWith(`${path}.`) || path.startsWith(`${other}.`));
  return [...names, ...(read?.columns.filter(overlaps).map(({ name }) => name) ?? [])];
}

export async function profileInput(
  engine: Engine,
  library: Library,
  data: Input,
  { plan, marks = [], signal, ...settings }: ProfileOptions = {},
): Promise<Profile & { draft: string }> {
  const definedSettings = Object.entries(settings).filter(([, value]) => value !== undefined);
  const job: ProfileJob = {
    data,
    read: { columns: [], ...plan?.tables[0]?.read, ...Object.fromEntries(definedSettings) },
    parseOptions: plan?.tables[0]?.parseOptions ?? DEFAULT_PARSE_OPTIONS,
    sensitive: plan ? listSensitiveNames(plan) : [],
    marks,
    formats: await engine.runTask({ name: "readTemplates", input: {} }, library, signal),
  };
  const profile = await engine.profile(job, { signal });
  return { ...profile, draft: draftRuleset(profile, job) };
}
