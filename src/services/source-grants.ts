// The `sources` of a key: what it may reach besides its rulesets' own sources.

import { type Connections, resolveReference } from "../connectors/connections.ts";
import { getLocation } from "../connectors/location.ts";
import { AssayError } from "../lib/errors.ts";
import type { SourceReference } from "../model/table.ts";

/** With neither `table` nor `path`, the whole connection. A string is `connection`, or that followed by `.` or `/` and a name. */
export type SourceGrant = string | Omit<SourceReference, "query">;

export function parseGrant(grant: SourceGrant, connections: Connections): SourceReference {
  if (typeof grant !== "string") return grant;
  const [, connection = grant, name] = /^([^./:]+)[./:](.+)$/s.exec(grant) ?? [];
  if (name === undefined || name === "*") return { connection };
  return { connection, [getLocation({ connection }, connections).kind]: name };
}

/** Refuses a grant that could never match, as when its connection is misspelled. */
export function validateGrants(grants: SourceGrant[], isLimited: boolean, connections: Connections): void {
  if (!isLimited) {
    const message =
      'A key with "sources" also needs "rulesets". A key that is not limited to rulesets reads every source.';
    throw new AssayError("invalid_request", message);
  }
  for (const grant of grants) {
    const reference = parseGrant(grant, connections);
    const isWhole = reference.table === undefined && reference.path === undefined;
    try {
      resolveReference(
        isWhole ? { ...reference, [getLocation(reference, connections).kind]: "*" } : reference,
        connections,
      );
    } catch (error) {
      if (!(error instanceof AssayError)) throw error;
      throw new AssayError("invalid_request", `In "sources", ${JSON.stringify(grant)} is invalid. ${error.message}`);
    }
  }
}
