import { expect, test } from "vitest";
import { compileRuleset } from "../../../src/rules/compile.ts";
import { createLibrary, useEngine } from "../../support/engine.ts";

const { check } = useEngine();

const RULESET = `
key: [id]
tables: { courses: { columns: { uid: {}, term: {} } } }
columns:
  id: { unique: true, length: 4 }
  uid: { pattern: '\\d+', length: { max: 9 } }
  term: { in: [fall, spring], not_in: [none] }
  citizenship: { required: true }
  start_date: { type: date, min: 2000-01-01 }
  end_date: { type: date }
  credits: { type: integer, max: 200, min: { value: 0, description: Credits are never negative. } }
rules:
  - { id: order, assert: end_date >= start_date }
  - { id: enough, assert: credits >= 120, when: "term = 'autumn'" }
  - { id: either, assert: "credits > 0 or term = 'fall'" }
  - { id: total, aggregate: sum(credits) > 1000 }
  - { id: size, aggregate: count(*) <= 500 }
  - { id: once, grain: [uid, term] }
  - { id: country, determines: { from: uid, to: citizenship } }
  - { id: enrolled, matches: { table: courses, on: [uid, term] } }
  - { id: withdrawn, matches: { table: courses, on: [uid, term], max: 0 } }
  - { id: overlap, sql: select id from data where credits = 1 }
`;

test("the heading of each kind of check states the problem", async () => {
  const { outline } = await compileRuleset(RULESET, createLibrary({}));
  expect(Object.fromEntries(outline.rules.map(({ id, heading }) => [id, heading]))).toMatchObject({
    "citizenship.required": "Citizenship is missing",
    "citizenship.present": "The whole column citizenship is missing",
    "id.unique": "More than one row has the same id",
    "id.length": "Id is not 4 characters long",
    "uid.length": "Uid is too long",
    "uid.pattern": "Uid is not in the expected format",
    "term.in": "Term is not fall or spring",
    "term.not_in": "Term has a value that is not allowed",
    "start_date.type": "start_date is not a date",
    "start_date.min": "start_date is before 2000-01-01",
    "credits.max": "Credits is above 200",
    "credits.min": "Rule not met: Credits are never negative",
    order: "end_date is before start_date",
    enough: "Credits is less than 120",
    either: "Credits and term do not fit together",
    total: "The total credits is not more than 1000",
    size: "The number of rows is more than 500",
    once: "More than one row has the same uid and term",
    country: "Rows with the same uid disagree on citizenship",
    enrolled: "There is no matching row in courses for this uid and term",
    withdrawn: "There is a conflicting row in courses for this uid and term",
    overlap: "Rows were flagged by the check overlap",
    "dataset.empty": "The input has no rows to check",
  });
});

test("the default message of each kind of check gives the value and what was expected", async () => {
  const data = "id,uid,term,citizenship,start_date,end_date,credits\n12,x,autumn,,2020-03-01,2020-02-01,1\n";
  const { findings } = await check(RULESET, data, { tables: { courses: "uid,term\nx,autumn\n" } });
  expect(Object.fromEntries(findings.map(({ rule, message }) => [rule, message]))).toMatchObject({
    "citizenship.required": "citizenship is missing.",
    "id.length": 'id is "12", but should be 4 characters long, not 2.',
    "uid.pattern": 'uid is "x", which is not in the expected format (\\d+).',
    "term.in": 'term is "autumn", which is not fall or spring.',
    order: "end_date is 2020-02-01, but should be on or after start_date (2020-03-01).",
    enough: 'credits is 1, but should be at least 120 when term is "autumn".',
    withdrawn: 'uid is "x" and term is "autumn", which matches 1 row of courses, but should match none.',
    overlap: "The check overlap flagged this row. Here id is 12.",
  });
});
