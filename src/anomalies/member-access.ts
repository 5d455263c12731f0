// A group can have rows of several owners, and a reader who is limited to some owners sees only their cells.

import { MASK } from "../model/finding.ts";
import type { Details } from "../model/finding-text.ts";

type Evidence = Pick<Details, "members" | "values" | "message" | "link" | "suggestion">;

/** Another owner's row keeps its key and line, by which the two owners can resolve the group. Without `owners`, all is shown. */
export function hideForeignEvidence<Found extends Evidence>(
  finding: Found,
  owners: string[] | null | undefined,
): Found {
  if (!owners) return finding;
  const isVisible = ({ owner }: Evidence["members"][number]): boolean => !owner || owners.includes(owner.toLowerCase());
  if (finding.members.every(isVisible)) return finding;
  const members = finding.members.map((member) => (isVisible(member) ? member : { ...member, values: {} }));
  if (members[0] === finding.members[0]) return { ...finding, members };

  // The finding's own values and wording are those of its first row.
  const { link: _link, suggestion: _suggestion, ...rest } = finding;
  const values = members.find(isVisible)?.values ?? {};
  const hidden = Object.entries(finding.values).flatMap(([label, text]) =>
    text && text !== values[label] ? text : [],
  );
  const message = hidden.reduce((text, value) => text.replaceAll(value, MASK), finding.message);
  return { ...rest, members, values, message } as Found;
}
