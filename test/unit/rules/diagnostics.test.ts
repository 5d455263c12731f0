import * as fc from "fast-check";
import { expect, test } from "vitest";
import { compileRuleset } from "../../../src/rules/compile.ts";
import { cases } from "../../support/cases.ts";
import { createLibrary } from "../../support/engine.ts";

const library = createLibrary({
  lookups: { regions: "code,name\n" },
  templates: {
    loop: 'template: "a%{loop}"',
    ...Object.fromEntries(
      Array.from({ length: 20 }, (_, index) => [`t${index}`, `template: "%{t${index + 1}}%{t${index + 1}}"`]),
    ),
  },
  rulesets: { broken: "rules: [{ id: a, assert: nope() }]", mine: "include: [broken]" },
});

async function collectDiagnostics(text, id?) {
  const error = await compileRuleset(text, library, id).catch((thrown) => thrown);
  if (error instanceof Error && error.code !== "invalid_ruleset") throw error;
  return error.details?.faults ?? [];
}

test("reports all diagnostics at once, with their positions and suggested names", async () => {
  const diagnostics = await collectDiagnostics(`titel: Orders
params: { limit: 3 }
columns:
  amount: { type: decimel, requird: true }
  region: { in: { lookup: regoins } }
rules:
  - id: a
    assert: amount > 0 AND lenght(region) = 2
  - { id: b, assert: amout > 0 }
  - { id: c, assert: amount < $limt, needs: [amount.requierd] }
  - { id: d, asert: region > amount }
`);
  expect(diagnostics.map(({ line, column, message }) => `${line}:${column} ${message}`)).toEqual([
    '1:1 Unknown key "titel". Did you mean "title"?',
    '4:19 "type" is one of text, integer, decimal, float, boolean, date, timestamp, time, interval; not "decimel". Did you mean "decimal"?',
    '4:28 Unknown key "requird". Did you mean "required"?',
    '5:27 Unknown lookup "regoins". Did you mean "regions"?',
    '8:28 Unknown function "lenght". Did you mean "length"?',
    '9:22 Cannot compare amout (text) with a whole number. Did you mean "amount"?',
    '10:31 Unknown parameter $limt. Did you mean "limit"?',
    '10:46 Unknown rule "amount.requierd". Did you mean "amount.required"?',
    '11:14 Unknown key "asert". Did you mean "assert"?',
    expect.stringContaining("11:21 Cannot compare region (text) with amount (a number)"),
  ]);
});

const TYPED_COLUMNS =
  "columns: { n: { type: integer }, d: { type: decimal }, day: { type: date }, s: { sensitive: true } }\n";
const buildAssertRuleset = (text) => `${TYPED_COLUMNS}rules: [{ id: r, assert: ${JSON.stringify(text)} }]`;
const buildSqlRuleset = (text) =>
  `${TYPED_COLUMNS}tables: { other: {} }\nrules: [{ id: r, sql: ${JSON.stringify(text)} }]`;

