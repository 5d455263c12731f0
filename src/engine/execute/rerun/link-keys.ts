// Builds the SQL for the keys that link rows of different files. Rows that share none cannot affect each other's findings.
import { buildGroupKeys, buildRowIdentity, getTableKey, hasEquivalentTexts } from "../../compile/sql/identity.ts";
import { buildAndSql, buildIfSql, buildOrSql, filterTruthy } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import { REPORTED, type TableProgram } from "../../compile/table-program.ts";

/** Returns 52 bits of a hash as the mantissa of a double, which JavaScript reads without a BigInt. */
export const buildLinkKeySql = (values: string[]): string =>
  `CAST(hash(${values.join(", ")}) >> 12 AS DOUBLE) + ${2 ** 52}`;

export const getRowIdentitySql = (view: View): string => view.memoize("row identity", () => buildRowIdentity(view));

/** The failures of rows with one identity make one finding. */
function buildIdentityKeySql({ view, words, wordValues }: TableProgram): string {
  const key = buildLinkKeySql([getRowIdentitySql(view)]);
  if (getTableKey(view).length > 0) return key;
  // Without a key, an identity takes every column, so the scan computes it only for rows that may be reported.
  const reportTests = wordValues.flatMap((word, index) => {
    if (!view.frame.isLate(word)) return `${word} & ${REPORTED} <> 0`;
    return words[index]?.every(({ compiledCheck }) => compiledCheck.group) ? [] : "true";
  });
  return view.share(buildIfSql(buildOrSql(reportTests), key));
}

/** Whether rows that are equal in `keys` have the same identity, which links them already. */
function impliesIdentity(view: View, keys: string[]): boolean {
  const fields = getTableKey(view);
  if (fields.length === 0 || hasEquivalentTexts(view, fields)) return false;
  const groupKeys = buildGroupKeys(view, fields);
  const hash = view.sql.dialect.hashKeys?.(groupKeys);
  return groupKeys.every((key) => keys.includes(key)) || (!!hash && keys.includes(view.share(hash)));
}

/** Returns undefined if any row can affect any other. Call it before the scan, which must retain what the keys read. */
export function buildLinkKeys(table: TableProgram): string[] | undefined {
  const { view } = table;
  const { frame } = view;
  const rowLinks = frame.rowLinks && [...frame.rowLinks];
  if (!rowLinks || rowLinks.some(({ keys }) => keys.length === 0 || frame.isLate(keys.join()))) return undefined;
  const linkKeys = rowLinks
    .filter(({ keys }) => !impliesIdentity(view, keys))
    .map(({ keys, where }, index) => {
      const condition = buildAndSql(filterTruthy([where && !frame.isLate(where) && `(${where})`]));
      return buildIfSql(condition, buildLinkKeySql([String(index), ...keys]));
    });
  const allKeys = [buildIdentityKeySql(table), ...linkKeys];
  if (frame.isLate(allKeys.join())) return undefined;
  frame.select(allKeys);
  return allKeys;
}
