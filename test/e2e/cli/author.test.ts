// The authoring commands: lint, test, profile and import.
import { expect, test } from "vitest";
import { packagePath } from "../../../src/lib/paths.ts";
import { createWorkDirectory } from "../../support/cli.ts";
import { buildPricesCsv } from "../../support/service/samples.ts";

test("lint reports every error in a directory, and check rejects an invalid ruleset", async () => {
  const { assay } = createWorkDirectory({
    "rules/a.yaml": "columns:\n  price: { typ: decimal }\n",
    "rules/lookups/zones.csv": "zone,name\nN,North\nS\n",
    "rules/lookups/zones.xlsx": "",
    "rules/owners/sales.yaml": "name: Sales\nemail: [nobody]\n",
  });
  const { code, stdout, stderr } = await assay("lint rules");
  expect(code).toBe(1);
  expect(stderr).toMatch(/^rules\/lookups\/zones.xlsx: passed over/);
  expect(stdout).toMatchInlineSnapshot(`
    "rules/a.yaml:2:12: error: Unknown key "typ". Did you mean "type"?
       2 │   price: { typ: decimal }
         │            ^

    rules/lookups/zones.csv: error: The lookup cannot be used. Line 3: This record has 1 cell instead of 2.

    rules/owners/sales.yaml:2:9: error: email.0: Invalid email address.
       2 │ email: [nobody]
         │         ^

    FAIL 3 errors in 3 files.
    "
  `);
  expect(await assay("check rules/a.yaml -")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("a.yaml:2:12: error:"),
  });
});

test("test runs a ruleset's examples, and those that come with Assay pass", async () => {
  const { assay } = createWorkDirectory({
    "r.yaml": "columns: { n: { type: integer } }\ntests:\n  - { name: words, row: { n: two } }\n",
  });
  expect(await assay("test r.yaml")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining('r.yaml:3:5: error: The test "words" raises n.type, which it does not list.'),
  });
  const { code, stdout } = await assay(`test ${packagePath("rules/payroll")}`);
  expect([code, stdout]).toEqual([0, "PASS 0 errors in 1 file, with 2 tests run.\n"]);
});

test("a profile names the key, and its draft passes the file and fails a duplicate", async () => {
  const { assay, write } = createWorkDirectory({ "d.csv": buildPricesCsv(200, () => false) });
  expect((await assay("profile d.csv")).stdout).toMatch(/^2 columns and 200 rows\n.*\nKeys\n {2}sku\n/s);
  write({ "draft.yaml": (await assay("profile d.csv --draft")).stdout });
  const run = JSON.parse(
    (await assay("check draft.yaml - --json", { input: `${buildPricesCsv(200, () => false)}S7,1\n` })).stdout,
  );
  expect(run.anomalies.items).toMatchObject([{ rule: "one-row-per-sku", rows: [7, 201] }]);
});

test("an imported schema checks data, and import overwrites no file without --force", async () => {
  const fields = [{ name: "qty", type: "integer", constraints: { minimum: 1 } }];
  const { assay } = createWorkDirectory({ "stock.json": JSON.stringify({ fields }) });
  expect(await assay("import stock.json --out rules")).toMatchObject({ code: 0, stdout: "Wrote rules/stock.yaml\n" });
  expect((await assay("check rules/stock.yaml -", { input: "qty\n0\n" })).stdout).toContain("[qty.min]");
  expect(await assay("import stock.json --out rules")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/assay: rules.stock.yaml exists. To replace it, add --force.\n$/),
  });
});
