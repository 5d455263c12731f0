import { brotliCompressSync, deflateSync, gzipSync, zstdCompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { createWorkbook, createZip } from "../../support/sources/workbook.ts";
import { createBytesInput, createFileInput, createReadSpec, readRows } from "../../support/sources.ts";

const spec = createReadSpec(["qty"]);
const CSV = "qty\n4\n";
const read = (bytes, labels = {}) => readRows(createFileInput(bytes, labels), spec);

test.each([
  ["several Zstandard frames", Buffer.concat([zstdCompressSync("qty\n"), zstdCompressSync("4\n")]), {}],
  ["Zstandard by its inner extension", zstdCompressSync('\n{"qty":4}'), { fileName: "a.ndjson.zst" }],
  [
    "a ZIP archive from macOS",
    createZip({ "a/": "", "a/b.csv": CSV, "__MACOSX/a/._b.csv": "x", ".DS_Store": "x" }),
    {},
  ],
  ["a ZIP archive by its member's name", createZip({ "b.ndjson": '\n{"qty":4}' }), { fileName: "a.zip" }],
  ["a workbook in a ZIP archive", createZip({ "b.xlsx": createWorkbook({ S: [["qty"], [4]] }) }), {}],
  ["a Brotli response", brotliCompressSync(CSV), { contentEncoding: "br" }],
  ["a deflate response that is a gzip file", deflateSync(gzipSync(CSV)), { contentEncoding: "deflate" }],
])("reads %s", async (_, bytes, labels) => {
  expect(await read(bytes, labels)).toEqual([[2, "4"]]);
});

const createTarHeader = (): Buffer => {
  const header = Buffer.alloc(1024);
  header.write("a.csv");
  header.write("ustar\x0000", 257);
  return header;
};
const WORD_TYPES = `<Types><Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>`;

test.each([
  ["PDF", "%PDF-1.7\n1 0 obj\n", {}],
  ["JPG", Buffer.from("ffd8ffe000104a464946000101", "hex"), {}],
  ["Word", createZip({ "[Content_Types].xml": WORD_TYPES }), { fileName: "a.docx" }],
  ["bzip2", Buffer.from("425a6839314159265359c1c080e20000", "hex"), { fileName: "a.csv.bz2" }],
  ["XZ", Buffer.from("fd377a585a000004e6d6b446", "hex"), {}],
  ["tar archive", gzipSync(createTarHeader()), { fileName: "a.tar.gz" }],
  ['2 files, including "a.csv", "b.csv"', createZip({ "a.csv": CSV, "b.csv": CSV }), {}],
  ["ZIP archive or .xlsx workbook is damaged", createZip({ "a.csv": CSV }).subarray(0, -5), {}],
  ["Zstandard file is damaged", zstdCompressSync(CSV).subarray(0, -1), {}],
  ["charset", Buffer.from("BMI,qty\n\xe9,1\n", "latin1"), {}],
])("the refusal says %s", async (expected, bytes, labels) => {
  await expect(read(bytes, labels)).rejects.toThrow(expected);
});

test("a ZIP member with a wrong checksum is refused", async () => {
  const bytes = createZip({ "a.csv": CSV });
  bytes[bytes.indexOf("PK\x01\x02") + 16] ^= 1;
  await expect(read(bytes)).rejects.toThrow("damaged");
});

test("a Zstandard bomb is refused", async () => {
  const input = createBytesInput(zstdCompressSync(Buffer.alloc(65 * 2 ** 20, "a")));
  await expect(readRows(input, spec)).rejects.toMatchObject({ code: "too_large" });
});
