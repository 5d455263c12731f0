// Detects input that DuckDB's strict scan would accept, but parse or number differently from csv/records.ts.
// Input that the scan rejects needs no test here, and a false positive only costs time.
import { isUtf8 } from "node:buffer";
import { open } from "node:fs/promises";
import { END_OF_FILE_MARK } from "../text.ts";
import type { CsvLayout } from "./layout.ts";

const BLOCK_BYTES = 1024 * 1024;
const [LF, CR, SPACE, QUOTE] = [0x0a, 0x0d, 0x20, 0x22];

/** DuckDB drops blank lines, which shifts line numbers, and keeps rows of only separators. */
function hasEmptyRow(lines: Buffer, from: number, isFiller: Uint8Array): boolean {
  for (let index = from; index < lines.length; index += 1) {
    while (isFiller[lines[index] ?? LF]) index += 1;
    if ((lines[index] ?? LF) === LF) return true;
    index = lines.indexOf(LF, index);
    if (index === -1) break;
  }
  return false;
}

function hasLoneCarriageReturn(lines: Buffer): boolean {
  for (let index = lines.indexOf(CR); index !== -1; index = lines.indexOf(CR, index + 2))
    if (lines[index + 1] !== LF) return true;
  return false;
}

/** DuckDB drops one space before an opening quote and any after a closing one. */
function hasSpacedQuote(lines: Buffer, delimiter: number): boolean {
  if (!lines.includes(QUOTE)) return false;
  const isEdge = (byte = LF) => byte === delimiter || byte === LF || byte === CR;
  for (let index = lines.indexOf(' "'); index !== -1; index = lines.indexOf(' "', index + 1)) {
    if (isEdge(lines[index - 1])) return true;
  }
  // Backwards, the search stops at spaces, which are rarer than quotes in a file that quotes every cell.
  for (
    let index = lines.lastIndexOf('" ');
    index !== -1;
    index = index === 0 ? -1 : lines.lastIndexOf('" ', index - 1)
  ) {
    let next = index + 1;
    while (lines[next] === SPACE) next += 1;
    if (isEdge(lines[next]) || lines[next] === QUOTE) return true;
  }
  return false;
}

/** When it skips the lines above the rows, DuckDB silently miscounts mixed line endings and unbalanced quotes. */
function isHardToSkip(lines: Buffer, delimiter: number, followsBom: boolean): boolean {
  const text = lines.toString("latin1");
  const edge = `[\\r\\n\\x${delimiter.toString(16).padStart(2, "0")}]`;
  // After a byte order mark, DuckDB parses the first cell as unquoted.
  if (followsBom && new RegExp(`^"(?:[^"]|"")*?${edge}`).test(text)) return true;
  const quotedCell = new RegExp(`(?<=^|${edge})"[^"]*(?:""[^"]*)*"(?=$|${edge})`, "g");
  return (text.includes("\r") && /(^|[^\r])\n/.test(text)) || text.replace(quotedCell, "").includes('"');
}

/** `bomBytes` is the length of the file's byte order mark. */
export async function isCleanCsv(
  path: string,
  bomBytes: number,
  { delimiter, skipBytes, isBlankLineRow }: CsvLayout,
  signal: AbortSignal,
): Promise<boolean> {
  if (!/^[\t!#-~]$/.test(delimiter) || skipBytes >= BLOCK_BYTES) return false;
  const delimiterByte = delimiter.charCodeAt(0);
  const isFiller = new Uint8Array(256);
  for (const byte of Buffer.from(`${delimiter} \t\u00a0"\r`)) isFiller[byte] = 1;
  const file = await open(path);
  let spareBuffer = Buffer.allocUnsafe(BLOCK_BYTES);
  let next = file.read(Buffer.allocUnsafe(BLOCK_BYTES), 0, BLOCK_BYTES, bomBytes);
  try {
    for (let position = bomBytes; ;) {
      signal.throwIfAborted();
      const { buffer: block, bytesRead } = await next;
      const isLast = bytesRead < BLOCK_BYTES;
      let end = isLast ? bytesRead : block.lastIndexOf(LF) + 1;
      if (end === 0) return isLast;
      // The next block is read while this one is scanned.
      next = file.read(spareBuffer, 0, BLOCK_BYTES, position + end);
      spareBuffer = block;
      const lines = block.subarray(0, end);
      if (!isUtf8(lines) || lines.includes(0) || hasLoneCarriageReturn(lines)) return false;
      if (hasSpacedQuote(lines, delimiterByte)) return false;
      if (position === bomBytes && isHardToSkip(lines.subarray(0, skipBytes), delimiterByte, bomBytes > 0))
        return false;
      if (isLast && lines.subarray(-3).includes(END_OF_FILE_MARK)) return false;
      // DuckDB drops a byte order mark from the start of a cell too.
      if (lines.includes("\ufeff")) return false;
      // Blank lines after the last row shift nothing, unless they are rows themselves.
      while (isLast && !isBlankLineRow && (block[end - 1] === LF || block[end - 1] === CR)) end -= 1;
      if (hasEmptyRow(block.subarray(0, end), position === bomBytes ? skipBytes : 0, isFiller)) return false;
      if (isLast) return true;
      position += end;
    }
  } finally {
    await next.catch(() => undefined);
    await file.close();
  }
}
