import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  arbitraryRow,
  evaluateRule,
  readNumber,
  readRow,
  TYPE_ERROR,
} from "../../support/engine/reference-evaluator.ts";
import {
  arbitraryRules,
  buildGeneratedCsv,
  buildGeneratedRuleset,
  formatCsv,
  useEngine,
} from "../../support/engine.ts";

const { check } = useEngine();
const getFailedRows = (findings, id) =>
  findings
    .filter((finding) => finding.rule === id)
    .flatMap(({ rows }) => rows)
    .sort((a, b) => a - b);
const arbitraryRows = fc.array(arbitraryRow, { minLength: 8, maxLength: 30 });

test.for([
  ["in memory", false, 60],
  ["in a child process", true, 15],
])("random rules give the reference evaluator's results %s", async ([, isolated, numRuns]) => {
  const expectReferenceResults = async (rules, cells) => {
    const run = await check(buildGeneratedRuleset(rules), buildGeneratedCsv(cells), { isolated });
    const rows = cells.map(readRow);
    let previousOutcomes = [];
    for (const [index, generatedRule] of rules.entries()) {
      const outcomes = evaluateRule(generatedRule, rows, generatedRule.needsLast ? previousOutcomes : undefined);
      const [failed, skipped] = ["failed", "skipped"].map((kind) =>
        outcomes.flatMap((outcome, row) => (outcome === kind ? [row + 1] : [])),
      );
      expect(getFailedRows(run.findings, `r${index}`)).toEqual(failed);
      expect(run.rules.find(({ id }) => id === `r${index}`)).toMatchObject({
        failed: failed.length,
        skipped: skipped.length,
      });
      previousOutcomes = outcomes;
    }
  };
  await fc.assert(fc.property(arbitraryRules, arbitraryRows, expectReferenceResults), {
    seed: isolated ? 2 : 1,
    numRuns,
    endOnFailure: true,
  });
});

test("the order of the rows changes no finding's identity or marks", async () => {
  const listIdentities = ({ findings }) =>
    findings.map(({ rule: id, subject, marks, count }) => [id, subject, marks, count].join()).sort();
  const expectSameIdentities = async (rules, cells) => {
    const [header, ...lines] = buildGeneratedCsv(cells).trimEnd().split("\n");
    const [forwards, backwards] = await Promise.all(
      [lines, lines.toReversed()].map((ordered) =>
        check(buildGeneratedRuleset(rules), [header, ...ordered].join("\n")),
      ),
    );
    expect(listIdentities(backwards)).toEqual(listIdentities(forwards));
  };
  await fc.assert(fc.property(arbitraryRules, arbitraryRows, expectSameIdentities), {
    seed: 3,
    numRuns: 15,
    endOnFailure: true,
  });
});

test.for([
  ["integer", 0],
  ["decimal", 0],
  ["decimal", 2],
  ["decimal", 9],
])("any text is parsed as a %s of scale %i exactly, or is a type error", async ([type, scale]) => {
  const pieces = fc.constantFrom(..."0159..eE+- _,x\u00a0", "000", "9".repeat(18), "e-3", "e2", "e30");
  const cells = fc.array(pieces, { minLength: 1, maxLength: 6 }).map((chosen) => chosen.join(""));
  const texts = (await fc.sample(cells, { seed: 4, numRuns: 3000 })).filter((text) => text.trim());
  const values = texts.map((text) => readNumber(text, scale, type === "decimal"));
  const formatNumber = (value) =>
    `${(value * 10n ** BigInt(scale)) / 10n ** 12n}`.replace(/\d+/, (digits) =>
      digits.padStart(scale + 1, "0").replace(new RegExp(`(?=\\d{${scale}}$)`), "."),
    );
  const ruleset = {
    columns: { n: { type, ...(type === "decimal" && { scale }) }, meant: { type: "decimal", scale } },
    rules: [{ id: "same", assert: "n = meant", missing: "fail" }],
  };
  const rows = texts.map((text, index) => [text, values[index] === TYPE_ERROR ? "0" : formatNumber(values[index])]);
  const { findings } = await check(ruleset, formatCsv([["n", "meant"], ...rows]), { includeRows: true });
  const rejectedTexts = new Set(
    findings.filter(({ rule: id }) => id === "n.type").map(({ values: cells }) => cells.n.trim()),
  );
  expect(texts.filter((text, index) => rejectedTexts.has(text.trim()) !== (values[index] === TYPE_ERROR))).toEqual([]);
  expect(findings.filter(({ rule: id }) => id !== "n.type")).toEqual([]);
});

test("text in ISO date form is accepted exactly when it is a valid calendar date", async () => {
  const oneOf = (...texts) => fc.constantFrom(...texts);
  const shapes = fc.tuple(
    oneOf("2023", "2024", "1900", "2000", "0000", "0001", " 202", "-202", "20x4"),
    oneOf("01", "02", "04", "12", "13", "00", " 1", "+1"),
    oneOf("01", "28", "29", "30", "31", "32", "00", "1T", " 1"),
  );
  const texts = [...new Set((await fc.sample(shapes, { seed: 5, numRuns: 2000 })).map((parts) => parts.join("-")))];
  const { findings } = await check(
    { columns: { day: { type: "date" } } },
    formatCsv([["day"], ...texts.map((text) => [text])]),
  );
  const isValidDate = (text) =>
    /^\d{4}-\d\d-\d\d$/.test(text) && text >= "0001" && new Date(text).toJSON()?.startsWith(text);
  expect(getFailedRows(findings, "day.type").map((row) => texts[row - 1])).toEqual(
    texts.filter((text) => !isValidDate(text)),
  );
});
