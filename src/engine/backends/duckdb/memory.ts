// The in-process backend for small inputs. Rows are bound to prepared queries, so connections hold no run state.

import { hash } from "node:crypto";
import type { StagedRecord, Table } from "../../../model/table.ts";
import type { NativeCells } from "../../compile/sql/context.ts";
import { cellColumn, LINE, PARENT, POINTER, RAW, READ_ERROR, ROW, RUN, TYPED } from "../../compile/sql/frame.ts";
import type { Scan, TableProgram } from "../../compile/table-program.ts";
import {
  buildRowRanges,
  type ColumnTypes,
  fetchAllRows,
  type LoadOptions,
  type QueryBackend,
  type ResultListener,
  type Row,
  type RowCounts,
  type RowRange,
  readUncached,
  type StagedRows,
  TooLargeForMemory,
} from "../query-backend.ts";
import { countOutcomes, countRecords, parseReportedRow } from "../results.ts";
import { duckdbDialect } from "./dialect.ts";
import type { SharedQueries } from "./sharing.ts";

/** The limit on rows times rules. A larger run could block the server for too long. */
const MAX_OUTCOMES = 100_000;

/** Formatting this many findings occupies the server's event loop for about 200 ms. */
const MAX_FINDINGS_IN_SERVER = 20_000;
/** Comparing a failing value with this many candidates for a suggestion costs at most as much as one finding. */
const CANDIDATES_PER_FINDING = 100;

/** A report's cost is known only from the outcome counts. An expensive run is repeated in a child process. */
function checkReportCost({ words }: TableProgram, { outcomeCounts }: RowCounts): void {
  let cost = 0;
  for (const { rule, compiledCheck } of words.flat()) {
    cost +=
      (outcomeCounts.get(rule.id)?.failed ?? 0) * (1 + (compiledCheck.candidateCount ?? 0) / CANDIDATES_PER_FINDING);
  }
  if (cost > MAX_FINDINGS_IN_SERVER) throw new TooLargeForMemory();
}

interface Relation {
  /** `readers` is the SQL that reads the relation. */
  sql(placeholder: string, readers: string): string;
  json?: string;
  /** The hash of a lookup's JSON. */
  digest?: string;
}

const listRecords = ({ parts }: Table): StagedRecord[] =>
  ([] as StagedRecord[]).concat(...parts.map((part) => (part.kind === "memory" ? part.records : [])));

/** JSON.stringify escapes a lone surrogate, which DuckDB rejects. It becomes U+FFFD, as it would in a file. */
const toWellFormedJson = (json: string): string =>
  json.includes("\\ud")
    ? json.replace(/\\(?:\\|ud[89a-f]..)/g, (match) => (match.length > 2 ? "\ufffd" : match))
    : json;

const serializeRecords = (records: StagedRecord[]): string => toWellFormedJson(JSON.stringify(records));

/** Caches serialised lookups, which keep their object identity across runs and can be much larger than the data. */
const lookups = new WeakMap<Table, Pick<Relation, "json" | "digest">>();

function serializeLookup(table: Table): Pick<Relation, "json" | "digest"> {
  const cached = lookups.get(table);
  if (cached) return cached;
  const json = serializeRecords(listRecords(table));
  const serialized = { json, digest: hash("sha256", json) };
  lookups.set(table, serialized);
  return serialized;
}

/** Unnests a JSON list of runs, each a list of records of `recordType`, into `RUN`, the record `r` and `ROW`. */
function buildRecordsSql(placeholder: string, recordType: unknown): string {
  const parsed = `SELECT from_json(${placeholder}::VARCHAR, '${JSON.stringify([[recordType]])}') AS runs`;
  const runs = `SELECT unnest(runs) AS records, unnest(range(1, len(runs) + 1)) AS ${RUN} FROM (${parsed})`;
  return `SELECT ${RUN}, unnest(records) AS r, unnest(range(1, len(records) + 1)) AS ${ROW} FROM (${runs})`;
}

function buildSourceSql(placeholder: string, width: number, isData: boolean): string {
  const metadataColumns = [
    `CAST(r[1] AS BIGINT) AS ${LINE}`,
    `r[2] AS ${READ_ERROR}`,
    `r[3] AS ${RAW}`,
    `r[4] AS ${TYPED}`,
    `CAST(r[5] AS BIGINT) AS ${PARENT}`,
    `r[6] AS ${POINTER}`,
  ];
  const cells = Array.from({ length: width }, (_, index) => `r[${index + 7}] AS ${cellColumn(index)}`);
  const records = buildRecordsSql(placeholder, ["VARCHAR"]);
  return `SELECT ${[...(isData ? [RUN] : []), ROW, ...metadataColumns, ...cells].join(", ")} FROM (${records})`;
}

