// Loads a ruleset and its includes as layers, each of which overrides the earlier ones.
import { didYouMean } from "../lib/nearest-match.ts";
import type { Library, RulesetDiagnostic } from "../model/outline.ts";
import { DiagnosticContext } from "./diagnostics.ts";
import { readDocument } from "./document.ts";
import { type RulesetSource, rulesetSchema } from "./schema.ts";
import { validateDocument } from "./validate-document.ts";

const MAX_INCLUDES = 50;

export interface Layer {
  /** Null for the ruleset itself, which comes last. */
  id: string | null;
  source: RulesetSource;
  context: DiagnosticContext;
}

/** `ownId` is the id under which `text` will be published. It is used to detect include cycles. */
export async function readLayers(
  text: string,
  library: Library,
  diagnostics: RulesetDiagnostic[],
  ownId?: string,
): Promise<Layer[]> {
  const layers: Layer[] = [];
  const seen = new Set<string>();
  const readLayer = async (
    layerText: string,
    id: string | null,
    includeStack: string[],
    includeContext?: DiagnosticContext,
  ): Promise<void> => {
    const document = readDocument(layerText);
    const context =
      includeContext?.forInclude(`the ruleset ${id}`) ?? new DiagnosticContext(diagnostics, document.locate);
    if (includeContext) for (const diagnostic of document.diagnostics) context.report(diagnostic.message);
    else diagnostics.push(...document.diagnostics);
    const source =
      document.diagnostics.length > 0 ? undefined : validateDocument(rulesetSchema, document.value, context);
    if (!source) return;
    for (const [index, included] of (source.include ?? []).entries()) {
      const entry = context.at("include", index);
      if (includeStack.includes(included)) entry.report(`The ruleset ${included} would include itself.`);
      if (seen.has(included) || includeStack.includes(included)) continue;
      seen.add(included);
      const includedText = await library.rulesetText(included);
      if (includedText === undefined)
        entry.report(`Unknown ruleset "${included}".${didYouMean(included, await library.ids("ruleset"))}`);
      else if (seen.size > MAX_INCLUDES) entry.report(`A ruleset includes at most ${MAX_INCLUDES} others.`);
      else await readLayer(includedText, included, [...includeStack, included], entry);
    }
    layers.push({ id, source, context });
  };
  await readLayer(text, null, ownId ? [ownId] : []);
  return layers;
}

type Section = "columns" | "params" | "tables";

/** Merges one section across layers. For a column or table defined twice, the later layer's keys take precedence. */
export function mergeSection<Key extends Section>(
  layers: Layer[],
  section: Key,
): { entries: NonNullable<RulesetSource[Key]>; getContext: (name: string) => DiagnosticContext } {
  const entries: Record<string, unknown> = {};
  const contexts = new Map<string, DiagnosticContext>();
  for (const { source, context } of layers) {
    for (const [name, entry] of Object.entries(source[section] ?? {})) {
      entries[name] = section === "params" ? entry : { ...(entries[name] as object), ...(entry as object) };
      contexts.set(name, context.at(section, name));
    }
  }
  return {
    entries: entries as NonNullable<RulesetSource[Key]>,
    getContext: (name) => contexts.get(name) as DiagnosticContext,
  };
}
