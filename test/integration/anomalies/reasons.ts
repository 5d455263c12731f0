import { describe, expect, test } from "vitest";
import { createTable, service } from "../../support/anomalies/resolution-support.ts";
import { listUnresolvedReasons } from "../../support/anomalies.ts";

const CONTACTS = `
key: [id]
columns:
  id: { type: integer, unique: true }
  status: {}
  email: { pattern: { value: ".+@.+", when: "status = 'active'" } }
  qty: { type: integer, min: 0 }
`;
const createContact = (id, changes = {}) => ({ id, status: "active", email: `${id}@example.org`, qty: 1, ...changes });

// A small body is checked in the server process, and a large one in a child process that retains only requested data.
describe.for([
  ["a small body", false],
  ["a large body", true],
])("in %s", ([, isLarge]) => {
  test("each resolution's reason is derived from its row", async () => {
    const table = await createTable(`${CONTACTS}where: qty < 100`, { isLarge });
    await table.runFull([1, 2, 3, 4, 5, 6, 7, 8].map((id) => createContact(id, { email: "none" })));
    const run = await table.runFull([
      createContact("01"),
      createContact(3, { email: null }),
      createContact(4, { email: "none", status: "closed" }),
      createContact(5, { email: "none", status: null }),
      createContact(6, { email: "none", qty: 100 }),
      createContact(7, { email: "none", qty: null }),
      createContact(8, { email: "none" }),
    ]);
    expect(run.changes).toMatchObject({ resolved: 7, continuing: 1 });
    expect(await table.getOutcomes()).toEqual({
      "email.pattern 1": "fixed",
      "email.pattern 2": "row_deleted",
      "email.pattern 3": "value_missing",
      "email.pattern 4": "fixed",
      "email.pattern 5": "value_missing",
      "email.pattern 6": "fixed",
      "email.pattern 7": "value_missing",
      "email.pattern 8": "open",
    });
    expect(await service.get(`/v1/exports/anomalies?ruleset=${table.id}&key=3&format=csv`)).toMatch(
      /,"value_missing"\s+$/,
    );
  });

  test("a changed rule or lookup resolves as rule_changed, and a changed value as fixed", async () => {
    const lookup = `codes${Number(isLarge)}`;
    const publishLookup = (codes) =>
      service.put(`/v1/lookups/${lookup}`, `code\n${codes}\n`, { "content-type": "text/csv" });
    await publishLookup("a");
    const getRules = (max) =>
      `key: [id]\ncolumns: { id: { unique: true }, age: { type: integer, max: ${max} }, code: { in: { lookup: ${lookup} } } }`;
    const table = await createTable(getRules(100), { isLarge });
    await table.runFull([
      { id: "x", age: 110, code: "b" },
      { id: "y", age: 110, code: "b" },
    ]);
    await table.publish(getRules(120));
    await publishLookup("a\nb");
    await table.runFull([
      { id: "x", age: 110, code: "b" },
      { id: "y", age: 11, code: "a" },
    ]);
    expect(await table.getOutcomes()).toEqual({
      "age.max x": "rule_changed",
      "age.max y": "fixed",
      "code.in x": "rule_changed",
      "code.in y": "fixed",
    });
  });

  test("a group's resolution reason is derived from its members, also under a sensitive key", async () => {
    const table = await createTable("key: [id]\ncolumns: { id: { sensitive: true }, tag: { unique: true } }", {
      isLarge,
    });
    const createRows = (tags) => Object.entries(tags).map(([id, tag]) => ({ id, tag }));
    await table.runFull(createRows({ 1: "a", 2: "a", 3: "b", 4: "b", 5: "c", 6: "c", 7: "d", 8: "d" }));
    await table.runFull(createRows({ 1: "a", 2: "z", 3: "b", 4: null, 7: "y", 8: "x" }));
    expect(await table.getOutcomes(({ values }) => values.tag)).toEqual({
      a: "fixed",
      b: "value_missing",
      c: "row_deleted",
      d: "fixed",
    });
  });

  test("with no key, only a row that is still there can be fixed or pass a changed rule", async () => {
    const getRules = (max) => `
tables: { teams: {} }
columns: { name: { unique: true }, age: { type: integer, max: ${max} }, team: {} }
rules: [{ id: known_team, matches: { table: teams, on: [team] } }]`;
    const table = await createTable(getRules(100), { isLarge });
    const rows = [
      { name: "ann", age: 110, team: "red" },
      { name: "bo", age: 1, team: "blue" },
      { name: "bo", age: 2, team: "red" },
    ];
    await table.runFull([...rows, { name: "cy", age: 200, team: "red" }], { tables: { teams: [{ team: "red" }] } });
    await table.publish(getRules(120));
    const teams = [{ team: "red" }, { team: "blue" }];
    await table.runFull([...rows.slice(0, 2), { name: "cy", age: 20, team: "red" }], { tables: { teams } });
    expect(await table.getOutcomes(({ values }) => Object.values(values).join())).toEqual({
      110: "rule_changed",
      200: "row_deleted",
      blue: "fixed",
      bo: "fixed",
    });
  });

  test("an item resolves by its own evidence, and not by a patch that omits its array", async () => {
    const rules = `
key: [id]
columns: { id: { unique: true } }
tables: { lines: { each: lines, key: [sku], columns: { sku: {}, qty: { type: integer, min: 0 } } } }`;
    const table = await createTable(rules, { isLarge });
    const createOrder = (id, quantities) => ({
      id,
      lines: Object.entries(quantities).map(([sku, qty]) => ({ sku, qty })),
    });
    await table.runFull([
      createOrder(1, { a: -1, b: -1, c: -1 }),
      createOrder(2, { a: -1 }),
      createOrder(3, { a: -1 }),
    ]);
    const run = await table.runPartial([createOrder(1, { c: null, a: 1 }), { id: 2 }, createOrder(3, {})]);
    expect(listUnresolvedReasons(run)).toEqual(["lines.qty.min column_omitted 1"]);
    expect(await table.getOutcomes(({ key }) => Object.values(key).join())).toEqual({
      "1,a": "fixed",
      "1,b": "row_deleted",
      "1,c": "value_missing",
      "2,a": "open",
      "3,a": "row_deleted",
    });
  });

  test("in a partial run an omitted key is no evidence, and an explicit null is", async () => {
    const table = await createTable(CONTACTS, { isLarge });
    await table.runPartial([20, 21, 22, 23].map((id) => createContact(id, { email: "none" })));
    const run = await table.runPartial([
      { id: 20, qty: 2 },
      createContact(21, { email: null }),
      createContact(22),
      { id: 23, status: "active" },
    ]);
    expect(listUnresolvedReasons(run)).toEqual(["email.pattern column_omitted 2"]);
    expect(await table.getOutcomes()).toEqual({
      "email.pattern 20": "open",
      "email.pattern 21": "value_missing",
      "email.pattern 22": "fixed",
      "email.pattern 23": "open",
    });
  });
});

