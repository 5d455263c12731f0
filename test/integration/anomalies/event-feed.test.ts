import { parse } from "csv-parse/sync";
import { readXlsx } from "hucre";
import { beforeAll, expect, test } from "vitest";
import { applyRetention } from "../../../src/services/anomalies/retention.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const service = useService({ clock, env: { ASSAY_RETAIN_DAYS: "30" } });

const RULES = `
owner: north
key: [id]
coverage: full
volume_drop: false
columns: { id: {}, age: { type: integer } }
rules: [{ id: old, assert: age < 120, owner_by: office }]
`;
const buildCsv = (rows: string) => `id,age,office\n${rows.replaceAll(" ", "\n")}\n`;
const formatEvents = (events) => events.map(({ type, key }) => `${type} ${key.id}`).join(", ");
const listEvents = async (query: string, client = service) => formatEvents(await client.all(`/v1/events?${query}`));
const createClient = async (limits) =>
  service.as((await service.post("/v1/keys", { name: "report", roles: ["read"], ...limits })).key);

async function triage(ruleset: string, key: string, verb: string, body = {}) {
  const [{ id }] = await service.all(`/v1/anomalies?ruleset=${ruleset}&key=${key}`);
  return service.post(`/v1/anomalies/${id}/${verb}`, body);
}

beforeAll(async () => {
  for (const owner of ["north", "south"]) await service.put(`/v1/owners/${owner}`, {});
  for (const id of ["staff", "pets", "bulk", "renamed"]) await service.put(`/v1/rulesets/${id}`, RULES);
  await service.post("/v1/rulesets/staff/runs?dataset=hr", buildCsv("1,130,north 2,130,south 3,130,north"));
  clock.advance({ days: 1 });
  await triage("staff", "1", "accept", { note: "=A tortoise" });
  await service.post("/v1/rulesets/pets/runs", buildCsv("9,130,north"));
  await triage("staff", "3", "assign", { owner: "south" });
  clock.advance({ days: 1 });
  await service.post("/v1/rulesets/staff/runs?dataset=hr", buildCsv("1,130,north 2,30,south 3,130,north"));
});

const ALL_EVENTS = "opened 1, opened 2, opened 3, accepted 1, opened 9, assigned 3, resolved 2";

test.each([
  ["", ALL_EVENTS],
  ["type=accepted,resolved", "accepted 1, resolved 2"],
  ["actor=system&from=2026-03-03", "opened 9, resolved 2"],
  ["actor=Assay&to=2026-03-02", "opened 1, opened 2, opened 3"],
  ["actor=nobody", ""],
  ["ruleset=pets", "opened 9"],
  ["owner=south", "opened 2, opened 3, assigned 3, resolved 2"],
  ["status=accepted", "opened 1, accepted 1"],
  ["key=3&type=opened", "opened 3"],
  ["resolvedFrom=2026-03-01", "opened 2, resolved 2"],
])("the events that match %j are the same in pages of any size", async (query, expected) => {
  for (const limit of [1, 2, 100]) expect(await listEvents(`${query}&limit=${limit}`)).toBe(expected);
});

test("an event in the feed equals the same event of its anomaly", async () => {
  for (const { id, events } of await Promise.all(
    (await service.all("/v1/anomalies")).map(({ id }) => service.get(`/v1/anomalies/${id}`)),
  )) {
    expect(await service.all(`/v1/events?id=${id}`)).toMatchObject(
      events.map((event) => ({ ...event, anomalyId: id })),
    );
  }
});

test("a key reads only the events and datasets of its rulesets and owners", async () => {
  const [south, pets] = [await createClient({ owners: ["south"] }), await createClient({ rulesets: ["pets"] })];
  expect(await listEvents("", south)).toBe("opened 2, opened 3, assigned 3, resolved 2");
  expect(await listEvents("key=1", south)).toBe("");
  expect(await listEvents("", pets)).toBe("opened 9");
  expect((await pets.request("GET", "/v1/exports/events?ruleset=staff")).status).toBe(403);

  expect(await service.all("/v1/datasets?limit=1")).toMatchObject([
    { name: "default", ruleset: "pets", outstanding: 1 },
    { name: "hr", ruleset: "staff", outstanding: 1, accepted: 1, lastRun: { verdict: "fail", rowCount: 3 } },
  ]);
  expect(await pets.all("/v1/datasets")).toMatchObject([{ ruleset: "pets" }]);
  expect(await south.all("/v1/datasets")).toMatchObject([
    { name: "hr", outstanding: 1, accepted: 0, lastRun: null, lastCheckedAt: "2026-03-04T09:00:00.000Z" },
  ]);
});

