// Builds .xlsx files part by part, so that a test can include content that no library would write.
import { crc32, deflateRawSync } from "node:zlib";

export function createZip(parts: Record<string, string | Buffer>) {
  const [locals, directory] = [[], []];
  let offset = 0;
  const encodeIntegers = (size, ...values) => Buffer.from((size === 2 ? Uint16Array : Uint32Array).from(values).buffer);
  for (const [name, content] of Object.entries(parts)) {
    const [bytes, fileName] = [Buffer.from(content), Buffer.from(name)];
    const compressed = deflateRawSync(bytes);
    const shared = [
      encodeIntegers(2, 20, 0, 8, 0, 33),
      encodeIntegers(4, crc32(bytes), compressed.length, bytes.length),
      encodeIntegers(2, fileName.length, 0),
    ];
    const local = Buffer.concat([encodeIntegers(4, 0x04034b50), ...shared, fileName, compressed]);
    directory.push(
      encodeIntegers(4, 0x02014b50),
      encodeIntegers(2, 20),
      ...shared,
      encodeIntegers(2, 0, 0, 0),
      encodeIntegers(4, 0, offset),
      fileName,
    );
    locals.push(local);
    offset += local.length;
  }
  const listing = Buffer.concat(directory);
  const end = [
    encodeIntegers(4, 0x06054b50),
    encodeIntegers(2, 0, 0, locals.length, locals.length),
    encodeIntegers(4, listing.length, offset),
    encodeIntegers(2, 0),
  ];
  return Buffer.concat([...locals, listing, ...end]);
}

export const STYLE = { date: 1, customDate: 2, time: 3, elapsed: 4, money: 5 };
const STYLES = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[$-409]d\\ mmm\\ yyyy"/>
  <numFmt numFmtId="165" formatCode="[h]:mm"/><numFmt numFmtId="166" formatCode="0.00 &quot;days&quot;;[Red]0"/></numFmts>
  <cellStyleXfs><xf numFmtId="14"/></cellStyleXfs>
  <cellXfs>${[0, 14, 164, 21, 165, 166].map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`;

const formatCellXml = (cell) => {
  if (typeof cell === "number") return `<c><v>${cell}</v></c>`;
  return cell.startsWith("<") ? cell : `<c t="inlineStr"><is><t>${cell}</t></is></c>`;
};

/** A cell is a number, text, or its own XML. */
export function buildWorkbookParts(sheets, { date1904 = false, strings = [], hidden = [], calcPr = "" } = {}) {
  const formatRelationships = (...pairs) =>
    `<Relationships>${pairs.map(([type, target], index) => `<Relationship Id="r${index}" Type="x/${type}" Target="${target}"/>`).join("")}</Relationships>`;
  const names = Object.keys(sheets);
  const sheetElements = names.map(
    (name, index) => `<sheet name="${name}" r:id="r${index}" ${hidden.includes(name) ? 'state="hidden"' : ""}/>`,
  );
  const formatSheetXml = (rows) =>
    `<worksheet><sheetData>${rows.map((cells) => `<row>${cells.map(formatCellXml).join("")}</row>`).join("")}</sheetData></worksheet>`;
  return {
    "_rels/.rels": formatRelationships(["officeDocument", "xl/workbook.xml"]),
    "xl/workbook.xml": `<x:workbook><x:workbookPr date1904="${date1904}"/><x:sheets>${sheetElements.join("")}</x:sheets><x:calcPr ${calcPr}/></x:workbook>`,
    "xl/_rels/workbook.xml.rels": formatRelationships(
      ...names.map((_, index) => ["worksheet", `sheet${index}.xml`]),
      ["styles", "/xl/styles.xml"],
      ["sharedStrings", "strings.xml"],
    ),
    "xl/styles.xml": STYLES,
    "xl/strings.xml": `<sst>${strings.map((xml) => `<si>${xml}</si>`).join("")}</sst>`,
    ...Object.fromEntries(names.map((name, index) => [`xl/sheet${index}.xml`, formatSheetXml(sheets[name])])),
  };
}

export const createWorkbook = (sheets, options = {}) => createZip(buildWorkbookParts(sheets, options));
