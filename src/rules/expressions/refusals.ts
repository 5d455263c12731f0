// The errors for functions, operators and syntax that the language does not have, each with what to write instead.
import { didYouMean } from "../../lib/nearest-match.ts";
import { RulesetError } from "../diagnostics.ts";
import { publicFunctionNames } from "./functions.ts";

/** A short name is close to too many others for a suggestion to be useful. */
const MIN_SUGGESTED_LENGTH = 5;

export const SET_FUNCTION =
  /^(?:unnest|generate_series|regexp_split_to_table|string_to_table|jsonb?_(?:array_elements(?:_text)?|object_keys))$/;

const ALTERNATIVES: [pattern: RegExp, advice: string][] = [
  [/^(?:len|size)$/, "Use length(), or cardinality() for an array."],
  [/^(?:instr|locate|charindex)$/, "Use strpos(text, part)."],
  [/^(?:ifnull|isnull|nvl)$/, "Use coalesce()."],
  [/^(?:iif|iff|nvl2|decode)$/, "Use CASE."],
  [
    /^(?:datediff|timestampdiff|months_between)$/,
    "Use date_diff(unit, from, to), age(), or subtract one date from the other.",
  ],
  [/^(?:dateadd|date_add|date_subtract|add_months)$/, "Add or subtract an interval: d + n * INTERVAL '1 month'."],
  [/^(?:getdate|sysdate|today|timeofday)$/, "Use now() or current_date."],
  [/^(?:strftime|date_format|format_date)$/, "Use to_char(value, 'YYYY-MM-DD')."],
  [/^(?:strptime|str_to_date|parse_date)$/, "Use to_date(text, 'YYYY-MM-DD'), or give the column a `format`."],
  [/^(?:dayofweek|weekday|doy|epoch)$/, "Use extract(), as in extract(dow FROM d)."],
  [/^mean$/, "Use avg()."],
  [/^(?:first|last)$/, "Use first_value() or last_value() with OVER (ORDER BY …)."],
  [/^(?:listagg|group_concat)$/, "Use string_agg(text, separator)."],
  [
    /^(?:random|random_normal|gen_random_uuid|uuidv[47])$/,
    "A rule must give the same result each time. To sample rows, use md5() of the key.",
  ],
  [/^(?:sha\d+|digest|encode)$/, "There are no binary strings. The only hash is md5()."],
  [/^(?:unaccent|to_ascii)$/, "Use translate(text, 'éè', 'ee')."],
  [/^(?:similarity|levenshtein|soundex|to_tsvector|to_tsquery|@@)$/, "Compare texts with ILIKE or a pattern."],
  [
    /^(?:pg_input_is_valid|isnumeric|isdate|pg_typeof)$/,
    "Use TRY_CAST(text AS type) IS NOT NULL, or give the column a `type`.",
  ],
  [/^(?:jsonb?_path_\w+|json_extract\w*|@\?)$/, "Read JSON with ->, ->> and #>>, or give the column a `path`."],
  [/^(?:to_jsonb?|row_to_json|jsonb?_\w+)$/, "JSON can only be read, with ->, ->>, ?, @> and jsonb_array_elements()."],
  [/^(?:date|ts|tstz|num|int[48])range$/, "There are no range types. Use BETWEEN, or (a, b) OVERLAPS (c, d)."],
  [/^==$/, "Use =."],
  [/^\*\*$/, "Use ^ or power()."],
  [/^\/\/$/, "Use div(a, b)."],
];

export function createUnknownFunctionError(name: string): RulesetError {
  if (SET_FUNCTION.test(name))
    return new RulesetError(
      `${name}() returns rows. Use it in the FROM clause of a subquery or of a \`sql\` rule.`,
      name,
    );
  const [, advice] = ALTERNATIVES.find(([pattern]) => pattern.test(name)) ?? [];
  const suggestion = name.length >= MIN_SUGGESTED_LENGTH ? didYouMean(name, [...publicFunctionNames, "previous"]) : "";
  const hint = advice ? ` ${advice}` : suggestion || " The reference for expressions lists those that exist.";
  return new RulesetError(`Unknown ${/^\w/.test(name) ? "function" : "operator"} "${name}".${hint}`, name);
}

const SYNTAX_ERRORS: [tag: RegExp, message: string][] = [
  [
    /^RowExpr$/,
    "A row such as (a, b) can only be compared, tested with IN or IS NULL, or counted with count(DISTINCT …).",
  ],
  [/^Json/, "SQL/JSON functions are not supported. Read JSON with ->, ->> and #>>."],
  [/^Xml/, "XML functions are not supported. Match the text with a pattern."],
  [/^Grouping/, "ROLLUP, CUBE and GROUPING SETS are not supported. Join several queries with UNION ALL."],
  [/^NamedArgExpr$/, "Arguments are given in order, without names."],
];

export function createUnknownSyntaxError(tag: string): RulesetError {
  const [, message] = SYNTAX_ERRORS.find(([pattern]) => pattern.test(tag)) ?? [];
  return new RulesetError(
    message ?? `The language has no ${tag} expression. The reference for expressions lists its syntax.`,
  );
}
