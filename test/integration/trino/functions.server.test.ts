// Compares both dialects on the edge cases where the engines' native functions differ.
import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { duckdbDialect } from "../../../src/engine/backends/duckdb/dialect.ts";
import { trinoDialect } from "../../../src/engine/backends/trino/dialect.ts";
import { SqlBuilder } from "../../../src/engine/compile/sql/sql-builder.ts";
import { translatePattern } from "../../../src/rules/expressions/functions/joni-patterns.ts";
import { BOOLEAN, createExactType, DATE, FLOAT, INTEGER, TEXT, TIMESTAMP } from "../../../src/rules/value-type.ts";
import { useCluster } from "../../support/trino.ts";

const cluster = useCluster();
const COUNT = "count";

/** Evaluates `calls` for every combination of the `columns`' values. Each call is a pair of SQL and type. */
async function expectSame(columns, calls) {
  const [duckdbSql, trinoSql] = [duckdbDialect, trinoDialect].map((dialect) => {
    const sql = new SqlBuilder(dialect, "America/New_York");
    const tables = Object.entries(columns).map(([name, [type, inputValues, forTrino = (value) => value]]) => {
      const values = dialect === trinoDialect ? inputValues.map(forTrino) : inputValues;
      const rows = values.map(
        (value, position) => `(${position}, ${value === null ? "NULL" : sql.text(String(value))})`,
      );
      const typed = type === COUNT ? "CAST(written AS INTEGER)" : sql.cast("written", type);
      return `(SELECT place AS ${name}_at, ${typed} AS ${name} FROM (VALUES ${rows}) given (place, written)) all_${name}`;
    });
    const names = Object.keys(columns);
    const outputs = Object.values(calls(sql)).map(([value, type]) => sql.asText(value, type));
    const shown = names.map((name) => `${name}_at`);
    return `SELECT ${[...shown, ...outputs]} FROM ${tables.join(" CROSS JOIN ")} ORDER BY ${shown}`;
  });
  const connection = await (await DuckDBInstance.create()).connect();
  const expected = (await connection.runAndReadAll(duckdbSql)).getRows();
  const actual = await cluster.sql(trinoSql);
  const labels = Object.keys(calls(new SqlBuilder(duckdbDialect, "UTC")));
  const lists = Object.values(columns).map(([, values]) => values);
  const differences = expected.flatMap((row, index) =>
    labels.flatMap((label, position) => {
      const [duckdb, trino] = [row, actual[index]].map((cells) => cells[lists.length + position]);
      const inputValues = JSON.stringify(lists.map((values, column) => values[row[column]]));
      return duckdb === trino ? [] : [`${label} of ${inputValues}: DuckDB ${duckdb}, Trino ${trino}`];
    }),
  );
  expect(actual.length).toBe(lists.reduce((count, { length }) => count * length, 1));
  expect(differences).toEqual([]);
}

/** By label: `"substr s n"` calls that function with those arguments. */
const buildCalls = (sql, type, texts) =>
  Object.fromEntries(
    texts.map((text) => {
      const [name, ...args] = text.split(" ");
      return [`${text} as ${type.name}`, [sql.call(name, args, type), type]];
    }),
  );

test("functions of text positions", () =>
  expectSame(
    { s: [TEXT, ["a,b,c", "ä😀,", "", null]], m: [COUNT, [-9, -2, 0, 1, 3, 9, null]], n: [COUNT, [-2, 0, 2, null]] },
    (sql) =>
      buildCalls(sql, TEXT, [
        ...["substr s m", "substr s m n", "substr s 2 n", "left s m", "right s m"],
        ...["split_part s ',' m", "split_part s '' m", "lpad s m 'xy'", "rpad s m ''"],
      ]),
  ));

test("functions of two strings", () => {
  const texts = [TEXT, ["", "a", "aba", "b", "É", "\u2003a\t", "a\n", "%", "a_a", "\\", "😀", null]];
  return expectSame({ s: texts, t: texts }, (sql) => ({
    ...buildCalls(sql, TEXT, ["trim s", "ltrim s t", "rtrim s", "trim s t", "replace s t 'x'", "replace s '' t"]),
    ...buildCalls(sql, TEXT, ["lower s", "upper s", "concat '' s t", "greatest s t", "least s t"]),
    ...buildCalls(sql, BOOLEAN, ["like s t", "starts_with s t", "ends_with s t", "contains s t"]),
    ...buildCalls(sql, INTEGER, ["strpos s t", "length s"]),
  }));
});

