// Compiles ruleset text to a typed plan.
import { AssayError } from "../lib/errors.ts";
import { DATA, type Library, type Outline, type RulesetDiagnostic } from "../model/outline.ts";
import { addBuiltIns } from "./built-ins.ts";
import { Catalog } from "./catalog.ts";
import { columnChecks, getTypedKeys } from "./checks/index.ts";
import { parseTemplateSegments, readFormat } from "./checks/template.ts";
import { addColumnChecks, type ColumnDeclaration, declareColumns } from "./columns.ts";
import { describeColumns, describeTables, isKeyUnique } from "./describe.ts";
import type { DiagnosticContext } from "./diagnostics.ts";
import { readTests } from "./examples.ts";
import { castToText } from "./expressions/calls.ts";
import { listExpressions, listReferencedFields } from "./expressions/expression.ts";
import { type Layer, mergeSection, readLayers } from "./includes.ts";
import { parseLookbackSeconds, resolveTimeField, validateLookback } from "./incremental.ts";
import { compileMonitor } from "./monitor.ts";
import { compileOutputs } from "./outputs.ts";
import { declareParams, orderParams } from "./params.ts";
import type { Plan, Rule } from "./plan.ts";
import { applyRenames } from "./renames.ts";
import { createRootSetting, RuleList, type RuleSettings } from "./rule-list.ts";
import { addRules } from "./rules.ts";
import { addRunRules } from "./run-rules.ts";
import type { ColumnSource, RulesetSource } from "./schema.ts";
import { compileCondition, compileExpression } from "./scope.ts";
import { isSensitive, propagateSensitivity } from "./sensitivity.ts";
import {
  compileTableClauses,
  declareData,
  declareTable,
  resolveKeyFields,
  restrictHeaderlessColumns,
  type TableDeclaration,
} from "./tables.ts";
import { rejectTimeZoneAbbreviations } from "./time-zones.ts";

const MAX_DIAGNOSTICS = 200;
const DEFAULT_VOLUME_DROP = "20%";

function createInvalidRulesetError(documentKind: string, allDiagnostics: RulesetDiagnostic[]): AssayError {
  const distinct = new Map(allDiagnostics.map((diagnostic) => [JSON.stringify(diagnostic), diagnostic]));
  const diagnostics = [...distinct.values()]
    .sort((a, b) => a.line - b.line || a.column - b.column)
    .slice(0, MAX_DIAGNOSTICS);
  const [{ line, column, message }] = diagnostics as [RulesetDiagnostic];
  const count = distinct.size === 1 ? "an error, at" : `${distinct.size} errors. The first is at`;
  return new AssayError(
    "invalid_ruleset",
    `The ${documentKind} has ${count} line ${line}, column ${column}: ${message}`,
    {
      faults: diagnostics,
    },
  );
}

const getRuleDefaults = ({ owner, review, severity, cost, evidence, segment_by, link }: RulesetSource) => ({
  owner,
  review,
  severity,
  cost,
  evidence,
  segment_by,
  link,
});

/** An included ruleset keeps its own defaults and `where`. Checks that a later layer redefines are skipped. */
async function addLayer(
  list: RuleList,
  layers: Layer[],
  layerIndex: number,
  columns: ColumnDeclaration[],
  rootSettings: RuleSettings,
): Promise<void> {
  const { id, source, context } = layers[layerIndex] as Layer;
  const settings =
    id === null
      ? rootSettings
      : await list.extendSettings(rootSettings, { ...getRuleDefaults(source), when: source.where }, context);
  for (const { name, index, source: mergedSource } of columns) {
    const ownSource = source.columns?.[name];
    if (!ownSource) continue;
    const belongsToOtherLayer = (kind: keyof ColumnSource): boolean =>
      ownSource[kind] === undefined ||
      layers.slice(layerIndex + 1).some((later) => later.source.columns?.[name]?.[kind] !== undefined);
    const omittedChecks = Object.fromEntries(
      getTypedKeys(columnChecks)
        .filter(belongsToOtherLayer)
        .map((kind) => [kind, undefined]),
    );
    await addColumnChecks(
      list,
      { index, source: { ...mergedSource, ...omittedChecks }, context: context.at("columns", name) },
      settings,
    );
  }
  await addRules(list, source.rules, settings, context.at("rules"));
}

async function addTableRules(
  list: RuleList,
  { name, source, context, columns }: TableDeclaration,
  rootSettings: RuleSettings,
): Promise<void> {
  if (source.each === undefined) {
    for (const column of columns) {
      for (const kind of getTypedKeys(columnChecks).filter(
        (checkKind) => checkKind !== "type" && column.source[checkKind] !== undefined,
      )) {
        column.context
          .at(kind)
          .report(`Only the data is checked. To check ${name}, give it a ruleset of its own.`, { key: true });
      }
    }
    return;
  }
  for (const column of columns) await addColumnChecks(list, column, { ...rootSettings, table: name });
  await addRules(list, source.rules, { ...rootSettings, table: name }, context.at("rules"));
}

