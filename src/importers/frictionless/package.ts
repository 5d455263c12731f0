// Imports a Frictionless Table Schema, standalone or inside a resource or a package.
import { z } from "zod";
import { addBlanksCaveat, addForeignKey, addPrimaryKey, addRequiredCheck } from "../checks.ts";
import {
  isMapping,
  nameSchema,
  namesSchema,
  parseElement,
  parseRequiredElement,
  type Scalar,
  type SourceObject,
  UntranslatableError,
} from "../source-document.ts";
import { type Importer, type RemarkCollector, type RuleWriter, reserveName, Translation } from "../translation.ts";
import { addTextComparisonCaveat, type Field, fieldSchema, translateField, valueListSchema } from "./field.ts";

const metadata = { name: nameSchema.optional(), title: z.string().optional(), description: z.string().optional() };
const tableSchema = z.object({
  ...metadata,
  fields: z.array(z.unknown()),
  fieldsMatch: z.enum(["exact", "equal", "subset", "superset", "partial"]).default("exact"),
  missingValues: valueListSchema.default([""]),
  primaryKey: namesSchema.default([]),
  uniqueKeys: z.array(namesSchema).default([]),
  uniqueNulls: z.boolean().default(true),
  foreignKeys: z.array(z.unknown()).default([]),
});
type TableSchema = z.output<typeof tableSchema>;
const resourceSchema = z.object({
  ...metadata,
  schema: z.unknown().optional(),
  dialect: z.unknown().optional(),
  encoding: z.string().optional(),
});
type Resource = z.output<typeof resourceSchema>;
const foreignKeySchema = z.object({
  fields: namesSchema,
  reference: z.object({ resource: nameSchema.optional(), fields: namesSchema }),
});

/** Dialect settings that equal Assay's defaults and need no translation. */
const DIALECT_DEFAULTS = { quoteChar: '"', doubleQuote: true, skipInitialSpace: false, headerRows: [1], header: true };

/** Returns whether the input has a header. */
function translateDialect(translation: Translation, { dialect = {}, encoding }: Resource): boolean {
  if (encoding && !/^utf-?8/i.test(encoding))
    translation.tryTranslate("encoding", (writer) => writer.set(["input"], { charset: encoding }));
  if (!isMapping(dialect)) {
    translation.omit("dialect", "It is in another file.");
    return true;
  }
  const { csv, ...outer } = dialect;
  for (const [key, value] of Object.entries({ ...outer, ...(isMapping(csv) && csv) })) {
    const isDefault = JSON.stringify((DIALECT_DEFAULTS as SourceObject)[key]) === JSON.stringify(value);
    if (isDefault || /^(?:\$schema|csvddfVersion|lineTerminator)$/.test(key)) continue;
    translation.tryTranslate(`dialect.${key}`, (writer) => {
      if (!["delimiter", "header", "sheetName"].includes(key))
        throw new UntranslatableError("`input` has no such option.");
      writer.set(["input"], { [key === "sheetName" ? "sheet" : key]: value });
    });
  }
  return dialect.header !== false;
}

function getMissingMarkers(writer: RuleWriter, values: Scalar[]): Scalar[] | undefined {
  if (!values.includes("")) writer.addCaveat("An empty cell is missing, though its missingValues do not say so.");
  const markers = values.filter((value) => String(value).trim() !== "");
  return markers.length > 0 ? markers : undefined;
}

function readFields(translation: Translation, schema: TableSchema): Field[] {
  const [fields, names] = [[] as z.output<typeof fieldSchema>[], new Set<string>()];
  for (const [index, input] of schema.fields.entries()) {
    translation.tryTranslate(`fields[${index}]`, () => {
      const field = parseElement(fieldSchema, input);
      reserveName(names, field.name);
      fields.push(field);
    });
  }
  const numbers = fields.filter(({ type }) => type === "number" || type === "integer");
  const decimalChar = numbers.find(({ type }) => type === "number")?.decimalChar ?? ".";
  const groupChar = numbers.find((field) => field.groupChar && field.groupChar !== decimalChar)?.groupChar ?? "";
  translation.tryTranslate("decimalChar and groupChar", (writer) =>
    writer.set(["input"], {
      decimal: decimalChar === "." ? undefined : decimalChar,
      thousands: groupChar || undefined,
    }),
  );
  const separators = { decimalChar, groupChar };
  return fields.map((field) => ({ ...field, separators, isKey: schema.primaryKey.includes(field.name) }));
}

