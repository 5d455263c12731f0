// Compares a run on a PostgreSQL table against one SQL query per check. Fails if they count different rows.
import { deepStrictEqual } from "node:assert";
import { createReadStream } from "node:fs";
import { pipeline } from "node:stream/promises";
import postgres from "postgres";
import { COUNTRIES } from "../orders/generate.mjs";
import { publishOrders } from "../orders/publish.mjs";
import { getMedian } from "../support/median.mjs";

/** Lets the peer read the table from memory, and find duplicates without spilling. */
export const SERVER_SETTINGS = { shared_buffers: "1GB", work_mem: "256MB" };

// A staging table: the three columns that contain values of the wrong type must be text.
const TABLE = `orders (order_id bigint, customer text, email text, sku text, status text, country text, qty text,
  price text, discount numeric, ordered text, gift text, note text)`;
const IS_INTEGER = "qty ~ '^[+-]?[0-9]+$'";
const IS_DECIMAL = "price ~ '^[+-]?[0-9]+(\\.[0-9]{1,2})?$'";
const IS_DATE = `CASE WHEN ordered !~ '^[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])$' THEN false
  WHEN right(ordered, 2) <= '28' THEN true
  ELSE extract(day FROM (left(ordered, 8) || '01')::date + right(ordered, 2)::int - 1) > 28 END`;
/** The failure condition of each check in orders/ruleset.yaml that the table's column types do not enforce. */
const FAILURE_CONDITIONS = {
  "order_id.required": "order_id IS NULL",
  "order_id.unique": "order_id IN (SELECT order_id FROM orders GROUP BY 1 HAVING count(*) > 1)",
  "customer.required": "coalesce(trim(customer), '') = ''",
  "email.pattern": "email !~ '^[^@ ]+@[^@ ]+\\.[a-z]+$'",
  "sku.pattern": "sku !~ '^SK-[0-9]{5}$'",
  "status.in": "status NOT IN ('new', 'paid', 'shipped', 'returned')",
  "country.in": "country NOT IN (TABLE countries)",
  "qty.type": `NOT ${IS_INTEGER}`,
  "qty.min": `CASE WHEN ${IS_INTEGER} THEN qty::bigint < 1 END`,
  "qty.max": `CASE WHEN ${IS_INTEGER} THEN qty::bigint > 1000 END`,
  "price.type": `NOT ${IS_DECIMAL}`,
  "price.min": `CASE WHEN ${IS_DECIMAL} THEN price::numeric < 0 END`,
  "discount.max": "discount > 0.5",
  "ordered.type": `NOT ${IS_DATE}`,
  "ordered.min": `ordered < '2020-01-01' AND ${IS_DATE}`,
  "gift.in": "gift NOT IN ('yes', 'no')",
  "note.length": "length(note) > 40",
};

async function loadTables(sql, csvPath) {
  await sql.unsafe(`CREATE UNLOGGED TABLE ${TABLE}`);
  await pipeline(createReadStream(csvPath), await sql`COPY orders FROM STDIN (FORMAT csv, HEADER)`.writable());
  await sql`CREATE TABLE countries AS SELECT unnest(string_to_array(${COUNTRIES.join()}, ',')) AS code`;
  await sql`VACUUM ANALYZE orders, countries`;
}

async function queryEachCheck(sql) {
  const failed = {};
  for (const [rule, condition] of Object.entries(FAILURE_CONDITIONS)) {
    const { length } = await sql.unsafe(`SELECT order_id, ${rule.split(".")[0]} FROM orders WHERE ${condition}`);
    if (length > 0) failed[rule] = length;
  }
  return failed;
}

async function runAssay(service, round) {
  const source = { connection: "warehouse", table: "orders" };
  const run = await service.call("POST", "/v1/runs", { ruleset: "orders", source, dataset: `table-${round}` });
  return Object.fromEntries(run.rules.filter(({ failed }) => failed > 0).map(({ id, failed }) => [id, failed]));
}

/** `service` must have the server at `url` as its connection `warehouse`. Returns the median seconds of each side. */
export async function comparePostgresSource(service, url, csvPath, { assayRoundCount, peerRoundCount }) {
  const sql = postgres(url, { max: 1 });
  try {
    await loadTables(sql, csvPath);
    await publishOrders(service);
    const [assayRounds, peerRounds] = [[], []];
    for (let round = 0; round < assayRoundCount; round += 1) {
      if (round < peerRoundCount) peerRounds.push(await service.measure(() => queryEachCheck(sql)));
      assayRounds.push(await service.measure(() => runAssay(service, round)));
      deepStrictEqual(assayRounds[round].result, peerRounds[0].result, "Both must find as many rows for each check");
    }
    const [assaySeconds, peerSeconds] = [assayRounds, peerRounds].map((rounds) =>
      getMedian(rounds.map(({ seconds }) => seconds)),
    );
    return { assaySeconds, peerSeconds, peakMegabytes: Math.max(...assayRounds.map((round) => round.peakMegabytes)) };
  } finally {
    await sql.end();
  }
}
