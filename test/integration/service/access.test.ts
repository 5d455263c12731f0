// The cases are generated from the OpenAPI document, so a new route is tested without a change to this file.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test } from "vitest";
import { api, buildExampleRequest, listQueryStrings, operations } from "../../support/operations.ts";
import { KEY_REQUESTS, OPTION_CASES, OWN_RULESET } from "../../support/service/run-options.ts";
import { useService } from "../../support/service.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

const PRIVATE = "private-cell";
const UNKNOWN_ID = "00000000-0000-7000-8000-000000000000";
const IMPLIED_ROLES = {
  submit: ["submit"],
  read: ["read"],
  triage: ["triage", "read"],
  author: ["author", "submit", "read"],
  admin: ["admin", "author", "triage", "submit", "read"],
};

const service = useService({
  env: {
    ASSAY_CONNECTION_DROP: `${pathToFileURL(join(testDirectory, "drop"))}?writable=true`,
    // Nothing connects to this URL, because every request that names the connection is rejected first.
    ASSAY_CONNECTION_WAREHOUSE: "postgres://127.0.0.1:1/unused",
  },
});

function callOperation(client, operation, id: string, query = "") {
  const { path, body } = buildExampleRequest(operation, id);
  return client.request(operation.method, path + query, body);
}

const clients = {};
beforeAll(async () => {
  for (const role of Object.keys(IMPLIED_ROLES)) clients[role] = await service.withKey({ roles: [role] });
});

test("every route under /v1 is in the document", () => {
  const servedRoutes = api.routes.filter(({ method, path }) => method !== "ALL" && path.startsWith("/v1/"));
  const documentedRoutes = operations.map(({ method, path }) => `${method} ${path.replace(/\{(\w+)\}/g, ":$1")}`);
  expect(new Set(servedRoutes.map(({ method, path }) => `${method} ${path}`))).toEqual(new Set(documentedRoutes));
});

test.each(operations)("$method $path requires a key with one of its roles", async (operation) => {
  for (const key of [null, "assay_unknown"])
    expect((await callOperation(service.as(key), operation, UNKNOWN_ID)).status).toBe(401);
  expect(operation["x-roles"]).not.toEqual([]);
  for (const [role, impliedRoles] of Object.entries(IMPLIED_ROLES)) {
    const { status } = await callOperation(clients[role], operation, UNKNOWN_ID);
    if (impliedRoles.some((impliedRole) => operation["x-roles"].includes(impliedRole)))
      expect([401, 403, 500], role).not.toContain(status);
    else expect(status, role).toBe(403);
  }
});

