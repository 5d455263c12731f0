// Encodes a finding as the columns of its anomaly's row.
//
// A finding about one row has a short form, without the key cells, which are in the columns that searches read. It is
// the row in base 36, a comma, the line minus the row (empty for 1), a comma, and then JSON array elements: the cells,
// or if there are extras, the array of cells and the extras.
import { isDeepStrictEqual } from "node:util";
import { type SQL, sql } from "drizzle-orm";
import { LRUCache } from "lru-cache";
import { MARK_DIGITS } from "../../model/finding.ts";
import { type EncodedMember, type FindingRecord, formatDetails } from "../../model/finding-record.ts";
import { createTemplate, type FindingTemplate } from "../../model/finding-template.ts";
import { buildKeyTerms, TERM_SEPARATOR, toIndexTerm, toLooseTerm } from "../../model/key-terms.ts";
import { toBigintText } from "./sql.ts";

/** `extras` are those of every finding that refers to it. */
export type StoredTemplate = FindingTemplate & { extras?: string };

/** What `formatDetails` needs. */
export type StoredFinding = Pick<FindingRecord, "template" | "cells" | "marks">;

/** The columns that `findingColumns` selects. */
export interface FindingColumns {
  finding: string;
  /** Null for a finding from store format 1 that no run has found since. Formatted text has its own marks. */
  markDigits: string | null;
  keyTexts: string | null;
  templateJson: string | null;
}

/** Selects the `FindingColumns` of anomaly `a`. */
export const findingColumns: SQL = sql.raw(`a.finding, encode(a.marks, 'hex') as "markDigits",
  coalesce(a.key_texts, a.key_terms) as "keyTexts", (select content from finding_templates where id = a.template_id) as "templateJson"`);

/** Array and `bytea` values are in their text form, which both COPY and JSON input accept. */
export interface EncodedFinding {
  fingerprint: string;
  templateId: string | null;
  finding: string;
  marks: string;
  rowSubjects: string | null;
  keyTerms: string | null;
  keyTexts: string | null;
  keyPairs: string | null;
}

/** The column definition list of `EncodedFinding`. */
export const ENCODED_FINDING_SHAPE = `fingerprint bigint, "templateId" bigint, finding text, marks bytea, "rowSubjects" text[],
  "keyTerms" text, "keyTexts" text, "keyPairs" text[]`;

const formatArrayLiteral = (items: string[]) => `{${items.map((item) => `"${item.replace(/["\\]/g, "\\$&")}"`)}}`;
const joinTerms = (terms: string[]): string | null => (terms.length > 0 ? terms.join(TERM_SEPARATOR) : null);

type EncodedCells = Pick<EncodedFinding, "finding" | "keyTerms" | "keyTexts" | "keyPairs"> & {
  template?: StoredTemplate;
};

/** An explanation that has no number or quotation is one of a check's few fixed sentences. */
const FIXED_EXTRAS = /^\{"(note|suffix)":"[^"\d\\]*"\}$/;
const extendedTemplates = new LRUCache<string, StoredTemplate, StoredTemplate>({
  max: 1000,
  memoMethod: (_key, _stale, { context: { id: _id, ...content } }) => createTemplate(content),
});

/** Undefined unless the finding lists all its rows, and they share a key whose cells are their own index terms. */
function encodeWithOneKey({ rule, template, cells }: FindingRecord): EncodedCells | undefined {
  if (!template || rule === "dataset.shape") return undefined;
  const [count, ...members] = JSON.parse(cells) as [number, EncodedMember, ...EncodedMember[]];
  const [[row, line, key, values, ...extras]] = members;
  const hasOneKey = members.every((member) => member[0] && (member[2] === key || isDeepStrictEqual(member[2], key)));
  const isPlainKey = key.every((cell): cell is string => !!cell?.isWellFormed() && toIndexTerm(cell) === cell);
  if (!row || count !== members.length || !hasOneKey || !isPlainKey) return undefined;
  const [keyTerms, keyTexts] = [joinTerms(key.map(toLooseTerm)), joinTerms(key)];
  const keyColumns = { keyTerms, keyTexts: keyTexts === keyTerms ? null : keyTexts, keyPairs: null };
  if (count > 1 || !Number.isInteger(line)) return { finding: cells, ...keyColumns };
  const start = `${row.toString(36)},${line === row + 1 ? "" : line - row},`;
  const [valuesJson, extrasJson] = [JSON.stringify(values), extras.map((extra) => JSON.stringify(extra)).join()];
  if (extrasJson === "") return { finding: start + valuesJson.slice(1, -1), ...keyColumns };
  if (!FIXED_EXTRAS.test(extrasJson)) return { finding: `${start}${valuesJson},${extrasJson}`, ...keyColumns };
  const extended = extendedTemplates.memo(template.id + extrasJson, { context: { ...template, extras: extrasJson } });
  return { finding: start + valuesJson.slice(1, -1), template: extended, ...keyColumns };
}

function encodeWithKeyPairs(record: FindingRecord): EncodedCells {
  const { values, pairs } = buildKeyTerms({ rule: record.rule, ...formatDetails(record) });
  return { finding: record.cells, keyTerms: joinTerms(values), keyTexts: null, keyPairs: formatArrayLiteral(pairs) };
}

/** `templates`, which is keyed by id, receives the template that the result refers to. */
export function encodeFinding(record: FindingRecord, templates: Map<string, StoredTemplate>): EncodedFinding {
  const { fingerprint, marks, rowSubjects } = record;
  const {
    finding,
    keyTerms,
    keyTexts,
    keyPairs,
    template = record.template,
  } = encodeWithOneKey(record) ?? encodeWithKeyPairs(record);
  if (template) templates.set(template.id, template);
  // biome-ignore format: the fields of `EncodedCells` are on one line
  return {
    fingerprint: toBigintText(fingerprint),
    templateId: template && toBigintText(template.id),
    marks: `\\x${marks.join("")}`,
    rowSubjects: rowSubjects ? `{${rowSubjects}}` : null,
    finding, keyTerms, keyTexts, keyPairs,
  };
}

/** The rows of a page share a few templates. */
const parsedTemplates = new LRUCache<string, StoredTemplate>({ max: 1000, memoMethod: (json) => JSON.parse(json) });
const MARK_PATTERN = new RegExp(`.{${MARK_DIGITS}}`, "g");

export function decodeFinding({ finding, markDigits, keyTexts, templateJson }: FindingColumns): StoredFinding {
  if (templateJson === null) return { template: null, cells: finding, marks: [] };
  const stored = {
    template: parsedTemplates.memo(templateJson),
    cells: finding,
    marks: markDigits?.match(MARK_PATTERN) ?? [],
  };
  if (finding.startsWith("[")) return stored;
  const [rowDigits, lineOffset] = finding.split(",", 2) as [string, string];
  const row = Number.parseInt(rowDigits, 36);
  const key = JSON.stringify(keyTexts?.split(TERM_SEPARATOR) ?? []);
  const elements = finding.slice(rowDigits.length + lineOffset.length + 2);
  const rest = elements.startsWith("[") ? elements : [`[${elements}]`].concat(stored.template.extras ?? []).join();
  stored.cells = `[1,[${row},${row + Number(lineOffset || 1)},${key},${rest}]]`;
  return stored;
}

/** Formats the finding of an anomaly's row. */
export const formatStoredFinding = (columns: FindingColumns) => formatDetails(decodeFinding(columns));
