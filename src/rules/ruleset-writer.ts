// Serialises a ruleset as readable YAML.
import { Document, isMap, isScalar, isSeq, type Node, Scalar, visit } from "yaml";

export type Path = (string | number)[];

export const YAML_OUTPUT_OPTIONS = { lineWidth: 120, flowCollectionPadding: true };
const MAX_INLINE_CHARACTERS = 80;

/** Builds a rule id from `names` that is not in `usedIds`, which maps each id to the last suffix tried for it. */
export function createUniqueId(names: string[], usedIds: Map<string, number>): string {
  const words = names
    .join(" ")
    .toLowerCase()
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .match(/[a-z\d_]+/g);
  const base = words?.join("-").replace(/^_+/, "").slice(0, 90) || "unnamed";
  let id = base;
  let suffix = usedIds.get(base) ?? 1;
  while (usedIds.has(id)) {
    suffix += 1;
    id = `${base}-${suffix}`;
  }
  usedIds.set(id, 1).set(base, suffix);
  return id;
}

const formatComment = (lines: string[]): string =>
  lines
    .flatMap((line) => line.replace(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}]+/gu, " ").match(/\S.{0,109}(?=\s|$)|\S+/g) ?? [""])
    .map((line) => ` ${line}`)
    .join("\n");

/** Each comment is placed above the node at its path. Use a `Map` to preserve the order of arbitrary keys. */
export function formatRuleset(ruleset: object, comments: [Path, string[]][]): string {
  // A ruleset's scalars are parsed as text, so 007 and NO need no quotes.
  const document = new Document(ruleset, (_, value) => (/^[nb]/.test(typeof value) ? String(value) : value), {
    schema: "failsafe",
    aliasDuplicateObjects: false,
  });
  visit(document, (position, node, ancestors) => {
    if (isScalar(node) && /^(?:null|~|<<|)$/i.test(String(node.value))) node.type = Scalar.QUOTE_DOUBLE;
    if (isScalar(node) && position === "value" && String(node.value).includes("\n")) node.type = Scalar.BLOCK_LITERAL;
    if (isSeq(node)) node.flow = node.items.every(isScalar);
    const isUnderColumns = isMap(node) && ancestors.length > 3 && !isSeq(ancestors.at(-1));
    if (isUnderColumns) node.flow = JSON.stringify(node).length <= MAX_INLINE_CHARACTERS;
  });
  for (const [path, lines] of comments.filter(([, commentLines]) => commentLines.length > 0)) {
    const parent = document.getIn(path.slice(0, -1), true);
    const pair = isMap(parent) && parent.items.find(({ key }) => (key as Scalar).value === path.at(-1));
    const node = path.length === 0 ? document : ((pair ? pair.key : document.getIn(path, true)) as Node);
    node.commentBefore = formatComment(lines);
  }
  return document.toString(YAML_OUTPUT_OPTIONS);
}
