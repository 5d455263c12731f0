import { describe, expect, test } from "vitest";
import { buildWorkbookParts, createWorkbook, createZip, STYLE } from "../../support/sources/workbook.ts";
import {
  createBytesInput,
  createReadSpec,
  readRows,
  readTable,
  readTableRecords,
  readTableRows,
} from "../../support/sources.ts";

const spec = createReadSpec(["part", "qty"]);
const formatStyledCell = (style, value) => `<c s="${STYLE[style]}"><v>${value}</v></c>`;
const strings = ['<r><t>東</t></r><r><t xml:space="preserve">京 _x000D_</t></r><rPh><t>トウキョウ</t></rPh>'];

test.each([
  ["a number without floating-point error", "<c><v>1.1000000000000001</v></c>", "1.1", "1"],
  ["a small number without an exponent", "<c><v>1.5E-7</v></c>", "0.00000015", "1"],
  ["every digit of a long integer", "<c><v>89440000000000000011</v></c>", "89440000000000000011", "1"],
  ["a number whose format contains literal text", formatStyledCell("money", 45356), "45356", "1"],
  ["a date", formatStyledCell("date", 45356), "2024-03-05", "1"],
  ["a date before Excel's fictitious 1900-02-29", formatStyledCell("date", 59), "1900-02-28", "1"],
  ["a date with a time", formatStyledCell("customDate", 45356.604166666664), "2024-03-05 14:30:00", "1"],
  ["a time", formatStyledCell("time", 0.5000057870370371), "12:00:00.500", "1"],
  ["a duration", formatStyledCell("elapsed", 1.25), "30:00:00", "1"],
  ["a date written as ISO 8601", '<c t="d"><v>2024-03-05T00:00:00Z</v></c>', "2024-03-05", "1"],
  ["a boolean", '<c t="b"><v>0</v></c>', "false", "1"],
  ["a formula's number", "<c><f>1+1</f><v>2</v></c>", "2", "1"],
  ["a formula's text", '<c t="str"><f>A1</f><v>007</v></c>', "007", null],
  ["an error", '<c t="e"><f>1/0</f><v>#DIV/0!</v></c>', "#DIV/0!", null],
  ["rich text without its phonetic guide", '<c t="s"><v>0</v></c>', "東京 \r", null],
])("reads %s", async (_, cell, text, typed) => {
  const table = await readTable(
    createBytesInput(createWorkbook({ S: [["a"], [cell]] }, { strings })),
    createReadSpec(["a"]),
  );
  expect(await readTableRecords(table)).toEqual([[2, null, null, typed, null, null, text]]);
});

test("uses the 1904 epoch when the workbook sets date1904", async () => {
  const bytes = createWorkbook({ S: [["a"], [formatStyledCell("date", 43894)]] }, { date1904: true });
  expect(await readRows(createBytesInput(bytes), createReadSpec(["a"]))).toEqual([[2, "2024-03-05"]]);
});

test("a second table with more of the columns does not hide the first", async () => {
  const rows = [["part", "qty"], ["nut", 4], ["rod", 5], [], ["part", "qty", "bin"], ["pin", 6, "A"]];
  const result = readRows(createBytesInput(createWorkbook({ S: rows })), createReadSpec(["part", "qty", "bin"]));
  await expect(result).rejects.toThrow("Lines 1 and 5");
});

test("skips titles and empty rows, and reports a formula without a result as a row error", async () => {
  const rows = [
    ["Stock"],
    [],
    ["QTY", "Part"],
    [4, "nut"],
    [" "],
    ['<c r="B6"><v>7</v></c>'],
    ["<c><f>1+1</f><v/></c>"],
  ];
  expect(await readRows(createBytesInput(createWorkbook({ S: rows })), spec)).toEqual([
    [4, "nut", "4"],
    [6, "7", ""],
    [7, expect.stringContaining("without its result")],
  ]);
});

test("reads the first visible sheet that has the columns, or the named sheet", async () => {
  const createSheet = (part) => [
    ["part", "qty"],
    [part, 1],
  ];
  const sheets = { Cover: [["Stock"]], Old: createSheet("old"), March: createSheet("nut"), April: createSheet("rod") };
  const input = createBytesInput(createWorkbook(sheets, { hidden: ["Old"] }));
  expect(await readRows(input, spec)).toEqual([[2, "nut", "1"]]);
  expect(await readRows(input, { ...spec, sheet: "april" })).toEqual([[2, "rod", "1"]]);
  await expect(readRows(input, { ...spec, sheet: "Marhc" })).rejects.toThrow('Did you mean "March"?');
});

