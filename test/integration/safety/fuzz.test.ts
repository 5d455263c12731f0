// Corrupted HTTP requests must get a response, and never a 500. The file readers and the compiler are also
// fuzzed alone, in test/integration/sources/limits.test.ts and test/unit/rules/diagnostics.test.ts.
import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { cases, publishCase } from "../../support/cases.ts";
import { buildExampleRequest, operations } from "../../support/operations.ts";
import { arbitraryExpressionRules, TYPED, TYPED_ROWS } from "../../support/safety/expressions.ts";
import { useService } from "../../support/service.ts";

const numRuns = Number(process.env.ASSAY_TEST_RUNS ?? 25);
const options = { timeout: numRuns * 10_000 };
const service = useService();

/**
 * Runs `sendInput`, which returns an HTTP status, on inputs from `arbitraries`. At least one input must be accepted,
 * because a service that rejects every request would otherwise pass.
 */
async function fuzzRequests(arbitraries, sendInput, runCount = numRuns) {
  const statuses: number[] = [];
  const property = fc.property(...arbitraries, async (...input) => void statuses.push(await sendInput(...input)));
  await fc.assert(property, { seed: 9, numRuns: runCount, endOnFailure: true });
  expect(statuses).toContain(200);
}

const edgeCaseTokens = fc.constantFrom(
  ...["", " ", "\n", "\0", "\ud800", "😀", "\\", "'", '"', "%", "%{", "{", "}", "[", "]", "(", ")", ",", ".", "*", "$"],
  ...[
    "null",
    "-1",
    "0",
    "1e999",
    "9".repeat(40),
    "0000-00-00",
    "9999-12-31",
    "__proto__",
    "constructor",
    "x".repeat(5000),
  ],
);
const mutations = fc.array(fc.tuple(fc.nat(), edgeCaseTokens), { minLength: 1, maxLength: 2 });

function mutateText(text: string, edits: [number, string][]): string {
  const tokens = text.split(/\b/);
  for (const [index, token] of edits) tokens[index % tokens.length] = token;
  return tokens.join("");
}

async function sendRequest(method: string, path: string, body?: unknown, headers?: Record<string, string>) {
  const { status, body: responseBody } = await service.request(method, path, body, headers);
  expect(status, `${method} ${path.slice(0, 200)} ${responseBody.detail}`).not.toBe(500);
  return status;
}

async function publishAndRun(ruleset: unknown, data: string, { tables = {}, file = "data.csv", query = {} } = {}) {
  const status = await sendRequest("PUT", "/v1/rulesets/fuzzed", ruleset);
  if (status >= 300) return status;
  const form = new FormData();
  form.append("data", new Blob([data]), file);
  for (const [name, text] of Object.entries(tables)) form.append(name, new Blob([text]), `${name}.csv`);
  return sendRequest("POST", `/v1/rulesets/fuzzed/runs?${new URLSearchParams(query)}`, form);
}

const ids = ["kept"];
beforeAll(async () => {
  for (const example of cases) await publishCase(service, "fuzzed", example);
  await service.put("/v1/rulesets/kept", "key: [id]\ndataset: kept\nrules: [{ id: kept, assert: id IS NULL }]");
  const run = await service.post("/v1/rulesets/kept/runs", "id\n1\n");
  ids.push(run.id, run.anomalies.items[0].id);
});

test("a mutated ruleset that is accepted also runs, on mutated data", options, () => {
  const example = fc.constantFrom(...cases);
  const tokenIndexes = fc.tuple(fc.nat(), fc.nat());
  return fuzzRequests([example, tokenIndexes, mutations], async ({ ruleset, data, ...rest }, [to, from], edits) => {
    // Substituting one of the ruleset's own tokens is more likely to compile than a random token.
    const tokens = ruleset.split(/\b/);
    const isSameKind = (token) => /\w/.test(token) === /\w/.test(tokens[to % tokens.length]);
    const candidates = tokens.filter(isSameKind);
    return publishAndRun(
      mutateText(ruleset, [[to, candidates[from % candidates.length]]]),
      mutateText(data, edits),
      rest,
    );
  });
});

