// A draft of dirty data reports the wrong cells, and its support equals what a run of it finds.
import { expect, test } from "vitest";
import { formatCsv } from "../../support/engine.ts";
import { useService } from "../../support/service.ts";

const service = useService();
const buildList = (length, buildItem) => Array.from({ length }, (_, index) => buildItem(index));

/** Returns a repeatable integer below `limit` that is independent for each `seed`. */
const hashIndex = (index, seed, limit) => Math.floor(Math.abs(Math.sin(index * 12.9898 + seed * 78.233)) * 1e7) % limit;
const buildWord = (index, seed) =>
  buildList(
    5 + hashIndex(index, seed, 5),
    (offset) => "abcdefghiklmnoprstuw"[hashIndex(index, seed + offset + 1, 20)],
  ).join("");

/** `columns` builds each clean cell from its row index. `errors` maps a column to its wrong cells, by row index. */
function buildCsv(rowCount, columns, errors = {}) {
  const rows = buildList(rowCount, (index) =>
    Object.entries(columns).map(([name, buildCell]) => errors[name]?.[index] ?? String(buildCell(index))),
  );
  return formatCsv([Object.keys(columns), ...rows]);
}

/** Runs the unedited draft. Returns the profile, and the indexes of the flagged rows for each column that has any. */
async function runDraft(data, query = "") {
  const profile = await service.post(`/v1/profiles${query}`, data);
  await service.put("/v1/rulesets/draft", profile.draft);
  const run = await service.post("/v1/rulesets/draft/runs?dryRun=true&include=rows", data);
  const flagged = {};
  for (const { id, columns, checked, exceptions } of profile.rules) {
    const { passed, failed } = run.rules.find((rule) => rule.id === id);
    expect({ id, checked, exceptions }).toEqual({ id, checked: passed + failed, exceptions: failed });
    const indexes = run.rows.filter(({ reasons }) => reasons.some(({ rule }) => rule === id)).map(({ row }) => row - 1);
    const name = columns.at(-1);
    if (indexes.length > 0) flagged[name] = [...new Set([...(flagged[name] ?? []), ...indexes])].sort((a, b) => a - b);
  }
  return { profile, flagged };
}

const listErrorRows = (errors) =>
  Object.fromEntries(Object.entries(errors).map(([name, cells]) => [name, Object.keys(cells).map(Number)]));
const buildErrors = (rowCount, step, offset, buildCell) =>
  Object.fromEntries(buildList(rowCount / step, (index) => [index * step + offset, buildCell(index * step + offset)]));

const ORDERS = {
  id: (index) => index + 1,
  code: (index) => `${"ABCD"[hashIndex(index, 1, 4)]}K-${1000 + hashIndex(index, 2, 9000)}`,
  status: (index) => (index === 150 ? "disputed" : ["shipped", "pending", "returned"][hashIndex(index, 3, 3)]),
  weight: (index) => `${1 + hashIndex(index, 4, 150)} kg`,
  discount: (index) => `0.${10 + hashIndex(index, 5, 80)}`,
  age: (index) => 18 + hashIndex(index, 6, 60),
  placed: (index) => `2024-0${1 + hashIndex(index, 7, 9)}-${10 + hashIndex(index, 8, 18)}`,
  store: (index) => 100 + (index % 25),
  town: (index) => buildWord(index % 25, 10),
  customer: (index) => buildList(1 + hashIndex(index, 9, 3), (word) => buildWord(index, 20 + 10 * word)).join(" "),
  street: (index) => `${1 + hashIndex(index, 11, 900)} ${buildWord(index, 60)}${index % 6 ? "" : " north"} road`,
  revenue: (index) => Math.round(1.03 ** hashIndex(index, 12, 400)),
  note: (index) => (index % 3 ? "" : buildWord(index, 70)),
  rating: (index) => (index % 5 ? 1 + hashIndex(index, 13, 5) : ""),
};

