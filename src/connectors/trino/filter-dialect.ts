import { BLANKS, type FilterDialect, STANDARD_SQL } from "../row-comparison.ts";
import { buildCellTextSql, quoteStringLiteral } from "./text-casts.ts";

export const trinoFilterDialect: FilterDialect = {
  ...STANDARD_SQL,
  hasIndexes: false,
  // A statement can have a million characters, and contains the filter twice.
  maxFilterCharacters: 250_000,
  quoteText: quoteStringLiteral,
  buildText: buildCellTextSql,
  buildIsAmong: (column, type, texts) => `${buildCellTextSql(column, type)} IN (${texts.map(quoteStringLiteral)})`,
  buildNormalizedText(text, ignoresCase) {
    const folded = ignoresCase
      ? `lower(regexp_replace(normalize(${text}, NFD), '[^\\x00-\\x7f]'))`
      : `normalize(${text})`;
    return `nullif(trim(${folded}, ${quoteStringLiteral(BLANKS)}), '')`;
  },
};
