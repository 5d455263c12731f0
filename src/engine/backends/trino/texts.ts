// The operations on text that Trino's dialect is built from.

import { quoteStringLiteral } from "../../../connectors/trino/text-casts.ts";

const BLANKS = quoteStringLiteral(
  "\t \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
);
/** Trino compiles an expression to one JVM method of at most 64 kB, and the body of a TRY to a separate method. */
const CHARACTERS_PER_METHOD = 4000;
const TEXTS_PER_METHOD = 50;

export const buildFullMatchSql = (value: string, joniPattern: string): string =>
  `regexp_like(${value}, ${quoteStringLiteral(`\\A(?:${joniPattern})\\z`)})`;

export function buildConcatSql(separator: string, texts: string[]): string {
  const parts: string[][] = [];
  for (const text of texts) {
    const last = parts.at(-1);
    if (last && last.length < TEXTS_PER_METHOD && (last.join() + text).length <= CHARACTERS_PER_METHOD) last.push(text);
    else parts.push([text]);
  }
  if (parts.length === 1) return `concat_ws(${[quoteStringLiteral(separator), ...texts].join(", ")})`;
  const arrays = parts.map(
    (part) => `coalesce(TRY(CAST(ARRAY[${part.join(", ")}] AS ARRAY(VARCHAR))), fail('A text is faulty.'))`,
  );
  return `concat_ws(${quoteStringLiteral(separator)}, flatten(ARRAY[${arrays.join(", ")}]))`;
}

export const trimBlanks = (value: string): string => `trim(BOTH ${BLANKS} FROM ${value})`;
