import type { SubmittedInput } from "../model/run-request.ts";
import { parseSourceFlags, type SourceFlags } from "./commands/options.ts";
import { readContentArgument } from "./files.ts";
import type { Session } from "./session.ts";

/** Returns the file or source that the command line names, or undefined if it names neither. */
export async function resolveDataArgument(
  file: string | undefined,
  flags: SourceFlags,
  session: Session,
): Promise<SubmittedInput | undefined> {
  const labels = { format: flags.format, charset: flags.charset };
  const reference = parseSourceFlags(flags, file);
  if (reference) return { kind: "source", reference, ...labels };
  return file === undefined ? undefined : { ...(await readContentArgument(file, session)), ...labels };
}
