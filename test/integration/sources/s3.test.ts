// Listings and keys that only some S3 servers produce, against a mock of the protocol.
import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { S3Bucket } from "../../../src/connectors/s3/bucket.ts";
import { createFileInput, createReadSpec, createReference, readRows } from "../../support/sources.ts";

const KEYS = [
  ...["joined/a.csv", "joined//b.csv", "joined/./c.csv", "joined/.//deep/d.csv"],
  ...["names/ a&b .csv ", "names/007"],
  ...["parent/a.csv", "parent/../b.csv"],
  ...["lake/delta/_delta_log/0.json", "lake/delta/region=eu/a.parquet"],
  ...["lake/iceberg/metadata/v1.metadata.json", "lake/iceberg/data/a.parquet"],
  ...["lake/hudi/.hoodie/hoodie.properties", "lake/hudi/a.parquet"],
];
const formatListing = (content) => `<ListBucketResult>${content}</ListBucketResult>`;
const TRUNCATED = "<IsTruncated>true</IsTruncated>";
const NEXT_PAGE = `${TRUNCATED}<NextContinuationToken>t</NextContinuationToken>`;
/** The first page and every later one, by prefix. */
const brokenListings = {
  "no-token/": [formatListing(`${TRUNCATED}<Contents><Key>no-token/a.csv</Key></Contents>`)],
  "same-token/": [formatListing(NEXT_PAGE), formatListing(NEXT_PAGE)],
  "error-page/": [formatListing(NEXT_PAGE), "<Error><Code>InternalError</Code></Error>"],
  "html-page/": [formatListing(NEXT_PAGE), "<html><body>Sign in</body></html>"],
  "empty-page/": [formatListing(NEXT_PAGE), ""],
  "cut-page/": ["<ListBucketResult><IsTruncated>false</IsTruncated><Contents><Key>cut-page/a.csv</Key></Contents>"],
};

function listKeys(prefix) {
  const names = KEYS.filter((key) => key.startsWith(prefix)).map((key) =>
    key.slice(prefix.length).replace(/\/.*/, "/"),
  );
  const formatEntry = (name) =>
    name.endsWith("/")
      ? `<CommonPrefixes><Prefix>${prefix}${name}</Prefix></CommonPrefixes>`
      : `<Contents><Key>${prefix}${name.replace("&", "&amp;")}</Key></Contents>`;
  return formatListing(`<IsTruncated>false</IsTruncated>${[...new Set(names)].map(formatEntry).join("")}`);
}

const requestHeaders = [];
const server = createServer(({ url, method, headers }, response) => {
  requestHeaders.push(headers);
  const [path, search] = url.split("?");
  const query = new URLSearchParams(search);
  const [prefix, key] = [query.get("prefix"), decodeURIComponent(path).slice("/bucket/".length)];
  if (method !== "GET") response.end();
  else if (prefix !== null)
    response.end(brokenListings[prefix]?.[Number(query.has("continuation-token"))] ?? listKeys(prefix));
  else if (key === "slow.csv") response.writeHead(400).end("<Error><Code>RequestTimeout</Code></Error>");
  else if (KEYS.includes(key)) response.end(`key\n${key}\n`);
  else response.writeHead(404).end("<Error><Code>NoSuchKey</Code></Error>");
}).listen(0, "127.0.0.1");
await once(server, "listening");
afterAll(() => server.close().closeAllConnections());

const url = `s3://key:secret@bucket?endpoint=http://127.0.0.1:${server.address().port}`;
const readKeys = async (path) =>
  (await readRows(createReference(url, { path }), createReadSpec(["key"]))).map(([, key]) => key);

test("a RequestTimeout is retried, and then fails as transient", async () => {
  const requestCount = requestHeaders.length;
  await expect(readKeys("slow.csv")).rejects.toMatchObject({ code: "source_unavailable" });
  expect(requestHeaders.length - requestCount).toBe(3);
});

test.each([
  ["joined/", ["joined/.//deep/d.csv", "joined/./c.csv", "joined//b.csv", "joined/a.csv"]],
  ["joined/*.csv", ["joined/./c.csv", "joined//b.csv", "joined/a.csv"]],
  ["joined//b.csv", ["joined//b.csv"]],
  ["./joined/a.csv", ["joined/a.csv"]],
  ["names/", ["names/ a&b .csv ", "names/007"]],
])("%s reads each key exactly as it is listed", async (path, expected) => {
  expect(await readKeys(path)).toEqual(expected);
});

test.each([
  ["no-token/", "IsTruncated and sent no NextContinuationToken"],
  ["same-token/", "repeated a NextContinuationToken"],
  ["error-page/", "InternalError"],
  ["html-page/", "not a ListBucketResult"],
  ["empty-page/", /not a ListBucketResult|responded with 503/],
  ["cut-page/", "broke off"],
  ["parent/", 'The key "parent/../b.csv" has a ".." segment'],
  ["lake/delta", /Delta Lake.*Trino/],
  ["lake/**/*.parquet", /Delta Lake.*Trino/],
  ["lake/delta/region=eu/", /"lake\/delta\/".*Delta Lake/],
  ["lake/iceberg/data/*.parquet", "Iceberg"],
  ["lake/hudi/", "Hudi"],
])("%s fails with the cause", async (path, cause) => {
  await expect(readKeys(path)).rejects.toThrow(cause);
});

test("requests without an access key are anonymous", async () => {
  await new S3Bucket(url.replace("key:secret@", "")).listDirectory("joined/");
  expect(requestHeaders.at(-1)).not.toHaveProperty("authorization");
});

test("an upload has no checksum headers, which some compatible servers reject", async () => {
  await new S3Bucket(url).saveFile("a.csv", createFileInput("a").path);
  expect(Object.keys(requestHeaders.at(-1)).filter((name) => /checksum|trailer|encoding/.test(name))).toEqual([]);
});

test("no AWS_ variable is read, including those that locate the shared configuration files", async () => {
  const { env } = process;
  const accessedNames = [];
  process.env = new Proxy(env, { get: (target, name) => accessedNames.push(String(name)) && target[name] });
  onTestFinished(() => {
    process.env = env;
  });
  await readKeys("joined/");
  const bucket = new S3Bucket(url);
  await bucket.saveFile("a.csv", createFileInput("a").path);
  await bucket.inspectFile("a.csv");
  await bucket.deleteFile("a.csv");
  // This variable only silences a warning about the Node.js version.
  expect(accessedNames.filter((name) => /^AWS_(?!SDK_JS_NODE_VERSION)/.test(name))).toEqual([]);
});
