import { hash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { MASK } from "../../../src/model/finding.ts";
import { formatFinding } from "../../../src/model/finding-record.ts";
import { formatCsv, useEngine } from "../../support/engine.ts";

const { check } = useEngine();
const hashText = (text) => hash("sha256", hash("sha256", "test") + text).slice(0, 16);
const findByRule = ({ findings }, id) => findings.filter(({ rule }) => rule === id);

const SECRET = "078-05-1120";
const RULESET = {
  key: ["id"],
  owner: "office",
  columns: {
    id: { type: "integer" },
    ssn: { sensitive: true, pattern: "\\d{9}" },
    status: { in: ["shipped", "returned"] },
    quantity: { type: "integer", min: { value: 0, fix: { quantity: "abs(quantity)" } } },
    note: { length: { max: 5 } },
    campus: {},
  },
  rules: [{ id: "one-status", grain: ["status"], owner_by: "campus", link: "https://example.com/{status}/{campus}" }],
};
const ROWS = [
  ["id", "ssn", "status", "quantity", "note", "campus"],
  ["1", SECRET, "shiped", "-3", `see ${SECRET}`, "north"],
  ["2", "", "returned", "1,5", "é😀".repeat(1500), " South "],
  ["2", "", "returned", "1,5", 'tab\t"quote"\x01', "east"],
  ...Array.from({ length: 120 }, (_, index) => [String(10 + index), "", "shipped", "1", "", ""]),
];

const runs = Promise.all([false, true].map((isolated) => check(RULESET, formatCsv(ROWS), { isolated })));

test("fetched rows and a result relation give the same records", async () => {
  const [inMemory, inChildProcess] = await runs;
  expect(inChildProcess.records).toEqual(inMemory.records);
});

describe("a record", () => {
  test("has the subject and marks of store format 1", async () => {
    const [run] = await runs;
    expect(findByRule(run, "quantity.min")).toMatchObject([
      { subject: hashText("|,=1"), marks: [hashText("1\x001\0-3")] },
    ]);
    // Only in a group is a second row with the same key and values a new mark.
    expect(findByRule(run, "quantity.type")).toMatchObject([{ count: 2, marks: [hashText("1\x002\x001,5")] }]);
    expect(findByRule(run, "one-status")[0]).toMatchObject({
      subject: hashText("group|,=returned"),
      marks: [hashText("1\x002\0returned"), hashText("2\x002\0returned")].sort(),
      rowSubjects: [hashText("|,=2")],
    });
  });

  test("holds no sensitive value and no message, and is formatted from its JSON alone", async () => {
    const [{ records, findings }] = await runs;
    expect(JSON.stringify(records)).not.toContain(SECRET);
    expect(records.map(({ cells }) => cells).join()).not.toContain(" is ");
    expect(JSON.parse(JSON.stringify(records)).map(formatFinding)).toEqual(findings);
  });

  test("masks a cell that repeats a secret, and truncates a long one", async () => {
    const [masked, truncated] = findByRule((await runs)[0], "note.length");
    expect(masked.values).toEqual({ note: MASK });
    expect(truncated.values.note).toMatch(/^(é😀)+é?… \[4,500 characters, digest \w{12}\]$/u);
    expect(truncated.values.note.length).toBeOneOf([1999, 2000]);
    expect(truncated.members[1].values).toEqual({ note: 'tab\t"quote"\x01' });
  });

  test("keeps the suggestions that cannot be computed later", async () => {
    const [run] = await runs;
    expect(findByRule(run, "quantity.min")[0].suggestion).toEqual({ quantity: "3" });
    expect(findByRule(run, "status.in")[0]).toMatchObject({
      message: expect.stringMatching(/Did you mean "shipped"\?$/),
      suggestion: { status: "shipped" },
    });
  });

  test("merges a group's rows, with each row's owner and at most 100 members", async () => {
    const [small, large] = findByRule((await runs)[0], "one-status");
    expect(small).toMatchObject({ owner: "east", rows: [2, 3], link: "https://example.com/returned/%20South%20" });
    expect(small.members.map(({ owner }) => owner)).toEqual(["South", undefined]);
    expect([large.count, large.members.length, large.marks.length, large.owner]).toEqual([120, 100, 100, "office"]);
  });
});

test("a fingerprint changes with the evidence and the message, but not with the row number", async () => {
  const getFingerprint = async (data, message = "Too small.") => {
    const rules = [{ id: "positive", assert: "n > 0", evidence: ["note"], message }];
    const { records } = await check({ key: ["id"], columns: { n: { type: "integer" } }, rules }, `id,n,note\n${data}`);
    return records[0].fingerprint;
  };
  const original = await getFingerprint("1,0,a\n");
  expect(await getFingerprint("2,5,a\n1,0,a\n")).toBe(original);
  expect(await getFingerprint("1,0,b\n")).not.toBe(original);
  expect(await getFingerprint("1,0,a\n", "Not positive.")).not.toBe(original);
});

test("a row's own reasons precede those of its groups", async () => {
  const columns = { id: { unique: true }, n: { type: "integer" } };
  const { rows } = await check({ columns }, "id,n\n1,x\n1,y\n", { includeRows: true });
  for (const { reasons } of rows) expect(reasons.map(({ rule }) => rule)).toEqual(["n.type", "id.unique"]);
});
