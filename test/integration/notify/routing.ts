// Which owner an anomaly has, and which partitions still remind.

import { expect, onTestFinished, test } from "vitest";
import { runDueSchedules } from "../../../src/services/schedules/fire.ts";
import { AGES, buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { getMessageText } from "../../support/notify/slack.ts";

const BY_SCHOOL = `key: [id]
coverage: full
rules:
  - { id: adult, assert: "age::integer >= 18", owner_by: school }
  - { id: one-room, grain: [room], owner_by: school }`;

const buildFile = (rows: string[]) => `id,age,room,school\n${rows.join("\n")}\n`;

async function getOwnersByRule(ruleset: string) {
  const anomalies = await harness.service.all(`/v1/anomalies?ruleset=${ruleset}&status=open`);
  return Object.fromEntries(anomalies.map(({ rule, owner }) => [rule, owner]));
}

test("owner_by matches an owner in any letter case, also one that is registered later", async () => {
  const [team, law] = [await harness.createOwner("cased", {}, BY_SCHOOL), await harness.createOwner("law")];
  await team.run(buildFile(["kim,1,a,LAW", "lou,1,b,music"]));
  expect(await team.getAnomaly("kim")).toMatchObject({ owner: law.id, awaitedOwner: null });
  expect(getMessageText(await team.sendDigest())).toContain("sent here because no owner is registered as music");
  await harness.createOwner("Music");
  expect(await team.getAnomaly("lou")).toMatchObject({ owner: "Music", awaitedOwner: null });
});

test("the owner of a group, or of a repeated key, does not depend on row order", async () => {
  const team = await harness.createOwner("ordered", {}, BY_SCHOOL);
  for (const id of ["arts", "biology"]) await harness.service.put(`/v1/owners/${id}`, {});
  const rows = ["kim,1,a,", "kim,1,a,Biology", "kim,1,a,arts"];
  for (const order of [rows, rows.toReversed(), [rows[1], rows[2], rows[0]]]) {
    await team.run(buildFile(order));
    expect(await getOwnersByRule(team.id)).toEqual({ adult: "arts", "one-room": "arts" });
  }
});

const BY_TERM = `params: { term: spring }\npartition: $term${AGES}`;

test("a partition reminds until its last run is over eight days before the dataset's latest", async () => {
  const { clock, service } = harness;
  const team = await harness.createOwner("terms", {}, BY_TERM);
  const runTerm = (term, id) => team.run(buildAgesCsv(id), `?coverage=full&param.term=${term}`);
  await runTerm("fall", "kim");
  await team.sendDigest();
  clock.advance({ days: 8 });
  await runTerm("spring", "lou");
  expect(getMessageText(await team.sendDigest())).toMatch(/1 new, 1 still open.*in spring.*in fall/s);
  clock.advance({ seconds: 1 });
  await runTerm("spring", "lou");
  expect(getMessageText(await team.sendDigest())).not.toContain("kim");
  await runTerm("fall", "kim");
  expect(await service.all("/v1/anomalies?ruleset=terms")).toMatchObject([{ tellOnce: false }, { tellOnce: false }]);
});

test("closing a partition resolves its anomalies silently, and takes a key that covers all of them", async () => {
  const { service } = harness;
  const team = await harness.createOwner("closing", {}, BY_TERM);
  const runTerm = (term, query, ...ids) => team.run(buildAgesCsv(...ids), `?coverage=full&param.term=${term}${query}`);
  await runTerm("2025%2F26", "", "kim", "lou");
  await runTerm("2025%2F26", "&dataset=other", "max");
  await runTerm("next", "", "ned");
  await team.triage("lou", "accept");
  await team.sendDigest();
  const path = "/v1/rulesets/closing/partitions/2025%2F26/close";
  for (const limits of [{ roles: ["read", "submit"] }, { owners: [team.id] }, { rulesets: ["terms"] }]) {
    const client = await service.withKey({ roles: ["triage"], ...limits });
    expect((await client.request("POST", path)).status).toBe(403);
  }
  expect((await service.request("POST", "/v1/rulesets/closing/partitions/typo/close")).status).toBe(404);

  const results = [];
  for (const query of ["?dataset=other", "", ""]) results.push((await service.post(path + query)).resolved);
  expect(results).toEqual([1, 2, 0]);
  expect((await team.getAnomaly("kim")).events.at(-1)).toMatchObject({ type: "resolved", reason: "partition_closed" });
  expect((await team.sendDigest()).text).toMatch(/: 1 still open$/);
  await runTerm("2025%2F26", "", "kim", "lou");
  expect([(await team.getAnomaly("kim")).status, (await team.getAnomaly("lou")).status]).toEqual(["open", "accepted"]);
});

test("technical anomalies go to the maintainer, which is the ruleset's owner by default", async () => {
  const { service } = harness;
  for (const id of ["engineers", "clerks"]) await service.put(`/v1/owners/${id}`, {});
  const rules = "coverage: full\ncolumns: { id: { required: true }, age: { type: integer, owner: clerks } }";
  const team = await harness.createOwner("maintained", {}, `maintainer: engineers\n${rules}`);
  const unmaintained = await harness.createOwner("unmaintained", {}, rules);
  for (const { run } of [team, unmaintained]) await run("id,note\n,a\n1,2,3,4\n");
  const expected = (owner, maintainer) => ({
    "id.required": owner,
    "age.present": maintainer,
    "dataset.shape": maintainer,
  });
  expect(await getOwnersByRule(team.id)).toEqual(expected(team.id, "engineers"));
  expect(await getOwnersByRule(unmaintained.id)).toEqual(expected(unmaintained.id, unmaintained.id));
});

test("a schedule that fails is the maintainer's", async () => {
  const { service, clock } = harness;
  await service.put("/v1/owners/engineers", {});
  const team = await harness.createOwner("scheduled", {}, `maintainer: engineers${AGES}`);
  const source = { connection: "drop", path: "absent.csv" };
  await service.put("/v1/schedules/scheduled", { ruleset: team.id, cron: "0 * * * *", source });
  onTestFinished(() => service.delete("/v1/schedules/scheduled"));
  clock.advance({ hours: 1 });
  const pollSchedule = () => runDueSchedules(service.context).then(() => getOwnersByRule(team.id));
  await expect.poll(pollSchedule).toEqual({ "schedule.failed": "engineers" });
});
