// Applies Assay's defaults to a PostgreSQL URL, for sources, saved outputs and the store alike.

/** With any of these in the URL, the driver derives the TLS mode itself. */
const TLS_PARAMETERS = ["sslmode", "ssl", "sslrootcert", "sslcert", "sslkey"];

/** `URL` cannot parse a list of hosts, so only the query is parsed. */
export function splitPostgresUrl(url: string): { address: string; parameters: URLSearchParams } {
  const [address = "", search] = url.split(/\?(.*)/);
  return { address, parameters: new URLSearchParams(search) };
}

/**
 * Defaults `sslmode` to `prefer`, as libpq does, and removes `omittedParameters` in any letter case. The driver sends
 * every parameter that it does not know to the server as a session setting.
 */
export function buildDriverUrl(url: string, omittedParameters: string[]): string {
  const { address, parameters } = splitPostgresUrl(url);
  const omitted = new Set(omittedParameters.map((name) => name.toLowerCase()));
  const retained = new URLSearchParams([...parameters].filter(([name]) => !omitted.has(name.toLowerCase())));
  const hasTlsMode = TLS_PARAMETERS.some((name) => retained.get(name)) || process.env.PGSSLMODE || process.env.PGSSL;
  if (!hasTlsMode) retained.set("sslmode", "prefer");
  return `${address}?${retained}`;
}
