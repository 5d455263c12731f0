// Runs the engine without a service, for tests that make hundreds of runs.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll } from "vitest";
import { createEngine } from "../../src/engine/engine.ts";
import { unpackRecords } from "../../src/model/finding-chunks.ts";
import { formatFinding } from "../../src/model/finding-record.ts";
import { compileRuleset } from "../../src/rules/compile.ts";
import { columns, rule } from "./engine/reference-evaluator.ts";

export const formatCsv = (rows: string[][]) =>
  rows.map((row) => `${row.map((cell) => `"${cell.replaceAll('"', '""')}"`).join(",")}\n`).join("");

export const buildGeneratedCsv = (rows) =>
  formatCsv([
    ["id", ...Object.keys(columns)],
    ...rows.map((cells, index) => [String(index), ...Object.keys(columns).map((name) => cells[name])]),
  ]);

export const buildGeneratedRuleset = (rules) => ({
  key: ["id"],
  columns,
  rules: rules.map(({ kind, when, needsLast }, index) => ({
    id: `r${index}`,
    ...kind.source,
    when: when?.sql,
    needs: needsLast && index > 0 ? [`r${index - 1}`] : [],
  })),
});
export const arbitraryRules = fc.array(rule, { minLength: 2, maxLength: 5 });

export const getComparableResult = ({ findings, rules, blocked, subjects }) => ({
  findings,
  blocked,
  subjects,
  rules: rules.map(({ durationMs, ...rule }) => rule),
});

export const toInput = (data) => (typeof data === "string" ? { kind: "bytes", bytes: Buffer.from(data) } : data);

export function createLibrary({ lookups = {}, templates = {}, rulesets = {} }) {
  const kinds = { lookup: lookups, template: templates, ruleset: rulesets };
  return {
    lookupColumns: async (id) => lookups[id]?.split("\n")[0].split(","),
    templateText: async (id) => templates[id],
    rulesetText: async (id) => rulesets[id],
    ids: async (kind) => Object.keys(kinds[kind]),
  };
}

export function useEngine(settings = {}) {
  const scratchDirectory = mkdtempSync(join(tmpdir(), "assay-engine-"));
  const engine = createEngine({
    scratchDirectory,
    timeLimitSeconds: 60,
    memoryLimitMegabytes: 512,
    maxLargeRuns: 1,
    ...settings,
  });
  afterAll(async () => {
    await engine.close();
    rmSync(scratchDirectory, { recursive: true });
  });
  const toInputs = (texts) => Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, toInput(text)]));

  /** `isolated` sends even a small job to a child process. */
  async function createChecker(
    ruleset,
    { tables = {}, lookups = {}, templates, rulesets, isolated = false, signal, onProgress, ...job } = {},
  ) {
    const plan = await compileRuleset(
      typeof ruleset === "string" ? ruleset : JSON.stringify(ruleset),
      createLibrary({ lookups, templates, rulesets }),
    );
    plan.needsIsolation ||= isolated;
    return (data) => checkWith(plan, data, { tables, lookups, signal, onProgress, job });
  }

  async function checkWith(plan, data, { tables, lookups, signal, onProgress, job }) {
    const jobInputs = {
      data: toInput(data),
      tables: toInputs(tables),
      lookups: toInputs(lookups),
    };
    const checked = await engine.check(
      { plan, ...jobInputs, params: {}, secret: "test", now: "2026-03-02T09:00:00.000Z", ...job },
      { signal, onProgress },
    );
    const subjects = [];
    for await (const batch of checked.rowSubjects()) subjects.push(...batch);
    const blocked = {};
    for (const { id } of plan.rules) {
      const blockedSubjects = await checked.listBlockedSubjects(id);
      if (blockedSubjects.length > 0) blocked[id] = blockedSubjects;
    }
    await checked.close();
    const records = checked.chunks.flatMap(unpackRecords);
    return {
      ...checked.summary,
      blocked,
      subjects,
      records,
      findings: records.map(formatFinding),
    };
  }
  const check = async (ruleset, data, options) => (await createChecker(ruleset, options))(data);
  return { check, createChecker, scratchDirectory, trimCache: engine.trimCache };
}
