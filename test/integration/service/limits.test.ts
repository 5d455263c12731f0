import { readdirSync } from "node:fs";
import { request } from "node:http";
import { beforeAll, expect, test } from "vitest";
import { buildPricesCsv, PRICES } from "../../support/service/samples.ts";
import { ADMIN_KEY, createFakeClock, useService } from "../../support/service.ts";

const PATH = "/v1/rulesets/prices/runs";
const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_MAX_OPEN_RUNS: "1" } });
const listUploads = () => readdirSync(service.context.scratchDirectory).filter((name) => name.startsWith("upload"));

beforeAll(() => service.put("/v1/rulesets/prices", PRICES));

test("a key over its rate limit gets Retry-After, and other keys are unaffected", async () => {
  const { key } = await service.post("/v1/keys", { name: "slow", roles: ["read"], requestsPerSecond: 2 });
  const sendRequest = () => service.as(key).request("GET", "/v1/rulesets");
  const getStatuses = async () => [
    (await sendRequest()).status,
    (await sendRequest()).status,
    (await sendRequest()).status,
  ];
  expect(await getStatuses()).toEqual([200, 200, 429]);
  expect((await sendRequest()).headers.get("retry-after")).toBe("1");
  expect(await service.all("/v1/rulesets")).toHaveLength(1);
  clock.advance({ seconds: 0.5 });
  expect(await getStatuses()).toEqual([200, 429, 429]);
  clock.advance({ hours: 1 });
  expect(await getStatuses()).toEqual([200, 200, 429]);
});

test.each([
  ["raw", "text/csv", ""],
  ["multipart", "multipart/form-data; boundary=x", '--x\r\nContent-Disposition: form-data; name="data"\r\n\r\n'],
  ["JSON", "application/json", '{"ruleset":"prices","rows":["'],
])(
  "a %s upload holds its run slot until the client disconnects, and then leaves no file or run",
  async (kind, type, head) => {
    const before = await service.all("/v1/runs");
    const headers = { authorization: `Bearer ${ADMIN_KEY}`, "content-type": type };
    const upload = request(service.url + (kind === "JSON" ? "/v1/runs" : PATH), { method: "POST", headers });
    upload.on("error", () => {}).write(head + "x".repeat(700_000));
    await expect.poll(listUploads).toHaveLength(1);

    const postDryRun = () => service.request("POST", `${PATH}?dryRun`, buildPricesCsv(1));
    const errorResponse = await postDryRun();
    expect([errorResponse.status, errorResponse.headers.get("retry-after")]).toEqual([503, "2"]);
    expect((await service.request("GET", "/readyz")).status).toBe(200);

    upload.destroy();
    await expect.poll(async () => (await postDryRun()).status).toBe(200);
    expect(listUploads()).toEqual([]);
    expect(await service.all("/v1/runs")).toEqual(before);
  },
);

test("a JSON body over its limit is rejected", async () => {
  const { body } = await service.request("POST", "/v1/keys", { name: "x".repeat(2 ** 20), roles: ["read"] });
  expect(body).toMatchObject({ status: 413 });
});

test("the API reference page needs no key and no external resources", async () => {
  const anonymousClient = service.as(null);
  const links = [...(await anonymousClient.get("/docs")).matchAll(/(?:src|href)="(?!data:)(.*?)"/g)].map(
    ([, link]) => link,
  );
  expect(links).toHaveLength(2);
  for (const link of links) expect(await anonymousClient.get(`/${link}`)).toMatch(/swagger/i);
});
