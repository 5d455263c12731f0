import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { compileRuleset } from "../../../src/rules/compile.ts";
import { publicFunctionNames } from "../../../src/rules/expressions/functions.ts";
import { createLibrary } from "../../support/engine.ts";

const columns = { n: { type: "integer" }, d: { type: "date" }, s: { type: "text" } };
const compileRule = (rule) =>
  compileRuleset(JSON.stringify({ columns, rules: [{ id: "a", ...rule }] }), createLibrary({}));

test("the manual lists every function and operator that a ruleset can call", () => {
  const codeSpans = readFileSync("docs/reference/expressions.md", "utf8").match(/`[^`\n]+`/g);
  const listed = new Set(codeSpans.flatMap((span) => span.slice(1, -1).split(" ")));
  expect(publicFunctionNames.filter((name) => !listed.has(name))).toEqual([]);
});

test.each([
  ["len(s) > 1", "Use length()"],
  ["n == 1", "Use =."],
  ["n ** 2 > 1", "Use ^ or power()"],
  ["d + INTERVAL 1 DAY > d", "INTERVAL '3 days'"],
  ["random() < 0.5", "the same result each time"],
  ["epoch_microseconds(d) > 0", "Unknown function"],
  ["n::real > 0", "Cannot cast to real. Use text"],
  ["unnest(ARRAY[n]) > 0", "in the FROM clause"],
  ["s LIKE ANY (string_to_array(s, ','))", "LIKE ANY (ARRAY["],
  ["s LIKE 'a\\'", "cannot end with its escape character"],
  ["s ~ 'a\\yb'", "Use \\b"],
  ["s ~ s", "pattern written out"],
  ["d AT TIME ZONE '+02' > d", "Use an IANA name"],
  ["to_char(d, 'TZ') = s", "has no field TZ"],
  ["s -> 'a' > s -> 'b'", "Read its text with ->>"],
  ["jsonb_path_exists(s, '$.a')", "Read JSON with ->"],
  ['s COLLATE "en_US" > s', 'the only collation is "C"'],
  ["percentile_cont(n, 0.5) OVER () > 0", "WITHIN GROUP"],
  ["sum(n) OVER (ORDER BY n, d RANGE 1 PRECEDING) > 0", "exactly one ORDER BY"],
  [`${"nullif(".repeat(25)}n${", 1)".repeat(25)} > 0`, "Split it into several rules"],
])("%s is refused with the supported form", (assert, advice) =>
  expect(compileRule({ assert })).rejects.toThrow(advice),
);

test("columns keep names that PostgreSQL would fold, truncate or reserve", async () => {
  const longName = "How satisfied were you with the service that you received during your last visit";
  const { fields } = await compileRule({
    assert: `UnitCost = user AND "${longName}?" = "${longName}!" AND s <> '$1 IN $x'`,
  });
  expect(fields.slice(3).map(({ name }) => name)).toEqual(["UnitCost", "user", `${longName}?`, `${longName}!`]);
});
