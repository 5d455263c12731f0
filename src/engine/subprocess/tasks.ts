// Work on documents whose cost grows with their size. Inputs and results are plain data, so that they can cross
// to a child process.

import { inspectLookup, wrapScalarList } from "../../formats/lookup-text.ts";
import { type ImportOptions, importRules } from "../../importers/import.ts";
import { AssayError } from "../../lib/errors.ts";
import { diffTexts } from "../../lib/text-diff.ts";
import type { Library } from "../../model/outline.ts";
import { readFormat } from "../../rules/checks/template.ts";
import { checkNamedFormat, compileRuleset } from "../../rules/compile.ts";
import type { FormatSource } from "../../rules/schema.ts";

const MAX_DIFF_MEGABYTES = 8;

function checkDiffSize(text: string): void {
  if (Buffer.byteLength(text) <= MAX_DIFF_MEGABYTES * 2 ** 20) return;
  const message = `The diff is larger than the limit of ${MAX_DIFF_MEGABYTES} MB. Fetch both versions to compare them.`;
  throw new AssayError("limit_reached", message);
}

/** In each input, `text` is the document. */
const tasks = {
  compileRuleset: ({ text, id, isNew }: { text: string; id: string; isNew?: boolean }, library: Library) =>
    compileRuleset(text, library, id, { isNew }),

  checkTemplate: ({ text }: { text: string }, library: Library) => checkNamedFormat(text, library),

  async readTemplates(_input: object, library: Library): Promise<Record<string, FormatSource>> {
    const formats = [];
    for (const id of (await library.ids("template")).toSorted()) {
      const { format } = await readFormat((await library.templateText(id)) ?? "");
      if (format) formats.push([id, format]);
    }
    return Object.fromEntries(formats);
  },

  importRules: ({ text, options }: { text: string; options: ImportOptions }) => importRules(text, options),

  /** `recordsText` is set when `text` is a JSON list of plain values, which is stored as records. */
  async readLookup({ text }: { text: string }) {
    const records = wrapScalarList(text);
    return { facts: await inspectLookup(records), recordsText: records === text ? undefined : records };
  },

  async diffTexts({ text, oldText, names }: { text: string; oldText: string; names: [string, string] }) {
    // A diff against an empty text contains the whole of the other.
    if (text === "" || oldText === "") checkDiffSize(text + oldText);
    const diff = diffTexts(oldText, text, names);
    checkDiffSize(diff.patch);
    return diff;
  },
};

export type TaskName = keyof typeof tasks;
export type TaskInput<Name extends TaskName> = Parameters<(typeof tasks)[Name]>[0];
export type TaskResult<Name extends TaskName> = Awaited<ReturnType<(typeof tasks)[Name]>>;

export interface Task<Name extends TaskName = TaskName> {
  name: Name;
  input: TaskInput<Name>;
}

export function executeTask<Name extends TaskName>(
  { name, input }: Task<Name>,
  library: Library,
): Promise<TaskResult<Name>> {
  return tasks[name](input as never, library) as Promise<TaskResult<Name>>;
}
