import type { Severity } from "./outline.ts";

/** Column name to original text. Sensitive values are already masked. */
export type Cells = Record<string, string | null>;

export interface Member {
  row: number;
  line: number;
  key: Cells;
  values: Cells;
  file?: string;
  pointer?: string;
  /** From `owner_by`, where that gives this row another owner than the finding's. */
  owner?: string;
}

/** A shorter value occurs inside unrelated text too often. */
export const MIN_CONTAINED_SECRET_LENGTH = 6;

/** Whether displaying `text` would disclose the trimmed sensitive value `secret`. */
export function repeatsSecret(text: string, secret: string): boolean {
  return secret.length >= MIN_CONTAINED_SECRET_LENGTH ? text.includes(secret) : secret !== "" && text.trim() === secret;
}

export function createMember(
  {
    row,
    line,
    key,
    file,
    pointer,
  }: Pick<Member, "row" | "line" | "key"> & Record<"file" | "pointer", string | null | undefined>,
  values: Cells,
): Member {
  const member: Member = { row, line, key, values };
  if (file) member.file = file;
  if (pointer) member.pointer = pointer;
  return member;
}

export const MAX_MEMBERS = 100;
/** The lengths of the keyed hashes, in hex digits. */
export const SUBJECT_DIGITS = 16;
export const MARK_DIGITS = 16;

/** The violations of one rule for one subject in one run. */
export interface Finding {
  rule: string;
  /** A keyed hash of the row's key or of a group's shared values. It is unique within a series. */
  subject: string;
  /** The subjects of its rows, where they are not just `subject`: those of a group's members, or an item's record. */
  rowSubjects?: string[];
  /** A keyed hash of each distinct row's key and values, ascending; at most `MAX_MEMBERS`, the lowest. */
  marks: string[];
  severity: Severity;
  /** From `owner_by`, else the rule's owner. It may be an unregistered owner. */
  owner: string | null;
  /** `key` and `values` come from the finding's first row. */
  key: Cells;
  values: Cells;
  message: string;
  /** Up to `MAX_MEMBERS` row numbers. It is empty for a table-level finding. */
  rows: number[];
  members: Member[];
  /** The total number of rows, including those that are not listed. */
  count: number;
  position?: number;
  reason?: string;
  pointer?: string;
  file?: string;
  link?: string;
  /** Column name to suggested value. */
  suggestion?: Cells;
}

export const MASK = "•••••";
