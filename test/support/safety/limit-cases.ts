// Maps each row of docs/reference/limits.md to a request of size `n`. `slack` is the request's own overhead.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

const MEGABYTE = 2 ** 20;
const createArray = (count, item) => Array.from({ length: count }, (_, index) => item(index));
const createRecord = (count, item) => Object.fromEntries(createArray(count, (index) => [`c${index}`, item(index)]));
const padToMegabytes = (megabytes, start, line = "#") =>
  start + line.repeat((megabytes * MEGABYTE - 200) / line.length);
const buildNumbersCsv = (count) => `a\n${createArray(count, String).join("\n")}\n`;

export const PLAIN = "columns: { a: { required: true } }";

/** The rows of the tables in docs/reference/limits.md. */
export function readStatedLimits() {
  const page = readFileSync(new URL("../../../docs/reference/limits.md", import.meta.url), "utf8");
  return [...page.matchAll(/^\| ([^|]+?) +\| ([\d,]*\d)/gm)].map(([, name, digits]) => ({
    name,
    limit: Number(digits.replaceAll(",", "")),
  }));
}

export function createLimitCases(send, root: string) {
  const run = (body, query = "", id = "plain") => send("POST", `/v1/rulesets/${id}/runs?dryRun&limit=1&${query}`, body);
  const read = (path) => send("POST", "/v1/runs", { ruleset: "plain", source: { connection: "drop", path } });

  /** Publishes and runs a ruleset, because every accepted ruleset must also run. */
  async function publishAndRun(ruleset, data = "a\n1\n", query = "") {
    const response = await send("PUT", "/v1/rulesets/tried", ruleset);
    return response.status < 300 ? run(data, query, "tried") : response;
  }
  const runAssertion = (assert) => publishAndRun({ columns: { a: { type: "integer" } }, rules: [{ id: "r", assert }] });

  const published = { rulesets: 0, templates: 0 };

  /** Publishes the documents that do not exist yet, and returns the first error response. */
  async function publishAll(kind, count, buildDocument) {
    for (; published[kind] < count; published[kind] += 1) {
      const index = published[kind];
      const response = await send("PUT", `/v1/${kind}/c${index}`, buildDocument(index));
      if (response.status >= 300) return response;
    }
    return undefined;
  }

  function writeFiles(directory, count) {
    mkdirSync(join(root, directory), { recursive: true });
    for (let index = 0; index < count; index += 1) writeFileSync(join(root, directory, `${index}.csv`), "a\n1\n");
  }

  return {
    "Megabytes of a ruleset": { slack: 0.1, attempt: (n) => publishAndRun(padToMegabytes(n, `${PLAIN}\n`)) },
    "Megabytes of a template": {
      attempt: (n) => send("PUT", "/v1/templates/big", padToMegabytes(n, 'template: "%i"\n')),
    },
    "Megabytes of a lookup": {
      slow: true,
      farOver: 3,
      attempt: (n) => send("PUT", "/v1/lookups/big", padToMegabytes(n, "code\n", `${"x".repeat(99)}\n`)),
    },
    "Megabytes of a publication": {
      slow: true,
      farOver: 2,
      attempt: (n) =>
        send(
          "POST",
          "/v1/publications",
          padToMegabytes(n, '{"entries": [{"kind": "owner", "id": "big", "content": {}}]}', " "),
        ),
    },
    "Megabytes of a document to import": {
      slack: 0.1,
      attempt: (n) => send("POST", "/v1/imports?format=frictionless", padToMegabytes(n, "fields: [{ name: a }]\n")),
    },
    "Megabytes of a dbt manifest, with `format=dbt`": {
      slow: true,
      slack: 0.1,
      farOver: 2,
      attempt(n) {
        const metadata = { dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json" };
        const test_metadata = { name: "not_null", kwargs: { column_name: "id", model: "ref('m')" } };
        const nodes = {
          "model.p.m": { resource_type: "model", name: "m" },
          "test.p.t": { resource_type: "test", attached_node: "model.p.m", column_name: "id", test_metadata },
        };
        return send("POST", "/v1/imports?format=dbt", padToMegabytes(n, JSON.stringify({ metadata, nodes }), " "));
      },
    },
    "Tables in a document to import": {
      slow: true,
      attempt(n) {
        const resources = createArray(n, (index) => ({ name: `t${index}`, schema: { fields: [{ name: "a" }] } }));
        return send("POST", "/v1/imports?format=frictionless", { resources });
      },
    },
    "Megabytes of other JSON, apart from a run's rows": {
      attempt: (n) => send("PUT", "/v1/owners/big", padToMegabytes(n, "{}", " ")),
    },
    "Kilobytes of a URL and headers": {
      slack: 1,
      farOver: 2,
      attempt: (n) => send("GET", `/v1/anomalies?rule=${"x".repeat(n * 1024)}`),
    },
    "Megabytes of a diff": {
      slow: true,
      slack: 0.2,
      farOver: 3,
      async attempt(n) {
        await send("PUT", "/v1/lookups/compared", padToMegabytes(n, "code\n", `${"x".repeat(99)}\n`));
        return send("GET", "/v1/lookups/compared/diff?from=0");
      },
    },
    "Parts of a multipart body": {
      async attempt(n) {
        await send("PUT", "/v1/rulesets/tried", {
          columns: { a: {} },
          tables: createRecord(Math.min(n - 1, 63), () => ({})),
        });
        const form = new FormData();
        for (const name of ["data", ...createArray(n - 1, (index) => `c${index}`)]) form.append(name, "a\n1\n");
        return run(form, "", "tried");
      },
    },
    "Items in a page": { attempt: (n) => send("GET", `/v1/anomalies?limit=${n}`) },
    "Values of a filter": {
      attempt: (n) => send("POST", "/v1/anomalies/acknowledge", { filter: { rule: createArray(n, String) } }),
    },
    "Days in a statistics period": {
      attempt(n) {
        const to = new Date(Date.UTC(2000, 0, n)).toISOString().slice(0, 10);
        return send("GET", `/v1/figures/daily?from=2000-01-01&to=${to}`);
      },
    },

    "Columns of an input": { attempt: (n) => run(`a${",b".repeat(n - 1)}\n1${",".repeat(n - 1)}\n`) },
    "Columns of a profile": {
      slow: true,
      attempt: (n) =>
        send("POST", "/v1/profiles", `${createArray(n, (index) => `c${index}`)}\n${createArray(n, String)}\n`),
    },
    "Characters of a cell that a rule reads": { farOver: 3, attempt: (n) => run(`a\n${"x".repeat(n)}\n`) },
    "Bytes of a record": { slack: 100, attempt: (n) => run(`{"a":1,"b":"${"x".repeat(n)}"}`, "format=ndjson") },
    "Levels of JSON in a record": {
      farOver: 10_000,
      attempt: (n) => run(`${'{"a":'.repeat(n)}1${"}".repeat(n)}`, "format=json"),
    },
    "Unpacked bytes of a compressed input": {
      slack: MEGABYTE,
      says: /Unpacked/,
      attempt(n) {
        const member = gzipSync(`1,${"x".repeat(997)}\n`.repeat(1000));
        return run(Buffer.concat([gzipSync("a,b\n"), ...createArray(n / 1e6, () => member)]));
      },
    },
    "Files in a source": {
      slow: true,
      farOver: 3,
      attempt(n) {
        writeFiles("many", n);
        return read("many/");
      },
    },
    "Directory levels in a source": {
      slack: 1,
      attempt(n) {
        writeFiles("d/".repeat(n), 1);
        return read("d/");
      },
    },

    "Characters of a ruleset": { farOver: 1.04, attempt: (n) => publishAndRun(`${PLAIN}\n`.padEnd(n, "#")) },
    "Levels of YAML": {
      slack: 4,
      farOver: 300,
      attempt(n) {
        const branches = createArray(n / 2 - 1, (index) => `[{ id: b${index}, when: a > '', rules: `);
        return publishAndRun(`rules: ${branches.join("")}[{ id: r, grain: [a] }]${" }]".repeat(branches.length)}`);
      },
    },
    "Characters with YAML aliases written out": {
      slack: 1000,
      attempt: (n) => publishAndRun(`columns: { a: { in: [&x ${"x".repeat(500)}${", *x".repeat(n / 500)}] } }`),
    },
    "Included rulesets": {
      slow: true,
      async attempt(n) {
        await publishAll("rulesets", n, (index) => ({ rules: [{ id: `r${index}`, assert: "a > ''" }] }));
        return publishAndRun({ include: createArray(n, (index) => `c${index}`) });
      },
    },
    Rules: {
      slow: true,
      slack: 10,
      farOver: 8,
      attempt: (n) =>
        publishAndRun({ rules: createArray(n, (index) => ({ id: `r${index}`, assert: `a <> '${index}'` })) }),
    },
    "`unique`, `grain` and `determines` rules": {
      slow: true,
      attempt: (n) =>
        publishAndRun(
          { columns: createRecord(n, () => ({ unique: true })) },
          `${createArray(n, (index) => `c${index}`)}\n${createArray(n, String)}\n`,
        ),
    },
    "Columns read": {
      slow: true,
      slack: 10,
      farOver: 20,
      attempt: (n) =>
        publishAndRun(
          { columns: createRecord(n, () => ({})) },
          `${createArray(n, (index) => `c${index}`)}\n${createArray(n, String)}\n`,
        ),
    },
    Outputs: {
      attempt: (n) => publishAndRun({ columns: { a: {} }, outputs: createRecord(n, () => ({ format: "csv" })) }),
    },
    "Characters of an expression or query": {
      slack: 20,
      attempt: (n) => runAssertion(`a IN (${createArray(n / 7, (index) => 100_000 + index)})`),
    },
    "Nested brackets": { farOver: 1000, attempt: (n) => runAssertion(`${"(".repeat(n)}a${")".repeat(n)} > 0`) },
    "Nested operators": { slack: 3, farOver: 200, attempt: (n) => runAssertion(`a${" + a".repeat(n)} > 0`) },
    "Tables in a query": {
      attempt(n) {
        const joins = createArray(n - 1, (index) => `JOIN data t${index} ON t${index}.a = data.a`);
        return publishAndRun({ rules: [{ id: "r", sql: `SELECT data.a FROM data ${joins.join(" ")}` }] });
      },
    },
    "Parts of a template": {
      farOver: 1000,
      attempt: (n) => publishAndRun({ columns: { a: { template: "%1i".repeat(n) } } }),
    },
    "Nested templates": {
      attempt: async (n) =>
        (await publishAll("templates", n, (index) => ({ template: index ? `%{c${index - 1}}` : "%1i" }))) ??
        publishAndRun({ columns: { a: { template: `%{c${n - 1}}` } } }),
    },

    "Findings in a run": {
      slow: true,
      farOver: 5,
      async attempt(n) {
        const rules = createArray(100, (index) => ({ id: `r${index}`, assert: "a = ''" }));
        await send("PUT", "/v1/rulesets/tried", { rules });
        // Runs as a job, because fetch times out after five minutes.
        const path = "/v1/rulesets/tried/runs?track=false";
        return send("POST", path, buildNumbersCsv(n / rules.length), { prefer: "respond-async" });
      },
    },
    "Findings on each side of a trial": {
      slow: true,
      farOver: 3,
      async attempt(n) {
        await send("PUT", "/v1/rulesets/plain?draft=true", "rules: [{ id: r, assert: a = '' }]");
        return send("POST", "/v1/rulesets/plain/trials?limit=1", buildNumbersCsv(n));
      },
    },
    "Rows under `include=rows`": { slow: true, attempt: (n) => run(buildNumbersCsv(n), "include=rows") },
    "Megabytes of reasons under `include=rows`": {
      slow: true,
      slack: 1,
      farOver: 1.5,
      attempt(n) {
        // Each row's one reason is 1,024 bytes of JSON.
        const rules = [{ id: "r", assert: "a = ''", message: "x".repeat(980) }];
        return publishAndRun({ rules }, buildNumbersCsv(n * 1024), "include=rows");
      },
    },
    "Groups under `previous()`": {
      attempt(n) {
        const rule = { id: "r", aggregate: "count(*) >= previous(count(*))", by: ["a"] };
        return publishAndRun({ rules: [rule] }, buildNumbersCsv(n), "coverage=full");
      },
    },
    "Values of a selected list": {
      async attempt(n) {
        await send("PUT", "/v1/lookups/codes", buildNumbersCsv(n));
        return publishAndRun({
          tables: { codes: { lookup: "codes" } },
          params: { known: { select: "a", from: "codes", default: [] } },
          columns: { a: { in: "$known" } },
        });
      },
    },
  };
}
