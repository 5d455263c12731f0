// Heuristics that detect sensitive columns. They prefer false positives, and do not depend on the library.

import { buildCaseSql, buildIfSql, buildOrSql, type SqlBuilder } from "../engine/compile/sql/sql-builder.ts";
import { BOOLEAN } from "../rules/value-type.ts";

const SENSITIVE_NAME = new RegExp(
  [
    "\\b(?:ssns?|sin|tin|itin|nino|pan|cvv|cvc|pin|pwd|iban|token|secret)\\b|ssn\\b",
    "social ?(?:sec|ins)|soc ?sec|passw|passport|api ?key|routing|sort ?code",
    "(?:tax|taxpayer|national) ?(?:id|no\\b|num)|(?:credit|debit|payment) ?card|bank ?acc",
    "(?:card|\\bcc|account|acct|\\bacc|licen[cs]e) ?(?:no\\b|nr\\b|nbr|num|#)|^(?:card|account|acct)$",
  ].join("|"),
);

const addBoundaries = (pattern: string): string => `(?:^|[^\\w.-]|\\D\\.)(${pattern})(?:$|[^\\w-])`;
const SSN = addBoundaries("\\d{3}-\\d\\d-\\d{4}|\\d{3} \\d\\d \\d{4}");
const CARD = addBoundaries("(?:[3-6]\\d|2[2-7])\\d\\d(?:\\d{10,15}|(?:[ -]\\d{4}){3}|[ -]\\d{6}[ -]\\d{4,5})");
const IBAN = addBoundaries("[A-Z]{2}\\d\\d(?:[A-Z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)");

/** Converts `cardNo` and `CARD_NO` to `card no`. */
export const splitNameWords = (name: string): string =>
  name
    .replace(/(?<=\p{Ll})(?=\p{Lu})|(?<=\p{L})(?=\d)|[\s_.-]+/gu, " ")
    .trim()
    .toLowerCase();

export const hasSensitiveName = (name: string): boolean => SENSITIVE_NAME.test(splitNameWords(name));

/** Builds SQL that tests whether `text` contains a Social Security, card or bank account number. */
export function buildSecretTestSql(sql: SqlBuilder, text: string): string {
  const buildMatchSql = (pattern: string): string => sql.call("regexp_matches", [text, sql.text(pattern)], BOOLEAN);
  const buildChecksumSql = (pattern: string, check: "luhn_valid" | "iban_valid"): string =>
    buildCaseSql([[buildMatchSql(pattern), sql.call(check, [sql.extract(text, pattern, 1)], BOOLEAN)]], "false");
  return buildIfSql(
    `length(${text}) > 10`,
    buildOrSql([buildMatchSql(SSN), buildChecksumSql(CARD, "luhn_valid"), buildChecksumSql(IBAN, "iban_valid")]),
  );
}
