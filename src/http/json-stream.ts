// Serialises a large response in batches, so that other requests are served between them.
import { setImmediate } from "node:timers/promises";

const ITEMS_PER_BATCH = 1000;

const isPlainObject = (value: unknown): value is object => value?.constructor === Object;

/** Whether `value` is, or has a nested property that is, an array of more than one batch. */
export function hasLongArray(value: unknown): boolean {
  if (Array.isArray(value)) return value.length > ITEMS_PER_BATCH;
  return isPlainObject(value) && Object.values(value).some(hasLongArray);
}

async function* serializeInBatches(value: unknown): AsyncGenerator<string> {
  if (!hasLongArray(value)) yield JSON.stringify(value);
  else if (Array.isArray(value)) {
    for (let start = 0; start < value.length; start += ITEMS_PER_BATCH) {
      yield (start === 0 ? "[" : ",") + JSON.stringify(value.slice(start, start + ITEMS_PER_BATCH)).slice(1, -1);
      await setImmediate();
    }
    yield "]";
  } else {
    const entries = Object.entries(value as object).filter(([, property]) => property !== undefined);
    for (const [index, [name, property]] of entries.entries()) {
      yield `${index === 0 ? "{" : ","}${JSON.stringify(name)}:`;
      yield* serializeInBatches(property);
    }
    yield "}";
  }
}

export function streamJson(value: object): Response {
  const body = ReadableStream.from(serializeInBatches(value)).pipeThrough(new TextEncoderStream());
  return new Response(body, { headers: { "content-type": "application/json" } });
}
