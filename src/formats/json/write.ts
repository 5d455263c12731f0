import type { Stream } from "../../lib/stream.ts";

export async function* writeNdjson(batches: Stream<unknown[]>): AsyncGenerator<Uint8Array> {
  for await (const items of batches) yield Buffer.from(items.map((item) => `${JSON.stringify(item)}\n`).join(""));
}
