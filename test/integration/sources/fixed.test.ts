import { expect, test } from "vitest";
import { useService } from "../../support/service.ts";
import { createBytesInput, createReadSpec, readRows } from "../../support/sources.ts";

test("splits lines by character, keeps padding, and skips blank lines", async () => {
  const spec = createReadSpec(
    [
      { name: "name", at: [1, 4] },
      { name: "age", at: [5, 3] },
    ],
    { format: "fixed" },
  );
  expect(await readRows(createBytesInput("\ufeffBo   41\r\n  \nZoe\u0308😀 7 \rAl\r"), spec)).toEqual([
    [1, "Bo  ", " 41"],
    [3, "Zoë😀", " 7 "],
    [4, "Al", ""],
  ]);
});

const LAYOUT = [
  { name: "town", at: [1, 5] },
  { name: "code", at: [6, 2] },
];
const readLayout = (content, options = {}) =>
  readRows(createBytesInput(content), createReadSpec(LAYOUT, { format: "fixed", ...options }));

test.each([
  ["UTF-8", "\ufeffKölnAB\r\nUlm  CD\r\n\x1a", {}, "Köln"],
  ["Shift_JIS", Buffer.from("\x93\x8c\x8b\x9e AB\nUlm  CD", "latin1"), { charset: "shift_jis" }, "東京 "],
  ["records of one length", "KölnABUlm  CD\x1a\x1a", { recordLength: 7 }, "Köln"],
])("widths count the bytes of %s", async (_, content, options, town) => {
  expect(await readLayout(content, { widths: "bytes", ...options })).toEqual([
    [1, town, "AB"],
    [2, "Ulm  ", "CD"],
  ]);
});

test.each(["", "\n", "\r\n"])("record_length cuts records across chunks, with the line break %j", async (lineBreak) => {
  const rows = await readLayout(`Köln AB${lineBreak}`.repeat(40_000), { recordLength: 7 });
  expect([rows.length, new Set(rows.map(([, town, code]) => town + code))]).toEqual([40_000, new Set(["Köln AB"])]);
});

test.each([
  ["a cut last record", "Ulm  CDBonn", { recordLength: 7 }, "input.record_length is 7"],
  ["a column that splits a character", "Ulm  CD\nNestéAB", { widths: "bytes" }, "inside a character"],
  ["a line that is padded in bytes", "Ulm  CD\nKölnA ", {}, "set input.widths to bytes"],
])("%s is unreadable", async (_, content, options, expected) => {
  expect(await readLayout(content, options)).toEqual([
    [1, "Ulm  ", "CD"],
    [2, expect.stringContaining(expected)],
  ]);
});

test.each(["", "\n"])("records with no line breaks need record_length, before the ending %j", async (ending) => {
  await expect(readLayout(`Ulm  CDBonn EF${ending}`)).rejects.toThrow("input.record_length");
});

const service = useService();

test.each([
  ["integer", { type: "integer" }, [2, 3]],
  ["decimal", { type: "decimal" }, [2, 3]],
  ["text", { type: "text" }, []],
])(
  "a line that ends inside the %s column is unreadable if that holds numbers",
  async (ruleset, column, expectedRows) => {
    const columns = { item: { at: [1, 5] }, stock: { at: [6, 4], ...column } };
    await service.put(`/v1/rulesets/${ruleset}`, { input: { format: "fixed" }, columns });
    const lines = ["Bolt 0340", "Rod  03", "Öse 2040", "Nut", "Pin    "];
    const { anomalies } = await service.post(`/v1/rulesets/${ruleset}/runs?format=fixed&dryRun=true`, lines.join("\n"));
    expect(anomalies.items.map(({ rule, rows, message }) => [rule, rows, message])).toEqual(
      expectedRows.map((row) => ["dataset.shape", [row], expect.stringContaining("inside the number stock")]),
    );
  },
);
