// How a monitor's alerts reach their owner.
import { expect, test } from "vitest";
import { createMonitoredRuleset, listOrders } from "../../support/monitors.ts";
import { harness } from "../../support/notify/fixture.ts";
import { getMessageText } from "../../support/notify/slack.ts";

test("an alert gives its value, range and chart, and one that recovers before its digest is notified once", async () => {
  const team = await harness.createOwner("monitored", { email: ["monitored@example.org"] });
  const orders = await createMonitoredRuleset(harness.service, team.id, { columns: [] }, { owner: team.id });
  await orders.runDays(0, 7);
  const alertText = /row count is 100, where 3\d\d to 4\d\d was expected.*See the chart/s;
  await orders.runDay(7, listOrders(7, 100));
  await orders.runDay(8);
  await harness.advanceTime({ days: 1 });
  expect(getMessageText(await team.getLatestDigest())).toMatch(alertText);
  expect(harness.mail.to("monitored@example.org")).toMatchObject([{ text: expect.stringMatching(alertText) }]);
  expect(await team.sendDigest()).toBeUndefined();

  await orders.runDay(9, listOrders(9, 100));
  expect(getMessageText(await team.sendDigest())).toMatch(alertText);
  await orders.runDay(10);
  await team.sendDigest();
  expect(await team.sendDigest()).toBeUndefined();
  expect(await team.listHeadlines()).toEqual(["1 recovered", "1 back", "1 recovered"]);
});
