import { expect, test } from "vitest";
import { formatCsv } from "../../support/engine.ts";
import { useService } from "../../support/service.ts";

const service = useService({ env: { ASSAY_EXAMPLES: "true" } });
const buildList = (length, buildItem) => Array.from({ length }, (_, index) => buildItem(index));
const indexColumnsByName = ({ columns }) => Object.fromEntries(columns.map((column) => [column.name, column]));

/** Publishes `draft` unchanged and runs it on `data`. Returns the verdict and the ids of the rules that did not pass. */
async function runDraft(draft, data) {
  await service.put("/v1/rulesets/draft", draft);
  const { rules, verdict } = await service.post("/v1/rulesets/draft/runs?dryRun=true", data);
  return { verdict, failed: rules.filter(({ status }) => status !== "passed").map(({ id }) => id) };
}

test("a profile returns column statistics, keys, dependencies and a valid draft ruleset", async () => {
  const rows = buildList(60, (index) => [
    `A-${100 + Math.floor(index / 3)}`,
    `${(index % 3) + 1}`,
    index === 7 ? "NA" : `${index % 7}.50`,
    `${13 + (index % 2)}/02/2024`,
    `0213${index % 5}`,
    index === 9 ? "Elu" : ["Ayr", "Hay", "Rye", "Wem", "Ely"][index % 5],
  ]);
  const data = formatCsv([["order", "line", "price", "sent", "zip", "town"], ...rows]);
  const profile = await service.post("/v1/profiles", data);
  expect(indexColumnsByName(profile)).toMatchObject({
    order: { type: "text", distinct: 20, shapes: [{ shape: "A-999", share: 1 }] },
    line: {
      type: "integer",
      range: { min: "1", max: "3" },
      common: buildList(3, (index) => ({ value: `${index + 1}`, count: 20 })),
    },
    price: { type: "decimal", missing: 1, missingShare: 1 / 60, missingWords: ["NA"] },
    sent: { type: "date", format: "%-d/%-m/%Y", doubt: null },
    zip: { type: "text", namedFormat: "us-zip" },
  });
  expect(profile.keys[0]).toEqual(["order", "line"]);
  expect(profile.dependencies).toContainEqual({ from: "zip", to: "town", exceptions: 1, rows: [10] });
  expect(profile.limits).toEqual([]);
  expect(await runDraft(profile.draft, data)).toEqual({ verdict: "warn", failed: ["zip-gives-town"] });
});

test("a near-key lists its duplicates, compared by type", async () => {
  const profile = await service.post(
    "/v1/profiles",
    `id,kind\n${buildList(40, (index) => `${index + 1},a\n`).join("")}+7,a\n`,
  );
  expect(profile.keys).toEqual([]);
  expect(profile.nearKeys).toEqual([
    { columns: ["id"], surplusRows: 1, duplicates: [{ values: { id: "7" }, count: 2, rows: [7, 41] }] },
  ]);
});

test("ambiguous formats are reported, and the draft parses the file as the profile did", async () => {
  const data = "day;amount\n01/02/2024;1.234,50\n03/04/2024;7,25\n";
  const profile = await service.post("/v1/profiles", data);
  expect(profile).toMatchObject({ decimal: ",", thousands: "." });
  expect(indexColumnsByName(profile).day.doubt).toMatch(/no value tells the day from the month/);
  expect(await runDraft(profile.draft, data)).toEqual({ verdict: "pass", failed: [] });
});

test.each([
  ["1.200", expect.stringContaining("could separate thousands")],
  ["1,200", expect.stringContaining("could be the decimal mark")],
  ["1.25", null],
  ["0.125", null],
])("the separator of %s is in doubt only if it can separate thousands", async (cell, doubt) => {
  const profile = await service.post("/v1/profiles", `id;people\n1;${cell}\n2;950\n`);
  expect(profile.columns.map((column) => column.doubt)).toEqual([null, doubt]);
});

test("a draft can be published whatever characters the names and values contain", async () => {
  const names = ['"q"', "a: #b", 'a "q"', "null", "select", "x.y", "{z}", "", "twice", "twice"];
  const data = formatCsv([
    names,
    ...buildList(20, (index) => names.map((_, column) => (column ? ["~", "a\n# b"][index % 2] : `${index}`))),
  ]);
  const { draft } = await service.post("/v1/profiles", data);
  expect(await runDraft(draft, data)).toEqual({ verdict: "pass", failed: [] });
});

test("no sensitive value is returned, whether its format, its column name or a ruleset identifies it", async () => {
  await service.put("/v1/rulesets/pay", "columns: { salary: { sensitive: true } }");
  const rows = buildList(30, (index) => [
    `123-45-67${10 + Math.min(index, 28)}`,
    index === 3 ? "paid with 4111 1111 1111 1111 today" : "fine",
    `hunter${index}`,
    `777${index}`,
  ]);
  const profile = await service.post(
    "/v1/profiles?ruleset=pay",
    formatCsv([["ref", "note", "password", "salary"], ...rows]),
  );
  expect(profile.nearKeys[0].duplicates[0].values).toEqual({ ref: "•••••" });
  expect(JSON.stringify(profile)).not.toMatch(/123-45|4111|hunter|777/);
  expect(profile.draft.match(/sensitive: true/g)).toHaveLength(4);
});

test("a first row that looks sensitive is not returned as column names", async () => {
  const data = "123-45-6789,Ann\n123-45-6780,Bo\n";
  const { status, body } = await service.request("POST", "/v1/profiles", data);
  expect([status, body.detail]).toEqual([422, expect.stringContaining("header=false")]);
  expect((await service.post("/v1/profiles?header=false", data)).keys).toEqual([["column 1"], ["column 2"]]);
});

test("a key search reports that it reached its limit", async () => {
  // Only one of the 11 column pairs distinguishes each row from the first, so there are 2,048 keys.
  const rows = buildList(12, (row) => buildList(22, (column) => (row === (column >> 1) + 1 ? "b" : "a")));
  const { keys, limits } = await service.post(
    "/v1/profiles",
    formatCsv([buildList(22, (index) => `c${index}`), ...rows]),
  );
  expect(keys).toHaveLength(1000);
  expect(limits).toContainEqual({ search: "keys", message: expect.stringContaining("limit of 1000 keys") });
});
