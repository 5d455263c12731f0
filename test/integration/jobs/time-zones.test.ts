import { hash } from "node:crypto";
import { expect, test } from "vitest";
import { getTimeZoneError } from "../../../src/lib/time-zones.ts";
import { addVersion, setActiveVersion } from "../../../src/store/documents.ts";
import { useService } from "../../support/service.ts";

const service = useService();
const getRuleset = (timezone) => `input: { timezone: ${timezone} }\ncolumns: { at: { type: timestamp } }`;

test.each([
  ["BST", "Europe/London"],
  ["ist", "Asia/Kolkata"],
  ["EST", "America/New_York"],
  ["PDT", "America/Los_Angeles"],
  ["VST", "abbreviation"],
  ["Mars/Base", "There is no time zone"],
])("%s is rejected with %s", (name, expected) => {
  expect(getTimeZoneError(name)).toContain(expected);
});

test.each(["UTC", "GMT", "CET", "Egypt", "europe/london", "EST5EDT", "Etc/GMT+5"])("%s is accepted", (name) => {
  expect(getTimeZoneError(name)).toBeUndefined();
});

test.each([
  ["a schedule", "/v1/schedules/nightly", { ruleset: "events", cron: "0 2 * * *", timezone: "BST" }],
  ["an owner", "/v1/owners/london", { name: "London", timezone: "BST" }],
  ["a ruleset's input", "/v1/rulesets/events", getRuleset("BST")],
  [
    "another table's input",
    "/v1/rulesets/events",
    "tables: { days: { input: { timezone: BST } } }\ncolumns: { at: {} }",
  ],
])("%s cannot have an abbreviation", async (_, path, body) => {
  await expect(service.put(path, body)).rejects.toThrow("Europe/London");
});

test("a stored ruleset with an abbreviation still runs, and can be included", async () => {
  const { store } = service.context;
  const [name, content] = [{ kind: "ruleset", id: "stored" }, Buffer.from(getRuleset("BST"))];
  const createdAt = new Date();
  const version = await addVersion(store, {
    ...name,
    content,
    sha256: hash("sha256", content),
    facts: {},
    createdAt,
    createdBy: "test",
  });
  await setActiveVersion(store, name, version, { at: createdAt.toISOString(), by: "test" });
  const run = await service.post("/v1/rulesets/stored/runs?asOf=2026-06-01T20:00:00Z", "at\n2026-06-01 09:00\n");
  expect(run).toMatchObject({ verdict: "pass", params: { today: "2026-06-02" } });
  await expect(service.put("/v1/rulesets/including", "include: [stored]")).resolves.toMatchObject({ version: 1 });
});
