import { createServer } from "node:http";
import { beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { findFreePort } from "../../../bench/support/postgres.mjs";
import { dropFile, PHONE, press, tabTo, useBrowser, waitForNavigation } from "../../support/console/browser.ts";
import { addOwners, buildOrdersCsv, ORDERS, readStoredAnomalies, useServiceWithMail } from "../../support/console.ts";
import { ASYNC, LARGE_FILE, SLOW_RULESET } from "../../support/jobs.ts";
import { listenOnLoopback } from "../../support/notify/slack.ts";

const port = await findFreePort();
const url = `http://127.0.0.1:${port}`;
const { service, clock, getMailedLink } = await useServiceWithMail({ PORT: String(port), ASSAY_PUBLIC_URL: url });
const { open, signIn, pageErrors } = useBrowser(() => url);

const getText = (page, selector: string) => page.locator(selector).innerText();
const run = (dataset: string, ...rows: string[]) =>
  service.post(`/v1/rulesets/orders/runs?dataset=${dataset}`, buildOrdersCsv(...rows));
const buildRowsWithoutCity = (count: number, owner = "sales") =>
  Array.from({ length: count }, (_, index) => `${owner}${index},1,AB-123,1234,,${owner}`);
const listAnomalies = (query: string) => service.all(`/v1/anomalies?${query}`);

beforeAll(async () => {
  await addOwners(service);
  for (const text of [ORDERS.replace("max: 100", "max: 99"), ORDERS]) await service.put("/v1/rulesets/orders", text);
  await run("overview", ...buildRowsWithoutCity(3, "north"), ...buildRowsWithoutCity(2, "south"));
  clock.advance({ days: 1 });
  await run(
    "overview",
    ...buildRowsWithoutCity(3, "north"),
    ...buildRowsWithoutCity(1, "south"),
    "big,500,AB-123,1234,Oslo,north",
  );
});

test("a key signs in to the requested page, and signing out ends the session", async () => {
  const page = await open("/console/runs");
  await page.getByLabel("Key").fill("wrong");
  await press(page, "Sign in");
  expect(await getText(page, "[role=alert]")).toContain("not known");
  await page.getByLabel("Key").fill(service.key);
  await press(page, "Sign in");
  expect(await getText(page, "h1")).toBe("Runs");
  expect(await page.evaluate("document.cookie")).toBe("");
  await press(page, "Sign out");
  await page.goto("/");
  expect(await getText(page, "h1")).toBe("Sign in");
});

test("the overview charts daily counts, ranks owners and rules, and links to their anomalies", async () => {
  const page = await signIn("/");
  const ranked = await page.locator(".ranking li").allInnerTexts();
  expect(ranked.map((text) => text.split("\n").at(-1))).toEqual(["3", "1", "1", "4", "1"]);
  expect(await page.locator(".u-legend .u-value").allInnerTexts()).toEqual(["3 Mar", "5", "1", "1"]);
  const painted = await page.locator("canvas").evaluate((canvas) => {
    const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    return data.some(Boolean);
  });
  expect(painted).toBe(true);
  await press(page, "North", "link");
  expect(await page.locator("td.main > a").allInnerTexts()).toEqual([2, 1, 0].map((n) => `north${n} has no city.`));
  await page.getByLabel("Record").fill(" north1 ");
  await press(page, "Filter");
  expect(await page.locator("td.main > a").allInnerTexts()).toEqual(["north1 has no city."]);
});

test("a mailed link changes nothing when opened, and grants triage of the owner's anomalies", async () => {
  const link = await getMailedLink("south");
  const before = await readStoredAnomalies(service);
  const page = await open(link, PHONE);
  await press(page, "Continue");
  await page.goto(link);
  await page.goto("/console/anomalies");
  expect(await page.locator("td.main > a").allInnerTexts()).toEqual(["south0 has no city."]);
  await press(page, "south0 has no city.", "link");
  expect(await readStoredAnomalies(service)).toEqual(before);

  await page.getByLabel("Note").fill("Rang the shop");
  await press(page, "Acknowledge");
  expect(await getText(page, ".timeline")).toMatch(/First found.*South acknowledged it.*Rang the shop/s);
  await press(page, "Undo");
  expect(await listAnomalies("key=south0")).toMatchObject([{ status: "open" }]);
});

describe("bulk actions", () => {
  test("works by keyboard alone, and a snooze ends at the reader's midnight", async () => {
    await run("keyboard", ...buildRowsWithoutCity(3));
    const page = await signIn("/console/anomalies?dataset=keyboard&order=oldest", { timezoneId: "America/Toronto" });
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    for (const name of ["sales0", "sales2"]) {
      await tabTo(page, page.getByRole("checkbox", { name }));
      await page.keyboard.press("Space");
    }
    await page.keyboard.press("Enter");
    await page.keyboard.type("After the audit\n");
    await tabTo(page, page.getByRole("button", { name: "Snooze" }));
    await waitForNavigation(page, () => page.keyboard.press("Enter"));
    expect(await getText(page, ".notice")).toBe("2 anomalies snoozed.");
    const snoozed = { status: "snoozed", snoozedUntil: "2026-03-10T04:00:00.000Z" };
    expect(await listAnomalies("dataset=keyboard")).toMatchObject([snoozed, { status: "open" }, snoozed]);
  });

  test("reaches every page of a filter, but not what was found after the list was shown", async () => {
    await run("bulk", ...buildRowsWithoutCity(60));
    const page = await signIn("/console/anomalies?dataset=bulk");
    await press(page, "Next page", "link");
    expect(await page.locator("td.main").count()).toBe(10);
    clock.advance({ minutes: 1 });
    await run("bulk", ...buildRowsWithoutCity(61));
    await page.getByLabel("All 60 anomalies that match").check();
    await press(page, "Acknowledge");
    expect(await listAnomalies("status=acknowledged")).toHaveLength(60);
    expect(await listAnomalies("dataset=bulk&status=open")).toMatchObject([{ key: { id: "sales60" } }]);
  });

  test("works without scripts", async () => {
    await run("plain", ...buildRowsWithoutCity(2));
    const page = await signIn("/console/anomalies?dataset=plain", { javaScriptEnabled: false });
    await page.getByRole("checkbox", { name: "sales1" }).check();
    await press(page, "Acknowledge");
    expect(await listAnomalies("dataset=plain")).toMatchObject([{ status: "open" }, { status: "acknowledged" }]);
  });
});

test("a dropped file shows its wrong cells, masks the sensitive ones, and is not kept", async () => {
  const before = await Promise.all([readStoredAnomalies(service), service.all("/v1/runs")]);
  const page = await signIn("/console/check");
  await press(page, "Orders orders", "link");
  await dropFile(page, "week.csv", buildOrdersCsv("a,1,AB-123,1234,Oslo,north", "b,500,AB/123,secret-cell,,north"));
  expect(await getText(page, ".notice")).toBe("week.csv does not pass yet. 2 rows checked, 4 findings.");
  const wrong = await page.locator("td.wrong").evaluateAll((cells) => cells.map((cell) => cell.dataset.column));
  expect(wrong).toEqual(["amount", "code", "card", "city"]);
  expect([await getText(page, ".sheet tbody th"), await getText(page, "mark")]).toEqual(["3", "/"]);
  expect(await page.content()).not.toContain("secret-cell");

  await dropFile(page, "week.xlsx", "no workbook");
  expect(await getText(page, "[role=alert]")).toContain("could not be checked");
  const buffer = Buffer.from(buildOrdersCsv("a,1,AB-123,1234,Oslo,north"));
  await waitForNavigation(page, () =>
    page.setInputFiles("[name=data]", { name: "fixed.csv", mimeType: "text/csv", buffer }),
  );
  expect(await getText(page, ".notice")).toBe("fixed.csv passes. 1 row checked, nothing found.");
  expect(await Promise.all([readStoredAnomalies(service), service.all("/v1/runs")])).toEqual(before);
});

test("a run shows its progress until it ends, and can be cancelled", async () => {
  await service.put("/v1/rulesets/endless", SLOW_RULESET);
  const page = await signIn("/console/runs");
  const { id } = await service.post("/v1/rulesets/endless/runs", LARGE_FILE, ASYNC);
  const list = await page.context().newPage();
  await Promise.all([page.goto(`/console/runs/${id}`), list.goto("/console/runs?ruleset=endless")]);
  await page.getByText("gathering findings").waitFor();
  clock.advance({ seconds: 42 });
  await page.locator("#progress").getByText("42 s").waitFor();
  await press(page, "Cancel the run");
  expect(await getText(page, ".heading .badge")).toBe("Cancelled");
  await list.locator("tbody").getByText("Cancelled").waitFor();
});

test("a finished run shows each rule's result, and the durations of similar runs", async () => {
  const page = await signIn("/console/runs?ruleset=orders&dataset=overview");
  await press(page, "orders", "link");
  const row = page.getByRole("row").filter({ hasText: "has-city" });
  expect(await row.locator(".number").allInnerTexts()).toEqual(["4", "1", "0"]);
  expect(await page.getByRole("img", { name: "Seconds by run" }).locator("canvas").count()).toBe(1);
});

test("the library has a dictionary, and shows what changed between versions", async () => {
  const page = await signIn("/console/library/dictionary");
  await page.getByLabel("Search").fill("euros");
  await press(page, "Filter");
  expect(await getText(page, "tbody")).toMatch(/^amount.*In whole euros.*Integer.*100/s);
  await press(page, "orders", "link");
  await press(page, "Compare with 1", "link");
  expect(await getText(page, ".is-removed")).toMatch(/^8\s+-\s+amount: .*max: 99,/);
  expect(await getText(page, ".is-added")).toMatch(/^\s*8\s+\+\s+amount: .*max: 100,/);
});

describe("hostile text", () => {
  const HOSTILE = `</textarea></title>"'><img src=x onerror=alert(1)><script>alert(2)</script><b id=planted>`;
  const quoted = (text: string) => `"${text.replaceAll('"', '""')}"`;
  const cells = [HOSTILE, "javascript:alert(3)", "a\u202eb\u200bc", "W".repeat(5000)];
  const file = [HOSTILE, ...cells].map(quoted).join("\n");
  const paths = [];

  beforeAll(async () => {
    await service.put("/v1/owners/hostile", { name: HOSTILE });
    await service.put("/v1/lookups/hostile", file);
    const columns = { [HOSTILE]: { type: "integer", description: HOSTILE } };
    await service.put("/v1/rulesets/hostile", {
      title: HOSTILE,
      description: HOSTILE,
      owner: "hostile",
      key: [HOSTILE],
      columns,
    });
    const body = new FormData();
    body.set("data", new File([file], "<img src=x onerror=alert(4)>.csv"));
    const { id, anomalies: listAnomalies } = await service.post(
      `/v1/rulesets/hostile/runs?dataset=${encodeURIComponent(HOSTILE)}`,
      body,
    );
    await service.post(`/v1/anomalies/${listAnomalies.items[0].id}/acknowledge`, { note: HOSTILE });
    paths.push(
      ...["", "/anomalies?ruleset=hostile", `/anomalies?key=${encodeURIComponent(HOSTILE)}`],
      ...listAnomalies.items.map((anomaly) => `/anomalies/${anomaly.id}`),
      ...["/runs", `/runs/${id}`, "/library", "/library/dictionary", "/library/rulesets/hostile"],
      ...["/library/lookups/hostile", "/library/rulesets/hostile/diff", `/anomalies/${encodeURIComponent(HOSTILE)}`],
      ...["/check", "/check/hostile"],
    );
  });

  test("is escaped on every page, and no page overflows a phone or desktop viewport", async () => {
    const page = await signIn("/console/check");
    async function expectEscapedAndResponsive(path: string) {
      expect(await page.locator("main").textContent(), path).toContain("<img src=x onerror=alert(");
      expect(await page.locator("#planted, main img, main script:not([src]), [href^=javascript]").count(), path).toBe(
        0,
      );
      for (const width of [1280, 360]) {
        await page.setViewportSize({ width, height: 740 });
        // A chart follows its card a frame later.
        await expect
          .poll(() => page.evaluate("document.documentElement.scrollWidth"), { message: path, timeout: 10_000 })
          .toBe(width);
      }
    }
    for (const path of paths) {
      await page.goto(`/console${path}`);
      await expectEscapedAndResponsive(path);
    }
    await dropFile(page, HOSTILE, file);
    await expectEscapedAndResponsive("a checked file");
    const expectedCells = [HOSTILE, "javascript:alert(3)", "aU+202EbU+200Bc", `${"W".repeat(500)}…`];
    expect(await page.locator("td.wrong .value").allTextContents()).toEqual(expectedCells);
  });
});

describe("another site", () => {
  async function serveHtml(html: string) {
    const site = createServer((_request, response) => response.setHeader("content-type", "text/html").end(html));
    onTestFinished(() => void site.close());
    return listenOnLoopback(site);
  }

  // It differs only in its port, so the browser does send the cookie.
  test("can neither send a form for a signed-in visitor nor frame a page", async () => {
    const [{ id }] = await listAnomalies("key=north0");
    const address = `${url}/console/anomalies/${id}`;
    const form = `<form method="post" action="${address}"><button name="verb" value="accept">Win</button></form>`;
    const page = await signIn("/");
    await page.goto(await serveHtml(`${form}<iframe src="${address}"></iframe>`));
    expect(await page.frames()[1].content()).not.toContain("north0");
    expect(pageErrors.splice(0).join()).toContain("frame-ancestors");
    await page.evaluate(
      (address) =>
        fetch(address, {
          method: "POST",
          mode: "no-cors",
          credentials: "include",
          body: new Blob(["verb=accept"]),
        }).catch(() => {}),
      address,
    );
    await press(page, "Win");
    expect(await getText(page, "[role=alert]")).toContain("nothing was done");
    expect(await listAnomalies("key=north0")).toMatchObject([{ status: "open" }]);
  });

  test("receives no request from injected markup, and injected scripts do not run", async () => {
    const [page, site] = [await signIn("/"), await serveHtml("")];
    const refused = await page.evaluate(async (site) => {
      const directives = new Set();
      addEventListener("securitypolicyviolation", ({ effectiveDirective }) => directives.add(effectiveDirective));
      const markup = `<img src="${site}" onerror="alert(1)" style="top:0"><script>alert(2)</script><form action="${site}">`;
      document.body.append(document.createRange().createContextualFragment(markup));
      document.forms[document.forms.length - 1].submit();
      await fetch(site).catch(() => {});
      while (directives.size < 6) await new Promise((wake) => setTimeout(wake, 20));
      return [...directives].sort();
    }, site);
    expect(refused).toEqual([
      "connect-src",
      "form-action",
      "img-src",
      "script-src-attr",
      "script-src-elem",
      "style-src-attr",
    ]);
    expect(pageErrors.splice(0).filter((message) => !message.includes("Content Security Policy"))).toEqual([]);
  });
});
