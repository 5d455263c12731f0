import { describe, expect, test } from "vitest";
import { formatCsv, useEngine } from "../../support/engine.ts";

const { check } = useEngine();

/** Returns the messages for the cells that do not equal their expected value. An empty one expects a type error. */
async function findMismatches(input, column, cases, expectedType = column.type) {
  const ruleset = {
    input,
    columns: { cell: column, expected: { type: expectedType } },
    rules: [
      { id: "equal", assert: "cell = expected" },
      { id: "invalid", assert: "expected IS NOT NULL OR cell IS NULL" },
    ],
  };
  const { findings } = await check(ruleset, formatCsv([["cell", "expected"], ...cases]));
  const invalidCount = findings.filter(({ rule }) => rule === "cell.type").length;
  expect(invalidCount).toBe(cases.filter(([, expected]) => expected === "").length);
  return findings.filter(({ rule }) => rule !== "cell.type").map(({ message }) => message);
}

const getTypeMessage = async (input, type, cell) =>
  (await check({ input, columns: { cell: { type } } }, formatCsv([["cell"], [cell]]))).findings[0].message;

describe("numbers", () => {
  test("accounting reads parentheses, trailing and typographic signs, and currencies", async () => {
    const negative = ["(1,250.50)", "1,250.50-", "−1,250.50", "-$1,250.50", "$-1250.5", "($1,250.50)", " $ (1,250.50)"];
    const cases = [
      ...[...negative, "1,250.50 €-", "(1250.50 EUR)", "1250.5- €"].map((cell) => [cell, "-1250.5"]),
      ...["7", "7+", "+7", "£7.00", "7 €", "CHF 7", "R$ 7", "7 kr"].map((cell) => [cell, "7"]),
      [" $ -   ", "0"],
      ...["7-00", "(-7)", "-7-", "(7", "7 CR", "7 KGS", "$", "()", "1$2", "-7+"].map((cell) => [cell, ""]),
    ];
    expect(await findMismatches({ accounting: true, thousands: "," }, { type: "decimal" }, cases)).toEqual([]);
  });

  test("overpunch reads the sign in the last digit", async () => {
    const cases = Object.entries({
      "012J": "-121",
      "012A": "121",
      "12{": "120",
      "12}": "-120",
      "12y": "-129",
      "012": "12",
    });
    const invalid = ["1J2", "12S", "-12J"].map((cell) => [cell, ""]);
    expect(await findMismatches({ overpunch: true }, { type: "integer" }, [...cases, ...invalid])).toEqual([]);
  });

  test.each(["'", "’"])("the thousands separator %s matches every apostrophe", async (thousands) => {
    const cases = [
      ["1'200.5", "1200.5"],
      ["1’200’000", "1200000"],
      ["1’20", ""],
    ];
    expect(await findMismatches({ thousands }, { type: "decimal" }, cases)).toEqual([]);
  });

  test.each([
    ["(250.00)", "input.accounting"],
    ["12.50-", "input.accounting"],
    ["−5", "input.accounting"],
    ["7 €", "input.accounting"],
    ["012J", "input.overpunch"],
    ["１２", "plain 0 to 9"],
    ["1’200", "input.thousands"],
  ])("the message for %s names %s", async (cell, setting) => {
    expect(await getTypeMessage({}, "decimal", cell)).toContain(setting);
  });
});

describe("a record with the wrong number of cells", () => {
  const data = "id,qty\nA,1\nB,2,3\n";

  test.each([false, true])("shows its key, which is no part of its mark (isolated: %s)", async (isolated) => {
    const [finding] = (await check({ key: "id" }, data, { isolated })).findings;
    const [masked] = (await check({ key: "id", columns: { qty: { sensitive: true } } }, data, { isolated })).findings;
    expect([finding.rule, finding.key, masked.key]).toEqual(["dataset.shape", { id: "B" }, { id: null }]);
    expect(finding.marks).toEqual(masked.marks);
  });
});

test("an unclosed quote in another table names that table", async () => {
  const ruleset = { tables: { sites: {} }, rules: [{ id: "known", matches: { table: "sites", on: "site" } }] };
  const tables = { sites: 'site,town\nN,Ulm\nS,"Bonn\n' };
  await expect(check(ruleset, "site\nN\n", { tables, isolated: true })).rejects.toThrow(
    "In the table sites: A quote opens on line 3",
  );
});

describe("local times", () => {
  test.each([
    ["Europe/Berlin", "2024-03-31 02:30:00", "2024-03-31 03:00", "2024-03-31T01:00:00Z"],
    ["Europe/Berlin", "31 March 2024 2:00 am", "2024-03-31 02:30+01:00", "2024-03-31T01:30:00Z"],
    ["America/Sao_Paulo", "2018-11-04 00:30", "2018-11-04", "2018-11-04T03:00:00Z"],
    ["Pacific/Apia", "2011-12-30 15:00", "2011-12-31 00:00", "2011-12-30T10:00:00Z"],
  ])("%s skipped %s", async (timezone, skipped, valid, instant) => {
    expect(
      await findMismatches({ timezone }, { type: "timestamp" }, [
        [skipped, ""],
        [valid, instant],
      ]),
    ).toEqual([]);
  });

  test("a format does not accept a skipped time", async () => {
    const cases = [
      ["10/03/2024 02:15", ""],
      ["11/03/2024 02:15", "2024-03-11T06:15:00Z"],
    ];
    const column = { type: "timestamp", format: "%d/%m/%Y %H:%M" };
    expect(await findMismatches({ timezone: "America/New_York" }, column, cases)).toEqual([]);
  });

  test("the message for a skipped time names the zone and the setting", async () => {
    const message = await getTypeMessage({ timezone: "Europe/Berlin" }, "timestamp", "2024-03-31 02:30");
    expect(message).toMatch(/Europe\/Berlin may have skipped.*input\.timezone/);
  });

  test.each([
    ["+05:30", "2024-03-30T21:00:00Z"],
    ["-03", "2024-03-31T05:30:00Z"],
  ])("the time zone can be the fixed offset %s", async (timezone, instant) => {
    expect(await findMismatches({ timezone }, { type: "timestamp" }, [["2024-03-31 02:30", instant]])).toEqual([]);
  });
});
