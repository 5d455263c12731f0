// Tests of check digits and of JSON syntax.
import { BOOLEAN } from "../../value-type.ts";
import type { FunctionDefinition, FunctionDefinitions } from "./definition.ts";

const textTest: FunctionDefinition = { parameters: ["text"], returns: BOOLEAN };

const buildValiditySql = (value: string, hasShape: string, test: string): string =>
  `CASE WHEN ${hasShape} THEN ${test} WHEN ${value} IS NOT NULL THEN false END`;

export const validityFunctions: FunctionDefinitions = {
  json_valid: {
    ...textTest,
    // DuckDB's `json_valid` also accepts NaN, Infinity and trailing commas, so those are rejected separately.
    duckdb: ([value]) =>
      `(json_valid(${value}) AND NOT regexp_matches(regexp_replace(${value}, '"(?:[^"\\\\]|\\\\.)*"', '""', 'g'), '(?i),\\s*[]}]|nan|inf'))`,
    trino: ([value]) => `CASE WHEN ${value} IS NOT NULL THEN TRY(json_parse(${value})) IS NOT NULL END`,
  },
  /** Sums the digits from the right, doubling every second one. */
  luhn_valid: {
    ...textTest,
    duckdb([value], { sql }) {
      const digits = `reverse(${sql.replacePattern(value, "[ -]", "")})`;
      const weighted = "CASE WHEN ordinal % 2 = 1 THEN ascii(digit) - 48 ELSE strpos('0516273849', digit) - 1 END";
      const sum = `list_sum(list_transform(string_split(${digits}, ''), lambda digit, ordinal: ${weighted}))`;
      return buildValiditySql(value, sql.matches(digits, "\\d{2,}"), `${sum} % 10 = 0`);
    },
    trino([value], { sql }) {
      const digits = sql.replacePattern(value, "[ -]", "");
      return buildValiditySql(value, sql.matches(digits, "\\d{2,}"), `luhn_check(${digits})`);
    },
  },
  /** Moves the first four characters to the end and maps letters to 10 and up. The number modulo 97 must be 1. */
  iban_valid: {
    ...textTest,
    sql([value], { sql }) {
      const compact = `replace(${value}, ' ', '')`;
      const rotated = `substr(${compact}, 5) || substr(${compact}, 1, 4)`;
      const remainder =
        sql.dialect.name === "duckdb"
          ? `list_reduce(list_transform(string_split(${rotated}, ''), lambda letter: ascii(letter)), lambda rest, code: CASE WHEN code < 65 THEN rest * 10 + code - 48 ELSE rest * 100 + code - 55 END % 97, 0)`
          : `reduce(regexp_extract_all(${rotated}, '.'), BIGINT '0', (rest, letter) -> (rest * IF(letter < 'A', 10, 100) + from_base(letter, 36)) % 97, rest -> rest)`;
      return buildValiditySql(value, sql.matches(compact, "[A-Z]{2}\\d\\d[A-Z0-9]{1,30}"), `${remainder} = 1`);
    },
  },
};
