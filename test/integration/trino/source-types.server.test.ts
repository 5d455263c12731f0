import { expect, test } from "vitest";
import { useEngine } from "../../support/engine.ts";
import { useCluster } from "../../support/trino.ts";

const { check } = useEngine({ timeLimitSeconds: 900 });
const cluster = useCluster();

test("undeclared columns are compared by their types in Trino", { timeout: 900_000 }, async () => {
  const query = `SELECT * FROM (VALUES
    ('a', 9, DECIMAL '10.00', '9', DATE '2024-03-05', TIMESTAMP '2024-03-05 00:00:00'),
    ('b', 100, DECIMAL '20.00', '10', DATE '2024-03-06', TIMESTAMP '2024-03-05 10:00:00'),
    ('c', 10, DECIMAL '-1.50', '2', DATE '2024-03-04', TIMESTAMP '2024-03-05 10:00:00')
  ) AS t (id, low, high, code, due, done)`;
  const rules = [
    { id: "numbers", assert: "low <= high" },
    { id: "texts", assert: "code > '1999'" },
    { id: "times", assert: "due <= done" },
    { id: "largest", assert: "low < max(low) OVER ()" },
    { id: "joined", matches: { table: "data", on: { low: "high" }, max: 0 } },
    { id: "first", sql: "SELECT id FROM data ORDER BY low LIMIT 1" },
  ];
  const { findings } = await check({ key: ["id"], rules }, cluster.source({ query }));
  expect(findings.map(({ rule, key }) => `${rule} ${key.id}`).sort()).toEqual([
    "first a",
    "joined c",
    "largest b",
    "numbers b",
    "numbers c",
    "texts b",
    "times b",
  ]);
});
