import { createTooLargeError, MAX_FILES } from "../../formats/limits.ts";

const MAX_DIRECTORY_DEPTH = 32;
/** Hidden files, Excel's lock files, and markers such as `_SUCCESS` that data tools leave beside their output. */
const NOT_DATA = /^(\.|~\$|_[^.]*$)/;

/** In an object's key, such as `out//a.csv` or `out/./a.csv`, these segments come from joining paths. */
const REDUNDANT_SEGMENT = /^\.{0,2}\/$/;

export const removeDotSegments = (path: string): string => path.replace(/(?<=^|\/)\.\//g, "");

export const isPattern = (path: string): boolean => /[*?]/.test(path);

/** Matches case-insensitively, because a file saved as `.CSV` would otherwise be skipped silently. */
function compileSegment(pattern: string): RegExp {
  const pieces = pattern.split("*").map((piece) => RegExp.escape(piece).replaceAll("\\?", "."));
  // Inner pieces are atomic groups. A glob library's expression backtracks, and takes seconds on six `*`.
  const inner = pieces.slice(1, -1).map((piece, index) => `(?=(.*?${piece}))\\${index + 1}(?:)`);
  return new RegExp(`^${pieces[0]}${inner.join("")}${pieces.length > 1 ? `.*${pieces.at(-1)}` : ""}$`, "isu");
}

/** Returns the sorted paths that match `*`, `?` and `**`. Only directories that could contain a match are listed. */
export async function expandPattern(
  pattern: string,
  listDirectory: (directory: string) => Promise<string[]>,
): Promise<string[]> {
  const matchedPaths = new Set<string>();
  async function walkDirectory(
    directory: string,
    [segment = "", ...rest]: string[],
    cachedNames?: string[],
  ): Promise<void> {
    if (rest.length > 0 && !isPattern(segment)) return walkDirectory(`${directory}${segment}/`, rest);
    if (directory.split("/").length > MAX_DIRECTORY_DEPTH)
      throw createTooLargeError("The source", MAX_DIRECTORY_DEPTH, "levels of directories");
    const names = cachedNames ?? (await listDirectory(directory));
    if (segment === "**") await walkDirectory(directory, rest.length > 0 ? rest : ["*"], names);
    const matcher = compileSegment(segment);
    for (const name of names) {
      const isDirectory = name.endsWith("/");
      if (REDUNDANT_SEGMENT.test(name)) {
        await walkDirectory(directory + name, [segment, ...rest]);
        continue;
      }
      if (/^[*?]/.test(segment) && NOT_DATA.test(name)) continue;
      if (!matcher.test(isDirectory ? name.slice(0, -1) : name)) continue;
      if (segment === "**") {
        if (isDirectory) await walkDirectory(directory + name, [segment, ...rest]);
      } else if (isDirectory && rest.length > 0) await walkDirectory(directory + name, rest);
      else if (!isDirectory && rest.length === 0) matchedPaths.add(directory + name);
      if (matchedPaths.size > MAX_FILES) throw createTooLargeError("The source", MAX_FILES, "files");
    }
  }
  const segments = pattern.split("/").filter((segment) => segment !== "" && segment !== ".");
  await walkDirectory(
    "",
    segments.filter((segment, index) => segment !== "**" || segments[index - 1] !== "**"),
  );
  return [...matchedPaths].sort();
}
