import { expect, test } from "vitest";
import { importRules } from "../../../src/importers/import.ts";
import { formatCsv } from "../../support/engine.ts";
import { toText, useImports } from "../../support/importers.ts";

const importAndRun = useImports();

/** Each case is a field, its valid values, and its invalid values. */
test.each([
  [{ type: "integer", constraints: { minimum: 2, exclusiveMaximum: 10 } }, ["2", "9", ""], ["1", "10", "2.5"]],
  [{ type: "number", decimalChar: ",", groupChar: ".", constraints: { maximum: "1.000,5" } }, ["1.000,5"], ["1.001"]],
  [{ type: "number", constraints: { enum: [1.5] } }, ["1.50"], ["1.6"]],
  [{ type: "boolean" }, ["true", "0"], ["yes", "tRue"]],
  [{ type: "boolean", trueValues: ["J"], falseValues: ["N"], constraints: { enum: [true] } }, ["J"], ["N", "true"]],
  [{ type: "date" }, ["2024-02-29"], ["20240229", "2023-02-29"]],
  [{ type: "date", format: "%d/%m/%Y", constraints: { minimum: "02/03/2024" } }, ["2/3/2024"], ["01/03/2024"]],
  [{ type: "datetime" }, ["2024-01-01T10:00:00Z"], ["2024-01-01"]],
  [{ type: "time", constraints: { maximum: "12:00:00" } }, ["09:30:00"], ["9:30", "12:00:01"]],
  [{ type: "year", constraints: { minimum: 2000 } }, ["2000"], ["1999", "20000"]],
  [{ type: "yearmonth", constraints: { minimum: "2024-02" } }, ["2024-02"], ["2024-01", "2024-13"]],
  [{ type: "duration" }, ["P1Y2M", "PT0.5S"], ["1 year"]],
  [{ type: "object" }, ['{"a": 1}'], ["[1]", "{"]],
  [{ type: "geopoint" }, ["-170.5, 45"], ["10, 91", "10"]],
  [{ format: "uri" }, ["mailto:a@example.com"], ["example.com"]],
  [{ constraints: { pattern: "a|bc", maxLength: 1 } }, ["a"], ["ab", "bc"]],
  [{ categories: [{ value: "NO", label: "Norway" }, "01"] }, ["NO", "01"], ["1"]],
  [{ missingValues: ["", "-"], constraints: { required: true } }, ["NA"], ["-", ""]],
])("%j", async (field, valid, invalid) => {
  const rows = [["value", "other"], ...[...valid, ...invalid].map((value) => [value, "x"])];
  const { failed, omitted } = await importAndRun(
    { fields: [{ name: "value", ...field }, { name: "other" }] },
    formatCsv(rows),
  );
  expect(omitted).toEqual([]);
  expect(new Set(Object.values(failed).flat())).toEqual(new Set(invalid.map((_, index) => valid.length + index + 1)));
});

const fields = ["id", "boss", "unit"].map((name) => ({ name, type: "integer" }));

test("primary keys are unique and required, and foreign keys reference the same table or another", async () => {
  const schema = {
    fields,
    missingValues: ["", "NA"],
    primaryKey: "id",
    foreignKeys: [
      { fields: "boss", reference: { resource: "", fields: "id" } },
      { fields: ["unit"], reference: { resource: "org units", fields: ["code"] } },
    ],
  };
  const resources = [
    { name: "staff", dialect: { delimiter: "~" }, schema },
    { name: "org units", schema: "units.json" },
  ];
  const data = "id~boss~unit\n1~NA~7\n2~1~07\n02~9~8\nNA~~\n";
  const { failed, omitted } = await importAndRun({ resources }, data, { tables: { org_units: "code\n7\n" } });
  expect(failed).toEqual({ "id.required": [4], "primary-key": [2, 3], "boss-in-data": [3], "unit-in-org_units": [3] });
  expect(omitted).toEqual(["resources.org units"]);
});

test.each([
  ["exact", "boss,id,unit", "fail"],
  ["equal", "boss,id,unit", "pass"],
  ["equal", "boss,id,unit,more", "fail"],
  ["subset", "boss,id,unit,more", "pass"],
  ["subset", "boss,id", "fail"],
  ["partial", "boss,more", "pass"],
])("fieldsMatch %s validates the header %s", async (fieldsMatch, header, verdict) => {
  expect((await importAndRun({ fields, fieldsMatch }, `${header}\n`)).verdict).toBe(verdict);
});

test("constraints that depend on an untranslatable type are also untranslated", async () => {
  const price = { name: "price", type: "number", bareNumber: false, constraints: { required: true, enum: [1] } };
  const doc = { name: "doc", type: "object", constraints: { jsonSchema: {} } };
  const { untranslated, rulesets } = await importRules(toText({ fields: [price, doc, { name: "PRICE" }] }));
  expect(untranslated.map((remark) => remark.at)).toEqual([
    "fields[2]",
    "fields.price.type",
    "fields.price.constraints.enum",
    "fields.doc.constraints.jsonSchema",
  ]);
  expect(rulesets[0].text).toContain("price: { required: true }");
});
