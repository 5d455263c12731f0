// Gateway and network failures, which a healthy Trino does not produce, against a mock.
import { once } from "node:events";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { TrinoClient } from "../../../src/connectors/trino/client.ts";
import { parseConnection } from "../../../src/connectors/trino/connection.ts";

const respondWithPage = (fields) => (response) => response.end(JSON.stringify({ id: "q1", ...fields }));
const respondWithStatus = (code, headers) => (response) => response.writeHead(code, headers).end();
const respondWithRows = (data, nextUri) =>
  respondWithPage({ columns: [{ name: "n", type: "integer" }], data, nextUri });

/** Starts a mock that sends `responses` in order. */
async function startMock(...responses) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push({ line: `${request.method} ${request.url}`, at: performance.now() });
    responses.shift()(response);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const client = new TrinoClient(`trino://127.0.0.1:${server.address().port}`);
  async function fetchAll() {
    const rows = [];
    for await (const resultPage of client.fetchPages("SELECT n")) rows.push(...resultPage.rows.flat());
    return rows;
  }
  return { client, heard: requests, fetchAll };
}

test("a deferred, empty or truncated page is requested again, and no row is lost or duplicated", async () => {
  const { heard: requests, fetchAll } = await startMock(
    respondWithStatus(503),
    respondWithPage({ nextUri: "/1" }),
    respondWithStatus(429, { "retry-after": "1" }),
    respondWithRows([[1]], "/2"),
    (response) => response.write('{"id": "q1", "data": [[2]', () => response.destroy()),
    respondWithStatus(502),
    respondWithStatus(504),
    respondWithStatus(200),
    respondWithRows([[2]]),
  );
  expect(await fetchAll()).toEqual([1, 2]);
  const [post, first, second] = ["POST /v1/statement", "GET /1", "GET /2"];
  expect(requests.map(({ line }) => line)).toEqual([post, post, first, first, second, second, second, second, second]);
  expect(requests[3].at - requests[2].at).toBeGreaterThan(950);
});

test("requests go only to the connection's host, and an abandoned query is cancelled", async () => {
  const { client, heard: requests } = await startMock(
    respondWithRows([[1]], "https://127.0.0.1:1/next?slug=a"),
    respondWithStatus(204),
  );
  for await (const _ of client.fetchPages("SELECT n")) break;
  expect(requests.at(-1).line).toBe("DELETE /next?slug=a");
});

const respondWithError = (errorType, errorName) =>
  respondWithPage({ error: { errorType, errorName, message: "Cannot read 'a cell'" } });

test.for([
  ["a worker that fails", respondWithError("INTERNAL_ERROR", "REMOTE_TASK_ERROR"), "source_unavailable"],
  ["a full queue", respondWithError("INSUFFICIENT_RESOURCES", "QUERY_QUEUE_FULL"), "source_unavailable"],
  ["a memory limit", respondWithError("INSUFFICIENT_RESOURCES", "EXCEEDED_LOCAL_MEMORY_LIMIT"), "limit_reached"],
  ["a denied permission", respondWithError("USER_ERROR", "PERMISSION_DENIED"), "source_refused"],
  ["an unknown query id", respondWithStatus(404), "source_unavailable"],
  ["an excessive Retry-After", respondWithStatus(429, { "retry-after": "3600" }), "source_unavailable"],
  ["a redirect", respondWithStatus(302, { location: "/login" }), "source_refused"],
  ["a response that is not from Trino", (response) => response.end("{}"), "source_refused"],
])("after some rows, %s fails the query", async ([, respond, code]) => {
  const { fetchAll } = await startMock(respondWithRows([[1]], "/1"), respond, respondWithStatus(204));
  await expect(fetchAll()).rejects.toMatchObject({ code, message: expect.not.stringContaining("a cell") });
});

test("a URL gives the origin and the session", () => {
  expect(parseConnection("trino://al:p%40ss@trino.test/hive/sales?session.query_priority=2")).toMatchObject({
    origin: "https://trino.test:443",
    headers: {
      authorization: `Basic ${btoa("al:p@ss")}`,
      "x-trino-catalog": "hive",
      "x-trino-schema": "sales",
      "x-trino-session": "query_priority=2",
    },
  });
  expect(() => parseConnection("trino://al:secret@trino.test?ssl=false")).toThrow("without TLS");
  expect(() => parseConnection("trino://trino.test?SSL=true")).toThrow('the option "SSL"');
});