const arbitraryText = (...pieces: string[]) =>
  fc
    .array(fc.oneof({ arbitrary: fc.constantFrom(...pieces), weight: 8 }, edgeCaseTokens), { maxLength: 5 })
    .map((chosen) => chosen.join(""));
const directives = [..."YymdejbBaAHIpMSfzFTR%"].map((letter) => `%${letter}`);
const patternRulesets = fc.oneof(
  arbitraryText(...directives, "%3i", "%s", "%7.2f", "%i", "-", ":").map((template) => ({
    columns: { a: { template } },
  })),
  arbitraryText(...directives, "%-d", "/", " ").map((format) => ({
    columns: { a: { type: "timestamp", format: `%Y%m%d${format}` } },
  })),
  arbitraryText("{a}", "{$today}", "{{", "}}", "text").map((message) => ({
    rules: [{ id: "r", assert: "a = ''", message }],
  })),
  arbitraryText("a", "\\d", "+", "(?i)", "|", "{2}", "^", "[a-").map((pattern) => ({ columns: { a: { pattern } } })),
);

test("any template, date format, message or pattern is refused or runs", options, () =>
  fuzzRequests([patternRulesets, arbitraryText("20240305", "12", "-", "Mar", " ")], (ruleset, cell) =>
    publishAndRun(ruleset, JSON.stringify([{ a: cell }, { a: "20240305" }]), { file: "data.json" }),
  ),
);

test("every function works in every position that accepts an expression", options, () =>
  fuzzRequests([arbitraryExpressionRules], async (rules) => {
    const status = await publishAndRun({ ...TYPED, rules }, TYPED_ROWS, { tables: { other: TYPED_ROWS } });
    expect(status).toBe(200);
    return status;
  }),
);

const ENVELOPE = '{"ruleset":"kept","rows":[{"id":"a\\"","n":[1.10,{}]}],"tables":{},"params":{},"include":"rows"}';
const MULTIPART =
  '--b\r\nContent-Disposition: form-data; name="data"; filename="a.csv"\r\nContent-Type: text/csv\r\n\r\nid\n1\n\r\n--b--\r\n';

test.for([
  ["JSON", "/v1/runs", "application/json", ENVELOPE],
  ["multipart", "/v1/rulesets/kept/runs", "multipart/form-data; boundary=b", MULTIPART],
])("a mutated %s body is rejected or run", options, async ([, path, type, body]) => {
  const send = (text) => sendRequest("POST", `${path}?dryRun`, text, { "content-type": type });
  expect(await send(body)).toBe(200);
  // Few mutated bodies are still valid, and each takes only milliseconds.
  await fuzzRequests([mutations], (edits) => send(mutateText(body, edits)), 10 * numRuns);
});

test("no operation returns 500 for unusual values in its path, query or body", options, async () => {
  const value = fc.oneof(edgeCaseTokens, fc.constantFrom(-1, 2 ** 53, 0.5, true, null, [], [[]], {}));
  const change = fc.tuple(fc.nat(), value, fc.constantFrom(...ids));
  const encodeValue = (edgeValue) =>
    encodeURIComponent((typeof edgeValue === "string" ? edgeValue : JSON.stringify(edgeValue)).toWellFormed());
  const statuses: number[] = [];
  for (const operation of operations) {
    for (const [pick, edgeValue, id] of await fc.sample(change, {
      seed: operation.path.length,
      numRuns: Math.ceil(numRuns / 15),
    })) {
      const { path, body } = buildExampleRequest(operation, id);
      const names = (operation.parameters ?? [])
        .filter((parameter) => parameter.in === "query")
        .map(({ name }) => name);
      const isObject = body?.constructor === Object;
      const requests = [
        [path.replace(id, `x${encodeValue(edgeValue)}`), body],
        ...names.map((name) => [`${path}?${name}=${encodeValue(edgeValue)}`, body]),
        ...(isObject ? Object.keys(body).map((name) => [path, { ...body, [name]: edgeValue }]) : []),
        ...(body ? [[path, mutateText(isObject ? JSON.stringify(body) : body, [[pick, String(edgeValue)]])]] : []),
      ];
      statuses.push(await sendRequest(operation.method, ...requests[pick % requests.length]));
    }
  }
  expect(statuses).toContain(200);
});
