// Imports the tests of a dbt project.
import type { Importer } from "../translation.ts";
import { isManifest, readManifest } from "./manifest.ts";
import { RESOURCE_SECTIONS, readProperties } from "./properties.ts";
import { ResourceTranslator } from "./resource-translator.ts";
import { formatResourceKey } from "./resources.ts";

export const dbtImporter: Importer = {
  description: "a dbt properties file or manifest",
  origin: "a dbt project",
  canImport: (document) =>
    isManifest(document) || RESOURCE_SECTIONS.some((section) => Array.isArray(document[section])),
  translate(document, remarks, { connection }) {
    const { resources, variables } = (isManifest(document) ? readManifest : readProperties)(document, remarks);
    const project = {
      resources: new Map(resources.map((resource) => [formatResourceKey(resource), resource])),
      variables,
      connection,
    };
    return resources.map((resource) => new ResourceTranslator(resource, project).translate());
  },
};