test("a draft flags exactly the wrong cells of each kind, and shows each rule's support", async () => {
  const errors = {
    code: { 3: "AK1234", 40: "ak-1234", 77: "AK-123" },
    status: { 5: "shiped", 41: "Pending", 78: "returned ", 99: "N/A" },
    weight: { 6: "12 lb", 42: "12kg", 79: "heavy" },
    discount: buildErrors(400, 4, 1, (index) => `${ORDERS.discount(index)}%`),
    age: { 8: "999", 43: "-1", 80: "4o" },
    placed: { 9: "1900-01-01", 44: "9999-12-31", 81: "3rd of May", 120: "5 March 2024" },
    town: { 10: ORDERS.town(11), 45: "", 82: `${ORDERS.town(82)}x` },
    customer: { 12: "ren\ufffde", 46: "renÃ©e", 83: "?" },
    rating: buildErrors(400, 5, 2, () => "NULL"),
  };
  const { profile, flagged } = await runDraft(buildCsv(400, ORDERS, errors));
  expect(flagged).toEqual(listErrorRows(errors));
  expect(profile.rules).toContainEqual({
    id: "status.in",
    kind: "in",
    columns: ["status"],
    value: ["disputed", "pending", "returned", "shipped"],
    checked: 400,
    exceptions: 4,
    support: 0.99,
  });
  expect(profile.draft).toContain("# Support of pattern: 99.2% of 400 rows, 3 exceptions.");
  expect(profile.draft).toMatch(/# Support: 99\.4% of 399 rows, 2 exceptions\.\n {2}- id: store-gives-town/);
});

test("a draft of clean data flags nothing", async () => {
  const columns = {
    ...ORDERS,
    balance: (index) => hashIndex(index, 14, 200) - 60,
    depth: (index) => (index % 4 ? hashIndex(index, 15, 50) : "?"),
    height: (index) => (index % 7 ? hashIndex(index, 16, 50) : "?"),
    ward: (index) => (index === 9 ? "ward-12" : `ward-${1 + (index % 3)}`),
    grade: (index) => (index === 9 ? "A-" : "ABC"[hashIndex(index, 17, 3)]),
    part: (index) => (index % 2 ? `P-${100 + index}` : `${1000 + index}/X`),
  };
  expect((await runDraft(buildCsv(400, columns))).flagged).toEqual({});
});

test("conflicting records of one entity are flagged where they differ from the majority or lack a value", async () => {
  const formatTime = (index, seed) => `${1 + hashIndex(index, seed, 12)}:${10 + hashIndex(index, seed + 1, 50)} pm`;
  const columns = {
    source: (index) => buildWord(Math.floor(index / 30), 1),
    train: (index) => `T${100 + (index % 30)}`,
    departs: (index) => formatTime(index % 30, 1),
    arrives: (index) => formatTime(index % 30, 3),
  };
  const buildConflicts = (seed) =>
    Object.fromEntries(
      buildList(600, (index) => [index, hashIndex(index, seed, 10)])
        .filter(([, draw]) => draw < 4)
        .map(([index, draw]) => [index, draw < 2 ? "" : `${1 + (index % 7)}:0${draw} pm`]),
    );
  const errors = { departs: buildConflicts(5), arrives: buildConflicts(6) };
  expect((await runDraft(buildCsv(600, columns, errors))).flagged).toEqual(listErrorRows(errors));
});

test("two towns with one name are no exception to a dependency", async () => {
  const columns = {
    id: (index) => index,
    town: (index) => buildWord((index % 40) % 39, 1),
    region: (index) => index % 40,
  };
  const { profile, flagged } = await runDraft(buildCsv(400, columns));
  expect(profile.dependencies).toContainEqual(expect.objectContaining({ from: "town", to: "region" }));
  expect(flagged).toEqual({});
});

test("a sensitive column gets no list, pattern or bound, but its dependency is proposed", async () => {
  await service.put(
    "/v1/rulesets/marks",
    "columns: { code: { sensitive: true }, age: { sensitive: true }, town: { sensitive: true } }",
  );
  const { id, code, age, store, town } = ORDERS;
  const errors = { code: { 3: "AK1234" }, age: { 8: "98765" }, town: { 10: `${town(10)}x` } };
  const { profile, flagged } = await runDraft(buildCsv(200, { id, code, age, store, town }, errors), "?ruleset=marks");
  expect(flagged).toEqual({ town: [10] });
  const sensitiveRules = profile.rules.filter(({ columns }) => columns.at(-1) in errors);
  expect(new Set(sensitiveRules.map(({ kind }) => kind))).toEqual(new Set(["type", "required", "grain", "determines"]));
  expect(JSON.stringify(profile)).not.toMatch(new RegExp(`K-|98765|${town(10)}`));
});