function translateHeader(writer: RuleWriter, { fields, fieldsMatch }: TableSchema): void {
  if (fieldsMatch === "superset" || fieldsMatch === "partial")
    throw new UntranslatableError(
      `Columns are \`optional\`, but what ${fieldsMatch} asks of the header is not checked.`,
    );
  const columnNames = fields.map((field) => parseElement(z.object({ name: nameSchema }), field).name);
  if (fieldsMatch !== "subset" && columnNames.length > 0)
    writer.addRule(["columns"], {
      header: { has: columnNames, only: true, ordered: fieldsMatch === "exact" || undefined },
    });
}

function translateKeys(translation: Translation, schema: TableSchema, fields: Field[], name: string | undefined): void {
  const addComparisonCaveats = (writer: RuleWriter, names: string[]): void => {
    for (const field of fields.filter((candidate) => names.includes(candidate.name)))
      addTextComparisonCaveat(writer, field);
  };
  if (schema.primaryKey.length > 0) {
    translation.tryTranslate("primaryKey", (writer) => {
      addComparisonCaveats(writer, schema.primaryKey);
      for (const column of schema.primaryKey) addRequiredCheck(writer, column);
      addPrimaryKey(writer, schema.primaryKey);
    });
  }
  for (const [index, grain] of schema.uniqueKeys.entries()) {
    translation.tryTranslate(`uniqueKeys[${index}]`, (writer) => {
      addComparisonCaveats(writer, grain);
      writer.addRule(["one row per", ...grain], { grain, missing: schema.uniqueNulls ? "skip" : undefined });
    });
  }
  for (const [index, input] of schema.foreignKeys.entries()) {
    translation.tryTranslate(`foreignKeys[${index}]`, (writer) => {
      const { fields: columns, reference } = parseElement(foreignKeySchema, input);
      const isSelf = ["", "self", name].includes(reference.resource ?? "");
      addComparisonCaveats(writer, columns);
      addForeignKey(writer, columns, isSelf ? undefined : reference.resource, reference.fields);
    });
  }
}

function translateResource(resource: Resource): Translation {
  const schema = parseRequiredElement(tableSchema, resource.schema);
  const translation = new Translation(resource.name ?? schema.name);
  const hasFieldMarkers = schema.fields.some((field) => isMapping(field) && field.missingValues);
  translation.tryTranslate("title", (writer) => {
    writer.set([], { title: resource.title ?? schema.title, description: resource.description ?? schema.description });
    addBlanksCaveat(writer);
  });
  if (!hasFieldMarkers)
    translation.tryTranslate("missingValues", (writer) =>
      writer.set(["input"], { missing: getMissingMarkers(writer, schema.missingValues) }),
    );
  const hasHeader = translateDialect(translation, resource);
  const fields = readFields(translation, schema);
  if (hasHeader) translation.tryTranslate("fieldsMatch", (writer) => translateHeader(writer, schema));
  for (const field of fields) {
    const { name, title, description, missingValues = schema.missingValues } = field;
    translation.tryTranslate(`fields.${name}`, (writer) =>
      writer.addColumn(name, {
        description: description || title || undefined,
        optional: ["superset", "partial"].includes(schema.fieldsMatch) || undefined,
        missing: hasFieldMarkers ? getMissingMarkers(writer, missingValues) : undefined,
      }),
    );
    translateField(translation, field, `fields.${name}`);
  }
  translateKeys(translation, schema, fields, resource.name);
  return translation;
}

function translateDocument(document: SourceObject, documentRemarks: RemarkCollector): Translation[] {
  if ("fields" in document) return [translateResource({ schema: document })];
  const resources = parseRequiredElement(
    z.object({ resources: z.array(z.unknown()).default([document]) }),
    document,
  ).resources;
  return resources.flatMap((input, index) => {
    const resource = parseRequiredElement(resourceSchema, input);
    if (isMapping(resource.schema)) return [translateResource(resource)];
    const reason = resource.schema ? `Its schema is in another file: import ${resource.schema}.` : "It has no schema.";
    documentRemarks.omit(`resources.${resource.name ?? index}`, reason);
    return [];
  });
}

export const frictionlessImporter: Importer = {
  description: "a Frictionless schema, resource or package (with `fields`, `schema` or `resources`)",
  origin: "a Frictionless Table Schema",
  canImport: (document) =>
    "fields" in document || "resources" in document || ("schema" in document && !Array.isArray(document.schema)),
  translate: translateDocument,
};
