// Runs the orders checks as minimal SQL that finds the same rows, with no alternative formats, evidence or storage.
// Assay runs on DuckDB, so this is an upper bound on its speed.
import { DuckDBInstance } from "@duckdb/node-api";
import { COUNTRIES } from "../orders/generate.mjs";

const TYPES = {
  order_id: "BIGINT",
  qty: "BIGINT",
  price: "DECIMAL(18, 2)",
  discount: "DECIMAL(18, 2)",
  ordered: "DATE",
};
const PREDICATES = [
  "typed_order_id IS NOT NULL",
  "coalesce(customer <> '', false)",
  "regexp_full_match(email, '[^@ ]+@[^@ ]+\\.[a-z]+')",
  "regexp_full_match(sku, 'SK-\\d{5}')",
  "status IN ('new', 'paid', 'shipped', 'returned')",
  `TRY_CAST(country AS ENUM(${COUNTRIES.map((code) => `'${code}'`)})) IS NOT NULL`,
  "typed_qty BETWEEN 1 AND 1000",
  "typed_price >= 0",
  "typed_discount <= 0.5",
  "typed_ordered >= DATE '2020-01-01'",
  "gift IN ('yes', 'no')",
  "length(note) <= 40",
];

/** A cast alone would accept `1.5` as an integer, so the text must also be a prefix of the formatted value. */
const buildExactCastSql = (name) =>
  `(${name} IS NULL OR coalesce(starts_with(CAST(typed_${name} AS VARCHAR), ${name}), false))`;

export async function checkWithDuckDb(path) {
  const start = performance.now();
  const isText = !path.endsWith(".parquet");
  const casts = Object.entries(TYPES).map(([name, type]) => `TRY_CAST(${name} AS ${type}) AS typed_${name}`);
  const source = isText ? `read_csv('${path}', all_varchar = true, sample_size = 100)` : `read_parquet('${path}')`;
  const predicates = [...PREDICATES, ...(isText ? Object.keys(TYPES).map(buildExactCastSql) : [])];
  const instance = await DuckDBInstance.create(":memory:", { disabled_optimizers: "in_clause,type_pushdown" });
  const connection = await instance.connect();
  await connection.run(`CREATE TABLE scan AS SELECT typed_order_id AS id, NOT (${predicates.join(" AND ")}) AS fails
    FROM (SELECT *, ${casts} FROM ${source})`);
  const failing = await connection.runAndReadAll(`SELECT CAST(rowid + 1 AS INTEGER) AS row FROM scan
    WHERE fails OR id IN (SELECT id FROM scan GROUP BY id HAVING count(*) > 1) ORDER BY row`);
  const result = { rows: failing.getColumns()[0], seconds: (performance.now() - start) / 1000 };
  connection.closeSync();
  instance.closeSync();
  return result;
}
