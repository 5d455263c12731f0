import { expect, test } from "vitest";
import { coversLocation, getLocation, mayOverlap } from "../../../src/connectors/location.ts";

const connections = {
  drop: "file:///data",
  hr: "file:///data/hr?writable=true",
  warehouse: "postgres://one@db/main",
  replica: "postgresql://other@db:5432/main",
  archive: "postgres://one@db/archive",
};

function parseLocation(text: string) {
  const [connection, name] = text.split(" ");
  return getLocation({ connection, [["drop", "hr"].includes(connection) ? "path" : "table"]: name }, connections);
}

test.each([
  ["drop hr/people.csv", "drop ./hr//people.csv", true],
  ["drop hr/people.csv", "drop HR/P*.CSV", true],
  ["drop hr/people.csv", "drop hr", true],
  ["drop hr/people.csv", "drop .", true],
  ["drop hr/people.csv", "drop **/*.csv", true],
  ["drop hr/people.csv", "hr people.csv", true],
  ["drop hr/people-*.csv", "drop hr/*-2026.csv", true],
  ["drop hr/people.csv", "drop hr/*.json", false],
  ["drop hr/people.csv", "drop people.csv", false],
  ["drop hr/people.csv", "drop shop/**", false],
  ["warehouse people", 'warehouse PUBLIC."people"', true],
  ["warehouse people", "replica people", true],
  ["warehouse hr.people", "warehouse shop.people", false],
  ["warehouse people", "archive people", false],
])("%s may overlap %s: %s", (left, right, expected) => {
  const [one, other] = [left, right].map(parseLocation);
  expect([mayOverlap(one, other), mayOverlap(other, one)]).toEqual([expected, expected]);
});

test.each([
  ["drop shop", "drop shop/2026/*.csv", true],
  ["drop shop/*.csv", "drop ./shop/a.csv", true],
  ["drop shop/**/*.csv", "drop shop/2026/a.csv", true],
  ["drop shop", "drop shopping/a.csv", false],
  ["drop shop", "drop shop/../hr/a.csv", false],
  ["drop shop/*.csv", "drop shop", false],
  ["drop shop/?.csv", "drop shop/*.csv", false],
  ["drop *.csv", "drop **.csv", false],
  ["warehouse orders", "warehouse Public.Orders", true],
  ["warehouse shop.*", "warehouse shop.orders", true],
  ["warehouse orders", "warehouse hr.orders", false],
  ["warehouse shop", "warehouse shop.orders", false],
])("%s covers %s: %s", (outer, inner, expected) => {
  expect(coversLocation(parseLocation(outer), parseLocation(inner))).toBe(expected);
});
