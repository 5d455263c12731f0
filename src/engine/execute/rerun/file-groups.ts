// Partitions a directory's files into groups that share no link key, so that each group can be evaluated alone.
//
// The partition is cached. A re-run compares only the keys of new files, and of groups that lost a file, with the rest.
import type { DuckDBVector } from "@duckdb/node-api";
import { buildCacheKey } from "../../backends/duckdb/cache/directory.ts";
import type { CachedScans } from "../../backends/duckdb/cache/scans.ts";
import { fetchAllRows } from "../../backends/query-backend.ts";
import type { View } from "../../compile/sql/view.ts";
import { KeyTable } from "./key-table.ts";
import { buildLinkKeySql } from "./link-keys.ts";

/** Bounds the table to 100 MB. More keys are compared in several passes. */
const MAX_KEYS_PER_PASS = 4_000_000;

/** The indexes of its files, in order. */
export type FileGroup = number[];

class DisjointSets {
  readonly #parents: number[];

  constructor(size: number) {
    this.#parents = Array.from({ length: size }, (_, index) => index);
  }

  #findRoot(member: number): number {
    let root = member;
    while (this.#parents[root] !== root) root = this.#parents[root] as number;
    this.#parents[member] = root;
    return root;
  }

  join(first: number, second: number): void {
    const roots = [this.#findRoot(first), this.#findRoot(second)];
    this.#parents[Math.max(...roots)] = Math.min(...roots);
  }

  listSets(): number[][] {
    return [...Map.groupBy(this.#parents.keys(), (member) => this.#findRoot(member)).values()];
  }
}

export class FileLinks {
  readonly #scans: CachedScans;
  readonly #view: View;
  readonly #linkKeys: string[];
  readonly #programKey: string;

  constructor(scans: CachedScans, view: View, linkKeys: string[]) {
    this.#scans = scans;
    this.#view = view;
    this.#linkKeys = linkKeys;
    this.#programKey = buildCacheKey("link keys", scans.programKey, linkKeys);
  }

  #getCacheKey(file: number): string {
    return buildCacheKey(this.#programKey, this.#scans.files[file]?.key);
  }

  /** Evaluates and caches the keys of `files`, and yields each file's. One query reads them in order. */
  async *#evaluateKeys(files: number[]): AsyncIterable<[number, Float64Array]> {
    const { cache, database } = this.#scans;
    const select = this.#view.frame.select(this.#linkKeys);
    const batches = database.readVectors(this.#scans.restrictQuery(select, files))[Symbol.asyncIterator]();
    let [vectors, offset]: [DuckDBVector[], number] = [[], 0];
    for (const file of files) {
      const { rowCount } = this.#scans.getRowRange(file);
      const keys = new Float64Array(rowCount * this.#linkKeys.length);
      let keyCount = 0;
      for (let row = 0; row < rowCount; row += 1, offset += 1) {
        if (offset === (vectors[0]?.itemCount ?? 0)) [vectors, offset] = [(await batches.next()).value, 0];
        for (const vector of vectors) {
          const key = vector.getItem(offset);
          if (key !== null) keys[keyCount++] = key as number;
        }
      }
      cache.putBytes(this.#getCacheKey(file), new Uint8Array(keys.buffer, 0, keyCount * keys.BYTES_PER_ELEMENT));
      yield [file, keys.subarray(0, keyCount)];
    }
    // The connection is busy until the stream has ended.
    await batches.next();
  }

  /** Yields the keys of each of `files`, the cached ones first. Each array is valid only until the next. */
  async *#readKeys(files: number[]): AsyncIterable<[number, Float64Array]> {
    const uncachedFiles: number[] = [];
    for (const file of files) {
      const bytes = this.#scans.cache.borrowBytes(this.#getCacheKey(file));
      if (bytes) yield [file, new Float64Array(bytes.buffer, 0, bytes.length / Float64Array.BYTES_PER_ELEMENT)];
      else uncachedFiles.push(file);
    }
    if (uncachedFiles.length > 0) yield* this.#evaluateKeys(uncachedFiles);
  }

  async #joinLinkedFiles(sets: DisjointSets, newFiles: number[], comparedFiles: number[]): Promise<void> {
    const rowCount = newFiles.reduce((sum, file) => sum + this.#scans.getRowRange(file).rowCount, 0);
    const keyCount = rowCount * this.#linkKeys.length;
    const passCount = Math.ceil(keyCount / MAX_KEYS_PER_PASS);
    for (let pass = 0; pass < passCount; pass += 1) {
      const table = new KeyTable(Math.min(keyCount, MAX_KEYS_PER_PASS));
      const isInPass = (key: number): boolean => Math.floor((key / 2 ** 52 - 1) * passCount) === pass;
      for await (const [file, keys] of this.#readKeys(newFiles))
        table.addAll(passCount > 1 ? keys.filter(isInPass) : keys, file, (other) => sets.join(file, other));
      for await (const [file, keys] of this.#readKeys(comparedFiles))
        table.findAll(keys, (other) => sets.join(file, other));
    }
  }

  /** `sourceId` selects the earlier partition to start from. Any partition gives the same result. */
  async findGroups(sourceId: unknown): Promise<FileGroup[]> {
    const { cache, files } = this.#scans;
    const partitionKey = buildCacheKey("file groups", this.#programKey, sourceId);
    const indexByKey = new Map(files.map(({ key }, index) => [key, index]));
    const intactGroups = (cache.getValue<string[][]>(partitionKey) ?? [])
      .map((keys) => keys.map((key) => indexByKey.get(key)))
      .filter((group): group is FileGroup => !group.includes(undefined));
    const sets = new DisjointSets(files.length);
    for (const group of intactGroups) for (const file of group) sets.join(group[0] as number, file);
    const comparedFiles = new Set(intactGroups.flat());
    const newFiles = [...files.keys()].filter((file) => !comparedFiles.has(file));
    await this.#joinLinkedFiles(
      sets,
      newFiles,
      [...comparedFiles].sort((a, b) => a - b),
    );
    const groups = sets.listSets();
    if (newFiles.length > 0)
      cache.putValue(
        partitionKey,
        groups.map((group) => group.map((file) => files[file]?.key)),
      );
    return groups;
  }

  /** Returns the files that may have a row with one of `identities`. The table must have a key. */
  async findFiles(identities: string[], groups: FileGroup[]): Promise<number[]> {
    const { database } = this.#scans;
    const list = database.dialect.text(JSON.stringify(identities));
    const sql = `SELECT ${buildLinkKeySql([`unnest(from_json(${list}, '["VARCHAR"]'))`])}`;
    const missingKeys = new Set((await fetchAllRows(database, sql)).flat() as number[]);
    const table = new KeyTable(missingKeys.size);
    table.addAll(Float64Array.from(missingKeys), 0, () => {});
    const files = new Set<number>();
    // A key that one group has is in no other, so the search ends once every key is found.
    for (const group of groups) {
      if (missingKeys.size === 0) break;
      for await (const [file, keys] of this.#readKeys(group)) {
        table.findAll(keys, (_, key) => {
          files.add(file);
          missingKeys.delete(key);
        });
      }
    }
    return [...files].sort((a, b) => a - b);
  }
}
