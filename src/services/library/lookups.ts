import type { Input } from "../../model/table.ts";
import type { DocumentFacts } from "../../store/schema/documents.ts";
import type { LookupInput } from "../caches.ts";
import type { Context } from "../context.ts";
import { loadVersionContent, requireVersion } from "./read.ts";

export const toLookupInput = (bytes: Buffer, { format }: DocumentFacts): LookupInput => ({
  kind: "bytes",
  bytes,
  format,
  charset: "utf-8",
});

async function loadLookup(context: Context, id: string, version: number): Promise<LookupInput> {
  const stored = await requireVersion(context, { kind: "lookup", id }, version);
  return toLookupInput(await loadVersionContent(context, stored), stored.facts);
}

/** Returns the rows of these lookup versions, by lookup id. */
export async function loadLookupInputs(
  context: Context,
  versions: Record<string, number>,
): Promise<Record<string, Input>> {
  const inputs: Record<string, Input> = {};
  for (const [id, version] of Object.entries(versions)) {
    inputs[id] = await context.caches.lookups.forceFetch(`${id} ${version}`, {
      context: () => loadLookup(context, id, version),
    });
  }
  return inputs;
}
