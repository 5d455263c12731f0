// Hashes everything, apart from a group's own files, that its findings and counts depend on.
import { buildCacheKey } from "../../backends/duckdb/cache/directory.ts";
import type { CachedScans } from "../../backends/duckdb/cache/scans.ts";
import { fetchAllRows } from "../../backends/query-backend.ts";
import type { Program } from "../../compile/program.ts";
import { getRelationName } from "../../compile/sql/context.ts";
import type { TableProgram } from "../../compile/table-program.ts";
import type { CheckJob } from "../../job.ts";
import type { ResolvedInputs } from "../../resolve/resolve-inputs.ts";

function toJsonValue(_name: string, value: unknown): unknown {
  if (typeof value === "bigint" || value instanceof RegExp) return String(value);
  return value instanceof Map || value instanceof Set ? [...value] : value;
}

/** Each row's hash covers its row number, so equal rows do not cancel out. */
async function hashRelation({ database }: CachedScans, name: string): Promise<string> {
  return String(await fetchAllRows(database, `SELECT count(*), bit_xor(hash(hash(*COLUMNS(*)))) FROM ${name}`));
}

export async function buildResultKey(
  { plan, secret }: CheckJob,
  { sideTables, programSource }: ResolvedInputs,
  program: Program,
  scans: CachedScans,
  volumeSql: string | undefined,
): Promise<string> {
  const { result, words } = program.tables[0] as TableProgram;
  const planJson = JSON.stringify(plan, toJsonValue);
  const rulesJson = JSON.stringify([plan.rules, plan.tables, plan.fields], toJsonValue);
  // Earlier measures reach rows only as literals in `result.sql`. An unused `today` would expire every result nightly.
  const { previous: _previous, params, ...context } = programSource.context;
  const usedParams = Object.entries(params).filter(([name]) => rulesJson.includes(JSON.stringify(name)));
  const sql = [result.sql, volumeSql, ...program.queries.map(({ returned }) => returned.sql)].join("\n");
  const joinedTableHashes: string[] = [];
  for (const { name } of sideTables) {
    const relation = getRelationName(plan, name);
    if (new RegExp(`\\b${relation}\\b`).test(sql)) joinedTableHashes.push(await hashRelation(scans, relation));
  }
  const sources = words.flat().map(({ layout }) => layout.source);
  return buildCacheKey(scans.programKey, planJson, context, usedParams, sql, joinedTableHashes, sources, secret);
}