describe("a ruleset, its runs and its owner's anomalies", () => {
  const ids = ["theirs"];
  const VIEWS = ["/v1/runs?ruleset=theirs", "/v1/rulesets/theirs/versions", "/v1/rulesets/theirs/snoozes"];
  const getState = () =>
    Promise.all(
      [...VIEWS, "/v1/lookups/theirs", "/v1/owners/theirs", "/v1/schedules/theirs", `/v1/anomalies/${ids[2]}`].map(
        (path) => service.get(path),
      ),
    );

  beforeAll(async () => {
    for (const owner of ["theirs", "mine"]) await service.put(`/v1/owners/${owner}`, { name: owner });
    await service.put("/v1/lookups/theirs", `id\n${PRIVATE}\n`);
    const rule = "{ id: theirs, assert: id IS NULL }";
    await service.put("/v1/rulesets/theirs", `owner: theirs\ndataset: theirs\nkey: [id]\nrules: [${rule}]`);
    const run = await service.post("/v1/rulesets/theirs/runs", `id\n${PRIVATE}\n`);
    const source = { connection: "drop", path: `${PRIVATE}.csv` };
    await service.put("/v1/schedules/theirs", { ruleset: "theirs", cron: "0 0 1 1 *", source });
    ids.push(run.id, run.anomalies.items[0].id);
  });

  /** Calls every operation, and returns the paths whose responses exposed `PRIVATE`, another id or a metric. */
  async function listExposingPaths(client) {
    const exposingPaths = new Set<string>();
    for (const operation of operations) {
      for (const id of ids) {
        for (const query of listQueryStrings(operation)) {
          const { status, bytes } = await callOperation(client, operation, id, query);
          expect(status, `${operation.method} ${operation.path}`).not.toBe(500);
          const markers = [PRIVATE, ...ids.slice(1).filter((other) => other !== id), '"outstanding":1'];
          if (markers.some((marker) => bytes.includes(marker))) exposingPaths.add(operation.path);
        }
      }
    }
    return [...exposingPaths];
  }

  test("are visible to a read key, which cannot change them", async () => {
    const before = await getState();
    const expected = [
      "/v1/runs/{id}",
      "/v1/anomalies",
      "/v1/exports/anomalies",
      "/v1/lookups/{id}",
      "/v1/figures",
      "/v1/schedules",
    ];
    expect(await listExposingPaths(clients.read)).toEqual(expect.arrayContaining(expected));
    expect(await getState()).toEqual(before);
  });

  test.each([
    ["limited to another ruleset", { roles: ["submit", "read", "triage", "author"], rulesets: ["mine"] }],
    ["limited to another owner", { roles: ["read", "triage"], owners: ["mine"] }],
  ])("are neither shown to nor changed by a key %s", async (_name, request) => {
    const before = await getState();
    expect(await listExposingPaths(await service.withKey(request))).toEqual([]);
    expect(await getState()).toEqual(before);
  });

  test("are not included by an author who is limited to another ruleset, unless that one includes them already", async () => {
    const author = await service.withKey({ roles: ["author"], rulesets: ["mine"] });
    const publishRuleset = async (text) => (await author.request("PUT", "/v1/rulesets/mine", text)).status;
    expect([await publishRuleset("include: [theirs]"), await publishRuleset("include: [absent]")]).toEqual([403, 403]);
    await service.put("/v1/rulesets/mine", "include: [theirs]");
    expect(await publishRuleset("title: Mine\ninclude: [theirs]")).toBeLessThan(300);
  });

  test("a submit-only key sees only its own runs, and cannot send a query", async () => {
    const own = await clients.submit.post("/v1/rulesets/theirs/runs?track=false", "id\nown\n");
    expect(await clients.submit.all("/v1/runs")).toMatchObject([{ id: own.id }]);
    expect(await clients.submit.all(`/v1/runs/${own.id}/anomalies`)).toHaveLength(1);
    expect((await clients.submit.request("GET", `/v1/runs/${ids[1]}`)).status).toBe(404);
    const source = { connection: "any", query: "select 1" };
    const { body } = await clients.submit.request("POST", "/v1/runs", { ruleset: "theirs", source });
    expect(body).toMatchObject({ status: 403, detail: expect.stringContaining("author role") });
  });
});

