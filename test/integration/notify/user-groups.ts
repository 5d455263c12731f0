// Slack user groups under the rate limit of `usergroups.users.list`.

import { expect, test } from "vitest";
import { refreshUserGroups } from "../../../src/services/notify/user-groups.ts";
import { buildAgesCsv, harness } from "../../support/notify/fixture.ts";
import { getMessageText } from "../../support/notify/slack.ts";

test("groups are read once each, within Retry-After, and an unknown membership means try again", async () => {
  const { slack, clock, service } = harness;
  // The cache outlives a test, so this one ends before the time at which the next begins.
  clock.advance({ days: -1 });
  const names = ["A", "B", "C"];
  for (const name of names) {
    const team = await harness.createOwner(`group-${name}`, { slack: { group: `S${name}` } });
    await team.run(buildAgesCsv("kim"));
  }
  let quota = 2;
  let memberPrefix = "U";
  slack.overrides.set("usergroups.users.list", ({ usergroup }) =>
    quota-- > 0
      ? { body: { ok: true, users: [memberPrefix + usergroup] } }
      : { status: 429, headers: { "retry-after": "60" } },
  );
  const getUser = (name) => ({ id: `US${name}`, username: name });
  async function getStatuses() {
    const responses = await Promise.all(names.map((name) => harness.command("status", "CNOWHERE", getUser(name))));
    return responses.map(({ text }) => text.match(/1 open|try again|not among/)[0]);
  }
  const countCalls = () => slack.getCalls("usergroups.users.list").length;
  async function refreshAfter(duration) {
    clock.advance(duration);
    await refreshUserGroups(service.context);
  }

  const statuses = await getStatuses();
  expect(statuses.toSorted()).toEqual(["1 open", "1 open", "try again"]);
  expect(getMessageText(await harness.openHome(getUser(names[statuses.indexOf("try again")])))).toContain("try again");
  await refreshAfter({ seconds: 59 });
  await getStatuses();
  expect(countCalls()).toBe(3);

  quota = 1;
  await refreshAfter({ seconds: 1 });
  expect([countCalls(), await getStatuses(), countCalls()]).toEqual([4, Array(3).fill("1 open"), 4]);

  await refreshAfter({ minutes: 30 });
  expect(await getStatuses()).toEqual(Array(3).fill("1 open"));
  await refreshAfter({ minutes: 30 });
  expect(await getStatuses()).toEqual(Array(3).fill("try again"));

  [quota, memberPrefix] = [3, "W"];
  await refreshAfter({ minutes: 1 });
  expect(await getStatuses()).toEqual(Array(3).fill("not among"));
});
