// Reads that succeed but may lack rows: downloads without a length, and workbooks with several sheets.
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { describeUnverifiedRead } from "../../../src/engine/resolve/incomplete-reads.ts";
import { useService } from "../../support/service.ts";
import { createWorkbook } from "../../support/sources/workbook.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

let response: Buffer;
const server = createServer((socket) => socket.once("data", () => socket.end(response))).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => server.close());

const inputDirectory = mkdtempSync(join(testDirectory, "workbooks-"));
const service = useService({
  env: {
    ASSAY_CONNECTION_REMOTE: `s3://bucket?endpoint=http://127.0.0.1:${server.address().port}`,
    ASSAY_CONNECTION_LOCAL: pathToFileURL(inputDirectory).href,
  },
});

const publish = (id, options = {}) =>
  service.put(`/v1/rulesets/${id}`, {
    key: ["id"],
    coverage: "full",
    columns: { id: { unique: true }, qty: { type: "integer", max: 50 } },
    ...options,
  });
const listOpenIds = async (ruleset) =>
  (await service.all(`/v1/anomalies?ruleset=${ruleset}&rule=qty.max&status=open`)).map(({ key }) => key.id).sort();

describe("a download with neither a length nor chunking", () => {
  function download(ruleset, body, headers = "") {
    response = Buffer.concat([
      Buffer.from(`HTTP/1.1 200 OK\r\nConnection: close\r\n${headers}\r\n`),
      Buffer.from(body),
    ]);
    return service.post("/v1/runs", { ruleset, source: { connection: "remote", path: "stock.csv" } });
  }

  test("resolves only rows that it contains whole", async () => {
    await publish("stock");
    await download("stock", "id,qty\n1,100\n2,100\n3,100\n");
    await download("stock", "id,qty\n1,100\n2,1");
    expect(await listOpenIds("stock")).toEqual(["1", "2", "3"]);

    const run = await download("stock", "id,qty\n1,5\n");
    expect((await service.get(`/v1/runs/${run.id}`)).unverified).toContain("neither Content-Length nor chunked");
    expect(run.unresolved).toMatchObject([{ reason: "unverified_read", count: 2 }]);
    expect(await listOpenIds("stock")).toEqual(["2", "3"]);

    await download("stock", "id,qty\n1,5\n", "Content-Length: 11\r\n");
    expect(await listOpenIds("stock")).toEqual([]);
  });

  test("is verified by gzip's trailer", async () => {
    await publish("packed");
    await download("packed", gzipSync("id,qty\n1,5\n2,100\n"));
    await download("packed", gzipSync("id,qty\n1,5\n"));
    expect(await listOpenIds("packed")).toEqual([]);
  });
});

describe("a workbook with two sheets of the same header", () => {
  const HEADER = ["id", "qty"];
  const bytes = createWorkbook({ Jan: [HEADER, [1, 5]], Feb: [HEADER, [2, 100]] });
  const upload = (ruleset, body) => service.post(`/v1/rulesets/${ruleset}/runs`, body);

  test("warns, and resolves no row of the sheet that was left out", async () => {
    await publish("months");
    await upload("months", createWorkbook({ Feb: [HEADER, [2, 100]] }));
    const run = await upload("months", bytes);
    expect(run).toMatchObject({ verdict: "warn", rowCount: 1 });
    expect(run.anomalies.items).toMatchObject([
      { rule: "dataset.sheets", message: expect.stringMatching(/"Jan" was read.*"Feb"/) },
    ]);
    expect(await listOpenIds("months")).toEqual(["2"]);
  });

  test("is read whole with *", async () => {
    await publish("year", { input: { sheet: "*" } });
    const { anomalies } = await upload("year", bytes);
    expect(anomalies.items).toMatchObject([{ rule: "qty.max", members: [{ file: "Feb", line: 2 }] }]);
  });

  test("gives the same results in a directory, also from the scan cache", async () => {
    writeFileSync(join(inputDirectory, "a.xlsx"), bytes);
    const run = (ruleset) => service.post("/v1/runs", { ruleset, source: { connection: "local", path: "*.xlsx" } });
    for (let runCount = 0; runCount < 2; runCount += 1) {
      expect((await run("months")).anomalies.items[0].message).toContain('"Jan" of "a.xlsx"');
      expect((await run("year")).anomalies.items[0].members[0].file).toBe("a.xlsx#Feb");
    }
  });
});

test.each([
  [1000, false],
  [1005, false],
  [999, true],
  [2000, true],
])("a table counted at 1000 rows and scanned at %i is unverified: %s", (rowCount, expected) => {
  expect(describeUnverifiedRead([], 1000, rowCount) !== undefined).toBe(expected);
});
