import { readdirSync, readFileSync } from "node:fs";
import { Ajv } from "ajv";
import { applyPatch } from "diff";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { cases } from "../../support/cases.ts";
import { createFormData, PRICES } from "../../support/service/samples.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_ROLE: "api", ASSAY_CONNECTION_DROP: "file:///nowhere" } });
const requestError = async (method: string, path: string, body?: unknown) =>
  (await service.request(method, path, body)).body;

describe("history and diffs", () => {
  const texts = [0, 1, 2].map((min) => PRICES.replace("min: 0", `min: ${min}`));

  test("the history records who activated each version and when, including rollbacks", async () => {
    const author = await service.withKey({ roles: ["author"], name: "Noor" });
    clock.set("2026-03-02T09:00:00Z");
    for (const text of [texts[0], texts[1], texts[1]]) await author.put("/v1/rulesets/told", text);
    await author.put("/v1/rulesets/told?draft", texts[2]);
    clock.advance({ days: 1 });
    await author.post("/v1/rulesets/told/versions/1/activate");
    const [first, second] = ["02", "03"].map((day) => ({ at: `2026-03-${day}T09:00:00.000Z`, by: "Noor" }));
    const history = await service.all("/v1/rulesets/told/versions");
    expect(history.map(({ activations }) => activations)).toEqual([[], [first], [first, second]]);
  });

  test("a diff defaults to the change that the latest version makes", async () => {
    const getDiff = (query = "") => service.get(`/v1/rulesets/differing/diff${query}`);
    await service.put("/v1/rulesets/differing", texts[0]);
    expect(await getDiff()).toMatchObject({ from: 0, to: 1, added: 5, removed: 0 });
    for (const text of texts.slice(1)) await service.put("/v1/rulesets/differing?draft", text);
    const pending = await getDiff();
    expect(pending).toMatchObject({ from: 1, to: 3, added: 1, removed: 1 });
    expect(pending.hunks[0].lines.slice(-2)).toEqual([
      "-  price: { type: decimal, min: 0 }",
      "+  price: { type: decimal, min: 2 }",
    ]);
    expect(applyPatch(texts[0], pending.patch)).toBe(texts[2]);
    await service.post("/v1/rulesets/differing/versions/3/activate");
    expect(await getDiff()).toMatchObject({ from: 2, to: 3 });
    expect(await getDiff("?from=2&to=2")).toMatchObject({ hunks: [], patch: "" });
    expect((await requestError("GET", "/v1/rulesets/differing/diff?to=9")).detail).toContain("no version 9");
  });

  test("a lookup's diff ignores line endings, and has a size limit", async () => {
    const buildCodes = (prefix: string) => ["code", ...Array.from({ length: 2000 }, (_, index) => prefix + index)];
    await service.put("/v1/lookups/long", buildCodes("A").join("\n"));
    await service.put("/v1/lookups/long", `${buildCodes("A").with(7, "new").join("\r\n")}\r\n`);
    expect(await service.get("/v1/lookups/long/diff")).toMatchObject({ added: 1, removed: 1 });
    await service.put("/v1/lookups/long", buildCodes("B").join("\n"));
    expect(await requestError("GET", "/v1/lookups/long/diff")).toMatchObject({ code: "limit_reached" });
    expect(await service.get("/v1/lookups/long/diff?from=0")).toMatchObject({ added: 2001 });
  });
});

