import type { ReportFlags } from "../commands/options.ts";
import { exitCodes } from "../errors.ts";
import { saveContent, selectByExtension } from "../files.ts";
import { print } from "../text.ts";
import { renderJsonReport } from "./json.ts";
import { renderJunitReport } from "./junit.ts";
import type { ReportInput } from "./result.ts";
import { renderTerminalReport } from "./terminal.ts";

type Writer = (result: ReportInput) => AsyncIterable<string | Uint8Array>;

const writers: Record<string, Writer> = {
  ".json": renderJsonReport,
  ".xml": renderJunitReport,
  async *".xlsx"(result) {
    yield* (await import("./workbook.ts")).renderWorkbookReport(result);
  },
};

export const listReportFiles = ({ report = [] }: ReportFlags): { path: string; write: Writer }[] =>
  report.map((path) => ({ path, write: selectByExtension(path, writers) }));

/** Writes the files, prints the report, and sets the exit code. */
export async function writeReports(
  result: ReportInput,
  files: ReturnType<typeof listReportFiles>,
  flags: ReportFlags,
): Promise<void> {
  for (const { path, write } of files) await saveContent(path, write(result));
  process.exitCode = exitCodes[result.run.verdict];
  for await (const text of flags.json ? renderJsonReport(result) : renderTerminalReport(result, flags.show)) {
    if (await print(text)) return;
  }
}
