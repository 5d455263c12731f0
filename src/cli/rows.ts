// Parses the flags that make `assay check` write files of rows.
import { didYouMean } from "../lib/nearest-match.ts";
import { extras, type OutputRequest } from "../output/selection.ts";
import type { OutputFormat } from "../rules/output-plan.ts";
import type { Pairs } from "./commands/options.ts";
import { createUsageError } from "./errors.ts";
import { selectByExtension } from "./files.ts";

export interface RowFlags extends Pick<OutputRequest, "fix" | "templates" | "exact" | "include"> {
  flagged?: string;
  valid?: string;
  invalid?: string;
  output?: Pairs;
}

const formats: Record<string, OutputFormat> = {
  ".csv": "csv",
  ".txt": "fixed",
  ".ndjson": "ndjson",
  ".jsonl": "ndjson",
  ".parquet": "parquet",
  ".xlsx": "xlsx",
};

export function listRowFiles(flags: RowFlags): (OutputRequest & { path: string })[] {
  const { fix, templates, exact, include } = flags;
  const unknown = include?.find((extra) => !extras.includes(extra));
  if (unknown) throw createUsageError(`--include takes ${extras.join(", ")}.${didYouMean(unknown, extras)}`);
  const rowFiles = (["all", "valid", "invalid"] as const).flatMap((rows) => {
    const path = flags[rows === "all" ? "flagged" : rows];
    return path === undefined
      ? []
      : [{ path, rows, format: selectByExtension(path, formats), fix, templates, exact, include }];
  });
  if (rowFiles.length === 0 && (fix || templates || include))
    throw createUsageError(
      "--fix, --templates and --include change what is written. Add --flagged, --valid or --invalid.",
    );
  return [...rowFiles, ...Object.entries(flags.output ?? {}).map(([name, path]) => ({ name, path, exact }))];
}
