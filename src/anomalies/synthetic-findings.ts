// Builds findings that do not come from a row.

import { formatNumber } from "../lib/format.ts";
import { WHOLE_SERIES } from "../model/anomaly.ts";
import type { Finding } from "../model/finding.ts";
import type { RuleOutline } from "../model/outline.ts";

export function buildRowlessFinding(
  fields: Pick<Finding, "rule" | "subject" | "severity" | "owner" | "message"> & Partial<Finding>,
): Finding {
  return { marks: [], key: {}, values: {}, rows: [], members: [], count: 0, ...fields };
}

export function buildFloodFinding({ id, severity, owner }: RuleOutline, findingCount: number): Finding {
  const message = `${formatNumber(findingCount)} findings of ${id} in one run are too many to follow one by one. The run lists them all.`;
  return buildRowlessFinding({ rule: id, subject: WHOLE_SERIES, severity, owner, message, count: findingCount });
}
