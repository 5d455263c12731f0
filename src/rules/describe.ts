// Builds the outline of a compiled ruleset.

import { type ColumnOutline, DATA, type Outline } from "../model/outline.ts";
import type { Catalog } from "./catalog.ts";
import { parseValueSet } from "./checks/membership.ts";
import type { Rule } from "./plan.ts";
import type { ColumnSource, RulesetSource } from "./schema.ts";

export function describeColumns(catalog: Catalog, sources: Map<number, ColumnSource>): ColumnOutline[] {
  return catalog.fields.flatMap((field, index) => {
    if (catalog.getTable(field.table).plan.role === "side" || "item" in field.origin) return [];
    const source = sources.get(index) ?? {};
    return {
      name: field.label,
      type: field.type.name as ColumnOutline["type"],
      description: source.description ?? null,
      owner: source.owner ?? null,
      sensitive: field.sensitive,
      optional: source.optional ?? false,
      declared: field.declared,
      allowed: parseValueSet(source.in),
      at: source.at ?? null,
    };
  });
}

export function describeTables(catalog: Catalog, sources: NonNullable<RulesetSource["tables"]>): Outline["tables"] {
  return Object.entries(sources).map(([name, source]) => ({
    name,
    lookup: source?.lookup ?? null,
    source: source?.source ?? null,
    nested: catalog.findTable(name)?.plan.role === "nested",
  }));
}

/** Whether an unconditional grain rule makes a subset of the key columns unique. */
export function isKeyUnique(catalog: Catalog, rules: Rule[]): boolean {
  const { key } = catalog.getTable(DATA).plan;
  return rules.some(
    ({ check, guards, table }) =>
      table === DATA &&
      check.kind === "grain" &&
      guards.length === 0 &&
      check.fields.every((field) => key.includes(field)),
  );
}
