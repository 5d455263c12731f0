import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { splitEnvelope } from "../../../src/http/envelope.ts";
import {
  createBytesInput,
  createFileInput,
  createReadSpec,
  getPresences,
  readRows,
  readTable,
  readTableRecords,
  testDirectory,
} from "../../support/sources.ts";

const createJsonInput = (text) => createBytesInput(text, { contentType: "application/json" });
const spec = createReadSpec(["a", "b"]);

describe("JSON", () => {
  test("a number keeps its exact digits", async () => {
    const number = fc.stringMatching(/^-?(0|[1-9]\d{0,22})(\.0{0,8}\d{1,20})?([eE][+-]?\d{1,3})?$/);
    const expectExactDigits = async (digits) => {
      const rows = await readRows(createJsonInput(`{"a": ${digits}, "b": ["x:${digits}",${digits}]}`), spec);
      expect(rows).toEqual([[1, digits, `["x:${digits}",${digits}]`]]);
    };
    const examples = [["-0"], ["1.10"], ["9007199254740993"], ["0.0000001"], ["700000000000000000.01"]];
    await fc.assert(fc.property(number, expectExactDigits), { seed: 1, numRuns: 1000, examples });
  });

  test.each([createBytesInput, createFileInput])(
    "marks numbers and booleans as typed, and distinguishes null from empty",
    async (createInput) => {
      const text = '[{"a":1.50,"b":"1.50"},{"B ":true,"a":""},{"a":null},{"b":[1]}]';
      const records = await readTableRecords(await readTable(createInput(text, { format: "json" }), spec));
      expect(records.map((record) => [record[3], ...record.slice(6)])).toEqual([
        ["10", "1.50", "1.50"],
        ["01", "", "true"],
        ["03", null, null],
        ["32", null, "[1]"],
      ]);
    },
  );

  test.each([
    '{"rows":[{"a":1},{"a":2}]}',
    '{"result":{"page":1,"items":[null,{"B":1}]}}',
    '{"columns":["a","b"],"data":[[1,2]]}',
    '{"0":{"a":1},"1":{"a":2}}',
    '{"features":[{"properties":{"a":1}}]}',
    '[{"a":"ok","data":[{"a":1,"b":2,"c":{"d":3}}]}]',
  ])("records inside a wrapper object are rejected, not read as one empty row: %s", async (text) => {
    const columns = [...spec.columns, { name: "d", aliases: [], path: "c.d" }];
    await expect(readRows(createJsonInput(text), { columns })).rejects.toThrow("many rows inside it");
  });

  test.each(['{"a":{"0":1,"1":null},"b":{"0":3,"1":4}}', '{"a":[1,null],"b":[3,4]}'])(
    "a column-oriented table is rejected: %s",
    (text) => expect(readRows(createJsonInput(text), spec)).rejects.toThrow("many rows inside it"),
  );

  test("a single record is a row, even if its nested items have the same keys", async () => {
    expect(await readRows(createJsonInput('{"a":1,"items":[{"a":2,"b":3}]}'), spec)).toEqual([[1, "1", null]]);
    const nested = { items: { each: "items", columns: spec.columns } };
    expect(await readRows(createJsonInput('{"items":[{"a":2,"b":3}]}'), { ...spec, nested })).toEqual([
      [1, null, null],
    ]);
  });

  test("an invalid NDJSON line is a row error with its line number", async () => {
    const text = '{"a":1}\r\n\n{"a":\n[1]\n{"a":1,"a":2}\n{"b":"}"}';
    expect(await readRows(createBytesInput(text, { fileName: "x.jsonl" }), spec)).toEqual([
      [1, "1", null],
      [3, "This record is not valid JSON."],
      [4, "This record is not a JSON object."],
      [5, "This record has the same key twice."],
      [6, null, "}"],
    ]);
  });

  test.each(['[{"a":1,"a":2}]', '[{"a" :1,"a"\n:2}]', '[{"a":":","\\u0061":2}]'])(
    "a key twice in %j is a read error",
    async (text) => {
      expect(await readRows(createJsonInput(text), spec)).toEqual([[1, "This record has the same key twice."]]);
    },
  );

  test.each([
    ['[\n{"a":1},\n{"a":secret}\n]', 3],
    ['[{"a":1},]', 1],
    ['[{"a":1} {"a":2}]', 1],
    ['[{"a":1},\n{"a":"x', 1],
    ['[{"a":1}]\n[{"a":2}]', 2],
    ['[{"a":1}}', 1],
    ['{"a":01.50}', 1],
    ["{1.50:2}", 1],
    ["a,b", 1],
    ["12", 1],
  ])("refuses %j, naming the line and no value", async (text, line) => {
    const expectedError = {
      code: "unreadable_input",
      details: { line },
      message: expect.not.stringContaining("secret"),
    };
    await expect(readRows(createJsonInput(text), spec)).rejects.toMatchObject(expectedError);
  });

  test("a key is unseen only from 100 records on, and repeated when a record has it in two letter cases", async () => {
    const readPresences = async (count, record) =>
      getPresences(await readTable(createJsonInput(JSON.stringify(Array(count).fill(record))), spec));
    expect(await readPresences(99, { a: 1 })).toEqual(["present", "present"]);
    expect(await readPresences(100, { a: null })).toEqual(["present", "unseen"]);
    expect(await readPresences(1, { a: 1, A: 2 })).toEqual(["repeated", "present"]);
  });

  test("everyColumn includes a key that first occurs in a later record", async () => {
    const rows = await readRows(
      createJsonInput('{"z":1}\n{"a":2,"y":3}'),
      createReadSpec(["a"], { everyColumn: true }),
    );
    expect(rows).toEqual([
      [1, null, "1", null],
      [2, "2", null, "3"],
    ]);
  });

  test("reads an array of arrays whose first element is the header", async () => {
    expect(await readRows(createJsonInput('[["B","x","a"],[1.10,0,"y"],[1],{"a":1}]'), spec)).toEqual([
      [2, "y", "1.10"],
      [3, "This record has 1 cell instead of 3."],
      [4, "This record is not an array, as the first one is."],
    ]);
  });

  test("reads a JSON array that is labelled as NDJSON", async () => {
    expect(await readRows(createBytesInput('[\n{"a":1}\n]', { format: "ndjson" }), spec)).toEqual([[1, "1", null]]);
  });

  test("reads nested fields by path, and a nested array as a table", async () => {
    const text = `[{"buyer":{"Email":"a@x"}},{"items":7},{"items":[{"amount":1.10},{"amount":2}]}]`;
    const nested = { items: { each: "items", ...createReadSpec(["amount"]) } };
    const table = await readTable(
      createJsonInput(text),
      createReadSpec([{ name: "email", path: "buyer.email" }], { nested }),
    );
    expect((await readTableRecords(table)).map((record) => record[1] ?? record[6])).toEqual([
      "a@x",
      'In this record, "items" is not an array of objects.',
      null,
    ]);
    expect((await readTableRecords(table.nested.items)).map((record) => record.slice(4))).toEqual([
      [3, "/items/0", "1.10"],
      [3, "/items/1", "2"],
    ]);
  });
});

