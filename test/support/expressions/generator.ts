// Generates well-typed random expressions over the columns of the differential test.
import * as fc from "fast-check";

const MAX_DEPTH = 3;

/** By type: its columns and constants, and the forms that give it. `{type}` is an operand. */
const GRAMMAR = {
  integer: [
    ["n", "m", "2", "(-1)"],
    [
      "({integer} + {integer})",
      "({integer} % 5)",
      "length({text})",
      "strpos({text}, {text})",
      "(({date} - {date}) % 40)",
      "coalesce({integer}, {integer})",
    ],
  ],
  number: [
    ["amt", "n", "0.25", "(-1.5)"],
    [
      "({number} - {number})",
      "({number} * {integer})",
      "round({number}, 1)",
      "trunc({number}, 1)",
      "abs({number})",
      "greatest({number}, {number})",
      "extract(day FROM {date})",
      "extract(hour FROM {timestamp})",
      "extract(epoch FROM {interval})",
      "nullif({number}, {number})",
    ],
  ],
  text: [
    ["s", "grp", "tags", "'a'::text"],
    [
      "({text} || {text})",
      "upper({text})",
      "initcap({text})",
      "reverse({text})",
      "substr({text}, {integer})",
      "right({text}, {integer})",
      "replace({text}, {text}, 'é')",
      "concat({text}, {integer})",
      "({date})::text",
      "({interval})::text",
      "({timestamp})::text",
      "to_char({date}, 'Mon DD')",
    ],
  ],
  date: [
    ["d", "e", "DATE '2024-05-31'"],
    [
      "({date} + ({integer}))",
      "({timestamp})::date",
      "({date} + {interval})::date",
      "least({date}, {date})",
      "date_trunc('month', {date})::date",
    ],
  ],
  timestamp: [
    ["ts", "ts2"],
    [
      "({timestamp} + {interval})",
      "date_trunc('day', {timestamp})",
      "({date})::timestamptz",
      "coalesce({timestamp}, {timestamp})",
    ],
  ],
  interval: [
    ["iv", "INTERVAL '1 month 1 day'", "INTERVAL '-90 minutes'"],
    [
      "({timestamp} - {timestamp})",
      "age({date}, {date})",
      "({interval} - {interval})",
      "({interval} * ({integer} % 3))",
    ],
  ],
  boolean: [
    ["ok"],
    [
      "({number} < {number})",
      "({text} <= {text})",
      "({date} = {date})",
      "({timestamp} > {date})",
      "({interval} >= {interval})",
      "({text} LIKE '%a%')",
      "({text} ~* '^\\w+\\W')",
      "({boolean} AND NOT {boolean})",
      "({boolean} OR {boolean})",
      "({number} IS DISTINCT FROM {number})",
      "({number} BETWEEN SYMMETRIC {number} AND {number})",
      "({text} IS NULL)",
    ],
  ],
};

function buildArbitrary(type, depth) {
  const [leaves, forms] = GRAMMAR[type];
  if (depth === 0) return fc.constantFrom(...leaves);
  return fc.constantFrom(...forms, `CASE WHEN {boolean} THEN {${type}} ELSE {${type}} END`).chain((form) => {
    const operands = Array.from(form.matchAll(/\{(\w+)\}/g), ([, operandType]) =>
      fc.nat(depth - 1).chain((operandDepth) => buildArbitrary(operandType, operandDepth)),
    );
    return fc.tuple(...operands).map((texts) => form.replace(/\{\w+\}/g, () => texts.shift()));
  });
}

export const arbitraryExpression = fc
  .constantFrom(...Object.keys(GRAMMAR))
  .chain((type) => buildArbitrary(type, MAX_DEPTH));
