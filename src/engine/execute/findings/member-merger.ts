// Merges the adjacent lines of a finding that has several failures into one line.
import { hash } from "node:crypto";
import { chooseGroupOwner } from "../../../anomalies/routing.ts";
import { MAX_MEMBERS, SUBJECT_DIGITS } from "../../../model/finding.ts";
import { FINGERPRINT_DIGITS, type FindingSource, formatRecordLine } from "../../../model/finding-chunks.ts";
import { type EncodedMember, getMemberExtras } from "../../../model/finding-record.ts";
import { type FindingTemplate, formatMessage } from "../../../model/finding-template.ts";
import type { IdentityMatch } from "../../../model/run-result.ts";
import type { PreviousIdentity } from "../../../rules/plan.ts";
import type { Reason } from "../verdict.ts";

export interface RegisteredSource extends FindingSource {
  /** Whether a finding's message describes all its rows together. */
  isGroup: boolean;
  /** Whether a query can return one row of the data several times. */
  repeatsRows: boolean;
}

/** `row` is null for a finding about the table. */
export type ReasonListener = (row: number | null, reason: Reason, isGroup?: boolean) => void;

interface MemberLine {
  fingerprint: string;
  rowSubject: string;
  owner: string | null;
  /** NaN if it has no row. */
  row: number;
  /** The JSON of an `EncodedMember`. */
  json: string;
}

type PreviousRow = [subject: string, mark: string, hasKey: boolean];

/** Keeps the lowest `MAX_MEMBERS` distinct marks, in bounded memory. */
class LowestMarks {
  #marks: string[] = [];

  add(mark: string): void {
    if (this.#marks.push(mark) > 10 * MAX_MEMBERS) this.#marks = this.list();
  }

  list(): string[] {
    return this.#marks
      .sort()
      .filter((mark, index, marks) => mark !== marks[index - 1])
      .slice(0, MAX_MEMBERS);
  }
}

export class MemberMerger {
  readonly #sourceIndex: number;
  readonly #source: RegisteredSource;
  readonly #subject: string;
  readonly #onReason: ReasonListener | undefined;
  readonly #firstLine: string;
  readonly #members: MemberLine[] = [];
  readonly #marks = new LowestMarks();
  readonly #previous: { subjects: Set<string>; marks: LowestMarks; hasKey: boolean }[] = [];
  /** The rows of a group, while its reason waits for their count. */
  readonly #groupRows: number[] = [];
  #owner: string | null = null;
  #lineCount = 0;
  #rowCount = 0;
  #lastRow = 0;

  constructor(line: string, sources: RegisteredSource[], onReason: ReasonListener | undefined) {
    const fields = line.split("\t");
    const identity = fields[2] as string;
    this.#subject = identity.slice(0, SUBJECT_DIGITS);
    this.#sourceIndex = Number(identity.slice(SUBJECT_DIGITS));
    this.#source = sources[this.#sourceIndex] as RegisteredSource;
    this.#onReason = onReason;
    this.#firstLine = fields[5] ? line.slice(0, line.lastIndexOf("\t")) : line;
    this.#addFields(fields);
  }

  get rule(): string {
    return this.#source.rule;
  }

  add(line: string): void {
    this.#addFields(line.split("\t"));
  }

  #addFields([hashes = "", rowSubject = "", , ownerJson, cells = "", previousJson]: string[]): void {
    const { owner: ruleOwner, isGroup, repeatsRows } = this.#source;
    const json = cells.slice("[1,".length, -1);
    const row = Number.parseInt(json.slice(1), 10);
    const owner = ownerJson ? JSON.parse(ownerJson) : ruleOwner;
    this.#lineCount += 1;
    this.#owner = chooseGroupOwner(this.#owner, owner, ruleOwner);
    this.#marks.add(hashes.slice(FINGERPRINT_DIGITS));
    if (previousJson) this.#addPreviousRows(JSON.parse(previousJson));

    const isNewRow = row > 0 && !(repeatsRows && row === this.#lastRow);
    // The first line supplies the finding's message, even if it has no row.
    if (this.#lineCount === 1 || (isNewRow && this.#rowCount < MAX_MEMBERS))
      this.#members.push({ fingerprint: hashes.slice(0, FINGERPRINT_DIGITS), rowSubject, owner, row, json });
    if (!isNewRow) return;
    this.#lastRow = row;
    this.#rowCount += 1;
    if (this.#onReason && isGroup) this.#groupRows.push(row);
    else this.#onReason?.(row, this.#formatReason(json, 1));
  }

  #addPreviousRows(rows: PreviousRow[]): void {
    for (const [index, [subject, mark, hasKey]] of rows.entries()) {
      this.#previous[index] ??= { subjects: new Set(), marks: new LowestMarks(), hasKey };
      this.#previous[index].subjects.add(subject);
      this.#previous[index].marks.add(mark);
    }
  }

  #formatReason(memberJson: string, count: number): Reason {
    const { rule, severity, template } = this.#source;
    const member: EncodedMember = JSON.parse(memberJson);
    const message = formatMessage(template as FindingTemplate, member[3], getMemberExtras(member), count);
    return { rule, severity, message };
  }

  listIdentityMatches(identities: PreviousIdentity[]): IdentityMatch[] {
    return this.#previous.map(({ subjects, marks, hasKey }, index) => ({
      ...{ rule: this.rule, subject: this.#subject, marks: this.#marks.list() },
      ...{ identityId: (identities[index] as PreviousIdentity).id, hasPreviousKey: hasKey },
      ...{ previousSubjects: [...subjects], previousMarks: marks.list() },
    }));
  }

  /** Reports the reasons that waited for the row count, and returns the finding's line. */
  finish(): string {
    const first = this.#members[0] as MemberLine;
    if (this.#onReason && (this.#source.isGroup || !first.row)) {
      const reason = this.#formatReason(first.json, this.#rowCount);
      for (const row of first.row ? this.#groupRows : [null]) this.#onReason(row, reason, this.#source.isGroup);
    }
    if (this.#lineCount === 1) return `${this.#firstLine}\n`;

    const [owner, marks] = [this.#owner, this.#marks.list()];
    const members = this.#members.map((member) =>
      this.#source.isGroup && member.owner && member.owner.toLowerCase() !== owner?.toLowerCase()
        ? `${member.json.slice(0, -1)},${JSON.stringify({ owner: member.owner })}]`
        : member.json,
    );
    const content = `${this.#rowCount} ${marks} ${this.#members.map(({ fingerprint }) => fingerprint)} ${owner}`;
    const record = {
      subject: this.#subject,
      fingerprint: hash("md5", content).slice(0, FINGERPRINT_DIGITS),
      marks,
      owner,
      rowSubjects: [...new Set(this.#members.map(({ rowSubject }) => rowSubject))],
      cells: `[${this.#rowCount},${members}]`,
    };
    return formatRecordLine(record, this.#sourceIndex);
  }
}
