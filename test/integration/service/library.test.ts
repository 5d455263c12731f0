import { expect, test } from "vitest";
import { PRICES } from "../../support/service/samples.ts";
import { useService } from "../../support/service.ts";

const service = useService();
const getVerdict = async (ruleset: string, rows: unknown[], options = {}) =>
  (await service.post("/v1/runs", { ruleset, rows, dryRun: true, ...options })).verdict;
const putForError = async (path: string, text: unknown) => (await service.request("PUT", path, text)).body;

test("versions are numbered, drafts stay inactive, and an old version can be reactivated", async () => {
  const [loose, strict] = ["columns: { n: { type: integer } }", "columns: { n: { type: integer, min: 5 } }"];
  expect(await service.put("/v1/rulesets/sizes", loose)).toMatchObject({ version: 1, active: true });
  expect(await service.put("/v1/rulesets/sizes", loose)).toMatchObject({ version: 1 });
  expect(await service.put("/v1/rulesets/sizes?draft=true", strict)).toMatchObject({ version: 2, active: false });
  expect(await getVerdict("sizes", [{ n: 1 }])).toBe("pass");
  expect(await getVerdict("sizes", [{ n: 1 }], { version: 2 })).toBe("fail");

  await service.post("/v1/rulesets/sizes/versions/2/activate");
  expect(await getVerdict("sizes", [{ n: 1 }])).toBe("fail");
  await service.post("/v1/rulesets/sizes/versions/1/activate");
  expect(await getVerdict("sizes", [{ n: 1 }])).toBe("pass");

  expect(await service.get("/v1/rulesets/sizes")).toMatchObject({ text: loose, latestVersion: 2 });
  expect(await service.get("/v1/rulesets/sizes?version=2")).toMatchObject({ text: strict });
  const history = await service.all("/v1/rulesets/sizes/versions?limit=1");
  expect(history.map(({ version, active }) => [version, active])).toEqual([
    [2, false],
    [1, true],
  ]);
});

test("concurrently published versions are all stored", async () => {
  const texts = [1, 2, 3, 4].map((min) => `columns: { n: { type: integer, min: ${min} } }`);
  const published = await Promise.all(texts.map((text) => service.put("/v1/rulesets/racing", text)));
  expect(published.map(({ version }) => version).sort()).toEqual([1, 2, 3, 4]);
});

test("a ruleset with only drafts does not run unless its version is named", async () => {
  await service.put("/v1/rulesets/unready?draft", PRICES);
  const { status, body } = await service.request("POST", "/v1/rulesets/unready/runs", "sku,price\nA,1\n");
  expect([status, body.detail]).toEqual([409, expect.stringContaining("only drafts")]);
});

test("an invalid ruleset returns every diagnostic with its line, and is not stored", async () => {
  const problem = await putForError(
    "/v1/rulesets/faulty",
    "columns:\n  a: { requird: true }\n  b: { in: { lookup: nowhere } }\n",
  );
  expect(problem).toMatchObject({ status: 422, faults: [{ line: 2 }, { line: 3 }] });
  expect((await service.request("GET", "/v1/rulesets/faulty")).status).toBe(404);
});

test("a ruleset is published only if its tests raise exactly what they list", async () => {
  const buildRulesetWithTest = (price: number, raises: string) =>
    `${PRICES}tests:\n  - { name: sample, rows: [{ sku: A, price: ${price} }], raises: [${raises}] }\n`;
  expect((await putForError("/v1/rulesets/tested", buildRulesetWithTest(1, "price.min"))).faults).toMatchObject([
    { line: 7, message: 'The test "sample" does not raise price.min.' },
  ]);
  expect((await putForError("/v1/rulesets/tested", buildRulesetWithTest(-1, ""))).detail).toContain("raises price.min");
  expect(await service.put("/v1/rulesets/tested", buildRulesetWithTest(-1, "price.min"))).toMatchObject({ version: 1 });
});

