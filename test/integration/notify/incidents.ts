import { expect, test } from "vitest";
import { eraseMarkedColumns } from "../../../src/services/sensitivity/erase.ts";
import { harness } from "../../support/notify/fixture.ts";
import { getMessageText } from "../../support/notify/slack.ts";

const buildRules = ({ header = "", register = "{}", max = 100, options = "" } = {}) => `${header}
key: [id]
coverage: full
columns:
  id: { unique: true }
  register: ${register}
  amount: { type: integer, max: { value: ${max}, ${options} } }
`;

/** Of 400 rows, the first `spikeCount` fail in register "kiosk-7", and those in `otherIds` fail elsewhere. */
function buildSalesCsv(spikeCount: number, { otherIds = [], offices = ["a", "b"] } = {}) {
  const rows = Array.from({ length: 400 }, (_, id) => {
    const register = id < spikeCount ? "kiosk-7" : `till-${id % 5}`;
    return `${id},${register},${id < spikeCount || otherIds.includes(id) ? 500 : 5},${offices[id % 2]}\n`;
  });
  return `id,register,amount,office\n${rows.join("")}`;
}

const listIncidents = async (ruleset) => (await harness.service.get(`/v1/incidents?ruleset=${ruleset}`)).items;
const listWebhookEvents = async ({ id }) => {
  const rows = await harness.service.context.store.raw(
    `select message from deliveries where target = '${id}' order by id`,
  );
  return rows.map(({ message }) => message);
};

test("a spike is one item for the maintainer and for each owner, and ends when its anomalies do", async () => {
  const { service, mail, click } = harness;
  const offices = ["spike-north", "spike-south"];
  const [north] = [await harness.createOwner(offices[0]), await harness.createOwner(offices[1])];
  const settings = { email: ["spike@example.org"], cadence: { error: "immediate" } };
  const team = await harness.createOwner("spike", settings, buildRules({ options: "owner_by: office" }));
  const hook = await service.post("/v1/webhooks", { url: `${harness.slack.url}/respond`, rulesets: ["spike"] });
  await team.run(buildSalesCsv(0, { otherIds: [398], offices }));
  const run = await team.run(buildSalesCsv(60, { otherIds: [398], offices }));

  const [incident] = await listIncidents("spike");
  const causes = [{ segment: { register: "kiosk-7" }, failingRatio: 0.9836, passingRatio: 0 }];
  expect(incident).toMatchObject({
    status: "open",
    count: 60,
    usualCount: 0,
    maintainer: "spike",
    runId: run.id,
    causes,
  });
  expect(run.incidents).toEqual([{ id: incident.id, rule: "amount.max" }]);
  const digest = await team.getLatestDigest();
  const cause = 'register is "kiosk-7" in 98% of failing rows';
  for (const text of [getMessageText(digest), mail.to("spike@example.org").at(-1).text])
    expect(text).toMatch(new RegExp(`Incident: .*Started .* 60 anomalies.*${cause}`, "s"));
  const { groups } = await service.get(`/v1/owners/${north.id}/digest`);
  expect(groups).toMatchObject([
    { incidentId: incident.id, part: "owner", counts: { new: 30 }, shown: [] },
    { counts: { new: 1 }, shown: [{ reason: "new" }] },
  ]);

  await click(digest, "Acknowledge all 60");
  expect((await service.get(`/v1/incidents/${incident.id}`)).statusCounts).toMatchObject({ open: 0, acknowledged: 60 });
  await team.run(buildSalesCsv(1, { otherIds: [398], offices }));
  expect(await listIncidents("spike")).toMatchObject([{ status: "open", endedAt: null }]);
  await team.run(buildSalesCsv(0, { otherIds: [398], offices }));
  expect(await listIncidents("spike")).toMatchObject([{ status: "ended", statusCounts: { resolved: 60 } }]);
  expect(await team.listHeadlines()).toEqual(["60 new", "60 fixed"]);
  expect((await listWebhookEvents(hook)).filter(({ type }) => type.startsWith("incident."))).toMatchObject([
    { type: "incident.opened", data: { id: incident.id, count: 60, causes } },
    { type: "incident.ended", data: { id: incident.id } },
  ]);
  await service.delete(`/v1/webhooks/${hook.id}`);
});

