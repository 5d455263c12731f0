// How the console and the metrics present a rule that evaluated nothing, and each reason for a resolution.
import { beforeAll, expect, test } from "vitest";
import { ADMIN_KEY, useService } from "../../support/service.ts";

const service = useService();
let cookie: string;

const buildRuleset = (maxAge: number) => `
key: [id]
coverage: full
columns:
  id: { unique: true }
  age: { type: integer, max: ${maxAge} }
rules:
  - { id: retired, when: id = 'absent', assert: age > 60 }
`;

async function getPage(path: string): Promise<string> {
  const { status, body } = await service.as(null).request("GET", path, undefined, { cookie });
  expect(status).toBe(200);
  return body;
}

beforeAll(async () => {
  const form = new URLSearchParams({ key: ADMIN_KEY });
  const { headers } = await service.as(null).request("POST", "/console/sign-in", form, { origin: service.url });
  cookie = headers.get("set-cookie").split(";")[0];
});

test("a rule that evaluated no row is labelled with its reason, and counted", async () => {
  await service.put("/v1/rulesets/idle", buildRuleset(120));
  const run = await service.post("/v1/rulesets/idle/runs", "id,age\n1,30\n");
  const rows = (await getPage(`/console/runs/${run.id}`)).split("<tr");
  expect(rows.filter((row) => row.includes("Not evaluated"))).toEqual([
    expect.stringContaining("retired · Every row was skipped"),
  ]);
  expect(await service.get("/metrics")).toContain('assay_run_rules_not_evaluated_total{ruleset="idle"} 1\n');
});

test("the list and the anomaly's page state why it was resolved", async () => {
  await service.put("/v1/rulesets/ages", buildRuleset(120));
  await service.post("/v1/rulesets/ages/runs", "id,age\n1,200\n2,200\n3,200\n4,125\n");
  await service.post("/v1/rulesets/ages/runs", "id,age\n1,30\n3,\n4,125\n");
  await service.put("/v1/rulesets/ages", buildRuleset(130));
  await service.post("/v1/rulesets/ages/runs", "id,age\n1,30\n3,\n4,125\n");

  const labels = { 1: "Fixed", 2: "Row deleted", 3: "Now empty", 4: "Rule changed" };
  const anomalies = await service.all("/v1/anomalies?ruleset=ages");
  expect(anomalies).toHaveLength(4);
  const rows = (await getPage("/console/anomalies?ruleset=ages&status=resolved")).split("<tr");
  for (const { id, key } of anomalies) {
    expect(rows.find((row) => row.includes(id))).toContain(`<small>${labels[key.id]}</small>`);
    expect(await getPage(`/console/anomalies/${id}`)).toContain(`: ${labels[key.id]}`);
  }
});
