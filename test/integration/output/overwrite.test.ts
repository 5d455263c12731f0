// Saving over files and objects, in a directory and on a mock of S3.
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { useService } from "../../support/service.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

const SHA256_HEADER = "x-amz-meta-assay-sha256";
const objects = new Map();
const server = createServer(async (request, response) => {
  const { method, headers } = request;
  const [url] = request.url.split("?");
  const [body, object] = [await text(request), objects.get(url)];
  if (method === "HEAD" && url.startsWith("/write-only/")) response.writeHead(403);
  else if (method === "HEAD" && !object) response.writeHead(404);
  else if (method === "HEAD")
    response.writeHead(200, { etag: createHash("md5").update(object.body).digest("hex"), ...object.metadata });
  else if (object && headers["if-none-match"] === "*") response.writeHead(412);
  else objects.set(url, { body, metadata: { [SHA256_HEADER]: headers[SHA256_HEADER] } });
  response.end();
}).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => server.close().closeAllConnections());

const outputDirectory = mkdtempSync(join(testDirectory, "overwrite-"));
const getBucketUrl = (name) =>
  `s3://key:secret@${name}?endpoint=http://127.0.0.1:${server.address().port}&writable=true`;
const service = useService({
  env: {
    ASSAY_CONNECTION_DIRECTORY: `${pathToFileURL(outputDirectory)}?writable=true`,
    ASSAY_CONNECTION_BUCKET: getBucketUrl("bucket"),
    ASSAY_CONNECTION_WRITEONLY: getBucketUrl("write-only"),
  },
});

const accessBucket = (bucket) => ({
  read: (name) => objects.get(`/${bucket}/${name}`).body,
  write: (name, body) => objects.set(`/${bucket}/${name}`, { body }),
});
const destinations = {
  directory: {
    read: (name) => readFileSync(join(outputDirectory, name), "utf8"),
    write: (name, body) => writeFileSync(join(outputDirectory, name), body),
  },
  bucket: accessBucket("bucket"),
  writeonly: accessBucket("write-only"),
};

const defineOutput = (connection, path) => ({ columns: ["sku"], save: { connection, path } });
const publish = (id, outputs) =>
  service.put(`/v1/rulesets/${id}`, { params: { name: "x" }, columns: { sku: {} }, outputs });
const save = (ruleset, name, sku) =>
  service.post(`/v1/rulesets/${ruleset}/runs?save=true&param.name=${name}`, `sku\n${sku}\n`);

beforeAll(async () => {
  for (const connection of Object.keys(destinations))
    await publish(connection, { copy: defineOutput(connection, "$name.csv") });
});

describe.each(["directory", "bucket"])("on a %s connection", (connection) => {
  const { read, write } = destinations[connection];

  test("a file that Assay did not write is not replaced", async () => {
    write("other.csv", "theirs");
    await expect(save(connection, "other", "A")).rejects.toThrow("was not made by Assay");
    expect(read("other.csv")).toBe("theirs");
  });

  test("its own file is replaced until someone changes it", async () => {
    await save(connection, "own", "A");
    await save(connection, "own", "B");
    expect(read("own.csv")).toBe("sku\nB\n");
    write("own.csv", "edited");
    await expect(save(connection, "own", "C")).rejects.toThrow("has been changed since");
    expect(read("own.csv")).toBe("edited");
  });

  test("a file that a run of store format 1 saved is replaced", async () => {
    await save(connection, "old", "A");
    await service.context.store.raw("delete from saved_files");
    write("old.csv", "sku\nformat 1\n");
    await save(connection, "old", "B");
    expect(read("old.csv")).toBe("sku\nB\n");
  });
});

test("with keys that cannot read, S3 refuses to replace another's object, and its own is replaced", async () => {
  const { read, write } = destinations.writeonly;
  write("other.csv", "theirs");
  for (const sku of ["A", "B"]) {
    await expect(save("writeonly", "other", sku)).rejects.toThrow("412");
    await save("writeonly", "own", sku);
  }
  expect([read("other.csv"), read("own.csv")]).toEqual(["theirs", "sku\nB\n"]);
});

test("no output is saved when a later one is refused", async () => {
  destinations.directory.write("second.csv", "theirs");
  await publish("pair", {
    first: defineOutput("directory", "first.csv"),
    second: defineOutput("directory", "second.csv"),
  });
  await expect(save("pair", "x", "A")).rejects.toThrow("The output second was not saved");
  expect(existsSync(join(outputDirectory, "first.csv"))).toBe(false);
});
