import type { Content, ReadContext, ReadSpec } from "../model/table.ts";
import { readContentChunks } from "./content.ts";
import { decodeChunks, stripEndOfFileMark } from "./text.ts";

/** The input of a format's reader: one file, and the specification of what to read from it. */
export interface ReadRequest {
  content: Content;
  charset: string;
  spec: ReadSpec;
  context: ReadContext;
}

export async function* readDecodedText({
  content,
  charset,
  context,
}: Omit<ReadRequest, "spec">): AsyncGenerator<string> {
  let bytes = 0;
  async function* readWithProgress() {
    for await (const chunk of readContentChunks(content)) {
      context.signal.throwIfAborted();
      bytes += chunk.length;
      context.onProgress?.({ bytes });
      yield chunk;
    }
  }
  yield* stripEndOfFileMark(decodeChunks(readWithProgress(), charset));
}
