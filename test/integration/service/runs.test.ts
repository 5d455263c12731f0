import { mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { buildPricesCsv, createFormData, PRICES } from "../../support/service/samples.ts";
import { useService } from "../../support/service.ts";

const filesDirectory = mkdtempSync(join(tmpdir(), "assay-files-"));
const service = useService({
  env: { ASSAY_CONNECTION_FILES: pathToFileURL(filesDirectory).href, ASSAY_MAX_UPLOAD_MB: "2" },
});
const PATH = "/v1/rulesets/prices/runs";
const countRuns = async () => (await service.all("/v1/runs")).length;
const listFindings = (run) => run.anomalies.items.map(({ rule, rows }) => [rule, rows]);
const listUploads = () => readdirSync(service.context.scratchDirectory).filter((name) => name.startsWith("upload"));

beforeAll(async () => {
  writeFileSync(join(filesDirectory, "prices.csv"), "sku,price\nA,1\nB,-2\n");
  await service.put("/v1/rulesets/prices", PRICES);
  await service.put(
    "/v1/rulesets/orders",
    `params: { most: 10, states: [open] }
tables: { skus: {} }
columns: { quantity: { type: integer }, due: { type: date } }
rules:
  - { id: known, matches: { table: skus, on: { sku: sku } } }
  - { id: few, assert: quantity <= $most, tags: [size] }
  - { id: live, assert: state IN $states }
  - { id: timely, assert: due >= $today }`,
  );
});
afterAll(() => rmSync(filesDirectory, { recursive: true }));

describe("each input method", () => {
  const rows = [
    { sku: "A", price: 1 },
    { sku: "B", price: -2 },
  ];
  const csv = "sku,price\nA,1\nB,-2\n";
  const ndjson = rows.map((row) => JSON.stringify(row)).join("\n");
  test.each([
    ["raw CSV", PATH, csv],
    ["raw JSON", PATH, rows],
    ["a stated format", `${PATH}?format=ndjson`, ndjson],
    ["a named file", PATH, createFormData({ data: ["prices.jsonl", ndjson] })],
    ["a form field", PATH, createFormData({ data: csv })],
    ["other headers", `${PATH}?mapping.Item=sku&mapping.Unit%20cost=price`, "Item,Unit cost\nA,1\nB,-2\n"],
    ["rows", "/v1/runs", { ruleset: "prices", rows }],
    ["a source", "/v1/runs", { ruleset: "prices", source: { connection: "files", path: "prices.csv" } }],
  ])("%s", async (_name, path, content) => {
    const run = await service.post(path, content);
    expect(run).toMatchObject({
      status: "succeeded",
      verdict: "fail",
      rowCount: 2,
      dataset: content.source ? "files.prices.csv" : "default",
      coverage: "partial",
    });
    expect(run.anomalies.items).toMatchObject([
      { rule: "price.min", rows: [2], key: { sku: "B" }, values: { price: "-2" } },
    ]);
  });
});

test.each(['[{"sku":"A","price":1}]', '[\n  {\n    "sku": "A"\n  }\n]'])(
  "JSON sent as CSV gets a hint in the finding's message",
  async (text) => {
    const { anomalies } = await service.post(`${PATH}?dryRun`, text);
    expect(anomalies.items.find(({ rule }) => rule === "price.present").message).toContain("looks like JSON");
  },
);

test("a file may be gzipped, and any other encoded body is rejected", async () => {
  const gzipHeaders = { "content-encoding": "gzip" };
  expect(await service.post(`${PATH}?dryRun`, gzipSync(buildPricesCsv(2)), gzipHeaders)).toMatchObject({ rowCount: 2 });
  const { body } = await service.request("POST", "/v1/runs", gzipSync('{"ruleset":"prices","rows":[]}'), gzipHeaders);
  expect(body).toMatchObject({ status: 400, detail: expect.stringContaining("Content-Encoding") });
});

test("an array that is absent from 100 records causes a warning, and an empty array does not", async () => {
  await service.put("/v1/rulesets/boxes", "tables: { items: { each: items, columns: { qty: { type: integer } } } }");
  const postRun = (record) =>
    service.post("/v1/runs", { ruleset: "boxes", dryRun: true, rows: Array(100).fill(record) });
  const renamed = await postRun({ lines: [{ qty: "x" }] });
  expect([renamed.verdict, renamed.anomalies.items[0].message]).toEqual(["warn", 'No record has "items.qty".']);
  expect((await postRun({ items: [] })).verdict).toBe("pass");
});

test("a misspelled JSON key causes a warning, however few the records", async () => {
  await service.put("/v1/rulesets/units", "columns: { unit_price: { type: decimal } }");
  const postRun = (record) => service.post("/v1/runs", { ruleset: "units", dryRun: true, rows: [record] });
  const { verdict, anomalies } = await postRun({ unitPrice: "x" });
  expect([verdict, anomalies.items[0].message]).toEqual([
    "warn",
    'No record has "unit_price". Did you mean "unitPrice"?',
  ]);
  expect((await postRun({ note: "x" })).verdict).toBe("pass");
  const runWithOutput = await service.post("/v1/runs", { ruleset: "units", output: true, rows: [{ unitPrice: "x" }] });
  expect(runWithOutput.verdict).toBe("warn");
});

test("numbers in rows keep their digits", async () => {
  const body = '{"rows":[{"sku":12345678901234567890123,"price":-1.10}],"ruleset":"prices"}';
  const [anomaly] = (await service.post("/v1/runs", body)).anomalies.items;
  expect([anomaly.key.sku, anomaly.values.price]).toEqual(["12345678901234567890123", "-1.10"]);
});

test("a large body is spooled to a temporary file that is then removed, and its findings paginate across chunks", async () => {
  const file = buildPricesCsv(70_000, (row) => row % 28 === 0);
  const failingRows = Array.from({ length: 2500 }, (_, index) => (index + 1) * 28);
  for (const content of [file, createFormData({ data: ["prices.csv", file] })]) {
    const run = await service.post(`${PATH}?track=false&limit=7`, content);
    expect([run.rowCount, run.findingCount, run.anomalies.items.length]).toEqual([70_000, 2500, 7]);
    const next = await service.get(`/v1/runs/${run.id}/anomalies?limit=1&cursor=${run.anomalies.nextCursor}`);
    expect(next.items[0].rows).toEqual([failingRows[7]]);
    expect((await service.all(`/v1/runs/${run.id}/anomalies?limit=700`)).flatMap(({ rows }) => rows)).toEqual(
      failingRows,
    );
  }
  expect(listUploads()).toEqual([]);
});

test("a body over the limit is rejected, with or without Content-Length", async () => {
  const file = buildPricesCsv(250_000);
  for (const content of [file, new Blob([file]).stream(), createFormData({ data: ["prices.csv", file] })]) {
    expect((await service.request("POST", PATH, content)).body).toMatchObject({ status: 413, code: "too_large" });
  }
  expect(listUploads()).toEqual([]);
});

test("a dry run returns every finding and each row, and stores nothing", async () => {
  const before = await countRuns();
  const run = await service.post(
    `${PATH}?dryRun=true&include=rows&dataset=dry`,
    buildPricesCsv(1200, (row) => row > 1),
  );
  expect([run.anomalies.items.length, run.anomalies.nextCursor]).toEqual([1199, null]);
  expect(run.rows.slice(0, 2)).toMatchObject([
    { row: 1, verdict: "pass", reasons: [] },
    { row: 2, verdict: "fail", reasons: [{ rule: "price.min" }] },
  ]);
  expect(await countRuns()).toBe(before);
  expect(await service.all("/v1/anomalies?dataset=dry")).toEqual([]);
});

test("an untracked run is stored and opens no anomaly", async () => {
  const run = await service.post(`${PATH}?track=false&dataset=untracked`, buildPricesCsv(2));
  expect(await service.all("/v1/runs?dataset=untracked&verdict=fail")).toMatchObject([{ id: run.id, findingCount: 2 }]);
  expect(await service.all("/v1/anomalies?dataset=untracked")).toEqual([]);
});

test("tables, parameters, tags and the date are accepted in the query or the JSON body, and are recorded", async () => {
  const data = "sku,quantity,state,due\nA,20,held,2020-05-01\n";
  const buildForm = () => createFormData({ data: ["orders.csv", data], skus: ["skus.csv", "sku\nA\n"] });
  const postRun = (query: string) => service.post(`/v1/rulesets/orders/runs?${query}`, buildForm());
  expect(listFindings(await postRun("")).sort()).toEqual([
    ["few", [1]],
    ["live", [1]],
    ["timely", [1]],
  ]);
  expect(listFindings(await postRun("tags=size"))).toEqual([["few", [1]]]);

  const expected = { verdict: "pass", params: { most: "20", states: ["open", "held"], today: "2020-04-30" } };
  expect(await postRun("param.most=20&param.states=open&param.states=held&asOf=2020-04-30")).toMatchObject(expected);
  const rows = [{ sku: "A", quantity: 20, state: "held", due: "2020-05-01" }];
  const options = { params: { most: 20, states: ["open", "held"] }, asOf: "2020-04-30" };
  const tables = { skus: [{ sku: "A" }] };
  expect(await service.post("/v1/runs", { ruleset: "orders", rows, tables, ...options })).toMatchObject(expected);
});

test("a run that overrides the date resolves nothing unless it states its coverage", async () => {
  const postRun = (query: string, price: number) =>
    service.post(`${PATH}?dataset=dated&${query}`, `sku,price\nA,${price}\n`);
  expect((await postRun("", -1)).changes.new).toBe(1);
  expect((await postRun("asOf=2020-01-01", 1)).changes.resolved).toBe(0);
  expect((await postRun("asOf=2020-01-01&coverage=full", 1)).changes.resolved).toBe(1);
});

test("previous() is the value from the dataset's last full run in which its rule passed", async () => {
  await service.put("/v1/rulesets/steady", "rules: [{ id: no-drop, aggregate: count(*) >= previous(count(*)) }]");
  const getVerdict = async (query: string, count: number) =>
    (await service.post(`/v1/rulesets/steady/runs?${query}`, buildPricesCsv(count))).verdict;
  expect(await getVerdict("coverage=full", 5)).toBe("pass");
  expect(await getVerdict("coverage=partial", 1)).toBe("fail");
  expect(await getVerdict("coverage=full&dataset=other", 1)).toBe("pass");
  expect(await getVerdict("coverage=full", 4)).toBe("fail");
  expect(await getVerdict("coverage=full", 4)).toBe("fail");
  expect(await getVerdict("coverage=full", 5)).toBe("pass");
});

describe("Idempotency-Key", () => {
  const sendWithKey = (key: string, file: string, client = service) =>
    client.request("POST", `${PATH}?dataset=${key}&include=rows`, file, { "idempotency-key": key });

  test("repeated requests, including concurrent ones, return the same run", async () => {
    const responses = await Promise.all([1, 2, 3].map(() => sendWithKey("once", buildPricesCsv(2))));
    responses.push(await sendWithKey("once", buildPricesCsv(2)));
    expect(responses[0].body).toMatchObject({ changes: { new: 2 }, rows: [{ row: 1 }, { row: 2 }] });
    for (const { body } of responses) expect(body).toEqual(responses[0].body);
    expect(await service.all("/v1/runs?dataset=once")).toHaveLength(1);
  });

  test("different data under a used key is rejected, and keys are scoped to the caller", async () => {
    const first = await sendWithKey("used", buildPricesCsv(1));
    expect((await sendWithKey("used", buildPricesCsv(2))).body).toMatchObject({ status: 409, runId: first.body.id });
    expect(
      (await sendWithKey("used", buildPricesCsv(2), await service.withKey({ roles: ["submit"] }))).body.rowCount,
    ).toBe(2);
  });

  test("a failed run does not consume the key", async () => {
    expect((await sendWithKey("again", 'sku,price\n"A,1\n')).status).toBe(422);
    expect((await sendWithKey("again", buildPricesCsv(1))).status).toBe(200);
  });
});

test("an unreadable body is a failed run whose error names the cause and no cell value", async () => {
  const { body } = await service.request("POST", PATH, 'sku,price\nA,1\n"078-05-1120,1\n');
  expect(body).toMatchObject({ status: 422, code: "unreadable_input", detail: expect.stringMatching(/line 3/i) });
  const run = await service.get(`/v1/runs/${body.runId}`);
  expect(run).toMatchObject({ status: "failed", verdict: null, error: { message: body.detail } });
  expect(JSON.stringify([body, run, service.logs])).not.toContain("078-05");
});

const TRUNCATED_MULTIPART = '--x\r\nContent-Disposition: form-data; name="data"\r\n\r\nsku,price\nA,1\n';
const duplicatePartForm = createFormData({ data: "sku\nA\n" });
duplicatePartForm.append("data", "sku\nB\n");

test.each([
  [`${PATH}?dryrun=true`, "a", 400, 'mean "dryRun"'],
  [`${PATH}?dryRun=yes`, "a", 400, "true or false"],
  [`${PATH}?asOf=03/05/2024`, "a", 400, "asOf"],
  [`${PATH}?asOf=2024-02-30`, "a", 400, "asOf"],
  [`${PATH}?tags=`, "a", 400, "tags"],
  [`${PATH}?version=9`, "a", 404, "no version 9"],
  [`${PATH}?param.most=1`, "a", 422, 'no parameter "most"'],
  [PATH, createFormData({ file: "a" }), 400, 'part named "data"'],
  [PATH, createFormData({ data: "a", extra: "b" }), 400, 'no table "extra"'],
  [PATH, duplicatePartForm, 400, "twice"],
  [
    PATH,
    new Blob([TRUNCATED_MULTIPART], { type: "multipart/form-data; boundary=x" }),
    400,
    "multipart body cannot be read",
  ],
  [PATH, new Blob([TRUNCATED_MULTIPART], { type: "multipart/form-data" }), 400, "multipart body cannot be read"],
  ["/v1/rulesets/orders/runs", "a", 400, 'needs the table "skus"'],
  ["/v1/runs", "{", 400, "JSON"],
  ["/v1/runs", { ruleset: "prices" }, 400, '"rows" or a "source"'],
  ["/v1/runs", { ruleset: "prices", rows: "A" }, 400, "rows"],
  ["/v1/runs", { ruleset: "prices", rows: [], dry_run: true }, 400, "dry_run"],
  ["/v1/runs?dryRun=true", { ruleset: "prices", rows: [], dryRun: false }, 400, "both the query and the body"],
  ["/v1/runs", { ruleset: "prices", source: { connection: "file", path: "a.csv" } }, 400, 'mean "files"'],
  ["/v1/runs", { ruleset: "prices", source: { connection: "files", path: "../a.csv" } }, 403, "relative"],
])("%s with %j is rejected, and creates no run", async (path, content, status, cause) => {
  const before = await countRuns();
  expect((await service.request("POST", path, content)).body).toMatchObject({
    status,
    detail: expect.stringContaining(cause),
  });
  expect(await countRuns()).toBe(before);
});
