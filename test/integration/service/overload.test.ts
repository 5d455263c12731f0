// Large inputs are processed outside the server's event loop, and responses are bounded in size.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { describe, expect, test, vi } from "vitest";
import { ChildPool } from "../../../src/engine/subprocess/pool.ts";
import { Grouper } from "../../../src/profile/groups.ts";
import { findKeys } from "../../../src/profile/keys.ts";
import { MAX_PAGE_BYTES } from "../../../src/store/page-bytes.ts";
import { ADMIN_KEY, useService } from "../../support/service.ts";

const service = useService();

const buildList = (count, buildItem) => Array.from({ length: count }, (_, index) => buildItem(index));
const buildCsv = (header, rowCount, buildRow) => `${header}\n${buildList(rowCount, buildRow).join("\n")}\n`;
const buildColumns = (count, rules) => Object.fromEntries(buildList(count, (index) => [`c${index}`, rules]));
const buildName = (index) => `name ${[...String(index)].map((digit) => "abcdefghij"[digit].repeat(3)).join("")}`;
const LONG_COMMENT = `# ${"x".repeat(40_000)}\n`;

function spyOnChildTasks() {
  const spy = vi.spyOn(ChildPool.prototype, "runTask");
  return () => spy.mock.calls.map(([task]) => task.name);
}

describe("documents", () => {
  test("small ones are processed in the server", async () => {
    const getChildTasks = spyOnChildTasks();
    await service.put("/v1/lookups/small", "code\nN\n");
    await service.put("/v1/rulesets/small", "columns: { a: { in: { lookup: small } } }");
    expect((await service.post("/v1/rulesets/small/runs", "a\nN\n")).verdict).toBe("pass");
    expect(getChildTasks()).toEqual([]);
  });

  test("a large ruleset, or one that includes it, is compiled in a child that reads the library", async () => {
    await service.put("/v1/lookups/regions", "code\nN\n");
    await service.put("/v1/rulesets/large", `${LONG_COMMENT}columns: { a: { in: { lookup: regions } } }`);
    const getChildTasks = spyOnChildTasks();
    await service.put("/v1/rulesets/including", "include: [large]");
    const run = await service.post("/v1/rulesets/including/runs", "a\nN\nS\n");
    expect(run).toMatchObject({ findingCount: 1, uses: { lookups: { regions: 1 }, rulesets: { large: 1 } } });
    expect(getChildTasks()).toContain("compileRuleset");
  });

  test("a child reports the same diagnostics and authorization errors as the server", async () => {
    const invalid = await service.request("PUT", "/v1/rulesets/invalid", `${LONG_COMMENT}colums: {}`);
    expect(invalid).toMatchObject({ status: 422, body: { faults: [{ line: 2, column: 1 }] } });
    const author = await service.withKey({ roles: ["author"], rulesets: ["own"] });
    expect((await author.request("PUT", "/v1/rulesets/own", `${LONG_COMMENT}include: [other]`)).status).toBe(403);
  });

  test("large lookups, diffs and imports are processed in a child", async () => {
    const getChildTasks = spyOnChildTasks();
    const values = buildList(3000, buildName).map((name) => name.padEnd(100, "z"));
    expect(await service.put("/v1/lookups/long", values)).toMatchObject({ rowCount: 3000, columns: ["value"] });
    const raggedResponse = await service.request("PUT", "/v1/lookups/long", `name\n${values.join("\n")}\na,b\n`);
    expect(raggedResponse.body.detail).toContain("Line 3002");
    expect((await service.get("/v1/lookups/long/diff")).added).toBe(1);
    const resources = buildList(50, (index) => ({ name: `t${index}`, schema: { fields: [{ name: "a" }] } }));
    expect((await service.post("/v1/imports", { resources })).rulesets).toHaveLength(50);
    expect(getChildTasks()).toEqual(["readLookup", "readLookup", "diffTexts", "importRules"]);
  });
});

