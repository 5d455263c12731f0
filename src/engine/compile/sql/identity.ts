// Builds the SQL that identifies a row or a group from one run to the next.
import { DATA } from "../../../model/outline.ts";
import type { PreviousIdentity } from "../../../rules/plan.ts";
import { getKeylessColumns } from "../../../rules/row-identity.ts";
import { buildCanonicalSql, buildComparableSql, buildIdentitySql } from "./cells.ts";
import { buildEqualityKey } from "./collation.ts";
import { POINTER, READ_ERROR } from "./frame.ts";
import { buildCaseSql } from "./sql-builder.ts";
import type { View } from "./view.ts";

/** Returns the fields of the table's key, or none if the input lacks one of them. */
export const getTableKey = ({ views, table }: View): number[] =>
  views.context.keyless.includes(table.name) ? [] : table.key;

export function buildIdentity(view: View, fields: number[]): string {
  const values = fields.map((field) =>
    buildCanonicalSql(
      view.sql,
      { ...view.cell(field), value: view.buildReparseSql(field) },
      view.views.field(field).type,
    ),
  );
  return buildIdentitySql(view.sql, values);
}

/**
 * Identifies a row by the current key, or by that of `previous`. Without a key, a record is identified by every
 * column that is read, and an item by its JSON pointer.
 */
export function buildRowIdentity(view: View, previous?: PreviousIdentity): string {
  const { sql, table, views } = view;
  const key = previous ? (previous.keys[table.name] ?? []) : getTableKey(view);
  if (table.role === "nested")
    return buildItemIdentity(view, key.length > 0 ? buildIdentity(view, key) : POINTER, previous);
  // The key of an unreadable record is only displayed. As an identity, it would be evidence that its row was checked.
  if (key.length > 0) return buildCaseSql([[`${READ_ERROR} IS NOT NULL`, "'unreadable'"]], buildIdentity(view, key));
  const columns = previous?.columns ?? getKeylessColumns(views.plan);
  return buildIdentitySql(
    sql,
    columns.map(({ field }) => buildCanonicalSql(sql, view.cell(field), views.field(field).type)),
    columns.map(({ name }) => name),
  );
}

/** Prefixes an item's `identity` with that of its record. */
export const buildItemIdentity = (view: View, identity: string, previous?: PreviousIdentity): string =>
  buildIdentitySql(view.sql, [view.joinRecordValue(buildRowIdentity(view.views.getView(DATA), previous)), identity]);

export const buildGroupKey = ({ views, sql }: View, field: number, value: string): string =>
  buildEqualityKey(views, sql, value, views.field(field).type, [field]);

/** Returns the values of `fields` in the form in which they are grouped. */
export const buildGroupKeys = (view: View, fields: number[]): string[] =>
  fields.map((field) => view.share(buildGroupKey(view, field, view.cell(field).value)));

/** Whether the source's type can make two texts of one of `fields` equal, as `citext` does. */
export const hasEquivalentTexts = (view: View, fields: number[]): boolean =>
  fields.some(
    (field) => buildGroupKey(view, field, "value") !== buildComparableSql("value", view.views.field(field).type),
  );

/** Identifies the rows that meet `where` and are equal in `fields`. Of equivalent texts, the least is used. */
export function buildGroupIdentity(view: View, fields: number[], where: string): string {
  const identity = buildIdentity(view, fields);
  if (!hasEquivalentTexts(view, fields)) return identity;
  const keys = buildGroupKeys(view, fields).map((key): [string, string] => [key, key]);
  return `coalesce(${view.joinAggregate(view, keys, { where, missingMatches: true })(`min(${identity})`)}, ${identity})`;
}

/** The fields that a finding shows as its key: for an item, those of its record come first. */
export const getKeyFields = (view: View): number[] => [
  ...new Set([...getTableKey(view.views.getView(DATA)), ...getTableKey(view)]),
];
