// Parses a `trino://user:password@host:port/catalog/schema` URL into an origin and request headers.
import { AssayError } from "../../lib/errors.ts";

export interface Connection {
  origin: string;
  headers: Record<string, string>;
}

const SESSION_PREFIX = "session.";

const createUrlError = (problem: string): AssayError =>
  new AssayError("source_refused", `The URL of the Trino connection ${problem}.`);

function decodeComponent(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    throw createUrlError("has a % that is not percent-encoded");
  }
}

export function parseConnection(connectionUrl: string): Connection {
  const { username, password, hostname, port, pathname, searchParams } = new URL(connectionUrl);
  const { ssl, token, ...others } = Object.fromEntries(searchParams);
  const unknown = Object.keys(others).find((name) => !name.startsWith(SESSION_PREFIX));
  if (unknown !== undefined) throw createUrlError(`has the option "${unknown}". It takes ssl, token and session.NAME`);
  if (![undefined, "true", "false"].includes(ssl)) throw createUrlError("has an ssl that is neither true nor false");
  const hasSecret = Boolean(password || token);
  if (hasSecret && ssl === "false") throw createUrlError("would send its password or token without TLS");
  const isSecure = ssl === undefined ? hasSecret || port === "443" : ssl === "true";

  const user = decodeComponent(username);
  const [catalog, schema, rest] = pathname.split("/").filter(Boolean).map(decodeComponent);
  if (rest !== undefined) throw createUrlError("has more than a catalog and a schema in its path");
  const session = Object.entries(others).map(
    ([name, value]) => `${name.slice(SESSION_PREFIX.length)}=${encodeURIComponent(value)}`,
  );
  const basic = password && `Basic ${Buffer.from(`${user}:${decodeComponent(password)}`).toString("base64")}`;
  const headers = Object.entries({
    authorization: token ? `Bearer ${token}` : basic,
    // Trino derives the user from the credentials. Sending a different user would request impersonation.
    "x-trino-user": token ? user : password ? "" : user || "assay",
    "x-trino-catalog": catalog,
    "x-trino-schema": schema,
    "x-trino-session": session.join(","),
    "x-trino-source": "assay",
    "x-trino-time-zone": "UTC",
    "x-trino-language": "en-US",
    // Without it, times are rounded to milliseconds.
    "x-trino-client-capabilities": "PARAMETRIC_DATETIME",
  }).filter((header): header is [string, string] => Boolean(header[1]));
  if (headers.some(([, value]) => /[^ -~]/.test(value))) throw createUrlError("has a name or token that is not ASCII");
  return {
    origin: isSecure ? `https://${hostname}:${port || 443}` : `http://${hostname}:${port || 8080}`,
    headers: Object.fromEntries(headers),
  };
}
