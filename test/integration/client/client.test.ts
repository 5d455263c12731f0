import { once } from "node:events";
import { createServer, request as forwardRequest } from "node:http";
import { beforeAll, expect, test } from "vitest";
import { AssayError, createClient } from "../../../src/client/index.ts";
import { buildPricesCsv, PRICES } from "../../support/service/samples.ts";
import { ADMIN_KEY, useService } from "../../support/service.ts";

const service = useService();
const createAdminClient = () => createClient({ url: service.url, key: ADMIN_KEY });
const publishRuleset = (id, body) => createAdminClient().put("/v1/rulesets/{id}", { params: { path: { id } }, body });

beforeAll(() => publishRuleset("prices", PRICES));

test("rows are serialized losslessly: NaN is not missing, and a bigint keeps its digits", async () => {
  const rows = [
    { sku: "A", price: 1 },
    { sku: 2n ** 64n, price: Number.NaN },
  ];
  const run = await createAdminClient().check({ ruleset: "prices", rows, include: "rows", dryRun: true });
  expect(run.rows.map(({ verdict }) => verdict)).toEqual(["pass", "fail"]);
  expect(run.anomalies.items).toMatchObject([{ rule: "price.type", key: { sku: "18446744073709551616" } }]);
});

test("a file is uploaded with its name, tables, parameters and mapping", async () => {
  await publishRuleset("stocked", {
    params: { banned: ["A"], also: ["A"] },
    tables: { stock: {} },
    columns: { sku: { not_in: "$banned" } },
    rules: [
      { id: "stocked", matches: { table: "stock", on: { sku: "sku" } } },
      { id: "also", assert: "sku NOT IN $also" },
    ],
  });
  const { anomalies } = await createAdminClient().check({
    ruleset: "stocked",
    file: new File(['{"Art. nº":"A"}\n{"Art. nº":"B,1"}\n{"Art. nº":"C"}\n'], "d.ndjson"),
    tables: { stock: new Blob(['sku\nA\n"B,1"\n']) },
    params: { banned: ["B,1"], also: [] },
    mapping: { "Art. nº": "sku" },
  });
  expect(anomalies.items.map(({ rule, rows }) => `${rows} ${rule}`)).toEqual(["2 sku.not_in", "3 stocked"]);
});

test("the client waits for a job, and paginates its findings and lists", async () => {
  const client = createAdminClient();
  const queued = await client.submit({
    ruleset: "prices",
    file: new Blob([buildPricesCsv(1200)]),
    idempotencyKey: "once",
  });
  await expect(Array.fromAsync(client.findings(queued))).rejects.toMatchObject({ code: "conflict" });
  const run = await client.wait(queued);
  expect((await Array.fromAsync(client.findings(run))).map(({ rows }) => rows[0])).toEqual(
    Array.from({ length: 1200 }, (_, index) => index + 1),
  );
  expect(
    await Array.fromAsync(client.list("/v1/anomalies", { params: { query: { ruleset: ["prices"] } } })),
  ).toHaveLength(1200);
  expect(
    (await client.check({ ruleset: "prices", file: new Blob([buildPricesCsv(1200)]), idempotencyKey: "once" })).id,
  ).toBe(run.id);
});

test("a rejected request and a failed job both throw, with their error code", async () => {
  const publishError = await publishRuleset("bad", "colums: {}").catch((error) => error);
  expect(publishError).toBeInstanceOf(AssayError);
  expect(publishError).toMatchObject({ code: "invalid_ruleset", details: { status: 422, faults: [{ line: 1 }] } });
  const queued = await createAdminClient().submit({ ruleset: "prices", file: new Blob(['sku,price\n"A,1\n']) });
  await expect(createAdminClient().wait(queued)).rejects.toMatchObject({
    code: "unreadable_input",
    details: { runId: queued.id },
  });
});

/** Forwards to the service. Each of `faults` replaces one response: a status, or "reset" after the service has acted. */
async function startFaultyProxy(faults) {
  const server = createServer((request, response) => {
    const fault = faults.shift();
    if (typeof fault === "number") return void request.resume().on("end", () => response.writeHead(fault).end());
    const { method, headers } = request;
    const forwarded = forwardRequest(service.url + request.url, { method, headers }, (upstream) => {
      if (fault === "reset") response.destroy(void upstream.resume());
      else upstream.pipe(response.writeHead(upstream.statusCode, upstream.headers));
    });
    request.pipe(forwarded);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const client = createClient({ url: `http://127.0.0.1:${server.address().port}`, key: ADMIN_KEY, retries: 3 });
  return { client, [Symbol.dispose]: () => server.close().closeAllConnections() };
}

test.each([
  ["rows", { rows: [{ sku: "A", price: 1 }] }],
  ["file", { file: new Blob(["sku,price\nA,1\n"]) }],
])("a run of %s is retried after 429, 503 and a lost response, and is stored once", async (dataset, data) => {
  using proxy = await startFaultyProxy([429, 503, "reset"]);
  const run = await proxy.client.check({ ruleset: "prices", dataset, ...data });
  expect(await service.all(`/v1/runs?dataset=${dataset}`)).toMatchObject([{ id: run.id }]);
});

test("a request that is not idempotent is retried only after 429, and retries are limited", async () => {
  using proxy = await startFaultyProxy([429, "reset", 429, 429, 429, 429]);
  const creation = proxy.client.post("/v1/keys", { body: { name: "created once", roles: ["read"] } });
  await expect(creation).rejects.toMatchObject({ code: "unavailable" });
  expect((await service.all("/v1/keys")).filter(({ name }) => name === "created once")).toHaveLength(1);
  await expect(proxy.client.get("/v1/keys")).rejects.toMatchObject({ code: "rate_limited" });
});

test("a retry with reordered properties is a marked replay, and one with another value is a conflict", async () => {
  const sendRun = (body) => service.request("POST", "/v1/runs", body, { "idempotency-key": "reordered" });
  const options = '"ruleset":"prices","mapping":{"a":"sku","b":"price"}';
  const first = await sendRun(`{${options},"rows":[{"a":"é","b":1.50,"c":{"x":1,"y":2}}]}`);
  const replay = await sendRun(
    '{"rows": [{"c": {"y": 2, "x": 1}, "b": 1.50, "a": "\\u00e9"}], "mapping": {"b":"price","a":"sku"}, "ruleset": "prices"}',
  );
  expect([first, replay].map(({ headers }) => headers.get("idempotent-replayed"))).toEqual([null, "true"]);
  expect(replay.body.id).toBe(first.body.id);
  for (const price of ["1.5", '"1.50"'])
    expect((await sendRun(`{${options},"rows":[{"a":"é","b":${price},"c":{"x":1,"y":2}}]}`)).status).toBe(409);
});

test("the reference page can send a second table, is served with a slash, and documents webhooks", async () => {
  const rules = [{ id: "stocked", matches: { table: "stock", on: { sku: "sku" } } }];
  await publishRuleset("form", { tables: { stock: {} }, rules });
  const form = new FormData();
  form.append("data", new File(["sku\nA\nB\n"], "items.csv"));
  form.append("tables[]", new File(["sku\nA\n"], "stock.csv"));
  form.append("tables[]", "");
  expect(await service.post("/v1/rulesets/form/runs", form)).toMatchObject({ findingCount: 1 });
  expect(await (await fetch(`${service.url}/docs/`)).text()).toContain("swagger-ui");
  const { webhooks } = await service.get("/openapi.json");
  expect(Object.keys(webhooks)).toEqual(expect.arrayContaining(["run.finished", "anomaly.resolved"]));
});
