// Recognises the files of a directory that an earlier run read, so that they need not be fetched or parsed again.
//
// A file is identified by the hash of its content. That hash is cached by the file's listed version, but only if the
// connector confirms the version: a file that was written just now can be written again with the same timestamps.

import { createHash } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { createChangedFileError } from "../../../../formats/content.ts";
import { estimateTextBytes } from "../../../../formats/part-size.ts";
import type { Content, ParquetField, Part, ScanCache, Table } from "../../../../model/table.ts";
import { buildCacheKey, type CacheDirectory } from "./directory.ts";

interface Layout extends Omit<Table, "parts" | "nested" | "assertUnchanged"> {
  /** The key of the file's content, labels and read options. */
  key: string;
  textByteCount: number;
  fields?: (ParquetField | null)[] | undefined;
}

const block = Buffer.allocUnsafeSlow(256 * 1024);

function hashContent(content: Content): string {
  if (content.kind !== "file") throw new Error(`Expected content.kind 'file', received '${content.kind}'.`);
  const { path, etag: _etag, ...labels } = content;
  const hash = createHash("sha256").update(JSON.stringify(labels));
  const file = openSync(path, "r");
  try {
    for (let size = readSync(file, block); size > 0; size = readSync(file, block)) hash.update(block.subarray(0, size));
  } finally {
    closeSync(file);
  }
  return hash.digest("hex");
}

/** Supports only tables without nested tables, where each file is one part. */
export const createScanCache =
  (cache: CacheDirectory): ScanCache =>
  async (file, spec, read) => {
    const versionKey = buildCacheKey("version", file.version, spec);
    const getContentKey = async (): Promise<string> => buildCacheKey("content", hashContent(await file.fetch()), spec);
    const isVersionConfirmed = async (): Promise<boolean> => {
      const content = await file.fetch();
      return content.kind === "file" && content.etag !== undefined && content.etag === file.etag;
    };
    const assertContentKey = async (key: string): Promise<void> => {
      file.assertUnchanged();
      if (!(await isVersionConfirmed()) && key !== (await getContentKey())) throw createChangedFileError(file.name);
    };

    let part: Part | undefined;
    let layout = cache.getValue<Layout>(versionKey);
    if (!layout) {
      const key = await getContentKey();
      layout = cache.getValue<Layout>(key);
      if (!layout) {
        const { parts, nested: _nested, ...table } = await read();
        [part] = parts;
        layout = {
          ...table,
          key,
          textByteCount: part ? estimateTextBytes(part) : 0,
          fields: part?.kind === "parquet" ? part.fields : undefined,
        };
        await assertContentKey(key);
        cache.putValue(key, layout);
      }
      file.assertUnchanged();
      if (await isVersionConfirmed()) cache.putValue(versionKey, layout);
    }
    const { key, textByteCount, fields, ...table } = layout;
    const open = async (): Promise<Part> => part ?? ((await read()).parts[0] as Part);
    const assertUnchanged = () => assertContentKey(key);
    return { ...table, parts: [{ kind: "known", key, textByteCount, fields, open, assertUnchanged }], nested: {} };
  };
