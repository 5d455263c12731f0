// Valid plus invalid rows are the input, cell for cell, from every format and to every format.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import * as fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { writeXlsx } from "../../../src/formats/xlsx/write.ts";
import { duckdb, fetchTable, formats, testDirectory } from "../../support/output.ts";
import { useService } from "../../support/service.ts";

const service = useService();
const HEADER = ["note", "id", "qty", "Spare"];
const COLUMNS =
  "{ id: { unique: true }, qty: { type: integer, min: 0 }, note: { length: { max: 3, severity: warning } } }";

const pieces = [
  ..."a ,;|\"'\\\té😀",
  "e\u0301",
  "007",
  "1.10",
  "NULL",
  "\\N",
  "\\.",
  "=1+1",
  "_x0041_",
  "<&>",
  "\u00a0",
];
const LINE_BREAKS = ["\n", "\r\n", "\r"];
const QUANTITIES = ["1", "007", " 12 ", "", "+3", "-1", "1.5", "n/a"];

/** Returns the empty text, each piece alone and each ordered pair of pieces. */
function listPiecePairs(extraFragments: string[]): string[] {
  const choices = ["", ...pieces, ...extraFragments];
  return choices.flatMap((first) => choices.map((second) => first + second));
}

/** Each text is the first cell of one row and the last cell of another. Every hundredth `id` is a duplicate. */
const buildTable = (texts: string[]) =>
  texts.map((text, index) => [
    text,
    `0${index % 100 === 99 ? 0 : index}`,
    QUANTITIES[index % QUANTITIES.length],
    texts.at(-1 - index),
  ]);

const arbitraryText = (extraPieces: string[]) =>
  fc.string({ unit: fc.constantFrom(...pieces, ...extraPieces), maxLength: 4 });
const arbitraryTable = (extraPieces: string[]) =>
  fc.array(
    fc.tuple(
      arbitraryText(extraPieces),
      fc.nat(60).map((id) => `0${id}`),
      fc.constantFrom(...QUANTITIES),
      arbitraryText(extraPieces),
    ),
    { minLength: 1, maxLength: 40, size: "max" },
  );

const isInvalid = ([, id, qty]: string[], rows: string[][]) =>
  ["-1", "1.5", "n/a"].includes(qty) || rows.filter((row) => row[1] === id).length > 1;

