// Paths that only the console links to. Paths that notifications also use are in services/links.ts.

import type { DocumentKind, DocumentName } from "../services/library/read.ts";
import { buildConsolePath } from "../services/links.ts";

export const libraryKinds = ["ruleset", "lookup", "template"] as const satisfies DocumentKind[];

const buildDocumentRoute = ({ kind, id }: DocumentName) => `/library/${kind}s/${encodeURIComponent(id)}`;

export const buildLibraryPath = (kind: DocumentKind) => buildConsolePath("/library", { kind });

export const buildDictionaryPath = (ruleset?: string) => buildConsolePath("/library/dictionary", { ruleset });

export const buildDocumentPath = (name: DocumentName, version?: number) =>
  buildConsolePath(buildDocumentRoute(name), { version: version?.toString() });

export const buildDiffPath = (name: DocumentName, from: number, to: number) =>
  buildConsolePath(`${buildDocumentRoute(name)}/diff`, { from: String(from), to: String(to) });

export const buildCheckPath = (ruleset: string) => buildConsolePath(`/check/${encodeURIComponent(ruleset)}`);
