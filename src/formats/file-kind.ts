// Names the kind of a file that is not in the format that it was read as.
import { fileTypeFromBuffer, fileTypeFromFile } from "file-type";
import { AssayError } from "../lib/errors.ts";
import type { Content, Format } from "../model/table.ts";
import { readContentChunks } from "./content.ts";

/** Text can start like a binary format, as `BMI,age` does like a bitmap. These kinds can be all text themselves. */
const TEXT_KINDS = ["pdf", "rtf", "xml", "ps", "eps", "ics", "vcf"];
const FORMAT_BY_KIND: Record<string, Format> = {
  xlsx: "xlsx",
  xlsm: "xlsx",
  xltx: "xlsx",
  xltm: "xlsx",
  parquet: "parquet",
};

const EXPORT_ADVICE = "Export its table as CSV or .xlsx.";
const EXTRACT_ADVICE = "Extract it, or compress the data file with gzip, Zstandard or ZIP.";
const DESCRIPTIONS: Record<string, [description: string, advice: string]> = {
  xlsx: ["an Excel workbook (.xlsx)", 'Set "format" to xlsx.'],
  xlsm: ["an Excel workbook (.xlsm)", 'Set "format" to xlsx.'],
  parquet: ["a Parquet file", 'Set "format" to parquet.'],
  cfb: ["an Office file that has a password or is an old .xls or .doc", "Save it as plain .xlsx."],
  pdf: ["a PDF document", EXPORT_ADVICE],
  docx: ["a Word document (.docx)", EXPORT_ADVICE],
  pptx: ["a PowerPoint presentation (.pptx)", EXPORT_ADVICE],
  ods: ["an OpenDocument spreadsheet (.ods)", EXPORT_ADVICE],
  bz2: ["a bzip2 file (.bz2)", EXTRACT_ADVICE],
  xz: ["an XZ file (.xz)", EXTRACT_ADVICE],
  lz4: ["an LZ4 file (.lz4)", EXTRACT_ADVICE],
  tar: ["a tar archive (.tar or .tar.gz)", EXTRACT_ADVICE],
  "7z": ["a 7-Zip archive (.7z)", EXTRACT_ADVICE],
  rar: ["a RAR archive (.rar)", EXTRACT_ADVICE],
};

const isControlByte = (byte: number): boolean => byte < 0x09 || (byte > 0x0d && byte < 0x1a);

async function isBinary(content: Content): Promise<boolean> {
  for await (const chunk of readContentChunks(content)) return chunk.some(isControlByte);
  return false;
}

/** Throws if `content` is of a recognizable kind other than `format`. */
export async function rejectOtherKind(content: Content, format: Format): Promise<void> {
  const kind = await (content.kind === "bytes" ? fileTypeFromBuffer(content.bytes) : fileTypeFromFile(content.path));
  // A ZIP file that was not extracted is a workbook or a document that the library does not know.
  if (!kind || FORMAT_BY_KIND[kind.ext] === format || (kind.ext === "zip" && format === "xlsx")) return;
  if (!TEXT_KINDS.includes(kind.ext) && !(await isBinary(content))) return;
  const noun = kind.mime.startsWith("image/") ? "an image" : "a file";
  const [description, advice] = DESCRIPTIONS[kind.ext] ?? [
    `${noun} of the type ${kind.ext.toUpperCase()} (${kind.mime})`,
    "Send CSV, JSON, Parquet or .xlsx.",
  ];
  throw new AssayError("unreadable_input", `The input is ${description}, which cannot be read as ${format}. ${advice}`);
}