function reportSensitiveLeaks(
  plan: Plan,
  rules: { rule: Rule; context: DiagnosticContext }[],
  rootContext: DiagnosticContext,
): void {
  if (isSensitive(plan, plan.partition))
    rootContext.at("partition").report("A partition is stored, so it cannot come from a sensitive column.");
  for (const { rule, context } of rules) {
    if (isSensitive(plan, rule.ownerBy))
      context.at("owner_by").report("An owner is shown, so it cannot come from a sensitive column.");
    const previousCalls = listExpressions(rule.check).filter(({ kind }) => kind === "previous");
    const metrics = listExpressions(previousCalls).filter(
      (node) => node.kind === "aggregate" && !node.name.startsWith("count"),
    );
    if (isSensitive(plan, metrics))
      context.report("previous() stores its figure, so of a sensitive column it can only count.", { word: "previous" });
  }
}

/** Query planning cannot be interrupted, and takes many seconds above this rule count. */
const MAX_RULES_IN_SERVER = 1500;

/** The result of each can be much larger than its arguments. */
const GROWING_FUNCTIONS = ["repeat", "array_to_string", "array_replace", "string_agg", "array_agg"];

/** Whether the plan can use excessive time or memory even on a small input. */
function needsIsolation({
  rules,
  tables,
  params,
  partition,
  fields,
}: Omit<Plan, "outline" | "needsIsolation">): boolean {
  const joinsRows = ({ check }: Rule): boolean =>
    check.kind === "sql" ||
    (check.kind === "matches" &&
      listReferencedFields(check.where).some((field) => fields[field]?.table !== check.table));
  const growsText = listExpressions([rules, tables, params, partition]).some((node) => {
    const replacement = node.kind === "call" && node.name.endsWith("replace") ? node.args[2] : undefined;
    if (!replacement) return false;
    return (
      node.kind === "call" &&
      !(replacement.kind === "literal" && (replacement.text?.length ?? 0) <= Number(node.name === "replace"))
    );
  });
  const canGrow = listExpressions([rules, tables, params, partition]).some(
    (node) =>
      node.kind === "subquery" ||
      ((node.kind === "call" || node.kind === "aggregate") && GROWING_FUNCTIONS.includes(node.name)),
  );
  return growsText || canGrow || rules.length > MAX_RULES_IN_SERVER || rules.some(joinsRows);
}