test.for([
  ["", "Expected a mapping"],
  ["a: [", "not valid YAML"],
  ["columns: { a: {}, a: {} }", "unique"],
  ["columns: { a: {}, A: {} }", "names two columns"],
  ["columns: { a: { min: 5 } }", "Give it a `type`"],
  ["columns: { a: { type: integer, in: [1, x] } }", '"x" is not a whole number'],
  ["columns: { a: { type: date, min: 2023-02-30 } }", "is not a date"],
  ["columns: { a: { type: date, format: dd/mm/yyyy } }", "strftime"],
  ["columns: { a: { pattern: '(?=a)' } }", "RE2"],
  ["columns: { a: { pattern: 'a)|(b' } }", "RE2"],
  ["columns: { a: { template: '%q' } }", 'no "%q"'],
  ["columns: { a: { template: '%i%i' } }", "runs to the next literal"],
  ["columns: { a: { template: '%i-%i', parts: [x] } }", "2 parts"],
  ["columns: { a: { template: '%{loop}' } }", "contains itself"],
  ["columns: { a: { template: '%{t0}' } }", "nest at most"],
  ["input: { format: fixed }\ncolumns: { a: {} }", "needs `at"],
  ["input: { format: fixed }\ncolumns: { age: { at: [1, 2] } }\nkey: [aeg]", 'Did you mean "age"'],
  ["title: a\n---\ntitle: b", "A second YAML document"],
  ["input: { timezone: Mars/Base }", "Unknown time zone"],
  ["tables: { r: { lookup: regions, on: { a: cod } } }", 'Did you mean "code"'],
  ["tables: { r: { columns: { a: { required: true } } } }", "Only the data is checked"],
  ["tables: { r: {} }\nrules: [{ id: a, assert: r.x IS NULL }]", "when it has `on`"],
  ["tables: { items: { each: items } }\nrules: [{ id: a, assert: items.x = 'y' }]", "A record has many"],
  ["rules: [{ id: a, grain: [x] }, { id: a, grain: [y] }]", "Two rules"],
  ["rules: [{ id: a, grain: [x], needs: [b] }, { id: b, grain: [y], needs: [a] }]", "need each other"],
  ["rules: [{ id: a, grain: [x], assert: 'true' }]", "This one has assert and grain"],
  ["rules: [{ assert: 'true' }]", "needs an `id`"],
  ["rules: [{ id: a, assert: x IN (1, 2) }]", "put quotes around"],
  ["rules: [{ id: dataset.empty, grain: [x] }]", "built-in"],
  ["rules: [{ id: a, grain: [x], link: 'javascript:{x}' }]", "A link starts with"],
  ["rules: [{ id: a, grain: [x], enabled: x = 'y' }]", "Only parameters"],
  ["params: { a: { select: code, from: r, where: code = $a } }\ntables: { r: {} }", "depends on itself"],
  ["include: [broken]", "In the ruleset broken"],
  [`${TYPED_COLUMNS}rules: [{ id: r, grain: [n], owner_by: lower(s) }]`, "sensitive"],
  [`${TYPED_COLUMNS}rules: [{ id: r, aggregate: n > count(*) }]`, "differs from row to row"],
  [buildAssertRuleset("day > 5"), "Cannot compare"],
  [buildAssertRuleset("n"), "Expected true or false"],
  [buildAssertRuleset("n = NULL"), "IS NULL"],
  [buildAssertRuleset("n IN (1, NULL)"), "IS NULL"],
  [buildAssertRuleset("n BETWEEN 1 AND NULL"), "IS NULL"],
  [buildAssertRuleset("d * d * d > 0"), "27 decimals"],
  [buildAssertRuleset("n > avg(n)"), "OVER"],
  [buildAssertRuleset("n > 0 FROM data"), "one expression"],
  [buildAssertRuleset("n > 0; SELECT 1"), "one SELECT"],
  [buildAssertRuleset("n IN (SELECT 1, 2)"), "must return one column"],
  [buildAssertRuleset("length(pg_read_file(s)) > 0"), "Unknown function"],
  [buildAssertRuleset("current_setting('x') = s"), "Unknown function"],
  [buildAssertRuleset("constructor(s)"), "Unknown function"],
  [buildAssertRuleset("round(d, n) = d"), "written out"],
  [buildSqlRuleset("SELECT * FROM read_csv('other.csv')"), "only `data`"],
  [buildSqlRuleset("SELECT * FROM 'other.csv'"), "not valid SQL"],
  [buildSqlRuleset("SELECT * FROM duckdb_settings()"), "only `data`"],
  [buildSqlRuleset("SELECT * FROM information_schema.tables"), "only `data`"],
  [buildSqlRuleset("SELECT * FROM assay_0"), "Unknown table"],
  [buildSqlRuleset("COPY data TO 'out.csv'"), "one SELECT"],
  [buildSqlRuleset("WITH RECURSIVE r AS (SELECT 1 UNION ALL SELECT 1 FROM r) SELECT * FROM r"), "recursion"],
  [buildSqlRuleset("SELECT n, count(*) FROM data"), "GROUP BY"],
  [buildSqlRuleset("SELECT x FROM data, other"), "write its table before it"],
])("%s", async ([text, expectedMessage]) => {
  expect((await collectDiagnostics(text)).map(({ message }) => message).join("\n")).toContain(expectedMessage);
});

