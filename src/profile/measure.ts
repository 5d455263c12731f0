// Computes the profile for a `ProfileJob`. It runs in a child process.

import { type QueryBackend, sumRowCounts } from "../engine/backends/query-backend.ts";
import { cellColumn } from "../engine/compile/sql/frame.ts";
import type { Profile, ProfileJob } from "../engine/profile-job.ts";
import { createTooLargeError } from "../formats/limits.ts";
import { AssayError } from "../lib/errors.ts";
import { foldName } from "../lib/fold-name.ts";
import type { Reader, ReadSpec, Table } from "../model/table.ts";
import type { Column } from "./batches.ts";
import { type MeasuredColumn, measureColumns } from "./column.ts";
import { findMarkedColumns } from "./marked-columns.ts";
import { guessFormats } from "./named-formats.ts";
import { LOADED, ProfiledTable, READABLE } from "./profiled-table.ts";
import { findRelations } from "./relations.ts";
import { listDraftRules } from "./rules.ts";
import { type ColumnSample, listMissingWords, takeSample } from "./sample.ts";
import { buildSecretTestSql } from "./secrets.ts";
import { type Guess, guessReadings } from "./type-inference.ts";

const MAX_PROFILED_COLUMNS = 1000;
const NO_HEADER_HINT = "If the input has no header, say so with header=false.";

async function readEveryColumn({ data, read }: ProfileJob, reader: Reader): Promise<Table> {
  const spec: ReadSpec = { ...read, everyColumn: true, nested: undefined };
  if (read.header !== false || read.columns.length > 0) return reader.read(data, spec, {});
  // The first record, read as a header, tells how many columns there are.
  const { header, parts } = await reader.read(data, { ...spec, header: true }, {});
  const length = parts[0]?.kind === "csv" ? parts[0].width : header.length;
  const columns = Array.from({ length }, (_, columnIndex) => ({ name: `column ${columnIndex + 1}`, aliases: [] }));
  return reader.read(data, { ...spec, columns }, {});
}

/** Column names are displayed, so this throws if the header could be a data row with sensitive values. */
async function assertNoSensitiveHeader(sheet: ProfiledTable, { read }: ProfileJob, { columns }: Table): Promise<void> {
  if (read.columns.length > 0 && columns.slice(0, read.columns.length).every(({ presence }) => presence === "absent")) {
    throw new AssayError("unreadable_input", "The input has none of the ruleset's columns.");
  }
  const names = `(VALUES ${columns.map(({ name }) => `(${sheet.sql.text(name)})`)}) header (${cellColumn(0)})`;
  const isSecret = `${buildSecretTestSql(sheet.sql, cellColumn(0))} OR ${sheet.sql.matches(cellColumn(0), "\\d{9}")}`;
  if ((await sheet.queryRows(`SELECT 1 FROM ${names} WHERE ${isSecret}`)).length > 0) {
    throw new AssayError("unreadable_input", `The header holds what looks like a sensitive number. ${NO_HEADER_HINT}`);
  }
}

async function guessColumns(sheet: ProfiledTable, job: ProfileJob, table: Table): Promise<Column[]> {
  const { columns, header } = table;
  const names = columns.map(({ name }) => name);
  const samples = await takeSample(sheet, names.length);
  const guesses = await guessReadings(sheet, samples);
  const formatIds = await guessFormats(sheet, names, samples, job.formats);
  const foldedHeader = header.map(foldName);
  const markedFlags = await findMarkedColumns(sheet, job, table);
  return columns.flatMap(({ name, presence }, index): Column[] => {
    if (presence === "absent" || presence === "unseen") return [];
    const [sample, guess, id] = [samples[index] as ColumnSample, guesses[index] as Guess, formatIds[index]];
    const isRequested = index < job.read.columns.length || job.read.header === false;
    const isNamedOnce = foldedHeader.filter((other) => other === foldName(name)).length === 1;
    const asText = { ...sheet.asText, parseOptions: guess.reading.parseOptions, missing: listMissingWords(sample) };
    return [
      {
        ...(id ? { reading: asText, doubt: null } : guess),
        index,
        name,
        named: isRequested ? presence === "present" : isNamedOnce,
        sample,
        format: id ? { ...job.formats[id], id } : undefined,
        isMarked: markedFlags[index] === true,
      },
    ];
  });
}

function buildNotes({ columns }: Table, measured: MeasuredColumn[]): string[] {
  const absent = columns
    .filter((_, columnIndex) => !measured.some(({ index }) => index === columnIndex))
    .map(({ name }) => name);
  const isHeaderLikeData = ({ name, profile }: MeasuredColumn): boolean =>
    profile.common.some(({ value }) => value === name) || (profile.type !== "text" && /^-?\d*\.\d+$/.test(name));
  return [
    ...(absent.length > 0 ? [`Of the ruleset's columns, the input lacks ${absent.join(", ")}.`] : []),
    ...(measured.some(isHeaderLikeData) ? [`The header looks like a row of data. ${NO_HEADER_HINT}`] : []),
  ];
}

export async function measureInput(
  job: ProfileJob,
  reader: Reader,
  backend: QueryBackend,
  memoryMegabytes: number,
): Promise<Profile> {
  const table = await readEveryColumn(job, reader);
  if (table.columns.length === 0) throw new AssayError("unreadable_input", "The input is empty.");
  if (table.columns.length > MAX_PROFILED_COLUMNS) {
    throw createTooLargeError("The input", MAX_PROFILED_COLUMNS, "columns", " That is the most for a profile.");
  }
  const sheet = new ProfiledTable(backend, job.parseOptions, job.read.format === "fixed");
  await assertNoSensitiveHeader(sheet, job, table);
  const rowCount = sumRowCounts(await backend.load(LOADED, table, { spec: job.read }));
  const readableRows = Number((await sheet.queryRow(`SELECT count(*) FROM ${LOADED} WHERE ${READABLE}`))[0]);

  const columns = await guessColumns(sheet, job, table);
  const measured = await measureColumns(sheet, columns, readableRows);
  const { determinants, ...relations } = await findRelations(sheet, measured, readableRows, memoryMegabytes);
  const { decimal, thousands } = measured[0]?.reading.parseOptions ?? job.parseOptions;
  return {
    rowCount,
    unreadableRows: rowCount - readableRows,
    decimal,
    thousands,
    columns: measured.map(({ profile }) => profile),
    ...relations,
    rules: listDraftRules(measured, relations, determinants, readableRows),
    notes: buildNotes(table, measured),
  };
}
