// Keys, near-keys and dependencies. Values are compared as the draft ruleset would compare them.

import { toNullableText } from "../engine/backends/query-backend.ts";
import { buildCanonicalSql } from "../engine/compile/sql/cells.ts";
import { cellColumn, ROW } from "../engine/compile/sql/frame.ts";
import type { Limit, NearKey, Relations } from "../engine/profile-job.ts";
import { MASK } from "../model/finding.ts";
import { BATCH_INDEX, mapInBatches } from "./batches.ts";
import { isDraftable, type MeasuredColumn, truncateValue } from "./column.ts";
import { type FoundDependency, findDependencies } from "./dependencies.ts";
import { chooseDeterminants } from "./determinants.ts";
import { type Codes, Grouper, getGroup } from "./groups.ts";
import { findKeys, findNearKeys, MAX_KEYS } from "./keys.ts";
import { LOADED, type ProfiledTable, READABLE } from "./profiled-table.ts";

/** A cell takes eight bytes while it is searched, so this many take a quarter of the run's memory. */
const CELLS_PER_MEGABYTE = 32_768;
const BASE_STEPS = 100_000_000;
const STEPS_PER_CELL = 10;
/** The step limit is reached first, except on a slow or overloaded machine. */
const KEY_SEARCH_SECONDS = 10;
const MAX_CONFIRMED_KEYS = 20;
const MAX_NEAR_KEYS = 10;
const MAX_DEPENDENCIES = 200;
const MAX_DUPLICATES = 5;
const MAX_LISTED_ROWS = 10;

/** A dependency that the draft proposes, by its column names. */
export interface Determinant extends Pick<FoundDependency, "checked" | "exceptions" | "fillable"> {
  from: string;
  to: string;
}

/** The dictionary-encoded rows that are searched, and their row numbers in the input. */
interface EncodedRows {
  sheet: ProfiledTable;
  columns: MeasuredColumn[];
  grouper: Grouper;
  /** The grouper's columns, with code 0 also for the cells that are not of their type. */
  validCodes: Codes[];
  rowNumbers: Int32Array;
}

const pickColumns = (columns: MeasuredColumn[], columnIndexes: number[]): MeasuredColumn[] =>
  columnIndexes.flatMap((columnIndex) => columns[columnIndex] ?? []);
const getNames = (columns: MeasuredColumn[]): string[] => columns.map(({ name }) => name);
const compareColumnSets = (a: number[], b: number[]): number =>
  a.length - b.length || (a.map((columnIndex, offset) => columnIndex - (b[offset] as number)).find(Boolean) ?? 0);

async function encodeRows(sheet: ProfiledTable, columns: MeasuredColumn[], rowCount: number): Promise<EncodedRows> {
  const read = async (sql: string, columnCount = 1): Promise<Codes> => {
    const codes = new Int32Array(rowCount * columnCount);
    let offset = 0;
    for await (const batch of sheet.backend.batches(sql)) for (const [code] of batch) codes[offset++] = code as number;
    return codes;
  };
  const rowNumbers = await read(
    `SELECT ${ROW}::INTEGER FROM ${LOADED} WHERE ${READABLE} ORDER BY ${ROW} LIMIT ${rowCount}`,
  );
  const coded = await mapInBatches(columns, rowCount, async (batch, relation) => {
    const [{ reading }] = batch;
    const frame = sheet.createFrame(relation);
    const cell = sheet.parseCell(frame, 0, reading);
    const canonicalValue = buildCanonicalSql(sheet.sql, cell, reading.type);
    const values = frame.select(
      [BATCH_INDEX, ROW, `${canonicalValue} AS known`, `${cell.value} IS NULL AS is_skipped`],
      {
        where: `${READABLE} AND ${ROW} <= ${rowNumbers.at(-1)}`,
      },
    );
    const codes = `SELECT *, (row_number() OVER (${batch.length > 1 ? `PARTITION BY ${BATCH_INDEX}` : ""}))::INTEGER AS code
      FROM (SELECT DISTINCT ${BATCH_INDEX}, known FROM cells)`;
    const batchCodes = await read(
      `WITH cells AS MATERIALIZED (${values})
      SELECT coalesce(if(is_skipped, -code, code), 0) FROM cells LEFT JOIN (${codes}) USING (${BATCH_INDEX}, known) ORDER BY ${BATCH_INDEX}, ${ROW}`,
      batch.length,
    );
    return batch.map((_, index) => batchCodes.subarray(index * rowCount, (index + 1) * rowCount));
  });
  // A cell that is not of its type has a negative code so far. It is a value in a key, but dependencies skip it.
  const validCodes = coded.map((codes) => {
    if (!codes.some((code) => code < 0)) return codes;
    const valid = codes.map((code) => Math.max(0, code));
    for (let row = 0; row < rowCount; row++) codes[row] = Math.abs(codes[row] as number);
    return valid;
  });
  return { sheet, columns, grouper: new Grouper(coded, rowCount), validCodes, rowNumbers };
}

async function isUniqueInAllRows(sheet: ProfiledTable, columns: MeasuredColumn[]): Promise<boolean> {
  const frame = sheet.createFrame();
  const groupBy = columns.map(({ index, reading }) =>
    buildCanonicalSql(sheet.sql, sheet.parseCell(frame, index, reading), reading.type),
  );
  const repeats = await sheet.queryRows(
    `${frame.select(["1"], { where: READABLE, groupBy, having: "count(*) > 1" })} LIMIT 1`,
  );
  return repeats.length === 0;
}

