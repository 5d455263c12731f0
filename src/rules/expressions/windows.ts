// Binds ORDER BY lists and the windows of window functions.
import { RulesetError } from "../diagnostics.ts";
import { parseInterval } from "../interval.ts";
import { INTERVAL, isNumber, isTemporal, isTime, LOCAL_TIMESTAMP } from "../value-type.ts";
import { createInteger, toLocal } from "./calls.ts";
import type { Expression, FrameBound, Ordering, Window } from "./expression.ts";
import { getIntervalPart } from "./interval-parts.ts";
import type { NodeBinder } from "./node-binder.ts";
import type { SyntaxNode } from "./parse.ts";
import { convertExpression, expectNumber, unifyTypes } from "./typing.ts";

/** The bits of the parser's `frameOptions`. The bit for the end of a frame is twice that for its start. */
const FRAME = {
  explicit: 0x1,
  rows: 0x4,
  groups: 0x8,
  unboundedPreceding: 0x20,
  currentRow: 0x200,
  preceding: 0x800,
  following: 0x2000,
};
const EXCLUSIONS = [
  [0x8000, "CURRENT ROW"],
  [0x10000, "GROUP"],
  [0x20000, "TIES"],
] as const;

/** Intervals of the same span are equal, whatever their parts. */
export const toComparable = (value: Expression): Expression =>
  value.type.name === "interval" ? getIntervalPart(value, "span") : value;

/** As in PostgreSQL, a missing value is larger than any other, unless `missingLast` puts it last in both directions. */
export function bindOrdering(
  orders: SyntaxNode[],
  bind: (node: SyntaxNode) => Expression,
  missingLast = false,
): Ordering[] {
  return orders.map(({ SortBy: { node, sortby_dir: direction, sortby_nulls: nulls } }) => {
    if (direction === "SORTBY_USING") throw new RulesetError("ORDER BY takes ASC or DESC, not USING.", "USING");
    const descending = direction === "SORTBY_DESC";
    const nullsFirst = nulls === "SORTBY_NULLS_DEFAULT" ? descending && !missingLast : nulls === "SORTBY_NULLS_FIRST";
    const value = bind(node);
    if (value.type.name === "json")
      throw new RulesetError("JSON values have no order. Read a member with ->>, and cast it.", "ORDER");
    return { value: toComparable(value), descending, nullsFirst };
  });
}

/** Merges a window with the named windows that it refines. */
function resolveWindow(node: SyntaxNode, name: string | undefined, definitions: SyntaxNode[]): SyntaxNode {
  if (!name) return node;
  const index = definitions.findIndex(({ WindowDef }) => WindowDef.name.toLowerCase() === name.toLowerCase());
  const named = definitions[index]?.WindowDef;
  if (!named)
    throw new RulesetError(`Unknown window "${name}". Only a query can name one: write OVER (…) in full.`, name);
  const base = resolveWindow(named, named.refname, definitions.slice(0, index));
  return node.name === name ? base : { ...base, ...node };
}

function parseBounds(
  { frameOptions, startOffset, endOffset }: SyntaxNode,
  binder: NodeBinder,
): [FrameBound, FrameBound] {
  return [startOffset, endOffset].map((node, index): FrameBound => {
    const hasOption = (bit: number): boolean => (frameOptions & (bit << index)) !== 0;
    if (hasOption(FRAME.currentRow)) return { direction: "CURRENT ROW" };
    const direction = hasOption(FRAME.preceding) || hasOption(FRAME.unboundedPreceding) ? "PRECEDING" : "FOLLOWING";
    if (!node) return { direction };
    const offset = binder.bind(node);
    if (offset.kind === "literal" && offset.text !== null && !offset.text.includes("-")) return { direction, offset };
    throw new RulesetError(
      "A frame's offset is written out and is not negative, as in 3 PRECEDING or INTERVAL '1 day' PRECEDING.",
      "OVER",
    );
  }) as [FrameBound, FrameBound];
}

function getRowOffset({ direction, offset }: FrameBound): number | null {
  if (!offset) return direction === "CURRENT ROW" ? 0 : null;
  const text = offset.kind === "literal" ? (offset.text ?? "") : "";
  if (!/^\d{1,9}$/.test(text))
    throw new RulesetError("ROWS and GROUPS count by whole numbers. For a span of time, use RANGE.", "OVER");
  return Number(text) * (direction === "PRECEDING" ? -1 : 1);
}

/** Gives the order key and the offsets one numeric type, unless the offsets are in months. Updates `bounds` in place. */
function bindRangeKey(key: Expression, bounds: FrameBound[], binder: NodeBinder): Expression {
  const offsets = bounds.map(({ offset }) => offset as Expression);
  if (!isTemporal(key.type) && offsets.every(({ type }) => isNumber(type) || type.name === "text")) {
    const [number, ...distances] = unifyTypes([expectNumber(key, binder), ...offsets], binder, false);
    for (const [index, bound] of bounds.entries()) bound.offset = distances[index] as Expression;
    return number as Expression;
  }
  const intervals = offsets.map((offset) => convertExpression(offset, INTERVAL, binder));
  const parts = intervals.map((interval) =>
    interval.kind === "literal" ? parseInterval(interval.text ?? "") : undefined,
  );
  const hasMonths = isTime(key.type) && parts.some((part) => part?.months);
  if (hasMonths && parts.some((part) => part?.days || part?.microseconds))
    throw new RulesetError(
      "A RANGE frame is measured in months, or in days and smaller units, but not in both.",
      "RANGE",
    );
  for (const [index, bound] of bounds.entries()) {
    const offset = hasMonths ? createInteger(parts[index]?.months ?? 0) : toComparable(intervals[index] as Expression);
    Object.assign(bound, { offset }, hasMonths && { isMonths: true });
  }
  if (key.type.name === "time") return binder.call("time_microseconds", key);
  // An interval has already been replaced by its span.
  if (isNumber(key.type)) return key;
  if (hasMonths || !isTime(key.type)) return convertExpression(key, LOCAL_TIMESTAMP, binder);
  return binder.call("epoch_microseconds", parts.some((part) => part?.days) ? toLocal(key) : key);
}

export function bindWindow(over: SyntaxNode, binder: NodeBinder): Window {
  const node = resolveWindow(over, over.name ?? over.refname, binder.scope.windows ?? []);
  const window: Window = {
    partition: (node.partitionClause ?? []).map(binder.bind).map(toComparable),
    order: bindOrdering(node.orderClause ?? [], binder.bind),
  };
  const options: number = node.frameOptions;
  if (!(options & FRAME.explicit)) return window;
  const [, exclude] = EXCLUSIONS.find(([bit]) => options & bit) ?? [];
  if (exclude) window.exclude = exclude;
  const bounds = parseBounds(node, binder);
  if (options & FRAME.rows) return { ...window, rows: [getRowOffset(bounds[0]), getRowOffset(bounds[1])] };
  const [first, second] = window.order;
  if (options & FRAME.groups) {
    if (!first) throw new RulesetError("A GROUPS frame needs an ORDER BY.", "GROUPS");
    for (const bound of bounds) getRowOffset(bound);
    return { ...window, peers: { mode: "GROUPS", bounds } };
  }
  const offsetBounds = bounds.filter(({ offset }) => offset);
  if (offsetBounds.length > 0) {
    if (!first || second)
      throw new RulesetError("A RANGE frame with an offset needs exactly one ORDER BY value.", "RANGE");
    first.value = bindRangeKey(first.value, offsetBounds, binder);
  }
  return { ...window, peers: { mode: "RANGE", bounds } };
}
