import { FILE_HEADERS_ONLY, formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import { AssayError } from "./errors.ts";

/** The diff's running time is quadratic in this limit. */
const MAX_CHANGED_LINES = 3000;

export interface TextDiff {
  added: number;
  removed: number;
  /** Each line starts with `+`, `-` or a space. */
  hunks: StructuredPatchHunk[];
  /** The hunks as a unified diff. It is empty when the texts have the same lines. */
  patch: string;
}

const normalizeLineEndings = (text: string): string => text.replaceAll("\r\n", "\n").replace(/(?<=[^\n])$/, "\n");

/** Ignores differences in line endings. */
export function diffTexts(before: string, after: string, [oldName, newName]: [string, string]): TextDiff {
  const maxEditLength = before && after ? MAX_CHANGED_LINES : Number.POSITIVE_INFINITY;
  const options = { context: 3, maxEditLength };
  const diff = structuredPatch(
    oldName,
    newName,
    normalizeLineEndings(before),
    normalizeLineEndings(after),
    undefined,
    undefined,
    options,
  );
  if (!diff) {
    const message = `They differ in more than ${MAX_CHANGED_LINES} lines. Fetch both, and compare them yourself.`;
    throw new AssayError("limit_reached", message);
  }
  const { hunks } = diff;
  const countLines = (sign: string) =>
    hunks.flatMap(({ lines }) => lines.filter((line) => line.startsWith(sign))).length;
  const patch = hunks.length > 0 ? formatPatch(structuredClone(diff), FILE_HEADERS_ONLY) : "";
  return { added: countLines("+"), removed: countLines("-"), hunks, patch };
}