async function compileLayers(layers: Layer[], library: Library): Promise<Plan> {
  const { source: ownSource, context } = layers.at(-1) as Layer;
  const getInherited = <Key extends keyof RulesetSource>(key: Key): RulesetSource[Key] =>
    layers.findLast(({ source }) => source[key] !== undefined)?.source[key];
  const [columns, tables, params] = [
    mergeSection(layers, "columns"),
    mergeSection(layers, "tables"),
    mergeSection(layers, "params"),
  ];
  const catalog = new Catalog(library);
  const list = new RuleList(catalog);

  const data = declareData(catalog, getInherited("input") ?? {}, context.at("input"));
  const dataColumns = await declareColumns(catalog, DATA, columns.entries, columns.getContext);
  restrictHeaderlessColumns(catalog, data);
  const otherTables: TableDeclaration[] = [];
  for (const [name, source] of Object.entries(tables.entries)) {
    const declaration = await declareTable(catalog, name, source ?? {}, tables.getContext(name));
    if (declaration) otherTables.push(declaration);
  }
  await declareParams(catalog, params.entries, params.getContext);
  for (const table of otherTables) await compileTableClauses(catalog, table);
  data.plan.key =
    (await context.at("key").attempt(() => resolveKeyFields(catalog, DATA, getInherited("key") ?? []))) ?? [];
  const { where, partition: partitionText, lookback } = ownSource;
  const timeColumn = getInherited("time_column");
  const timeField = await context
    .at("time_column")
    .attempt(() => (timeColumn === undefined ? null : resolveTimeField(catalog, timeColumn)));
  const lookbackSeconds = await context
    .at("lookback")
    .attempt(() => (lookback === undefined ? null : parseLookbackSeconds(lookback)));
  if (where !== undefined)
    data.plan.where = (await context.at("where").attempt(() => compileCondition(catalog, DATA, where))) ?? null;
  for (const field of listReferencedFields(data.plan.where)) catalog.getField(field).expected = true;
  const partition = await context
    .at("partition")
    .attempt(async () =>
      partitionText === undefined ? null : castToText(await compileExpression(catalog, null, partitionText)),
    );

  const rootSettings = await list.extendSettings(createRootSetting(DATA), getRuleDefaults(ownSource), context);
  for (const layerIndex of layers.keys()) await addLayer(list, layers, layerIndex, dataColumns, rootSettings);
  for (const table of otherTables) await addTableRules(list, table, rootSettings);
  const columnSources = new Map(
    [...dataColumns, ...otherTables.flatMap((table) => table.columns)].map(({ index, source }) => [index, source]),
  );
  const outputInputs = { columns: dataColumns, rules: list.listRules() };
  const output = await compileOutputs(catalog, ownSource.outputs ?? {}, outputInputs, context.at("outputs"));
  const maintainer = ownSource.maintainer ?? ownSource.owner ?? null;
  const monitor = ownSource.monitor
    ? await compileMonitor(
        list,
        {
          source: ownSource.monitor === true ? {} : ownSource.monitor,
          declaredFields: dataColumns.map(({ index }) => index),
          timeColumn,
          settings: { ...rootSettings, owner: maintainer },
        },
        context.at("monitor"),
      )
    : undefined;
  await addBuiltIns(list, rootSettings, maintainer, columnSources, context);
  const volumeDrop = ownSource.volume_drop ?? DEFAULT_VOLUME_DROP;
  const volumeDropPercent = volumeDrop.endsWith("%") ? Number.parseFloat(volumeDrop) : null;
  await addRunRules(
    list,
    { ...rootSettings, owner: maintainer },
    { testsVolume: volumeDropPercent !== null, output },
    context,
  );

  applyRenames(list, [...dataColumns, ...otherTables.flatMap((table) => table.columns)]);

  const sortedRules = list.finish();
  const listSourceParams = (table: string): string[] =>
    JSON.stringify(tables.entries[table]?.source ?? "").match(/(?<=\$)\w+/g) ?? [];
  const parts = {
    tables: [...catalog.tables.values()].map(({ plan }) => plan),
    fields: catalog.fields,
    params: orderParams(catalog, listSourceParams, params.getContext),
    partition: partition ?? null,
    timeField: timeField ?? null,
    lookbackSeconds: lookbackSeconds ?? null,
    rules: sortedRules.map(({ rule }) => rule),
    output,
    monitor,
  };
  propagateSensitivity(parts);
  const outline: Outline = {
    title: ownSource.title ?? null,
    description: ownSource.description ?? null,
    owner: ownSource.owner ?? null,
    maintainer,
    dataset: ownSource.dataset ?? null,
    coverage: ownSource.coverage ?? null,
    volumeDropPercent,
    key: data.plan.key.map((field) => catalog.getField(field).label),
    keyIsUnique: isKeyUnique(catalog, parts.rules),
    format: data.plan.read.format ?? null,
    source: ownSource.source ?? null,
    columns: describeColumns(catalog, columnSources),
    tables: describeTables(catalog, tables.entries),
    params: [...catalog.params.keys()],
    rules: [...list.outlines.values()],
    uses: {
      lookups: [...new Set(parts.tables.flatMap(({ lookup }) => lookup ?? []))],
      templates: [...catalog.templates],
      rulesets: layers.flatMap(({ id }) => id ?? []),
    },
    tests: readTests(ownSource.tests, [...list.outlines.keys()], context.at("tests")),
  };
  const plan: Plan = { outline, ...parts, needsIsolation: needsIsolation(parts) };
  reportSensitiveLeaks(plan, sortedRules, context);
  if (lookback !== undefined && timeField !== undefined) validateLookback(plan, context.at("lookback"));
  return plan;
}

/**
 * Throws `invalid_ruleset` with all diagnostics. `id` is the id under which the ruleset will be published. `isNew` also
 * rejects constructs that are accepted only in previously stored versions.
 */
export async function compileRuleset(
  text: string,
  library: Library,
  id?: string,
  { isNew = false } = {},
): Promise<Plan> {
  const diagnostics: RulesetDiagnostic[] = [];
  const layers = await readLayers(text, library, diagnostics, id);
  const ownLayer = layers.at(-1);
  if (isNew && ownLayer?.id === null) rejectTimeZoneAbbreviations(ownLayer);
  const plan = ownLayer?.id === null ? await compileLayers(layers, library) : undefined;
  if (!plan || diagnostics.length > 0) throw createInvalidRulesetError("ruleset", diagnostics);
  return plan;
}

/** Throws `invalid_ruleset` unless `text` is a valid named format. */
export async function checkNamedFormat(text: string, library: Library): Promise<{ templates: string[] }> {
  const { format, context } = await readFormat(text);
  const catalog = new Catalog(library);
  const template = format?.template;
  if (template !== undefined) await context.at("template").attempt(() => parseTemplateSegments(catalog, template));
  if (context.diagnostics.length > 0) throw createInvalidRulesetError("template", context.diagnostics);
  return { templates: [...catalog.templates] };
}