const formatDelimited = (rows: string[][], delimiter: string, end: string) =>
  [HEADER, ...rows]
    .map((row) =>
      row.map((cell) => (/[",;\t\r\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join(delimiter),
    )
    .join(end);
const toRecords = (rows: string[][]) =>
  rows.map((row) => Object.fromEntries(row.map((cell, index) => [HEADER[index], cell])));

const inputs = {
  CSV: (rows) => ["csv", `${formatDelimited(rows, ",", "\n")}\n`],
  "CSV with CRLF and no last line end": (rows) => ["csv", formatDelimited(rows, ",", "\r\n")],
  "CSV with a BOM, a title, semicolons and blank lines": (rows) => [
    "csv",
    `\ufeffStock\n${formatDelimited(rows, ";", "\r\n\r\n")}`,
  ],
  "TSV in UTF-16": (rows) => ["tsv", Buffer.from(`\ufeff${formatDelimited(rows, "\t", "\n")}`, "utf16le")],
  JSON: (rows) => ["json", JSON.stringify(toRecords(rows))],
  "a workbook": async (rows) => ["xlsx", await buffer(writeXlsx([{ name: "Rows", columns: HEADER, batches: [rows] }]))],
  async Parquet(rows) {
    const path = join(testDirectory, "input.parquet");
    const values = rows.map((row) => `(${row.map((cell) => `'${cell.replaceAll("'", "''")}'`)})`);
    await duckdb.run(`COPY (FROM (VALUES ${values}) v (${HEADER})) TO '${path}'`);
    return ["parquet", readFileSync(path)];
  },
};

beforeAll(() => service.put("/v1/rulesets/stock", `columns: ${COLUMNS}`));

async function expectRoundTrip(rows: string[][], input: string, outputs: string[]) {
  const [inputFormat, body] = await inputs[input](rows);
  const run = await service.post(`/v1/rulesets/stock/runs?output&track=false&format=${inputFormat}`, body);
  for (const format of outputs) {
    // Padding is indistinguishable from a value's trailing spaces.
    const normalizeCell = (cell: string) => (format === "fixed" ? cell.replace(/ +$/, "") : cell);
    for (const status of ["valid", "invalid"]) {
      const [header, ...actual] = await fetchTable(service, run, `rows=${status}&include=row&exact`, format);
      const expected = rows.flatMap((row, index) =>
        isInvalid(row, rows) === (status === "invalid") ? [[...row.map(normalizeCell), status, String(index + 1)]] : [],
      );
      expect(
        actual.map((row) => row.toSpliced(5, 1)),
        `${status} rows as ${format}`,
      ).toEqual(expected);
      if (actual.length > 0) expect(header).toEqual([...HEADER, "_status", "_reasons", "_row"]);
    }
  }
}

const multilineFormats = formats.filter((format) => format !== "fixed");

test.each(Object.keys(inputs))("%s round-trips through every output format", async (input) => {
  await expectRoundTrip(buildTable(listPiecePairs([])), input, ["fixed"]);
  await expectRoundTrip(buildTable(listPiecePairs(LINE_BREAKS)), input, multilineFormats);
});

test("a random table round-trips from any input format to any output format", async () => {
  const outputs = fc.oneof(
    { weight: 1, arbitrary: fc.tuple(arbitraryTable([]), fc.constant("fixed")) },
    { weight: 4, arbitrary: fc.tuple(arbitraryTable(LINE_BREAKS), fc.constantFrom(...multilineFormats)) },
  );
  const property = fc.property(fc.constantFrom(...Object.keys(inputs)), outputs, (input, [rows, format]) =>
    expectRoundTrip(rows, input, [format]),
  );
  await fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true });
});

test("a large file with quoted line breaks across block boundaries round-trips in order", async () => {
  const notes = await fc.sample(arbitraryText(["\n", "\r\n"]), { seed: 8, numRuns: 1000 });
  const rows = Array.from({ length: 50_000 }, (_, index) => [
    notes[index % 997],
    `0${index}`,
    index % 101 ? "1" : "-1",
    notes[index % 991],
  ]);
  await service.put("/v1/rulesets/large", "columns: { qty: { type: integer, min: 0 } }");
  const run = await service.post("/v1/rulesets/large/runs?output&track=false", formatDelimited(rows, ",", "\n"));
  const expected = JSON.stringify(rows.map((row) => [...row, row[2] === "1" ? "valid" : "invalid"]));
  for (const format of ["csv", "parquet"]) {
    const actual = (await fetchTable(service, run, "exact", format)).slice(1).map((row) => row.slice(0, 5));
    expect(JSON.stringify(actual) === expected, format).toBe(true);
  }
});

test("a fixed-width file round-trips line for line, including text outside its columns", async () => {
  await service.put(
    "/v1/rulesets/cards",
    "input: { format: fixed }\ncolumns: { id: { at: [1, 3] }, qty: { at: [6, 3], type: integer } }\noutputs: { good: { rows: valid, columns: ['*'], format: fixed }, bad: { rows: invalid, columns: ['*'], format: fixed } }",
  );
  const cells = listPiecePairs([]).map((rest, index) => [["  7", "12 ", "x  ", "1.5"][index % 4], rest]);
  const inputLines = cells.map(([qty, rest], index) =>
    `é${String(index % 100).padStart(2)}😀 ${qty}${rest}`.normalize(),
  );
  const run = await service.post("/v1/rulesets/cards/runs?output&track=false", inputLines.join("\n"));
  for (const name of ["good", "bad"]) {
    const expected = inputLines.filter((_, index) => /^[\d ]+$/.test(cells[index][0]) === (name === "good"));
    const actual = await service.get(`/v1/runs/${run.id}/output?name=${name}`);
    expect(
      actual
        .split("\n")
        .slice(0, -1)
        .map((line) => line.replace(/ +$/, "")),
    ).toEqual(expected.map((line) => line.replace(/ +$/, "")));
  }
});
