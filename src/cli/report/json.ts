import type { ReportInput } from "./result.ts";

const CHUNK_CHARACTERS = 64 * 1024;

/** Renders the run in the API's format, with every finding on the first page, one per line. */
export async function* renderJsonReport({ run, findings }: ReportInput): AsyncGenerator<string> {
  let text = `${JSON.stringify(run).slice(0, -1)},"anomalies":{"items":[`;
  let separator = "\n";
  for await (const finding of findings()) {
    text += separator + JSON.stringify(finding);
    separator = ",\n";
    if (text.length < CHUNK_CHARACTERS) continue;
    yield text;
    text = "";
  }
  yield `${text}\n],"nextCursor":null}}\n`;
}