/** Each query scans only the columns that it reads. The SQL is cached, since it is the key of a prepared query. */
const scans = new WeakMap<Scan, Map<string, string>>();

function getScanSql(scan: Scan, source: string, readers: string): string {
  const sqlByKey = scans.get(scan) ?? new Map<string, string>();
  const sql = sqlByKey.get(source + readers) ?? scan(source, [ROW], readers);
  scans.set(scan, sqlByKey.set(source + readers, sql));
  return sql;
}

export class MemoryBackend implements QueryBackend {
  readonly dialect = duckdbDialect;
  readonly isInMemory = true;
  readonly recall = readUncached;
  readonly getRowNumber = Number;
  readonly #queries: SharedQueries;
  readonly #ruleCount: number;
  readonly #signal: AbortSignal | undefined;
  readonly #relations = new Map<string, Relation>();

  constructor(queries: SharedQueries, ruleCount: number, signal: AbortSignal | undefined) {
    this.#queries = queries;
    this.#ruleCount = ruleCount;
    this.#signal = signal;
  }

  /** DuckDB supports every rule. */
  validateRules(): void {}

  /** Records are bound as text. */
  getNativeCells(): NativeCells {
    return {};
  }

  async load(name: string, table: Table, { spec, scan, records: parents, isLookup }: LoadOptions): Promise<RowRange[]> {
    const records = listRecords(table);
    if ((scan || parents) && records.length * this.#ruleCount > MAX_OUTCOMES) throw new TooLargeForMemory();
    const sql = (placeholder: string, readers: string): string => {
      const source = buildSourceSql(placeholder, spec.columns.length, Boolean(scan));
      return scan ? getScanSql(scan, source, readers) : source;
    };
    this.#relations.set(name, { sql, ...(isLookup ? serializeLookup(table) : { json: serializeRecords(records) }) });
    return buildRowRanges([{ rowCount: records.length, file: table.parts[0]?.file }]);
  }

  async materialize(name: string, sql: string): Promise<void> {
    this.#relations.set(name, { sql: () => sql });
  }

  /** Prepends the relations that `query` reads as CTEs. The relation loaded last gets the first parameter. */
  #buildCompleteQuery(query: string): { sql: string; inputs: string[]; used: Relation[] } {
    const used: Relation[] = [];
    const inputs: string[] = [];
    const definitions: string[] = [];
    let readers = query;
    for (const [name, relation] of [...this.#relations].reverse()) {
      if (!new RegExp(`FROM ${name}\\b`).test(readers)) continue;
      used.push(relation);
      const sql = relation.sql(relation.json === undefined ? "" : `$${inputs.push(relation.json)}`, readers);
      if (relation.json === undefined) readers += ` ${sql}`;
      definitions.unshift(`${name} AS (${sql})`);
    }
    const sql = definitions.length > 0 ? `WITH ${definitions.join(", ")} ${query}` : query;
    return { sql, inputs, used };
  }

  async *batches(query: string, isShared = false): AsyncIterable<Row[]> {
    const { sql, inputs, used } = this.#buildCompleteQuery(query);
    const { resultCache, sessions } = this.#queries;
    const values = inputs.map((input) => `[${input}]`);
    const digests = used.map(({ digest }) => digest);
    const key = digests.every(Boolean) && hash("sha256", sql + digests);
    const runQuery = (): Promise<Row[]> =>
      isShared
        ? this.#queries.query(sql, inputs[0] as string, values.slice(1))
        : sessions.query(sql, values, this.#signal);
    const rows = (key && resultCache.get(key)) || (await runQuery());
    if (key) resultCache.set(key, rows);
    yield rows;
  }

  async readResults(program: TableProgram, counts: RowCounts, { onRows }: ResultListener): Promise<void> {
    const { result, words, recordCountsSql } = program;
    // Query setup dominates the cost of a small run, so one query returns both counts and rows.
    const rows = await fetchAllRows(this, result.sql, result.isShared);
    if (recordCountsSql) await countRecords(this, program, recordCountsSql, counts);
    else for (const row of rows) countOutcomes(program, row, 1, counts);
    checkReportCost(program, counts);
    onRows(
      rows
        .filter((row) => row[words.length + 1] !== null)
        .map((row) => parseReportedRow(row[words.length], row.slice(words.length + 1)))
        .sort(([a], [b]) => a - b),
    );
  }

  stageRows(columns: ColumnTypes): StagedRows {
    const queries = this.#queries;
    const rows: object[] = [];
    return {
      add: (row) => rows.push(row),
      async *readLines(buildSql) {
        const sql = buildSql(`SELECT ${RUN}, unnest(r) FROM (${buildRecordsSql("$1", columns)})`);
        const lines = await queries.query(sql, JSON.stringify(rows), []);
        yield Buffer.from(lines.map(([line]) => `${line}\n`).join(""));
      },
    };
  }
}