describe("removal", () => {
  test("a lookup, template or ruleset can be deleted only when nothing uses it", async () => {
    await service.put("/v1/lookups/sites", "code\nA\n");
    await service.put("/v1/templates/year", 'template: "%Y"');
    await service.put("/v1/templates/badge", 'template: "B-%{year}"');
    await service.put(
      "/v1/rulesets/core",
      "columns: { site: { in: { lookup: sites } }, b: { template: { use: badge } } }",
    );
    await service.put("/v1/rulesets/staff", "include: [core]");
    const listDependents = async (path: string) =>
      (await requestError("DELETE", path)).usedBy.map(({ id }) => id).sort();
    expect(await listDependents("/v1/lookups/sites")).toEqual(["core", "staff"]);
    expect(await listDependents("/v1/templates/year")).toEqual(["badge", "core", "staff"]);
    expect(await requestError("DELETE", "/v1/rulesets/core")).toMatchObject({
      status: 409,
      detail: 'The ruleset "core" is in use by the ruleset "staff".',
    });

    await service.put("/v1/rulesets/core", "columns: { site: { required: true } }");
    for (const path of ["lookups/sites", "templates/badge", "templates/year"]) {
      await service.delete(`/v1/${path}`);
      expect((await requestError("GET", `/v1/${path}/versions`)).status).toBe(404);
    }
    expect((await requestError("POST", "/v1/rulesets/core/versions/1/activate")).detail).toMatch(
      /Unknown lookup "sites"/,
    );
  });

  test("a reused name continues its version numbers, and has none of its old rows", async () => {
    const getVerdict = async () => {
      await service.put("/v1/rulesets/coloured", "columns: { colour: { in: { lookup: colours } } }");
      return (await service.post("/v1/rulesets/coloured/runs?dryRun", "colour\nred\n")).verdict;
    };
    await service.put("/v1/lookups/colours", "name\nred\n");
    expect(await getVerdict()).toBe("pass");
    await service.delete("/v1/rulesets/coloured");
    await service.delete("/v1/lookups/colours");
    expect(await service.put("/v1/lookups/colours", "name\nblue\n")).toMatchObject({ version: 2 });
    expect(await service.get("/v1/lookups/colours/diff")).toMatchObject({ from: 0, to: 2 });
    expect(await getVerdict()).toBe("fail");
  });

  test("a schedule or a queued run prevents deletion of what it will read", async () => {
    await service.put("/v1/lookups/sizes", "name\nS\n");
    await service.put("/v1/rulesets/sized", "columns: { size: { in: { lookup: sizes } } }");
    const run = await service.post("/v1/rulesets/sized/runs", "size\nS\n", { prefer: "respond-async" });
    const source = { connection: "drop", path: "sizes.csv" };
    await service.put("/v1/schedules/nightly", { ruleset: "sized", cron: "0 2 * * *", source });
    await service.put("/v1/rulesets/sized", "columns: { size: { required: true } }");
    const queued = { kind: "run", id: run.id };
    expect((await requestError("DELETE", "/v1/lookups/sizes")).usedBy).toEqual([queued]);
    expect((await requestError("DELETE", "/v1/rulesets/sized")).usedBy).toEqual([
      { kind: "schedule", id: "nightly" },
      queued,
    ]);
  });

  test("a removed ruleset's anomalies resolve as rule_removed, and its runs can still be read", async () => {
    const runs = [];
    for (const id of ["retired", "staying"]) {
      await service.put(`/v1/rulesets/${id}`, PRICES);
      runs.push(await service.post(`/v1/rulesets/${id}/runs`, "sku,price\nA,-1\n"));
    }
    await service.delete("/v1/rulesets/retired");
    const [closed, open] = await Promise.all(
      runs.map((run) => service.get(`/v1/anomalies/${run.anomalies.items[0].id}`)),
    );
    expect(closed.events.at(-1)).toMatchObject({ status: "resolved", reason: "rule_removed" });
    expect(open.status).toBe("open");
    expect(await service.get(`/v1/runs/${runs[0].id}`)).toEqual(runs[0]);
  });
});

