// Converts another tool's rules to rulesets, without file access or a running service.
import { AssayError } from "../lib/errors.ts";
import { joinWords } from "../rules/phrase.ts";
import { createUniqueId } from "../rules/ruleset-writer.ts";
import { dbtImporter } from "./dbt/project.ts";
import { frictionlessImporter } from "./frictionless/package.ts";
import { greatExpectationsImporter } from "./great-expectations/suite.ts";
import { odcsImporter } from "./odcs/contract.ts";
import { buildPublishableRuleset } from "./publishable.ts";
import { parseSourceDocument, type SourceObject } from "./source-document.ts";
import { type Importer, type Remark, RemarkCollector } from "./translation.ts";

export const importFormats = ["odcs", "frictionless", "great-expectations", "dbt"] as const;
export type ImportFormat = (typeof importFormats)[number];

const importers: Record<ImportFormat, Importer> = {
  odcs: odcsImporter,
  frictionless: frictionlessImporter,
  "great-expectations": greatExpectationsImporter,
  dbt: dbtImporter,
};

export interface ImportOptions {
  /** Detected from the document when omitted. */
  format?: ImportFormat | undefined;
  /** The name of a ruleset that the document does not name. */
  name?: string | undefined;
  /** For dbt: the connection from which each ruleset reads its tables. */
  connection?: string | undefined;
}

export interface ImportRemark extends Remark {
  /** Null when the remark applies to the whole document. */
  ruleset: string | null;
}

export interface ImportResult {
  format: ImportFormat;
  /** One ruleset per table. */
  rulesets: { id: string; text: string }[];
  /** The source elements that the rulesets do not check. */
  untranslated: ImportRemark[];
  /** The source elements that are checked, but whose result can differ from the source tool's. */
  caveats: ImportRemark[];
}

const MAX_TABLES = 1000;
const MAX_ID_CHARACTERS = 90;

/** Throws `invalid_request` when the text is not a document of the format. */
export async function importRules(text: string, options: ImportOptions = {}): Promise<ImportResult> {
  return importDocument(parseSourceDocument(text), options);
}

export async function importDocument(document: SourceObject, options: ImportOptions): Promise<ImportResult> {
  const format = options.format ?? importFormats.find((name) => importers[name].canImport(document));
  if (!format || !importers[format].canImport(document)) {
    const expected = (format ? [format] : importFormats).map((name) => importers[name].description);
    throw new AssayError("invalid_request", `This is not ${joinWords(expected, "or")}.`);
  }
  if (options.connection !== undefined && format !== "dbt")
    throw new AssayError("invalid_request", `connection applies only to the format dbt, not ${format}.`);
  const result: ImportResult = { format, rulesets: [], untranslated: [], caveats: [] };
  const collectRemarks = (ruleset: string | null, { untranslated, caveats }: RemarkCollector): void => {
    for (const remark of untranslated) result.untranslated.push({ ruleset, ...remark });
    for (const remark of caveats) result.caveats.push({ ruleset, ...remark });
  };
  const [documentRemarks, ids] = [new RemarkCollector(), new Map<string, number>()];
  const translations = importers[format].translate(document, documentRemarks, options);
  if (translations.length > MAX_TABLES)
    throw new AssayError("limit_reached", `The document describes more than ${MAX_TABLES} tables.`);
  for (const translation of translations) {
    const id = createUniqueId([(translation.name ?? options.name ?? "imported").slice(0, MAX_ID_CHARACTERS)], ids);
    result.rulesets.push({ id, text: await buildPublishableRuleset(translation, importers[format].origin) });
    collectRemarks(id, translation);
  }
  collectRemarks(null, documentRemarks);
  return result;
}
