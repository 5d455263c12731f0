import { isCompressed } from "../formats/compression.ts";
import { readFile } from "../formats/file.ts";
import { detectFormat, FORMATS } from "../formats/registry.ts";
import { readUploadParts } from "../formats/upload-parts.ts";
import type { Input, ReadContext, Reader, ReadSpec } from "../model/table.ts";
import type { Snapshot } from "./connector.ts";
import { getConnector } from "./registry.ts";

/** Reading text takes time and memory in proportion to its size. Reading compressed or binary input may not. */
const MAX_IN_MEMORY_BYTES = 512 * 1024;
/** Each record gets a cell for every requested column, and can be as short as `{},`. */
const MAX_BYTES_TIMES_COLUMNS = 16 * 2 ** 20;

export function needsWorkDirectory(input: Input, spec: ReadSpec): boolean {
  if (input.kind !== "bytes" || input.bytes.length > MAX_IN_MEMORY_BYTES || isCompressed(input, input.bytes))
    return true;
  if (input.bytes.length * spec.columns.length > MAX_BYTES_TIMES_COLUMNS) return true;
  return FORMATS[detectFormat(input, spec, input.bytes)].isBinary;
}

/** A snapshot that failed to open has already failed its read. */
function closeSnapshot(opening: Promise<Snapshot>): Promise<void> {
  return opening.then(
    (snapshot) => snapshot.close(),
    () => {},
  );
}

export function openReader(context: ReadContext): Reader {
  const snapshots = new Map<string, Promise<Snapshot>>();
  return {
    async read(input, spec, params, recall) {
      if (input.kind === "parts") return readUploadParts(input.parts, spec, context);
      if (input.kind !== "reference") return readFile(input, spec, context);
      const url = input.connectionUrl;
      const connector = getConnector(url);
      if (connector.kind === "file") {
        const { readFileSource } = await import("./files/read.ts");
        return readFileSource(await connector.openSource(url, context), input, spec, params, { ...context, recall });
      }
      const snapshot = await snapshots.getOrInsertComputed(url, () => connector.openSnapshot(url, context));
      return snapshot.readTable(input, spec, params);
    },
    async close() {
      await Promise.all(snapshots.values().map(closeSnapshot));
    },
  };
}