test.each(['fullCalcOnLoad="1"', 'fullCalcOnLoad="true"', 'calcCompleted="0"'])(
  "under %s, a formula has no saved result",
  async (calcPr) => {
    const rows = [
      ["part", "qty"],
      ["nut", "<c><f>B1-C1</f><v>0</v></c>"],
      ["rod", '<c><f t="array" ref="B3:B4">C3:C4</f><v>0</v></c>'],
      ["pin", 0],
      ["bolt", 0, "<c><f>1+1</f><v>0</v></c>"],
    ];
    const rowError = expect.stringContaining("without its result");
    expect(await readRows(createBytesInput(createWorkbook({ S: rows }, { calcPr })), spec)).toEqual([
      [2, rowError],
      [3, rowError],
      [4, rowError],
      [5, "bolt", "0"],
    ]);
  },
);

test.each([
  ["0.14999999999986358", STYLE.money, "0.15"],
  ["0.14999999999986358", 0, "0.15"],
  ["-5.5511151231257827E-17", STYLE.money, "0"],
  ["5.5511151231257827E-17", 0, "0.0000000000000000555111512312578"],
  ["0.33333333333333331", STYLE.money, "0.333333333333333"],
  ["0.15000001", STYLE.money, "0.15000001"],
])("the saved result %s in style %i is %s", async (value, style, expected) => {
  const rows = [
    ["part", "qty"],
    ["nut", `<c s="${style}"><f>C2-D2</f><v>${value}</v></c>`],
  ];
  const input = createBytesInput(createWorkbook({ S: rows }, { calcPr: 'fullCalcOnLoad="1"' }));
  expect(await readRows(input, spec)).toEqual([[2, "nut", expected]]);
});

test("rejects data above the header, and skips a title that an empty row separates from it", async () => {
  const table = [
    ["part", "qty"],
    ["rod", 1],
  ];
  await expect(readRows(createBytesInput(createWorkbook({ S: [[], ["nut", -5], ...table] })), spec)).rejects.toThrow(
    /Line 2 .* header on line 3/,
  );
  expect(await readRows(createBytesInput(createWorkbook({ S: [["Year", 2026], [], ...table] })), spec)).toEqual([
    [4, "rod", "1"],
  ]);
});

describe("sheets with the same header", () => {
  const sheets = {
    Notes: [["Stock by month"], ["Ask the warehouse"]],
    Jan: [
      ["part", "qty"],
      ["nut", 1],
    ],
    Feb: [["Title"], ["QTY", "part", "note"], [2, "rod", "new"]],
    Mar: [
      ["part", "qty"],
      ["pin", 3],
    ],
    Apr: [["part", "qty"]],
    Prices: [
      ["part", "price"],
      ["nut", 9],
    ],
  };
  const input = createBytesInput(createWorkbook(sheets, { hidden: ["Mar"] }));

  test("are reported when they have rows, unless a sheet is named", async () => {
    expect((await readTable(input, spec)).omittedSheets).toEqual([{ read: "Jan", omitted: ["Feb", "Mar"] }]);
    expect((await readTable(input, { ...spec, sheet: "Jan" })).omittedSheets).toBeUndefined();
  });

  test("are all read with *", async () => {
    const table = await readTable(input, { ...spec, sheet: "*", everyColumn: true });
    expect(table.parts.map(({ file }) => file)).toEqual(["Jan", "Feb", "Mar", "Apr"]);
    expect(await readTableRows(table)).toEqual([
      [2, "nut", "1", null],
      [3, "rod", "2", "new"],
      [2, "pin", "3", null],
    ]);
  });

  test("are preferred to a cover when no column is requested", async () => {
    expect((await readTable(input, createReadSpec([], { everyColumn: true }))).header).toEqual(["part", "qty"]);
  });
});

const parts = buildWorkbookParts({
  S: [
    ["part", "qty"],
    ["nut", 4],
  ],
});
test.each([
  ["a truncated file", createZip(parts).subarray(0, 400), /damaged/],
  ["a truncated sheet", createZip({ ...parts, "xl/sheet0.xml": parts["xl/sheet0.xml"].slice(0, -30) }), /damaged/],
  ["another zip file", createZip({ "a.csv": "part,qty" }), /not an \.xlsx/],
  ["an .xls or encrypted workbook", Buffer.from("d0cf11e0a1b11ae1", "hex"), /password or is an old \.xls/],
])("refuses %s", async (_, bytes, cause) => {
  const expectedError = { code: "unreadable_input", message: expect.stringMatching(cause) };
  await expect(readRows(createBytesInput(bytes, { format: "xlsx" }), spec)).rejects.toMatchObject(expectedError);
});

test("an .xls workbook is identified by its content", async () => {
  const old = createBytesInput(Buffer.from("d0cf11e0a1b11ae1", "hex"), { fileName: "stock.xls" });
  await expect(readRows(old, spec)).rejects.toThrow("an old .xls");
});
