import { AssayError } from "../lib/errors.ts";
import type { Connector } from "./connector.ts";
import { directoryConnector } from "./directory/index.ts";
import { httpsConnector } from "./https/index.ts";
import { mysqlConnector } from "./mysql/index.ts";
import { postgresConnector } from "./postgres/index.ts";
import { s3Connector } from "./s3/index.ts";
import { trinoConnector } from "./trino/index.ts";

export const CONNECTORS: Connector[] = [
  postgresConnector,
  mysqlConnector,
  trinoConnector,
  s3Connector,
  httpsConnector,
  directoryConnector,
];

export const URL_SCHEMES = CONNECTORS.flatMap(({ schemes }) => schemes);

export function findConnector(url: string): Connector | undefined {
  const scheme = url.match(/^(\w+):\/\//)?.[1]?.toLowerCase() ?? "";
  return CONNECTORS.find(({ schemes }) => schemes.includes(scheme));
}

export function getConnector(url: string): Connector {
  const connector = findConnector(url);
  if (connector) return connector;
  throw new AssayError("invalid_request", `The connection's URL scheme must be one of ${URL_SCHEMES.join(", ")}.`);
}
