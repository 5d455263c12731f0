// The few parts of SpreadsheetML (ECMA-376) that a workbook of plain cells needs.
import type { Cell } from "../sheets/sheet.ts";

export const MAX_CELL_CHARACTERS = 32_767;
const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
const SCHEMAS = "http://schemas.openxmlformats.org";
const MAIN = `${SCHEMAS}/spreadsheetml/2006/main`;
const RELATIONSHIPS = `${SCHEMAS}/officeDocument/2006/relationships`;

/** Indexes into `cellXfs`. The text format (49) preserves a long id's digits even after its cell is edited. */
const TEXT_STYLE = 1;
const HEADER_STYLE = 2;
const STYLES = `<styleSheet xmlns="${MAIN}">
<fonts count="2"><font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>
<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill></fills>
<borders count="1"><border/></borders><cellStyleXfs count="1"><xf/></cellStyleXfs>
<cellXfs count="3"><xf xfId="0"/><xf xfId="0" numFmtId="49" applyNumberFormat="1"/>
<xf xfId="0" numFmtId="49" fontId="1" applyNumberFormat="1" applyFont="1"/></cellXfs>
<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>`;

const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
/** Matches markup, characters that XML forbids, and the underscore of text that looks like an `_xHHHH_` escape. */
const UNWRITABLE = /[&<>"\uFFFE\uFFFF]|[^\t\n -\uFFFF]|_(?=x[\da-fA-F]{4}_)/g;

const escapeXml = (text: string) =>
  text.replace(
    UNWRITABLE,
    (character) => ENTITIES[character] ?? `_x${character.charCodeAt(0).toString(16).padStart(4, "0")}_`,
  );

function formatColumnLetters(index: number): string {
  const letter = String.fromCharCode(65 + (index % 26));
  return index < 26 ? letter : formatColumnLetters(Math.floor(index / 26) - 1) + letter;
}

export function renderRowXml(row: Cell[], number: number): string {
  const style = number === 1 ? HEADER_STYLE : TEXT_STYLE;
  const cells = row.map((cell, index) => {
    if (cell === null) return "";
    const cellReference = formatColumnLetters(index) + number;
    if (typeof cell === "number") return `<c r="${cellReference}"><v>${cell}</v></c>`;
    const text = cell.length > MAX_CELL_CHARACTERS ? `${cell.slice(0, MAX_CELL_CHARACTERS - 1)}…` : cell;
    return `<c r="${cellReference}" s="${style}" t="inlineStr"><is><t xml:space="preserve">${escapeXml(text)}</t></is></c>`;
  });
  return `<row r="${number}">${cells.join("")}</row>`;
}

/** Renders a sheet up to and including its frozen header row. Column widths fit the header and `sample`. */
export function renderSheetStart(columns: string[], sample: Cell[][]): string {
  const widths = columns.map((name, index) => {
    const longest = sample.reduce(
      (maxLength, row) => Math.max(maxLength, String(row[index] ?? "").length),
      name.length,
    );
    return `<col min="${index + 1}" max="${index + 1}" width="${Math.min(longest, 60) + 3}" customWidth="1"/>`;
  });
  const frozen = '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>';
  return `${DECLARATION}<worksheet xmlns="${MAIN}"><sheetViews><sheetView workbookViewId="0">${frozen}</sheetView></sheetViews><cols>${widths.join("")}</cols><sheetData>${renderRowXml(columns, 1)}`;
}

export const SHEET_END = "</sheetData></worksheet>";

export const getSheetPath = (index: number) => `xl/worksheets/sheet${index + 1}.xml`;

function renderRelationships(targets: { type: string; path: string }[]): string {
  const links = targets.map(
    ({ type, path }, index) => `<Relationship Id="rId${index + 1}" Type="${RELATIONSHIPS}/${type}" Target="${path}"/>`,
  );
  return `<Relationships xmlns="${SCHEMAS}/package/2006/relationships">${links.join("")}</Relationships>`;
}

/** Returns the path and content of every part except the sheets. */
export function renderIndexParts(sheetNames: string[]): [string, string][] {
  const workbook = { type: "sheet.main", path: "xl/workbook.xml" };
  const parts = [
    ...sheetNames.map((_, index) => ({ type: "worksheet", path: getSheetPath(index) })),
    { type: "styles", path: "xl/styles.xml" },
  ];
  const types = [workbook, ...parts].map(
    ({ type, path }) =>
      `<Override PartName="/${path}" ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${type}+xml"/>`,
  );
  const sheets = sheetNames.map(
    (name, index) => `<sheet name="${escapeXml(name)}" sheetId="${index + 1}" r:id="rId${index + 1}"/>`,
  );
  return Object.entries({
    "[Content_Types].xml": `<Types xmlns="${SCHEMAS}/package/2006/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/>${types.join("")}</Types>`,
    "_rels/.rels": renderRelationships([{ type: "officeDocument", path: workbook.path }]),
    [workbook.path]: `<workbook xmlns="${MAIN}" xmlns:r="${RELATIONSHIPS}"><sheets>${sheets.join("")}</sheets></workbook>`,
    "xl/_rels/workbook.xml.rels": renderRelationships(parts.map(({ type, path }) => ({ type, path: path.slice(3) }))),
    "xl/styles.xml": STYLES,
  }).map(([path, xml]) => [path, DECLARATION + xml]);
}
