import { foldName } from "../../lib/fold-name.ts";
import { parseJsonText } from "./records.ts";
import { isObject, type JsonValue } from "./values.ts";

export interface ResolvedPath {
  value: JsonValue;
  /** The keys that lead to `value`, as the data spells them. */
  keys: string[];
}

export const startsAsJsonContainer = (text: string): boolean => /^\s*[[{]/.test(text);

/** Returns the object or array that a string contains, and any other value unchanged. */
export function parseEmbeddedJson(value: JsonValue): JsonValue {
  return typeof value === "string" && startsAsJsonContainer(value) ? (parseJsonText(value) ?? value) : value;
}

/** Follows `a.b.0`. A key can contain dots, and its letter case is ignored where no key matches exactly. */
export function resolveJsonPath(root: JsonValue, steps: string[], start = 0): ResolvedPath | undefined {
  if (start === steps.length) return { value: root, keys: [] };
  const container = parseEmbeddedJson(root);
  for (let end = start + 1; end <= steps.length; end += 1) {
    const step = end === start + 1 ? (steps[start] as string) : steps.slice(start, end).join(".");
    const key = findKey(container, step);
    if (key === undefined) continue;
    const resolved = resolveJsonPath((container as Record<string, JsonValue>)[key] as JsonValue, steps, end);
    resolved?.keys.unshift(key);
    if (resolved) return resolved;
  }
  return undefined;
}

function findKey(container: JsonValue, step: string): string | undefined {
  if (Array.isArray(container))
    return /^\d+$/.test(step) && Number(step) < container.length ? String(Number(step)) : undefined;
  if (!isObject(container)) return undefined;
  if (Object.hasOwn(container, step)) return step;
  const foldedStep = foldName(step);
  return Object.keys(container).find((key) => foldName(key) === foldedStep);
}
