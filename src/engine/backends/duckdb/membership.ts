// Tests a text against a long list without a join. A cast to an ENUM is a hash lookup, but each failed cast formats an
// error that lists every member. So a binary search first selects one of several short ENUMs.
const MIN_MEMBERS_PER_ENUM = 128;
const MAX_ENUMS = 128;

/** `value` is SQL that is not NULL. `quote` writes a text as a literal. */
export function buildEnumMembership(value: string, texts: string[], quote: (text: string) => string): string {
  // DuckDB orders texts by their UTF-8 bytes, and JavaScript by UTF-16 code units.
  const sorted = [...new Set(texts)].map((text) => Buffer.from(text)).sort(Buffer.compare);
  const membersPerEnum = Math.max(MIN_MEMBERS_PER_ENUM, Math.ceil(sorted.length / MAX_ENUMS));
  const buildSearch = (literals: string[]): string => {
    if (literals.length <= membersPerEnum) return `TRY_CAST(${value} AS ENUM(${literals.join(", ")})) IS NOT NULL`;
    const middle = literals.length >> 1;
    const [lower, upper] = [literals.slice(0, middle), literals.slice(middle)].map(buildSearch);
    return `CASE WHEN ${value} < ${literals[middle]} THEN ${lower} ELSE ${upper} END`;
  };
  return buildSearch(sorted.map((bytes) => quote(bytes.toString())));
}
