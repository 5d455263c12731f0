import { matchHeader } from "../../formats/columns.ts";
import { createWorkPath } from "../../formats/content.ts";
import { readWithNestedData } from "../../formats/nested-cells.ts";
import { AssayError } from "../../lib/errors.ts";
import { quoteIdentifier } from "../../lib/quote.ts";
import type { RowFilter } from "../../model/row-filter.ts";
import { interpolateParameters } from "../../model/source-parameters.ts";
import type { ParameterValues, ReadContext, ReadSpec, SourceReference, Table } from "../../model/table.ts";
import type { ReferenceInput, Snapshot } from "../connector.ts";
import { applyRowFilter, type FilteredSource } from "../row-filter.ts";
import { splitQualifiedName } from "../source-query.ts";
import {
  createPostgresClient,
  createRowSecurityError,
  NAME_PARTS,
  type Sql,
  translatePostgresError,
} from "./client.ts";
import { createCopyPart, writeCopyStream } from "./copy.ts";
import { postgresFilterDialect } from "./filter-dialect.ts";
import { assertSnapshotIsCurrent, createConflictError, LOCK_NOT_AVAILABLE, lockTables } from "./locks.ts";
import { bindQuery } from "./query.ts";
import { querySourceTypes } from "./source-types.ts";

// The OIDs of built-in types. A result describes a domain by its base type.
const [BOOLEAN, MONEY, CHAR, TIMESTAMPTZ] = [16, 790, 1042, 1184];
const JSON_TYPES = [114, 3802];
const NUMBERS_AND_TIMES = [20, 21, 23, 700, 701, 1700, 1082, 1083, 1114, 1184, 1266];

/** Plain COPY would write `t` for true, money with its symbol, char(n) padded, and timestamptz in any time zone. */
function buildExportSql(column: string, type: number | undefined, isNested = false): string {
  // JSON's null is a missing value, as it is in a JSON file.
  if (JSON_TYPES.includes(type ?? 0)) return `CASE WHEN ${column}::text !~ '^\\s*null\\s*$' THEN ${column} END`;
  if (type === MONEY) return `${column}::numeric`;
  if (isNested) return `to_json(${column})`;
  if (type === TIMESTAMPTZ) {
    const text = `(${column} AT TIME ZONE 'UTC')::text`;
    const isOrdinary = `${column} >= '0001-01-01 00:00+00' AND ${column} < 'infinity'`;
    return `CASE WHEN ${isOrdinary} THEN ${text} || '+00' ELSE replace(${text}, ' BC', '+00 BC') END`;
  }
  return type === BOOLEAN || type === CHAR ? `${column}::text` : column;
}

/** One read-only transaction, in which every table of a run is read. */
export class PostgresSnapshot implements Snapshot {
  readonly #client: ReturnType<typeof createPostgresClient>;
  readonly #context: ReadContext;
  #session: Promise<Sql> | undefined;
  #previous: Promise<unknown> = Promise.resolve();

  constructor(connectionUrl: string, context: ReadContext) {
    this.#client = createPostgresClient(connectionUrl, context.signal);
    this.#context = context;
  }

