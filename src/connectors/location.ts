// Compares source references by the tables or files that they name, however each is spelled.
import { posix } from "node:path";
import type { SourceReference } from "../model/table.ts";
import type { Connections } from "./connections.ts";
import { findConnector } from "./registry.ts";

const PARAMETER = /\$(?:\{(\w+)\}|(\w+))/g;

/** Tables or files. A segment may hold `*` and `?`, and one that holds `**` stands for any number of segments. */
export interface Location {
  kind: "table" | "path";
  /** The database, bucket or host. Two connections can share one. */
  server: string;
  /** The path's segments from the server's root, or the identifiers of the table's qualified name. */
  segments: string[];
  /** The schema of a table name that has none. */
  defaultSchema?: string | undefined;
}

export const getSourceName = ({ table, path }: SourceReference): string => table ?? path ?? "";

export const listNameParameters = (reference: SourceReference): string[] =>
  [...getSourceName(reference).matchAll(PARAMETER)].map(([, braced, bare]) => (braced ?? bare) as string);

/** Replaces each parameter in the table or path for which `getValue` returns a value. */
export function substituteParameters(
  { connection, table, path, query }: SourceReference,
  getValue: (name: string) => string | undefined,
): SourceReference {
  const substitute = (text: string): string =>
    text.replace(PARAMETER, (rawText, braced?: string, bare?: string) => getValue(braced ?? bare ?? "") ?? rawText);
  if (table !== undefined) return { connection, table: substitute(table) };
  return path === undefined ? { connection, query } : { connection, path: substitute(path) };
}

function splitTableName(name: string): string[] {
  return (name.match(/(?:"[^"]*")+|[^."]+/g) ?? []).map((identifier) =>
    identifier.startsWith('"') ? identifier.slice(1, -1).replaceAll('""', '"') : identifier.toLowerCase(),
  );
}

/** With neither `table` nor `path`, the location covers everything that the connection can access. */
export function getLocation({ connection, table, path }: SourceReference, connections: Connections): Location {
  const rawUrl = (Object.hasOwn(connections, connection) && connections[connection]) || "";
  const connector = findConnector(rawUrl);
  const url = URL.parse(rawUrl);
  if (connector?.kind === "database") {
    const server = url ? connector.getServerId(url) : connection;
    return { kind: "table", server, segments: splitTableName(table ?? ""), defaultSchema: connector.defaultSchema };
  }
  const root = decodeURIComponent((url?.pathname ?? "").replace(/%(?![\da-f]{2})/gi, "%25"));
  const segments = posix.join("/", root, (path ?? "").replaceAll("\\", "/")).split("/");
  return {
    kind: "path",
    server: url ? `${url.protocol}//${url.host}` : connection,
    segments: segments.filter(Boolean),
  };
}

/** Compares only the text before the first wildcard and after the last, so it can return a false positive. */
function maySegmentsMatch(left: string, right: string): boolean {
  const [leftPieces, rightPieces] = [left, right].map((text) => text.normalize().toLowerCase().split(/[*?]/)) as [
    string[],
    string[],
  ];
  if (leftPieces.length === 1 && rightPieces.length === 1) return leftPieces[0] === rightPieces[0];
  const fitsWithin = (pieces: string[], pattern: string[], test: "startsWith" | "endsWith", index: number): boolean =>
    pattern.length > 1 && (pieces.at(index) as string)[test](pattern.at(index) as string);
  return (
    (fitsWithin(leftPieces, rightPieces, "startsWith", 0) || fitsWithin(rightPieces, leftPieces, "startsWith", 0)) &&
    (fitsWithin(leftPieces, rightPieces, "endsWith", -1) || fitsWithin(rightPieces, leftPieces, "endsWith", -1))
  );
}

/** Whether both could name one table or file. A path may be a directory, and a table may lack its schema. */
export function mayOverlap(left: Location, right: Location): boolean {
  if (left.server !== right.server) return false;
  const [leftSegments, rightSegments] = [left, right].map(({ kind, segments }) =>
    kind === "table" ? segments.toReversed() : segments,
  ) as [string[], string[]];
  for (const [index, segment] of leftSegments.entries()) {
    const other = rightSegments[index];
    if (other === undefined) break;
    if (segment.includes("**") || other.includes("**"))
      return maySegmentsMatch(segment.replace(/\*\*.*/s, "*"), other.replace(/\*\*.*/s, "*"));
    if (!maySegmentsMatch(segment, other)) return false;
  }
  return true;
}

function segmentCovers(pattern: string, segment: string): boolean {
  if (pattern === segment) return true;
  if (segment.includes("**")) return false;
  const expression = RegExp.escape(pattern)
    .replace(/(?:\\\*)+/g, ".*")
    .replaceAll("\\?", "[^*]");
  return new RegExp(`^${expression}$`, "s").test(segment);
}

function segmentsCover([pattern, ...rest]: string[], segments: string[]): boolean {
  if (pattern === undefined) return true;
  if (pattern === "**") return segments.some((_, index) => segmentsCover(rest, segments.slice(index)));
  const [segment, ...below] = segments;
  return segment !== undefined && segmentCovers(pattern, segment) && segmentsCover(rest, below);
}

/** Whether every table or file that `inner` could name is one that `outer` names. */
export function coversLocation(outer: Location, inner: Location): boolean {
  if (outer.server !== inner.server) return false;
  if (outer.kind === "path" || outer.segments.length === 0) return segmentsCover(outer.segments, inner.segments);
  const qualify = ({ segments }: Location): string[] =>
    segments.length === 1 && outer.defaultSchema ? [outer.defaultSchema, ...segments] : segments;
  const [patterns, names] = [qualify(outer), qualify(inner)];
  // A parameter's value is always one identifier, so in a table's name `**` means no more than `*`.
  const identifiers = names.map((name) => name.replaceAll("**", "*"));
  return patterns.length === names.length && segmentsCover(patterns, identifiers);
}
