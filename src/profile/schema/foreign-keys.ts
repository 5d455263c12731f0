// Finds a table's foreign keys. Names propose an undeclared one, and a query in the database confirms it.
import { type CatalogTable, type ForeignKey, formatTableName, type TableName } from "../../connectors/catalog.ts";
import type { CatalogClient } from "../../connectors/connector.ts";
import { AssayError } from "../../lib/errors.ts";
import { proposeForeignKeys } from "./key-names.ts";

const MAX_SAMPLE_ROWS = 100_000;
/** An undeclared foreign key is not enforced, so it may have orphans. */
const MIN_MATCHED_SHARE = 0.9;
const INTEGER_TYPE = /^(?:tiny|small|medium|big)?int(?:eger)?$/;

export interface ConfirmedForeignKey extends ForeignKey {
  /** Null for a declared foreign key, which needs no evidence. */
  sample: { rowCount: number; matchedCount: number } | null;
  isParentEmpty: boolean;
}

const quoteTable = ({ quoteIdentifier }: CatalogClient, { schema, name }: TableName): string =>
  `${quoteIdentifier(schema)}.${quoteIdentifier(name)}`;

const hasIntegerType = ({ columns }: CatalogTable, column: string | undefined): boolean =>
  INTEGER_TYPE.test(columns.find(({ name }) => name === column)?.type ?? "");

/** Counts the sampled rows, those that have a parent, and the most parent rows that one of them matches. */
function buildSampleSql(client: CatalogClient, child: CatalogTable, parent: CatalogTable, key: ForeignKey): string {
  // Other types and collations may not be comparable with each other, but their text is.
  const buildValues = (columns: string[]): string[] =>
    columns.map((column, index) => {
      const isInteger = hasIntegerType(child, key.columns[index]) && hasIntegerType(parent, key.parentColumns[index]);
      const identifier = client.quoteIdentifier(column);
      return isInteger ? identifier : `CAST(${identifier} AS ${client.textType})`;
    });
  const buildSelectList = (values: string[]): string =>
    values.map((value, index) => `${value} AS k${index}`).join(", ");
  const [childValues, parentValues] = [buildValues(key.columns), buildValues(key.parentColumns)];
  return `
    SELECT count(*), count(p.row_count), max(p.row_count) FROM (
      SELECT ${buildSelectList(childValues)} FROM ${quoteTable(client, child)}
      WHERE ${childValues.map((value) => `${value} IS NOT NULL`).join(" AND ")} LIMIT ${MAX_SAMPLE_ROWS}
    ) c LEFT JOIN (
      SELECT ${buildSelectList(parentValues)}, count(*) AS row_count FROM ${quoteTable(client, parent)}
      GROUP BY ${parentValues.map((_, index) => index + 1).join(", ")}
    ) p ON ${childValues.map((_, index) => `c.k${index} = p.k${index}`).join(" AND ")}`;
}

/** `notes` names each foreign key that has no rule, because the database refused to read its parent. */
export async function findForeignKeys(
  client: CatalogClient,
  table: CatalogTable,
  tables: CatalogTable[],
): Promise<{ foreignKeys: ConfirmedForeignKey[]; notes: string[] }> {
  const foreignKeys: ConfirmedForeignKey[] = [];
  const notes: string[] = [];
  const fetchUnlessRefused = ({ columns, parent }: ForeignKey, sql: string) =>
    client.fetchRows(sql).catch((error) => {
      if (!(error instanceof AssayError) || error.code !== "source_refused") throw error;
      notes.push(`No rule checks ${columns.join(", ")} against ${formatTableName(parent)}. ${error.message}`);
      return undefined;
    });

  for (const key of table.foreignKeys) {
    const selectList = key.parentColumns.map(client.quoteIdentifier).join(", ");
    const rows = await fetchUnlessRefused(key, `SELECT ${selectList} FROM ${quoteTable(client, key.parent)} LIMIT 1`);
    if (rows) foreignKeys.push({ ...key, sample: null, isParentEmpty: rows.length === 0 });
  }
  for (const key of proposeForeignKeys(table, tables)) {
    const isCovered = ({ columns }: ForeignKey) => key.columns.every((column) => columns.includes(column));
    if (table.foreignKeys.some(isCovered) || foreignKeys.some(isCovered)) continue;
    const [counts = []] = (await fetchUnlessRefused(key, buildSampleSql(client, table, key.parent, key))) ?? [];
    const [rowCount = 0, matchedCount = 0, maxParentCount] = counts.map(Number);
    if (maxParentCount === 1 && matchedCount >= MIN_MATCHED_SHARE * rowCount)
      foreignKeys.push({ ...key, sample: { rowCount, matchedCount }, isParentEmpty: false });
  }
  return { foreignKeys, notes };
}