  /** Reads are serialized, because a connection can run nothing else during a COPY. */
  readTable(
    { reference, lockTables: lockNames = [] }: ReferenceInput,
    spec: ReadSpec,
    params: ParameterValues,
  ): Promise<Table> {
    const table = this.#previous.then(async () => {
      try {
        this.#session ??= this.#client.begin("ISOLATION LEVEL REPEATABLE READ READ ONLY", (sql) =>
          lockTables(sql, reference.connection, lockNames),
        );
        const sql = await this.#session;
        const query =
          reference.query === undefined
            ? `TABLE ${await this.#findTable(sql, reference.table ?? "", params)}`
            : await this.#bind(sql, reference.query, params);
        const table = await readWithNestedData(spec, this.#context, (tableSpec) => this.#copy(sql, query, tableSpec));
        await assertSnapshotIsCurrent(sql, reference.connection);
        return table;
      } catch (error) {
        throw await this.#explainError(translatePostgresError(error, this.#context.signal), reference, params);
      }
    });
    this.#previous = table;
    return table;
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #explainError(error: unknown, reference: SourceReference, params: ParameterValues): Promise<unknown> {
    if (!(error instanceof AssayError)) return error;
    const { sqlState, rowSecurityTable } = error.details;
    if (sqlState === LOCK_NOT_AVAILABLE) {
      const sourceText = reference.query ?? interpolateParameters(reference.table ?? "", params);
      return createConflictError({ kind: "locked", connection: reference.connection, sourceText });
    }
    if (typeof rowSecurityTable !== "string") return error;
    const sql = (await this.#session) as Sql;
    await sql`ROLLBACK`;
    const policies = await sql`
      SELECT DISTINCT policyname FROM pg_policies
      WHERE tablename = ${rowSecurityTable} AND cmd IN ('ALL', 'SELECT') ORDER BY 1`;
    return createRowSecurityError(
      rowSecurityTable,
      policies.map(({ policyname }) => policyname),
    );
  }

  /** Resolves `rawName` case-sensitively, then falls back to lower case as SQL does for unquoted identifiers. */
  async #findTable(sql: Sql, rawName: string, params: ParameterValues): Promise<string> {
    const identifiers = splitQualifiedName(rawName, NAME_PARTS).map((identifier) => ({
      ...identifier,
      name: interpolateParameters(identifier.name, params),
    }));
    const exactName = identifiers.map(({ name }) => quoteIdentifier(name)).join(".");
    const folded = identifiers.map(({ name, exact }) => quoteIdentifier(exact ? name : name.toLowerCase())).join(".");
    const [found] = await sql`SELECT coalesce(to_regclass(${exactName}), to_regclass(${folded}))::text AS name`;
    if (found?.name) return found.name;
    throw new AssayError("source_refused", `PostgreSQL has no table or view ${exactName}.`);
  }

  /** COPY takes no parameters, so each is bound into a setting of the transaction, which the query reads. */
  async #bind(sql: Sql, query: string, params: ParameterValues): Promise<string> {
    const { values, text } = bindQuery(query, params);
    const { types } = await this.#describe(
      sql,
      text((index) => `$${index + 1}`),
    );
    const parameterSql: string[] = [];
    for (const [index, value] of values.entries()) {
      const setting = `assay.parameter_${index}`;
      const [bound] = await sql`
        SELECT format_type(${types[index] ?? 0}::oid, -1) AS type, set_config(${setting}, ${value ?? ""}, true)`;
      parameterSql.push(`CAST(${value === null ? "NULL" : `current_setting('${setting}')`} AS ${bound?.type})`);
    }
    return text((index) => parameterSql[index] ?? "");
  }

  /** Parsing `query` alone proves that it is one whole statement, so it cannot escape the enclosing parentheses. */
  async #describe(sql: Sql, query: string) {
    try {
      return await sql.unsafe(query).describe();
    } catch (error) {
      throw translatePostgresError(error, this.#context.signal, true);
    }
  }

  async #applyFilter(sql: Sql, source: Omit<FilteredSource, "dialect" | "fetchRow">, filter: RowFilter) {
    // The default costs are those of a spinning disk, and would prefer a scan of the table to a few thousand probes.
    if (filter.selection) await sql.unsafe("SET LOCAL jit = off; SET LOCAL random_page_cost = 1.1");
    const fetchRow = async (text: string) => (await sql.unsafe(text).values())[0] as unknown[];
    return applyRowFilter({ ...source, dialect: postgresFilterDialect, fetchRow }, filter);
  }

  async #copy(sql: Sql, query: string, spec: ReadSpec): Promise<Table> {
    const fields = (await this.#describe(sql, query)).columns ?? [];
    if (fields.length === 0) throw new AssayError("source_refused", "A source's query must be a SELECT with columns.");
    const header = fields.map(({ name }) => name);
    const columns = matchHeader(header, spec);
    const sourceTypes = await querySourceTypes(
      sql,
      fields.map(({ type }) => type),
    );
    for (const column of columns) column.sourceType = sourceTypes.get(fields[column.position ?? -1]?.type ?? 0);
    const positions = [...new Set(columns.flatMap(({ position }) => position ?? []))];
    const selected = positions.map((position) => {
      const type = fields[position]?.type;
      return buildExportSql(`c${position}`, type, sourceTypes.get(type ?? 0)?.isNested);
    });
    // With a single column, a NULL would be a blank line, which the engine's scan drops.
    while (selected.length < 2) selected.push("NULL");
    const filtered =
      spec.rowFilter && (await this.#applyFilter(sql, { query, columns, columnCount: header.length }, spec.rowFilter));
    const select = `SELECT ${selected.join(", ")} FROM (${filtered?.query ?? query}\n) AS source (${header.map((_, index) => `c${index}`)})`;
    await this.#describe(sql, select);
    const path = createWorkPath(this.#context);
    await writeCopyStream(
      await sql.unsafe(`COPY (${select}) TO STDOUT (FORMAT csv, HEADER)`).readable(),
      path,
      this.#context,
    );

    const cellIndexes = columns.map(({ position }) => (position === null ? null : positions.indexOf(position)));
    const typed = columns
      .map(({ position }) => fields[position ?? -1]?.type ?? 0)
      .map((type) => (type === BOOLEAN || type === MONEY || NUMBERS_AND_TIMES.includes(type) ? "1" : "0"))
      .join("");
    const layout = { path, width: selected.length, cellIndexes, typed: typed.includes("1") ? typed : null };
    const headerTypes = fields.map(({ type }) => sourceTypes.get(type)?.name);
    const parts = [createCopyPart(layout, this.#context)];
    return { columns, header, headerTypes, parts, nested: {}, sourceMeasurements: filtered?.measurements };
  }
}
