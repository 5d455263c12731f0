// Tests sessions, roles and key restrictions over HTTP. Tests that need a browser are in browser.server.test.ts.
import { beforeAll, describe, expect, test } from "vitest";
import { addOwners, buildOrdersCsv, ORDERS, readStoredAnomalies, useServiceWithMail } from "../../support/console.ts";
import { ADMIN_KEY } from "../../support/service.ts";

const PUBLIC_URL = "https://assay.example.org";
const { service, clock, getMailedLink } = await useServiceWithMail({ ASSAY_PUBLIC_URL: PUBLIC_URL });
const ids = {};

function createClient(cookie = "") {
  const { request } = service.as(null);
  return {
    cookie,
    get: (path: string) => request("GET", path, undefined, { cookie }),
    post: (path: string, fields = {}, headers = { origin: PUBLIC_URL }) =>
      request("POST", path, new URLSearchParams(fields), { cookie, ...headers }),
  };
}

const createSessionClient = ({ headers }) => createClient(headers.get("set-cookie").split(";")[0]);
const signIn = async (key = ADMIN_KEY) => createSessionClient(await createClient().post("/console/sign-in", { key }));
const signInWithNewKey = async (request) => signIn((await service.withKey(request)).key);
const isSignedIn = async (client) => (await client.get("/console/anomalies")).status === 200;
const submitLink = (token: string) => createClient().post("/console/link", { token });
const getLinkToken = async (owner) => new URL(await getMailedLink(owner)).searchParams.get("token");

/** Follows every link from `startPaths`, except links on filtered anomaly lists. Returns the responses by URL. */
async function crawl(client, ...startPaths: string[]) {
  const pages = new Map();
  const urls = new Set(["/console", ...startPaths]);
  for (const url of urls) {
    const { status, body, headers } = await client.get(url);
    pages.set(url, { status, body });
    if (headers.has("location")) urls.add(headers.get("location"));
    if (url.startsWith("/console/anomalies?")) continue;
    for (const [, href] of body.matchAll(/<a [^>]*href="(\/console[^"]*)"/g)) urls.add(href.replaceAll("&amp;", "&"));
  }
  return pages;
}

const findPagesContaining = (pages, text: string) =>
  [...pages].filter(([, { body }]) => body.includes(text)).map(([path]) => path);
const findErrorPages = (pages) => [...pages].filter(([, { status }]) => status >= 400).map(([path]) => path);

beforeAll(async () => {
  await addOwners(service);
  await service.put("/v1/lookups/cities", "city\nlookup-cell\n");
  await service.put("/v1/rulesets/other", "columns: { id: {} }");
  for (const text of [ORDERS.replace("max: 100", "max: 99"), ORDERS]) await service.put("/v1/rulesets/orders", text);
  const file = buildOrdersCsv("north-cell,1,AB-123,secret-cell,,north", "south-cell,1,AB-123,1234,,south");
  ids.run = (await service.post("/v1/rulesets/orders/runs", file)).id;
  for (const owner of ["north", "south"]) ids[owner] = (await service.all(`/v1/anomalies?owner=${owner}`))[0].id;
});

