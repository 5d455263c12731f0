import { once } from "node:events";
import { readdirSync } from "node:fs";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { createFailureResult, createWorkDirectory, waitForExit } from "../../support/cli.ts";
import { buildPricesCsv, PRICES } from "../../support/service/samples.ts";

const DELIVERIES = `
key: [id]
columns:
  id: { unique: true }
  note: { template: "%2s-%3i" }
  depot: { in: { lookup: depots }, severity: warning }
  tax_id: { template: "%3i", sensitive: true }
`;

test("anomalies are printed as diagnostics, with control characters escaped and sensitive cells masked", async () => {
  const { assay } = createWorkDirectory({
    "deliveries.yaml": DELIVERIES,
    "lookups/depots.csv": "name\nNorth\nSouth\n",
    "d.csv": 'id,note,depot,tax_id\n1,東京-1x2,North,123\n2,ab-123,Nroth,77x\n1,ab-123,"\x1b[2J\n",123\n',
  });
  const { code, stdout, stderr } = await assay("check deliveries.yaml d.csv");
  expect([code, stderr]).toEqual([1, ""]);
  expect(stdout).toMatchInlineSnapshot(`
    "d.csv:2: error: note is "東京-1x2". At position 4, expected a whole number, 3 characters wide. [note.template]
          │ id  note
        2 │ 1   東京-1x2
          │          ^ expected a whole number, 3 characters wide

    d.csv:2: error: id is "1" in 2 rows, but only one is expected. [id.unique]
          │ id
        2 │ 1
        4 │ 1

    d.csv:3: warning: depot is "Nroth", which is not on the list depots. Did you mean "North"? [depot.in]
          │ id  depot
        3 │ 2   Nroth
          │     ^^^^^
          │ fix: depot = "North"

    d.csv:3: error: tax_id is •••••. At position 1, expected a whole number, 3 characters wide. [tax_id.template]
          │ id  tax_id
        3 │ 2   •••••
          │     ^^^^^

    d.csv:4: warning: depot is "␛[2J␊", which is not on the list depots. [depot.in]
          │ id  depot
        4 │ 1   ␛[2J␊
          │     ^^^^^

      1  error    id.unique
      1  error    note.template
      2  warning  depot.in
      1  error    tax_id.template

    FAIL d.csv: 5 anomalies in 3 rows. 0 of 4 rules passed.
    "
  `);
});

test("a pass and a warning exit with 0, from standard input, and unrelated variables are ignored", async () => {
  const { assay } = createWorkDirectory({
    "r.yaml": "columns: { n: { type: integer, max: { value: 5, severity: warning } } }",
  });
  const env = { PORT: "http", DATABASE_URL: "mysql://db" };
  expect(await assay("check r.yaml -", { input: "n\n1\n", env })).toEqual({
    code: 0,
    stdout: "PASS <stdin>: no anomalies in 1 row. 2 of 2 rules passed.\n",
    stderr: "",
  });
  const warned = await assay("check r.yaml - --format ndjson", { input: '{"n":6}\n' });
  expect(warned).toMatchObject({ code: 0, stdout: expect.stringContaining("WARN <stdin>: 1 anomaly in 1 row.") });
});

test("an empty pipe fails, and says which rules did not run", async () => {
  const { code, stdout } = await createWorkDirectory({ "r.yaml": PRICES }).assay("check r.yaml -", {
    input: "sku,price\n",
  });
  expect(code).toBe(1);
  expect(stdout).toMatch(/The input has no rows\. \[dataset\.empty].*not run +sku\.unique.*4 did not run/s);
});

test("lookups, tables, parameters, includes, formats and a mapping all reach the engine", async () => {
  const { assay } = createWorkDirectory({
    "base.yaml": "columns: { mail: { template: { use: email } } }",
    "orders/ruleset.yaml": `
      include: [base]
      params: { banned: [x] }
      tables: { stock: {} }
      columns: { sku: { not_in: $banned }, zone: { in: { lookup: zones } }, day: { type: date, max: $today } }
      rules: [{ id: stocked, matches: { table: stock, on: { sku: sku } } }]`,
    "lookups/zones.csv": "zone\nold\n",
    "zones.json": '["new"]',
    "stock.csv": "sku\nA\nB\n",
    "d.csv": "Article,zone,day,mail\nA,new,2020-01-01,a@b.example\nB,old,2020-01-02,nobody\nC,new,2020-01-01,\n",
  });
  const flags = "--lookup zones=zones.json --table stock=stock.csv --param banned=B --param banned=C --map Article=sku";
  const { stdout } = await assay(`check orders/ruleset.yaml d.csv ${flags} --as-of 2020-01-01 --json`);
  const run = JSON.parse(stdout);
  expect(run).toMatchObject({ ruleset: "orders", verdict: "fail", rowCount: 3 });
  expect(run.anomalies.items.map(({ rows, rule }) => `${rows} ${rule}`).sort()).toEqual([
    "2 day.max",
    "2 mail.template",
    "2 sku.not_in",
    "2 zone.in",
    "3 sku.not_in",
    "3 stocked",
  ]);
});

