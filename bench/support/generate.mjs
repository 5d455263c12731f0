// Helpers that write the benchmarks' data.
import { existsSync, renameSync } from "node:fs";
import { DuckDBInstance } from "@duckdb/node-api";

/** Skips `write` if an earlier benchmark has completed the file. */
export async function writeOnce(path, write) {
  if (existsSync(path)) return;
  await write(`${path}.partial`);
  renameSync(`${path}.partial`, path);
}

export async function copyQueryToFile(query, path, options) {
  const instance = await DuckDBInstance.create(":memory:", { disabled_optimizers: "type_pushdown" });
  await (await instance.connect()).run(`COPY (${query}) TO '${path}' (${options})`);
  instance.closeSync();
}

/** Returns SQL for an integer from 0 to `limit` - 1 that depends only on the row `n` and `seed`. */
export const buildRandomSql = (seed, limit) => `CAST(hash(hash(n) + ${seed}::HUGEINT) % ${limit} AS INTEGER)`;

/**
 * Selects `rows` rows. `columns` has SQL for each valid cell, over the row number `n`. Each of `corruptions` is a column
 * and SQL for an invalid cell, and `invalidFraction` of the rows get one of them.
 */
export function buildRowsSql(columns, corruptions, { rows, invalidFraction }) {
  const cells = Object.entries(columns).map(([name, valid]) => {
    const branches = corruptions.flatMap(([column, invalid], index) =>
      column === name ? `WHEN corruption = ${index} THEN CAST(${invalid} AS VARCHAR)` : [],
    );
    const text = `CAST(${valid} AS VARCHAR)`;
    return `${branches.length > 0 ? `CASE ${branches.join(" ")} ELSE ${text} END` : text} AS "${name}"`;
  });
  const corruption = `CASE WHEN ${buildRandomSql(-1, 1e6)} < ${invalidFraction * 1e6} THEN ${buildRandomSql(-2, corruptions.length)} END`;
  return `SELECT ${cells.join(", ")} FROM (SELECT n, ${corruption} AS corruption FROM range(1, ${rows + 1}) numbers (n))`;
}
