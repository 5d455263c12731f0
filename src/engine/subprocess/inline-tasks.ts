// Runs a task in this process when its documents are small, which avoids the latency of a child process.
import type { Library } from "../../model/outline.ts";
import { TooLargeForMemory } from "../backends/query-backend.ts";
import type { Task, TaskName, TaskResult } from "./tasks.ts";

/** The characters that each task processes in about 100 ms. An import compiles each table up to ten times. */
const MAX_INLINE_CHARACTERS: Record<TaskName, number> = {
  compileRuleset: 32_000,
  checkTemplate: 32_000,
  readTemplates: 32_000,
  importRules: 2000,
  readLookup: 64_000,
  diffTexts: 4000,
};

/** Aliases of an anchor can expand a short document to millions of characters. */
const YAML_ANCHOR = /(?:^|[\s[{,:])&[^\s&]/;

/** Throws `TooLargeForMemory` once the task's documents, included ones too, exceed its budget. */
export async function runTaskInline<Name extends TaskName>(
  task: Task<Name>,
  library: Library,
): Promise<TaskResult<Name>> {
  let remainingCharacters = MAX_INLINE_CHARACTERS[task.name];
  const chargeText = (text: string | undefined): string | undefined => {
    remainingCharacters -= text?.length ?? 0;
    if (remainingCharacters < 0 || YAML_ANCHOR.test(text ?? "")) throw new TooLargeForMemory();
    return text;
  };
  for (const value of Object.values(task.input)) if (typeof value === "string") chargeText(value);
  const { executeTask } = await import("./tasks.ts");
  return executeTask(task, {
    lookupColumns: (id) => library.lookupColumns(id),
    ids: (kind) => library.ids(kind),
    rulesetText: (id) => library.rulesetText(id).then(chargeText),
    templateText: (id) => library.templateText(id).then(chargeText),
  });
}
