// Formats a finding from its cells. Stored findings outlive the code that wrote them, so these types only gain fields.
import { hash } from "node:crypto";
import { formatNumber } from "../lib/format.ts";
import { type Cells, type Finding, MASK } from "./finding.ts";

export const MAX_CELL_CHARACTERS = 2000;
export const TRUNCATION_DIGEST_DIGITS = 12;
const MAX_MESSAGE_CHARACTERS = 10_000;
const MAX_QUOTED_CHARACTERS = 120;
const TRUNCATION_SUFFIX = /… \[[\d,]+ characters, digest [\da-f]{12}\]$/;

export type Cell = string | null;

/**
 * `bare` shows the cell as it is, and `computed` also does but has another word for null. `quoted` and `trimmed`
 * shorten it. `abbreviated` is for the outputs of a `sql` rule.
 */
export type CellStyle = "bare" | "computed" | "quoted" | "trimmed" | "abbreviated";

/** Literal text, the index of a cell, or the finding's row count. */
export type TemplatePiece = string | { cell: number; style: CellStyle } | { count: true };

/** The text that all findings of a rule share. */
export interface FindingTemplate {
  /** 16 hex digits of the hash of the other fields. */
  id: string;
  keyLabels: string[];
  /** The label and cell index of each of a finding's `values`. */
  values: [label: string, cell: number][];
  /** For each compared column, its label and cell index on both sides. Both cells are null unless they differ. */
  differences?: [label: string, cell: number][][] | undefined;
  message: TemplatePiece[];
  /** Follows the explanation. */
  epilogue?: TemplatePiece[] | undefined;
  link?: TemplatePiece[] | undefined;
}

/** The part of a message that depends on more than the row's displayed cells. */
export interface StoredExplanation {
  /** Appended to the message. */
  suffix?: string | undefined;
  /** A sentence of its own, after the suffix. */
  note?: string | undefined;
  position?: number | undefined;
  reason?: string | undefined;
  /** The columns for which `suggested` has a value. */
  suggestedLabels?: string[] | undefined;
  /** A suffix that quotes the suggestion, then the suggested values. They are masked like any other cell. */
  suggested?: Cell[] | undefined;
}

export const createTemplate = (content: Omit<FindingTemplate, "id">): FindingTemplate => ({
  id: hash("sha256", JSON.stringify(content)).slice(0, 16),
  ...content,
});

const isTruncated = (text: Cell | undefined): boolean =>
  !!text && text.length > MAX_CELL_CHARACTERS / 2 && TRUNCATION_SUFFIX.test(text);

function formatCell(text: Cell, style: CellStyle): Cell {
  if (style === "bare") return text;
  if (style === "computed") return text ?? "missing";
  if (style === "abbreviated") return text?.slice(0, MAX_QUOTED_CHARACTERS) ?? "missing";
  if (!text || !/[^\p{Zs}\t]/u.test(text)) return "missing";
  const short =
    text.length > MAX_QUOTED_CHARACTERS ? `${[...text.slice(0, MAX_QUOTED_CHARACTERS)].slice(0, -1).join("")}…` : text;
  return style === "quoted" && text !== MASK ? `"${short}"` : short.trim();
}

function formatPieces(pieces: TemplatePiece[], cells: Cell[], count: number, encode: (text: Cell) => string): string {
  let text = "";
  for (const piece of pieces) {
    if (typeof piece === "string") text += piece;
    else text += "count" in piece ? count : encode(formatCell(cells[piece.cell] ?? null, piece.style));
  }
  return text;
}

const encodeForMessage = (text: Cell): string => text ?? "(missing)";

/** The cells are already masked, so the digest needs no key. */
export function truncateMessage(message: string): string {
  if (message.length <= MAX_MESSAGE_CHARACTERS) return message;
  const suffix = `… [${formatNumber(message.length)} characters, digest ${hash("sha256", message).slice(0, TRUNCATION_DIGEST_DIGITS)}]`;
  return [...message.slice(0, MAX_MESSAGE_CHARACTERS - suffix.length + 1)].slice(0, -1).join("") + suffix;
}

const listDifferences = ({ differences = [] }: FindingTemplate, cells: Cell[]) =>
  differences.filter((sides) => sides.some(([, cell]) => cells[cell] !== null));

/** The label and cell index of each of a finding's `values`. */
export const listValueCells = (template: FindingTemplate, cells: Cell[]): FindingTemplate["values"] =>
  template.differences ? [...template.values, ...listDifferences(template, cells).flat()] : template.values;

const describeDifferences = (template: FindingTemplate, cells: Cell[]): TemplatePiece[] =>
  listDifferences(template, cells).flatMap((sides) =>
    sides.flatMap(([label, cell], side): TemplatePiece[] => [
      ` ${label} is `,
      { cell, style: "quoted" },
      side ? "." : ", but",
    ]),
  );

export function formatMessage(
  template: FindingTemplate,
  cells: Cell[],
  { suffix = "", note, suggested }: StoredExplanation,
  count: number,
): string {
  const { message: pieces, epilogue = template.differences ? describeDifferences(template, cells) : [] } = template;
  const quotingSuffix = suggested?.[0] === MASK ? "" : (suggested?.[0] ?? "");
  const sentence = formatPieces(pieces, cells, count, encodeForMessage) + suffix + quotingSuffix;
  const message = note && sentence ? `${sentence.replace(/(?<![.!?])$/, ".")} ${note}` : (note ?? sentence);
  return truncateMessage(message + formatPieces(epilogue, cells, count, encodeForMessage));
}

/** A link with a masked, missing or truncated cell would be wrong, so there is none. */
function formatLink(pieces: TemplatePiece[], cells: Cell[], count: number): string | undefined {
  const link = formatPieces(pieces, cells, count, (text) =>
    encodeURIComponent(text === null || isTruncated(text) ? MASK : text),
  );
  return link.length > MAX_MESSAGE_CHARACTERS || link.includes(encodeURIComponent(MASK)) ? undefined : link;
}

export type FindingTexts = Pick<Finding, "message" | "position" | "reason" | "link" | "suggestion">;

export function formatTexts(
  template: FindingTemplate,
  cells: Cell[],
  explanation: StoredExplanation,
  count: number,
): FindingTexts {
  const { position, reason, suggestedLabels, suggested = [] } = explanation;
  const texts: FindingTexts = { message: formatMessage(template, cells, explanation, count) };
  if (position !== undefined) texts.position = position;
  if (reason !== undefined) texts.reason = reason;
  const link = template.link && formatLink(template.link, cells, count);
  if (link !== undefined) texts.link = link;
  const suggestedValues = suggested.slice(1);
  if (suggestedLabels && !suggestedValues.some(isTruncated))
    texts.suggestion = labelCells(suggestedLabels, suggestedValues);
  return texts;
}

export function labelCells(labels: string[], cells: Cell[]): Cells {
  const labelled: Cells = {};
  for (const [index, text] of cells.entries()) labelled[labels[index] as string] = text;
  return labelled;
}
