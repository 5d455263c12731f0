import { checkColumnCount } from "../limits.ts";
import { isBlank } from "../text.ts";
import { type Archive, createCorruptWorkbookError } from "./archive.ts";
import { formatNumericCell, normalizeTimestamp, unescapeText } from "./cells.ts";
import { RichText, type Sheet, type Workbook } from "./workbook.ts";

export interface SheetCell {
  text: string;
  /** `uncalculated`: a formula that was saved without its result. */
  kind: "text" | "typed" | "uncalculated";
}

export interface SheetRow {
  line: number;
  /** By column, from 0. Empty cells are left out. */
  cells: Map<number, SheetCell>;
}

interface RawCell {
  type: string;
  style: number;
  value: string | undefined;
  hasFormula: boolean;
}

function parseCell({ type, style, value, hasFormula }: RawCell, workbook: Workbook): SheetCell {
  const { unreliableResults, formatsByStyle, countsFrom1904 } = workbook;
  const isUnreliable = unreliableResults === "all" || (unreliableResults === "zero" && value === "0");
  if (hasFormula && (isUnreliable || value === undefined || (value === "" && type !== "str")))
    return { text: "", kind: "uncalculated" };
  if (!value) return { text: "", kind: "text" };
  if (type === "s") {
    const text = workbook.strings[Number(value)];
    if (text === undefined) throw createCorruptWorkbookError();
    return { text, kind: "text" };
  }
  if (type === "b") return { text: String(value === "1" || value === "true"), kind: "typed" };
  if (type === "d") return { text: normalizeTimestamp(value), kind: "typed" };
  const number = type === "n" && formatNumericCell(value, formatsByStyle[style] ?? { kind: "number" }, countsFrom1904);
  if (number) return { text: number, kind: "typed" };
  // An error cell holds what the sheet shows, such as #DIV/0!.
  return { text: type === "str" ? unescapeText(value) : value, kind: "text" };
}

function parseColumnIndex(reference: string): number {
  let column = 0;
  for (const letter of reference.match(/^[a-z]+/i)?.[0] ?? "A") column = column * 26 + Number.parseInt(letter, 36) - 9;
  return column - 1;
}

/** Yields the non-empty rows in batches. */
export async function* readSheetRows(archive: Archive, workbook: Workbook, sheet: Sheet): AsyncGenerator<SheetRow[]> {
  const inline = new RichText();
  let batch: SheetRow[] = [];
  let row: SheetRow = { line: 0, cells: new Map() };
  let isEmpty = true;
  let column = -1;
  let rawCell: RawCell | undefined;
  /** By column, the last line of an array formula. Only the first cell of its range has the formula. */
  const arrayEndLines: number[] = [];
  const chunks = archive.stream(sheet.part, {
    open(name, { r, t = "n", s = "0", ref }) {
      if (name === "row") {
        row = { line: r && /^\d{1,9}$/.test(r) ? Number(r) : row.line + 1, cells: new Map() };
        [isEmpty, column] = [true, -1];
      } else if (name === "c") {
        column = r ? parseColumnIndex(r) : column + 1;
        checkColumnCount(column + 1);
        rawCell = {
          type: t,
          style: Number(s),
          value: undefined,
          hasFormula: workbook.unreliableResults !== undefined && row.line <= (arrayEndLines[column] ?? 0),
        };
      } else if (name === "f" && t === "array" && ref) {
        const lastCell = ref.slice(ref.indexOf(":") + 1);
        checkColumnCount(parseColumnIndex(lastCell) + 1);
        for (let index = column; index <= parseColumnIndex(lastCell); index += 1)
          arrayEndLines[index] = Number(lastCell.replace(/^\D+/, ""));
      } else if (rawCell) inline.open(name);
    },
    close(name, text) {
      if (name === "row" && !isEmpty) batch.push(row);
      if (!rawCell) return;
      if (name === "v") rawCell.value = text;
      else if (name === "f") rawCell.hasFormula = true;
      else if (name === "is") rawCell.value = inline.take();
      else if (name !== "c") inline.close(name, text);
      else {
        const cell = parseCell(rawCell, workbook);
        if (cell.text !== "" || cell.kind === "uncalculated") row.cells.set(column, cell);
        isEmpty &&= cell.kind !== "uncalculated" && isBlank(cell.text);
        rawCell = undefined;
      }
    },
  });
  for await (const _ of chunks) {
    yield batch;
    batch = [];
  }
}

export function getCellTexts({ cells }: SheetRow): string[] {
  return Array.from({ length: Math.max(...cells.keys()) + 1 }, (_, column) => cells.get(column)?.text ?? "");
}
