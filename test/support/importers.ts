import { importRules } from "../../src/importers/import.ts";
import { toInput, useEngine } from "./engine.ts";

export const toText = (document) => (typeof document === "string" ? document : JSON.stringify(document));

export function useImports() {
  const { check } = useEngine();

  /** Imports the document and runs its first ruleset. `failed` has each failed rule's rows, from 1. */
  return async function run(document, data, options = {}) {
    const imported = await importRules(toText(document));
    const result = await check(
      imported.rulesets[0].text,
      { ...toInput(toText(data)), format: Array.isArray(data) ? "json" : "csv" },
      options,
    );
    const failed = {};
    for (const { rule, rows } of result.findings)
      failed[rule] = [...(failed[rule] ?? []), ...rows].sort((a, b) => a - b);
    return { ...imported, failed, verdict: result.verdict, omitted: imported.untranslated.map(({ at }) => at) };
  };
}
