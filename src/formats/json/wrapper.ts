// Detects a table wrapped in one object, such as {"data": [...]}, which would be read as one row and could pass.
import { AssayError } from "../../lib/errors.ts";
import { foldName } from "../../lib/fold-name.ts";
import type { ReadSpec } from "../../model/table.ts";
import { createColumnMatcher } from "../columns.ts";
import { isObject, type JsonObject, type JsonValue } from "./values.ts";

/** Lists possible headers in `value`: the keys of a collection's first record, or an array of strings. */
function listCandidateHeaders(value: JsonValue, isInCollection = false): string[][] {
  if (Array.isArray(value)) {
    const first = value.find(isObject);
    return first ? listCandidateHeaders(first, true) : [value.filter((item) => typeof item === "string")];
  }
  if (!isObject(value)) return [];
  const members = Object.values(value);
  if (members.length > 1 && members.every((member) => isObject(member) && haveSameKeys(member, members[0])))
    return listCandidateHeaders(members[0] as JsonObject, true);
  const nestedHeaders = members.flatMap((member) => listCandidateHeaders(member, isInCollection));
  return isInCollection ? [Object.keys(value), ...nestedHeaders] : nestedHeaders;
}

const getKeys = (value: JsonValue | undefined): string[] =>
  Array.isArray(value) || isObject(value) ? Object.keys(value) : [];

const haveSameKeys = (one: JsonValue, other: JsonValue | undefined): boolean =>
  `${getKeys(one)}` === `${getKeys(other)}`;

/** Detects pandas' default layout, in which each member is a column that maps row numbers to values. */
function isColumnOriented(record: JsonObject): boolean {
  const members = Object.values(record);
  const rows = getKeys(members[0]);
  const isNumbered = rows.length > 1 && rows.every((key) => /^\d+$/.test(key));
  return members.length > 1 && isNumbered && members.every((member) => haveSameKeys(member, members[0]));
}

/** Throws if the input's only record is a wrapper around the rows that the ruleset describes. */
export function assertNotWrapper(record: JsonObject, { columns, mapping, nested = {} }: ReadSpec): void {
  const match = createColumnMatcher({ columns: columns.filter(({ path }) => !path), mapping });
  const paths = [
    ...columns.flatMap(({ name, path }) => path ?? (name.includes(".") ? name : [])),
    ...Object.values(nested).map(({ each }) => each),
  ];
  const rootKeys = new Set(paths.map((path) => foldName(path.split(".")[0] as string)));
  const isRead = (key: string): boolean => match(key).length > 0 || rootKeys.has(foldName(key));
  const unread = Object.fromEntries(Object.entries(record).filter(([key]) => !isRead(key)));
  // A wrapper may have a `status` or an `id` of its own.
  const matchThreshold = 2 * Object.keys(record).filter(isRead).length;
  const isWrapper = listCandidateHeaders(unread).some((names) => names.filter(isRead).length > matchThreshold);
  if (!isWrapper && !(paths.length === 0 && matchThreshold > 0 && isColumnOriented(record))) return;
  throw new AssayError(
    "unreadable_input",
    "The input is one JSON object with many rows inside it. Send an array with an object for each row, or read an array inside it as a table with `each`.",
  );
}