describe("draft trials", () => {
  const DATA = "sku,price\nA,-1\nB,0.5\nC,500\nD,500\n,2\n";
  const summarizeFindings = (findings) => findings.map(({ rule, rows }) => [rule, ...rows]);

  test("a trial reports the findings that would appear and disappear, and stores nothing", async () => {
    await service.put("/v1/rulesets/tried", PRICES.replace("min: 0", "min: 1"));
    expect((await requestError("POST", "/v1/rulesets/tried/trials", DATA)).detail).toContain("is the active one");
    await service.put(
      "/v1/rulesets/tried?draft",
      PRICES.replace("min: 0", "min: 0, max: 100").replace("required: true,", ""),
    );
    const trial = await service.post("/v1/rulesets/tried/trials", DATA);
    expect(trial).toMatchObject({ active: { version: 1, findingCount: 3 }, draft: { version: 2, findingCount: 3 } });
    expect(trial.changes).toEqual({ appear: 2, disappear: 2, stay: 1, renewed: 0 });
    expect(summarizeFindings(trial.appearing)).toEqual([
      ["price.max", 3],
      ["price.max", 4],
    ]);
    expect(summarizeFindings(trial.disappearing)).toEqual([
      ["price.min", 2],
      ["sku.required", 5],
    ]);
    expect(trial.rules.find(({ id }) => id === "sku.required")).toMatchObject({
      active: "failed",
      draft: null,
      disappear: 1,
    });
    expect(await service.post("/v1/rulesets/tried/trials?limit=1", DATA)).toMatchObject({
      changes: trial.changes,
      appearing: [{}],
    });
    for (const list of ["runs", "anomalies"]) expect(await service.all(`/v1/${list}?ruleset=tried`)).toEqual([]);
  });

  test("a trial predicts the changes of the next run after the draft is activated", async () => {
    const postRun = () =>
      service.post("/v1/rulesets/rekeyed/runs?coverage=full", "sku,price,shop\nA,-1,x\nB,0.5,y\nC,-2,z\n");
    await service.put("/v1/rulesets/rekeyed", PRICES);
    await postRun();
    await service.put("/v1/rulesets/rekeyed?draft", PRICES.replace("[sku]", "[sku, shop]").replace("min: 0", "min: 1"));
    const { changes } = await service.post("/v1/rulesets/rekeyed/trials", "sku,price,shop\nA,-1,x\nB,0.5,y\nC,-2,z\n");
    expect(changes).toEqual({ appear: 1, disappear: 0, stay: 0, renewed: 2 });
    await service.post("/v1/rulesets/rekeyed/versions/2/activate");
    expect((await postRun()).changes).toEqual({ new: 1, continuing: 2, reopened: 0, resolved: 0 });
  });

  test("a trial accepts a draft of a lookup, a template or an included ruleset", async () => {
    const versions = {
      "lookups/ranks": ["rank\nPilot\n", "rank\nPurser\n"],
      "templates/seat": ['template: "%2iA"', 'template: "%2iB"'],
      "rulesets/aged": ["columns: { age: { type: integer } }", "columns: { age: { type: integer, min: 18 } }"],
    };
    for (const [path, [active, draft]] of Object.entries(versions)) {
      await service.put(`/v1/${path}`, active);
      await service.put(`/v1/${path}?draft`, draft);
    }
    const columns = "columns: { rank: { in: { lookup: ranks } }, seat: { template: { use: seat } } }";
    await service.put("/v1/rulesets/crew", `include: [aged]\n${columns}`);
    const body = { ruleset: "crew", rows: [{ rank: "Pilot", seat: "12A", age: 17 }] };
    const expectedRules = { "lookup.ranks": "rank.in", "template.seat": "seat.template", "ruleset.aged": "age.min" };
    for (const [name, rule] of Object.entries(expectedRules))
      expect(summarizeFindings((await service.post(`/v1/trials?${name}=2`, body)).appearing)).toEqual([[rule, 1]]);
    expect((await requestError("POST", "/v1/trials?lookup.ranks=3", body)).status).toBe(404);
    expect((await requestError("POST", "/v1/trials?lookup.long=1", body)).detail).toContain("does not use");
    expect(await service.post("/v1/runs", { ...body, dryRun: true })).toMatchObject({ verdict: "pass" });
  });

  test("a trial passes a new table and parameter only to the draft, and needs no active version", async () => {
    const extraYaml =
      "params: { most: 9 }\ntables: { known: {} }\nrules: [{ id: known, matches: { table: known, on: [sku] } }]";
    const buildForm = () => createFormData({ data: "sku,price\nA,-1\n", known: "sku\nB\n" });
    await service.put("/v1/rulesets/grown?draft", PRICES + extraYaml);
    expect(await service.post("/v1/rulesets/grown/trials", buildForm())).toMatchObject({
      active: null,
      changes: { appear: 2 },
    });
    await service.put("/v1/rulesets/grown", PRICES);
    const trial = await service.post("/v1/rulesets/grown/trials?version=1&param.most=3", buildForm());
    expect(trial.changes).toMatchObject({ appear: 1, stay: 1 });
    expect(
      (await requestError("POST", "/v1/rulesets/grown/trials?version=1&param.mots=3", buildForm())).detail,
    ).toContain('"most"');
  });
});