async function describeNearKey(encoded: EncodedRows, columnIndexes: number[], surplusRows: number): Promise<NearKey> {
  const { sheet, grouper, rowNumbers } = encoded;
  const columns = pickColumns(encoded.columns, columnIndexes);
  const groups = grouper.groupBy(columnIndexes);
  const largest = Array.from(groups.ends, (_, offset) => getGroup(groups, offset))
    .sort((a, b) => b.length - a.length || (a[0] as number) - (b[0] as number))
    .slice(0, MAX_DUPLICATES);
  const firstRows = await sheet.queryRows(
    `SELECT ${ROW}, ${columns.map(({ index }) => cellColumn(index))} FROM ${LOADED}
    WHERE ${ROW} IN (${largest.map(([first = 0]) => rowNumbers[first])})`,
  );
  const duplicates = largest.map((group) => {
    const rows = [...group.subarray(0, MAX_LISTED_ROWS)].map((row) => rowNumbers[row] as number);
    const [, ...cells] = firstRows.find(([row]) => Number(row) === rows[0]) ?? [];
    const values = columns.map(({ name, profile }, offset) => {
      const text = toNullableText(cells[offset]);
      return [name, text && (profile.sensitive ? MASK : truncateValue(text))];
    });
    return { values: Object.fromEntries(values), count: group.length, rows };
  });
  return { columns: getNames(columns), surplusRows, duplicates };
}

export async function findRelations(
  sheet: ProfiledTable,
  all: MeasuredColumn[],
  rowCount: number,
  memoryMegabytes: number,
): Promise<Relations & { determinants: Determinant[] }> {
  const countValues = ({ profile }: MeasuredColumn): number => profile.distinct + Math.min(1, profile.missing);
  // A column that is unique is in no other minimal key, and one that never varies is in none.
  const keys = all.filter((column) => rowCount > 0 && countValues(column) === rowCount).map((column) => [column]);
  const columns = all.filter((column) => countValues(column) > 1 && countValues(column) < rowCount);
  if (columns.length === 0)
    return { keys: keys.map(getNames), nearKeys: [], dependencies: [], limits: [], determinants: [] };

  const searchedRows = Math.min(rowCount, Math.floor((memoryMegabytes * CELLS_PER_MEGABYTE) / (columns.length + 3)));
  const encoded = await encodeRows(sheet, columns, searchedRows);
  const { grouper, rowNumbers } = encoded;
  const steps = BASE_STEPS + STEPS_PER_CELL * searchedRows * columns.length;
  const limits: Limit[] = [];
  const addLimit = (search: Limit["search"], message: string): number => limits.push({ search, message });

  const { found, stoppedAt, isTimedOut } = findKeys(grouper, steps, KEY_SEARCH_SECONDS * 1000);
  const candidates = found.sort(compareColumnSets).map((columnIndexes) => pickColumns(columns, columnIndexes));
  if (searchedRows === rowCount) keys.push(...candidates);
  else {
    // A key that is minimal for a subset of the rows, and unique in all rows, is minimal for all rows.
    for (const key of candidates.slice(0, MAX_CONFIRMED_KEYS)) if (await isUniqueInAllRows(sheet, key)) keys.push(key);
    const memoryMessage = `Only the first ${searchedRows} rows fit in memory to be searched.`;
    addLimit("keys", `${memoryMessage} Each key listed holds for all rows, but there may be more of several columns.`);
    for (const search of ["nearKeys", "dependencies"] as const)
      addLimit(search, `${memoryMessage} The figures are of those.`);
  }
  if (stoppedAt) {
    const limit = isTimedOut
      ? `${KEY_SEARCH_SECONDS} seconds`
      : found.length === MAX_KEYS
        ? `${MAX_KEYS} keys`
        : "work";
    addLimit(
      "keys",
      `The search reached its limit of ${limit}. There may be more keys of ${Math.max(2, stoppedAt)} or more columns.`,
    );
  }

  const near = findNearKeys(grouper, steps, MAX_NEAR_KEYS);
  near.found.sort((a, b) => a.columns.length - b.columns.length || a.surplus - b.surplus);
  if (near.stoppedAt)
    addLimit("nearKeys", `The search reached its limit of work at sets of ${near.stoppedAt} columns.`);
  if (near.found.length > MAX_NEAR_KEYS) addLimit("nearKeys", `Only the best ${MAX_NEAR_KEYS} are listed.`);
  const nearKeys: NearKey[] = [];
  for (const { columns: columnIndexes, surplus } of near.found.slice(0, MAX_NEAR_KEYS))
    nearKeys.push(await describeNearKey(encoded, columnIndexes, surplus));

  const dependencySearch = findDependencies(grouper, encoded.validCodes, steps);
  const nearDependencies = dependencySearch.found.filter(({ isWeak }) => !isWeak);
  const getColumn = (index: number): MeasuredColumn => columns[index] as MeasuredColumn;
  if (dependencySearch.stoppedAt)
    addLimit("dependencies", "The search reached its limit of work before it had tried every pair of columns.");
  if (nearDependencies.length > MAX_DEPENDENCIES)
    addLimit("dependencies", `Only the best ${MAX_DEPENDENCIES} of ${nearDependencies.length} are listed.`);
  const dependencies = nearDependencies
    .sort((a, b) => a.exceptions - b.exceptions)
    .slice(0, MAX_DEPENDENCIES)
    .map(({ from, to, exceptions, rows }) => ({
      from: getColumn(from).name,
      to: getColumn(to).name,
      exceptions,
      rows: rows.map((row) => rowNumbers[row] as number),
    }));
  const draftable = dependencySearch.found.filter(({ from, to }) =>
    [from, to].every((index) => isDraftable(getColumn(index).profile)),
  );
  const determinants = chooseDeterminants(draftable).map((dependency) => ({
    ...dependency,
    from: getColumn(dependency.from).name,
    to: getColumn(dependency.to).name,
  }));
  return { keys: keys.map(getNames), nearKeys, dependencies, limits, determinants };
}
