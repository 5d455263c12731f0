// The orders ruleset as a JSON Schema, in Hono with Ajv. /stored also inserts each result into DATABASE_URL.
import { serve } from "@hono/node-server";
import Ajv from "ajv";
import { Hono } from "hono";
import postgres from "postgres";
import { COUNTRIES } from "../orders/generate.mjs";

const ajv = new Ajv({ allErrors: true });
ajv.addFormat(
  "date",
  (text) => /^\d{4}-\d\d-\d\d$/.test(text) && new Date(text).getUTCDate() === Number(text.slice(8)),
);
const validate = ajv.compile({
  type: "array",
  items: {
    type: "object",
    required: ["order_id", "customer"],
    properties: {
      order_id: { type: "integer" },
      customer: { type: "string", minLength: 1 },
      email: { type: "string", pattern: "^[^@ ]+@[^@ ]+\\.[a-z]+$" },
      sku: { type: "string", pattern: "^SK-\\d{5}$" },
      status: { enum: ["new", "paid", "shipped", "returned"] },
      country: { enum: COUNTRIES },
      qty: { type: "integer", minimum: 1, maximum: 1000 },
      price: { type: "number", minimum: 0 },
      discount: { type: "number", maximum: 0.5 },
      ordered: { type: "string", format: "date", pattern: "^20[2-9]" },
      gift: { enum: ["yes", "no"] },
      note: { type: "string", maxLength: 40 },
    },
  },
});

function findErrors(rows) {
  const errors = validate(rows)
    ? []
    : validate.errors.map(({ instancePath, message }) => ({ row: Number(instancePath.split("/")[1]) + 1, message }));
  // JSON Schema cannot express that one property is unique.
  const firstRows = new Map();
  for (const [index, { order_id: id }] of rows.entries()) {
    if (firstRows.has(id))
      errors.push(...[firstRows.get(id), index + 1].map((row) => ({ row, message: "is repeated" })));
    else firstRows.set(id, index + 1);
  }
  return errors;
}

const sql = postgres(process.env.DATABASE_URL);
await sql`CREATE TABLE peer_results (id serial PRIMARY KEY, errors jsonb)`;
const app = new Hono()
  .post("/dry", async (c) => c.json({ errors: findErrors((await c.req.json()).rows) }))
  .post("/stored", async (c) => {
    const errors = findErrors((await c.req.json()).rows);
    const [{ id }] = await sql`INSERT INTO peer_results (errors) VALUES (${sql.json(errors)}) RETURNING id`;
    return c.json({ id, errors });
  });
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => console.log(`http://127.0.0.1:${port}`));
