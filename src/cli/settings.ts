// Parses an owner or schedule file, which is YAML with the fields of its PUT request.
import { parseDocument, visit } from "yaml";
import type { RulesetDiagnostic } from "../model/outline.ts";
import { scheduleRequestSchema } from "../model/request-schemas.ts";
import { ownerRequestSchema } from "../notify/owner-settings.ts";
import type { Path } from "../rules/diagnostics.ts";
import { readDocument } from "../rules/document.ts";

export const settingsSchemas = { owner: ownerRequestSchema, schedule: scheduleRequestSchema };

function parseYamlValues(text: string): unknown {
  const document = parseDocument(text, { merge: true, stringKeys: true });
  // Retains the raw text of a number such as 007 or 1.10, which would otherwise become 7 or 1.1.
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === "number" && String(node.value) !== node.source) node.value = node.source;
    },
  });
  return document.toJS() ?? {};
}

export function readSettings(
  kind: keyof typeof settingsSchemas,
  text: string,
): { content?: Record<string, unknown>; dependencies?: string[]; diagnostics?: RulesetDiagnostic[] } {
  const { diagnostics, locate } = readDocument(text);
  if (diagnostics.length > 0) return { diagnostics };
  const { data, error } = settingsSchemas[kind].safeParse(parseYamlValues(text));
  if (data) return { content: data, dependencies: "parent" in data && data.parent ? [data.parent] : [] };
  return {
    diagnostics: error.issues.map(({ message, ...issue }) => {
      const keys = "keys" in issue ? issue.keys.slice(0, 1) : [];
      const path = issue.path as Path;
      const name = path.join(".");
      return { message: `${name && `${name}: `}${message}.`, ...locate([...path, ...keys], { key: keys.length > 0 }) };
    }),
  };
}
