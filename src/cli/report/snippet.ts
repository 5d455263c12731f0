// Renders one finding in the style of a compiler diagnostic.
import { formatCount } from "../../lib/format.ts";
import { MASK } from "../../model/finding.ts";
import {
  alignColumns,
  applyStyle,
  COLOR_BY_SEVERITY,
  escapeForTerminal,
  formatHeadline,
  getDisplayWidth,
} from "../text.ts";
import type { Finding } from "./result.ts";

const MAX_MEMBERS = 5;
const MAX_CELL_CHARACTERS = 48;

export function formatLocation({ members: [first], file }: Finding, input: string): string {
  return `${file ?? input}${first ? `:${first.line}` : ""}`;
}

export const formatSuggestion = ({ suggestion = {} }: Finding): string =>
  Object.entries(suggestion)
    .map(([name, value]) => `${name} = ${value === null ? "nothing" : `"${value}"`}`)
    .join(", ");

/** Truncates a long value around `position`. `before` is the displayed text to the left of that position. */
function buildExcerpt(value: string, position = 1): { text: string; before: string } {
  const characters = [...escapeForTerminal(value.normalize("NFC"))];
  const start = position > MAX_CELL_CHARACTERS ? position - MAX_CELL_CHARACTERS / 2 : 0;
  const end = start + MAX_CELL_CHARACTERS;
  const sliceTo = (stop: number) => (start > 0 ? "…" : "") + characters.slice(start, stop).join("");
  return { text: sliceTo(end) + (end < characters.length ? "…" : ""), before: sliceTo(position - 1) };
}

/** Renders a caret at the position of a template mismatch, or else underlines the whole value. */
function renderMarker(value: string | null, { position, reason = "" }: Finding): string {
  const { text, before } = buildExcerpt(value ?? "", position);
  if (position === undefined || value === MASK) return "^".repeat(Math.max(1, getDisplayWidth(text)));
  return `${" ".repeat(getDisplayWidth(before))}^ ${escapeForTerminal(reason)}`;
}

function buildGrid(finding: Finding): [margin: string, text: string][] {
  const { rule, members, position, severity } = finding;
  const displayedRows = members.length > 0 ? members.slice(0, MAX_MEMBERS) : [{ ...finding, line: "" }];
  const cells = displayedRows.map(({ key, values }) => ({ ...key, ...values }));
  const columns = Object.keys(cells[0] ?? {});
  if (columns.length === 0) return [];
  const checkedColumn = columns.find((name) => name === rule.slice(0, rule.lastIndexOf(".")));
  const formatCells = (row: Finding["values"]) =>
    columns.map((name) => buildExcerpt(row[name] ?? "", name === checkedColumn ? position : undefined).text);
  const rows = [columns.map(escapeForTerminal), ...cells.map(formatCells)];
  const isMarked = checkedColumn !== undefined && displayedRows.length === 1;
  const [heading = "", ...lines] = alignColumns(
    isMarked ? [...rows, columns.map((name) => (name === checkedColumn ? "^" : ""))] : rows,
  );
  const grid: [string, string][] = [["", applyStyle("dim", heading)]];
  for (const [index, { line, file, pointer }] of displayedRows.entries()) {
    const location = [file !== finding.file && file, pointer].filter(Boolean).join(" ");
    grid.push([String(line), `${lines[index]}${location && applyStyle("dim", `  at ${escapeForTerminal(location)}`)}`]);
  }
  if (!isMarked) return grid;
  const mark = applyStyle(
    ["bold", COLOR_BY_SEVERITY[severity]],
    renderMarker(cells[0]?.[checkedColumn] ?? null, finding),
  );
  return [...grid, ["", `${lines.at(-1)?.slice(0, -1)}${mark}`]];
}

export function renderSnippet(finding: Finding, input: string): string {
  const { rule, severity, message, count, link, suggestion } = finding;
  const grid = buildGrid(finding);
  if (grid.length > 0 && count > MAX_MEMBERS)
    grid.push(["", applyStyle("dim", `and ${formatCount(count - MAX_MEMBERS, "more row")}`)]);
  if (suggestion) grid.push(["", `${applyStyle("green", "fix:")} ${escapeForTerminal(formatSuggestion(finding))}`]);
  if (link) grid.push(["", escapeForTerminal(link)]);
  const width = Math.max(5, ...grid.map(([margin]) => margin.length + 2));
  const lines = grid.map(([margin, text]) => `${applyStyle("dim", `${margin.padStart(width)} │`)} ${text}`);
  return [
    `${formatHeadline(formatLocation(finding, input), severity, message)} ${applyStyle("dim", escapeForTerminal(`[${rule}]`))}`,
    ...lines,
    "\n",
  ].join("\n");
}