describe("a ruleset's tests", () => {
  const joins = ["b", "c", "d", "e"].map((alias) => `CROSS JOIN data ${alias}`).join(" ");
  const slowRuleset = {
    columns: { n: { type: "integer" } },
    rules: [{ id: "r", sql: `SELECT data.n FROM data ${joins} WHERE data.n + b.n + c.n + d.n + e.n = -1` }],
    tests: [{ name: "slow", rows: buildList(300, (n) => ({ n })), raises: [] }],
  };

  test("are stopped at their timeout", async () => {
    const timers = vi.spyOn(globalThis, "setTimeout");
    const check = vi.spyOn(ChildPool.prototype, "check");
    const request = service.request("PUT", "/v1/rulesets/slow?draft=true", slowRuleset);
    await expect.poll(() => check.mock.calls.length).toBe(1);
    const [onTimeout] = timers.mock.calls.find(([callback, ms]) => ms === 30_000 && /abort/.test(String(callback)));
    onTimeout();
    expect(await request).toMatchObject({ status: 422, body: { detail: expect.stringMatching(/"slow".*30 seconds/) } });
  });

  test("do not block other publishes, and stop when the caller disconnects", async () => {
    const check = vi.spyOn(ChildPool.prototype, "check");
    const controller = new AbortController();
    const request = fetch(`${service.url}/v1/rulesets/slow?draft=true`, {
      method: "PUT",
      headers: { authorization: `Bearer ${ADMIN_KEY}` },
      body: JSON.stringify(slowRuleset),
      signal: controller.signal,
    });
    await expect.poll(() => check.mock.calls.length).toBe(1);
    await service.put("/v1/rulesets/concurrent", "columns: { a: {} }");
    expect(check.mock.settledResults[0].type).toBe("incomplete");

    controller.abort();
    await expect(request).rejects.toThrow();
    await expect(check.mock.results[0].value).rejects.toSatisfy(
      (error) => error === check.mock.calls[0][1].signal.reason,
    );
    expect((await service.request("GET", "/v1/rulesets/slow")).status).toBe(404);
  });

  test("run again when a lookup that they read changes meanwhile", async () => {
    await service.put("/v1/lookups/changing", "code\nN\n");
    const { engine } = service.context;
    const { check } = engine;
    vi.spyOn(engine, "check").mockImplementationOnce(async (...args) => {
      await service.put("/v1/lookups/changing", "code\nS\n");
      return check(...args);
    });
    const { status, body } = await service.request("PUT", "/v1/rulesets/stale", {
      columns: { a: { in: { lookup: "changing" } } },
      tests: [{ name: "north", rows: [{ a: "N" }], raises: [] }],
    });
    expect([status, body.detail]).toEqual([422, expect.stringContaining("raises a.in")]);
  });
});

describe("runs", () => {
  test("a dry run is cancelled when its client disconnects", async () => {
    await service.put("/v1/rulesets/abandoned", "columns: { a: { required: true } }");
    const started = Promise.withResolvers();
    vi.spyOn(service.context.engine, "check").mockImplementationOnce((_job, { signal }) => {
      started.resolve(signal);
      return once(signal, "abort").then(() => signal.throwIfAborted());
    });
    const client = new AbortController();
    const response = fetch(`${service.url}/v1/rulesets/abandoned/runs?dryRun`, {
      method: "POST",
      headers: { authorization: `Bearer ${ADMIN_KEY}`, "content-type": "text/csv" },
      body: "a\n1\n",
      signal: client.signal,
    });
    const runSignal = await started.promise;
    expect(runSignal.aborted).toBe(false);
    client.abort();
    await expect(response).rejects.toThrow();
    await expect.poll(() => runSignal.aborted, { timeout: 10_000 }).toBe(true);
  });

  test("a small body that needs many suggestions moves to a child, with the same suggestions", async () => {
    await service.put("/v1/lookups/names", buildCsv("name", 4000, buildName));
    await service.put("/v1/rulesets/names", "columns: { a: { in: { lookup: names } } }");
    const check = vi.spyOn(ChildPool.prototype, "check");
    for (const [rowCount, childRunCount] of [
      [10, 0],
      [600, 1],
    ]) {
      const run = await service.post(
        "/v1/rulesets/names/runs?dryRun",
        buildCsv("a", rowCount, (row) => `${buildName(row)}x`),
      );
      expect(run.anomalies.items.map(({ suggestion }) => suggestion.a)).toEqual(buildList(rowCount, buildName));
      expect(check).toHaveBeenCalledTimes(childRunCount);
    }
  });

  test("a long list accepts each of its members, in any script, and nothing between them", async () => {
    const members = ["a", "Z", "é", "ｚ", "😀", "'"].flatMap((prefix) =>
      buildList(100, (index) => `${prefix}${index}`),
    );
    await service.put("/v1/rulesets/listed", { columns: { a: { in: members } } });
    const rows = [...members, ...members.map((member) => `${member}!`)].map((a) => ({ a }));
    const run = await service.post("/v1/runs?dryRun", { ruleset: "listed", rows });
    expect(run.anomalies.items.map(({ values }) => values.a)).toEqual(members.map((member) => `${member}!`));
  });

  test("each of 70 unique columns reports its own duplicates", async () => {
    const columns = { ...buildColumns(70, { unique: true }), c1: { unique: true, type: "decimal" } };
    await service.put("/v1/rulesets/unique", { columns });
    const rows = buildList(4, (row) => Object.fromEntries(Object.keys(columns).map((name) => [name, `${row}`])));
    Object.assign(rows[2], { c1: "1.0", c2: "1.0", c3: null, c69: "0" });
    rows[3].c3 = null;
    const run = await service.post("/v1/runs?dryRun", { ruleset: "unique", rows });
    expect(run.anomalies.items.map(({ rule, rows }) => [rule, rows])).toEqual([
      ["c69.unique", [1, 3]],
      ["c1.unique", [2, 3]],
    ]);
  });

  test("include=rows is streamed, and rejected when its reasons are too large", async () => {
    await service.put("/v1/rulesets/required", { columns: { a: {}, ...buildColumns(70, { required: true }) } });
    const path = "/v1/rulesets/required/runs?dryRun&include=rows";
    const errorResponse = await service.request("POST", path, buildCsv("a", 12_000, String));
    expect([errorResponse.status, errorResponse.body.detail]).toEqual([413, expect.stringContaining("64 MB")]);

    await service.put("/v1/rulesets/required", "columns: { a: { not_in: ['2000'] } }");
    const { body, headers } = await service.request("POST", path, buildCsv("a", 2001, String));
    expect(headers.get("transfer-encoding")).toBe("chunked");
    expect(body.rows.map(({ verdict }) => verdict)).toEqual([...Array(2000).fill("pass"), "fail"]);
  });
});