describe("a session", () => {
  test("uses an HttpOnly, Secure, SameSite cookie that is distinct from the API key", async () => {
    const { headers } = await createClient().post("/console/sign-in", { key: ` ${ADMIN_KEY}\n` });
    expect(headers.get("set-cookie")).toMatch(
      /^__Host-assay_session=[\w-]{43}; Max-Age=43200; Path=\/; HttpOnly; Secure; SameSite=Lax$/,
    );
    const { cookie } = createSessionClient({ headers });
    const persistedText = JSON.stringify([await service.context.store.raw("table console_sessions"), service.logs]);
    for (const secret of [cookie.split("=")[1], ADMIN_KEY]) expect(persistedText).not.toContain(secret);
    expect(await isSignedIn(createClient(cookie.replace("__Host-", "")))).toBe(false);
    expect((await createClient(cookie).get("/v1/anomalies")).status).toBe(401);
  });

  test("is required for every page, and sign-in redirects to the requested page", async () => {
    for (const path of [
      "/console",
      "/console/anomalies.xlsx",
      `/console/runs/${ids.run}`,
      "/console/library?kind=lookup",
    ]) {
      const { headers } = await createClient().get(path);
      expect(headers.get("location")).toBe(`/console/sign-in?next=${encodeURIComponent(path)}`);
      const response = await createClient().post("/console/sign-in", { key: ADMIN_KEY, next: path });
      expect(response.headers.get("location")).toBe(path);
    }
  });

  test.each(["https://elsewhere.invalid/", "//elsewhere.invalid", "/\\elsewhere.invalid", "/console/..//x.invalid"])(
    "does not redirect to %s",
    async (next) => {
      const { headers } = await createClient().post("/console/sign-in", { key: ADMIN_KEY, next });
      expect(headers.get("location")).toBe("/console");
    },
  );

  test("ends on signing out, when its key is revoked, and after 12 hours", async () => {
    const { id, key } = await service.post("/v1/keys", { name: "short-lived", roles: ["read"] });
    const sessions = [await signIn(), await signIn(key), await signIn()];
    const getSignInStates = () => Promise.all(sessions.map(isSignedIn));
    await sessions[0].post("/console/sign-out");
    expect(await getSignInStates()).toEqual([false, true, true]);
    await service.delete(`/v1/keys/${id}`);
    clock.advance({ hours: 11, minutes: 59 });
    expect(await getSignInStates()).toEqual([false, false, true]);
    clock.advance({ minutes: 1 });
    expect(await getSignInStates()).toEqual([false, false, false]);
  });
});

test.each([{}, { origin: "null" }, { origin: "https://other.example.org", "sec-fetch-site": "same-site" }])(
  "forms are rejected with the headers %j",
  async (headers) => {
    const [admin, before] = [await signIn(), await readStoredAnomalies(service)];
    const paths = [
      "sign-in",
      "link",
      "sign-out",
      "anomalies",
      `anomalies/${ids.north}`,
      "check/orders",
      `runs/${ids.run}/cancel`,
    ];
    for (const path of paths) {
      const response = await admin.post(`/console/${path}`, { key: ADMIN_KEY, verb: "acknowledge" }, headers);
      expect(response, path).toMatchObject({ status: 403, body: expect.stringContaining("nothing was done") });
    }
    expect(await readStoredAnomalies(service)).toEqual(before);
  },
);

describe("crawling every link", () => {
  const getDirectPaths = () => [
    `/console/anomalies/${ids.south}`,
    `/console/runs/${ids.run}`,
    "/console/library/lookups/cities",
  ];

  test("as an admin returns no error, changes nothing and never displays a sensitive cell", async () => {
    const before = await readStoredAnomalies(service);
    const pages = await crawl(await signIn(), `/console/anomalies/${ids.north}?verb=acknowledge`);
    expect(findErrorPages(pages)).toEqual([]);
    expect([...pages.keys()]).toEqual(
      expect.arrayContaining([...getDirectPaths(), "/console/library/rulesets/orders/diff?from=1&to=2"]),
    );
    expect(findPagesContaining(pages, "south-cell")).toEqual(expect.arrayContaining(getDirectPaths().slice(0, 2)));
    expect(findPagesContaining(pages, "lookup-cell")).toContain(getDirectPaths()[2]);
    expect(findPagesContaining(pages, "secret-cell")).toEqual([]);
    expect(await readStoredAnomalies(service)).toEqual(before);
  });

  test.each([
    ["a key that only submits", () => signInWithNewKey({ roles: ["submit"] })],
    ["a key limited to another ruleset", () => signInWithNewKey({ roles: ["triage", "author"], rulesets: ["other"] })],
    ["a key limited to another owner", () => signInWithNewKey({ roles: ["triage"], owners: ["north"] })],
    ["another owner's link", async () => createSessionClient(await submitLink(await getLinkToken("north")))],
  ])("with %s finds no forbidden link and cannot access data outside its scope", async (_name, createSession) => {
    const [client, before] = [await createSession(), await readStoredAnomalies(service)];
    const pages = await crawl(client, ...getDirectPaths());
    expect(findErrorPages(pages)).toEqual(getDirectPaths());
    expect([...findPagesContaining(pages, "south-cell"), ...findPagesContaining(pages, "lookup-cell")]).toEqual([]);
    expect([403, 404]).toContain((await client.post(getDirectPaths()[0], { verb: "acknowledge" })).status);
    await client.post("/console/anomalies", { verb: "acknowledge", id: ids.south, back: "/", shownAt: "2030-01-01" });
    expect(await readStoredAnomalies(service)).toEqual(before);
  });

  test("with a read-only key finds no triage form, and triage requests are rejected", async () => {
    const reader = await signInWithNewKey({ roles: ["read"] });
    const pages = await crawl(reader);
    expect([...findErrorPages(pages), ...findPagesContaining(pages, 'name="verb"')]).toEqual([]);
    expect((await reader.post(getDirectPaths()[0], { verb: "acknowledge" })).status).toBe(403);
    expect((await reader.post("/console/check/orders")).status).toBe(403);
  });
});

