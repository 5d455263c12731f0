// Tells a value that is only written another way, such as `4.30` for `4.3`, from one that changed.
// Marks hash the original text, so this compares the stored cells, and only where the marks differ.

import { listCheckedFields } from "../../engine/compile/dependencies.ts";
import { getCanonicalTexts } from "../../engine/execute/canonical-text.ts";
import { type Cells, type Finding, MASK, type Member } from "../../model/finding.ts";
import type { Details } from "../../model/finding-text.ts";
import type { Field, Plan, Rule, TablePlan } from "../../rules/plan.ts";

export interface FindingPair {
  id: string;
  stored: Details;
  current: Finding;
}

/** The key and the values that `rule` judged, without those that are only evidence. */
function createCellSelector(plan: Plan, rule: Rule): (member: Member) => Cells {
  if (rule.check.kind === "sql") return ({ key, values }) => ({ ...key, ...values });
  const labels = new Set(listCheckedFields(rule).map((index) => plan.fields[index]?.label));
  // The identity of an anomaly about one row already shows that its masked key is the same.
  const isAboutRow = plan.outline.rules.some(({ id, about }) => id === rule.id && about === "row");
  return ({ key, values }) => ({
    ...Object.fromEntries(Object.entries(key).filter(([, text]) => !isAboutRow || text !== MASK)),
    ...Object.fromEntries(Object.entries(values).filter(([label]) => labels.has(label))),
  });
}

/** Undefined unless the cells show all that the marks cover: no row is omitted, and no cell is masked. */
function getComparableRows({ members, count, marks }: Details, selectCells: (member: Member) => Cells) {
  if (members.length === 0 || members.length < Math.max(count, marks.length)) return undefined;
  const rows = members.map(selectCells);
  const isHidden = (text: string | null) => text?.includes(MASK);
  return rows.some((cells) => Object.values(cells).some(isHidden)) ? undefined : rows;
}

function isSubMultiset(items: string[], container: string[]): boolean {
  const available = Map.groupBy(container, (item) => item);
  return items.every((item) => available.get(item)?.pop() !== undefined);
}

/** The ids of the pairs in which, compared by type, each current row equals a stored row. */
export async function findReformattedIds(plan: Plan, pairs: FindingPair[]): Promise<Set<string>> {
  const selectors = new Map<string, ReturnType<typeof createCellSelector> | undefined>();
  const candidates = pairs.flatMap(({ id, stored, current }) => {
    if (current.marks.every((mark) => stored.marks.includes(mark))) return [];
    const selectCells = selectors.getOrInsertComputed(current.rule, () => {
      const rule = plan.rules.find((one) => one.id === current.rule);
      return rule && createCellSelector(plan, rule);
    });
    const [before, after] = [stored, current].map((details) => selectCells && getComparableRows(details, selectCells));
    return before && after ? [{ id, before, after }] : [];
  });

  const textsByLabel = new Map<string, Set<string>>();
  for (const cells of candidates.flatMap(({ before, after }) => [...before, ...after])) {
    for (const [label, text] of Object.entries(cells)) {
      if (text !== null) textsByLabel.getOrInsertComputed(label, () => new Set()).add(text);
    }
  }
  const canonicalByLabel = new Map<string, Map<string, string>>();
  for (const [label, texts] of textsByLabel) {
    const field: Field | undefined = plan.fields.find((one) => one.label === label);
    if (!field || texts.size < 2) continue;
    const { parseOptions } = plan.tables.find(({ name }) => name === field.table) as TablePlan;
    canonicalByLabel.set(label, await getCanonicalTexts(field, parseOptions, [...texts]));
  }

  const serializeRow = (cells: Cells) =>
    JSON.stringify(
      Object.entries(cells).map(([label, text]) => {
        const value = text === null ? undefined : canonicalByLabel.get(label)?.get(text);
        return value === undefined ? { text } : { value };
      }),
    );
  const hasSameText = (before: Cells[], after: Cells[]) =>
    isSubMultiset(
      after.map((cells) => JSON.stringify(cells)),
      before.map((cells) => JSON.stringify(cells)),
    );
  // With the same text, the marks differ for a reason that the cells do not show.
  const reformatted = candidates.filter(
    ({ before, after }) =>
      isSubMultiset(after.map(serializeRow), before.map(serializeRow)) && !hasSameText(before, after),
  );
  return new Set(reformatted.map(({ id }) => id));
}
