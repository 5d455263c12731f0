import { expect, test } from "vitest";
import { useService } from "../../support/service.ts";

const service = useService({ env: { ASSAY_EXAMPLES: "true" } });

test("an imported ruleset publishes unchanged when its column names have special characters", async () => {
  const names = ["e-mail", 'a "b": #c', "select", "rules", "a.b", "2024", "it's\nlong"];
  const fields = names.map((name) => ({ name, format: "email", constraints: { exclusiveMinimum: 1, minLength: 6 } }));
  const schema = `\uFEFF${JSON.stringify({ fields, fieldsMatch: "equal", uniqueKeys: [names] }, null, "\t").replaceAll("\n", "\r\n")}`;
  const { format, rulesets, untranslated } = await service.post("/v1/imports?name=contacts", schema);
  expect([format, rulesets[0].id, untranslated.length]).toEqual(["frictionless", "contacts", names.length]);
  await service.put("/v1/rulesets/contacts", rulesets[0].text);
  const rows = ["ann@example.com", "nobody"].map((value) => Object.fromEntries(names.map((name) => [name, value])));
  const run = await service.post("/v1/runs", { ruleset: "contacts", rows, include: "rows" });
  expect(run.rows.map(({ reasons }) => reasons.length)).toEqual([0, names.length]);
});

test.each([
  ["", "", /This is not an ODCS contract .* or a dbt properties file or manifest/],
  ["?format=odcs", "fields: []", /This is not an ODCS contract \(with `kind: DataContract`\)\.$/],
  ["", "fields: [\n", /line 2/],
  ["", "fields: &a [*a]", /alias/],
  ["", "expectations: 3", /expectations: expected array/],
  ["", "{ kind: DataContract, apiVersion: v2.2.2 }", /only version 3/],
])("an invalid document is rejected with the reason: %s %j", async (query, text, expectedDetail) => {
  const { status, body } = await service.request("POST", `/v1/imports${query}`, text);
  expect([status, body.detail]).toEqual([400, expect.stringMatching(expectedDetail)]);
});

test.each([
  [{ kind: "DataContract", apiVersion: "v3.1.0", schema: Array(1001).fill({ name: "t" }) }, /1000 tables/],
  [{ expectations: Array(5001).fill({ type: "expect_table_row_count_to_equal", kwargs: { value: 1 } }) }, /5000 rules/],
])("a document that exceeds a limit is rejected: %#", async (document, expectedDetail) => {
  const { status, body } = await service.request("POST", "/v1/imports", document);
  expect([status, body.detail]).toEqual([422, expect.stringMatching(expectedDetail)]);
});
