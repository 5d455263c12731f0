// The behaviour that every registered channel must have.
import { describe, expect, test } from "vitest";
import { channelNames, channels } from "../../../src/notify/channels/registry.ts";
import { channelFixtures } from "../../support/notify/channel-fixtures.ts";
import { buildAgesCsv, harness } from "../../support/notify/fixture.ts";

test("every registered channel has a fixture", () => {
  expect(Object.keys(channelFixtures).toSorted()).toEqual(channelNames.toSorted());
});

describe.each(channels)("$name", ({ name, messageSchema }) => {
  const fixture = channelFixtures[name];

  async function createTeam(suffix: string, csv: string, rules?: string) {
    const ownerId = `${name}-${suffix}`;
    const team = await harness.createOwner(ownerId, fixture.buildSettings(ownerId), rules);
    await team.run(csv);
    return team;
  }

  async function listDeliveries(team) {
    return (await harness.service.get(`/v1/deliveries?kind=${name}_digest&target=${team.id}`)).items;
  }

  test("previews and delivers a digest that names each anomaly", async () => {
    const keys = ["key-one", "key-two", "key-three"];
    const team = await createTeam("delivery", buildAgesCsv(...keys));
    const preview = await harness.service.get(`/v1/owners/${team.id}/digest`);
    expect(preview.medium).toBe(name);
    expect(messageSchema.safeParse(preview[name]).error).toBeUndefined();

    await team.sendDigest();
    const messages = await fixture.listMessages(team);
    expect(messages).toHaveLength(1);
    for (const key of keys) expect(messages[0]).toContain(key);
    expect(await listDeliveries(team)).toMatchObject([{ status: "delivered", attempts: 1, error: null }]);
  });

  test("escapes markup in cells", async () => {
    const team = await createTeam("markup", buildAgesCsv(...Object.keys(fixture.escapes)));
    await team.sendDigest();
    const [message] = await fixture.listMessages(team);
    for (const [cell, escaped] of Object.entries(fixture.escapes)) {
      expect(message).toContain(escaped);
      expect(message).not.toContain(cell);
    }
  });

  test("stays within its size limit with many rules and long cells", async () => {
    const rules = Array.from({ length: 22 }, (_, index) => ({ id: `rule-${index}`, assert: "id = 'fine'" }));
    const keys = Array.from({ length: 6 }, (_, index) => `${index}${"x".repeat(3000)}`);
    const team = await createTeam(
      "size",
      buildAgesCsv(...keys),
      `key: [id]\ncoverage: full\nrules: ${JSON.stringify(rules)}`,
    );
    await team.sendDigest();
    expect(await fixture.listMessages(team)).toHaveLength(1);
    expect(await fixture.listLimitViolations(team)).toEqual([]);
  });

  test("retries a transient failure, and delivers once", async () => {
    const team = await createTeam("transient", buildAgesCsv("kim"));
    fixture.injectFailure(team, "transient");
    await team.sendDigest();
    expect(await listDeliveries(team)).toMatchObject([{ status: "pending", attempts: 1 }]);
    await harness.advanceTime({ seconds: 5 });
    expect(await listDeliveries(team)).toMatchObject([{ status: "delivered", attempts: 2, error: null }]);
    expect(await fixture.listMessages(team)).toHaveLength(1);
  });

  test("does not retry a permanent failure, and keeps its anomalies for the next digest", async () => {
    const team = await createTeam("permanent", buildAgesCsv("kim"));
    fixture.injectFailure(team, "permanent");
    await team.sendDigest();
    expect(await listDeliveries(team)).toMatchObject([{ status: "failed", attempts: 1, dueAt: null }]);
    await team.sendDigest();
    expect(await fixture.listMessages(team)).toEqual([expect.stringContaining("1 new")]);
  });
});
