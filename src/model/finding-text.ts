// The JSON of a finding that keeps its text: one from store format 1, one about a whole run, or one that was erased.
import { hash } from "node:crypto";
import { createMember, type Finding, type Member } from "./finding.ts";

/** The fields of a finding that have no column in the anomaly's row. */
export type Details = Omit<Finding, "rule" | "subject" | "rowSubjects" | "severity" | "owner">;

/** A single member would duplicate the finding's own fields, so only its line number is serialized. */
export type Packed<Unpacked extends Details> = Omit<Unpacked, "members"> & { members: Member[] | number };

/** `cells` is the JSON of the finding's packed `Details`. The fingerprint has the value of store format 1. */
export function serializeFinding(finding: Finding): { cells: string; fingerprint: string } {
  const { rule, subject, rowSubjects, severity, owner, marks, key, values, count, message } = finding;
  const { position, reason, link, suggestion, pointer, rows, members, file } = finding;
  // biome-ignore format: the details start at `marks`
  const stableFields: Record<Exclude<keyof Finding, "rows" | "members" | "file">, unknown> = {
    rule, subject, rowSubjects, severity, owner,
    marks, key, values, count, message, position, reason, link, suggestion, pointer,
  };
  const stableJson = JSON.stringify(stableFields);
  // Within a JSON string a quote is escaped, so only the name can match.
  const details = stableJson.slice(stableJson.indexOf('"marks":'), -1);
  const singleMember = members.length === 1 ? members[0] : undefined;
  const others = singleMember
    ? ""
    : JSON.stringify(members.map(({ key, values, owner }) => (owner ? [key, values, owner] : [key, values])));
  const inFile = file === undefined ? "" : `,"file":${JSON.stringify(file)}`;
  return {
    cells: `{${details},"rows":[${rows}],"members":${singleMember ? singleMember.line : JSON.stringify(members)}${inFile}}`,
    fingerprint: hash("md5", stableJson + others).slice(0, 16),
  };
}

export function unpackMembers<Unpacked extends Details>(finding: Packed<Unpacked>): Unpacked {
  const { rows, members: line, key, values, file, pointer } = finding as Packed<Details>;
  if (typeof line === "number")
    finding.members = [createMember({ row: rows[0] as number, line, key, file, pointer }, values)];
  return finding as Unpacked;
}
