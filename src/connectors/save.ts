// Saves an output to a writable connection. A concurrent reader sees the old content or the new, never a mixture.
import { AssayError } from "../lib/errors.ts";
import type { Destination } from "../model/table.ts";
import { type Connections, resolveReference } from "./connections.ts";
import type {
  Connector,
  DatabaseConnector,
  ExistingFile,
  FileConnector,
  FileDestination,
  SaveOptions,
  TableContent,
} from "./connector.ts";
import { removeDotSegments } from "./files/glob.ts";
import { CONNECTORS, getConnector } from "./registry.ts";

type FileReference = { connection: string; path: string };

const isWritable = (connector: Connector): boolean => "openDestination" in connector || "saveTable" in connector;

/** Validates `destination` without connecting. The returned URL's connector can write that kind of destination. */
export function checkDestination(destination: Destination, connections: Connections): string {
  const { connectionUrl } = resolveReference(destination, connections);
  const isMarked = new URLSearchParams(connectionUrl.split("?")[1]).get("writable") === "true";
  if (isMarked && isWritable(getConnector(connectionUrl))) return connectionUrl;
  const schemes = CONNECTORS.filter(isWritable).map(({ schemes }) => schemes[0]);
  const schemeList = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(schemes.toReversed());
  throw new AssayError(
    "forbidden",
    `The connection "${destination.connection}" is not writable. A ${schemeList} URL becomes so with ?writable=true.`,
  );
}

function openDestination(
  destination: FileReference,
  connections: Connections,
  signal: AbortSignal | undefined,
): Promise<FileDestination> {
  const url = checkDestination(destination, connections);
  if (/(^|\/)\.?$/.test(destination.path))
    throw new AssayError("invalid_request", "A path to save at must end in a file's name.");
  return (getConnector(url) as Required<FileConnector>).openDestination(url, { signal });
}

export async function inspectDestination(
  destination: FileReference,
  connections: Connections,
  signal?: AbortSignal,
): Promise<ExistingFile> {
  return (await openDestination(destination, connections, signal)).inspectFile(removeDotSegments(destination.path));
}

export async function saveFile(
  destination: FileReference,
  connections: Connections,
  localPath: string,
  options: SaveOptions = {},
): Promise<void> {
  const files = await openDestination(destination, connections, options.signal);
  await files.saveFile(removeDotSegments(destination.path), localPath, options);
}

export async function saveTable(
  destination: { connection: string; table: string },
  connections: Connections,
  content: TableContent,
  signal?: AbortSignal,
): Promise<void> {
  const url = checkDestination(destination, connections);
  await (getConnector(url) as Required<DatabaseConnector>).saveTable(url, destination.table, content, signal);
}
