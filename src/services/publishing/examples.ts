// The worked examples and named formats under rules/, which an empty store starts with.
import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { packagePath } from "../../lib/paths.ts";
import { findVersion, selectLibraryRevision } from "../../store/documents.ts";
import { claimSetting, findSetting } from "../../store/settings.ts";
import { systemPrincipal } from "../access.ts";
import type { Context } from "../context.ts";
import { publishDocument } from "./publish.ts";

const [BEGUN, LOADED] = ["examples begun", "examples loaded"];

/** Each kind is listed before the kinds that can refer to it. */
const exampleLocations = [
  { kind: "lookup", pattern: /^lookups[/\\]([^/\\]+)\.csv$/ },
  { kind: "template", pattern: /^formats[/\\]([^/\\]+)\.yaml$/ },
  { kind: "ruleset", pattern: /^([^/\\]+)[/\\]ruleset\.yaml$/ },
] as const;

/** If loading is interrupted, the next start completes it. */
export async function loadExamples(context: Context): Promise<void> {
  const { store } = context;
  if ((await selectLibraryRevision(store)) === 0) await claimSetting(store, BEGUN, "");
  if ((await findSetting(store, BEGUN)) === undefined || (await findSetting(store, LOADED)) !== undefined) return;
  const root = packagePath("rules");
  const paths = (await readdir(root, { recursive: true })).sort();
  for (const { kind, pattern } of exampleLocations) {
    for (const path of paths) {
      const id = pattern.exec(path)?.[1];
      if (id === undefined || (await findVersion(store, { kind, id }))) continue;
      await publishDocument(context, systemPrincipal, { kind, id }, await readFile(join(root, path), "utf8"));
    }
  }
  await claimSetting(store, LOADED, "");
}
