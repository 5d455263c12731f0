// Reads a sample of each rule's failing and passing rows, with one query for a table.

import type { SampleRow } from "../../../anomalies/causes/search.ts";
import { hasSensitiveColumns } from "../../../rules/sensitivity.ts";
import { findRowRange, type QueryBackend, type RowRange } from "../../backends/query-backend.ts";
import { FAILED, PASSED } from "../../compile/outcome-builder.ts";
import { PARENT, ROW } from "../../compile/sql/frame.ts";
import { buildOrSql } from "../../compile/sql/sql-builder.ts";
import { buildShareableQuery, type Query, type RuleProgram } from "../../compile/table-program.ts";
import { CELL_SEPARATOR, SAMPLED, type TableCandidates } from "./candidates.ts";
import { buildShortenedSql, createCellParser } from "./values.ts";

/** Knuth's multiplier spreads consecutive row numbers evenly, so a draw is repeatable. */
const ROW_DRAW_SQL = "CAST((row_index * 2654435761) & 4294967295 AS DOUBLE) / 4294967296";

export interface SampleRequest {
  program: RuleProgram;
  /** `sampled` limits the failing rows to the scan's sample, and `any` includes those that the scan did not retain. */
  failingRows: "retained" | "sampled" | "any";
  /** The probability that each eligible row is read. */
  failingRate: number;
  passingRate: number;
}

export interface FailingRow {
  cells: SampleRow;
  /** The number of the row, or of an item's record. It is 0 in Trino. */
  recordNumber: number;
  head: string;
  evidence: string;
}

export interface RuleSample {
  failing: FailingRow[];
  passing: SampleRow[];
}

export interface SampleSource {
  backend: QueryBackend;
  rowRanges: RowRange[];
  /** Whether each table's result is a relation in the backend. Without it, the query evaluates the rules again. */
  hasResult: boolean;
}

function locateOutcome({ table }: TableCandidates, program: RuleProgram): { word: number; shift: number } {
  const word = table.words.findIndex((members) => members.includes(program));
  return { word, shift: 2 * (table.words[word] as RuleProgram[]).indexOf(program) };
}

/** Selects `draw`, `record_number`, `scanned`, `complete`, `head`, `evidence` and the words. */
function buildSampleQuery(candidates: TableCandidates, requests: SampleRequest[], source: SampleSource): Query {
  const { table, scanned, complete } = candidates;
  const { view, wordValues, result } = table;
  const { dialect } = view.sql;
  const recordNumber = dialect.isDistributed ? "0" : view.table.role === "nested" ? PARENT : ROW;
  const cells = [`${recordNumber} AS record_number`, `${scanned.sql} AS scanned`, `${complete.sql} AS complete`];
  const [head, , evidence] = table.resultColumns.slice(-3) as [string, string, string];
  const words = wordValues.map((_, index) => `word${index}`);
  const outcomes = [head, evidence, ...table.resultColumns.slice(0, words.length)];
  // One text for every run lets small runs share a prepared query.
  if (source.backend.isInMemory) return buildShareableQuery(view, ["0 AS draw", ...cells, ...outcomes], "true");

  const isSampled = `scanned LIKE '${SAMPLED}%'`;
  const tests = requests.flatMap(({ program, failingRows, failingRate, passingRate }) => {
    const { word, shift } = locateOutcome(candidates, program);
    const buildTest = (outcome: number, rate: number): string =>
      `${dialect.bitAnd(`word${word}`, String(3 << shift))} = ${outcome << shift} AND draw < ${rate.toExponential()}`;
    return [
      `${buildTest(FAILED, failingRate)}${failingRows === "sampled" ? ` AND ${isSampled}` : ""}`,
      `${buildTest(PASSED, passingRate)} AND ${isSampled}`,
    ];
  });
  const where = requests.some(({ failingRows }) => failingRows === "any") ? undefined : `${scanned.sql} IS NOT NULL`;
  const rowIndex = dialect.isDistributed ? [] : [`${ROW} AS row_index`];
  // Filtering both sides first keeps the join small when most rows fail.
  const maxRate = Math.max(...requests.flatMap(({ failingRate, passingRate }) => [failingRate, passingRate]));
  const selectDrawn = (relation: string) =>
    `(SELECT * FROM ${relation} WHERE ${ROW_DRAW_SQL} < ${maxRate.toExponential()})`;
  const rows = source.hasResult
    ? `SELECT cells.*, head, evidence, ${words.map((word) => `coalesce(${word}, 0) AS ${word}`)}
      FROM ${selectDrawn(`(${view.frame.select([...rowIndex, ...cells], { where })})`)} cells
      LEFT JOIN ${selectDrawn(result.name)} USING (row_index)`
    : view.frame.select([...rowIndex, ...cells, ...outcomes], { where });
  const drawn = `SELECT *, ${dialect.isDistributed ? "random()" : ROW_DRAW_SQL} AS draw FROM (${rows}) candidates`;
  // Only the row's sensitive cells are read from its head.
  const selectedHead = hasSensitiveColumns(view.views.plan) ? "head" : "NULL";
  const texts = ["scanned", "complete"].map((text) => buildShortenedSql(view, text));
  const sql = `SELECT draw, record_number, ${texts}, ${selectedHead}, evidence, ${words} FROM (${drawn}) drawn
    WHERE ${buildOrSql(tests)}${dialect.isDistributed ? "" : " ORDER BY row_index"}`;
  return { sql, isShared: false };
}

/** A row has the cells of `complete`, then those of `scanned`, then its file. Returns a sample for each request. */
export async function readSamples(
  candidates: TableCandidates,
  requests: SampleRequest[],
  source: SampleSource,
): Promise<RuleSample[]> {
  const { view } = candidates.table;
  const textParsers = [candidates.complete, candidates.scanned].map(({ candidates: members }) =>
    members.map((candidate) => createCellParser(view, candidate)),
  );
  const parseCells = (texts: unknown[], recordNumber: number): SampleRow => {
    const cells: SampleRow = [];
    for (const [index, parsers] of textParsers.entries()) {
      const rawCells = (texts[index] as string | null)?.split(CELL_SEPARATOR);
      // A cell that contains the separator makes the others ambiguous.
      const isKnown = rawCells?.length === parsers.length + 1;
      for (const [position, parse] of parsers.entries())
        cells.push(isKnown ? parse(rawCells[position + 1] as string) : undefined);
    }
    cells.push(source.rowRanges.length > 1 ? findRowRange(source.rowRanges, recordNumber)?.file : undefined);
    return cells;
  };
  const targets = requests.map((request) => ({
    ...request,
    ...locateOutcome(candidates, request.program),
    sample: { failing: [], passing: [] } as RuleSample,
  }));
  const { sql, isShared } = buildSampleQuery(candidates, requests, source);
  for await (const batch of source.backend.batches(sql, isShared)) {
    for (const [drawValue, record, scanned, complete, head, evidence, ...words] of batch) {
      const [draw, recordNumber] = [Number(drawValue), Number(record)];
      const isSampled = (scanned as string | null)?.startsWith(SAMPLED);
      const cells = parseCells([complete, scanned], recordNumber);
      for (const { word, shift, failingRows, failingRate, passingRate, sample } of targets) {
        const outcome = (Number(words[word]) >> shift) & 3;
        if (outcome === PASSED && isSampled && draw < passingRate) sample.passing.push(cells);
        if (outcome === FAILED && (isSampled || failingRows !== "sampled") && draw < failingRate)
          sample.failing.push({ cells, recordNumber, head: head as string, evidence: evidence as string });
      }
    }
  }
  return targets.map(({ sample }) => sample);
}
