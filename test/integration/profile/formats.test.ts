import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { codeLists } from "../../../scripts/code-lists.mjs";
import { useService } from "../../support/service.ts";

const service = useService({ env: { ASSAY_EXAMPLES: "true" } });

/** Maps each format to its valid values and its invalid values. */
const samples = {
  email: [
    ["a@example.com", "o'neil+tag@mail.example.co.uk", "zoë@bücher.example"],
    ["a@example", "a b@example.com", "a..b@example.com", "a@-x.com", "a@example.com.", "a@b@example.com"],
  ],
  url: [
    ["https://example.com", "HTTP://localhost:8080/a?b=c#d", "http://[2001:db8::1]/"],
    ["example.com", "https://", "https://a b.com", "https://a..com", "javascript:alert(1)"],
  ],
  uuid: [
    ["123e4567-e89b-12d3-A456-426614174000"],
    ["123e4567e89b12d3a456426614174000", "123e4567-e89b-12d3-a456-42661417400g"],
  ],
  "us-ssn": [
    ["123-45-6789", "665010001", "899 99 9999"],
    ["000-12-3456", "666-12-3456", "900-12-3456", "123-00-4567", "123-45-0000", "123-456789"],
  ],
  "us-zip": [
    ["02134", "02134-1000"],
    ["2134", "02134-10"],
  ],
  "ca-postal-code": [
    ["K1A 0B1", "V6Z1W2"],
    ["D1A 0B1", "W1A 0B1", "K1A 0O1"],
  ],
  "us-state": [
    ["NY", "DC", "PR"],
    ["ON", "ny"],
  ],
  "ca-province": [
    ["ON", "NU"],
    ["NY", "PQ"],
  ],
  country: [
    ["NO", "GB"],
    ["UK", "NOR"],
  ],
  "country-alpha-3": [
    ["NOR", "DEU"],
    ["GER", "NO"],
  ],
  currency: [
    ["EUR", "XCG", "ALL"],
    ["DEM", "CNH", "usd"],
  ],
  luhn: [["79927398713"], ["79927398710", "abc"]],
  "payment-card": [
    ["4111 1111 1111 1111", "378282246310005"],
    ["4111111111111112", "79927398713", "0000000000000000"],
  ],
  iban: [
    ["GB82 WEST 1234 5698 7654 32", "NO9386011117947"],
    ["GB83WEST12345698765432", "GB82"],
  ],
};

test("every format has samples", () => {
  expect(readdirSync("rules/formats").sort()).toEqual(
    Object.keys(samples)
      .map((id) => `${id}.yaml`)
      .sort(),
  );
});

test.each(Object.entries(codeLists))("the code list %s matches its source package", (id, text) => {
  expect(readFileSync(`rules/formats/${id}.yaml`, "utf8")).toBe(text);
});

test.each(Object.entries(samples))(
  "%s distinguishes valid values from invalid ones",
  async (id, [validValues, invalidValues]) => {
    await service.put(`/v1/rulesets/${id}`, `columns: { value: { template: { use: ${id} } } }`);
    const rows = [...validValues, ...invalidValues].map((value) => ({ value }));
    const run = await service.post("/v1/runs", { ruleset: id, rows, dryRun: true, include: "rows" });
    expect(run.rows.map(({ verdict }) => verdict)).toEqual([
      ...validValues.map(() => "pass"),
      ...invalidValues.map(() => "fail"),
    ]);
    const isSensitive = ["us-ssn", "luhn", "payment-card", "iban"].includes(id);
    expect(JSON.stringify(run).includes(invalidValues[0])).toBe(!isSensitive);
  },
);
