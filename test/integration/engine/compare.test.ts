import { expect, test } from "vitest";
import { useEngine } from "../../support/engine.ts";

const { check } = useEngine();

async function runComparison(options, data, copy, ruleset = {}) {
  const rules = [{ id: "c", compare: { table: "copy", ...options } }];
  const { findings } = await check({ key: ["id"], tables: { copy: {} }, rules, ...ruleset }, data, {
    tables: { copy },
  });
  return { findings, messages: findings.map(({ rule, message }) => `${rule}: ${message}`).sort() };
}

test("reports missing, extra, repeated and changed rows, with both values of each column that differs", async () => {
  const { findings, messages } = await runComparison(
    { tolerance: { total: "0.01", at: "2 seconds" }, exclude: ["loaded"] },
    `id,total,at,Note,loaded,ours
1,10.00,2026-01-01 10:00:00,a,mon,x
2,20.00,,b,mon,x
3,30.00,,,mon,x
4,40.00,,,mon,x
5,50.00,,,mon,x
6,60.00,,,mon,x
6,60.00,,,mon,x
`,
    `note,id,total,at,loaded,theirs
a,01,10.0000000000001,2026-01-01T10:00:02Z,tue,y
,2,20.02,,tue,y
,4,40,soon,tue,y
,5,50,,tue,y
,5,51,,tue,y
,6,60,,tue,y
,7,70,,tue,y
,7,70,,tue,y
`,
    { columns: { id: { type: "integer" }, total: { type: "decimal" }, at: { type: "timestamp" } } },
  );
  expect(messages).toEqual([
    "c.duplicate: id is 6 in 2 rows, but only one is expected.",
    "c.duplicate_in_copy: The row with id 5 is in copy more than once.",
    "c.extra: A row of copy is not in the checked table. Here id is 7.",
    'c.mismatch: The row with id 2 is different in copy. total is "20.00", but copy.total is "20.02". Note is "b", but copy.note is missing.',
    'c.mismatch: The row with id 4 is different in copy. at is missing, but copy.at is "soon".',
    "c.missing: The row with id 3 is not in copy.",
  ]);
  expect(findings.find(({ rule, rows }) => rule === "c.mismatch" && rows[0] === 4).values).toEqual({
    id: "4",
    at: null,
    "copy.at": "soon",
  });
});

test("a row outside `where` is not extra, and a sensitive column is masked on both sides", async () => {
  const { findings, messages } = await runComparison({}, "id,pin\n1,1111\n2,2222\n", "id,pin\n1,9999\n2,8888\n", {
    where: "id = '1'",
    columns: { pin: { sensitive: true } },
  });
  expect(messages).toEqual([
    'c.mismatch: The row with id "1" is different in copy. pin is •••••, but copy.pin is •••••.',
  ]);
  expect(JSON.stringify(findings)).not.toMatch(/"(?:1111|9999)"/);
});

test('`on: "*"` matches whole rows, in which missing equals missing', async () => {
  const { findings } = await runComparison({ on: "*" }, "a,b\n1,\n2,x\n", "b,a,c\n,1,z\ny,2,z\n", { key: [] });
  expect(Object.fromEntries(findings.map(({ rule, values }) => [rule, values]))).toEqual({
    "c.missing": { a: "2", b: "x" },
    "c.extra": { a: "2", b: "y" },
  });
});

test.each([
  [{ tolerance: { total: 1 } }, {}, /Give total such a `type`/],
  [{ tolerance: { id: 1 } }, {}, /id has a tolerance, but is matched exactly/],
  [{}, { key: [] }, /has neither/],
])("rejects %j", async (options, ruleset, message) => {
  await expect(runComparison(options, "id\n1\n", "id\n1\n", ruleset)).rejects.toThrow(message);
});
