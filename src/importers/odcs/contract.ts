// Imports an Open Data Contract Standard (version 3) contract. Each object of its schema becomes a ruleset.
import { addBlanksCaveat, addForeignKey, addPrimaryKey, toTableName } from "../checks.ts";
import { parseElement, parseRequiredElement, UntranslatableError } from "../source-document.ts";
import { type Importer, type RuleWriter, Translation } from "../translation.ts";
import { translateProperties } from "./properties.ts";
import { translateQuality } from "./quality.ts";
import { contractSchema, objectSchema, propertySchema, relationshipSchema, type SchemaObject } from "./schemas.ts";

interface Reference {
  table: string;
  column: string;
  physicalName: string | undefined;
}

/** A reference is `object.property` by names, or `schema/object/properties/property` by ids. */
function resolveReference(objects: SchemaObject[], reference: string): Reference {
  const [idMatch, objectId, propertyId] = /^\/?schema\/([^/]+)\/properties\/([^/]+)$/.exec(reference) ?? [];
  const [nameMatch, table, column] = /^([^./#]+)\.([^./#]+)$/.exec(reference) ?? [];
  const object = objects.find(({ id, name }) => (idMatch ? id === objectId : name === table));
  const property = object?.properties
    .map((input) => propertySchema.pick({ id: true, name: true, physicalName: true }).safeParse(input).data)
    .find((candidate) => (idMatch ? candidate?.id === propertyId : candidate?.name === column));
  if (object && property) return { table: object.name, column: property.name, physicalName: property.physicalName };
  if (nameMatch && table && column) return { table, column, physicalName: undefined };
  throw new UntranslatableError(`${reference} is not a property of an object in this contract.`);
}

function addRelationship(
  writer: RuleWriter,
  objects: SchemaObject[],
  ownTable: string,
  input: unknown,
  column?: string,
): void {
  const { from = [], to } = parseElement(relationshipSchema, input);
  const [sources, targets] = [from, to].map((side) => side.map((text) => resolveReference(objects, text))) as [
    Reference[],
    Reference[],
  ];
  const target = targets[0]?.table;
  if (sources.some(({ table }) => table !== ownTable) || !target || targets.some(({ table }) => table !== target))
    throw new UntranslatableError("It does not lead from this object to one other.");
  const columns = column === undefined ? sources.map((source) => source.column) : [column];
  const targetColumns = targets.map((reference) => reference.column);
  addForeignKey(writer, columns, target === ownTable ? undefined : target, targetColumns);
  for (const { column: name, physicalName = name } of target === ownTable ? [] : targets) {
    if (physicalName.toLowerCase() !== name.toLowerCase())
      writer.set(["tables", toTableName(target), "columns", name], { aliases: [physicalName] });
  }
}

function translateObject(object: SchemaObject, objects: SchemaObject[]): Translation {
  const { name: table, businessName, description } = object;
  const translation = new Translation(table);
  translation.tryTranslate(`${table}.description`, (writer) => {
    writer.set([], { title: businessName ?? table, description });
    addBlanksCaveat(writer);
  });
  const columns = translateProperties(
    { translation, object, location: table, scope: [], usedNames: new Set() },
    object.properties,
  );
  if (columns.some(({ physicalType }) => /\d\s*[)\]]/.test(physicalType)))
    translation.addCaveat("physicalType", "It says how a value is stored. A size, as in varchar(18), is not checked.");
  const key = columns.filter((column) => column.primaryKey).sort((a, b) => a.primaryKeyPosition - b.primaryKeyPosition);
  const names = key.map(({ name }) => name);
  if (key.length > 0) translation.tryTranslate(`${table}.primaryKey`, (writer) => addPrimaryKey(writer, names));
  for (const [index, rule] of object.quality.entries())
    translation.tryTranslate(`${table}.quality[${index}]`, (writer) => translateQuality(writer, rule, { object }));
  for (const { location, name, relationships } of [...columns, { ...object, location: table, name: undefined }]) {
    for (const [index, input] of relationships.entries())
      translation.tryTranslate(`${location}.relationships[${index}]`, (writer) =>
        addRelationship(writer, objects, table, input, name),
      );
  }
  return translation;
}

export const odcsImporter: Importer = {
  description: "an ODCS contract (with `kind: DataContract`)",
  origin: "an Open Data Contract Standard contract",
  canImport: (document) => document.kind === "DataContract",
  translate(document, remarks) {
    const { schema, slaProperties } = parseRequiredElement(contractSchema, document);
    for (const [index, { property }] of slaProperties.entries())
      remarks.omit(
        `slaProperties[${index}] ${property ?? ""}`.trim(),
        "It is a promise about the service, not a rule for rows.",
      );
    if (schema.length === 0) remarks.addCaveat("schema", "The contract describes no table, so it gives no ruleset.");
    const objects = schema.map((input) => parseRequiredElement(objectSchema, input));
    return objects.map((object) => translateObject(object, objects));
  },
};