test("an export has every match in each format, and continues after an event's id", async () => {
  const download = async (query) => {
    const headers = { authorization: `Bearer ${service.env.ASSAY_ADMIN_KEY}` };
    return Buffer.from(await (await fetch(`${service.url}/v1/exports/events?${query}`, { headers })).arrayBuffer());
  };
  const rows = parse(await download("format=csv"), { columns: true, bom: true });
  expect(rows).toHaveLength(7);
  expect(rows[3]).toMatchObject({ type: "accepted", note: "'=A tortoise", key: "id=1", rule: "old" });
  const lines = String(await download(`format=ndjson&cursor=${rows[4].id}`))
    .trim()
    .split("\n");
  expect(formatEvents(lines.map((line) => JSON.parse(line)))).toBe("assigned 3, resolved 2");
  expect((await readXlsx(await download("format=xlsx"))).sheets[0].rows).toHaveLength(8);
});

test("an unknown cursor gets 400 with its text", async () => {
  const future = Buffer.from('["events",999999,0]').toString("base64url");
  for (const cursor of ["nonsense", future, (await service.get("/v1/anomalies?limit=1")).nextCursor]) {
    for (const path of ["events", "exports/events"]) {
      const { status, body } = await service.request("GET", `/v1/${path}?cursor=${cursor}`);
      expect([status, body.detail]).toEqual([400, expect.stringContaining(`cursor "${cursor}"`)]);
    }
  }
});

test("resumeCursor returns what happened since, also after an empty page and after retention", async () => {
  const { resumeCursor } = await service.get("/v1/events");
  const empty = await service.get(`/v1/events?cursor=${resumeCursor}`);
  expect(empty).toEqual({ items: [], nextCursor: null, resumeCursor });
  clock.advance({ days: 31 });
  await applyRetention(service.context);
  await triage("pets", "9", "comment", { note: "Asked" });
  expect(await listEvents(`cursor=${resumeCursor}`)).toBe("commented 9");
  expect(await listEvents("ruleset=staff")).toBe("opened 1, opened 3, accepted 1, assigned 3");
});

test("a scan of large blocks returns the events of a rare owner in order", async () => {
  const getOffice = (id: number) => (id % 10 === 7 ? "south" : "north");
  const ids = Array.from({ length: 2500 }, (_, id) => id);
  await service.post("/v1/rulesets/bulk/runs", buildCsv(ids.map((id) => `${id},130,${getOffice(id)}`).join(" ")));
  await service.post("/v1/anomalies/acknowledge", { filter: { ruleset: "bulk" } });
  const all = await service.all("/v1/events?ruleset=bulk&limit=1000");
  expect(formatEvents(all.slice(0, 2500))).toBe(ids.map((id) => `opened ${id}`).join(", "));
  expect(new Set(all.slice(2500).map(({ anomalyId }) => anomalyId)).size).toBe(2500);
  for (const owner of ["north", "south"]) {
    const expected = all.filter((event) => event.owner === owner);
    expect(await listEvents(`ruleset=bulk&owner=${owner}&limit=${expected.length / 5 - 7}`)).toBe(
      formatEvents(expected),
    );
  }
});

test("the events of a renamed rule are found under its new id", async () => {
  await service.post("/v1/rulesets/renamed/runs", buildCsv("5,130,north"));
  await triage("renamed", "5", "accept");
  await service.put("/v1/rulesets/renamed", RULES.replace("id: old,", "id: aged, renamed_from: old,"));
  await service.post("/v1/rulesets/renamed/runs", buildCsv("5,130,north"));
  expect(await listEvents("ruleset=renamed")).toBe("opened 5, accepted 5, resolved 5");
  expect(await listEvents("rule=aged")).toBe("accepted 5");
});