test("patterns keep RE2's meaning", () => {
  const patterns = String.raw`a$ ^b (?m)^b$ a.b (?s)a.b \d \D\D \w+$ \s [^\S\n] \ba\b a\B [[:alpha:]]{2} [[:^digit:]a]
    [a&&b] [[a] []a] [^]a] [a-] [\d-a] \xE9 \x{1F600} \101 \pL\PL \p{Greek} \p{^Lu}b (?i)É (?i)k (?i)[^a] (?i)\p{Ll}
    x(?i)b|A (?i:a)(?-i)B (?P<name>a)(b)? (?U)a+ a{2} a{,2} a{ \Qa.\Eb \. \v ^$ a+?b (a|ab)(c|bcd)?`.split(/\s+/);
  const texts = ["a\n", "a\nb\n", "a\rb", "a.b", "١", "é", "É", "aé", "aaab", "aB", "A", "&", "[", "]", "-", "😀"];
  const more = ["α1", "\u212a", "\v", " ", "\u00a0", "a{,2}", "a{", "abcd", "", null];
  // As data, the patterns take a tenth of the time that they would as expressions.
  const p = [TEXT, patterns, (pattern) => translatePattern(pattern).pattern];
  return expectSame({ s: [TEXT, [...texts, ...more]], p }, (sql) => ({
    match: [
      `CASE WHEN ${sql.dialect === trinoDialect ? "regexp_like" : "regexp_matches"}(s, p) THEN regexp_extract(s, p) END`,
      TEXT,
    ],
    whole: [sql.matches("s", "a|a.b"), BOOLEAN],
    rewrite: [sql.replacePattern("s", "(a)(b)?", String.raw`$1\21\\\0`), TEXT],
    removal: [sql.replacePattern("s", "a*", ""), TEXT],
    "no such group": [sql.extract("s", "a", 1), TEXT],
  }));
});

test("exact numbers", () => {
  const type = createExactType(9);
  const numbers = [type, ["0", "-2.5", "0.000000001", "15.25", `${"9".repeat(29)}.5`, null]];
  return expectSame({ a: numbers, b: numbers }, (sql) => ({
    ...buildCalls(sql, type, ["+ a b", "- a b", "% a b", "abs a", "greatest a b"]),
    ...buildCalls(sql, createExactType(18), ["* a b", "widen a"]),
    ...buildCalls(sql, INTEGER, ["round a", "round a -1", "floor a", "ceil a", "sign a"]),
    ...buildCalls(sql, createExactType(1), ["round a 1"]),
  }));
});

test("floats and their text form", () => {
  const numbers = [FLOAT, ["0", "-0.0", "-2.5", "4", "0.1", "1e-4", "1e-5", "1e15", "1e16", "1.5e308", null]];
  return expectSame({ a: numbers, b: numbers }, (sql) =>
    buildCalls(sql, FLOAT, [
      "+ a b",
      "* a b",
      "/ a b",
      "% a b",
      "sqrt a",
      "round a",
      "round a 1",
      "floor a",
      "least a b",
    ]),
  );
});

test("timestamps across daylight saving changes and month ends", () => {
  const times = [
    ...["2024-11-03 01:30:00", "2024-03-10 02:30:00", "2024-11-03 05:30:00.000001", "2024-01-31 10:00:00.0009"],
    ...["2024-02-29 10:00:00.0001", "2023-02-28 23:59:59.999999", "1969-12-28 00:00:00.5", "2020-02-29 00:00:00", null],
  ];
  const units = ["year", "quarter", "month", "week", "day", "hour", "second"];
  return expectSame({ a: [TIMESTAMP, times], b: [TIMESTAMP, times] }, (sql) => ({
    ...buildCalls(sql, TIMESTAMP, ["from_local a", "to_local a", "truncate_local 'week' a", "date_add 'month' 13 a"]),
    ...buildCalls(sql, DATE, ["last_day a", "truncate_to_date a"]),
    ...buildCalls(sql, INTEGER, ["epoch_microseconds a", "week a", "isodow a", "second a"]),
    ...buildCalls(
      sql,
      INTEGER,
      units.flatMap((unit) => [`date_diff '${unit}' a b`, `date_sub '${unit}' a b`]),
    ),
  }));
});

test("formats", () => {
  const formats = {
    "%d %B %y": ["29 FEBRUARY 24", "29 february 23", "01 May 69", "01 Marble 68", "01 Mar 24"],
    "%a %e/%-m/%Y": ["Mon  5/3/2024", "Xyz 15/3/2024", "Tue 31/4/0024"],
    "%Y%j %I:%M %p": ["2024366 12:05 am", "2024060 12:05 PM", "2024001 00:05 AM", "2024000 01:00 AM"],
    "%Y-%m-%dT%H:%M:%S.%f%z": [
      "2024-03-05T23:59:59.5Z",
      "2024-03-05T00:00:00.000001-05:30",
      "2024-03-05T00:00:60.1+01",
    ],
    "%Y-%b-%d": ["0024-mAr-5", "2023-Feb-29"],
  };
  return expectSame({ s: [TEXT, Object.values(formats).flat()] }, (sql) =>
    Object.fromEntries(
      Object.entries(formats).map(([format, texts]) => [
        format,
        [
          `CASE WHEN s IN (${texts.map((text) => sql.text(text))}) THEN ${sql.dialect.readTime("s", format)} END`,
          TIMESTAMP,
        ],
      ]),
    ),
  );
});

test("joining more strings than one call accepts", () =>
  expectSame({ s: [TEXT, ["a", null]], t: [TEXT, ["b", "", null]] }, (sql) => {
    const texts = Array.from({ length: 400 }, (_, position) => (position % 2 ? "s" : "t"));
    return { joined: [sql.dialect.joinTexts(",", texts), TEXT] };
  }));
