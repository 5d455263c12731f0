// Checks TPC-H lineitem against orders on a Trino coordinator and two workers, and counts the response bytes.
//   node bench/trino.mjs PREFIX [SCALE=1]      PREFIX holds conda-forge's trino-server
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";
import { TrinoClient } from "../dist/connectors/trino/client.js";
import { spawnService } from "./support/service.mjs";
import { startTrino } from "./support/trino.mjs";

const [prefix, maxScale = 1] = process.argv.slice(2);
if (!prefix) throw new Error("Usage: node bench/trino.mjs PREFIX [SCALE]");
/** Each run's scale factor, and the last order key that is corrupted. TPC-H has about one line per order key. */
const RUNS = [
  [maxScale / 100, 400],
  [maxScale / 10, 400],
  [maxScale / 10, 4000],
  [maxScale / 10, 40_000],
  [maxScale / 1, 400],
];

// TPC-H data is valid, so these queries corrupt the first orders: a zero quantity, an early ship date, a missing order.
const buildLineItemsSql = (
  schema,
  lastKey,
) => `SELECT orderkey, linenumber, extendedprice, discount, shipmode, receiptdate,
    IF(orderkey <= ${lastKey} AND linenumber = 1, 0, quantity) AS quantity,
    IF(orderkey <= ${lastKey} AND linenumber = 2, DATE '1991-01-01', shipdate) AS shipdate
  FROM tpch."${schema}".lineitem`;
const buildOrdersSql = (schema, lastKey) =>
  `SELECT orderkey, orderdate FROM tpch."${schema}".orders WHERE orderkey > ${lastKey} OR orderkey % 5 <> 0`;

const RULESET = `
key: [orderkey, linenumber]
tables: { orders: { on: [orderkey], columns: { orderdate: { type: date } } } }
columns:
  orderkey: { type: integer, required: true }
  linenumber: { type: integer, min: 1, max: 7 }
  quantity: { type: float, min: 1, max: 50 }
  extendedprice: { type: float, min: 0 }
  discount: { type: float, max: 0.1 }
  shipmode: { in: [AIR, FOB, MAIL, RAIL, REG AIR, SHIP, TRUCK] }
  shipdate: { type: date }
  receiptdate: { type: date }
rules:
  - { id: once, grain: [orderkey, linenumber] }
  - { id: has-order, assert: orders.orderkey IS NOT NULL }
  - { id: shipped-after-order, assert: shipdate > orders.orderdate }
  - { id: received-after-shipping, assert: receiptdate > shipdate }`;

const trino = await startTrino(prefix, { workers: 2, javaOptions: ["-Xmx4g"] });

/** Bytes counted by the proxy between Assay and the coordinator. A response has query statistics as well as rows. */
const bytes = { all: 0, rows: 0 };
const proxy = createServer(async (incoming, outgoing) => {
  const { method, headers, url: path } = incoming;
  const forwarded = request({ host: "127.0.0.1", port: new URL(trino.url).port, method, headers, path });
  const [response] = await once(incoming.pipe(forwarded), "response");
  const body = await buffer(response);
  bytes.all += body.length;
  bytes.rows += Buffer.byteLength(JSON.stringify(JSON.parse(String(body) || "{}").data) ?? "");
  outgoing.writeHead(response.statusCode, response.headers).end(body);
}).listen(0, "127.0.0.1");
await once(proxy, "listening");

const service = await spawnService({
  ASSAY_CONNECTION_LAKE: `trino://assay@127.0.0.1:${proxy.address().port}`,
  ASSAY_WAIT_SECONDS: "3600",
});

async function countDirectly(schema, lastKey) {
  const counts = "count_if(quantity < 1), count_if(orderdate IS NULL), count_if(shipdate <= orderdate)";
  const sql = `SELECT ${counts} FROM (${buildLineItemsSql(schema, lastKey)}) LEFT JOIN (${buildOrdersSql(schema, lastKey)}) USING (orderkey)`;
  const values = [];
  for await (const { rows } of new TrinoClient(trino.url).fetchPages(sql)) values.push(...rows.flat());
  return { "quantity.min": values[0], "has-order": values[1], "shipped-after-order": values[2] };
}

try {
  await service.call("PUT", "/v1/rulesets/lineitem", RULESET);
  const table = [];
  for (const [scale, lastKey] of RUNS) {
    const schema = `sf${scale}`;
    const expected = await countDirectly(schema, lastKey);
    Object.assign(bytes, { all: 0, rows: 0 });
    const { result: run, seconds } = await service.measure(() =>
      service.call("POST", "/v1/runs", {
        ruleset: "lineitem",
        dataset: `run-${table.length}`,
        coverage: "full",
        source: { connection: "lake", query: buildLineItemsSql(schema, lastKey) },
        tables: { orders: { connection: "lake", query: buildOrdersSql(schema, lastKey) } },
      }),
    );
    const failed = Object.fromEntries(run.rules.flatMap(({ id, failed }) => (failed > 0 ? [[id, failed]] : [])));
    assert.deepEqual(failed, expected, "Assay must find as many rows as a query written for the purpose");
    table.push({
      "lineitem rows": run.rowCount,
      anomalies: run.changes.new,
      "kB of rows": Math.round(bytes.rows / 1000),
      "kB in all": Math.round(bytes.all / 1000),
      seconds: Number(seconds.toFixed(1)),
    });
    console.error(JSON.stringify(table.at(-1)));
  }
  console.log("TPC-H lineitem against orders on Trino, a coordinator and two workers");
  console.table(table);
} finally {
  await service.stop();
  proxy.close();
  trino.stop();
}