describe("the envelope of a run request", () => {
  let fileCount = 0;
  const newPath = () => join(testDirectory, `rows-${fileCount++}`);
  const readText = (input) => Buffer.from(input.bytes ?? readFileSync(input.path)).toString();
  const split = (text, size = 1000, aboveBytes = 1000) => {
    const bytes = Buffer.from(text);
    const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, index) =>
      bytes.subarray(index * size, (index + 1) * size),
    );
    return splitEnvelope(chunks, { aboveBytes, newPath });
  };

  test.each([
    [1, 20, "file"],
    [7, 1000, "bytes"],
    [1000, 1000, "bytes"],
  ])("in chunks of %i bytes, yields its arrays unmodified", async (size, aboveBytes, kind) => {
    const rows = '[{"a":1.10,"rows":["]\\"\\\\"],"é":"😀"}]';
    const { rest, ...inputs } = await split(
      `{"params":{"rows":[1.10,2]},"r\\u006fws": ${rows} ,"tables":{"t":[ ],"u":{"connection":"c"}},"tags":["x"]}`,
      size,
      aboveBytes,
    );
    expect([inputs.rows.kind, readText(inputs.rows), readText(inputs.tables.t)]).toEqual([kind, rows, "[ ]"]);
    expect(rest).toEqual({ params: { rows: ["1.10", 2] }, tables: { u: { connection: "c" } }, tags: ["x"] });
  });

  test.each(["", "[]", '{"rows":[{}]', '{"rows":[{"a":"', '{"rows":[],"rows":[]}', '{"rows":[] "a":1}', "{}{}"])(
    "refuses %j",
    (text) => expect(split(text)).rejects.toMatchObject({ code: "invalid_request" }),
  );
});
