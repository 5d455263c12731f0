import { BLANKS, type FilterDialect, STANDARD_SQL } from "../row-comparison.ts";

/** An escape string means the same under either value of `standard_conforming_strings`. */
const quoteText = (text: string): string => `E'${text.replace(/['\\]/g, "$&$&")}'`;

export const postgresFilterDialect: FilterDialect = {
  ...STANDARD_SQL,
  hasIndexes: true,
  maxFilterCharacters: 8_000_000,
  quoteText,
  buildText: (column) => `CAST(${column} AS text)`,
  // One array constant is parsed much faster than a list, and takes its type from the column.
  buildIsAmong: (column, _type, texts) =>
    `${column} = ANY (${quoteText(`{${texts.map((text) => `"${text.replace(/["\\]/g, "\\$&")}"`)}}`)})`,
  buildNormalizedText(text, ignoresCase) {
    const plain = `(${text} COLLATE "C")`;
    const folded = ignoresCase
      ? `regexp_replace(normalize(${plain}, NFD), '[^[:ascii:]]', '', 'g')`
      : `normalize(${plain})`;
    const trimmed = `CASE WHEN octet_length(${text}) = length(${text}) THEN btrim(${plain}, E' \\t') ELSE btrim(${folded}, ${quoteText(BLANKS)}) END`;
    // The default collation yields to that of the column, so that the column's index applies.
    return `nullif(${ignoresCase ? `lower(${trimmed})` : trimmed}, '') COLLATE "default"`;
  },
};