test("a change to a lookup, template or included ruleset applies to the next run, which records it", async () => {
  await service.put("/v1/lookups/regions", "code\nN\n");
  await service.put("/v1/templates/ticket", 'template: "T-%2i"');
  await service.put("/v1/rulesets/base", "columns: { n: { type: integer, max: 1 } }");
  const columns = "columns: { region: { in: { lookup: regions } }, ticket: { template: { use: ticket } } }";
  await service.put("/v1/rulesets/whole", `include: [base]\n${columns}`);
  const postRun = () => service.post("/v1/runs", { ruleset: "whole", rows: [{ n: 2, region: "S", ticket: "U-12" }] });
  const first = await postRun();
  expect(first.findingCount).toBe(3);

  await service.put("/v1/lookups/regions", [{ code: "N" }, { code: "S" }]);
  expect((await postRun()).findingCount).toBe(2);
  await service.put("/v1/templates/ticket", 'template: "U-%2i"');
  expect((await postRun()).findingCount).toBe(1);
  await service.put("/v1/rulesets/base", "columns: { n: { type: integer, max: 2 } }");
  expect(await postRun()).toMatchObject({
    findingCount: 0,
    uses: { rulesets: { base: 2 }, lookups: { regions: 2 }, templates: { ticket: 2 } },
  });
  expect(await service.get(`/v1/runs/${first.id}`)).toEqual(first);
});

test("a change that would break a ruleset in use is rejected, but can be saved as a draft", async () => {
  await service.put("/v1/lookups/terms", "code,ends\nF26,2026-12-20\n");
  const rule = "rules: [{ id: ends, assert: terms.ends IS NOT NULL }]";
  await service.put("/v1/rulesets/enrolment", `tables: { terms: { lookup: terms, on: { term: code } } }\n${rule}`);
  expect(await putForError("/v1/lookups/terms", "code\nF26\n")).toMatchObject({
    status: 409,
    detail: expect.stringContaining('break the ruleset "enrolment"'),
  });
  await service.put("/v1/lookups/terms?draft=true", "code\nF26\n");
  expect((await service.request("POST", "/v1/lookups/terms/versions/2/activate")).status).toBe(409);
});

test.each([
  ["semicolons", "code;name\r\n01;One\r\n1.10;Two\r\n"],
  ["a BOM and UTF-16", Buffer.from("\ufeffcode\tname\n01\tOne\n1.10\tTwo\n", "utf16le")],
  ["JSON records", '[{"code":"01"},{"code":1.10}]'],
  ["a JSON list", '["01", 1.10]'],
])("a lookup as %s keeps its raw values", async (_name, content) => {
  expect(await service.put("/v1/lookups/codes", content)).toMatchObject({ rowCount: 2 });
  await service.put("/v1/rulesets/coded", "columns: { code: { in: { lookup: codes } } }");
  const postRun = await service.post("/v1/rulesets/coded/runs?dryRun", "code\n01\n1.10\n1\n1.1\n");
  expect(postRun.anomalies.items.flatMap(({ rows }) => rows)).toEqual([3, 4]);
});

test.each([
  ["code,name\nA,One\nB,Two,extra\nC,Three\n", "Line 3"],
  ["code,Code\nA,B\n", "twice"],
  ["", "no columns"],
  ['{"data":[{"code":"A"},{"code":"B"}]}', "one JSON object"],
  [",code\n0,A\n1,B\n", "has no name"],
  [Buffer.from("code\ncaf\xe9\n", "latin1"), "charset"],
])("the lookup %j is rejected with its cause", async (content, cause) => {
  expect(await putForError("/v1/lookups/broken", content)).toMatchObject({
    status: 422,
    detail: expect.stringContaining(cause),
  });
});

test("a typo in a name gets the nearest name as a suggestion", async () => {
  await service.put("/v1/rulesets/prices", PRICES);
  expect((await service.request("POST", "/v1/rulesets/price/runs", "a\n1\n")).body.detail).toContain('mean "prices"');
});