test("rejects a ruleset that would include itself", async () => {
  expect((await collectDiagnostics("include: [mine]", "broken"))[0].message).toContain("would include itself");
});

const buildNestedExpression = (depth) => `${"(".repeat(depth)}n${")".repeat(depth)} > 0`;
const buildSumExpression = (terms) => `${Array(terms).fill("n").join(" + ")} > 0`;
const buildNestedBranches = (depth) => `rules: ${"[{ id: b, rules: ".repeat(depth)}[]${" }]".repeat(depth)}`;
const buildManyRules = (count) =>
  JSON.stringify({ rules: Array.from({ length: count }, (_, index) => ({ id: `r${index}`, header: { has: ["a"] } })) });
const buildNestedAliases = (levels) =>
  `tests: [{ row: { a0: &a0 [x, x], ${Array.from({ length: levels }, (_, index) => `a${index + 1}: &a${index + 1} [*a${index}, *a${index}]`).join(", ")} } }]`;

test.for([
  [
    "brackets",
    buildAssertRuleset(buildNestedExpression(32)),
    buildAssertRuleset(buildNestedExpression(20_000)),
    "nest at most",
  ],
  ["operators", buildAssertRuleset(buildSumExpression(98)), buildAssertRuleset(buildSumExpression(20_000)), "at most"],
  [
    "signs",
    buildAssertRuleset(`${"NOT ".repeat(50)}n > 0`),
    buildAssertRuleset(`${"NOT ".repeat(20_000)}n > 0`),
    "at most",
  ],
  ["YAML nesting", buildNestedBranches(30), buildNestedBranches(20_000), "nest"],
  ["YAML aliases", buildNestedAliases(8), buildNestedAliases(60), "aliases"],
  ["rules", buildManyRules(4990), buildManyRules(20_000), "at most 5000 rules"],
  ["text", `title: ${"x".repeat(1_900_000)}`, `title: ${"x".repeat(20_000_000)}`, "longer than"],
])(
  "the limit on %s accepts input just below it and rejects input far above it",
  async ([, belowLimit, aboveLimit, expectedMessage]) => {
    expect(await collectDiagnostics(belowLimit)).toEqual([]);
    expect((await collectDiagnostics(aboveLimit))[0].message).toContain(expectedMessage);
  },
);

test("a mutated ruleset compiles or is rejected with diagnostics, and never crashes the compiler", async () => {
  const fragments = fc.constantFrom(
    "",
    "*",
    "(",
    ")",
    "null",
    "[]",
    "{}",
    "$x",
    "'",
    '"',
    "%",
    "-",
    ",",
    "\n",
    ": ",
    "sum(",
    "a.b",
    "1e999",
    " OVER () ",
  );
  const mutations = fc.array(fc.tuple(fc.nat(), fragments), { minLength: 1, maxLength: 2 });
  const expectNoCrash = async ({ ruleset }, edits) => {
    const tokens = ruleset.split(/\b/);
    for (const [index, fragment] of edits) tokens[index % tokens.length] = fragment;
    for (const { line, column } of await collectDiagnostics(tokens.join("")))
      expect(Math.min(line, column)).toBeGreaterThan(0);
  };
  await fc.assert(fc.property(fc.constantFrom(...cases), mutations, expectNoCrash), {
    seed: 6,
    numRuns: 500,
    endOnFailure: true,
  });
});

test.for([
  ["regexp_extract(a, '(x)(?:y)[(]', 2)", 'groups 0 to 1, and no group "2"'],
  ["regexp_replace(a, '\\(x', '\\1')", 'only group 0, the whole match, and no group "1"'],
  ["regexp_replace(a, '(?P<n>x)', '\\1\\\\\\2')", 'no group "2"'],
  ["regexp_replace(a, 'x', b)", "argument 3 written out"],
])("%s is rejected at compile time, not when a row first matches", async ([call, expectedMessage]) => {
  const diagnostics = await collectDiagnostics(JSON.stringify({ rules: [{ id: "r", assert: `${call} = 'x'` }] }));
  expect(diagnostics.map(({ message }) => message)).toEqual([expect.stringContaining(expectedMessage)]);
});
