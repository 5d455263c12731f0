import { buffer, text } from "node:stream/consumers";
import { parse } from "csv-parse/sync";
import { readXlsx } from "hucre";
import { expect, test } from "vitest";
import { writeCsv } from "../../../src/formats/csv/write.ts";
import { writeNdjson } from "../../../src/formats/json/write.ts";
import { writeXlsx } from "../../../src/formats/xlsx/write.ts";

const roundTripWorkbook = async (sheets, maxRows?) => (await readXlsx(await buffer(writeXlsx(sheets, maxRows)))).sheets;
const createSheet = (name, ...batches) => ({ name, columns: ["a"], batches });

test("CSV escapes formulas, and leaves numbers and other text unchanged", async () => {
  const formulas = ["=1+1", "+cmd()", "-2+3", "@SUM(A1)", "\tx", "＝1"];
  const plain = ["-12.5", "+44", 'say "hi",\nthen', "007", "é"];
  const rows = [...formulas, ...plain].map((cell) => [cell, 3, null]);
  const read = parse(await buffer(writeCsv({ columns: ["=a", "b", "c"], batches: [rows] })), { bom: true });
  expect(read).toEqual([
    ["'=a", "b", "c"],
    ...formulas.map((cell) => [`'${cell}`, "3", ""]),
    ...plain.map((cell) => [cell, "3", ""]),
  ]);
});

test("NDJSON is a line for each item", async () => {
  expect(await text(writeNdjson([[{ a: "x\ny" }], [], [{ a: null }]]))).toBe('{"a":"x\\ny"}\n{"a":null}\n');
});

test("a workbook round-trips text", async () => {
  const cells = ["=1+1", "700000000000000000123", " 007 ", '<a b="c">&amp;', "a\r\nb", "\u0001", "_x0041_", "😀"];
  const wide = Array.from({ length: 30 }, (_, index) => index);
  const [first, second] = await roundTripWorkbook([
    createSheet(
      "cells",
      cells.map((cell) => [cell]),
    ),
    { name: "wide", columns: wide.map(String), batches: [[wide]] },
  ]);
  expect(first.rows).toEqual([["a"], ...cells.map((cell) => [cell])]);
  expect(second.rows[1]).toEqual(wide);
});

test("a cell is truncated with an ellipsis only past Excel's limit", async () => {
  const [sheet] = await roundTripWorkbook([createSheet("long", [["x".repeat(32_767)], ["x".repeat(32_768)]])]);
  expect(sheet.rows.slice(1)).toEqual([["x".repeat(32_767)], [`${"x".repeat(32_766)}…`]]);
});

test("rows past a sheet's limit continue in the next sheet, under the same header", async () => {
  const sheets = await roundTripWorkbook(
    [createSheet("over", [[1]], [], [[2], [3], [4], [5]]), createSheet("full", [[1], [2]]), createSheet("none")],
    3,
  );
  expect(sheets.map(({ name, rows }) => [name, ...rows.flat()])).toEqual([
    ["over", "a", 1, 2],
    ["over (2)", "a", 3, 4],
    ["over (3)", "a", 5],
    ["full", "a", 1, 2],
    ["none", "a"],
  ]);
});

test("sheet names are made legal and distinct", async () => {
  const names = ["a/b:c", "A_B_C", "History", "", "x".repeat(40), "x".repeat(41), "R&D"];
  expect((await roundTripWorkbook(names.map((name) => createSheet(name)))).map(({ name }) => name)).toEqual([
    "a_b_c",
    "A_B_C (2)",
    "History (2)",
    "Sheet",
    "x".repeat(31),
    `${"x".repeat(27)} (2)`,
    "R&D",
  ]);
});

test("a source error aborts the workbook", async () => {
  async function* batches() {
    yield [["x"]];
    throw new Error("store went away");
  }
  await expect(buffer(writeXlsx([{ name: "s", columns: ["a"], batches: batches() }]))).rejects.toThrow("went away");
});

test("closing the stream stops the source", async () => {
  let closed = false;
  function* batches() {
    try {
      for (let n = 0; ; n += 1) yield [[n]];
    } finally {
      closed = true;
    }
  }
  for await (const _ of writeXlsx([{ name: "s", columns: ["a"], batches: batches() }])) break;
  await expect.poll(() => closed).toBe(true);
});
