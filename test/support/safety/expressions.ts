// Generates well-typed expressions in each position where a ruleset accepts one.
import * as fc from "fast-check";

const columns = { i: { type: "integer" }, f: { type: "float" }, d: { type: "date" }, t: {} };
export const TYPED = { columns, tables: { other: { columns } } };
export const TYPED_ROWS = `i,f,d,t\n2,0.5,2024-02-29,ab\n0,-1e308,9999-12-31,%\\\n${"9".repeat(38)},,,\n`;

/** In each form, a placeholder is an expression: a number, an integer, a date, a text or a boolean. */
const forms = {
  I: [
    "{I} + {I}",
    "{I} * {I}",
    "{I} % {I}",
    "-({I})",
    "abs({I})",
    "length({T})",
    "year({D})",
    "{D} - {D}",
    "CAST({T} AS integer)",
    "date_diff('month', {D}, {D})",
    "coalesce({I}, {I})",
    "greatest({I}, {I})",
  ],
  N: [
    "{I}",
    "{N} / {N}",
    "{N} - {N}",
    "sqrt({N})",
    "ln({N})",
    "power({N}, 2)",
    "round({N}, 1)",
    "floor({N})",
    "if({B}, {N}, {N})",
  ],
  D: [
    "{D} + {I}",
    "CAST({D} + INTERVAL '1 month' AS date)",
    "last_day({D})",
    "make_date({I}, 1, 1)",
    "TRY_CAST({T} AS date)",
  ],
  T: [
    "{T} || {T}",
    "upper({T})",
    "trim({T})",
    "lpad({T}, 3, {T})",
    "substr({T}, {I})",
    "CAST({N} AS text)",
    "regexp_replace({T}, 'a', 'b')",
  ],
  B: [
    "{N} < {N}",
    "{D} = {D}",
    "{T} LIKE {T}",
    "{T} IN ('ab', 'c')",
    "luhn_valid({T})",
    "iban_valid({T})",
    "{B} OR {B}",
    "{I} IS NULL",
  ],
};

/** Generates a condition whose leaves are `leaf(column)`. */
function arbitraryCondition(leaf: (column: string) => string) {
  const leaves = { I: leaf("i"), N: leaf("f"), D: leaf("d"), T: leaf("t"), B: `${leaf("i")} > 1` };
  return fc.array(fc.nat(), { minLength: 20, maxLength: 20 }).map((picks) => {
    let picked = 0;
    const buildExpression = (type, depth) => {
      if (depth === 0) return leaves[type];
      const form = forms[type][picks[picked++ % picks.length] % forms[type].length];
      return form.replace(/\{(\w)\}/g, (_, inner) => `(${buildExpression(inner, depth - 1)})`);
    };
    return buildExpression("B", 2 + (picks.at(-1) % 2));
  });
}

const row = arbitraryCondition((column) => column);
const aggregateCondition = arbitraryCondition((column) => `max(${column})`);
const window = arbitraryCondition((column) => `max(${column}) OVER (ORDER BY t)`);
const subquery = arbitraryCondition((column) => `(SELECT max(o.${column}) FROM other o WHERE o.t = data.t)`);

export const arbitraryExpressionRules = fc
  .oneof(
    fc.oneof(row, window).map((assert) => ({ assert })),
    row.map((when) => ({ when, grain: ["t"] })),
    row.map((where) => ({ matches: { table: "other", on: ["t"], where } })),
    row.map((test) => ({ aggregate: `count_if(${test}) = 0` })),
    aggregateCondition.map((aggregate) => ({ aggregate })),
    aggregateCondition.map((aggregate) => ({ aggregate, by: ["t"] })),
    aggregateCondition.map((test) => ({ aggregate: `previous(if(${test}, 1, 0)) = count(*)`, by: ["t"] })),
    fc.oneof(row, subquery).map((test) => ({ sql: `SELECT t FROM data WHERE ${test}` })),
    fc.oneof(window, aggregateCondition).map((test) => ({ sql: `SELECT ${test} AS x FROM data` })),
    aggregateCondition.map((test) => ({ sql: `SELECT t FROM data GROUP BY t HAVING ${test}` })),
  )
  .map((rule) => [{ id: "r", ...rule }]);
