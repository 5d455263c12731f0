import type { ValueType } from "../model/value-type.ts";

export * from "../model/value-type.ts";

export const TEXT: ValueType = { name: "text" };
export const INTEGER: ValueType = { name: "integer" };
export const FLOAT: ValueType = { name: "float" };
export const BOOLEAN: ValueType = { name: "boolean" };
export const DATE: ValueType = { name: "date" };
export const TIMESTAMP: ValueType = { name: "timestamp" };
export const LOCAL_TIMESTAMP: ValueType = { name: "timestamp", isLocal: true };
export const TIME: ValueType = { name: "time" };
export const INTERVAL: ValueType = { name: "interval" };
export const JSON_TYPE: ValueType = { name: "json" };

export const MAX_DIGITS = 38;
export const DEFAULT_SCALE = 9;
export const MAX_PRODUCT_SCALE = 18;
/** A quotient of exact numbers is rounded to this many decimals. */
export const QUOTIENT_SCALE = 18;

export const createExactType = (scale: number): ValueType => (scale === 0 ? INTEGER : { name: "decimal", scale });
export const createArrayType = (element: ValueType): ValueType => ({ name: "array", element });
export const getScale = (type: ValueType): number => type.scale ?? 0;
export const isExact = (type: ValueType): boolean => type.name === "integer" || type.name === "decimal";
export const isNumber = (type: ValueType): boolean => isExact(type) || type.name === "float";
export const isTime = (type: ValueType): boolean => type.name === "date" || type.name === "timestamp";
export const isTemporal = (type: ValueType): boolean =>
  isTime(type) || type.name === "time" || type.name === "interval";

/** Whether a value of one type is a value of the other, with no conversion. */
export const isSameType = (left: ValueType, right: ValueType): boolean =>
  left.name === right.name &&
  getScale(left) === getScale(right) &&
  left.isLocal === right.isLocal &&
  (!left.element || isSameType(left.element, right.element ?? TEXT));

/** The type in which values of both can be compared, if there is one. */
export function findCommonType(left: ValueType, right: ValueType): ValueType | undefined {
  if (isExact(left) && isExact(right)) return getScale(left) >= getScale(right) ? left : right;
  if (isNumber(left) && isNumber(right)) return FLOAT;
  if (left.element && right.element) {
    const element = findCommonType(left.element, right.element);
    return element && createArrayType(element);
  }
  if (isSameType(left, right)) return right.ignoreCase || right.promotesTo ? right : left;
  if (!isTime(left) || !isTime(right)) return undefined;
  return [left, right].every((type) => type.isLocal || type.name === "date") ? LOCAL_TIMESTAMP : TIMESTAMP;
}

const TYPE_DESCRIPTIONS: Record<ValueType["name"], string> = {
  text: "text",
  integer: "a whole number",
  decimal: "a number",
  float: "a number",
  boolean: "true or false",
  date: "a date",
  timestamp: "a date and time",
  time: "a time of day",
  interval: "an interval",
  json: "JSON",
  array: "an array",
};

export const describeValueType = (type: ValueType): string => TYPE_DESCRIPTIONS[type.name];
