// Reads the manifest.json that `dbt parse` writes.
import type { SourceObject } from "../source-document.ts";
import type { RemarkCollector } from "../translation.ts";
import {
  formatResourceKey,
  listFreshnessTests,
  mergeConfig,
  type Project,
  parseReference,
  type Resource,
  readColumn,
  readDescription,
  readOwner,
  SINGULAR_TEST_REASON,
  toMapping,
  toMappings,
  toText,
} from "./resources.ts";

export const isManifest = ({ metadata }: SourceObject): boolean =>
  /\/manifest\//.test(String(toMapping(metadata).dbt_schema_version));

function readNode(node: SourceObject): Resource {
  const { name, schema, alias, identifier, version, latest_version } = node;
  const { meta, contract, column_types, freshness, loaded_at_field } = mergeConfig(node);
  const columns = toMappings(Object.values(toMapping(node.columns))).map(readColumn);
  const seedColumns = Object.entries(toMapping(column_types)).map(([column, type]) =>
    readColumn({ name: column, data_type: type }),
  );
  const sourceName = toText(node.source_name);
  return {
    name: toText(version) === toText(latest_version) ? String(name) : `${name}_v${version}`,
    sourceName,
    relation: [schema, identifier ?? alias ?? name].filter(Boolean).join("."),
    description: readDescription(node.description),
    owner: readOwner({ ...toMapping(node.source_meta), ...toMapping(meta) }),
    columns: [...columns, ...seedColumns],
    allColumnNames: toMapping(contract).enforced === true ? columns.map((column) => column.name) : undefined,
    tests: sourceName ? listFreshnessTests(node.freshness ?? freshness, node.loaded_at_field ?? loaded_at_field) : [],
  };
}

export function readManifest(manifest: SourceObject, remarks: RemarkCollector): Project {
  const nodes = Object.entries({ ...toMapping(manifest.nodes), ...toMapping(manifest.sources) }).map(
    ([id, node]) => [id, toMapping(node)] as const,
  );
  const resourcesById = new Map(
    nodes
      .filter(([, node]) => ["model", "seed", "snapshot", "source"].includes(String(node.resource_type)))
      .map(([id, node]) => [id, readNode(node)]),
  );
  const resourcesByKey = new Map(resourcesById.values().map((resource) => [formatResourceKey(resource), resource]));
  for (const [id, node] of nodes.filter(([, { resource_type }]) => resource_type === "test")) {
    const { name, namespace, kwargs } = toMapping(node.test_metadata);
    const { model, ...testArguments } = toMapping(kwargs);
    // Only a model's test has `attached_node`, and only since dbt 1.5.
    const reference = parseReference(String(model));
    const resource =
      resourcesById.get(String(node.attached_node)) ?? (reference && resourcesByKey.get(formatResourceKey(reference)));
    if (name === undefined) remarks.omit(id, SINGULAR_TEST_REASON);
    else if (!resource) remarks.omit(id, "The manifest does not have the table that it tests.");
    else {
      resource.tests.push({
        name: [namespace, name].filter(Boolean).join("."),
        column: undefined,
        arguments: testArguments,
        config: toMapping(node.config),
      });
    }
  }
  return { resources: [...resourcesById.values()], variables: {} };
}