describe("long values", () => {
  const longText = "😀".repeat(3000);

  test("are truncated, but a change in the truncated part is still detected", async () => {
    await service.put("/v1/rulesets/long", "key: [id]\ncolumns: { a: { pattern: x } }");
    const runAndList = async (suffix) => {
      await service.post("/v1/rulesets/long/runs", `id,a\n${longText}1,${longText}${suffix}\n${longText}2,y\n`);
      return service.all("/v1/anomalies?ruleset=long");
    };
    const [first, second] = await runAndList("a");
    expect(first.key.id).not.toBe(second.key.id);
    expect(first.values.a).toMatch(/^(😀){900,1000}… \[6,001 characters, digest \w{12}\]$/u);
    await service.post(`/v1/anomalies/${first.id}/accept`, { note: "Expected." });
    expect((await runAndList("a"))[0]).toMatchObject({ id: first.id, status: "accepted" });

    const [changed] = await runAndList("b");
    expect(changed).toMatchObject({ id: first.id, status: "open" });
    expect(changed.values.a).not.toBe(first.values.a);
  });

  test("end a page early, and the next page has the rest", async () => {
    await service.put("/v1/rulesets/groups", "columns: { a: { unique: true } }\nevidence: [b]");
    const data = buildCsv("a,b", 9000, (row) => `${row % 90},${"x".repeat(2000)}`);
    const run = await service.post("/v1/rulesets/groups/runs?limit=1", data);
    for (const path of ["/v1/anomalies?ruleset=groups&limit=100", `/v1/runs/${run.id}/anomalies?limit=100`]) {
      const { body, bytes } = await service.request("GET", path);
      expect(bytes.length).toBeLessThan(1.01 * MAX_PAGE_BYTES);
      const lastPage = await service.get(`${path}&cursor=${body.nextCursor}`);
      expect([...body.items, ...lastPage.items].map(({ values }) => values.a)).toEqual(buildList(90, String));
      expect(lastPage.nextCursor).toBeNull();
    }
  });
});

test("a profile's key search reports its timeout", () => {
  const columns = [Int32Array.of(1, 1, 2, 2), Int32Array.of(1, 2, 1, 2)];
  expect(findKeys(new Grouper(columns, 4), Infinity, 60_000)).toEqual({ found: [[0, 1]] });
  expect(findKeys(new Grouper(columns, 4), Infinity, -1)).toEqual({ found: [], stoppedAt: 1, isTimedOut: true });
});

test("/readyz is 200 while a transaction holds the store", async () => {
  const { status } = await service.context.store.transaction(() => service.request("GET", "/readyz"));
  expect(status).toBe(200);
});

test("a query string takes 10,000 ids, and a longer one gets a problem response", async () => {
  const listByIds = (count) =>
    service.request("GET", `/v1/anomalies?${buildList(count, () => `id=${randomUUID()}`).join("&")}`);
  expect((await listByIds(10_000)).status).toBe(200);
  expect(await listByIds(10_001)).toMatchObject({ status: 400, body: { detail: expect.stringContaining("10000") } });
  expect(await listByIds(30_000)).toMatchObject({
    status: 413,
    body: { detail: expect.stringMatching(/512 KB.*POST/) },
  });
});
