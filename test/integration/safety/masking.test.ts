// A sensitive column is masked in every run of its source, and so is every copy of its cells.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { useService } from "../../support/service.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

const MASK = "•••••";
const TAX_ID = "900440004";
const PEOPLE = `id,email,tax_id,born\n1,nobody,${TAX_ID},on ${TAX_ID}\n`;
const EMAIL_RULE = "key: [id]\ncolumns:\n  email: { pattern: '.+@.+' }\n";
const SOURCE = { connection: "drop", path: "hr/people.csv" };
const root = join(testDirectory, "masking");

const service = useService(() => {
  mkdirSync(join(root, "hr"), { recursive: true });
  for (const path of ["hr/people.csv", "vendors.csv", "staff.csv"]) writeFileSync(join(root, path), PEOPLE);
  const getUrl = (path: string) => pathToFileURL(join(root, path)).href;
  return { env: { ASSAY_CONNECTION_DROP: getUrl("."), ASSAY_CONNECTION_HR: getUrl("hr") } };
});

const runDry = (request: object) => service.post("/v1/runs", { dryRun: true, include: "rows", ...request });

function expectMasked(response: unknown) {
  expect(JSON.stringify(response)).toContain(MASK);
  expect(JSON.stringify(response)).not.toContain(TAX_ID);
}

beforeAll(async () => {
  const source = `source: ${JSON.stringify(SOURCE)}\n`;
  await service.put("/v1/rulesets/people", `${source}${EMAIL_RULE}  tax_id: { pattern: x }`);
  await service.put("/v1/rulesets/people", `${source}${EMAIL_RULE}  tax_id: { pattern: x, sensitive: true }`);
  await service.put("/v1/rulesets/contacts", EMAIL_RULE);
  await service.put("/v1/rulesets/taxes", "columns:\n  number: { aliases: [Tax_ID], pattern: x }");
  await service.put("/v1/rulesets/births", "key: [id]\ncolumns:\n  born: { type: date }");
  await service.put(
    "/v1/rulesets/headless",
    "input: { header: false }\ncolumns: { a: {}, b: {}, c: { pattern: x }, d: {} }",
  );
  await service.put(
    "/v1/rulesets/joined",
    "tables: { other: { on: { id: id } } }\nrules: [{ id: r, assert: other.tax_id = '' }]",
  );
});

describe("a marked column of a source", () => {
  const mapping = { tax_id: "email", email: "unused" };
  test.each([
    ["swapped with another", { ruleset: "people", mapping: { tax_id: "email", email: "tax_id" } }],
    ["under an old version", { ruleset: "people", version: 1 }],
    ["under a second ruleset's alias", { ruleset: "taxes", source: SOURCE }],
    ["mapped in a second ruleset", { ruleset: "contacts", source: SOURCE, mapping }],
    ["matched by a wildcard", { ruleset: "taxes", source: { ...SOURCE, path: "./hr//*.CSV" } }],
    ["through another connection", { ruleset: "taxes", source: { connection: "hr", path: "people.csv" } }],
    ["read by position", { ruleset: "headless", source: SOURCE }],
    ["as another table", { ruleset: "joined", rows: [{ id: 1 }], tables: { other: SOURCE } }],
    ["copied to a column of a ruleset that does not read it", { ruleset: "births", source: SOURCE }],
    [
      "read as part of a whole line",
      { ruleset: "contacts", source: { ...SOURCE, format: "tsv" }, mapping: { "id,email,tax_id,born": "email" } },
    ],
  ])("is masked %s", async (_name, request) => expectMasked(await runDry(request)));

  test("leaves the source's other columns, and the same name in another source, unmasked", async () => {
    expect((await runDry({ ruleset: "contacts", source: SOURCE })).anomalies.items[0].values).toEqual({
      email: "nobody",
    });
    const { anomalies } = await runDry({ ruleset: "taxes", source: { ...SOURCE, path: "vendors.csv" } });
    expect(anomalies.items[0].values).toEqual({ number: TAX_ID });
  });

  test("is masked in a trial of a draft that drops the mark, and in a profile", async () => {
    await service.put(
      "/v1/rulesets/people?draft=true",
      `source: ${JSON.stringify(SOURCE)}\ncolumns: { tax_id: { length: 1 } }`,
    );
    expectMasked(await service.post("/v1/trials", { ruleset: "people" }));
    const { columns } = await service.post("/v1/profiles", { source: SOURCE });
    const marked = columns.filter(({ sensitive }) => /marks/.test(sensitive)).map(({ name }) => name);
    expect(marked).toEqual(["tax_id", "born"]);
  });

  test("is masked in the reasons of a flagged output, which keeps the input's columns", async () => {
    const { id } = await service.post("/v1/runs", { ruleset: "births", source: SOURCE, output: true, track: false });
    const [header, row] = (await service.get(`/v1/runs/${id}/output`)).split(/\r?\n/);
    expect(header).toContain("id,email,tax_id,born,_status");
    expectMasked(row.split(",").slice(4));
  });

  test("is marked by a tracked run of a ruleset that has no source, under that run's mapping", async () => {
    const source = { ...SOURCE, path: "staff.csv" };
    await service.put("/v1/rulesets/staff", "columns: { tin: { sensitive: true } }");
    await service.post("/v1/runs", { ruleset: "staff", source, mapping: { tax_id: "tin" } });
    expectMasked(await runDry({ ruleset: "taxes", source }));
  });
});

