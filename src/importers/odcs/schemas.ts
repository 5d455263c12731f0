// Schemas for the contract elements that constrain data. Other elements are descriptive and are ignored.
import { z } from "zod";
import { nameSchema, namesSchema } from "../source-document.ts";

const listSchema = z.array(z.unknown()).default([]);
const elementShape = {
  id: nameSchema.optional(),
  physicalName: nameSchema.optional(),
  businessName: z.string().optional(),
  description: z.string().optional(),
  physicalType: z.string().default(""),
  properties: listSchema,
  quality: listSchema,
  relationships: listSchema,
};

export const objectSchema = z.object({ ...elementShape, name: nameSchema });
export type SchemaObject = z.output<typeof objectSchema>;

export const itemsSchema = z.object({
  ...elementShape,
  logicalType: z.string().optional(),
  logicalTypeOptions: z.record(z.string(), z.unknown()).default({}),
  required: z.boolean().default(false),
  unique: z.boolean().default(false),
  primaryKey: z.boolean().default(false),
  primaryKeyPosition: z.int().default(-1),
  classification: z.string().default("public"),
  items: z.unknown().optional(),
  enum: z.unknown().optional(),
});
export const propertySchema = itemsSchema.extend({ name: nameSchema });
export type Property = z.output<typeof propertySchema>;

export const relationshipSchema = z.object({
  type: z.literal("foreignKey").optional(),
  from: namesSchema.optional(),
  to: namesSchema,
});

export const contractSchema = z.object({
  apiVersion: z.string().regex(/^v3\./, "only version 3 of the standard is read"),
  schema: z.array(z.unknown()).default([]),
  slaProperties: z.array(z.object({ property: nameSchema.optional() })).default([]),
});
