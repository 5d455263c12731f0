// Parses YAML or JSON to plain values, preserving the source text of every scalar.
import {
  type Document,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  type Pair,
  parseDocument,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import type { RulesetDiagnostic } from "../model/outline.ts";
import type { Locate } from "./diagnostics.ts";

const MAX_RULESET_CHARACTERS = 2_000_000;
const MAX_NESTING = 64;
const TOO_LONG = `longer than ${MAX_RULESET_CHARACTERS} characters.`;
const TOO_DEEP = `It nests deeper than ${MAX_NESTING} levels.`;
const MESSAGE_OVERRIDES: Record<string, string> = {
  RESOURCE_EXHAUSTION: TOO_DEEP,
  MULTIPLE_DOCS: 'A second YAML document starts here, after "---". A file holds one.',
};

export interface ParsedDocument {
  value: unknown;
  locate: Locate;
  diagnostics: RulesetDiagnostic[];
}

const pairIndexes = new WeakMap<YAMLMap, Map<unknown, Pair>>();

/** Indexes a mapping's pairs by key. The index is cached because thousands of keys may each have a diagnostic. */
function getPairsByKey(map: YAMLMap): Map<unknown, Pair> {
  return pairIndexes.getOrInsertComputed(
    map,
    () => new Map(map.items.map((pair) => [(pair.key as Scalar).value, pair])),
  );
}

function findOffset(document: Document, text: string, ...[path, options]: Parameters<Locate>): number {
  let node: Node | null = document.contents;
  for (const [depth, segment] of path.entries()) {
    const parent: Node | null = node;
    const pair = isMap(parent) ? getPairsByKey(parent).get(segment) : undefined;
    const useKey = options?.key && depth === path.length - 1;
    const child: unknown = isSeq(parent)
      ? parent.items[Number(segment)]
      : useKey
        ? pair?.key
        : (pair?.value ?? pair?.key);
    if (!child) break;
    node = child as Node;
  }
  const [start = 0, end = 0] = node?.range ?? [];
  if (!options?.word) return start;
  const word = RegExp.escape(options.word);
  return start + Math.max(0, text.slice(start, end).search(new RegExp(`(?<!\\w)${word}(?!\\w)`, "i")));
}

/** Converts a scalar to its value. It is called again for each alias of the scalar. Integers arrive as `bigint`. */
type ScalarResolver = (scalar: Scalar, isInList: boolean) => unknown;

/** Inside a list, `null` is kept as text: `missing: [NA, null]`. */
const resolveAsText: ScalarResolver = ({ value, source }, isInList) =>
  value !== null || (isInList && source) ? source : null;

function findDuplicateKey({ items }: YAMLMap): Node | undefined {
  const seen = new Set<unknown>();
  return items.map(({ key }) => key as Scalar).find(({ value }) => seen.size === seen.add(value).size);
}

/**
 * Replaces each alias with its target node and converts each scalar with `resolveScalar`. Returns the first error.
 * The `yaml` library takes quadratic time to resolve aliases and to find duplicate keys, so both are done here.
 */
function resolveNodes(document: Document, resolveScalar: ScalarResolver): { message: string; node: Node } | undefined {
  const anchors = new Map<string, Node>();
  const anchored = new Set<Node>();
  let characterCount = 0;
  let firstError: ReturnType<typeof resolveNodes>;
  visit(document, {
    Node(_, node, ancestors) {
      const stopWithError = (message: string, errorNode: Node = node): symbol => {
        firstError = { message, node: errorNode };
        return visit.BREAK;
      };
      if (ancestors.length > 2 * MAX_NESTING) return stopWithError(TOO_DEEP);
      if (isAlias(node)) {
        const target = anchors.get(node.source);
        if (!target) return stopWithError(`The alias *${node.source} has no anchor before it.`);
        return ancestors.includes(target) ? stopWithError("An alias cannot stand inside what it names.") : target;
      }
      if (node.anchor && !anchored.has(node)) {
        anchors.set(node.anchor, node);
        anchored.add(node);
      }
      characterCount += (isScalar(node) && node.source?.length) || 1;
      if (characterCount > MAX_RULESET_CHARACTERS)
        return stopWithError(`With its aliases written out, it is ${TOO_LONG}`);
      const duplicateKey = isMap(node) && findDuplicateKey(node);
      if (duplicateKey) return stopWithError("This is not valid YAML: Map keys must be unique.", duplicateKey);
      if (!isScalar(node) || typeof node.value === "symbol") return undefined;
      if (node.value === "__proto__")
        return stopWithError(`The name "__proto__" is reserved: give the column an alias.`);
      node.value = resolveScalar(node, isSeq(ancestors.at(-1)));
      return undefined;
    },
  });
  return firstError;
}

export function readDocument(text: string, resolveScalar = resolveAsText): ParsedDocument {
  const createFailure = (message: string): ParsedDocument => ({
    value: undefined,
    locate: () => ({ line: 1, column: 1 }),
    diagnostics: [{ message, line: 1, column: 1 }],
  });
  if (text.length > MAX_RULESET_CHARACTERS) return createFailure(`It is ${TOO_LONG}`);

  const lineCounter = new LineCounter();
  const document = parseDocument(text, {
    lineCounter,
    prettyErrors: false,
    merge: true,
    stringKeys: true,
    uniqueKeys: false,
    intAsBigInt: true,
  });
  const getPosition = (offset: number): { line: number; column: number } => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(1, line), column: col };
  };
  const locate: Locate = (path, options) => getPosition(findOffset(document, text, path, options));
  const diagnostics = [...document.errors, ...document.warnings].map(({ code, message, pos }) => ({
    message: MESSAGE_OVERRIDES[code] ?? `This is not valid YAML: ${message}.`,
    ...getPosition(pos[0]),
  }));
  if (diagnostics.length > 0) return { value: undefined, locate, diagnostics };

  const nodeError = resolveNodes(document, resolveScalar);
  if (nodeError) {
    const { message, node } = nodeError;
    return { value: undefined, locate, diagnostics: [{ message, ...getPosition(node.range?.[0] ?? 0) }] };
  }
  try {
    return { value: document.toJS(), locate, diagnostics };
  } catch (error) {
    return createFailure(`This is not valid YAML: ${(error as Error).message}.`);
  }
}
