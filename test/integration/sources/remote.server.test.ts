import { randomBytes, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer, globalAgent } from "node:https";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { S3Bucket } from "../../../src/connectors/s3/bucket.ts";
import { saveFile } from "../../../src/connectors/save.ts";
import { createCertificate } from "../../support/certificate.ts";
import {
  createFileInput,
  createReadSpec,
  createReference,
  readRows,
  readTable,
  readTableRows,
  testDirectory,
} from "../../support/sources.ts";

const spec = createReadSpec(["part"]);
const getReadError = (url, path) => readRows(createReference(url, { path }), spec).catch((error) => error);

describe("S3", () => {
  const address = new URL(process.env.ASSAY_TEST_S3_URL);
  address.pathname = `/${randomUUID()}`;
  const url = address.href;
  const save = (path, content) =>
    saveFile({ connection: "c", path }, { c: `${url}&writable=true` }, createFileInput(content).path);

  test("reads an object, a prefix and a pattern", async () => {
    await save("in box/é+1 & (2).csv", "part\nnut\n");
    await save("in box/deep/b.json.gz", gzipSync('[{"part":"rod"}]'));
    await save("in box 2/c.csv", "part\npin\n");
    expect(await readRows(createReference(url, { path: "in box/é+1 & (2).csv" }), spec)).toEqual([[2, "nut"]]);
    const table = await readTable(createReference(url, { path: "in box" }), spec);
    expect(table.parts.map(({ file }) => file)).toEqual(["in box/deep/b.json.gz", "in box/é+1 & (2).csv"]);
    expect((await readTableRows(table)).map(([, part]) => part)).toEqual(["rod", "nut"]);
    expect(await readRows(createReference(url, { path: "*/c.csv" }), spec)).toEqual([[2, "pin"]]);
  });

  test("lists past the first page", async () => {
    const [bucket, { path }] = [new S3Bucket(url), createFileInput("x")];
    for (let batch = 0; batch < 21; batch += 1) {
      await Promise.all(Array.from({ length: 50 }, (_, index) => bucket.saveFile(`many/${batch}-${index}`, path)));
    }
    expect(new Set((await bucket.listDirectory("many/")).map(({ name }) => name)).size).toBe(1050);
  });

  test("uploads a large object in parts, downloads it and deletes it", async () => {
    const [bucket, bytes, copy] = [new S3Bucket(url), randomBytes(17 * 2 ** 20), join(testDirectory, "copy")];
    await bucket.saveFile("large", createFileInput(bytes).path, { sha256: "abc" });
    expect(await bucket.inspectFile("large")).toEqual({ state: "present", fingerprint: "abc" });
    await bucket.downloadFile("large", copy);
    expect(readFileSync(copy).equals(bytes)).toBe(true);
    await bucket.deleteFile("large");
    expect(await bucket.downloadFile("large", copy)).toBeUndefined();
    expect(await bucket.inspectFile("large")).toEqual({ state: "absent" });
  });

  test("reports the S3 error code without the secret key", async () => {
    const error = await getReadError(url.replace(address.password, "hunter2"), "a.csv");
    expect([error.code, error.message]).toEqual([
      "source_refused",
      'The source responded with 403 SignatureDoesNotMatch for "a.csv".',
    ]);
  });
});

describe("https", async () => {
  const { certificatePath, keyPath } = createCertificate(testDirectory);
  globalAgent.options.ca = readFileSync(certificatePath);
  const requestedPaths = [];
  const redirects = {
    "/base/moved": "a%20b",
    "/base/up": "/base-2/a",
    "/base/encoded": "/base/..%2Fprivate",
    "/base/loop": "loop",
  };
  const server = createServer(
    { key: readFileSync(keyPath), cert: readFileSync(certificatePath) },
    ({ url, headers }, response) => {
      const [path, query] = url.split("?");
      requestedPaths.push(path);
      if (headers.authorization !== `Basic ${btoa("ann:hunter2")}` || query !== "token=t")
        response.writeHead(401).end();
      else if (redirects[path]) response.writeHead(302, { location: redirects[path] }).end();
      else if (path === "/base/a%20b")
        response.writeHead(200, { "content-type": "application/json" }).end('{"part":"nut"}');
      else if (path === "/base/unframed") response.socket.end("HTTP/1.1 200 OK\r\n\r\npart\nnut\n");
      else if (path === "/base/chunked") response.write("part\nnut\n", () => response.end());
      else if (path === "/base/cut") response.write("part\nnut\n", () => response.destroy());
      else response.writeHead(path === "/base/busy" ? 503 : 404).end();
    },
  ).listen(0, "127.0.0.1");
  await once(server, "listening");
  afterAll(() => server.close().closeAllConnections());
  const host = `127.0.0.1:${server.address().port}`;
  redirects["/base/plain"] = `http://${host}/base/a%20b`;
  const url = `https://ann:hunter2@${host}/base?token=t`;

  test("follows a redirect within its base URL, and takes the format from the Content-Type", async () => {
    expect(await readRows(createReference(url, { path: "moved" }), spec)).toEqual([[1, "nut"]]);
  });

  test.each([
    ["unframed", "between_records"],
    ["chunked", undefined],
  ])("a body that is %s has the possible truncation %s", async (path, expected) => {
    expect((await readTable(createReference(url, { path }), spec)).possibleTruncation).toBe(expected);
  });

  test.each([
    ["up", "forbidden"],
    ["encoded", "forbidden"],
    ["plain", "forbidden"],
    ["loop", "source_refused"],
    ["%2e%2e/private", "source_refused"],
    ["*.csv", "source_refused"],
    ["busy", "source_unavailable"],
    ["cut", "source_unavailable"],
  ])("%s is %s", async (path, code) => {
    const error = await getReadError(url, path);
    expect(error).toMatchObject({ code, message: expect.not.stringMatching(/hunter2|token|127/) });
    expect(requestedPaths.filter((requestedPath) => !/^\/base\/[^.]/.test(requestedPath))).toEqual([]);
  });
});
