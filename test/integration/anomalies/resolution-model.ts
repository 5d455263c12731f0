// A simulated table is edited at random and loaded with and without faults. The table itself is the test oracle.
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createTable } from "../../support/anomalies/resolution-support.ts";

const RULES = `
key: [id]
columns:
  id: { type: integer, unique: true }
  age: { type: integer, max: 120 }
  email: { pattern: ".+@.+" }
`;
const ROW_COUNT = 100;
/** Edits touch only these rows, so that deletions alone never make a load suspect. */
const EDITED_IDS = Array.from({ length: 12 }, (_, index) => 8 * index + 4);
const COLUMNS = { age: { right: 30, wrong: 200 }, email: { right: "a@b", wrong: "none" } };

const columns = fc.constantFrom("age", "email");
const edits = fc.record({
  id: fc.constantFrom(...EDITED_IDS),
  column: columns,
  kind: fc.constantFrom("right", "right", "wrong", "wrong", "empty", "delete"),
});
const steps = fc.record({
  edits: fc.array(edits, { minLength: 1, maxLength: 5 }),
  load: fc.constantFrom("healthy", "sorted", "short", "emptied", "renamed", "patch"),
  column: columns,
  size: fc.integer({ min: 1, max: 60 }),
});

function buildLoad(rows, { load, column, size }) {
  if (load === "short") return rows.slice(0, size);
  if (load === "sorted") return rows.toSorted((left, right) => ((left.id * size) % 101) - ((right.id * size) % 101));
  if (load === "emptied") return rows.map((row) => ({ ...row, [column]: null }));
  if (load === "renamed") return rows.map(({ [column]: value, ...row }) => ({ ...row, renamed: value }));
  if (load === "patch")
    return rows.map((row) => (row.id % 3 === size % 3 ? row : { id: row.id, [column]: row[column] }));
  return rows;
}

test("no anomaly resolves while its row is invalid, and healthy loads resolve each with the correct reason", async () => {
  const seenReasons = new Set();
  const history = fc.array(steps, { minLength: 5, maxLength: 5 });
  const property = fc.asyncProperty(history, async (plannedSteps) => {
    const table = await createTable(RULES);
    const createRow = (id, kind) => ({ id, age: COLUMNS.age[kind], email: COLUMNS.email[kind] });
    const ids = Array.from({ length: ROW_COUNT }, (_, index) => index + 1);
    const rows = new Map(ids.map((id) => [id, createRow(id, EDITED_IDS.includes(id) ? "wrong" : "right")]));
    const getTrueState = (id, column) => {
      const value = rows.get(id)?.[column];
      if (value === undefined) return "row_deleted";
      return value === null ? "value_missing" : value === COLUMNS[column].wrong ? "wrong" : "fixed";
    };
    const healthyStep = { edits: [], load: "healthy" };
    let resolvedIds = new Set();
    for (const step of [healthyStep, ...plannedSteps, healthyStep]) {
      for (const { id, column, kind } of step.edits) {
        if (kind === "delete") rows.delete(id);
        else rows.set(id, { ...createRow(id, "right"), ...rows.get(id), [column]: COLUMNS[column][kind] ?? null });
      }
      const load = buildLoad([...rows.values()], step);
      // No time passes, so an unhealthy size never lasts long enough to become the baseline.
      await table.run({ coverage: step.load === "patch" ? "partial" : "full", rows: load }, 0);
      const anomalies = await table.listAnomalies();
      const isHealthy = step.load === "healthy" || step.load === "sorted";
      for (const { id, rule, key, columns, status, resolution } of anomalies) {
        const state = key.id ? getTrueState(Number(key.id), columns[0]) : undefined;
        if (isHealthy) expect(status === "resolved", `${rule} ${key.id}`).toBe(state !== "wrong");
        if (!state || status !== "resolved" || resolvedIds.has(id)) continue;
        expect(resolution, `${rule} ${key.id} in a ${step.load} load`).toBe(state);
        seenReasons.add(resolution);
      }
      resolvedIds = new Set(anomalies.filter(({ status }) => status === "resolved").map(({ id }) => id));
    }
  });
  await fc.assert(property, { seed: 12, numRuns: 8, endOnFailure: true });
  expect(seenReasons).toEqual(new Set(["fixed", "row_deleted", "value_missing"]));
}, 120_000);