test("one check of a large pipe writes every report and output, and leaves no temporary file", async () => {
  const { assay, read, path } = createWorkDirectory({
    "r.yaml": PRICES,
    "lines.yaml": "input: { sheet: price.min }\nkey: [sku]\ncolumns: { Line: { type: integer, max: 59000 } }",
  });
  const input = buildPricesCsv(60_000, (row) => row % 40 === 0).replace("S40,", '"<&\x01>",');
  const files = "--report a.json --report a.xml --report a.xlsx --valid ok.csv --invalid bad.ndjson --include row";
  const { code, stdout, stderr } = await assay(`check r.yaml - --show 1 --progress ${files}`, { input });
  expect(code).toBe(1);
  expect(stdout).toContain("1,500  error  price.min  1,499 not shown.");
  expect(stderr).toMatch(/^reporting, 60,000 rows/m);
  expect(JSON.parse(read("a.json")).anomalies.items).toHaveLength(1500);
  expect(read("ok.csv").trim().split("\n")).toHaveLength(58_501);
  expect(JSON.parse(read("bad.ndjson").split("\n")[1])).toMatchObject({ sku: "S80", _row: 80, _status: "invalid" });
  const tags = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => tags.push({ tag: name, ...attributes }));
  parser.write(read("a.xml")).close();
  expect(tags).toContainEqual(expect.objectContaining({ tag: "testsuite", tests: "4", failures: "1" }));
  expect(tags.slice(-2)).toMatchObject([{ name: "price.min" }, { tag: "failure", message: "1,500 anomalies" }]);
  const sheet = JSON.parse((await assay("check lines.yaml a.xlsx --json")).stdout);
  expect(sheet).toMatchObject({ rowCount: 1500, findingCount: 26 });
  expect(readdirSync(`${path}/.tmp`)).toEqual([".keep"]);
});

test("a closed stdout does not change the exit code, and SIGINT does not exit with 0", async () => {
  const { start, path } = createWorkDirectory({ "r.yaml": PRICES, "d.csv": buildPricesCsv(5000) });
  const closedEarly = start("check r.yaml d.csv --show all");
  closedEarly.stdout.once("data", () => closedEarly.stdout.destroy());
  expect(await once(closedEarly, "exit")).toEqual([1, null]);

  const waiting = start("check r.yaml -");
  waiting.stdin.write("sku,price\nA,1\n");
  await expect.poll(() => readdirSync(`${path}/.tmp`, { recursive: true }).length, { timeout: 30_000 }).toBe(3);
  waiting.kill("SIGINT");
  expect(await waitForExit(waiting)).toEqual(createFailureResult("Stopped before the end."));
  expect(readdirSync(`${path}/.tmp`)).toEqual([".keep"]);
});

test.each([
  ["check r.yaml d.csv --jsno", "unknown option '--jsno' (Did you mean --json?). See assay check --help."],
  ["check r.yaml e.csv", "e.csv: no such file or directory. Check the path."],
  ["check r.yaml", "Name a file to check, or - for standard input: the ruleset has no source of its own."],
  [
    "check r.yaml --connection erp --from-table t",
    'There is no connection "erp". Set ASSAY_CONNECTION_ERP to its URL.',
  ],
  ["check t.yaml d.csv", 'The ruleset needs the table "stock". Add --table stock=FILE.'],
  ["check r.yaml d.csv --lookup zones=d.csv", 'The ruleset uses no lookup "zones".'],
  ["check r.yaml d.csv --valid ./d.csv", "./d.csv is already an input or an output. Write to another file."],
  [
    "check r.yaml d.csv --report a.pdf",
    "The name a.pdf does not tell its format. End it in one of .json, .xml, .xlsx.",
  ],
  ["check latin.yaml d.csv", "latin.yaml is not UTF-8 text, from line 2. Save it as UTF-8."],
])("%s is refused in one line", async (line, cause) => {
  const latin = Buffer.from("title: a\ndescription: café au lait", "latin1");
  const { assay } = createWorkDirectory({
    "r.yaml": PRICES,
    "t.yaml": "tables: { stock: {} }",
    "latin.yaml": latin,
    "d.csv": buildPricesCsv(1),
  });
  expect(await assay(line)).toEqual(createFailureResult(cause));
});

test("a rule that evaluated no row is not counted as passed, and is skipped in JUnit", async () => {
  const { assay, read } = createWorkDirectory({
    "r.yaml": "rules: [{ id: retired, when: status = 'retired', assert: pension IS NOT NULL }]",
    "d.csv": "status,pension\nactive,\n",
  });
  const { code, stdout } = await assay("check r.yaml d.csv --report a.xml");
  expect([code, stdout]).toEqual([0, expect.stringContaining("0 of 1 rule passed, and 1 was not evaluated.")]);
  expect(read("a.xml")).toContain('name="retired"><skipped message="Every row was skipped');
});