test("an item with no key that moves to another index is not fixed", async () => {
  const table = await createTable(
    "key: [id]\ncolumns: { id: {} }\ntables: { lines: { each: lines, columns: { qty: { type: integer, min: 0 } } } }",
  );
  const createOrder = (id, ...quantities) => ({ id, lines: quantities.map((qty) => ({ qty })) });
  await table.runFull([createOrder(1, -1, 5), createOrder(2, -1, 5)]);
  await table.runFull([createOrder(1, 5, -1), createOrder(2, 1, 5)]);
  expect(await table.getOutcomes(({ key, pointer }) => key.id + pointer)).toEqual({
    "1/lines/0": "row_deleted",
    "1/lines/1": "open",
    "2/lines/0": "fixed",
  });
});

test("a column that no record has is no evidence, however few the records", async () => {
  const table = await createTable(`${CONTACTS}rules: [{ id: few, aggregate: "count(email) < 2" }]`);
  await table.runFull([1, 2].map((id) => createContact(id, { email: "none" })));
  const run = await table.runFull([{ id: 1, status: "active", mail: "none", qty: 1 }]);
  expect(listUnresolvedReasons(run)).toEqual(["email.pattern not_run 1", "few not_run 1"]);
  expect(listUnresolvedReasons(await table.runFull([{ error: "try later" }]))).toEqual([
    "email.pattern not_run 1",
    "few not_run 1",
  ]);
  expect(await table.getOutcomes()).toEqual({
    "email.pattern 1": "open",
    "email.pattern 2": "row_deleted",
    few: "open",
    ...Object.fromEntries(["id", "status", "email", "qty"].map((column) => [`${column}.present`, "open"])),
  });
});

test("the next batch with rows resolves dataset.empty, whatever its coverage", async () => {
  const table = await createTable(CONTACTS);
  const isTrusted = async () => (await service.get(`/v1/datasets/default/trust?ruleset=${table.id}&key=1`)).trusted;
  await table.runPartial([]);
  expect([await table.getOutcomes(), await isTrusted()]).toEqual([{ "dataset.empty": "open" }, false]);
  await table.runPartial([createContact(1)]);
  expect([await table.getOutcomes(), await isTrusted()]).toEqual([{ "dataset.empty": "fixed" }, true]);
});

test("time to fix counts only fixes", async () => {
  const table = await createTable(CONTACTS);
  await table.runFull([1, 2, 3].map((id) => createContact(id, { qty: -1 })));
  await table.runFull([createContact(1, { qty: -1 }), createContact(3, { qty: null })]);
  await table.runFull([createContact(1)]);
  const { total } = await service.get(`/v1/figures?by=rule&ruleset=${table.id}`);
  expect(total).toMatchObject({ resolved: 3, meanSecondsToFix: 2 * 86_400 });
});
