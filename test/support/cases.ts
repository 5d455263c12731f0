// Loads the cases in test/cases. Each has a ruleset, its data and these expected results:
//
//   anomalies  by rule, each anomaly's row or rows; no other rule may have any
//   outcomeCounts  by rule: passed, failed, skipped
//   statuses   by rule: its status
//   says       by row: a substring of one of its messages
//   first      by rule: fields of its first anomaly
//   positions  by rule: the position at which each template failed
//   hides      text that is in no message, key, value or suggestion
//   isTextFormatOnly  a source with typed text columns gives another result
//   notRun, verdict, run, skips: none
import { readdirSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";

const casesDirectory = new URL("../cases/", import.meta.url);

export const cases = readdirSync(casesDirectory).flatMap((file) =>
  parse(readFileSync(new URL(file, casesDirectory), "utf8")),
);

export async function publishCase(service, id, { ruleset, lookups = {}, templates = {}, rulesets = {} }) {
  for (const [name, text] of Object.entries(lookups))
    await service.put(`/v1/lookups/${name}`, text, { "content-type": "text/csv" });
  for (const [kind, documents] of Object.entries({ templates, rulesets: { ...rulesets, [id]: ruleset } })) {
    for (const [name, text] of Object.entries(documents))
      await service.put(`/v1/${kind}/${name}`, text, { "content-type": "application/yaml" });
  }
}

export function expectCaseResults(example, run, anomalies) {
  const getRuleAnomalies = (rule) => anomalies.filter((anomaly) => anomaly.rule === rule);
  const expected = Object.entries(example.anomalies).filter(([, expectedRows]) => expectedRows.length > 0);
  expect(
    Object.fromEntries(anomalies.map(({ rule }) => [rule, getRuleAnomalies(rule).map(({ rows }) => rows)])),
  ).toEqual(
    Object.fromEntries(expected.map(([rule, expectedRows]) => [rule, expectedRows.map((rows) => [rows].flat())])),
  );
  for (const { id, passed, failed, skipped } of run.rules) {
    expect(passed + failed + skipped, id).toBe(run.rowCount);
    if (example.skips === "none") expect(skipped, id).toBe(0);
  }
  for (const [rule, expectedCounts] of Object.entries(example.outcomeCounts ?? {})) {
    const { passed, failed, skipped } = run.rules.find(({ id }) => id === rule);
    expect([passed, failed, skipped], rule).toEqual(expectedCounts);
  }
  for (const [rule, status] of Object.entries(example.statuses ?? {}))
    expect(run.rules.find(({ id }) => id === rule).status, rule).toBe(status);
  for (const [row, expectedText] of Object.entries(example.says ?? {})) {
    const messages = anomalies.filter(({ rows }) => rows.includes(Number(row))).map(({ message }) => message);
    expect(messages.join("\n")).toContain(expectedText);
  }
  for (const [rule, fields] of Object.entries(example.first ?? {})) {
    for (const [field, value] of Object.entries(fields))
      expect(getRuleAnomalies(rule)[0][field], `${field} of ${rule}`).toEqual(value);
  }
  for (const [rule, positions] of Object.entries(example.positions ?? {})) {
    expect(getRuleAnomalies(rule).map(({ position }) => position)).toEqual(positions);
  }
  const displayedFields = anomalies.map(({ message, key, values, members, suggestion, reason }) => [
    message,
    key,
    values,
    members,
    suggestion,
    reason,
  ]);
  for (const text of example.hides ?? []) expect(JSON.stringify(displayedFields)).not.toContain(text);
  expect(
    run.rules
      .filter(({ status }) => status === "not_run")
      .map(({ id }) => id)
      .sort(),
  ).toEqual((example.notRun ?? []).toSorted());
  expect(run).toMatchObject({ ...example.run, ...(example.verdict && { verdict: example.verdict }) });
}