test("a first run, a changed rule, a new partition and a small or usual rise are no incident", async () => {
  const header = "params: { term: spring }\npartition: $term";
  const team = await harness.createOwner("backlog", {}, buildRules({ header }));
  await team.run(buildSalesCsv(60));
  await team.run(buildSalesCsv(109));
  await team.run(buildSalesCsv(300));
  await team.run(buildSalesCsv(0), "?param.term=summer&coverage=full");
  await team.run(buildSalesCsv(60), "?param.term=autumn&coverage=full");
  await harness.service.put("/v1/rulesets/backlog", `owner: backlog\n${buildRules({ header, max: 4 })}`);
  const run = await team.run(buildSalesCsv(0), "?param.term=summer&coverage=full");
  expect(run.changes.new).toBe(400);
  expect(await listIncidents("backlog")).toEqual([]);
});

test("the next run's spike extends an incident, which can be accepted and resumed as a whole", async () => {
  const { service } = harness;
  const team = await harness.createOwner("growing", {}, buildRules());
  for (const spikeCount of [0, 50, 110]) await team.run(buildSalesCsv(spikeCount));
  const [{ id }] = await listIncidents("growing");
  expect(await service.post("/v1/anomalies/accept", { filter: { incident: id } })).toMatchObject({ changed: 110 });
  expect(await listIncidents("growing")).toMatchObject([{ status: "ended", count: 110 }]);
  await service.post("/v1/anomalies/undo", { filter: { incident: id } });
  expect(await listIncidents("growing")).toMatchObject([{ status: "open" }]);

  for (const spikeCount of [0, 70]) await team.run(buildSalesCsv(spikeCount));
  expect(await listIncidents("growing")).toMatchObject([
    { status: "open", count: 70 },
    { id, status: "ended" },
  ]);
});

test("under review, only the reviewer gets an incident, and a key sees only those of its owners", async () => {
  const { service } = harness;
  const reviewer = await harness.createOwner("spike-reviewer");
  const team = await harness.createOwner("reviewed-spike", {}, buildRules({ header: "review: spike-reviewer" }));
  for (const spikeCount of [0, 50]) await team.run(buildSalesCsv(spikeCount));
  expect(getMessageText(await reviewer.sendDigest())).toContain("Incident: ");
  expect(await team.sendDigest()).toBeUndefined();
  for (const [owner, expectedCount] of [
    [team.id, 1],
    ["spike-north", 0],
  ]) {
    const { key } = await service.post("/v1/keys", { name: `of ${owner}`, roles: ["read"], owners: [owner] });
    expect((await service.as(key).get(`/v1/incidents?ruleset=${team.id}`)).items).toHaveLength(expectedCount);
  }
});

test("a column that is marked sensitive later is masked in stored causes, and then erased", async () => {
  const { service, clock } = harness;
  const team = await harness.createOwner("marked-cause", {}, buildRules());
  await team.run(buildSalesCsv(0));
  const run = await team.run(buildSalesCsv(50));
  await service.put(`/v1/rulesets/${team.id}`, `owner: ${team.id}\n${buildRules({ register: "{ sensitive: true }" })}`);
  const responses = [await service.get(`/v1/runs/${run.id}`), await listIncidents(team.id), await team.sendDigest()];
  expect(responses[1][0].causes).toMatchObject([{ segment: { register: expect.any(String) } }]);
  expect(JSON.stringify(responses)).not.toContain("kiosk");

  clock.advance({ days: 8 });
  await eraseMarkedColumns(service.context, new AbortController().signal);
  expect(
    JSON.stringify(await service.context.store.raw(`select summary from runs where id = '${run.id}'`)),
  ).not.toContain("kiosk");
});
