import { FAILED, SKIPPED } from "../outcome-builder.ts";
import { PARENT, ROW } from "../sql/frame.ts";
import {
  buildGroupIdentity,
  buildGroupKey,
  buildGroupKeys,
  buildIdentity,
  buildItemIdentity,
  hasEquivalentTexts,
} from "../sql/identity.ts";
import type { View } from "../sql/view.ts";
import type { CheckCompiler } from "./compiled-check.ts";
import { joinSharedDuplicates, usesSharedJoin } from "./shared-duplicates.ts";

/** Returns SQL that is NULL unless another row for which `isEvaluated` holds has the same `keys`. */
function buildDuplicateSql(view: View, isEvaluated: string, keys: string[], missingMatches = false): string {
  const on = keys.map((key): [string, string] => [key, key]);
  return view.joinAggregate(view, on, { where: isEvaluated, having: "count(*) > 1", missingMatches })("true");
}

/** Like `buildDuplicateSql`, but filters by `hash` first, which takes far less time and memory for wide keys. */
function buildHashedDuplicateSql(view: View, isEvaluated: string, hash: string, keys: string[]): string {
  const where = `${isEvaluated} AND ${buildDuplicateSql(view, isEvaluated, [view.share(hash)])}`;
  const row = view.views.names.next("k");
  const counted = [`${ROW} AS ${row}`, `count(*) OVER (PARTITION BY ${keys.join(", ")}) AS copies`];
  return view.frame.join({
    on: `${ROW} = ${row}`,
    // The join on `hash` has linked these rows.
    rowLinks: [],
    relation: (columns) => `SELECT ${row}, ${columns} FROM (${view.frame.select(counted, { where })}) WHERE copies > 1`,
  })("true");
}

export const compileGrainCheck: CheckCompiler<"grain"> = ({
  view,
  rule,
  check: { fields, skipMissing },
  outcomeBuilder,
}) => {
  outcomeBuilder.blockIfInvalid(fields);
  if (skipMissing) for (const field of fields) outcomeBuilder.addStep(`${view.cell(field).value} IS NULL`, SKIPPED);
  const getFieldType = (field: number) => view.views.field(field).type;
  // Items are unique within their record.
  const isNested = view.table.role === "nested";
  const record = isNested ? [PARENT] : [];
  const isEvaluated = outcomeBuilder.captureEvaluatedSql()();
  const group = isNested
    ? buildItemIdentity(view, buildIdentity(view, fields))
    : buildGroupIdentity(view, fields, isEvaluated);
  if (usesSharedJoin(view, rule) && !hasEquivalentTexts(view, fields)) {
    const identity = isNested ? `concat(${PARENT}, ' ', ${buildIdentity(view, fields)})` : group;
    outcomeBuilder.addStep(`${joinSharedDuplicates(view, isEvaluated, identity)} IS NOT NULL`, FAILED);
    return { group };
  }
  const keys = [...record, ...buildGroupKeys(view, fields)];
  const isWide = keys.length > 1 || fields.some((field) => getFieldType(field).name === "text");
  const hash = isWide && view.sql.dialect.hashKeys?.(keys);
  const repeated = hash
    ? buildHashedDuplicateSql(view, isEvaluated, hash, [
        ...record,
        ...fields.map((fieldIndex) => buildGroupKey(view, fieldIndex, view.buildReparseSql(fieldIndex))),
      ])
    : buildDuplicateSql(view, isEvaluated, keys, !skipMissing);
  outcomeBuilder.addStep(`${repeated} IS NOT NULL`, FAILED);
  return { group };
};
