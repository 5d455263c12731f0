// Reads what a reference's path names: one file, a directory, or the files that match a pattern.

import { combineTables } from "../../formats/combine-tables.ts";
import { getContentSize } from "../../formats/content.ts";
import { readFile } from "../../formats/file.ts";
import { AssayError } from "../../lib/errors.ts";
import { assertRelativePath, interpolateParameters } from "../../model/source-parameters.ts";
import {
  ALL_SHEETS,
  type Content,
  type ListedFile,
  type ParameterValues,
  type ReadContext,
  type ReadSpec,
  type Table,
} from "../../model/table.ts";
import type { DirectoryEntry, FileSource, ReferenceInput } from "../connector.ts";
import { expandPattern, isPattern, removeDotSegments } from "./glob.ts";
import { rejectTableFormats } from "./table-formats.ts";

async function readFiles(files: ListedFile[], spec: ReadSpec, context: ReadContext): Promise<Table> {
  // The scan cache stores one part per file, but each sheet is a separate part.
  const scanCache = spec.sheet === ALL_SHEETS ? undefined : context.recall;
  let bytesBefore = 0;
  const onProgress = ({ bytes }: { bytes: number }) => context.onProgress?.({ bytes: bytesBefore + bytes });
  const members = files.map((file) => ({
    name: file.name,
    read(fileSpec: ReadSpec) {
      const read = async () => {
        const content = await file.fetch();
        const table = await readFile(content, fileSpec, { ...context, onProgress });
        bytesBefore += await getContentSize(content);
        return table;
      };
      return scanCache?.(file, fileSpec, read) ?? read();
    },
  }));
  return combineTables(members, spec, "files");
}

async function readPath(
  source: FileSource,
  { reference, connectionUrl, format, charset }: ReferenceInput,
  spec: ReadSpec,
  params: ParameterValues,
  context: ReadContext,
): Promise<Table> {
  const path = interpolateParameters(reference.path ?? "", params);
  assertRelativePath(path);
  const createNotFoundError = (name: string) =>
    new AssayError("source_refused", `There is no file at "${name}" on the connection "${reference.connection}".`);
  const fetch = async (fileName: string): Promise<Content | undefined> => {
    const content = await source.fetchFile(fileName, context);
    return content && { ...content, format, charset, fileName };
  };

  const single = isPattern(path) || path.endsWith("/") ? undefined : await fetch(removeDotSegments(path));
  // Some object stores respond to a directory's name with an empty object.
  if (single && (!source.listDirectory || (await getContentSize(single)) > 0)) return readFile(single, spec, context);
  if (!source.listDirectory) {
    throw new AssayError("source_refused", "An https connection cannot list files. Name one, with no * or ?.");
  }
  const pattern = isPattern(path) && !path.endsWith("/") ? path : `${path}/**`;
  const listDirectory = source.listDirectory.bind(source);
  const entries = new Map<string, DirectoryEntry>();
  const list = async (directory: string) =>
    (await listDirectory(directory)).map((entry) => {
      entries.set(directory + entry.name, entry);
      return entry.name;
    });
  const listings = new Map<string, string[]>();
  const names = await expandPattern(pattern, async (directory) => {
    const listing = listings.get(directory) ?? (await list(directory));
    listings.set(directory, listing);
    return listing;
  });
  await rejectTableFormats(names, listings, list);
  const files = names.map((name): ListedFile => {
    let fetching: Promise<Content> | undefined;
    return {
      name,
      etag: entries.get(name)?.etag,
      version: JSON.stringify([connectionUrl, name, format, charset, entries.get(name)]),
      fetch: () => (fetching ??= fetch(name).then((content) => content ?? Promise.reject(createNotFoundError(name)))),
      assertUnchanged: () => source.assertUnchanged?.([name]),
    };
  });
  if (files.length > 0) return readFiles(files, spec, context);
  if (single) return readFile(single, spec, context);
  throw createNotFoundError(path);
}

export async function readFileSource(
  source: FileSource,
  input: ReferenceInput,
  spec: ReadSpec,
  params: ParameterValues,
  context: ReadContext,
): Promise<Table> {
  const table = await readPath(source, input, spec, params, context);
  return { ...table, assertUnchanged: source.assertUnchanged };
}