describe("a key's limits on sources", () => {
  const TAX_ID = "900440004";
  const keys = {};
  const formatSource = (path: string) => `source: { connection: drop, path: "${path}" }\n`;
  const getStatus = async (kind: string, method: string, path: string, body?: unknown) =>
    (await keys[kind].request(method, path, body)).status;

  beforeAll(async () => {
    const files = {
      "private.csv": `id\n${PRIVATE}\n`,
      "granted.csv": `id,tax_id\n1,${TAX_ID}\n`,
      ...Object.fromEntries(
        ["shop", "prices/2026-03-01", "prices/2026-03-02"].map((name) => [`${name}.csv`, "id\n1\n"]),
      ),
    };
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(testDirectory, "drop", name)), { recursive: true });
      writeFileSync(join(testDirectory, "drop", name), text);
    }
    await service.put("/v1/owners/mine", { name: "mine" });
    await service.put("/v1/rulesets/shop", `${formatSource("private.csv")}columns: { id: { length: 1 } }`);
    await service.put("/v1/rulesets/shop", OWN_RULESET);
    await service.put(
      "/v1/rulesets/hr",
      `${formatSource("granted.csv")}columns: { id: {}, tax_id: { sensitive: true } }`,
    );
    const outputs = "outputs: { all: { save: { connection: drop, path: out/hr.csv } } }";
    await service.put("/v1/rulesets/wages", `${formatSource("prices/hr.csv")}columns: { id: {} }\n${outputs}`);
    for (const [kind, request] of Object.entries(KEY_REQUESTS)) keys[kind] = await service.withKey(request);
  });

  test("every run option in the OpenAPI document has a case", async () => {
    const { components, paths } = await service.get("/openapi.json");
    const parameters = ["/v1/runs", "/v1/rulesets/{id}/runs"].flatMap((path) => paths[path].post.parameters ?? []);
    const queryNames = parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name);
    const names = new Set([...Object.keys(components.schemas.RunRequest.properties), ...queryNames]);
    expect(new Set(Object.keys(OPTION_CASES))).toEqual(names);
  });

  test.each(Object.entries(OPTION_CASES))("%s does not let a key exceed its limits", async (_option, cases) => {
    for (const [request, allowedKinds, isRejectionOnly] of cases) {
      for (const kind of Object.keys(KEY_REQUESTS)) {
        const isAllowed = allowedKinds.includes(kind);
        if (isAllowed && isRejectionOnly) continue;
        const { status, bytes } = await keys[kind].request("POST", "/v1/runs", { ruleset: "shop", ...request });
        expect(status, `${kind} ${JSON.stringify(request)} ${bytes.subarray(0, 300)}`).toBe(isAllowed ? 200 : 403);
        expect(String(bytes)).not.toContain(TAX_ID);
        if (!isAllowed) expect(String(bytes)).not.toContain(PRIVATE);
      }
    }
  });

  test("apply to profiles, trials and schedules", async () => {
    const source = { connection: "drop", path: "private.csv" };
    const schedule = { ruleset: "shop", cron: "0 0 1 1 *" };
    const requests = [
      ["POST", "/v1/profiles", { source }],
      ["POST", "/v1/trials", { ruleset: "shop", version: 1 }],
      ["PUT", "/v1/schedules/shop", { ...schedule, source }],
      ["PUT", "/v1/schedules/shop", { ...schedule, tables: { prices: source } }],
      ["PUT", "/v1/schedules/shop", { ...schedule, params: { file: "private" } }],
    ];
    for (const [method, path, body] of requests)
      expect(await getStatus("grantedAuthor", method, path, body), JSON.stringify(body)).toBe(403);
    await keys.limitedAuthor.put("/v1/schedules/shop", schedule);
    await service.put("/v1/schedules/shop", { ...schedule, source });
    await keys.limitedAuthor.put("/v1/schedules/shop", { ...schedule, source, paused: true });
    await service.delete("/v1/schedules/shop");
  });

  test.each([
    ["a source", "path: $file.csv", "path: private.csv"],
    ["a parameter's default", "file: shop", "file: private"],
    ["a derived parameter", "file: shop", `file: { select: "'private'", from: prices }`],
    ["another table", "prices/$day.csv", "private.csv"],
    ["a destination", "out/$input.csv", "private.csv"],
  ])("are not widened by publishing %s", async (_name, own, replacement) => {
    for (const query of ["", "?draft=true"])
      expect(
        await getStatus("grantedAuthor", "PUT", `/v1/rulesets/shop${query}`, OWN_RULESET.replace(own, replacement)),
      ).toBe(403);
  });

  test("let an author republish its own sources and listed ones, but not activate an old version with another", async () => {
    await keys.limitedAuthor.put("/v1/rulesets/shop", `title: Shop${OWN_RULESET}`);
    await keys.grantedAuthor.put("/v1/rulesets/shop?draft=true", OWN_RULESET.replace("$file.csv", "granted.csv"));
    expect(await getStatus("limitedAuthor", "POST", "/v1/rulesets/shop/versions/1/activate")).toBe(403);
  });

  test.each([
    [{ sources: ["drop"] }, "also needs"],
    [{ rulesets: ["shop"], sources: ["dorp/a.csv"] }, 'Did you mean "drop"'],
    [{ rulesets: ["shop"], sources: [{ connection: "drop", table: "a" }] }, 'takes a "path"'],
  ])("are rejected when given as %j", async (limits, detail) => {
    const { body } = await service.request("POST", "/v1/keys", { name: "key", roles: ["submit"], ...limits });
    expect(body).toMatchObject({ status: 400, detail: expect.stringContaining(detail) });
  });
});

