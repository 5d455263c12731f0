// An output replaces only a file or object that Assay wrote, and that nobody has changed since.

import type { SaveOptions } from "../../connectors/connector.ts";
import { hashFile } from "../../connectors/directory/directory.ts";
import { inspectDestination } from "../../connectors/save.ts";
import { AssayError } from "../../lib/errors.ts";
import { type FileLocation, isSavedFile, recordSavedFile } from "../../store/saved-files.ts";
import type { Context } from "../context.ts";

/**
 * Throws if saving `localPath` at `location` would overwrite another's file. The new fingerprint is recorded before the
 * file is written, so a retry after a crash can replace it.
 */
export async function authorizeOverwrite(
  { store, config }: Context,
  location: FileLocation,
  localPath: string,
  signal: AbortSignal | undefined,
): Promise<SaveOptions> {
  const sha256 = await hashFile(localPath, signal);
  const existing = await inspectDestination(location, config.connections, signal);
  if (existing.state === "unreadable" && !(await isSavedFile(store, location, undefined))) {
    // Nothing is recorded, because the server may yet refuse the write. The run's summary lists it if it succeeds.
    return { sha256, onlyIfAbsent: true, signal };
  }
  const previous = existing.state === "present" ? [existing.fingerprint] : [];
  if (existing.state === "present" && !(await isSavedFile(store, location, existing.fingerprint))) {
    throw new AssayError(
      "source_refused",
      `The file "${location.path}" was not made by Assay, or has been changed since, so it is not replaced. Move it, or save to another path.`,
    );
  }
  await recordSavedFile(store, location, [...previous, sha256]);
  return { sha256, signal };
}
