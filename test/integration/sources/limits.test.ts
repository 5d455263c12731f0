import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { AssayError } from "../../../src/lib/errors.ts";
import { buildWorkbookParts, createWorkbook, createZip } from "../../support/sources/workbook.ts";
import { createBytesInput, createFileInput, createReadSpec, readRows, readTable } from "../../support/sources.ts";

const spec = createReadSpec(["a"]);

test.each([
  ["columns", 16_384, (count) => createFileInput(`a${",b".repeat(count - 1)}\n1${",".repeat(count - 1)}\n`)],
  ["characters", 2_000_000, (count) => createFileInput(`a\n1\n${"x".repeat(count)}\n`)],
  ["levels", 64, (count) => createBytesInput(`[${'{"a":'.repeat(count)}1${"}".repeat(count)}]`, { format: "json" })],
  ["levels", 64, (count) => createBytesInput(`${'{"a":'.repeat(count)}1${"}".repeat(count)}`, { format: "ndjson" })],
])("reads up to the limit of %s, and refuses one more", async (unit, limit, createInput) => {
  expect(await readRows(createInput(limit), spec)).not.toHaveLength(0);
  const expectedError = { code: "too_large", message: expect.stringContaining(unit), details: { limit } };
  await expect(readRows(createInput(limit + 1), spec)).rejects.toMatchObject(expectedError);
});

test.each([
  ["csv", 'a\n1\n"'],
  ["json", '[{"a":"'],
  ["ndjson", '{"a":"'],
])("rejects an unterminated %s record at the size limit", async (format, start) => {
  const input = createFileInput(start + "x".repeat(9_000_000), { format });
  await expect(readRows(input, spec)).rejects.toMatchObject({ code: "too_large", details: { limit: 8_000_000 } });
});

test.each([
  ["gzip", (bytes) => gzipSync(bytes)],
  ["a workbook", (bytes) => createZip({ ...buildWorkbookParts({ S: [] }), "xl/sheet0.xml": bytes })],
])("rejects %s with an excessive compression ratio", async (_, compress) => {
  await expect(readRows(createBytesInput(compress(Buffer.alloc(65 * 2 ** 20, "a"))), spec)).rejects.toThrow(
    /^Unpacked/,
  );
});

test("rejects truncated gzip", async () => {
  await expect(readRows(createBytesInput(gzipSync("a\n1\n2\n").subarray(0, -4)), spec)).rejects.toThrow("cut short");
});

const rows = [
  ["a", "b"],
  ["x", 1.5],
  ['<c r="B3" s="1"><v>45356</v></c>', '<c t="s"><v>0</v></c>'],
];
const parts = buildWorkbookParts({ S: rows }, { strings: ["<t>y</t>"] });
const json = '{"a":"x\\"","b":1.10,"items":[{"a":1e3}]}';
const identity = (bytes) => bytes;

test.each([
  ["csv", 'Title\r\n\r\na,b\r\n"x ""y""",1\r\n,\r\né,2\r\n', identity],
  ["csv", gzipSync("a;b\n1;2\n"), identity],
  ["json", `[${json},\n${json}]`, identity],
  ["ndjson", `${json}\n${json}\n`, identity],
  ["fixed", "abc😀 12\r\nxy\n", identity],
  ["xlsx", createWorkbook({ S: rows }, { strings: ["<t>y</t>"] }), identity],
  ["xlsx", parts["xl/sheet0.xml"], (bytes) => createZip({ ...parts, "xl/sheet0.xml": bytes })],
])("corrupted %s is read, or rejected with an AssayError (%#)", async (format, sample, wrap) => {
  const insertion = fc.oneof(
    fc.constantFrom(...'",;\r\n\\{}[]:<>9-e\0').map((text) => Buffer.from(text)),
    fc.uint8Array({ maxLength: 3 }),
  );
  const edits = fc.array(fc.tuple(fc.nat(sample.length), fc.nat(3), insertion), { minLength: 1, maxLength: 3 });
  const nested = format.endsWith("json") ? { items: { each: "items", ...spec } } : undefined;
  const expectReadOrRejected = async (changes, everyColumn) => {
    const bytes = changes.reduce(
      (before, [offset, removedCount, added]) =>
        Buffer.concat([before.subarray(0, offset), added, before.subarray(offset + removedCount)]),
      Buffer.from(sample),
    );
    const requestedSpec = createReadSpec([{ name: "a", at: [2, 4] }], { nested, everyColumn });
    const outcome = await readTable(createBytesInput(wrap(bytes), { format }), requestedSpec).catch((error) => error);
    if (outcome instanceof Error) expect(outcome).toBeInstanceOf(AssayError);
    else expect(outcome.columns[0].name).toBe("a");
  };
  const numRuns = Number(process.env.ASSAY_TEST_RUNS ?? 200);
  await fc.assert(fc.property(edits, fc.boolean(), expectReadOrRejected), { seed: 3, numRuns });
});
