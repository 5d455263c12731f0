// Reads and publishes entries through the API.

import type { Client } from "../../client/index.ts";
import type { components } from "../../client/schema.ts";
import { AssayError } from "../../lib/errors.ts";
import { formatCount } from "../../lib/format.ts";
import type { Document } from "../library.ts";
import { formatDiagnostics } from "../ruleset.ts";
import { settingsSchemas } from "../settings.ts";
import { formatHeadline } from "../text.ts";
import type { ValidatedEntry } from "../validate-entry.ts";

const DOCUMENT_KINDS = ["lookup", "template", "ruleset"] as const;

/** Lists the server's active documents, which a local ruleset may also reference. */
export async function listRemoteDocuments(client: Client): Promise<Document[]> {
  const documents: Document[] = [];
  for (const kind of DOCUMENT_KINDS) {
    for await (const { id, active } of client.list(`/v1/${kind}s`)) {
      const read = async () => (await client.get(`/v1/${kind}s/{id}`, { params: { path: { id } } })).text;
      if (active) documents.push({ kind, id, path: `the server's ${kind} ${id}`, read });
    }
  }
  return documents;
}

/** Returns the server's equivalent of `content`, or undefined if it has none or only a draft. */
export async function fetchRemoteContent(
  client: Client,
  { kind, id }: ValidatedEntry,
): Promise<ValidatedEntry["content"] | undefined> {
  const params = { path: { id } };
  try {
    if (kind === "owner" || kind === "schedule") {
      const settings = await client.get(`/v1/${kind}s/{id}`, { params });
      return Object.fromEntries(Object.entries(settings).filter(([name]) => name in settingsSchemas[kind].shape));
    }
    const { active, text } = await client.get(`/v1/${kind}s/{id}`, { params });
    return active ? text : undefined;
  } catch (error) {
    if (error instanceof AssayError && error.code === "not_found") return undefined;
    throw error;
  }
}

type Schemas = components["schemas"];

function listWarnings({ decisions, warnings = [] }: Schemas["PublishedEntry"]): string[] {
  const { discarded = 0, atRisk = 0 } = decisions ?? {};
  return [
    ...warnings,
    discarded > 0 &&
      `The next runs will discard ${formatCount(discarded, "decision")}. If a rule or column was renamed, set renamed_from before they start.`,
    atRisk > 0 &&
      `The key changed, so ${formatCount(atRisk, "decision")} will carry over only where rows match one to one.`,
  ].filter((warning) => warning !== false);
}

function formatEntryError({ kind, id, message, faults }: Schemas["PublicationError"], files: ValidatedEntry[]): string {
  const { path, content } = files.find((file) => file.kind === kind && file.id === id) as ValidatedEntry;
  if (faults && typeof content === "string") return formatDiagnostics(path, content, faults);
  return `${formatHeadline(path, "error", message)}\n\n`;
}

/** Publishes all of `files` or none. Returns the server's warnings about each. */
export async function publishEntries(client: Client, files: ValidatedEntry[]): Promise<string[][]> {
  const entries = files.map(({ kind, id, content }) => ({ kind, id, content }));
  try {
    const { items } = await client.post("/v1/publications", { body: { entries } as Schemas["PublicationRequest"] });
    return items.map(listWarnings);
  } catch (error) {
    if (!(error instanceof AssayError) || !error.details.errors) throw error;
    const errors = error.details.errors as Schemas["PublicationError"][];
    process.stderr.write(errors.map((entryError) => formatEntryError(entryError, files)).join(""));
    throw new AssayError(
      error.code,
      `The server rejected ${formatCount(errors.length, "file")}, so nothing was pushed.`,
    );
  }
}
