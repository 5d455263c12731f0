// Detects which of the library's named formats each column has.

import { buildAndSql, filterTruthy, type SqlBuilder } from "../engine/compile/sql/sql-builder.ts";
import type { FormatSource } from "../rules/schema.ts";
import { BOOLEAN } from "../rules/value-type.ts";
import type { ProfiledTable } from "./profiled-table.ts";
import type { ColumnSample } from "./sample.ts";
import { splitNameWords } from "./secrets.ts";
import { countSampleMatches, MIN_MATCH_SHARE } from "./type-inference.ts";

/** Values are unlikely to match these formats by chance. */
const UNAMBIGUOUS_FORMATS = ["email", "url", "uuid", "iban", "payment-card", "ca-postal-code"];
/** Any five digits match us-zip, so the column name must match a hint or, without one, contain the format id. */
const NAME_HINTS: Record<string, RegExp> = {
  "us-ssn": /\bssn|social sec/,
  "us-zip": /zip|post/,
  "us-state": /state|region|\bst\b/,
  "ca-province": /prov|state|region/,
  country: /country|cntry|nation/,
  "country-alpha-3": /country|cntry|nation/,
  currency: /curr|ccy/,
  luhn: /card|account|imei/,
};

function matchesNameHint(id: string, name: string): boolean {
  const words = splitNameWords(name);
  return Object.hasOwn(NAME_HINTS, id) ? (NAME_HINTS[id] as RegExp).test(words) : words.includes(splitNameWords(id));
}

export function buildFormatTestSql(sql: SqlBuilder, text: string, { pattern, values, check }: FormatSource): string {
  return buildAndSql(
    filterTruthy([
      pattern && sql.matches(text, pattern),
      values && sql.dialect.buildMembership(text, values),
      check && sql.call(`${check}_valid`, [text], BOOLEAN),
    ]),
  );
}

export async function guessFormats(
  sheet: ProfiledTable,
  names: string[],
  samples: ColumnSample[],
  formats: Record<string, FormatSource>,
): Promise<(string | null)[]> {
  const candidates = Object.entries(formats)
    .filter(
      ([id, { template }]) =>
        !template && (UNAMBIGUOUS_FORMATS.includes(id) || names.some((name) => matchesNameHint(id, name))),
    )
    .sort(([a], [b]) => Number(UNAMBIGUOUS_FORMATS.includes(b)) - Number(UNAMBIGUOUS_FORMATS.includes(a)));
  const counts = await countSampleMatches(sheet, names.length, (frame) =>
    candidates.map(([, format]) => buildFormatTestSql(sheet.sql, sheet.parseCell(frame, 0, sheet.asText).text, format)),
  );
  return names.map((name, column) => {
    const { size, shapes } = samples[column] as ColumnSample;
    const matched = candidates.find(([id], index) => {
      const isUnambiguous = UNAMBIGUOUS_FORMATS.includes(id) || (id === "us-ssn" && shapes[0]?.shape === "999-99-9999");
      const matchCount = counts[index]?.[column] ?? 0;
      return matchCount > 0 && matchCount >= MIN_MATCH_SHARE * size && (isUnambiguous || matchesNameHint(id, name));
    });
    return matched?.[0] ?? null;
  });
}
