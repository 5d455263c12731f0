import { expect, test } from "vitest";
import { applyFinding } from "../../../src/anomalies/lifecycle.ts";
import { routeAnomaly } from "../../../src/anomalies/routing.ts";

const assignment = { owner: null, awaitedOwner: null };
const acknowledged = {
  ...assignment,
  status: "acknowledged",
  snoozedUntil: null,
  severity: "error",
  assigned: false,
  undo: null,
};
const createGroup = (members: number[]) => ({
  marks: members
    .map((n) => String(n).padStart(4, "0"))
    .sort()
    .slice(0, 100),
  count: members.length,
  severity: "error",
});
const context = { now: new Date(0), registered: new Set(), isReformatted: false };
const evens = Array.from({ length: 150 }, (_, n) => 2 * n);

test.each([
  ["loses a row, so that an unlisted row is listed", evens.slice(1), "acknowledged"],
  ["gains an unlisted row", [...evens, 999], "open"],
  ["loses two rows and gains one", [...evens.slice(2), 7], "open"],
])("a truncated group %s", (_, members, status) => {
  expect(applyFinding(acknowledged, createGroup(evens), createGroup(members), assignment, context).state.status).toBe(
    status,
  );
});

test.each([
  ["north", ["north", "ruleset"], "north"],
  ["north", ["rule", "ruleset"], "ruleset"],
  ["north", ["rule"], "rule"],
  ["north", [], "rule"],
  [null, ["ruleset"], "ruleset"],
])("naming %s with %j registered goes to %s", (named, registered, owner) => {
  expect(routeAnomaly(named, { ruleOwner: "rule", rulesetOwner: "ruleset" }, new Set(registered)).owner).toBe(owner);
});
