// Reports the rows of a directory. It evaluates only the groups of files whose results are not cached.
import type { FindingChunk } from "../../../model/finding-chunks.ts";
import { buildCacheKey } from "../../backends/duckdb/cache/directory.ts";
import { type CachedScans, isCachedPart } from "../../backends/duckdb/cache/scans.ts";
import type { DiskBackend } from "../../backends/duckdb/disk.ts";
import { findRowRange, type QueryBackend, type RowRange, sumRowCounts } from "../../backends/query-backend.ts";
import { getOutcomeCounts } from "../../backends/results.ts";
import type { Program } from "../../compile/program.ts";
import { getTableKey } from "../../compile/sql/identity.ts";
import type { TableProgram } from "../../compile/table-program.ts";
import type { CheckJob } from "../../job.ts";
import type { ResolvedInputs } from "../../resolve/resolve-inputs.ts";
import type { CauseSearchResult } from "../causes/find-causes.ts";
import type { SearchContext } from "../evidence/rows.ts";
import { buildVolumeQuery } from "../evidence/volume.ts";
import type { Reporting } from "../findings/reporting.ts";
import { type CachedSearch, type GroupSizes, isSearchCurrent } from "./cached-causes.ts";
import { FileLinks } from "./file-groups.ts";
import { createGroupCounts, evaluateSegments, type Group, type GroupCounts, type Segment } from "./group-results.ts";
import { buildLinkKeys, getRowIdentitySql } from "./link-keys.ts";
import { ChunkMerger, renumberChunk } from "./repack.ts";
import { buildResultKey } from "./result-key.ts";

/** Limits the chunks that are read from the cache, and those that are written to it, as both are held in memory. */
const MAX_CACHED_CHUNK_BYTES = 128 * 2 ** 20;

interface CachedGroup {
  counts: GroupCounts;
  /** The row numbers are those of the run that wrote it. */
  segments: Pick<Segment, "firstRow" | "chunks">[];
}

const getChunkBytes = ({ bytes, hashes, count }: FindingChunk): number => bytes.length + hashes.length + 18 * count;
const listFiles = ({ segments }: Group): number[] => segments.flatMap(({ files }) => files);

function createGroup(files: number[], scans: CachedScans): Group {
  const group: Group = { segments: [], counts: createGroupCounts() };
  for (const file of files) {
    const [last, range] = [group.segments.at(-1), scans.getRowRange(file)];
    if (last?.files.at(-1) === file - 1) {
      last.files.push(file);
      last.rowCount += range.rowCount;
    } else group.segments.push({ ...range, files: [file], group, chunks: [] });
  }
  return group;
}

/** Returns whether the rows have moved, because an earlier file has another row count. */
function restoreGroup(group: Group, cached: CachedGroup): boolean {
  const shifts = group.segments.map((segment, index) => {
    const { firstRow } = cached.segments[index] as Segment;
    return { ...segment, firstRow, shift: segment.firstRow - firstRow };
  });
  const hasMoved = shifts.some(({ shift }) => shift !== 0);
  const mapRow = (row: number): number => row + (findRowRange(shifts, row) as RowRange & { shift: number }).shift;
  group.counts = cached.counts;
  for (const [index, segment] of group.segments.entries()) {
    const { chunks } = cached.segments[index] as Segment;
    segment.chunks = hasMoved ? chunks.map((chunk) => renumberChunk(chunk, mapRow)) : chunks;
  }
  return hasMoved;
}

export class DirectoryRun {
  readonly #job: CheckJob;
  readonly #resolved: ResolvedInputs;
  readonly #program: Program;
  readonly #backend: DiskBackend;
  readonly #table: TableProgram;
  readonly #linkKeys: string[] | undefined;
  #links: FileLinks | undefined;
  /** Once the rows are reported, those that were evaluated come first. */
  #groups: Group[] = [];
  #resultKey = "";
  /** Whether the table's result relation exists, which it does only if it has the rows of every file. */
  hasResult = false;

  private constructor(job: CheckJob, resolved: ResolvedInputs, program: Program, backend: DiskBackend) {
    this.#job = job;
    this.#resolved = resolved;
    this.#program = program;
    this.#backend = backend;
    this.#table = program.tables[0] as TableProgram;
    this.#linkKeys = buildLinkKeys(this.#table);
  }

  /** Call it before the data is loaded. Returns undefined unless the data is read through the scan cache. */
  static plan(job: CheckJob, resolved: ResolvedInputs, program: Program, backend: QueryBackend) {
    // The reasons of `includeRows` are not cached.
    const isCached = resolved.data.parts.some(isCachedPart) && !job.includeRows;
    return isCached ? new DirectoryRun(job, resolved, program, backend as DiskBackend) : undefined;
  }

