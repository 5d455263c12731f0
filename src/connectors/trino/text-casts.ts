// Builds SQL that casts Trino's values to the same text as the Parquet and PostgreSQL readers produce.
export const quoteStringLiteral = (text: string): string => `'${text.replaceAll("'", "''")}'`;

const castToVarchar = (value: string): string => `CAST(${value} AS VARCHAR)`;

/** The value of `text` must contain a decimal point. */
export const buildTrimZerosSql = (text: string): string => `rtrim(rtrim(${text}, '0'), '.')`;

/** Trino writes every double with an exponent, as `1.5E0`. */
export function buildDoubleTextSql(value: string): string {
  const rawText = castToVarchar(value);
  const plain = buildTrimZerosSql(castToVarchar(`CAST(${rawText} AS DECIMAL(38, 21))`));
  const exponent = "part -> 'e' || coalesce(part[1], '+') || lpad(part[2], greatest(2, length(part[2])), '0')";
  const scientific = `replace(lower(regexp_replace(${rawText}, '(?:\\.0)?E(-)?([0-9]+)', ${exponent})), 'infinity', 'inf')`;
  return `CASE WHEN ${value} = 0 OR abs(${value}) BETWEEN 1e-4 AND 9999999999999998e0 THEN ${plain} ELSE ${scientific} END`;
}

export const buildTimeTextSql = (value: string): string =>
  `regexp_replace(${castToVarchar(value)}, '\\.0+\\z|(\\.[0-9]*[1-9])0+\\z', '$1')`;

export const isNonTextType = (type: string): boolean =>
  /^(?:\w*int\w*$|real|double|decimal|boolean|date|time)/.test(type);

export function buildCellTextSql(column: string, type: string): string {
  if (type === "double") return buildDoubleTextSql(column);
  if (type === "real") return buildDoubleTextSql(`CAST(${castToVarchar(column)} AS DOUBLE)`);
  if (type === "varbinary") return `('\\x' || lower(to_hex(${column})))`;
  if (/^char\b/.test(type)) return `rtrim(${castToVarchar(column)}, ' ')`;
  // JSON's null is a missing value, as it is in a JSON file.
  if (type === "json") return `nullif(json_format(${column}), 'null')`;
  if (/^(?:array|map|row)\b/.test(type)) return `json_format(CAST(${column} AS JSON))`;
  if (/^timestamp.* with time zone$/.test(type))
    return `(${buildTimeTextSql(`CAST(at_timezone(${column}, 'UTC') AS TIMESTAMP(12))`)} || '+00')`;
  return type.startsWith("time") ? buildTimeTextSql(column) : castToVarchar(column);
}
