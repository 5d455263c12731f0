// Formats and prints terminal output.
import { stripVTControlCharacters, styleText } from "node:util";
import { eastAsianWidth } from "get-east-asian-width";

const hasColors = process.stdout.isTTY && process.stdout.hasColors();

export const applyStyle = (style: Parameters<typeof styleText>[0], text: string): string =>
  hasColors && text !== "" ? styleText(style, text) : text;

const CONTROL_PICTURES = 0x2400;

/** Replaces each control, surrogate, line-separator or bidirectional character with one visible character. */
export const escapeForTerminal = (text: string): string =>
  text.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\ufffe\uffff]/gu, (character) =>
    character < " " ? String.fromCharCode(CONTROL_PICTURES + character.charCodeAt(0)) : "\ufffd",
  );

/** Returns the width of `text` in terminal columns. */
export function getDisplayWidth(text: string): number {
  const spacing = stripVTControlCharacters(text).replace(/[\p{Mn}\p{Me}\p{Cf}]/gu, "");
  return [...spacing].reduce((sum, character) => sum + eastAsianWidth(character.codePointAt(0) ?? 0), 0);
}

export const COLOR_BY_SEVERITY = { error: "red", warning: "yellow", info: "cyan" } as const;

/** Formats `location: severity: message`, the compiler format that editors and CI systems parse. */
export const formatHeadline = (location: string, severity: keyof typeof COLOR_BY_SEVERITY, message: string): string =>
  `${applyStyle("bold", `${escapeForTerminal(location)}:`)} ${applyStyle(["bold", COLOR_BY_SEVERITY[severity]], `${severity}:`)} ${escapeForTerminal(message)}`;

/** Pads cells into columns. `rightAligned` lists the indexes of numeric columns. */
export function alignColumns(rows: string[][], rightAligned: number[] = []): string[] {
  const widths: number[] = [];
  const sizes = rows.map((row) => row.map((cell) => getDisplayWidth(cell)));
  for (const row of sizes)
    for (const [index, size] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, size);
  return rows.map((row, line) =>
    row
      .map((cell, index) => {
        const padding = " ".repeat((widths[index] ?? 0) - (sizes[line]?.[index] ?? 0));
        return rightAligned.includes(index) ? padding + cell : cell + padding;
      })
      .join("  ")
      .trimEnd(),
  );
}

/** The first row is the heading. Cells are escaped, so they may contain untrusted text. */
export function formatTable(rows: string[][], rightAligned: number[] = []): string {
  const [heading = "", ...lines] = alignColumns(
    rows.map((row) => row.map(escapeForTerminal)),
    rightAligned,
  );
  return [applyStyle("dim", heading), ...lines].join("\n");
}

/** Resolves when the write completes, with its error if any, so that a long report is not buffered in memory. */
export const print = (text: string | Uint8Array): Promise<unknown> =>
  new Promise((resolve) => process.stdout.write(text, resolve));
