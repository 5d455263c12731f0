// Finds the `$name` parameters in a source's query. Their values never become part of its text.
import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import type { ParameterValues } from "../../model/table.ts";

const SKIPPED_TOKENS = [
  /--[^\n]*/,
  /\/\*.*?\*\//,
  /\be'(?:[^'\\]|\\.|'')*'/,
  /'[^']*'/,
  /"[^"]*"/,
  /(?<tag>\$(?:[a-z_]\w*)?\$).*?\k<tag>/,
];
const TOKEN = new RegExp(
  [
    ...SKIPPED_TOKENS,
    /\b(?<not>not\s+)?in\s*(?:\$(?<list>\w+)|\(\s*\$(?<bracketed>\w+)\s*\))/,
    /\$(?<single>\w+)/,
    /(?<end>;)/,
    // A `$` within a name belongs to the name.
    /\w[\w$]*/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "gis",
);

export interface BoundQuery {
  /** One value for each parameter reference, in PostgreSQL's text format. */
  values: (string | null)[];
  /** Returns the query with each parameter reference replaced by the callback's result. */
  text(renderParameter: (index: number) => string): string;
}

const formatArrayLiteral = (items: string[]) =>
  `{${items.map((item) => `"${item.replace(/["\\]/g, "\\$&")}"`).join(",")}}`;

export function bindQuery(query: string, params: ParameterValues): BoundQuery {
  const values: (string | null)[] = [];
  const fragments = [""];
  let position = 0;
  const append = (text: string) => fragments.push(`${fragments.pop()}${text}`);
  for (const match of query.matchAll(TOKEN)) {
    const { not, list, bracketed, single, end } = match.groups ?? {};
    const name = list ?? bracketed ?? single;
    if (name === undefined && end === undefined) continue;
    append(query.slice(position, match.index));
    position = match.index + match[0].length;
    if (name === undefined) {
      if (!/^(\s|;|--[^\n]*\n)*$/.test(`${query.slice(position)}\n`)) {
        throw new AssayError("source_refused", "A source's query must be one statement.");
      }
      continue;
    }
    const value = Object.hasOwn(params, name) ? params[name] : undefined;
    if (value === undefined) {
      const hint = didYouMean(name, Object.keys(params));
      throw new AssayError("invalid_parameter", `The source's query uses $${name}, which is not a parameter.${hint}`);
    }
    const isList = single === undefined || Array.isArray(value);
    values.push(isList && value !== null ? formatArrayLiteral([value].flat()) : (value as string | null));
    if (single === undefined) append(not ? " <> ALL(" : " = ANY(");
    fragments.push(single === undefined ? ")" : "");
  }
  append(query.slice(position));
  return {
    values,
    text: (renderParameter) =>
      fragments.map((text, index) => (index === 0 ? "" : renderParameter(index - 1)) + text).join(""),
  };
}
