// Renders a translation as a valid ruleset. Elements that the compiler rejects are removed and listed as untranslated.
import { AssayError } from "../lib/errors.ts";
import type { Library, RulesetDiagnostic } from "../model/outline.ts";
import { compileRuleset } from "../rules/compile.ts";
import { readDocument } from "../rules/document.ts";
import { formatRuleset, type Path } from "../rules/ruleset-writer.ts";
import { type Fragment, isRule, type Remark, type Translation } from "./translation.ts";

const SECTIONS = ["title", "description", "owner", "source", "key", "input", "params", "tables", "columns", "rules"];
/** Each round compiles the whole ruleset, and finds up to 200 diagnostics. */
const MAX_ROUNDS = 10;

/** A stub library. The named formats that importers use are all patterns that ship with the service. */
const stubLibrary: Library = {
  lookupColumns: async () => undefined,
  templateText: async () => "pattern: .*",
  rulesetText: async () => undefined,
  ids: async () => [],
};

type Tree = Map<string | number, unknown>;

function assembleRuleset(fragments: Fragment[]): { ruleset: Tree; paths: Path[] } {
  const root: Tree = new Map();
  const paths = fragments.map((fragment) => {
    const { path, value } = fragment;
    const parent = path.slice(0, -1).reduce((tree, segment) => {
      if (!tree.has(segment)) tree.set(segment, new Map());
      return tree.get(segment) as Tree;
    }, root);
    const key = path.at(-1) as string;
    if (!parent.has(key)) parent.set(key, isRule(fragment) ? [] : value instanceof Map ? new Map() : value);
    return isRule(fragment) ? [...path, (parent.get(key) as unknown[]).push(value) - 1] : path;
  });
  return { ruleset: new Map(SECTIONS.filter((key) => root.has(key)).map((key) => [key, root.get(key)])), paths };
}

function buildHeaderComment({ untranslated, caveats }: Translation, origin: string): string[] {
  const formatSection = (heading: string, remarks: Remark[]): string[] =>
    remarks.length > 0 ? ["", heading, ...remarks.map(({ at: location, reason }) => `- ${location}: ${reason}`)] : [];
  return [
    `Imported from ${origin}.`,
    ...formatSection("Not translated:", untranslated),
    ...formatSection("Caveats:", caveats),
  ];
}

async function collectDiagnostics(text: string): Promise<RulesetDiagnostic[]> {
  try {
    await compileRuleset(text, stubLibrary, undefined, { isNew: true });
    return [];
  } catch (error) {
    if (!(error instanceof AssayError)) throw error;
    return error.details.faults as RulesetDiagnostic[];
  }
}

const comparePositions = (a: Omit<RulesetDiagnostic, "message">, b: typeof a): number =>
  a.line - b.line || a.column - b.column;

const createPublishError = (reason: string): AssayError =>
  new AssayError("invalid_request", `The document gives a ruleset that cannot be published. ${reason}`);

export async function buildPublishableRuleset(translation: Translation, origin: string): Promise<string> {
  let { fragments } = translation;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const { ruleset, paths } = assembleRuleset(fragments);
    const text = formatRuleset(ruleset, [[[], buildHeaderComment(translation, origin)]]);
    const diagnostics = await collectDiagnostics(text);
    if (diagnostics.length === 0) return text;
    const { locate, diagnostics: syntaxErrors } = readDocument(text);
    if (syntaxErrors[0]) throw createPublishError(syntaxErrors[0].message);
    const positions = fragments
      .map(({ location }, index) => ({ location, ...locate(paths[index] as Path, { key: true }) }))
      .sort(comparePositions);
    const rejected = new Set<string>();
    for (const diagnostic of diagnostics) {
      const { location } = positions.findLast((position) => comparePositions(position, diagnostic) <= 0) ?? {};
      if (location === undefined) throw createPublishError(diagnostic.message);
      if (!rejected.has(location)) translation.omit(location, diagnostic.message);
      rejected.add(location);
    }
    fragments = fragments.filter(({ location }) => !rejected.has(location));
  }
  throw createPublishError(`Too many of its parts are refused, such as ${translation.untranslated.at(-1)?.at}.`);
}
