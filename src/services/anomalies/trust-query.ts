// Rejects a trust query that can match no anomaly, because its result would always be "trusted".

import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import { splitKey } from "../../model/key-terms.ts";
import type { Outline } from "../../model/outline.ts";
import type { Context } from "../context.ts";
import { loadRuleset } from "../library/rulesets.ts";
import { getPendingRedactions } from "../sensitivity/redactions.ts";

export type TrustQuery = Pick<AnomalyFilter, "ruleset" | "partition" | "column" | "key" | "severity">;

/** Returns the reason why `terms` cannot identify one row of the ruleset, if there is one. */
function findKeyError(terms: string[], { key, columns }: Outline, maskedLabels: string[]): string | undefined {
  if (key.length === 0) return "has no key";
  const masked =
    columns.find(({ name, sensitive }) => sensitive && key.includes(name))?.name ??
    key.find((name) => maskedLabels.includes(name));
  if (masked) return `knows rows by the sensitive column "${masked}", which is stored masked`;
  const names = terms.flatMap((text) => splitKey(text)?.name ?? []);
  const knownBy = `knows rows by ${key.join(", ")}`;
  const unknownName = names.find((name) => !key.includes(name));
  if (unknownName) return `${knownBy}, not by "${unknownName}". Give a value that holds "=" as ${key[0]}=VALUE`;
  const isOneRow = terms.length <= key.length && new Set(names).size === names.length;
  return isOneRow ? undefined : `${knownBy}. Ask about one row at a time`;
}

export async function validateTrustQuery(
  context: Context,
  dataset: string,
  query: TrustQuery,
  rulesets: string[],
): Promise<void> {
  if (!query.key && !query.column) return;
  const checked = new Set<string>();
  for (const ruleset of rulesets) {
    const { outline } = (await loadRuleset(context, ruleset)).plan;
    for (const name of outline.rules.flatMap(({ columns }) => columns)) checked.add(name);
    const maskedLabels = (await getPendingRedactions(context, { ruleset, dataset })).flatMap(({ labels }) => labels);
    const keyError = query.key && findKeyError(query.key, outline, maskedLabels);
    if (keyError)
      throw new AssayError("invalid_request", `Trust cannot be asked by this "key": "${ruleset}" ${keyError}.`);
  }
  const unknownName = query.column?.find((name) => !checked.has(name));
  if (unknownName === undefined) return;
  throw new AssayError(
    "invalid_request",
    `No rule checks a column "${unknownName}".${didYouMean(unknownName, checked)}`,
  );
}
