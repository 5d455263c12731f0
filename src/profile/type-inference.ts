// Infers each column's type and format by parsing its sample with the same SQL that parses a run's cells.

import { cellColumn } from "../engine/compile/sql/frame.ts";
import { buildIfSql } from "../engine/compile/sql/sql-builder.ts";
import type { CellParseOptions } from "../rules/plan.ts";
import { BOOLEAN, createExactType, DATE, DEFAULT_SCALE, FLOAT, INTEGER, TIMESTAMP } from "../rules/value-type.ts";
import { buildIsTypedSql, type ParseSettings, type ProfiledTable } from "./profiled-table.ts";
import { type ColumnSample, listMissingWords, SAMPLE } from "./sample.ts";

/** The share of a column's cells that must fit a type or a named format. */
export const MIN_MATCH_SHARE = 0.9;

/** Digits with a leading zero, or 19 or more digits, are treated as an identifier and not as a number. */
const CODE = "\\s*(?:0\\d+|\\d{19,})\\s*";
/** A number with a currency sign, or followed by a unit or a remark, as in `$12`, `5%` and `7.5 kg`. */
const ANNOTATED_NUMBER = "\\s*(?:\\p{Sc} ?-?\\d[\\d.,]*|-?\\d[\\d.,]*(?:(?:[%/°]|\\p{Sc}| +\\S).*|\\pL{2,}\\.?))\\s*";
/** The share of plain numbers that makes a column numeric, if annotated numbers make up the rest of `MIN_MATCH_SHARE`. */
const MIN_PLAIN_NUMBER_SHARE = 0.5;
/** Parsing dates is slow, so it is tried only on values that match this pattern. */
const TIME_LIKE = "\\s*(?:(?:19|20)\\d{6}(?:T.*)?|.*\\d.*[-/. ].*[-/. ].*|.*[-/. ].*[-/. ].*\\d.*)\\s*";

const DAY_FORMATS = [
  ...["%-m/%-d/%Y", "%-d/%-m/%Y", "%-d.%-m.%Y", "%-m-%-d-%Y", "%-d-%-m-%Y"],
  ...["%-m/%-d/%y", "%-d/%-m/%y", "%-d.%-m.%y", "%-d-%b-%y"],
];
/** A date with no format may have any of these spellings. */
const UNAMBIGUOUS_DAY_FORMATS = [
  "%Y-%m-%d",
  "%Y/%-m/%-d",
  "%Y%m%d",
  "%-d %B %Y",
  "%-d %b %Y",
  "%B %-d, %Y",
  "%b %-d, %Y",
];
const MIN_DOMINANT_FORMAT_SHARE = 2 / 3;
const CLOCK_FORMATS = ["%-H:%M", "%-H:%M:%S", "%-I:%M %p", "%-I:%M:%S %p"];
const OTHER_SEPARATORS = [
  { decimal: ".", thousands: "," },
  { decimal: ",", thousands: null },
  { decimal: ",", thousands: "." },
  { decimal: ",", thousands: " " },
];

export interface Guess {
  reading: ParseSettings;
  doubt: string | null;
}

interface Trial {
  reading: ParseSettings;
  /** For each column, the number of sampled cells that parse. */
  matchCounts: number[];
}

/** Returns the number of sampled cells that pass, indexed by test and then by column. */
export async function countSampleMatches(
  sheet: ProfiledTable,
  width: number,
  buildTests: (frame: ReturnType<ProfiledTable["createFrame"]>) => string[],
  condition = "true",
): Promise<number[][]> {
  const frame = sheet.createFrame(`(SELECT * FROM ${SAMPLE} WHERE NOT is_placeholder AND ${condition})`);
  const tests = buildTests(frame);
  const counts = tests.map(() => new Array<number>(width).fill(0));
  const sums = tests.map((test) => `sum(${buildIfSql(test, "weight")})`);
  for (const [columnIndex, ...totals] of await sheet.queryRows(
    frame.select(["place", ...sums], { groupBy: ["place"] }),
  )) {
    for (const [index, total] of totals.entries())
      (counts[index] as number[])[Number(columnIndex)] = Number(total ?? 0);
  }
  return counts;
}

async function tryReadings(
  sheet: ProfiledTable,
  width: number,
  readings: ParseSettings[],
  condition?: string,
): Promise<Trial[]> {
  const counts = await countSampleMatches(
    sheet,
    width,
    (frame) => readings.map((reading) => `${sheet.parseCell(frame, 0, reading).value} IS NOT NULL`),
    condition,
  );
  return readings.map((reading, index) => ({ reading, matchCounts: counts[index] as number[] }));
}

function listTimeReadings({ asText }: ProfiledTable): ParseSettings[] {
  const withClocks = DAY_FORMATS.flatMap((day) => CLOCK_FORMATS.map((clock) => `${day} ${clock}`));
  return [
    ...[null, ...DAY_FORMATS].map((format) => ({ ...asText, type: DATE, format })),
    ...[null, ...withClocks].map((format) => ({ ...asText, type: TIMESTAMP, format })),
  ];
}

/** Returns the first trial that parses the most cells, and any trial that ties with it using another format. */
function chooseBestTrial(
  trials: Trial[],
  column: number,
  minMatchCount: number,
): { best: Trial; rival?: Trial | undefined } | undefined {
  const maxScore = Math.max(...trials.map(({ matchCounts }) => matchCounts[column] ?? 0));
  const [best, ...rest] = trials.filter(({ matchCounts }) => matchCounts[column] === maxScore);
  if (!best || maxScore === 0 || maxScore < minMatchCount) return undefined;
  return { best, rival: rest.find(({ reading }) => reading.format && best.reading.format) };
}