test.each([
  ["/console/anomalies?status=lost", 400, "status"],
  ["/console/anomalies?cursor=x", 400, "cursor"],
  ["/console/anomalies?key=%00", 400, "NUL"],
  ["/console/anomalies/x", 404, "no anomaly x"],
  ["/console/runs/%00", 400, "NUL"],
  ["/console/library/rulesets/%00", 400, "NUL"],
  ["/console/check/%00", 400, "NUL"],
  ["/console/library/rulesets/order", 404, "Did you mean"],
  ["/console/library/rulesets/orders?version=99999999999", 400, "version"],
  ["/console/library/rulesets/orders/diff?from=7", 404, "no version 7"],
  ["/console/elsewhere", 404, "no such page"],
])("%s is rejected with an explanatory message", async (path, status, expectedText) => {
  expect(await (await signIn()).get(path)).toMatchObject({ status, body: expect.stringContaining(expectedText) });
});

test.each([
  [{ verb: "snooze" }, "a day after today"],
  [{ verb: "snooze", day: "2026-03-02" }, "a day after today"],
  [{ verb: "assign" }, "Choose the owner"],
  [{ verb: "comment", note: "x".repeat(300_000) }, "larger than the limit"],
])("invalid triage form %# is rejected with an explanatory message", async (fields, expectedText) => {
  expect((await (await signIn()).post(`/console/anomalies/${ids.north}`, fields)).body).toContain(expectedText);
});

describe("a mailed link", () => {
  let token: string;
  beforeAll(async () => {
    token = await getLinkToken("south");
  });

  test("returns no session and no data on GET", async () => {
    const { status, headers, body } = await createClient().get(`/console/link?token=${token}`);
    expect([status, headers.get("set-cookie")]).toEqual([200, null]);
    expect(body).not.toContain("south-cell");
    expect(service.logs.join()).not.toContain(token.split("~")[2]);
  });

  test("is rejected if its owner or expiry is modified", async () => {
    for (const tamperedToken of [token.replace("south", "north"), token.replace("~1", "~2"), token.slice(0, -1), ""])
      expect((await submitLink(tamperedToken)).status).toBe(410);
  });

  test("expires with its session when the owner's addresses change, and after 7 days", async () => {
    const setAddress = (address) => service.put("/v1/owners/south", { parent: "sales", email: [address] });
    clock.advance({ days: 6, hours: 23 });
    const session = createSessionClient(await submitLink(token));
    const getAccessState = async () => [await isSignedIn(session), (await submitLink(token)).status];
    await setAddress("successor@example.org");
    expect(await getAccessState()).toEqual([false, 410]);
    await setAddress("south@example.org");
    expect(await getAccessState()).toEqual([true, 303]);
    clock.advance({ hours: 1 });
    expect(await getAccessState()).toEqual([false, 410]);
  });
});
