import { assertOutputsWritable, saveContent, selectByExtension } from "./files.ts";
import { print } from "./text.ts";

export interface ExportFlags {
  json?: true;
  export?: string;
}

const FORMAT_BY_EXTENSION = { ".csv": "csv", ".ndjson": "ndjson", ".xlsx": "xlsx" } as const;

/** Saves an export as the file that `--export` names. Without that flag, it prints NDJSON. */
export async function writeExport(
  { export: path }: ExportFlags,
  download: (format: "csv" | "ndjson" | "xlsx") => Promise<ReadableStream<Uint8Array>>,
): Promise<void> {
  if (path === undefined) {
    for await (const bytes of await download("ndjson")) if (await print(bytes)) break;
    return;
  }
  const format = selectByExtension(path, FORMAT_BY_EXTENSION);
  await assertOutputsWritable([path], []);
  await saveContent(path, await download(format));
}