/** Returns the one spelling that most dates of a column have, if others deviate from it. */
function findDominantDateTrial(best: Trial, formatTrials: Trial[], column: number): Trial | undefined {
  if (best.reading.type.name !== "date" || best.reading.format !== null) return undefined;
  const dateCount = best.matchCounts[column] ?? 0;
  const dominant = chooseBestTrial(formatTrials, column, MIN_DOMINANT_FORMAT_SHARE * dateCount)?.best;
  return dominant && (dominant.matchCounts[column] ?? 0) < dateCount ? dominant : undefined;
}

/** Separators are set for a whole input, so they are those under which the most cells are numbers. */
async function chooseSeparators(
  sheet: ProfiledTable,
  samples: ColumnSample[],
): Promise<{ parseOptions: CellParseOptions; doubted: number[] }> {
  const { parseOptions } = sheet.asText;
  if (parseOptions.decimal !== "." || parseOptions.thousands !== null) return { parseOptions, doubted: [] };
  const readings = [parseOptions, ...OTHER_SEPARATORS].map((separators) => ({
    ...sheet.asText,
    type: FLOAT,
    parseOptions: { ...parseOptions, ...separators },
  }));
  const trials = await tryReadings(sheet, samples.length, readings, `${cellColumn(0)} NOT GLOB '*[a-df-z]*'`);
  const getScore = ({ matchCounts }: Trial): number =>
    matchCounts.reduce(
      (sum, matchCount, column) =>
        sum + (matchCount >= MIN_MATCH_SHARE * (samples[column]?.size ?? 0) ? matchCount : 0),
      0,
    );
  const maxScore = Math.max(...trials.map(getScore));
  const [best, ...rest] = trials.filter((trial) => getScore(trial) === maxScore) as [Trial, ...Trial[]];
  const rival = rest.find(({ reading }) => reading.parseOptions.decimal !== best.reading.parseOptions.decimal);
  if (!rival) return { parseOptions: best.reading.parseOptions, doubted: [] };
  const [separatorCounts = []] = await countSampleMatches(sheet, samples.length, () => [
    `${cellColumn(0)} GLOB '*[0-9][.,][0-9]*' AND NOT ${buildIsTypedSql(0)}`,
  ]);
  const doubted = [...samples.keys()].filter((column) => separatorCounts[column] && rival.matchCounts[column]);
  return { parseOptions: best.reading.parseOptions, doubted };
}

const describeSeparatorDoubt = ({ decimal, thousands }: CellParseOptions): string =>
  thousands === null
    ? `"${decimal}" is taken to be the decimal mark, but it could separate thousands. If it does, set input.thousands and input.decimal.`
    : `"${thousands}" is taken to separate thousands, but it could be the decimal mark.`;

export async function guessReadings(sheet: ProfiledTable, samples: ColumnSample[]): Promise<Guess[]> {
  const { sql, asText } = sheet;
  const [raw, width] = [cellColumn(0), samples.length];
  const { parseOptions, doubted } = await chooseSeparators(sheet, samples);
  const types = [INTEGER, createExactType(DEFAULT_SCALE), FLOAT, BOOLEAN];
  const plain = await tryReadings(
    sheet,
    width,
    types.map((type) => ({ ...asText, parseOptions, type })),
  );
  const isTimeLike = `length(${raw}) < 50 AND ${sql.matches(raw, TIME_LIKE)}`;
  const [codes = [], timeLike = [], annotated = []] = await countSampleMatches(sheet, width, () => [
    sql.matches(raw, CODE),
    isTimeLike,
    `${sql.matches(raw, ANNOTATED_NUMBER)} AND NOT ${sql.matches(raw, "[\\d\\s.,-]*,[\\d\\s.,]*")}`,
  ]);
  const mayBeTimes = [...samples.keys()].filter(
    (index) => (timeLike[index] ?? 0) >= MIN_MATCH_SHARE * (samples[index]?.size || 1),
  );
  const tryTimes = async (readings: ParseSettings[]): Promise<Trial[]> =>
    mayBeTimes.length > 0 ? tryReadings(sheet, width, readings, `place IN (${mayBeTimes})`) : [];
  const times = await tryTimes(listTimeReadings(sheet));
  const formatTrials = await tryTimes(UNAMBIGUOUS_DAY_FORMATS.map((format) => ({ ...asText, type: DATE, format })));

  return samples.map((sample, column): Guess => {
    const minMatchCount = MIN_MATCH_SHARE * sample.size;
    const minNumberCount = Math.max(MIN_PLAIN_NUMBER_SHARE * sample.size, minMatchCount - (annotated[column] ?? 0));
    const plainTrials = codes[column] ? [] : plain;
    const chosen =
      chooseBestTrial([...times, ...plainTrials], column, minMatchCount) ??
      chooseBestTrial(plainTrials, column, minNumberCount);
    if (!chosen) return { reading: { ...asText, parseOptions }, doubt: null };
    const doubt = chosen.rival
      ? `The format could as well be ${chosen.rival.reading.format}: no value tells the day from the month.`
      : doubted.includes(column)
        ? describeSeparatorDoubt(parseOptions)
        : null;
    const { reading } = findDominantDateTrial(chosen.best, formatTrials, column) ?? chosen.best;
    return { reading: { ...reading, parseOptions, missing: listMissingWords(sample) }, doubt };
  });
}
