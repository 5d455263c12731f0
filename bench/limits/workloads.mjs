// Inputs within every stated limit whose cost comes from a product of dimensions. `attempt(n)` sends one of size `n`.
const buildList = (count, buildItem) => Array.from({ length: count }, (_, index) => buildItem(index));
const buildColumns = (count, rules) => Object.fromEntries(buildList(count, (index) => [`c${index}`, rules]));
const buildCsv = (header, rowCount, buildRow) => `${header}\n${buildList(rowCount, buildRow).join("\n")}\n`;
const buildWideCsv = (columnCount, rowCount, buildCell) =>
  buildCsv(
    buildList(columnCount, (index) => `c${index}`),
    rowCount,
    (row) => buildList(columnCount, (column) => buildCell(row, column)),
  );

/** A deterministic 32-bit hash, which stands in for random data. */
function hashInteger(value) {
  const mixed = Math.imul(value ^ (value >>> 16), 0x45d9f3b);
  return Math.imul(mixed ^ (mixed >>> 16), 0x45d9f3b) >>> 8;
}

const buildName = (seed) =>
  buildList(32, (index) => String.fromCharCode(97 + (hashInteger(seed * 32 + index) % 26))).join("");

export function createWorkloads(send) {
  let rulesetCount = 0;

  /** Sends each request in turn, and returns the first failure or the last response. */
  async function sendAll(...requests) {
    let response;
    for (const request of requests) {
      response = await send(...request);
      if (response.status >= 300) break;
    }
    return response;
  }

  /** A new ruleset id for each attempt, so that no attempt finds the anomalies of the one before. */
  function buildRun(ruleset, data, query = "dryRun") {
    rulesetCount += 1;
    const id = `load${rulesetCount}`;
    const requests = [
      ["PUT", `/v1/rulesets/${id}`, ruleset],
      ["POST", `/v1/rulesets/${id}/runs?${query}`, data],
    ];
    return { id, requests };
  }

  const runAgainstLookup = (lookup, data) =>
    sendAll(
      ["PUT", "/v1/lookups/values", lookup],
      ...buildRun({ columns: { a: { in: { lookup: "values" } } } }, data).requests,
    );
  const publishAndRun = (...args) => sendAll(...buildRun(...args).requests);

  return {
    "Unknown names against a lookup of 4,000": {
      limit: 8000,
      attempt: (n) =>
        runAgainstLookup(
          buildCsv("name", 4000, buildName),
          buildCsv("a", n, (row) => buildName(row + 4000)),
        ),
    },
    "Values of a CSV lookup": {
      limit: 4_000_000,
      attempt: (n) =>
        runAgainstLookup(
          buildCsv("code", n, (row) => `code-${1e9 + row}`),
          "a\nx\n",
        ),
    },
    "Records of a JSON lookup": {
      limit: 1_000_000,
      attempt: (n) => runAgainstLookup(JSON.stringify(buildList(n, (row) => ({ code: `c${row}` }))), "a\nx\n"),
    },
    "Values of an `in` list": {
      limit: 100_000,
      attempt: (n) => publishAndRun({ columns: { a: { in: buildList(n, (index) => `v${index}`) } } }, "a\nx\n"),
    },
    "Values of a list parameter": {
      limit: 100_000,
      attempt: (n) =>
        sendAll(
          ["PUT", "/v1/rulesets/listed", { params: { known: ["y"] }, columns: { a: { in: "$known" } } }],
          [
            "POST",
            "/v1/runs?dryRun",
            { ruleset: "listed", params: { known: buildList(n, String) }, rows: [{ a: "x" }] },
          ],
        ),
    },
    "Unique columns": {
      limit: 200,
      attempt: (n) =>
        publishAndRun(
          { columns: buildColumns(n, { unique: true }) },
          buildWideCsv(n, 20, (row) => `v${row % 19}`),
        ),
    },
    "Asserts on 20 rows": {
      limit: 4900,
      attempt: (n) =>
        publishAndRun(
          {
            columns: { a: { type: "integer" } },
            rules: buildList(n, (index) => ({ id: `r${index}`, assert: `a <> ${index}` })),
          },
          buildCsv("a", 20, String),
        ),
    },
    "Findings of a small body": {
      limit: 90_000,
      attempt: (n) =>
        publishAndRun(
          { columns: { a: { pattern: "x" } } },
          buildCsv("a", n, (row) => row.toString(36)),
        ),
    },
    "Rows with two reasons under `include=rows`": {
      limit: 100_000,
      attempt: (n) =>
        publishAndRun(
          { columns: { a: { pattern: "x", length: 9 } } },
          buildCsv("a", n, String),
          "track=false&include=rows",
        ),
    },
    "Failing cells of 1,900,000 characters": {
      limit: 150,
      attempt(n) {
        // One run of all these rows would exceed the default memory limit, so they are sent in batches of 15.
        const { id, requests } = buildRun({ key: ["id"], columns: { a: { pattern: "x" } } });
        const runs = buildList(n / 15, (batch) => [
          "POST",
          `/v1/rulesets/${id}/runs`,
          buildCsv("id,a", 15, (row) => `${batch * 15 + row},${"y".repeat(1_900_000)}`),
        ]);
        return sendAll(requests[0], ...runs, ["GET", `/v1/anomalies?ruleset=${id}`]);
      },
    },
    "Columns of small integers in a profile": {
      limit: 1000,
      attempt: (n) =>
        send(
          "POST",
          "/v1/profiles",
          buildWideCsv(n, 200, (row, column) => hashInteger(row * n + column) % 10),
        ),
    },
    "Ids in a query string": {
      limit: 10_000,
      attempt: (n) => send("GET", `/v1/anomalies?${buildList(n, () => `id=${crypto.randomUUID()}`).join("&")}`),
    },
    "Anomalies stored and acknowledged": {
      limit: 200_000,
      probePath: "/readyz",
      attempt(n) {
        const { id, requests } = buildRun(
          { key: ["a"], columns: { a: { pattern: "x" } } },
          buildCsv("a", n, String),
          "",
        );
        return sendAll(...requests, ["POST", "/v1/anomalies/acknowledge", { filter: { ruleset: id } }]);
      },
    },
  };
}
