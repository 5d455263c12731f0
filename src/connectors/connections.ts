// Resolves a source reference against the connections that the operator has configured.
import { AssayError } from "../lib/errors.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { assertRelativePath } from "../model/source-parameters.ts";
import type { Labels, SourceReference } from "../model/table.ts";
import type { ReferenceInput } from "./connector.ts";
import { getConnector } from "./registry.ts";

/** URLs by lower-case name. */
export type Connections = Readonly<Record<string, string>>;

export function getConnectionUrl(name: string, connections: Connections): string {
  const url = Object.hasOwn(connections, name) ? connections[name] : undefined;
  if (url !== undefined) return url;
  const hint = didYouMean(name, Object.keys(connections));
  throw new AssayError("invalid_request", `There is no connection named "${name}".${hint}`);
}

/** Validates `reference` without connecting, and returns the input that reads it. */
export function resolveReference(
  reference: SourceReference,
  connections: Connections,
  labels: Labels = {},
): ReferenceInput {
  const connectionUrl = getConnectionUrl(reference.connection, connections);
  const allowed = getConnector(connectionUrl).kind === "database" ? ["table", "query"] : ["path"];
  const provided = (["table", "query", "path"] as const).filter((field) => reference[field] !== undefined);
  if (provided.length !== 1 || !provided.every((field) => allowed.includes(field) && reference[field]?.trim())) {
    const fields = allowed.map((field) => `a "${field}"`).join(" or ");
    throw new AssayError(
      "invalid_request",
      `A source on the connection "${reference.connection}" takes ${fields}, and nothing else.`,
    );
  }
  if (reference.path !== undefined) assertRelativePath(reference.path);
  return { kind: "reference", reference, connectionUrl, ...labels };
}
