// Compiles a ruleset's `outputs`, and its columns' `output_template`.

import { foldName } from "../lib/fold-name.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { DATA } from "../model/outline.ts";
import { assertRelativePath } from "../model/source-parameters.ts";
import type { Catalog } from "./catalog.ts";
import { parseTemplateSegments } from "./checks/template.ts";
import type { ColumnDeclaration } from "./columns.ts";
import { type DiagnosticContext, RulesetError } from "./diagnostics.ts";
import { listReferencedFields } from "./expressions/expression.ts";
import {
  type BoundTemplate,
  metadataColumns,
  type NamedOutput,
  ORIGINAL_PREFIX,
  type OutputColumn,
  type OutputFormat,
  type OutputPlan,
  outputFormats,
} from "./output-plan.ts";
import { bindTemplate, countTemplateValues, getTemplateWidth } from "./output-template.ts";
import type { Rule } from "./plan.ts";
import type { OutputSource } from "./schema.ts";
import { compileCondition, compileExpression, resolveFieldName } from "./scope.ts";

const MAX_OUTPUTS = 50;
const DEFAULT_COLUMNS = ["*", "_status", "_reasons"];
/** The variables, other than parameters, that a destination path or table name can contain. */
const RUN_VARIABLES = ["input", "run", "today"];

type ColumnEntry = NonNullable<OutputSource["columns"]>[number];

function resolveOutputColumn(catalog: Catalog, name: string): OutputColumn {
  const defaults = { name: null, width: null };
  const mark = metadataColumns.find((known) => known === name);
  if (name === "*") return { ...defaults, form: "inputs" };
  if (mark) return { ...defaults, form: "mark", mark };
  const isOriginal = name.startsWith(ORIGINAL_PREFIX);
  const suggestion =
    name.startsWith("_") && !isOriginal && !catalog.hasColumn(DATA, name) && didYouMean(name, metadataColumns);
  if (suggestion) throw new RulesetError(`Unknown column "${name}".${suggestion}`, name);
  const field = resolveFieldName(catalog, DATA, isOriginal ? name.slice(ORIGINAL_PREFIX.length) : name);
  const { table, origin, label } = catalog.getField(field);
  if (table === DATA && "cell" in origin) return { ...defaults, form: isOriginal ? "original" : "field", field };
  if (isOriginal) throw new RulesetError(`${label} is no column of the input, so it has no original.`, name);
  return { ...defaults, name: label, form: "value", value: catalog.createReference(field) };
}

async function compileColumn(catalog: Catalog, entry: ColumnEntry): Promise<OutputColumn> {
  if (typeof entry === "string") return resolveOutputColumn(catalog, entry);
  const { name, column, value, template, locale, width = null } = entry;
  if (name === undefined && column === undefined) throw new RulesetError("This column needs a `name`.");
  if (column !== undefined && value !== undefined) throw new RulesetError("Give `column` or `value`, not both.");
  const [title, source] = [name ?? column ?? "", column ?? name ?? ""];
  if (source === "*") throw new RulesetError('"*" stands alone, with no name or width.');
  if (value === undefined && template === undefined)
    return { ...resolveOutputColumn(catalog, source), name: title, width };

  const values = value ? [] : [catalog.createReference(resolveFieldName(catalog, DATA, source))];
  for (const text of value ?? []) values.push(await compileExpression(catalog, DATA, text, { windows: true }));
  if (template !== undefined) {
    const filling = bindTemplate(await parseTemplateSegments(catalog, template, locale), values);
    return { name: title, width: width ?? getTemplateWidth(filling), form: "template", filling };
  }
  if (!values[0] || values[1]) throw new RulesetError("A `value` is one expression, or several with a `template`.");
  return { name: title, width, form: "value", value: values[0] };
}

function resolveOutputFormat({ format, save }: OutputSource, context: DiagnosticContext): OutputFormat {
  if (save?.table !== undefined && format) context.at("format").report("A table has no format.", { key: true });
  const extension = save?.path?.split(".").at(-1)?.toLowerCase().replace("jsonl", "ndjson");
  return format ?? outputFormats.find((known) => known === extension) ?? "csv";
}

