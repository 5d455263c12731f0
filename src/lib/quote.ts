/** Quotes an identifier for standard SQL, which DuckDB, PostgreSQL and Trino all accept. */
export const quoteIdentifier = (name: string): string => `"${name.replaceAll('"', '""')}"`;

/** Quotes a field as RFC 4180 specifies. Most fields contain no quote, and testing for one is faster than replacing. */
export const quoteCsvField = (text: string): string => `"${text.includes('"') ? text.replaceAll('"', '""') : text}"`;
