import { execFileSync } from "node:child_process";
import { type Browser, chromium } from "playwright-core";
import { afterAll, afterEach, beforeAll, expect } from "vitest";
import { ADMIN_KEY } from "../service.ts";

export const PHONE = { viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true };

/** Fails a test if a page throws, opens a dialog, violates the CSP or sends a request to another host. */
export function useBrowser(getUrl: () => string) {
  let browser: Browser;
  const pageErrors: string[] = [];
  beforeAll(async () => {
    browser = await chromium.launch({
      executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    });
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(pageErrors.splice(0)).toEqual([]);
  });
  afterAll(() => browser?.close());

  async function open(path: string, options = {}) {
    const context = await browser.newContext({ baseURL: getUrl(), locale: "en-GB", timezoneId: "UTC", ...options });
    const page = await context.newPage();
    page.setDefaultTimeout(20_000);
    page.on("pageerror", ({ message }) => pageErrors.push(message));
    page.on("dialog", (dialog) => pageErrors.push(`dialog ${dialog.message()}`) && dialog.dismiss());
    page.on("console", (line) => line.text().includes("Content Security Policy") && pageErrors.push(line.text()));
    page.on(
      "request",
      (request) => /^http:\/\/127\.0\.0\.1:|^data:/.test(request.url()) || pageErrors.push(request.url()),
    );
    await page.goto(path);
    return page;
  }

  async function signIn(path: string, options = {}, key = ADMIN_KEY) {
    const page = await open(path, options);
    await page.getByLabel("Key").fill(key);
    await waitForNavigation(page, () => page.keyboard.press("Enter"));
    return page;
  }

  return { open, signIn, pageErrors };
}

/** Runs `action`, and waits for the resulting navigation to load. */
export async function waitForNavigation(page, action: () => Promise<unknown>): Promise<void> {
  await Promise.all([page.waitForEvent("load"), action()]);
}

export const press = (page, name: string, role = "button") =>
  waitForNavigation(page, () => page.getByRole(role, { name, exact: true }).first().click());

export async function tabTo(page, target): Promise<void> {
  for (let presses = 0; presses < 60; presses += 1) {
    await page.keyboard.press("Tab");
    if (await target.evaluate((element) => element.matches(":focus-visible"))) return;
  }
  throw new Error(`Tab does not reach ${target}`);
}

export async function dropFile(page, name: string, text: string): Promise<void> {
  const dataTransfer = await page.evaluateHandle(
    ([name, text]) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([text], name));
      return transfer;
    },
    [name, text],
  );
  await waitForNavigation(page, () => page.dispatchEvent("h1", "drop", { dataTransfer }));
}