describe("a cell beside a sensitive one", () => {
  const upload = async (csv: string) =>
    (await service.post("/v1/rulesets/ages/runs?dryRun=true", `id,age,tin\n${csv}\n`)).anomalies.items;
  beforeAll(() =>
    service.put("/v1/rulesets/ages", "key: [id]\ncolumns: { age: { type: integer }, tin: { sensitive: true } }"),
  );

  test.each([
    ["equals it", "1,ab,ab", { id: "1" }, MASK],
    ["contains six characters of it", "1,x123456,123456", { id: "1" }, MASK],
    ["contains a shorter one", "1,x12345,12345", { id: "1" }, "x12345"],
    ["is the key", `${TAX_ID},x,${TAX_ID}`, { id: MASK }, "x"],
    ["spans records after a stray quote", `1,"4,${TAX_ID}\n2,5",900550005`, { id: "1" }, MASK],
    ["has only a line break", '1,"a\nb",900550005', { id: "1" }, "a\nb"],
  ])("that %s is shown accordingly", async (_name, csv, key, age) => {
    const findings = await upload(csv);
    expect(findings).toMatchObject([{ rule: "age.type", key, values: { age } }]);
    expect(JSON.stringify(findings)).not.toContain(TAX_ID);
  });

  test("does not make a row with a masked key trusted", async () => {
    await service.post("/v1/rulesets/ages/runs?dataset=ages", `id,age,tin\n${TAX_ID},x,${TAX_ID}\n`);
    expect(await service.get(`/v1/datasets/ages/trust?key=${TAX_ID}`)).toMatchObject({ trusted: false });
  });
});

test("the baseline of previous() is not stored in clear, because its column may be marked sensitive later", async () => {
  const ruleset = `
    coverage: full
    columns: { salary: { type: integer } }
    rules: [{ id: steady, aggregate: max(salary) <= previous(max(salary)) }]`;
  await service.put("/v1/rulesets/salaries", ruleset);
  const getVerdict = async (salary) =>
    (await service.post("/v1/rulesets/salaries/runs", `salary\n${salary}\n`)).verdict;
  expect([await getVerdict(73519402), await getVerdict(73519402), await getVerdict(73519403)]).toEqual([
    "pass",
    "pass",
    "fail",
  ]);
  const storedRuns = JSON.stringify(await service.context.store.raw("select * from runs where ruleset = 'salaries'"));
  expect(storedRuns).toContain("max(salary)");
  expect(storedRuns).not.toContain("7351940");
});
