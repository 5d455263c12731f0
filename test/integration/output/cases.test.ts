// Requesting output changes no result of the language cases, and each row is flagged with only its own reasons.
import { expect, test } from "vitest";
import { cases, expectCaseResults, publishCase } from "../../support/cases.ts";
import { fetchTable } from "../../support/output.ts";
import { createFormData } from "../../support/service/samples.ts";
import { useService } from "../../support/service.ts";

const service = useService();

test.for(cases.map((example, index) => [example.name, example, `case-${index}`]))("%s", async ([, example, id]) => {
  await publishCase(service, id, example);
  const query = new URLSearchParams({ ...example.query, track: "false", output: "true", include: "rows" });
  const form = createFormData({ data: [example.file ?? "data.csv", example.data], ...example.tables });
  const run = await service.post(`/v1/rulesets/${id}/runs?${query}`, form);
  expectCaseResults(example, run, await service.all(`/v1/runs/${run.id}/anomalies`));

  const [header, ...rows] = await fetchTable(service, run, "exact&fix&include=rules,branches,parts");
  const index = header.indexOf("_status");
  expect(rows.map((row) => row.slice(index, index + 3))).toEqual(
    run.rows.map(({ verdict, reasons }) => [
      verdict === "fail" ? "invalid" : "valid",
      reasons.map(({ severity, message }) => (severity === "error" ? message : `(${severity}) ${message}`)).join(" | "),
      [...new Set(reasons.map(({ rule }) => rule))].join(", "),
    ]),
  );
});
