const MAX_WAIT_SECONDS = 86_400;

/** Returns the seconds that a Prefer header (RFC 7240) requests. Unknown preferences are ignored. */
export function parseWaitPreference(header = ""): number | undefined {
  const wait = /(?:^|,)\s*wait\s*=\s*"?(\d+)"?\s*(?:[,;]|$)/i.exec(header)?.[1];
  if (wait !== undefined) return Math.min(Number(wait), MAX_WAIT_SECONDS);
  return /(?:^|,)\s*respond-async\s*(?:[,;]|$)/i.test(header) ? 0 : undefined;
}
