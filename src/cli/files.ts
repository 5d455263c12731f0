// Reads a command's input files and writes its output files.
import { createReadStream, statSync } from "node:fs";
import { access, constants, readFile, realpath, stat } from "node:fs/promises";
import { basename, dirname, extname, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { SMALL_INPUT_BYTES } from "../engine/job.ts";
import { chooseCharset } from "../formats/format.ts";
import { decodeChunks } from "../formats/text.ts";
import { AssayError } from "../lib/errors.ts";
import type { Stream } from "../lib/stream.ts";
import { replaceFile, writeFileStream } from "../lib/write-file.ts";
import type { Content } from "../model/table.ts";
import type { SourceFlags } from "./commands/options.ts";
import { createUsageError } from "./errors.ts";
import type { Session } from "./session.ts";

const STANDARD_INPUT = "-";

/** Returns the name of the data in reports. */
export const getInputLabel = (
  ruleset: string,
  file: string | undefined,
  { fromTable, fromPath }: SourceFlags,
): string => (file === STANDARD_INPUT ? "<stdin>" : (file ?? fromTable ?? fromPath ?? ruleset));

export async function isDirectory(path: string): Promise<boolean> {
  return (await stat(path)).isDirectory();
}

async function assertNotDirectory(path: string): Promise<void> {
  if (await isDirectory(path)) throw createUsageError(`${path} is a directory. Name a file.`);
}

/** Returns a catch handler that prefixes the message of an `AssayError` with `path`. */
export const prefixErrorWithPath =
  (path: string) =>
  (error: unknown): never => {
    throw error instanceof AssayError ? new AssayError(error.code, `${path}: ${error.message}`, error.details) : error;
  };

/** Reads a document, such as a ruleset or a lookup, as UTF-8 or as UTF-16 with a byte order mark. */
export async function readText(path: string): Promise<string> {
  await assertNotDirectory(path);
  const bytes = await readFile(path);
  let text = "";
  try {
    for await (const chunk of decodeChunks([bytes], chooseCharset({}, { columns: [] }, bytes))) text += chunk;
  } catch (error) {
    const { line = 1 } = (error as AssayError).details;
    throw new AssayError("unreadable_input", `${path} is not UTF-8 text, from line ${line}. Save it as UTF-8.`);
  }
  return text;
}

/** Returns a path that can be read repeatedly. Piped input is copied to the session's temporary directory. */
export async function resolveRereadablePath(path: string, session: Session): Promise<string> {
  if (path === STANDARD_INPUT) session.claimStandardInput();
  else {
    await assertNotDirectory(path);
    await access(path, constants.R_OK);
    if ((await stat(path)).isFile()) return realpath(path);
  }
  const copy = session.newPath();
  const source = path === STANDARD_INPUT ? process.stdin : createReadStream(path);
  await writeFileStream(copy, (file) => pipeline(source, file, { signal: session.signal }));
  return copy;
}

export async function readContentArgument(argument: string, session: Session): Promise<Content> {
  const [path, fileName] = [await resolveRereadablePath(argument, session), basename(argument)];
  if ((await stat(path)).size > SMALL_INPUT_BYTES) return { kind: "file", path, fileName };
  return { kind: "bytes", bytes: await readFile(path), fileName };
}

export function selectByExtension<Choice>(path: string, choices: Record<string, Choice>): Choice {
  const choice = choices[extname(path).toLowerCase()];
  if (choice !== undefined) return choice;
  throw createUsageError(
    `The name ${path} does not tell its format. End it in one of ${Object.keys(choices).join(", ")}.`,
  );
}

/** Throws if an output is not writable, or would overwrite an input or another output. Call it before any work. */
export async function assertOutputsWritable(outputs: string[], inputs: (string | undefined)[]): Promise<void> {
  const getFileIdentity = (path: string) => {
    const stats = statSync(path, { throwIfNoEntry: false, bigint: true });
    return stats ? `${stats.dev} ${stats.ino}` : resolve(path);
  };
  const usedFiles = new Set(inputs.map((path) => path && getFileIdentity(path)));
  for (const path of outputs) {
    await access(dirname(path), constants.W_OK);
    if (statSync(path, { throwIfNoEntry: false })?.isFile() === false)
      throw createUsageError(`${path} is not a plain file.`);
    if (usedFiles.has(getFileIdentity(path)))
      throw createUsageError(`${path} is already an input or an output. Write to another file.`);
    usedFiles.add(getFileIdentity(path));
  }
}

/** Writes the file atomically. */
export function saveContent(path: string, content: Stream<string | Uint8Array>): Promise<void> {
  return replaceFile(path, (file) => pipeline(content, file));
}
