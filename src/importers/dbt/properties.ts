// Reads a dbt properties file, or all of a project's files merged into one document.
import { isMapping, type SourceObject } from "../source-document.ts";
import type { RemarkCollector } from "../translation.ts";
import {
  listFreshnessTests,
  mergeConfig,
  type Project,
  type Resource,
  readColumn,
  readDescription,
  readOwner,
  SINGULAR_TEST_REASON,
  type TestDeclaration,
  toMapping,
  toMappings,
  toText,
} from "./resources.ts";

export const RESOURCE_SECTIONS = ["models", "seeds", "snapshots", "sources"] as const;

/** The keys of a test that dbt reads as its configuration, even outside `config`. */
const CONFIG_KEYS = new Set(
  `severity error_if warn_if where limit fail_calc enabled tags meta store_failures store_failures_as alias database
  schema name description`.split(/\s+/),
);

/** Returns the configuration that a section of dbt_project.yml gives to `path`. A deeper level overrides. */
function getProjectConfig(section: unknown, path: unknown[]): SourceObject {
  const config: SourceObject = {};
  let level = toMapping(section);
  for (const segment of [...path, undefined]) {
    for (const [key, value] of Object.entries(level)) {
      const name = key.replace(/^\+/, "");
      if (key !== segment) config[name] = name === "meta" ? { ...toMapping(config.meta), ...toMapping(value) } : value;
    }
    level = toMapping(level[String(segment)]);
  }
  return config;
}

function readTest(entry: unknown, column: string | undefined, defaults: SourceObject): TestDeclaration {
  const [name, body] = !isMapping(entry)
    ? [entry, {}]
    : "test_name" in entry
      ? [entry.test_name, entry]
      : (Object.entries(entry)[0] ?? []);
  const { config, arguments: nestedArguments, test_name, ...properties } = toMapping(body);
  const { true: settings = [], false: inlineArguments = [] } = Object.groupBy(
    Object.entries(properties),
    ([key]) => `${CONFIG_KEYS.has(key)}` as const,
  );
  return {
    name: String(name),
    column,
    arguments: { ...Object.fromEntries(inlineArguments), ...toMapping(nestedArguments) },
    config: { ...defaults, ...Object.fromEntries(settings), ...toMapping(config) },
  };
}

function readResource(properties: SourceObject, testDefaults: SourceObject): Resource {
  const { name, description, meta, column_types, contract, schema, alias, identifier, header } = properties;
  const readTests = ({ tests, data_tests }: SourceObject, column?: string): TestDeclaration[] =>
    [tests ?? [], data_tests ?? []].flat().map((entry) => readTest(entry, column, testDefaults));
  const columns = toMappings(properties.columns);
  const seedColumns = Object.entries(toMapping(column_types)).map(([column, type]) => ({
    name: column,
    data_type: type,
  }));
  const isContractEnforced = toMapping(contract).enforced === true;
  return {
    name: String(name),
    sourceName: toText(properties.source_name),
    relation: [properties.source_name && schema, identifier ?? alias ?? name].filter(Boolean).join("."),
    description: readDescription(description),
    owner: readOwner(meta),
    columns: [...columns, ...seedColumns].map(readColumn),
    allColumnNames: Array.isArray(header)
      ? header.map(String)
      : isContractEnforced
        ? columns.map((column) => readColumn(column).name)
        : undefined,
    tests: [
      ...columns.flatMap((column) => readTests(column, readColumn(column).name)),
      ...readTests(properties),
      ...(properties.source_name ? listFreshnessTests(properties.freshness, properties.loaded_at_field) : []),
    ],
  };
}

/** A table inherits its source's properties. Its `freshness: null` disables the source's. */
function listSourceTables(source: SourceObject): SourceObject[] {
  const { name, schema = name, loaded_at_field, freshness, meta, enabled, directories } = source;
  return toMappings(source.tables)
    .map(mergeConfig)
    .map((table) => ({
      ...{ source_name: name, schema, loaded_at_field, enabled, directories, ...table },
      meta: { ...toMapping(meta), ...toMapping(table.meta) },
      freshness: table.freshness === null ? null : { ...toMapping(freshness), ...toMapping(table.freshness) },
    }));
}

/** A merged document also has `project`, `singular_tests`, each entry's `directories` and each seed's `header`. */
export function readProperties(document: SourceObject, remarks: RemarkCollector): Project {
  const project = toMapping(document.project);
  const getPath = ({ directories }: SourceObject): unknown[] => [project.name, ...[directories ?? []].flat()];
  const tables = RESOURCE_SECTIONS.flatMap((section) =>
    toMappings(document[section]).flatMap((entry) => {
      const defaults = getProjectConfig(project[section], [...getPath(entry), entry.name]);
      const own = mergeConfig(entry);
      const properties = { ...defaults, ...own, meta: { ...toMapping(defaults.meta), ...toMapping(own.meta) } };
      return section === "sources" ? listSourceTables(properties) : [properties as SourceObject];
    }),
  );
  for (const path of [document.singular_tests ?? []].flat()) remarks.omit(String(path), SINGULAR_TEST_REASON);
  const resources = tables.flatMap((table) => {
    const location = toText(table.name) ?? "a table with no name";
    if (table.name === undefined || table.enabled === false) {
      remarks.omit(location, table.enabled === false ? "It is disabled in dbt." : "It needs a `name`.");
      return [];
    }
    if (toMappings(table.versions).some((version) => version.columns ?? version.tests ?? version.data_tests))
      remarks.omit(`${location}, versions`, "Only the tests that all versions share are read. Import the manifest.");
    return readResource(table, getProjectConfig(project.data_tests ?? project.tests, getPath(table)));
  });
  const variables = toMapping(project.vars);
  return { resources, variables: { ...variables, ...toMapping(variables[String(project.name)]) } };
}