test("a limited author cannot change a ruleset that an inaccessible one includes, and the error does not name it", async () => {
  await service.put("/v1/rulesets/base", "columns: { tin: { required: true } }");
  await service.put("/v1/rulesets/base", "columns: { tin: { sensitive: true } }");
  await service.put("/v1/rulesets/confidential", "include: [base]");
  const author = await service.withKey({ roles: ["author"], rulesets: ["base"] });
  const text = "columns: { tin: { missing: ['-1'] } }";
  const responses = [
    await author.request("PUT", "/v1/rulesets/base", text),
    await author.request("POST", "/v1/rulesets/base/versions/1/activate"),
    await author.request("DELETE", "/v1/rulesets/base"),
  ];
  expect(responses.map(({ status }) => status)).toEqual([403, 403, 409]);
  expect(responses.map(({ bytes }) => bytes).join()).not.toContain("confidential");
  await (await service.withKey({ roles: ["author"], rulesets: ["base", "confidential"] })).put(
    "/v1/rulesets/base",
    text,
  );
});

test("a key limited to an owner sees neither the notes nor the group rows of other owners", async () => {
  for (const owner of ["arts", "law"]) await service.put(`/v1/owners/${owner}`, { name: owner });
  const rules = `
  - { id: twice, grain: [ssn], owner_by: office, evidence: [pay], message: "Paid {pay}", link: "https://hr.example/{pay}" }
  - { id: of-arts, assert: pay = '', owner: arts }
  - { id: of-law, assert: id = '', owner: law }`;
  await service.put("/v1/rulesets/offices", `key: [id]\nrules:${rules}`);
  await service.post("/v1/rulesets/offices/runs", "id,ssn,office,pay\n1,7,law,law-pay\n2,7,arts,arts-pay\n");
  const [group] = await service.all("/v1/anomalies?rule=twice");
  const otherOwner = group.owner === "law" ? "arts" : "law";
  for (const owner of ["arts", "law"])
    await service.put(`/v1/rulesets/offices/snoozes/of-${owner}`, { until: "2099-01-01", note: `${owner}-note` });

  const key = await service.withKey({ roles: ["triage"], owners: [group.owner] });
  const responses = [
    await key.get("/v1/anomalies?rule=twice"),
    await key.get(`/v1/anomalies/${group.id}`),
    await key.get("/v1/exports/anomalies?format=ndjson&rule=twice"),
    await key.get(`/v1/exports/anomalies?format=ndjson&id=${group.id}`),
    await key.post(`/v1/anomalies/${group.id}/acknowledge`, {}),
    await key.get("/v1/rulesets/offices/snoozes"),
  ];
  for (const text of responses.map((response) => JSON.stringify(response))) {
    expect(text).toMatch(new RegExp(`${group.owner}-(pay|note)`));
    expect(text).not.toMatch(new RegExp(`${otherOwner}-(pay|note)`));
  }
  expect(JSON.stringify(group)).toContain(`${otherOwner}-pay`);
});
