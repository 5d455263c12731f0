// Compiles column declarations in two passes: fields first, then checks.

import { foldName } from "../lib/fold-name.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import type { Catalog } from "./catalog.ts";
import { getCheckValue, isLongForm } from "./checks/check.ts";
import { columnChecks, getTypedKeys } from "./checks/index.ts";
import { parseTemplateSegments, resolveFormat } from "./checks/template.ts";
import { buildDateFormatPattern, expandFormat } from "./date-format.ts";
import { type DiagnosticContext, RulesetError } from "./diagnostics.ts";
import { applyAuthorText } from "./headings.ts";
import type { Field } from "./plan.ts";
import { buildRuleId, type RuleList, type RuleSettings } from "./rule-list.ts";
import type { ColumnSource } from "./schema.ts";
import type { Segment } from "./template.ts";
import { createExactType, DEFAULT_SCALE, INTEGER, isNumber, isTime, TEXT, type ValueType } from "./value-type.ts";

export interface ColumnDeclaration {
  name: string;
  source: ColumnSource;
  context: DiagnosticContext;
  index: number;
}

function resolveColumnType(source: ColumnSource, context: DiagnosticContext): ValueType {
  const name = getCheckValue(source.type) ?? "text";
  const type: ValueType = name === "decimal" ? { name, scale: source.scale ?? DEFAULT_SCALE } : { name };
  const restrictedOptions: [keyof ColumnSource, boolean, string][] = [
    ["scale", name === "decimal", "a decimal"],
    ["format", isTime(type), "a date or timestamp"],
    ["ignore_case", name === "text", "text"],
    ["parts", source.template !== undefined, "a column with a template"],
    ["locale", (source.template ?? source.output_template) !== undefined, "a column with a template"],
  ];
  for (const [key, isAllowed, allowedFor] of restrictedOptions) {
    if (source[key] !== undefined && !isAllowed)
      context.at(key).report(`\`${key}\` is for ${allowedFor}.`, { key: true });
  }
  if (source.type && !getCheckValue(source.type)) context.at("type").report("type needs a value.");
  return source.ignore_case ? { ...type, ignoreCase: true } : type;
}

function getPartType(segment: Segment): ValueType {
  if (segment.form === "decimal") return createExactType(segment.decimals ?? DEFAULT_SCALE);
  return segment.form === "integer" || segment.form === "clock" ? INTEGER : TEXT;
}

/** `names` covers either every part of the template or only its %i, %s and %f parts. */
function declareParts(catalog: Catalog, index: number, names: string[]): void {
  const { table, template, sensitive } = catalog.getField(index);
  const allParts = [...(template ?? []).entries()].filter(([, segment]) => segment.form !== "literal");
  const parts = names.length === allParts.length ? allParts : allParts.filter(([, segment]) => "width" in segment);
  if (parts.length !== names.length)
    throw new RulesetError(`The template has ${allParts.length} parts, but ${names.length} names are given.`);
  for (const [partIndex, [segment, part]] of parts.entries()) {
    const origin = { field: index, segment };
    catalog.addField(table, names[partIndex] ?? "", {
      origin,
      type: getPartType(part),
      sensitive,
      missing: [],
      untyped: false,
      expected: false,
    });
  }
}

async function declareColumn(
  catalog: Catalog,
  table: string,
  name: string,
  source: ColumnSource,
  context: DiagnosticContext,
): Promise<number> {
  const { names, plan, missing, knownColumns: closed } = catalog.getTable(table);
  const part = names.get(foldName(name));
  const origin = part === undefined ? undefined : catalog.getField(part).origin;
  if (part !== undefined && origin && "segment" in origin) {
    if (source.type || source.template || source.missing || source.ignore_case)
      throw new RulesetError(`${name} is a part of a template, which says how it is read.`);
    if (source.sensitive) catalog.getField(part).sensitive = true;
    catalog.getField(part).renamedFrom = source.renamed_from ?? [];
    return part;
  }
  const allNames = [name, ...(source.aliases ?? [])];
  if (closed && !allNames.some((columnName) => catalog.hasColumn(table, columnName))) {
    context.report(`The lookup ${plan.lookup} has no column "${name}".${didYouMean(name, closed)}`, { key: true });
  }
  if (plan.read.format === "fixed" && !source.at)
    context.report(`In a fixed-width input, ${name} needs \`at: [start, width]\`.`, { key: true });

  const format = source.format === undefined ? null : expandFormat(source.format);
  if (format !== null) await context.at("format").attempt(() => buildDateFormatPattern(format));
  const settings: Partial<Field> = {
    type: resolveColumnType(source, context),
    format,
    missing: [...missing, ...(source.missing ?? [])],
    sensitive: source.sensitive ?? false,
    declared: true,
    untyped: source.type === undefined,
    expected: !source.optional,
    renamedFrom: source.renamed_from ?? [],
  };
  await context.at("template").attempt(async () => {
    if (source.template === undefined) return;
    const namedFormat = await resolveFormat(catalog, source.template);
    settings.sensitive = source.sensitive ?? namedFormat.sensitive ?? false;
    if (namedFormat.template !== undefined)
      settings.template = await parseTemplateSegments(catalog, namedFormat.template, source.locale);
  });
  const index = catalog.addField(table, name, settings, {
    aliases: source.aliases ?? [],
    at: source.at,
    isNumeric: source.at && isNumber(settings.type ?? TEXT),
    path: source.path,
  });
  if (source.parts) await context.at("parts").attempt(() => declareParts(catalog, index, source.parts ?? []));
  return index;
}

export async function declareColumns(
  catalog: Catalog,
  table: string,
  sources: Record<string, ColumnSource | null> | undefined,
  getContext: (name: string) => DiagnosticContext,
): Promise<ColumnDeclaration[]> {
  const entries = Object.entries(sources ?? {});
  const partNames = entries.flatMap(([, source]) => source?.parts ?? []).map(foldName);
  const isPart = ([name]: [string, unknown]): number => Number(partNames.includes(foldName(name)));
  const declarations: ColumnDeclaration[] = [];
  for (const [name, rawSource] of entries.toSorted((a, b) => isPart(a) - isPart(b))) {
    const [source, context] = [rawSource ?? {}, getContext(name)];
    const index = await context.attempt(() => declareColumn(catalog, table, name, source, context));
    if (index !== undefined) declarations.push({ name, source, context, index });
  }
  return declarations;
}

export async function addColumnChecks(
  list: RuleList,
  { source, context, index }: Omit<ColumnDeclaration, "name">,
  parentSettings: RuleSettings,
): Promise<void> {
  const { catalog } = list;
  const field = catalog.getField(index);
  const columnSettings = await list.extendSettings(
    parentSettings,
    { owner: source.owner, severity: source.severity, cost: source.cost },
    context,
  );
  for (const kind of getTypedKeys(columnChecks)) {
    const rawSource = source[kind];
    if (rawSource === undefined) continue;
    const id = buildRuleId(field.label, kind);
    list.reserve(id);
    const options = isLongForm(rawSource) ? rawSource : {};
    const settings = await list.extendSettings(columnSettings, options, context.at(kind));
    await context.at(kind).attempt(async () => {
      const draft = await columnChecks[kind]({ catalog, index, field, source });
      if (draft) list.add(id, kind, applyAuthorText(draft, options), settings, context.at(kind));
    });
  }
}
