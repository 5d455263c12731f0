// Types and helpers for defining the translation of an expectation.
import { z } from "zod";
import { nameSchema, parseElement, UntranslatableError } from "../source-document.ts";
import type { RuleWriter } from "../translation.ts";
import type { ColumnTypeInference } from "./columns.ts";

export interface Context {
  writer: RuleWriter;
  columns: ColumnTypeInference;
  /** The values of the suite's parameters. */
  parameters: Record<string, unknown>;
}

export type Expectation = (context: Context, kwargs: Record<string, unknown>) => void;

/** An argument that is not in `shape` could change the meaning, so it makes the expectation untranslatable. */
export function defineExpectation<Shape extends z.ZodRawShape>(
  shape: Shape,
  translate: (context: Context, kwargs: z.output<z.ZodObject<Shape>>) => void,
): Expectation {
  const schema = z.strictObject(shape);
  return (context, kwargs) => translate(context, parseElement(schema, kwargs) as z.output<z.ZodObject<Shape>>);
}

export function forColumn<Shape extends z.ZodRawShape>(
  shape: Shape,
  translate: (context: Context, column: string, kwargs: z.output<z.ZodObject<Shape>>) => void,
): Expectation {
  const bindColumn = (name: string) => defineExpectation(shape, (context, kwargs) => translate(context, name, kwargs));
  return (context, { column, ...kwargs }) =>
    bindColumn(context.columns.getUsage(parseElement(z.object({ column: nameSchema }), { column }).column).name)(
      context,
      kwargs,
    );
}

export const defineUnsupported =
  (reason: string): Expectation =>
  () => {
    throw new UntranslatableError(reason);
  };

export const flagSchema = z.boolean().default(false);
export const countSchema = z.int().min(0);
