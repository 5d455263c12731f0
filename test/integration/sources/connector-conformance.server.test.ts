// The behaviour that every entry of the connector registry shares.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createConnection } from "mysql2/promise";
import postgres from "postgres";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { readConfig } from "../../../src/config.ts";
import { CONNECTORS } from "../../../src/connectors/registry.ts";
import { inspectDestination, saveFile, saveTable } from "../../../src/connectors/save.ts";
import { createCertificate } from "../../support/certificate.ts";
import { describeRowFilter } from "../../support/sources/row-filter-conformance.ts";
import { createFileInput, createReadSpec, createReference, readRows, testDirectory } from "../../support/sources.ts";

const { ASSAY_TEST_MYSQL_URL, ASSAY_TEST_POSTGRES_URL, ASSAY_TEST_S3_URL } = process.env;
const CSV = "code,name\n007,Zoë\n";
const NAME = `conformance_${randomUUID().slice(0, 8)}`;

async function startServer(server) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  afterAll(() => server.close().closeAllConnections?.());
  return `127.0.0.1:${server.address().port}`;
}

const { certificatePath, keyPath } = createCertificate(testDirectory);
const tlsOptions = { key: readFileSync(keyPath), cert: readFileSync(certificatePath) };
https.globalAgent.options.ca = tlsOptions.cert;
const httpsHost = await startServer(
  https.createServer(tlsOptions, ({ url }, response) =>
    response.writeHead(url === `/${NAME}/a.csv` ? 200 : 404).end(CSV),
  ),
);
const trinoPage = {
  id: "query",
  stats: { state: "FINISHED" },
  columns: ["code", "name"].map((name) => ({ name, type: "varchar" })),
  data: [["007", "Zoë"]],
};
const trinoHost = await startServer(
  http.createServer(({ headers }, response) =>
    response.writeHead(headers["x-trino-user"] === "hunter2" ? 401 : 200).end(JSON.stringify(trinoPage)),
  ),
);
const brokenHost = await startServer(net.createServer((socket) => socket.once("data", () => socket.resetAndDestroy())));
// A MySQL client sends nothing until the server has greeted it.
const closingHost = await startServer(net.createServer((socket) => socket.end()));

/** By connector name. A read-only connector's `url` already serves `CSV`. `brokenUrl` cannot be read. */
const FIXTURES = {
  file: {
    url: pathToFileURL(mkdtempSync(join(testDirectory, "root-"))).href,
    brokenUrl: pathToFileURL(join(testDirectory, "hunter2")).href,
  },
  s3: { url: ASSAY_TEST_S3_URL, brokenUrl: `s3://key:hunter2@bucket?endpoint=http://${brokenHost}` },
  https: { url: `https://${httpsHost}`, brokenUrl: `https://ann:hunter2@${brokenHost}` },
  postgres: { url: ASSAY_TEST_POSTGRES_URL, brokenUrl: `postgres://ann:hunter2@${brokenHost}/db` },
  mysql: { url: ASSAY_TEST_MYSQL_URL, brokenUrl: `mysql://ann:hunter2@${closingHost}/db` },
  trino: { url: `trino://${trinoHost}/lake/sales`, brokenUrl: `trino://hunter2@${trinoHost}/lake/sales` },
};

const mysql = await createConnection(ASSAY_TEST_MYSQL_URL);
await mysql.query(`CREATE TABLE ${NAME} AS SELECT '007' AS code, 'Zoë' AS name`);

afterAll(async () => {
  await mysql.query(`DROP TABLE ${NAME}`).finally(() => mysql.end());
  const sql = postgres(ASSAY_TEST_POSTGRES_URL, { max: 1 });
  await sql.unsafe(`DROP TABLE ${NAME}`).finally(() => sql.end());
});

test("every connector has a fixture", () => {
  expect(Object.keys(FIXTURES).sort()).toEqual(CONNECTORS.map(({ schemes }) => schemes[0]).sort());
});

describe.each(CONNECTORS.map((connector) => [connector.schemes[0], connector]))("%s", (name, connector) => {
  const { url, brokenUrl } = FIXTURES[name];
  const isFile = connector.kind === "file";
  const isWritable = Boolean(connector.openDestination ?? connector.saveTable);
  const reference = isFile ? { path: `${NAME}/a.csv` } : { table: NAME };
  const destination = { connection: "target", ...reference };
  const writableUrl = `${url}${url.includes("?") ? "&" : "?"}writable=true`;
  const spec = createReadSpec(["code", "name"]);
  const save = (target, csv) =>
    isFile
      ? saveFile(destination, { target }, createFileInput(csv).path)
      : saveTable(destination, { target }, { columns: ["code", "name"], csvPath: createFileInput(csv).path });

  beforeAll(async () => {
    if (!isWritable) return;
    await save(writableUrl, "code,name\n1,replaced\n");
    await save(writableUrl, CSV);
  });

  test("the configuration accepts its URL", () => {
    expect(readConfig({ ASSAY_CONNECTION_SOURCE: url }).connections).toEqual({ source: url });
  });

  test("reads exact cells of the latest content", async () => {
    const rows = await readRows(createReference(url, reference), spec);
    expect(rows.map(([, ...cells]) => cells)).toEqual([["007", "Zoë"]]);
  });

  test("rejects a reference of the other kind", () => {
    expect(() => createReference(url, isFile ? { table: "a" } : { path: "a" })).toThrow("and nothing else");
  });

  test("rejects a save unless both the connector and the URL are writable", async () => {
    await expect(save(isWritable ? url : writableUrl, CSV)).rejects.toMatchObject({ code: "forbidden" });
  });

  test("reports a failure without the host or the credentials", async () => {
    await expect(readRows(createReference(brokenUrl, reference), spec)).rejects.toMatchObject({
      code: expect.stringMatching(/^source_(unavailable|refused)$/),
      message: expect.not.stringMatching(/hunter2|127\.0/),
    });
  });

  // The fixture of Trino is a mock, so the tests on a real cluster call this suite.
  if (!isFile && name !== "trino") describeRowFilter(() => url);

  if (isFile)
    test("rejects a missing file", async () => {
      await expect(readRows(createReference(url, { path: "none.csv" }), spec)).rejects.toMatchObject({
        code: "source_refused",
      });
    });

  if (isFile && isWritable)
    test("lists and inspects a saved file", async () => {
      const source = await connector.openSource(url, {});
      expect(await source.listDirectory("")).toContainEqual({ name: `${NAME}/` });
      expect(await source.listDirectory(`${NAME}/`)).toEqual([
        { name: "a.csv", sizeBytes: Buffer.byteLength(CSV), modifiedAt: expect.any(Date), etag: expect.any(String) },
      ]);
      const inspect = (path) => inspectDestination({ ...destination, path }, { target: writableUrl });
      expect(await inspect(reference.path)).toEqual({ state: "present", fingerprint: expect.any(String) });
      expect(await inspect("none.csv")).toEqual({ state: "absent" });
    });
});
