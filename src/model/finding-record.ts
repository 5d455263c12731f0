// A finding as it is compared and stored: hashes, and cells that are formatted only when they are read.
import { type Cells, createMember, type Finding, type Member } from "./finding.ts";
import {
  type Cell,
  type FindingTemplate,
  formatTexts,
  labelCells,
  listValueCells,
  type StoredExplanation,
} from "./finding-template.ts";
import { type Details, serializeFinding, unpackMembers } from "./finding-text.ts";

export interface StoredCells {
  /** Null if `cells` is the JSON of formatted `Details`, as for a migrated finding or one about a whole run. */
  template: FindingTemplate | null;
  /** One line of JSON, masked and truncated: the row count, then an `EncodedMember` for each listed row. */
  cells: string;
}

export interface FindingRecord
  extends StoredCells,
    Pick<Finding, "rule" | "subject" | "rowSubjects" | "marks" | "severity" | "owner"> {
  /** 16 hex digits that change with anything in the finding but its row numbers, lines and files. */
  fingerprint: string;
}

type MemberExtras = StoredExplanation & Pick<Member, "file" | "pointer" | "owner">;

/** `row` is null for a finding that has no row in the data. The `extras` are merged. */
export type EncodedMember = [row: number | null, line: number, key: Cell[], cells: Cell[], ...extras: MemberExtras[]];

const parseCells = (cells: string) => JSON.parse(cells) as [count: number, EncodedMember, ...EncodedMember[]];

export const getMemberExtras = (member: EncodedMember): MemberExtras => Object.assign({}, ...member.slice(4));

function decodeMember(template: FindingTemplate, encoded: EncodedMember): Member {
  const [row, line, keyCells, cells] = encoded;
  const { file, pointer, owner } = getMemberExtras(encoded);
  const values: Cells = {};
  for (const [label, index] of listValueCells(template, cells))
    if (index < cells.length) values[label] = cells[index] ?? null;
  const member = createMember(
    { row: row ?? 0, line, key: labelCells(template.keyLabels, keyCells), file, pointer },
    values,
  );
  if (owner) member.owner = owner;
  return member;
}

export function formatDetails({ template, cells, marks }: StoredCells & Pick<Finding, "marks">): Details {
  if (!template) return unpackMembers<Details>(JSON.parse(cells));
  const [count, ...encoded] = parseCells(cells);
  const [first] = encoded;
  const decoded = encoded.map((member) => decodeMember(template, member));
  const { key, values, file, pointer } = decoded[0] as Member;
  const members = decoded.filter(({ row }) => row > 0);
  const rows = [...new Set(members.map(({ row }) => row))];
  const texts = formatTexts(template, first[3], getMemberExtras(first), count);
  return { marks, key, values, count, ...texts, ...(pointer && { pointer }), rows, members, ...(file && { file }) };
}

export function formatFinding(record: FindingRecord): Finding {
  const { rule, subject, rowSubjects, severity, owner } = record;
  return { rule, subject, ...(rowSubjects && { rowSubjects }), severity, owner, ...formatDetails(record) };
}

/** Converts a finding that is already formatted. */
export function toTextRecord(finding: Finding): FindingRecord {
  const { rule, subject, rowSubjects, marks, severity, owner } = finding;
  const record = { rule, subject, marks, severity, owner, template: null, ...serializeFinding(finding) };
  return { ...record, ...(rowSubjects && { rowSubjects }) };
}
