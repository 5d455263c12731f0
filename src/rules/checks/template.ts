import { didYouMean } from "../../lib/nearest-match.ts";
import type { Catalog } from "../catalog.ts";
import { DiagnosticContext, RulesetError } from "../diagnostics.ts";
import { readDocument } from "../document.ts";
import { checkRegex } from "../expressions/duckdb-parser.ts";
import { call } from "../expressions/expression.ts";
import { buildMembershipTest } from "../expressions/operators.ts";
import { type ColumnSource, type FormatSource, formatSchema } from "../schema.ts";
import { createScope } from "../scope.ts";
import { parseTemplate, type Segment } from "../template.ts";
import { validateDocument } from "../validate-document.ts";
import { buildCellTest, type ColumnCheck, getColumnText, isLongForm } from "./check.ts";
import { buildPatternTest } from "./pattern.ts";

export async function readFormat(
  text: string,
): Promise<{ format: FormatSource | undefined; context: DiagnosticContext }> {
  const { value, locate, diagnostics } = readDocument(text);
  const context = new DiagnosticContext(diagnostics, locate);
  const format = diagnostics.length > 0 ? undefined : validateDocument(formatSchema, value, context);
  const { template, pattern, values, check } = format ?? {};
  if (format && (template === undefined) === (!pattern && !values && !check)) {
    context.report("A named format has a `template`, or else any of `pattern`, `values` and `check`.");
  }
  if (pattern) await context.at("pattern").attempt(() => checkRegex(pattern));
  return { format, context };
}

async function loadNamedFormat(catalog: Catalog, name: string): Promise<FormatSource | undefined> {
  const text = await catalog.library.templateText(name);
  if (text === undefined) return undefined;
  catalog.templates.add(name);
  const { format, context } = await readFormat(text);
  if (context.diagnostics[0])
    throw new RulesetError(`In the template ${name}: ${context.diagnostics[0].message}`, name);
  return format;
}

/** Resolves a column's `template`, which is either inline or the name of a library format. */
export async function resolveFormat(
  catalog: Catalog,
  source: NonNullable<ColumnSource["template"]>,
): Promise<FormatSource> {
  const value = isLongForm(source) ? (source.value ?? source) : source;
  if (typeof value === "string") return { template: value };
  if (!value.use) throw new RulesetError("template takes a format, or {use: name}.");
  const format = await loadNamedFormat(catalog, value.use);
  if (format) return { description: `a valid ${value.use}`, ...format };
  throw new RulesetError(
    `Unknown template "${value.use}".${didYouMean(value.use, await catalog.library.ids("template"))}`,
    value.use,
  );
}

export function parseTemplateSegments(catalog: Catalog, text: string, locale = "en"): Promise<Segment[]> {
  return parseTemplate(text, locale, {
    names: () => catalog.library.ids("template"),
    async template(name) {
      const format = await loadNamedFormat(catalog, name);
      if (format && !format.template)
        throw new RulesetError(`"${name}" is no template of parts, so it cannot be nested.`, name);
      return format?.template;
    },
  });
}

export const template: ColumnCheck = async (column) => {
  const { catalog, index, field, source } = column;
  const format = await resolveFormat(catalog, source.template ?? "");
  if (format.template !== undefined) {
    return {
      check: { kind: "template", field: index },
      checkedFields: [index],
      defaultMessage: [`${field.label} is `, { field: index, style: "quoted" }, "."],
      description: `${field.label} follows the template ${format.template}.`,
      heading: `${field.label} is not in the expected format`,
    };
  }
  const tests = [
    ...(format.pattern ? [await buildPatternTest(column, format.pattern)] : []),
    ...(format.values
      ? [buildMembershipTest(getColumnText(column), { values: format.values }, createScope(catalog, null))]
      : []),
    ...(format.check ? [call(`${format.check}_valid`, [getColumnText(column)])] : []),
  ];
  const [first, second] = tests;
  return buildCellTest(
    column,
    first && !second ? first : call("and", tests),
    [`, which is not ${format.description}`],
    `is ${format.description}`,
    `is not ${format.description}`,
  );
};
