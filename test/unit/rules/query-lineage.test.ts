import { expect, test } from "vitest";
import { findDerivedOutputs, findSourceColumns, traceQuery } from "../../../src/rules/query-lineage.ts";

test.each([
  ["SELECT * FROM people WHERE tax_id > $lowest", ["tax_id"]],
  ["SELECT id, count(*) FROM people GROUP BY id", ["tax_id"]],
  ['SELECT upper(p."tax_id") AS email FROM people p', ["tax_id", "email"]],
  ["WITH t AS (SELECT tax_id::text AS a FROM people) SELECT a || '' AS b FROM t", ["tax_id", "a", "b"]],
  ["SELECT row_to_json(p) AS whole FROM people p", ["tax_id", "whole"]],
  ["SELECT lower(tax_id) FROM people", null],
  ["SELECT * FROM people p (id, email)", null],
  ["SELECT email FROM people UNION SELECT tax_id FROM people", null],
  ["SELECT part FROM people, unnest(string_to_array(tax_id, '-')) part", null],
  ["SELECT FROM FROM people", null],
])("the outputs of %s that derive from tax_id are %j", async (query, expected) => {
  const lineage = await traceQuery(query);
  expect(lineage.tables.map((name) => name.replaceAll('"', ""))).toContain("people");
  expect(findDerivedOutputs(lineage, "tax_id")).toEqual(expected);
});

test("an output is traced back to the columns that it derives from", async () => {
  const lineage = await traceQuery("SELECT id, tin AS tax_id FROM (SELECT id, trim(ssn) AS tin FROM hr.people) t");
  expect(lineage.tables).toEqual(['"hr"."people"']);
  expect(findSourceColumns(lineage, "tax_id")).toEqual(["tax_id", "tin", "ssn"]);
});
