import { quoteCsvField } from "../../lib/quote.ts";
import type { Cell, Table } from "../sheets/sheet.ts";

/** Without it, Excel reads UTF-8 as the machine's own code page. */
const BYTE_ORDER_MARK = "\uFEFF";
const FORMULA_START = /^[=+\-@\t\r\n＝＋－＠]/;
const NUMBER = /^[+-]?\d[\d.,]*(e[+-]?\d+)?$/i;

function formatCell(cell: Cell): string {
  if (typeof cell !== "string") return String(cell ?? "");
  const guard = FORMULA_START.test(cell) && !NUMBER.test(cell) ? "'" : "";
  return quoteCsvField(guard + cell);
}

const formatRecord = (row: Cell[]) => `${row.map(formatCell).join(",")}\r\n`;

/** Text that a spreadsheet would run as a formula gets a leading apostrophe. */
export async function* writeCsv({ columns, batches }: Table): AsyncGenerator<Uint8Array> {
  yield Buffer.from(BYTE_ORDER_MARK + formatRecord(columns));
  for await (const rows of batches) yield Buffer.from(rows.map(formatRecord).join(""));
}
