// Stage 1 of a run: resolves its parameters, loads the side tables, reads the data's header and selects the rules.

import { hash } from "node:crypto";
import type { ParameterValues, Reader, Table } from "../../model/table.ts";
import { listExpressions, listReferencedParams } from "../../rules/expressions/expression.ts";
import type { Plan } from "../../rules/plan.ts";
import { fetchAllRows, type QueryBackend } from "../backends/query-backend.ts";
import { getDependencies, listDisplayedTables } from "../compile/dependencies.ts";
import type { ProgramSource } from "../compile/program.ts";
import { type CompileContext, getLookupKey } from "../compile/sql/context.ts";
import { Views } from "../compile/sql/view.ts";
import { type CheckJob, getTableInput } from "../job.ts";
import { listOutputTables } from "./output-columns.ts";
import { getClockParameters, resolveParameters } from "./parameters.ts";
import { chooseSampleInterval } from "./sample-interval.ts";
import { evaluateConstants, removeBlockedRules, type Selection, selectRules } from "./selection.ts";
import type { TableDiagnostic } from "./table-diagnostics.ts";
import { assertKnownTables, type LoadedTable, TableLoader } from "./table-loader.ts";

/** Lookups up to these sizes are inlined in the scan. Texts use a hash lookup; other values are compared linearly. */
const MAX_INLINE_TEXTS = 5000;
const MAX_INLINE_VALUES = 30;

export interface ResolvedInputs {
  /** The job, with the columns that only its inputs' headers name. */
  readonly job: CheckJob;
  /** The input of `compileProgram`. */
  readonly programSource: ProgramSource;
  readonly data: Table;
  readonly selection: Selection;
  readonly diagnostics: TableDiagnostic[];
  readonly sideTables: LoadedTable[];
  readonly params: ParameterValues;
  readonly partition: string | null;
}

interface LookupUse {
  lookupField: number;
  field: number;
}

/** The properties of a plan that are the same in every run. */
interface PlanAnalysis {
  readsNow: boolean;
  readsPrevious: boolean;
  /** By rule. */
  lookupUses: Map<string, LookupUse[]>;
  tables: Map<string, string[]>;
}

const analyses = new WeakMap<Plan, PlanAnalysis>();

function analyzePlan(plan: Plan): PlanAnalysis {
  const { rules, tables } = plan;
  const lookupUses = rules.map(({ id, check }) => {
    const uses = listExpressions(check).flatMap((node) =>
      node.kind === "member" && "lookupField" in node.set && node.value.kind === "field"
        ? [{ ...node.set, field: node.value.field }]
        : [],
    );
    return [id, uses] as const;
  });
  return {
    readsNow:
      listReferencedParams([rules, tables, plan.output]).includes("now") ||
      JSON.stringify(rules).includes('{"param":"now"}'),
    readsPrevious: listExpressions(rules).some(({ kind }) => kind === "previous"),
    lookupUses: new Map(lookupUses),
    tables: new Map(
      rules.map((rule) => [rule.id, [...getDependencies(plan, rule).tables, ...listDisplayedTables(plan, rule)]]),
    ),
  };
}

/** Returns the values of each lookup in `uses` that is small enough to inline, by `getLookupKey`. */
async function readSmallLookups(
  views: Views,
  backend: QueryBackend,
  uses: LookupUse[],
): Promise<CompileContext["lookups"]> {
  const lookups: Record<string, string[]> = {};
  for (const { lookupField, field } of uses) {
    const lookup = views.getView(views.field(lookupField).table);
    const { type } = views.field(field);
    const { value } = lookup.parser.parseJoinKey(lookupField, views.field(field));
    const limit = type.name === "text" ? MAX_INLINE_TEXTS : MAX_INLINE_VALUES;
    const values = lookup.frame.select([lookup.sql.asText(value, type)], { where: `${value} IS NOT NULL` });
    const rows = await fetchAllRows(backend, `${values} LIMIT ${limit + 1}`);
    if (rows.length <= limit) lookups[getLookupKey(lookupField, field)] = rows.map(([text]) => String(text)).sort();
  }
  return lookups;
}

/** Returns the context that is known before any table is read. */
function createInitialContext(job: CheckJob, { readsPrevious }: PlanAnalysis, backend: QueryBackend): CompileContext {
  const { tables } = job.plan;
  return {
    sourceTypes: {},
    params: getClockParameters(job),
    padded: tables
      .filter((table) => (getTableInput(job, table)?.format ?? table.read.format) === "fixed")
      .map(({ name }) => name),
    lookups: {},
    keyless: [],
    native: {},
    sampleInterval: 1,
    mayShare: backend.isInMemory && tables.every(({ role }) => role !== "nested"),
    previous: readsPrevious ? (job.previous ?? {}) : {},
    salt: readsPrevious ? hash("sha256", `${job.secret} measures`) : "",
  };
}

export async function resolveInputs(job: CheckJob, reader: Reader, backend: QueryBackend): Promise<ResolvedInputs> {
  const { plan } = job;
  const analysis = analyses.getOrInsertComputed(plan, analyzePlan);
  assertKnownTables(job);
  const inputs = new TableLoader(job, reader, backend);
  const initialContext = createInitialContext(job, analysis, backend);
  const params = await resolveParameters({ job, inputs, backend, context: initialContext });
  // Each call returns a snapshot, with the source types of the tables that are read by then.
  const getContext = (): CompileContext => ({ ...initialContext, params, sourceTypes: inputs.sourceTypes });

  const views = new Views(plan, backend.dialect, getContext());
  const { partition, disabled } = await evaluateConstants(views, backend);
  const requested = selectRules(plan, disabled, job.tags);
  backend.validateRules(requested.evaluated, views);

  const requiredTables = new Set(requested.evaluated.flatMap(({ id }) => analysis.tables.get(id) ?? []));
  for (const table of job.flaggedDirectory ? listOutputTables(plan) : []) requiredTables.add(table);
  for (const table of plan.tables) {
    if (table.role === "side" && (requiredTables.has(table.name) || Object.hasOwn(job.tables, table.name)))
      await inputs.loadSide(table, params);
  }
  await inputs.inspectSides(getContext());
  const data = await inputs.readData(params);

  const { diagnostics, sideTables } = inputs;
  const resolvedJob = inputs.resolveSharedColumns();
  const { plan: resolvedPlan } = resolvedJob;
  const resolvedRules = resolvedPlan === plan ? requested : selectRules(resolvedPlan, disabled, job.tags);
  const selection = removeBlockedRules(resolvedPlan, resolvedRules, diagnostics);
  const { evaluated, reported } = selection;
  const isAbsent = (field: number): boolean =>
    diagnostics.some(({ blocks }) => Array.isArray(blocks) && blocks.includes(field));
  const lookupUses = evaluated.flatMap(({ id }) => analysis.lookupUses.get(id) ?? []);
  const context: CompileContext = {
    ...getContext(),
    // An unused `now` would make every run miss the program cache.
    params: analysis.readsNow ? params : { ...params, now: null },
    lookups: await readSmallLookups(new Views(plan, backend.dialect, getContext()), backend, lookupUses),
    keyless: plan.tables.filter(({ key }) => key.some(isAbsent)).map(({ name }) => name),
    sampleInterval: chooseSampleInterval(data),
    // Flagged output returns each cell's text.
    native: job.flaggedDirectory ? {} : backend.getNativeCells(resolvedPlan, data),
  };
  return {
    job: resolvedJob,
    programSource: { plan: resolvedPlan, context, evaluated, reported },
    data,
    selection,
    diagnostics,
    sideTables,
    params,
    partition,
  };
}
