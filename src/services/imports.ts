import type { ImportOptions, ImportResult } from "../importers/import.ts";
import { authorize, type Principal } from "./access.ts";
import type { Context } from "./context.ts";
import { viewLibrary } from "./library/view.ts";

/** Nothing is stored: the author reads what was left out, and then publishes. */
export function createImport(
  context: Context,
  principal: Principal,
  text: string,
  options: ImportOptions,
  signal?: AbortSignal,
): Promise<ImportResult> {
  authorize(principal, "author");
  return context.engine.runTask({ name: "importRules", input: { text, options } }, viewLibrary(context), signal);
}