function checkDestination(catalog: Catalog, { table, path }: NonNullable<OutputSource["save"]>): void {
  const name = table ?? path;
  if (name === undefined || (table !== undefined && path !== undefined))
    throw new RulesetError("`save` takes a `table` or a `path`.");
  const known = [...RUN_VARIABLES, ...catalog.params.keys()];
  for (const [token, braced, bare] of name.matchAll(/\$(?:\{(\w+)\}|(\w+))/g)) {
    const variable = braced ?? bare ?? "";
    if (known.includes(variable)) continue;
    const start = known.find((other) => variable.startsWith(other));
    const hint = start ? ` Write \${${start}} where more follows.` : didYouMean(variable, known);
    throw new RulesetError(`Unknown parameter ${token}.${hint}`, token);
  }
  try {
    assertRelativePath(path ?? "");
  } catch (error) {
    throw new RulesetError((error as Error).message);
  }
}

async function compileColumns(
  catalog: Catalog,
  source: OutputSource,
  fixedFields: number[],
  context: DiagnosticContext,
) {
  const columns: OutputColumn[] = [];
  const titles = new Set<string>();
  for (const [index, entry] of (source.columns ?? DEFAULT_COLUMNS).entries()) {
    await context.at(index).attempt(async () => {
      const column = await compileColumn(catalog, entry);
      const title = column.name ?? String(entry);
      if (titles.size === titles.add(foldName(title)).size)
        throw new RulesetError(`Two columns are called "${title}".`);
      const stale = listReferencedFields(column).find((field) => source.fix && fixedFields.includes(field));
      if (stale !== undefined) {
        const { label } = catalog.getField(stale);
        throw new RulesetError(
          `A fix corrects ${label}, but expressions and templates read it as it came. Name it alone.`,
        );
      }
      columns.push(column);
    });
  }
  if (source.columns?.length === 0) context.report("An output needs a column.");
  return columns;
}

async function compileOutput(
  catalog: Catalog,
  name: string,
  source: OutputSource,
  fixedFields: number[],
  context: DiagnosticContext,
) {
  const { rows = "all", fix = false, exact = rows === "valid", where, save } = source;
  if (!/^\w[\w.-]{0,99}$/.test(name))
    context.report("An output's name is letters, digits, dots, dashes or underscores.", { key: true });
  if (save) await context.at("save").attempt(() => checkDestination(catalog, save));
  const condition = await context
    .at("where")
    .attempt(() => (where === undefined ? null : compileCondition(catalog, DATA, where, { windows: true })));
  const columns = await compileColumns(catalog, source, fixedFields, context.at("columns"));
  const format = resolveOutputFormat(source, context);
  return { name, rows, format, fix, exact, where: condition ?? null, columns, save: save ?? null };
}

/** A template with one value formats the column itself; a template with several formats the column's parts. */
async function bindColumnTemplate(
  catalog: Catalog,
  { index, source }: ColumnDeclaration,
  text: string,
): Promise<BoundTemplate> {
  if (!("cell" in catalog.getField(index).origin))
    throw new RulesetError("A part is written through its whole column.");
  const segments = await parseTemplateSegments(catalog, text, source.locale);
  const parts = catalog.fields.flatMap(({ origin }, part) => ("field" in origin && origin.field === index ? part : []));
  const fields = parts.length > 0 && parts.length === countTemplateValues(segments) ? parts : [index];
  return bindTemplate(
    segments,
    fields.map((field) => catalog.createReference(field)),
  );
}

export async function compileOutputs(
  catalog: Catalog,
  sources: Record<string, OutputSource | null>,
  { columns, rules }: { columns: ColumnDeclaration[]; rules: Rule[] },
  context: DiagnosticContext,
): Promise<OutputPlan> {
  const templates: OutputPlan["templates"] = [];
  for (const column of columns) {
    const text = column.source.output_template;
    if (text === undefined) continue;
    const filling = await column.context.at("output_template").attempt(() => bindColumnTemplate(catalog, column, text));
    if (filling) templates.push({ field: column.index, filling });
  }
  const fixedFields = rules.flatMap(({ fix }) => fix.map(({ field }) => field));
  const named: NamedOutput[] = [];
  if (Object.keys(sources).length > MAX_OUTPUTS) context.report(`A ruleset has at most ${MAX_OUTPUTS} outputs.`);
  for (const [name, source] of Object.entries(sources).slice(0, MAX_OUTPUTS)) {
    const output = await compileOutput(catalog, name, source ?? {}, fixedFields, context.at(name));
    const duplicate = output.save && named.find(({ save }) => JSON.stringify(save) === JSON.stringify(output.save));
    if (duplicate) context.at(name, "save").report(`The output ${duplicate.name} is saved in the same place.`);
    named.push(output);
  }
  return { named, templates };
}
