// Finds anomalies by any key or value that their cards show.
import { hideForeignEvidence } from "../../anomalies/member-access.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import { splitKey } from "../../model/key-terms.ts";
import { selectAnomalies } from "../../store/anomalies/history.ts";
import { selectSearchCandidates } from "../../store/anomalies/search.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import { type Anomaly, toAnomaly } from "../anomalies/history.ts";
import type { Context } from "../context.ts";

const BATCH_SIZE = 200;

const buildWordsPattern = (text: string) =>
  new RegExp(`(?<![\\p{L}\\p{N}])${RegExp.escape(text.trim())}(?![\\p{L}\\p{N}])`, "iu");

/** Tests the cells as they are displayed, so a search cannot confirm a guess at a masked or hidden value. */
function buildCellMatcher(text: string): (anomaly: Anomaly) => boolean {
  const named = splitKey(text);
  const [anyPattern, namedPattern] = [buildWordsPattern(text), named?.value.trim() && buildWordsPattern(named.value)];
  const column = named?.name.trim().toLowerCase();
  return (anomaly) =>
    [anomaly, ...anomaly.members]
      .flatMap(({ key, values }) => [...Object.entries(key), ...Object.entries(values)])
      .some(
        ([name, cell]) =>
          cell && (anyPattern.test(cell) || (namedPattern && name.toLowerCase() === column && namedPattern.test(cell))),
      );
}

/**
 * Returns the `limit` oldest matches. `text` is whole words of a cell in any letter case, or `column=words`. `filter`
 * must come from `authorizeAnomalyFilter`.
 */
export async function searchAnomalies({ store }: Context, filter: AnomalyFilter, text: string, limit: number) {
  const isMatch = buildCellMatcher(text);
  const candidateIds = await selectSearchCandidates(store, filter, splitKey(text)?.value ?? text);
  const matches: Anomaly[] = [];
  for (const ids of splitIntoBatches(candidateIds, BATCH_SIZE)) {
    const rows = await selectAnomalies(store, ids);
    matches.push(...rows.map((row) => hideForeignEvidence(toAnomaly(row), filter.evidenceOwners)).filter(isMatch));
    if (matches.length > limit) break;
  }
  return { items: matches.slice(0, limit), hasMore: matches.length > limit };
}
