// Retains a run's flagged rows in the blob store until they expire.

import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { createOrderedId } from "../../lib/ordered-id.ts";
import {
  deleteRetainedOutput,
  insertRetainedOutput,
  type RetainedOutputRow,
  selectExpiredOutputs,
} from "../../store/outputs.ts";
import { getBlobStore } from "../blob-store.ts";
import type { Context } from "../context.ts";

const HOUR_MS = 3_600_000;

const buildBlobKey = ({ id }: RetainedOutputRow, file: string) => `${id}-${file}`;

/** The row is inserted first, so the files of an interrupted upload also expire. */
export async function retainOutput(context: Context, directory: string, hours: number, signal?: AbortSignal) {
  const expiresAt = new Date(context.clock.now().getTime() + hours * HOUR_MS);
  const output: RetainedOutputRow = { id: createOrderedId(), files: await readdir(directory), expiresAt };
  await insertRetainedOutput(context.store, output);
  const blobStore = getBlobStore(context, "outputs", signal);
  for (const file of output.files) await blobStore.put(buildBlobKey(output, file), join(directory, file));
  return output;
}

/** Returns false if a file is missing. */
export async function downloadOutput(
  context: Context,
  output: RetainedOutputRow,
  directory: string,
  signal: AbortSignal,
) {
  const blobStore = getBlobStore(context, "outputs", signal);
  for (const file of output.files)
    if (!(await blobStore.get(buildBlobKey(output, file), join(directory, file)))) return false;
  return true;
}

export async function discardOutput(context: Context, output: RetainedOutputRow): Promise<void> {
  for (const file of output.files) await getBlobStore(context, "outputs").delete(buildBlobKey(output, file));
  await deleteRetainedOutput(context.store, output.id);
}

export async function discardExpiredOutputs(context: Context): Promise<void> {
  for (const output of await selectExpiredOutputs(context.store, context.clock.now()))
    await discardOutput(context, output);
}
