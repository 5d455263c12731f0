import type { TextDiff } from "../../lib/text-diff.ts";
import type { Principal } from "../access.ts";
import type { Context } from "../context.ts";
import { authorizeReading, type DocumentName, findPreviousVersion, getDocument, requireVersion } from "./read.ts";
import { viewLibrary } from "./view.ts";

export interface VersionDiff extends TextDiff {
  /** Version 0 is the empty text before the first version. */
  from: number;
  to: number;
}

/** By default, what activating the latest version would change or, once it is active, what it changed. */
export async function diffVersions(
  context: Context,
  principal: Principal,
  name: DocumentName,
  range: { from?: number | undefined; to?: number | undefined },
): Promise<VersionDiff> {
  authorizeReading(principal, name);
  const { activeVersion, latestVersion } = await requireVersion(context, name);
  const to = range.to ?? latestVersion;
  const from =
    range.from ??
    (activeVersion === null || activeVersion === to ? await findPreviousVersion(context, name, to) : activeVersion);
  const loadText = async (version: number) =>
    version === 0 ? "" : (await getDocument(context, principal, name, version)).text;
  const names: [string, string] = [`${name.id}@${from}`, `${name.id}@${to}`];
  const input = { oldText: await loadText(from), text: await loadText(to), names };
  return { from, to, ...(await context.engine.runTask({ name: "diffTexts", input }, viewLibrary(context))) };
}
