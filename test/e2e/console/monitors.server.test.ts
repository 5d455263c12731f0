import { expect, test } from "vitest";
import { press, useBrowser } from "../../support/console/browser.ts";
import { createMonitoredRuleset, listOrders } from "../../support/monitors.ts";
import { useService } from "../../support/service.ts";

const service = useService();
const { signIn } = useBrowser(() => service.url);

test("an alert leads to its chart, and once it is accepted as the new level the next run is quiet", async () => {
  const orders = await createMonitoredRuleset(service, "orders");
  await orders.runDays(0, 12);
  await orders.runDay(12, listOrders(12, 900));

  const page = await signIn("/console/monitors");
  await press(page, "orders", "link");
  await press(page, "Open the alert", "link");
  const chart = page.getByRole("img", { name: "Chart of the row count" });
  expect(await chart.locator("canvas").count()).toBe(1);
  expect(await chart.locator(".u-legend").innerText()).toMatch(/Value\s*900\s*Expected\s*3\d\d to 4\d\d/);
  await press(page, "Accept as the new level");

  expect(await orders.runDay(13, listOrders(13, 905))).toMatchObject({ verdict: "pass", changes: { resolved: 1 } });
  await page.reload();
  expect(await chart.locator(".u-legend").innerText()).toMatch(/Value\s*905\s*Expected\s*8\d\d to 9\d\d/);
});
