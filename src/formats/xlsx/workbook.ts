// Reads a workbook's shared data: the sheet list, the shared strings, the number formats and the date system.
import { posix } from "node:path";
import type { XmlVisitor } from "../xml.ts";
import { type Archive, createCorruptWorkbookError } from "./archive.ts";
import { type NumberFormat, parseNumberFormat, unescapeText } from "./cells.ts";

export interface Sheet {
  name: string;
  part: string;
  hidden: boolean;
}

export interface Workbook {
  sheets: Sheet[];
  strings: string[];
  formatsByStyle: NumberFormat[];
  countsFrom1904: boolean;
  /** Which saved results of formulas are unreliable: the 0 that XlsxWriter writes in place of one, or all of them. */
  unreliableResults: "zero" | "all" | undefined;
}

const isTrue = (attribute: string | undefined): boolean => attribute === "1" || attribute === "true";

async function readRelationships(
  archive: Archive,
  part: string,
): Promise<{ id: string; type: string; part: string }[]> {
  const { dir, base } = posix.parse(part);
  const relations: { id: string; type: string; part: string }[] = [];
  await archive.visit(posix.join(dir, "_rels", `${base}.rels`), {
    open(name, { Id = "", Type = "", Target = "" }) {
      if (name !== "Relationship") return;
      relations.push({ id: Id, type: posix.basename(Type), part: posix.resolve("/", dir, Target).slice(1) });
    },
  });
  return relations;
}

/** Joins the runs of a string, without the phonetic guide that Japanese text carries. */
export class RichText implements XmlVisitor {
  #text = "";
  #inPhoneticRun = false;

  open(name: string): void {
    if (name === "rPh") this.#inPhoneticRun = true;
  }

  close(name: string, text: string): void {
    if (name === "rPh") this.#inPhoneticRun = false;
    else if (name === "t" && !this.#inPhoneticRun) this.#text += text;
  }

  take(): string {
    const text = unescapeText(this.#text);
    this.#text = "";
    return text;
  }
}

async function readStrings(archive: Archive, part: string): Promise<string[]> {
  const strings: string[] = [];
  const rich = new RichText();
  await archive.visit(part, {
    open: (name) => rich.open(name),
    close: (name, text) => (name === "si" ? strings.push(rich.take()) : rich.close(name, text)),
  });
  return strings;
}

async function readStyles(archive: Archive, part: string): Promise<NumberFormat[]> {
  const codes = new Map<number, string>();
  const formats: NumberFormat[] = [];
  let section = "";
  await archive.visit(part, {
    open(name, { numFmtId, formatCode = "" }) {
      const id = Number(numFmtId ?? 0);
      if (["numFmts", "cellStyleXfs", "cellXfs", "dxfs"].includes(name)) section = name;
      else if (name === "numFmt" && section === "numFmts") codes.set(id, formatCode);
      else if (name === "xf" && section === "cellXfs") formats.push(parseNumberFormat(id, codes.get(id)));
    },
  });
  return formats;
}

export async function readWorkbook(archive: Archive): Promise<Workbook> {
  const main = (await readRelationships(archive, "")).find(({ type }) => type === "officeDocument")?.part;
  if (!main) throw createCorruptWorkbookError();
  const relations = await readRelationships(archive, main);
  const sheetParts = new Map(relations.filter(({ type }) => type === "worksheet").map(({ id, part }) => [id, part]));
  const sheets: Sheet[] = [];
  let countsFrom1904 = false;
  let unreliableResults: Workbook["unreliableResults"];
  await archive.visit(main, {
    open(name, attributes) {
      if (name === "workbookPr") countsFrom1904 ||= isTrue(attributes.date1904);
      if (name === "calcPr" && isTrue(attributes.fullCalcOnLoad)) unreliableResults = "zero";
      if (name === "calcPr" && !isTrue(attributes.calcCompleted ?? "1")) unreliableResults = "all";
      if (name !== "sheet") return;
      const part = sheetParts.get(Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1] ?? "");
      if (part) sheets.push({ name: attributes.name ?? "", part, hidden: /hidden/i.test(attributes.state ?? "") });
    },
  });
  const [strings, styles] = ["sharedStrings", "styles"].map((type) => relations.find((other) => other.type === type));
  return {
    sheets,
    countsFrom1904,
    unreliableResults,
    strings: strings ? await readStrings(archive, strings.part) : [],
    formatsByStyle: styles ? await readStyles(archive, styles.part) : [],
  };
}
