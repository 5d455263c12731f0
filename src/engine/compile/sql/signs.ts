// Rewrites the signs of ledgers and mainframes as a leading minus. Any other text is left for the number parser.
import { buildCaseSql, type Share, type SqlBuilder } from "./sql-builder.ts";

const MINUS = "[-−–]";
const GAP = "\\p{Zs}*";
/** The symbols are listed: with `\p{Sc}` in these patterns, Trino also removes the minus sign U+2212. */
const CURRENCY_SYMBOL = "[$¢-¥₠-₿֏؋৳฿៛﷼＄￠￡￥￦]";
const CURRENCY_CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|INR|BRL|MXN|ZAR|SEK|NOK|DKK|PLN|CZK|HUF|SGD|HKD";
const CURRENCY = `(?:[A-Z]{0,2}${CURRENCY_SYMBOL}|${CURRENCY_CODES}|kr\\.?|Fr\\.|zł|Kč|Ft)`;

/** Each rewrite applies to the result of the one before. */
const ACCOUNTING_REWRITES: [pattern: string, replacement: string][] = [
  [`^([-−–(+]?)${GAP}${CURRENCY}${GAP}`, "\\1"],
  [`${GAP}${CURRENCY}${GAP}([-−–)+]?)$`, "\\1"],
  // A spreadsheet's accounting format prints zero as a dash.
  [`^(?:${MINUS}|—)$`, "0"],
  [`^(?:\\(${GAP}(.*?)${GAP}\\)|(.*\\d)${GAP}${MINUS}|${MINUS}${GAP}(.*))$`, "-\\1\\2\\3"],
  [`^([\\d.,].*\\d|\\d)${GAP}\\+$`, "\\1"],
];

/** The last character of a zoned decimal for the digits 0 to 9. ASCII COBOL compilers write `p` to `y`. */
const POSITIVE_OVERPUNCHES = "{ABCDEFGHI";
const NEGATIVE_OVERPUNCHES = "}JKLMNOPQRpqrstuvwxy";

/** Converts `(250.00)`, `250.00-` and `−$250.00` to `-250.00`. */
export function buildAccountingSql(sql: SqlBuilder, cell: string): string {
  const rewritten = ACCOUNTING_REWRITES.reduce(
    (text, [pattern, replacement]) => sql.replacePattern(text, pattern, replacement),
    sql.dialect.trimBlanks(cell),
  );
  return buildCaseSql([[sql.dialect.hasOnly(cell, "0-9.,"), cell]], rewritten);
}

/** Converts `012J` to `-0121`, and `012A` to `0121`. */
export function buildOverpunchSql(sql: SqlBuilder, cell: string, share: Share): string {
  const text = share(sql.dialect.trimBlanks(cell));
  const digits = `translate(${text}, '${POSITIVE_OVERPUNCHES}${NEGATIVE_OVERPUNCHES}', '${"0123456789".repeat(3)}')`;
  return buildCaseSql(
    [
      [sql.matches(text, `[\\d.,]*[${POSITIVE_OVERPUNCHES}]`), digits],
      [sql.matches(text, `[\\d.,]*[${NEGATIVE_OVERPUNCHES}]`), `'-' || ${digits}`],
    ],
    cell,
  );
}
