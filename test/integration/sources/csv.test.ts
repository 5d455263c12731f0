import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  createBytesInput,
  createFileInput,
  createReadSpec,
  getPresences,
  readRows,
  readTable,
  readTableRecords,
  scanDirectly,
} from "../../support/sources.ts";

const spec = createReadSpec(["part", "qty"]);

describe.each([
  ["in memory", createBytesInput],
  ["on disk", createFileInput],
])("CSV %s", (_, createInput) => {
  const rows = (text, requestedSpec = spec, labels = {}) => readRows(createInput(text, labels), requestedSpec);

  test.each([
    ["commas", "part,qty\nnut,4\n", 2],
    ["semicolons, other case and order", " QTY ;Part\n4;nut", 2],
    ["tabs", "part\tqty\nnut\t4\n", 2],
    ["pipes and an unrequested column", "part|bin, shelf|qty\nnut|a, b|4\n", 2],
    ["a byte order mark and quoted names", '\ufeff"part","qty"\r\n"nut","4"\r\n', 2],
    ["a title that names one column", "Part,\n\npart,qty\nnut,4\n", 4],
    ["titles with a line of values", "Part,Year\nnut,2026\n\npart,qty\nnut,4\n", 5],
    ["a space after each comma", 'qty, note, "part"\n4, "a, b", nut\n', 2],
    ["a separator hint", "sep=;\npart;qty\nnut;4\n", 3],
    ["empty rows", 'part,qty\n\n,\n \u00a0,""\n,,,\nnut,4\n\n', 6],
    ["carriage returns alone", "part,qty\rnut,4\r", 2],
    ["a delimiter that ends every row", "part,qty\nnut,4,\n", 2],
    ["a delimiter that ends only the header", "part,qty,\nnut,4\n", 2],
  ])("reads %s", async (_, text, line) => {
    expect(await rows(text)).toEqual([[line, "nut", "4"]]);
  });

  test("a column name may contain line breaks and invisible characters", async () => {
    const requestedSpec = createReadSpec(["part no", "in stock", "bin"]);
    expect(await rows('"Part\r\nNo",in\u00a0 stock,\u200ebin\nnut,4,A\n', requestedSpec)).toEqual([
      [2, "nut", "4", "A"],
    ]);
  });

  test("rows are not skipped as titles when a header with more columns follows them", async () => {
    const requestedSpec = createReadSpec(["part", "qty", "bin"]);
    await expect(rows("part,qty\nnut,4\nrod,5\npart,qty,bin\npin,6,A\n", requestedSpec)).rejects.toThrow(
      "Lines 1 and 4",
    );
    expect(await rows("part,qty\nany,all\n\npart,qty,bin\npin,6,A\n", requestedSpec)).toEqual([[5, "pin", "6", "A"]]);
  });

  test.each([
    ["between rows", 'part\r\nnut\r\n\r\n""\r\nrod\r\n', ["nut", "", "", "rod"]],
    ["first", "part\n\nnut\n", ["", "nut"]],
    ["last", "part\nnut\n\n", ["nut", ""]],
    ["nowhere", "part\nnut\n", ["nut"]],
    ["alone, which is an empty file", "part\n\n", []],
  ])("in one column, reads a missing value that is %s", async (_, text, expected) => {
    expect((await rows(text, createReadSpec(["part"]))).map(([, cell]) => cell)).toEqual(expected);
  });

  test("in one column, skipBlankLines skips blank lines", async () => {
    expect(await rows("part\n\nnut\n\n", createReadSpec(["part"], { skipBlankLines: true }))).toEqual([[3, "nut"]]);
  });

  test.each([
    ["numbers", "1,-5\n2,-6\npart,qty\n3,1\n", 1],
    ["one row, below a title", "Stock\n\nnut,-5\npart,qty\nrod,1\n", 3],
    ["text only", "nut;few\npart;qty\nrod;many\n", 1],
    ["rows that an empty row separates from it", "nut,5\nbolt,6\n\npart,qty\nrod,1\n", 1],
    ["a row with a value of the wrong type", "A1,lots\npart,qty\nA2,1\n", 1],
    ["a row with an empty cell", "7,,\npart,qty,note\n8,1,new\n", 1],
    ["every row", "nut,5\npart,qty\n", 1],
  ])("rejects data above the header: %s", async (_, text, line) => {
    const message = expect.stringContaining("above the header");
    await expect(rows(text)).rejects.toMatchObject({ code: "unreadable_input", message, details: { line } });
  });

  test.each([
    ["a delimiter", "Stock list, March 2026\npart,qty\nnut,4\n"],
    ["a label and a number", "Year:,2026\npart,qty\nnut,4\n"],
    ["a date", "Printed,2026-03-01\npart,qty\nnut,4\n"],
    ["a number, and an empty row below", "Year,2026\n\npart,qty\nnut,4\n"],
    ["a name for each group of columns", "Item,Stock\npart,qty\nnut,4\n"],
    ["a year alone", "2026\npart,qty\nnut,4\n"],
  ])("skips a title that has %s", async (_, text) => {
    expect((await rows(text)).map((row) => row.slice(1))).toEqual([["nut", "4"]]);
  });

  test("in one column, distinguishes a title from rows above the header", async () => {
    expect(await rows("Stock\npart\nnut\n", createReadSpec(["part"]))).toEqual([[3, "nut"]]);
    await expect(rows("bolt\nnut\npart\nrod\n", createReadSpec(["part"]))).rejects.toThrow("above the header");
    await expect(rows("-5\nqty\n4\n", createReadSpec(["qty"]))).rejects.toThrow("above the header");
  });

  describe("gzip", () => {
    const [first, second] = [gzipSync("part,qty\nnut,4\n"), gzipSync("rod,5\n")];
    const READ_BYTES = 256 * 1024;

    test.each([0, 1, 512, READ_BYTES - first.length, 3 * READ_BYTES])(
      "reads a member after %i zeros",
      async (count) => {
        const padding = Buffer.alloc(count);
        expect((await rows(Buffer.concat([first, padding, second, padding]))).map(([, part]) => part)).toEqual([
          "nut",
          "rod",
        ]);
      },
    );

    test.each([
      ["text", Buffer.from("rod,5\n")],
      ["a truncated member", second.subarray(0, -4)],
    ])("rejects %s after the padding", async (_, tail) => {
      await expect(rows(Buffer.concat([first, Buffer.alloc(8), tail]))).rejects.toThrow("damaged or cut short");
    });
  });

  test("counts records, not lines, under mixed line ends", async () => {
    expect(await rows('part,qty\r\n"a\r\n\r\n""b""",1\n3",\rc,2')).toEqual([
      [2, 'a\r\n\r\n"b"', "1"],
      [3, '3"', ""],
      [4, "c", "2"],
    ]);
  });

  test("a ragged record keeps its line number and raw text, even if the extra cell is empty", async () => {
    const records = await readTableRecords(
      await readTable(createInput('part,qty\nnut,4\n"rod"\r\nbolt, hex,\npin,2'), spec),
    );
    expect(records.map((record) => record.slice(0, 3))).toEqual([
      [2, null, null],
      [3, "This record has 1 cell instead of 2.", '"rod"'],
      [4, "This record has 3 cells instead of 2.", "bolt, hex,"],
      [5, null, null],
    ]);
  });

  test.each([
    ["to the end", 'part,qty\nnut,4\n"rod,5\npin,2\n', 3],
    ["to a later cell's quote", 'part,qty\nnut,4\n"rod,5\n"pin",2\n', 3],
    ["from the header", '"part,qty\nnut,4\n', 1],
  ])("rejects a quote that is unclosed %s", async (_, text, line) => {
    await expect(rows(text)).rejects.toMatchObject({ code: "unreadable_input", details: { line } });
  });

  test("reports absent and repeated columns, and applies aliases and the mapping", async () => {
    const requestedSpec = createReadSpec(["a", "b", "c", { name: "d", aliases: ["Dee"] }, "e"], {
      mapping: { Old: "e" },
    });
    const table = await readTable(createInput("a,b,B,dee,old\n1,2,3,4,5\n"), requestedSpec);
    expect(getPresences(table)).toEqual(["present", "repeated", "absent", "present", "present"]);
    expect((await readTableRecords(table))[0].slice(6)).toEqual(["1", "2", null, "4", "5"]);
  });

  test("detects the delimiter and header when no column is requested", async () => {
    const text = "Stock, by bin\npart;;part\nnut;1,5;x\nrod;2,5;y\n";
    const table = await readTable(createInput(text), createReadSpec([], { everyColumn: true }));
    expect(table.columns.map(({ name }) => name)).toEqual(["part", "column 2", "part (3)"]);
  });

  test("with every column, keeps the second copy of a repeated one", async () => {
    expect(await rows("part,qty,qty\nnut,4,5\n", { ...spec, everyColumn: true })).toEqual([[2, "nut", "4", "5"]]);
  });

  test("reads columns by position when there is no header", async () => {
    expect(await rows("\ufeffnut;4,5\n", { ...spec, header: false })).toEqual([[1, "nut", "4,5"]]);
  });

  test("an empty file has no rows and lacks no column", async () => {
    const table = await readTable(createInput(""), spec);
    expect([getPresences(table), await readTableRecords(table)]).toEqual([["present", "present"], []]);
  });

  test.each([
    ["UTF-16LE", Buffer.from("\ufeffpart,qty\nécrou,€4", "utf16le"), {}],
    ["UTF-16BE", Buffer.from("\ufeffpart,qty\nécrou,€4", "utf16le").swap16(), {}],
    ["a declared charset", Buffer.from("part,qty\n\xe9crou,\x804", "latin1"), { charset: "windows-1252" }],
    [
      "a content type's",
      Buffer.from("part,qty\n\xe9crou,\xa44", "latin1"),
      { contentType: "text/csv; charset=iso-8859-15" },
    ],
    ["gzip", gzipSync("part\tqty\nécrou\t€4"), { fileName: "stock.TSV.gz" }],
  ])("decodes %s", async (_, bytes, labels) => {
    expect(await rows(bytes, spec, labels)).toEqual([[2, "écrou", "€4"]]);
  });

  test.each([
    ["UTF-16 without a byte order mark", Buffer.from("part,qty\nnut,4", "utf16le"), 1],
    ["UTF-16 without a mark", Buffer.from("part,qty\nnut,4", "utf16le"), 1],
  ])("asks for the charset of %s", async (_, bytes, line) => {
    await expect(rows(bytes)).rejects.toMatchObject({
      message: expect.stringContaining('"charset"'),
      details: { line },
    });
  });
});

