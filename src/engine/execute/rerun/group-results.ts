// Evaluates groups of files in one pass, and divides the findings and counts among them.
import type { FindingChunk } from "../../../model/finding-chunks.ts";
import type { CachedScans } from "../../backends/duckdb/cache/scans.ts";
import { fetchAllRows, findRowRange, type RowCounts, type RowRange } from "../../backends/query-backend.ts";
import { countOutcomes } from "../../backends/results.ts";
import { ROW } from "../../compile/sql/frame.ts";
import type { TableProgram } from "../../compile/table-program.ts";
import type { CheckJob } from "../../job.ts";
import { buildVolumeColumns } from "../evidence/volume.ts";
import { BlockedSubjects } from "../findings/blocked-subjects.ts";
import { FindingTable } from "../findings/finding-table.ts";
import { reportTable } from "../findings/reporting.ts";
import { splitChunk } from "./repack.ts";

/** Adjacent files of one group. Its chunks hold the findings whose first row is in one of them. */
export interface Segment extends RowRange {
  files: number[];
  group: Group;
  chunks: FindingChunk[];
}

export interface GroupCounts extends Pick<RowCounts, "outcomeCounts"> {
  /** The values of `buildVolumeColumns`. Empty if the group has no rows, or the run does not measure its volume. */
  volumeCounts: number[];
  blockedSubjects: Map<string, string[]>;
}

export interface Group {
  segments: Segment[];
  counts: GroupCounts;
}

export const createGroupCounts = (): GroupCounts => ({
  outcomeCounts: new Map(),
  volumeCounts: [],
  blockedSubjects: new Map(),
});

/** Returns SQL for the index of the group of the row number `row`, by binary search. */
function buildGroupIndexSql(row: string, segments: Segment[], indexByGroup: Map<Group, number>): string {
  if (segments.length === 1) return `CAST(${indexByGroup.get((segments[0] as Segment).group)} AS INTEGER)`;
  const middle = segments.length >> 1;
  const [lower, upper] = [segments.slice(0, middle), segments.slice(middle)].map((half) =>
    buildGroupIndexSql(row, half, indexByGroup),
  );
  return `CASE WHEN ${row} < ${segments[middle]?.firstRow} THEN ${lower} ELSE ${upper} END`;
}

/** Sets the `counts` of the groups of `segments`, which must have rows, and passes on their chunks in order. */
export async function evaluateSegments(
  job: CheckJob,
  table: TableProgram,
  scans: CachedScans,
  segments: Segment[],
  onChunk: (segment: Segment, chunk: FindingChunk) => void,
): Promise<void> {
  const { database: backend } = scans;
  const { view, result, words } = table;
  const files = segments.flatMap((segment) => segment.files);
  const groups = [...new Set(segments.map(({ group }) => group))];
  const indexByGroup = new Map(groups.map((group, index) => [group, index]));
  const getCounts = (groupIndex: unknown): GroupCounts => (groups[groupIndex as number] as Group).counts;
  const findSegment = (row: number) => findRowRange(segments, row) as Segment;

  const findings = new FindingTable(job, backend, {
    onChunk(chunk) {
      const pieces = segments.length > 1 ? splitChunk(chunk, findSegment) : [[findSegment(0), chunk] as const];
      for (const [segment, piece] of pieces) onChunk(segment, piece);
    },
  });
  const blockedSubjects = new BlockedSubjects(findings.hashSubject);
  const rowRanges = files.map((file) => scans.getRowRange(file));
  const outcomeCounts: RowCounts["outcomeCounts"] = new Map();
  const restrictedTable = { ...table, result: { ...result, sql: scans.restrictQuery(result.sql, files) } };
  await reportTable(restrictedTable, { backend, findings, blockedSubjects, rowRanges, outcomeCounts, rowCount: 0 });
  await findings.finish();

  if (groups.length === 1) getCounts(0).outcomeCounts = outcomeCounts;
  else {
    const columns = [
      ...words.map((_, index) => `word${index}`),
      buildGroupIndexSql("row_index", segments, indexByGroup),
    ];
    for await (const batch of backend.batches(`SELECT ${columns}, count(*) FROM ${result.name} GROUP BY ALL`))
      for (const row of batch) countOutcomes(table, row, Number(row.at(-1)), { ...getCounts(row.at(-2)), rowCount: 0 });
  }
  for (const ruleId of blockedSubjects.listRuleIds()) {
    for (const [subject, row] of await blockedSubjects.findRows(ruleId))
      findSegment(row)
        .group.counts.blockedSubjects.getOrInsertComputed(ruleId, () => [])
        .push(subject);
  }
  if (!job.measuresVolume) return;
  const groupIndex = buildGroupIndexSql(ROW, segments, indexByGroup);
  const volumeSql = view.frame.select([groupIndex, ...buildVolumeColumns(view)], { groupBy: ["1"] });
  for (const [index, ...counts] of await fetchAllRows(backend, scans.restrictQuery(volumeSql, files)))
    getCounts(index).volumeCounts = counts.map(Number);
}
