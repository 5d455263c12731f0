// Translates properties to columns. An object's properties are read with `path`, and an array's with `each`.
import { z } from "zod";
import { foldName } from "../../lib/fold-name.ts";
import type { Path } from "../../rules/ruleset-writer.ts";
import { addRequiredCheck, addUniqueCheck, toTableName } from "../checks.ts";
import { getOwnEntry, namesSchema, parseElement, UntranslatableError } from "../source-document.ts";
import { formatSqlName } from "../sql.ts";
import { type RuleWriter, reserveName, type Translation } from "../translation.ts";
import { options, translateType } from "./options.ts";
import { translateQuality } from "./quality.ts";
import { itemsSchema, type Property, propertySchema, type SchemaObject } from "./schemas.ts";

export interface PropertyContext {
  translation: Translation;
  object: SchemaObject;
  location: string;
  scope: Path;
  /** The column names that are already in use in this table. */
  usedNames: Set<string>;
  /** The enclosing object, and the names of the properties that it requires. */
  parent?: { name: string; path: string; requires: string[] } | undefined;
}

export interface Column extends Property {
  location: string;
  path: string;
}

function createColumn({ parent, usedNames }: PropertyContext, property: Property, location: string): Column {
  const name = parent ? `${parent.name}_${property.name}` : property.name;
  reserveName(usedNames, name);
  const segment = property.physicalName ?? property.name;
  return { ...property, location, name, path: parent ? `${parent.path}.${segment}` : segment };
}

function declareColumn(writer: RuleWriter, { parent, usedNames }: PropertyContext, column: Column): void {
  const { name, physicalName = name, description, businessName, classification, path } = column;
  const isRenamed = !parent && foldName(physicalName) !== foldName(name);
  if (isRenamed && usedNames.has(foldName(physicalName)))
    writer.addCaveat("Its physicalName is another's name, so it is not used.");
  writer.addColumn(name, {
    description: description || businessName || undefined,
    aliases: isRenamed && !usedNames.has(foldName(physicalName)) ? [physicalName] : undefined,
    path: parent && path,
    optional: parent && true,
    sensitive: /^(?:public|internal|none|unclassified|)$/i.test(classification) ? undefined : true,
  });
}

/** Declares a table for the array's items, and returns its name. */
function declareItemsTable(writer: RuleWriter, { items, name, path }: Column): string {
  if (writer.scope.length > 0) throw new UntranslatableError("An array inside an array cannot be read.");
  const { logicalType, properties } = parseElement(itemsSchema, items ?? {});
  if (logicalType !== "object" && properties.length === 0)
    throw new UntranslatableError("Only the items of an array of objects can be read.");
  const table = toTableName(`${name}_items`);
  writer.set(["tables", table], { each: path });
  return table;
}

const createItemCountTranslator = (operator: string) => (writer: RuleWriter, column: Column, value: unknown) => {
  const count = parseElement(z.int(), value);
  if (operator === ">=" && count === 0) return;
  const assert = `count(${formatSqlName(declareItemsTable(writer, column))}) ${operator} ${count}`;
  writer.addRule([column.name, operator === ">=" ? "min items" : "max items"], {
    when: `${formatSqlName(column.name)} IS NOT NULL`,
    assert,
  });
};

const arrayOptionTranslators = { minItems: createItemCountTranslator(">="), maxItems: createItemCountTranslator("<=") };

function translateChildren(context: PropertyContext, column: Column): void {
  const { translation, scope } = context;
  const { location, name, path, properties, logicalTypeOptions, items } = column;
  translation.tryTranslate(`${location}.properties`, () => {
    const requires = parseElement(namesSchema.default([]), logicalTypeOptions.required ?? undefined);
    const declaredNames = properties.map((property) => propertySchema.safeParse(property).data?.name);
    const undeclared = requires.filter((key) => !declaredNames.includes(key)).map((key) => ({ name: key }));
    translateProperties({ ...context, location, parent: { name, path, requires } }, [...properties, ...undeclared]);
  });
  if (!items) return;
  const translateElement = (writer: RuleWriter): void => {
    const itemsContext = {
      ...context,
      location: `${location}.items`,
      scope: ["tables", declareItemsTable(writer, column)],
      usedNames: new Set<string>(),
    };
    translateProperties({ ...itemsContext, parent: undefined }, parseElement(itemsSchema, items).properties);
  };
  translation.tryTranslate(`${location}.items`, translateElement, scope);
}

function translateColumn(context: PropertyContext, column: Column): void {
  const { translation, object, scope, parent } = context;
  const { location, name, logicalTypeOptions, quality } = column;
  const tryTranslate = (key: string, translateElement: (writer: RuleWriter) => void): void =>
    translation.tryTranslate(`${location}${key}`, translateElement, scope);
  tryTranslate("", (writer) => declareColumn(writer, context, column));
  tryTranslate(".logicalType", (writer) => translateType(writer, column));
  const isNested = Boolean(parent) || scope.length > 0;
  if (column.required || column.primaryKey || parent?.requires.includes(name.slice(parent.name.length + 1))) {
    tryTranslate(".required", (writer) => {
      if (!column.required && column.primaryKey) writer.addCaveat("As part of the primary key, it is required.");
      if (parent) writer.options = { when: `${formatSqlName(parent.name)} IS NOT NULL` };
      addRequiredCheck(writer, name);
    });
  }
  if (column.unique) {
    tryTranslate(".unique", (writer) => {
      if (scope.length > 0) writer.addCaveat("It is unique within each record.");
      addUniqueCheck(writer, name);
    });
  }
  if (isNested && (column.primaryKey || column.relationships.length > 0))
    translation.omit(location, "The keys and relationships of a nested property are not imported.");
  if (column.enum) translation.omit(`${location}.enum`, "It is no part of versions 3.0 and 3.1 of the standard.");
  for (const [key, value] of Object.entries(logicalTypeOptions)) {
    if (value === null || key === "required" || (key === "uniqueItems" && !value)) continue;
    tryTranslate(`.logicalTypeOptions.${key}`, (writer) => {
      const translate = getOwnEntry(options, key) ?? getOwnEntry(arrayOptionTranslators, key);
      if (!translate) throw new UntranslatableError("The rule language has no such check.");
      translate(writer, column, value);
    });
  }
  for (const [index, rule] of quality.entries())
    tryTranslate(`.quality[${index}]`, (writer) => translateQuality(writer, rule, { object, column: name }));
  translateChildren(context, column);
}

export function translateProperties(context: PropertyContext, properties: unknown[]): Column[] {
  const columns: Column[] = [];
  for (const [index, input] of properties.entries()) {
    context.translation.tryTranslate(`${context.location}.properties[${index}]`, () => {
      const property = parseElement(propertySchema, input);
      columns.push(createColumn(context, property, `${context.location}.${property.name}`));
    });
  }
  for (const column of columns) translateColumn(context, column);
  return columns;
}
