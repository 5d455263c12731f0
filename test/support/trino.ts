// The Trino that `.ci/trino.sh` starts, and tables in its memory catalog.

import { randomBytes } from "node:crypto";
import { parse } from "csv-parse/sync";
import { afterAll, beforeAll } from "vitest";
import { TrinoClient } from "../../src/connectors/trino/client.ts";
import { quoteStringLiteral } from "../../src/connectors/trino/text-casts.ts";
import { quoteIdentifier } from "../../src/lib/quote.ts";

/** Creates a schema for the test file. `url` is its connection URL. */
export function useCluster() {
  const server = process.env.ASSAY_TEST_TRINO_URL;
  if (!server) throw new Error("Set ASSAY_TEST_TRINO_URL to a Trino with the memory and tpch catalogs.");
  const schema = `test_${randomBytes(4).toString("hex")}`;
  const url = `${server}/memory/${schema}`;
  let tableCount = 0;

  async function sql(statement) {
    const rows = [];
    for await (const page of new TrinoClient(url).fetchPages(statement)) rows.push(...page.rows);
    return rows;
  }
  beforeAll(() => sql(`CREATE SCHEMA ${schema}`));
  afterAll(() => sql(`DROP SCHEMA ${schema} CASCADE`));

  const source = (reference) => ({
    kind: "reference",
    connectionUrl: url,
    reference: { connection: "lake", ...reference },
  });

  /** Creates a table of VARCHAR columns from CSV text. */
  async function createTable(csv) {
    const [header, ...records] = parse(csv, { delimiter: /^.*;/.test(csv) ? ";" : "," });
    const table = `table${++tableCount}`;
    const columns = header.map((name, index) => `record[${index + 1}] AS ${quoteIdentifier(name)}`);
    const array = `CAST(json_parse(${quoteStringLiteral(JSON.stringify(records))}) AS ARRAY(ARRAY(VARCHAR)))`;
    await sql(`CREATE TABLE ${table} AS SELECT ${columns} FROM UNNEST(${array}) AS records (record)`);
    return source({ table });
  }
  return { url, sql, source, createTable };
}

const sortByJson = (items) => items.toSorted((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1));

/** Returns a run's result without the fields that depend on row order. */
export function getUnorderedResult({
  verdict,
  rowCount,
  rules,
  params,
  partition,
  measures,
  blocked,
  subjects,
  findings,
}) {
  const removeRowNumbers = (message) => message?.replace(/^Row \d+ of/, "1 row of").replace(/, from row \d+,/, "");
  const anomalies = findings.map(({ rows, members, rowSubjects = [], marks, key, values, message, ...finding }) => ({
    ...finding,
    rowCount: rows.length,
    rowSubjects: sortByJson(rowSubjects),
    members: sortByJson(members.map((member) => [member.key, member.values])),
    // These come from the first row, and a table-level finding's fingerprint depends on its message.
    ...(members.length <= 1 && { key, values, message: removeRowNumbers(message) }),
    ...(members.length > 0 && { marks }),
  }));
  return {
    run: { verdict, rowCount, params, partition, measures },
    rules: rules.map(({ durationMs, reason, ...rule }) => ({ ...rule, reason: removeRowNumbers(reason) })),
    blocked: Object.fromEntries(Object.entries(blocked).map(([rule, rows]) => [rule, sortByJson(rows)])),
    subjects: sortByJson(subjects),
    anomalies: Object.fromEntries(anomalies.map((anomaly) => [`${anomaly.rule} ${anomaly.subject}`, anomaly])),
  };
}
