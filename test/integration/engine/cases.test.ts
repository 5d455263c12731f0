import { gzipSync } from "node:zlib";
import { describe, test } from "vitest";
import { cases, expectCaseResults, publishCase } from "../../support/cases.ts";
import { useService } from "../../support/service.ts";

const service = useService();

// A compressed body is always checked in a child process.
describe.each([
  ["in memory", (text) => text],
  ["in a child process", gzipSync],
])("%s", (_, encode) => {
  test.for(cases.map((example, index) => [example.name, example, `case-${index}`]))("%s", async ([, example, id]) => {
    await publishCase(service, id, example);
    const form = new FormData();
    form.append("data", new Blob([encode(example.data)]), example.file ?? "data.csv");
    for (const [name, text] of Object.entries(example.tables ?? {})) form.append(name, new Blob([text]), `${name}.csv`);
    const run = await service.post(
      `/v1/rulesets/${id}/runs?${new URLSearchParams({ ...example.query, track: "false" })}`,
      form,
    );
    expectCaseResults(example, run, await service.all(`/v1/runs/${run.id}/anomalies`));
  });
});