describe("the direct scan", () => {
  const manyRows = "nut,4,x\n".repeat(300_000);
  const getPartKind = async (text) => (await readTable(createFileInput(text), spec)).parts[0].kind;

  test("is used for a well-formed file with titles, quotes and trailing blank lines", async () => {
    expect(await getPartKind(`Stock\n\npart,qty,note\n${manyRows}"a\nb",5,"say ""hi"" now"\n\n\n`)).toBe("csv");
  });

  test("rejects invalid UTF-8 in a column that no rule reads", async () => {
    await expect(getPartKind(Buffer.from(`part,qty,note\n${manyRows}rod,5,\xe9\n`, "latin1"))).rejects.toMatchObject({
      details: { line: 300_002 },
    });
  });

  test("returns the same records as the JavaScript parser whenever DuckDB accepts the file", async () => {
    const pieces = ["a", "é", "1", " ", '"', '""', ",", "\n", "\r\n", "\r", "\t", "\u00a0", "\ufeff", "#", "\\"];
    const noise = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(""));
    const quoted = noise.map((text) => `"${text.replaceAll('"', '""')}"`);
    const cell = fc.oneof(
      { weight: 12, arbitrary: fc.constantFrom("x", "y z", "", '"q"') },
      { weight: 3, arbitrary: quoted },
      noise,
      fc
        .tuple(fc.constantFrom("", " ", "x"), quoted, fc.constantFrom("", " ", "x", ' "y"', 'x"y"'))
        .map((parts) => parts.join("")),
    );
    const file = fc.integer({ min: 1, max: 3 }).chain((width) => {
      const row = fc.array(cell, { minLength: width, maxLength: width }).map((cells) => cells.join(","));
      return fc.record({
        names: fc.constant(["p", "q", "r"].slice(0, width)),
        mark: fc.constantFrom("", "", "\ufeff"),
        titles: fc.oneof(fc.constant([]), fc.array(cell, { maxLength: 2 })),
        header: fc.constantFrom(true, true, false),
        rows: fc.array(
          fc.oneof(
            { weight: 12, arbitrary: row },
            row.map((text) => `${text},`),
            noise,
          ),
          { minLength: 1, maxLength: 3 },
        ),
        end: fc.constantFrom("\n", "\r\n"),
        last: fc.constantFrom("", "\n", "\r\n", "\n\n", "\r\n\r\n"),
      });
    });
    let comparedCount = 0;
    const expectSameRecords = async ({ names, mark, titles, header, rows, end, last }) => {
      const text = mark + [...(header ? [...titles, names.join(",")] : []), ...rows].join(end) + last;
      const requestedSpec = createReadSpec(names, { header, delimiter: "," });
      const part = (await readTable(createFileInput(text), requestedSpec).catch(() => undefined))?.parts[0];
      const direct = part?.kind === "csv" && (await scanDirectly(part).catch(() => undefined));
      if (!direct) return;
      comparedCount += 1;
      expect(direct, JSON.stringify(text)).toEqual(
        await readTableRecords(await readTable(createBytesInput(text), requestedSpec)),
      );
    };
    const numRuns = Number(process.env.ASSAY_TEST_RUNS ?? 1000);
    await fc.assert(fc.property(file, expectSameRecords), { seed: 7, numRuns });
    expect(comparedCount).toBeGreaterThan(numRuns / 10);
  });
});
