// Computes a finding's identity under each of the plan's `previousIdentities`.

import { DATA } from "../../model/outline.ts";
import type { PreviousIdentity } from "../../rules/plan.ts";
import { formatCell } from "./sql/display.ts";
import { buildRowIdentity } from "./sql/identity.ts";
import type { View } from "./sql/view.ts";

/** One row under a previous identity. */
export interface PreviousRow {
  identity: PreviousIdentity;
  /** The text whose hash is the row's subject. */
  identityText: string;
  /** The cells of the previous key, unmasked. */
  keyText: string;
  hasKey: boolean;
}

const getKeyFields = (view: View, { keys }: PreviousIdentity): number[] => [
  ...new Set([...(keys[DATA] ?? []), ...(keys[view.table.name] ?? [])]),
];

/** For each previous identity, SQL for its text and then for the cells of its key. */
export function selectPreviousRows(view: View): string[] {
  return (view.views.plan.previousIdentities ?? []).flatMap((identity) => [
    buildRowIdentity(view, identity),
    ...getKeyFields(view, identity).map((field) => view.cell(field).raw),
  ]);
}

/** Parses the values of `selectPreviousRows`, which end a row's `head`. Undefined when the plan has no previous identity. */
export function createPreviousRowParser(view: View): ((head: unknown[]) => PreviousRow[]) | undefined {
  const layouts = view.views.plan.previousIdentities?.map((identity) => ({
    identity,
    fields: getKeyFields(view, identity),
  }));
  if (!layouts) return undefined;
  const valueCount = layouts.reduce((sum, { fields }) => sum + 1 + fields.length, 0);
  return (head) => {
    const values = head.slice(head.length - valueCount) as (string | null)[];
    return layouts.map(({ identity, fields }) => {
      const [identityText, ...cells] = values.splice(0, 1 + fields.length);
      const texts = fields.map((field, index) => formatCell(view, field, cells[index] ?? null));
      const keyText = texts.map((text) => `\0${text}`).join("");
      return { identity, identityText: identityText ?? "", keyText, hasKey: texts.some((text) => text !== null) };
    });
  };
}
