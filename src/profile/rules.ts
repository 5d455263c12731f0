// Lists the rules of a draft, each with its support in the profiled rows.

import type { ColumnProfile, DraftRule, Relations } from "../engine/profile-job.ts";
import { createUniqueId } from "../rules/ruleset-writer.ts";
import { isDraftable, type MeasuredColumn } from "./column.ts";
import { isShareBelow } from "./frequencies.ts";
import { MAX_RARE_PLACEHOLDER_SHARE } from "./placeholders.ts";
import type { Determinant } from "./relations.ts";

const MAX_KEY_COLUMNS = 3;
/** Dependencies with exceptions are all proposed. Those that hold in every row are added up to this total. */
const MAX_DEPENDENCIES = 15;
const NEARLY_REQUIRED_SHARE = 0.01;
/** A column is required if a dependency supplies this share of its missing values, and most rows have one. */
const MIN_FILLABLE_SHARE = 0.8;

type RuleCounts = Omit<DraftRule, "support">;

function isRequired({ missing, missingShare, missingWords }: ColumnProfile, rowCount: number, fillable = 0): boolean {
  if (missing === rowCount) return false;
  return (
    missingShare <= NEARLY_REQUIRED_SHARE ||
    (missingWords.length > 0 && isShareBelow(missing, rowCount, MAX_RARE_PLACEHOLDER_SHARE)) ||
    (missingShare < 0.5 && fillable >= MIN_FILLABLE_SHARE * missing)
  );
}

function listColumnRules({ profile, checks }: MeasuredColumn, rowCount: number, fillable?: number): RuleCounts[] {
  const { name, type, namedFormat, missing, misfits } = profile;
  const filledCount = rowCount - missing;
  // Every other rule skips a cell of the wrong type.
  const invalidCount = type === "text" ? 0 : misfits;
  const rules: Omit<RuleCounts, "id" | "columns">[] = [];
  if (type !== "text") rules.push({ kind: "type", value: type, checked: filledCount, exceptions: misfits });
  if (isRequired(profile, rowCount, fillable))
    rules.push({ kind: "required", value: null, checked: rowCount - invalidCount, exceptions: missing });
  if (namedFormat) rules.push({ kind: "template", value: namedFormat, checked: filledCount, exceptions: misfits });
  rules.push(...checks.map((check) => ({ ...check, checked: filledCount - invalidCount })));
  return rules.map((rule) => ({ id: `${name}.${rule.kind}`, columns: [name], ...rule }));
}

/** Prefers the fewest, leftmost columns. Fractional and nullable columns are excluded, as unique only by chance. */
function chooseKey(
  { keys, nearKeys }: Relations,
  columns: ColumnProfile[],
): { columns: string[]; surplusRows: number } | undefined {
  const eligibleNames = columns
    .filter(({ type, missing }) => type !== "decimal" && type !== "float" && missing === 0)
    .map(({ name }) => name);
  const getRank = (names: string[]): number =>
    names.reduce((sum, name) => sum + eligibleNames.length ** 2 + eligibleNames.indexOf(name), 0);
  return [...keys.map((key) => ({ columns: key, surplusRows: 0 })), ...nearKeys]
    .filter((key) => key.columns.length <= MAX_KEY_COLUMNS && key.columns.every((name) => eligibleNames.includes(name)))
    .sort((a, b) => getRank(a.columns) - getRank(b.columns))[0];
}

export function listDraftRules(
  measured: MeasuredColumn[],
  relations: Relations,
  determinants: Determinant[],
  rowCount: number,
): DraftRule[] {
  const columns = measured.filter(({ profile }) => isDraftable(profile));
  const rules = columns.flatMap((column) =>
    listColumnRules(column, rowCount, determinants.find(({ to }) => to === column.name)?.fillable),
  );
  const ids = new Map<string, number>();
  const profiles = columns.map(({ profile }) => profile);
  const key = rowCount > 1 ? chooseKey(relations, profiles) : undefined;
  if (key) {
    const id = createUniqueId(["one row per", ...key.columns], ids);
    rules.push({
      id,
      kind: "grain",
      columns: key.columns,
      value: null,
      checked: rowCount,
      exceptions: key.surplusRows,
    });
  }
  let exactQuota = MAX_DEPENDENCIES - determinants.filter(({ exceptions }) => exceptions > 0).length;
  for (const { from, to, checked, exceptions } of determinants) {
    if (exceptions === 0 && exactQuota-- <= 0) continue;
    const id = createUniqueId([from, "gives", to], ids);
    rules.push({ id, kind: "determines", columns: [from, to], value: null, checked, exceptions });
  }
  return rules.map((rule) => ({ ...rule, support: rule.checked === 0 ? 1 : 1 - rule.exceptions / rule.checked }));
}
