// Which columns of a profiled input a ruleset marks sensitive, or hold copies of their cells.

import { cellColumn } from "../engine/compile/sql/frame.ts";
import type { ProfileJob } from "../engine/profile-job.ts";
import { foldName } from "../lib/fold-name.ts";
import { MIN_CONTAINED_SECRET_LENGTH } from "../model/finding.ts";
import type { Table } from "../model/table.ts";
import { getLayout, isMarked } from "../rules/column-marks.ts";
import { LOADED, type ProfiledTable } from "./profiled-table.ts";

/** A short value equals unrelated cells by chance, so only a column that always equals it counts as its copy. */
function buildCopyTest(cell: string, secretCells: string[]): string {
  const tests = secretCells.flatMap((secret) => [
    `bool_or(length(trim(${secret})) >= ${MIN_CONTAINED_SECRET_LENGTH} AND contains(${cell}, trim(${secret})))`,
    `bool_and(trim(${cell}) = nullif(trim(${secret}), ''))`,
  ]);
  return [...tests, `bool_or(contains(${cell}, chr(10)) AND regexp_matches(${cell}, '[,;|\\t]'))`].join(" OR ");
}

/** Returns, for each of the table's columns, whether it is sensitive. */
export async function findMarkedColumns(
  sheet: ProfiledTable,
  job: ProfileJob,
  { columns, header }: Table,
): Promise<boolean[]> {
  const { read, data, marks = [] } = job;
  const layout = getLayout(read, data);
  const sensitiveNames = job.sensitive.map(foldName);
  const flags = columns.map(({ name, position }, index) => {
    const { at, path } = read.columns[index] ?? {};
    const names = [name, header[position ?? -1] ?? name, path ?? name].map(foldName);
    const range: [number, number] | null = at ?? (read.header === false ? [index + 1, 1] : null);
    return (
      names.some((one) => sensitiveNames.includes(one)) ||
      marks.some((mark) => isMarked({ names, range, layout }, mark))
    );
  });
  const secretCells = flags.flatMap((flag, index) => (flag ? cellColumn(index) : []));
  if (secretCells.length === 0) return flags;
  const tests = flags.map((flag, index) => (flag ? "true" : buildCopyTest(cellColumn(index), secretCells)));
  return (await sheet.queryRow(`SELECT ${tests.join(", ")} FROM ${LOADED} GROUP BY ()`)).map(Boolean);
}
