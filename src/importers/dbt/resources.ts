// A dbt project's tables and tests, in one form for both its YAML and its manifest.
import { isMapping, type SourceObject } from "../source-document.ts";

export interface TestDeclaration {
  /** With its package, as in `dbt_utils.recency`. */
  name: string;
  /** The column under which the test is declared. */
  column: string | undefined;
  arguments: SourceObject;
  config: SourceObject;
}

export interface ResourceColumn {
  name: string;
  dataType: string | undefined;
  description: string | undefined;
  owner: string | undefined;
}

/** A model, seed, snapshot or source table. */
export interface Resource {
  name: string;
  /** Set for a source table. */
  sourceName: string | undefined;
  /** The table's name in the warehouse, with its schema if that is known. */
  relation: string;
  description: string | undefined;
  owner: string | undefined;
  columns: ResourceColumn[];
  /** Set if all of the table's columns are known, from a seed's header or an enforced contract. */
  allColumnNames: string[] | undefined;
  tests: TestDeclaration[];
}

export interface Project {
  resources: Resource[];
  variables: SourceObject;
}

export const toMapping = (value: unknown): SourceObject => (isMapping(value) ? value : {});
export const toMappings = (value: unknown): SourceObject[] => (Array.isArray(value) ? value.filter(isMapping) : []);
export const toText = (value: unknown): string | undefined =>
  ["string", "number", "bigint"].includes(typeof value) ? String(value).trim() || undefined : undefined;

/** dbt 1.10 moved several properties into `config`. Both locations are still in use. */
export const mergeConfig = (properties: SourceObject): SourceObject => ({
  ...properties,
  ...Object.fromEntries(Object.entries(toMapping(properties.config)).filter(([, value]) => value !== undefined)),
  meta: { ...toMapping(properties.meta), ...toMapping(toMapping(properties.config).meta) },
});

/** A rule has one owner, so the first of a list is used. */
export function readOwner(meta: unknown): string | undefined {
  const { owner, owners } = toMapping(meta);
  const [first] = [owner ?? owners].flat();
  return toText(isMapping(first) ? (first.name ?? first.email) : first)?.replace(/^[@#]/, "");
}

/** Omits a description that is a `doc()` block or another template. */
export const readDescription = (value: unknown): string | undefined =>
  /\{[{%]/.test(String(value)) ? undefined : toText(value);

export function readColumn(properties: SourceObject): ResourceColumn {
  const { name, data_type, description, meta } = mergeConfig(properties);
  return {
    name: String(name).replace(/^"(.*)"$/s, "$1"),
    dataType: toText(data_type),
    description: readDescription(description),
    owner: readOwner(meta),
  };
}

export const FRESHNESS_TEST = "source freshness";

/** Expresses a source table's `freshness` as one test for each threshold. */
export function listFreshnessTests(freshness: unknown, loadedAtField: unknown): TestDeclaration[] {
  const { warn_after, error_after, filter } = toMapping(freshness);
  return Object.entries({ warn: toMapping(warn_after), error: toMapping(error_after) })
    .filter(([, { count }]) => count !== undefined && count !== null)
    .map(([severity, { count, period }]) => ({
      name: FRESHNESS_TEST,
      column: undefined,
      arguments: { loaded_at_field: loadedAtField, count, period },
      config: { severity, where: filter },
    }));
}

export const SINGULAR_TEST_REASON = "A singular test is a templated query. Write it as a `sql` rule.";

/** Returns the table that a `ref()` or `source()` call in `text` names. */
export function parseReference(text: string): Pick<Resource, "name" | "sourceName"> | undefined {
  const [, kind, list = ""] = /\b(ref|source)\s*\(([^()]*)\)/.exec(text) ?? [];
  const names = list.split(",").flatMap((argument) => /^\s*(['"])(.+)\1\s*$/.exec(argument)?.[2] ?? []);
  const name = names.at(-1);
  return name === undefined ? undefined : { name, sourceName: kind === "source" ? names[0] : undefined };
}

export const formatResourceKey = ({ name, sourceName }: Pick<Resource, "name" | "sourceName">): string =>
  JSON.stringify([sourceName, name]);