  get #scans(): CachedScans {
    return this.#backend.cachedScans as CachedScans;
  }

  #getCacheKey({ segments }: Group): string {
    const fileKeys = segments.map(({ files }) => files.map((file) => this.#scans.files[file]?.key));
    return buildCacheKey(this.#resultKey, fileKeys);
  }

  async #findGroups(): Promise<Group[]> {
    const scans = this.#scans;
    this.#links = this.#linkKeys && new FileLinks(scans, this.#table.view, this.#linkKeys);
    const fileGroups = (await this.#links?.findGroups(this.#job.data)) ?? [[...scans.files.keys()]];
    return fileGroups
      .map((files) => createGroup(files, scans))
      .filter(({ segments }) => segments.some(({ rowCount }) => rowCount > 0));
  }

  /** Has the effect of `reportTable` on the data's table. */
  async reportRows(reporting: Reporting): Promise<void> {
    const [job, scans] = [this.#job, this.#scans];
    const volumeSql = job.measuresVolume ? buildVolumeQuery(this.#table.view) : undefined;
    this.#resultKey = await buildResultKey(job, this.#resolved, this.#program, scans, volumeSql);
    const saveGroup = (group: Group): void => {
      const segments = group.segments.map(({ firstRow, chunks }) => ({ firstRow, chunks }));
      scans.cache.putValue(this.#getCacheKey(group), { counts: group.counts, segments } satisfies CachedGroup);
    };

    const [staleGroups, cachedGroups]: [Group[], Group[]] = [[], []];
    let readBytes = 0;
    for (const group of await this.#findGroups()) {
      const cached = readBytes < MAX_CACHED_CHUNK_BYTES && scans.cache.getValue<CachedGroup>(this.#getCacheKey(group));
      (cached ? cachedGroups : staleGroups).push(group);
      if (cached && restoreGroup(group, cached)) saveGroup(group);
      for (const { chunks } of group.segments) for (const chunk of chunks) readBytes += getChunkBytes(chunk);
    }
    this.#groups = [...staleGroups, ...cachedGroups];
    await reporting.findings.finish();
    if (await this.#emitChunks(staleGroups, cachedGroups, reporting)) staleGroups.forEach(saveGroup);
    this.hasResult = cachedGroups.length === 0;
    if (!this.hasResult) await this.#backend.run(`DROP TABLE IF EXISTS ${this.#table.result.name}`);

    for (const { counts } of this.#groups) {
      for (const [ruleId, subjects] of counts.blockedSubjects) reporting.blockedSubjects.addSubjects(ruleId, subjects);
      for (const [ruleId, { failed, skipped }] of counts.outcomeCounts) {
        const total = getOutcomeCounts(reporting, ruleId);
        total.failed += failed;
        total.skipped += skipped;
      }
    }
  }

  /** Emits all chunks in row order. Returns whether `staleGroups` could retain all of theirs. */
  async #emitChunks(staleGroups: Group[], cachedGroups: Group[], { findings }: Reporting): Promise<boolean> {
    const listSegments = (groups: Group[]): Segment[] =>
      groups
        .flatMap(({ segments }) => segments.filter(({ rowCount }) => rowCount > 0))
        .sort((a, b) => a.firstRow - b.firstRow);
    const merger = new ChunkMerger((chunk) => findings.writer.addChunk(chunk));
    const pendingSegments = listSegments(cachedGroups).reverse();
    const emitCachedChunks = (endRow: number): void => {
      while (pendingSegments.length > 0 && (pendingSegments.at(-1) as Segment).firstRow < endRow)
        for (const chunk of (pendingSegments.pop() as Segment).chunks) merger.add(chunk);
    };
    const staleSegments = listSegments(staleGroups);
    let newBytes = 0;
    if (staleSegments.length > 0) {
      await evaluateSegments(this.#job, this.#table, this.#scans, staleSegments, (segment, chunk) => {
        emitCachedChunks(segment.firstRow);
        merger.add(chunk);
        newBytes += getChunkBytes(chunk);
        if (newBytes <= MAX_CACHED_CHUNK_BYTES) segment.chunks.push(chunk);
      });
    }
    emitCachedChunks(Number.POSITIVE_INFINITY);
    merger.flush();
    return newBytes <= MAX_CACHED_CHUNK_BYTES;
  }

  /** Returns the result of the data's volume query. Groups share no identity, so counts of distinct keys add up too. */
  sumVolumeCounts(): number[] | undefined {
    const [first, ...others] = this.#groups.map(({ counts }) => counts.volumeCounts);
    return first?.map((count, index) => others.reduce((sum, counts) => sum + (counts[index] as number), count));
  }

  /** Calls `search`, unless it would read a sample of nearly the same rows as an earlier one. */
  async recallCauses(search: () => Promise<CauseSearchResult>): Promise<CauseSearchResult> {
    if (this.#program.views.context.sampleInterval === 1) return search();
    const groupSizes: GroupSizes = new Map();
    for (const group of this.#groups) {
      const failedCounts = new Map(
        group.counts.outcomeCounts.entries().map(([ruleId, { failed }]) => [ruleId, failed]),
      );
      groupSizes.set(this.#getCacheKey(group), { rowCount: sumRowCounts(group.segments), failedCounts });
    }
    const key = buildCacheKey("causes", this.#resultKey, this.#job.data);
    const cached = this.#scans.cache.getValue<CachedSearch>(key);
    const ruleIds = this.#table.words.flat().map(({ rule }) => rule.id);
    if (cached && isSearchCurrent(cached, groupSizes, ruleIds)) return cached.result;
    const result = await search();
    this.#scans.cache.putValue(key, { result, groupSizes } satisfies CachedSearch);
    return result;
  }

  readonly restrictSearch: NonNullable<SearchContext["restrictSearch"]> = async (query, identitySql, identities) => {
    const { view } = this.#table;
    if (!this.#links || getTableKey(view).length === 0 || identitySql !== getRowIdentitySql(view)) return query;
    const files = await this.#links.findFiles(identities, this.#groups.map(listFiles));
    return files.length > 0 ? this.#scans.restrictQuery(query, files) : undefined;
  };
}
