// Detects a CSV file's delimiter, header and first data row from a sample of its start.
import { parse } from "csv-parse/sync";
import type { FoundColumn, ReadSpec } from "../../model/table.ts";
import { listPositionalColumns, matchHeader } from "../columns.ts";
import { assertOnlyTitlesAbove, chooseHeader, type HeaderChoice } from "../header.ts";
import { trimTrailingBlanks } from "../header-shape.ts";
import { HEADER_SEARCH_RECORDS } from "../limits.ts";
import { isBlank } from "../text.ts";
import { getParserOptions } from "./records.ts";

export interface CsvLayout {
  delimiter: string;
  header: string[];
  columns: FoundColumn[];
  /** The length of the content before the first row, in records and in UTF-8 bytes. */
  skipLines: number;
  skipBytes: number;
  /** A row has from `minCells` to `maxCells`. They differ when the header ends in unnamed cells. */
  minCells: number;
  maxCells: number;
  /** The cell count of the sampled rows, if they all end in the same number of extra delimiters. */
  paddedCells: number | undefined;
  firstRowCells: number | undefined;
  /** In the header and the first row, a space follows every delimiter. */
  isSpaced: boolean;
  /** In a file of one column, a blank line is how PostgreSQL and other programs write a missing value. */
  isBlankLineRow: boolean;
}

interface DelimiterCandidate {
  layout: CsvLayout;
  /** The scores that rank this candidate against the others, most significant first. */
  scores: number[];
  header?: { records: string[][]; choice: HeaderChoice };
}

interface Sample {
  delimiter: string;
  records: string[][];
  /** The byte at which each record ends. */
  ends: number[];
}

const DELIMITERS = [",", ";", "\t", "|"];
const isFilled = (cells: string[]) => !cells.every(isBlank);
const isSpaced = (cells: string[]) => cells.slice(1).every((cell) => cell === "" || cell.startsWith(" "));

function parseSample(start: Buffer, delimiter: string): Sample {
  const records: string[][] = [];
  const ends: number[] = [];
  try {
    parse(start, {
      ...getParserOptions(delimiter),
      to: HEADER_SEARCH_RECORDS,
      on_record: (cells: string[], { bytes }) => {
        records.push(cells);
        ends.push(bytes);
        return cells;
      },
    });
  } catch {
    // An unclosed quote ends the sample. If it is also unclosed with the chosen delimiter, reading the rows throws.
  }
  return { delimiter, records, ends };
}

function tryDelimiter({ delimiter, records, ends }: Sample, spec: ReadSpec): DelimiterCandidate {
  const choice = spec.header === false ? undefined : chooseHeader(records, spec);
  const rawHeader = choice?.names;
  const header = rawHeader ? trimTrailingBlanks(rawHeader) : [];
  const maxCells = rawHeader?.length ?? spec.columns.length;
  const minCells = rawHeader ? header.length : maxCells;
  const skipLines = choice ? choice.index + 1 : 0;
  const rows = records.slice(skipLines).filter(isFilled);
  const firstRowCells = rows[0]?.length;
  const isPadded = rows.every((cells) => cells.length === firstRowCells && !isFilled(cells.slice(maxCells)));
  const validRows = rows.filter((cells) => isPadded || (cells.length >= minCells && cells.length <= maxCells));
  const layout = {
    delimiter,
    header,
    columns: rawHeader ? matchHeader(spec.pastHeader ? rawHeader : header, spec) : listPositionalColumns(spec),
    skipLines,
    skipBytes: ends[skipLines - 1] ?? 0,
    minCells,
    maxCells,
    paddedCells: isPadded && (firstRowCells ?? 0) > maxCells ? firstRowCells : undefined,
    firstRowCells,
    isSpaced: header.length > 1 && [header, rows[0] ?? []].every(isSpaced),
    isBlankLineRow: maxCells === 1 && rows.length > 0 && !spec.skipBlankLines,
  };
  const validShare = rows.length === 0 ? 1 : validRows.filter((cells) => cells.length >= minCells).length / rows.length;
  // Where both fit, as in `nut;4,5`, the comma is the likelier to be part of a value.
  if (!choice)
    return { layout, scores: [0, 0, validShare, validShare === 1 && maxCells > 1 && delimiter !== "," ? 1 : 0] };
  return {
    layout,
    header: { records, choice },
    scores: [
      choice.matchCount,
      maxCells > 1 && (validShare > 0.5 || choice.index === 0) ? 1 : 0,
      validShare,
      -choice.index,
      maxCells,
    ],
  };
}

/** `start` is the beginning of the text, as UTF-8. */
export function findLayout(start: Buffer, spec: ReadSpec): CsvLayout {
  let best = tryDelimiter(parseSample(start, spec.delimiter ?? ","), spec);
  for (const delimiter of spec.delimiter === undefined ? DELIMITERS.slice(1) : []) {
    const [matchCount = 0, , validShare] = best.scores;
    if (matchCount > 1 && matchCount === spec.columns.length && validShare === 1) break;
    const candidate = tryDelimiter(parseSample(start, delimiter), spec);
    const scoreDifference = candidate.scores
      .map((score, index) => score - (best.scores[index] ?? 0))
      .find((difference) => difference !== 0);
    if ((scoreDifference ?? 0) > 0) best = candidate;
  }
  if (best.header) assertOnlyTitlesAbove(best.header.records, best.header.choice, (index) => index + 1);
  if (spec.delimiter !== undefined || !best.layout.isSpaced) return best.layout;
  return tryDelimiter(parseSample(start, `${best.layout.delimiter} `), spec).layout;
}