describe("the dictionary", () => {
  const searchDictionary = async (query: string, client = service) =>
    (await client.all(`/v1/dictionary?${query}`)).map(({ ruleset, column }) => `${ruleset}.${column}`);

  test("lists each column of the active rulesets, searchable by any of its words", async () => {
    await service.put("/v1/rulesets/people", {
      owner: "hr",
      key: ["tax_id"],
      columns: {
        tax_id: { required: true, sensitive: true, description: "From the Café's payslip" },
        grade: { type: "integer", in: [7, 8], owner: "pay" },
      },
      rules: [
        {
          id: "one-grade",
          determines: { from: ["tax_id"], to: ["grade"] },
          owner: "audit",
          description: "One grade each",
        },
      ],
    });
    await service.put("/v1/rulesets/vendors", "columns: { Tax ID: { pattern: '\\d+' } }");
    await service.put("/v1/rulesets/vendors?draft", "columns: { unheard: {} }");
    const [taxId, grade] = await service.all("/v1/dictionary?ruleset=people&limit=1");
    expect(taxId).toMatchObject({
      type: "text",
      owner: "hr",
      sensitive: true,
      required: true,
      isKey: true,
      allowed: null,
    });
    expect(grade).toMatchObject({ type: "integer", owner: "pay", required: false, allowed: { values: ["7", "8"] } });
    expect(grade.rules.map(({ id, owner }) => `${id} ${owner}`)).toEqual([
      "grade.type pay",
      "grade.in pay",
      "one-grade audit",
    ]);

    expect(await searchDictionary("q=tax+id&limit=1")).toEqual(["people.tax_id", "vendors.Tax ID"]);
    expect(await searchDictionary("q=PAYSLIP+cafe")).toEqual(["people.tax_id"]);
    expect(await searchDictionary("owner=audit&type=integer")).toEqual(["people.grade"]);
    expect(
      await searchDictionary("q=tax+id", await service.withKey({ roles: ["read"], rulesets: ["vendors"] })),
    ).toEqual(["vendors.Tax ID"]);
    expect(await searchDictionary("q=unheard")).toEqual([]);
    await service.post("/v1/rulesets/vendors/versions/2/activate");
    expect(await searchDictionary("q=unheard")).toEqual(["vendors.unheard"]);
  });
});

describe("the JSON Schema", () => {
  const compileSchema = async (name: string) =>
    new Ajv({ strict: false }).compile(await service.as(null).get(`/schemas/${name}.json`));
  const root = new URL("../../../rules/", import.meta.url);
  const readBundledFiles = (pattern: RegExp) =>
    readdirSync(root, { recursive: true })
      .filter((path) => pattern.test(path))
      .map((path) => readFileSync(new URL(path, root), "utf8"));

  test.each([
    ["ruleset", [...readBundledFiles(/ruleset\.yaml$/), ...cases.map(({ ruleset }) => ruleset)]],
    ["template", readBundledFiles(/^formats.+yaml$/)],
  ])("accepts every bundled or tested %s, parsed as an editor parses it", async (name, texts) => {
    const validate = await compileSchema(name);
    expect(texts.length).toBeGreaterThan(10);
    for (const text of texts) {
      validate(typeof text === "string" ? parse(text, { merge: true }) : text);
      expect(validate.errors, text).toBeNull();
    }
  });

  test.each([
    "colums: {}",
    "columns: { a: { type: int } }",
    "columns: { a: { required: maybe } }",
    "rules: [{ id: a, rules: [{ id: b, asert: x }] }]",
    "outputs: { a: { format: pdf } }",
  ])("rejects %s, as publishing does", async (text) => {
    expect((await compileSchema("ruleset"))(parse(text))).toBe(false);
    expect((await requestError("PUT", "/v1/rulesets/marked", text)).status).toBe(422);
  });
});

test("a value similar to an allowed one, and one that differs from its group's, get a suggestion", async () => {
  await service.put("/v1/lookups/roles", "role\nPilot\nPurser\n");
  await service.put("/v1/rulesets/suggesting", {
    columns: { listed: { in: ["Pilot", "Purser"] }, kept: { in: { lookup: "roles" } } },
    rules: [{ id: "city", determines: { from: ["zip"], to: ["city"] }, flag: "minority" }],
  });
  const data = "listed,kept,zip,city\nPilto,Pilot,1,Oslo\nPilot,Pursr,1,Oslo\nBaker,Pilot,1,Olso\n";
  const { items } = (await service.post("/v1/rulesets/suggesting/runs?dryRun", data)).anomalies;
  expect(items.map(({ suggestion }) => suggestion)).toEqual([
    { listed: "Pilot" },
    { kept: "Purser" },
    undefined,
    { city: "Oslo" },
  ]);
  expect(items[0].message).toContain('Did you mean "Pilot"?');
});
