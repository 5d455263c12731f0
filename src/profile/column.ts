// Computes each column's statistics over every row.

import type { Row } from "../engine/backends/query-backend.ts";
import { buildCanonicalSql } from "../engine/compile/sql/cells.ts";
import { ROW } from "../engine/compile/sql/frame.ts";
import type { ColumnProfile } from "../engine/profile-job.ts";
import type { ColumnType } from "../rules/value-type.ts";
import { BATCH_INDEX, type Column, mapInBatches } from "./batches.ts";
import { MAX_VALUE_CHARACTERS } from "./domains.ts";
import type { ValueCount } from "./frequencies.ts";
import { buildFormatTestSql } from "./named-formats.ts";
import { type ProfiledTable, READABLE } from "./profiled-table.ts";
import { buildSecretTestSql, hasSensitiveName } from "./secrets.ts";
import { MIN_MATCH_SHARE } from "./type-inference.ts";
import { type CountedColumn, inferValueChecks, type ValueCheck } from "./value-checks.ts";

const MAX_COMMON = 12;
/** The number of most common values from which a domain is inferred. */
const MAX_DOMAIN_CANDIDATES = 1000;
const MAX_DISPLAY_CHARACTERS = 200;

export interface MeasuredColumn extends Column {
  profile: ColumnProfile;
  checks: ValueCheck[];
}

/** Whether a ruleset can refer to `column`. */
export const isDraftable = ({ named, name }: ColumnProfile): boolean => named && name !== "__proto__";

export const truncateValue = (text: string): string =>
  text.length > MAX_DISPLAY_CHARACTERS ? `${[...text.slice(0, MAX_DISPLAY_CHARACTERS)].slice(0, -1).join("")}…` : text;

function getSensitivityReason({ isMarked, name, format, sample }: Column, secretCount: number): string | null {
  if (isMarked) return "The ruleset marks it so.";
  if (format?.sensitive) return `It has the format ${format.id}.`;
  if (secretCount > 0) return "It holds what looks like a Social Security, card or bank account number.";
  if (hasSensitiveName(name)) return "Its name suggests it.";
  const [commonShape] = sample.shapes;
  const hasNineDigits = commonShape?.shape === "999999999" && commonShape.share >= MIN_MATCH_SHARE / 2;
  return hasNineDigits ? "Numbers of nine digits may be Social Security or account numbers." : null;
}

function buildColumnProfile(
  column: Column,
  rowCount: number,
  statistics: Row,
  commonValues: ValueCount[],
): ColumnProfile {
  const { reading, format, sample } = column;
  const { type } = reading;
  const [, min = null, max, ...counts] = statistics;
  const [distinct = 0, filled = 0, misfits = 0, secretCount = 0, shortest = 0, longest = 0] = counts.map(Number);
  const sensitive = getSensitivityReason(column, secretCount);
  const common = sensitive ? [] : commonValues.slice(0, MAX_COMMON);
  return {
    name: column.name,
    type: type.name as ColumnType,
    format: reading.format,
    namedFormat: format?.id ?? null,
    sensitive,
    missing: rowCount - filled,
    missingShare: rowCount && (rowCount - filled) / rowCount,
    missingWords: reading.missing,
    misfits,
    distinct,
    range: sensitive || min === null ? null : { min: truncateValue(String(min)), max: truncateValue(String(max)) },
    length: sensitive || distinct === 0 ? null : { min: shortest, max: longest },
    common: common.map(({ value, count }) => ({ value: truncateValue(value), count })),
    shapes: sensitive ? [] : sample.shapes,
    sampled: !sample.isWhole,
    doubt: column.doubt,
    named: column.named,
  };
}

export function measureColumns(sheet: ProfiledTable, columns: Column[], rowCount: number): Promise<MeasuredColumn[]> {
  const { sql, backend } = sheet;
  const queryByColumn = async (query: string) => Map.groupBy(await sheet.queryRows(query), ([index]) => Number(index));
  return mapInBatches(columns, rowCount, async (batch, relation) => {
    const [{ reading, format }] = batch;
    const { type } = reading;
    const frame = sheet.createFrame(relation);
    const cell = sheet.parseCell(frame, 0, reading);
    const canonicalValue = frame.define(buildCanonicalSql(sql, cell, type));
    const aggregates = [`min(${cell.text}) AS written`, `min(${cell.value}) AS held`, "count(*) AS weight"];
    const values = frame.select([BATCH_INDEX, ...aggregates, `min(${ROW}) AS earliest`], {
      where: `${READABLE} AND ${canonicalValue} IS NOT NULL`,
      groupBy: [BATCH_INDEX, canonicalValue],
    });
    await backend.materialize("tally", values);

    const isInvalid = format ? `NOT ${buildFormatTestSql(sql, "written", format)}` : "held IS NULL";
    const statistics = await queryByColumn(
      `SELECT ${BATCH_INDEX}, ${sql.asText("min(held)", type)}, ${sql.asText("max(held)", type)}, count(*), sum(weight),
        sum(weight) FILTER (${isInvalid}), count_if(${buildSecretTestSql(sql, "written")}), min(length(written)), max(length(written))
      FROM tally GROUP BY ${BATCH_INDEX}`,
    );
    const commonCount = type.name === "text" ? MAX_DOMAIN_CANDIDATES : MAX_COMMON;
    const commonRows = await queryByColumn(
      `SELECT ${BATCH_INDEX}, unnest(min_by({written: left(written, ${MAX_VALUE_CHARACTERS + 1}), weight: weight}, (-weight, earliest), ${commonCount}), recursive := true)
      FROM tally GROUP BY ${BATCH_INDEX}`,
    );
    const counted = batch.map((column, index): CountedColumn => {
      const common = (commonRows.get(index) ?? []).map(([, value, count]) => ({
        value: String(value),
        count: Number(count),
      }));
      const profile = buildColumnProfile(column, rowCount, statistics.get(index)?.[0] ?? [], common);
      return { column, profile, common, filledCount: rowCount - profile.missing };
    });
    const checks = await inferValueChecks(sheet, counted, "tally");
    await sheet.queryRows("DROP TABLE tally");
    return counted.map(({ column, profile }, index) => ({ ...column, profile, checks: checks[index] ?? [] }));
  });
}
