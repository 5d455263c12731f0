// Builds the query for a source reference, for the databases that receive parameters as literals.
import { AssayError } from "../lib/errors.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { interpolateParameters } from "../model/source-parameters.ts";
import type { ParameterValues, SourceReference } from "../model/table.ts";

export interface QuerySyntax {
  /** The parts of a fully qualified name, such as `["schema", "table"]`. */
  nameParts: string[];
  /** Matches the comments and quoted text, in which `$name` is not a parameter. */
  skippedToken: RegExp;
  /** The content of `IN (…)` for an empty list. */
  emptyList: string;
  quoteIdentifier(name: string): string;
  quoteText(text: string): string;
  /** Builds the value of a list parameter outside `IN`. */
  buildArray(literals: string[]): string;
}

const PARAMETER_TOKEN = /\bin\s*(?:\$(?<list>\w+)|\(\s*\$(?<bracketed>\w+)\s*\))|\$(?<single>\w+)|(?<end>;)/;

/** Splits a qualified name into identifiers. A double-quoted identifier is case-sensitive (`exact`). */
export function splitQualifiedName(rawName: string, nameParts: string[]): { name: string; exact: boolean }[] {
  const identifiers = rawName.match(/(?:"[^"]*")+|[^."]+/g) ?? [];
  if (identifiers.join(".") !== rawName || identifiers.length > nameParts.length) {
    throw new AssayError(
      "source_refused",
      `"${rawName}" is not a table's name. Write table or ${nameParts.join(".")}.`,
    );
  }
  return identifiers.map((identifier) =>
    identifier.startsWith('"')
      ? { name: identifier.slice(1, -1).replaceAll('""', '"'), exact: true }
      : { name: identifier, exact: false },
  );
}

function inlineParameters(query: string, params: ParameterValues, syntax: QuerySyntax): string {
  const pattern = new RegExp(`${syntax.skippedToken.source}|${PARAMETER_TOKEN.source}`, "gis");
  return query.replace(
    pattern,
    (token, list?: string, bracketed?: string, single?: string, end?: string, offset = 0) => {
      if (end && !/^(?:\s|;|--[^\n]*\n)*$/.test(`${query.slice(offset)}\n`))
        throw new AssayError("source_refused", "A source's query must be one statement.");
      const name = list ?? bracketed ?? single;
      if (name === undefined) return end ? "" : token;
      const value = Object.hasOwn(params, name) ? params[name] : undefined;
      if (value === undefined) {
        const hint = didYouMean(name, Object.keys(params));
        throw new AssayError("invalid_parameter", `The source's query uses $${name}, which is not a parameter.${hint}`);
      }
      const literals = [value].flat().map((text) => (text === null ? "NULL" : syntax.quoteText(text)));
      if (single === undefined) return `IN (${literals.join(", ") || syntax.emptyList})`;
      return ` ${Array.isArray(value) ? syntax.buildArray(literals) : literals[0]} `;
    },
  );
}

export function buildSourceQuery(
  { table = "", query }: SourceReference,
  params: ParameterValues,
  syntax: QuerySyntax,
): string {
  if (query !== undefined) return inlineParameters(query, params, syntax);
  const identifiers = splitQualifiedName(table, syntax.nameParts).map(({ name }) =>
    syntax.quoteIdentifier(interpolateParameters(name, params)),
  );
  return `SELECT * FROM ${identifiers.join(".")}`;
}
