// Validates a document against a schema. Each invalid value is reported, then repaired or removed to continue.
import { z } from "zod";
import { didYouMean, findNearestMatch } from "../lib/nearest-match.ts";
import type { DiagnosticContext, Path } from "./diagnostics.ts";

type Issue = z.core.$ZodIssue;
type Tree = Record<string | number, unknown>;

const MAX_PASSES = 4;
const TYPE_DESCRIPTIONS: Record<string, string> = { string: "a single value", array: "a list", tuple: "a list" };

const isTypeMismatch = (issue: Issue): boolean =>
  issue.path.length === 0 &&
  (issue.code === "invalid_type" || (issue.code === "invalid_value" && typeof issue.input !== "string"));

/** For a union, keeps only the issues of the alternative whose type matches the input. */
function flattenIssues(issues: Issue[], prefix: PropertyKey[] = []): Issue[] {
  return issues.flatMap((issue) => {
    const path = [...prefix, ...issue.path];
    if (issue.code !== "invalid_union") return [{ ...issue, path }];
    const alternatives = issue.errors.map((errors) => flattenIssues(errors));
    return flattenIssues(alternatives.find((errors) => !errors.some(isTypeMismatch)) ?? alternatives[0] ?? [], path);
  });
}

function findObjectSchemas(schema: z.core.$ZodType, path: Path): z.ZodObject[] {
  const [segment = "", ...rest] = path;
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => findObjectSchemas(option, path));
  if (schema instanceof z.ZodOptional || schema instanceof z.ZodNullable || schema instanceof z.ZodLazy) {
    return findObjectSchemas(schema.unwrap(), path);
  }
  if (path.length === 0) return schema instanceof z.ZodObject ? [schema] : [];
  if (schema instanceof z.ZodObject) return schema.shape[segment] ? findObjectSchemas(schema.shape[segment], rest) : [];
  if (schema instanceof z.ZodRecord) return findObjectSchemas(schema.valueType, rest);
  return schema instanceof z.ZodArray ? findObjectSchemas(schema.element, rest) : [];
}

const getNode = (root: unknown, path: Path): Tree | undefined =>
  path.reduce((node, segment) => node?.[segment] as Tree | undefined, root as Tree | undefined);

function removeValue(root: unknown, path: Path): void {
  const depth = path.findLastIndex(
    (segment, index) => typeof segment === "string" && getNode(root, path.slice(0, index + 1)) !== undefined,
  );
  if (depth >= 0) delete getNode(root, path.slice(0, depth))?.[path[depth] ?? ""];
}

function reportAndRepair(issue: Issue, schema: z.ZodType, root: unknown, context: DiagnosticContext): void {
  const path = issue.path as Path;
  const node = getNode(root, path);
  const name = `"${path.findLast((segment) => typeof segment === "string") ?? "document"}"`;
  if (issue.code === "unrecognized_keys" && node) {
    const knownKeys = findObjectSchemas(schema, path).flatMap((mapping) => Object.keys(mapping.shape));
    for (const key of issue.keys) {
      const commaHint =
        node[key] === null && /\W/.test(key) ? " Inside { }, put quotes around a value with a comma." : "";
      context.at(...path, key).report(`Unknown key "${key}".${commaHint || didYouMean(key, knownKeys)}`, { key: true });
      const nearestMatch = findNearestMatch(key, knownKeys);
      if (nearestMatch) node[nearestMatch] ??= node[key];
      delete node[key];
    }
    return;
  }
  if (issue.code === "invalid_value" && typeof node === "string") {
    const choices = issue.values.map(String);
    context.at(...path).report(`${name} is one of ${choices.join(", ")}; not "${node}".${didYouMean(node, choices)}`);
    const [nearestMatch, parent] = [findNearestMatch(node, choices), getNode(root, path.slice(0, -1))];
    if (nearestMatch && parent) parent[path.at(-1) ?? ""] = nearestMatch;
    else removeValue(root, path);
    return;
  }
  const expected =
    issue.code === "invalid_type" ? (TYPE_DESCRIPTIONS[issue.expected] ?? "a mapping of keys to values") : undefined;
  if (node === undefined || node === null) context.at(...path).report(`${name} needs a value.`);
  else context.at(...path).report(expected ? `${name} takes ${expected} here.` : `${name}: ${issue.message}`);
  removeValue(root, path);
}

export function validateDocument<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  context: DiagnosticContext,
): z.output<Schema> | undefined {
  if (typeof value !== "object" || value === null || Array.isArray(value)) {
    return context.report("Expected a mapping of keys to values.");
  }
  for (let pass = 0; pass < MAX_PASSES; pass += 1) {
    const result = schema.safeParse(value, { reportInput: true, jitless: true });
    if (result.success) return result.data;
    for (const issue of flattenIssues(result.error.issues)) reportAndRepair(issue, schema, value, context);
  }
  return undefined;
}
