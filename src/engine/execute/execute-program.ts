// Stage 3 of a run: scans the data, runs the program's queries and emits the findings.

import { AssayError } from "../../lib/errors.ts";
import type { FindingChunk } from "../../model/finding-chunks.ts";
import { DATA, type RuleOutline } from "../../model/outline.ts";
import type { CheckSummary, IdentityMatch, RuleResult } from "../../model/run-result.ts";
import type { Table } from "../../model/table.ts";
import type { Rule, TablePlan } from "../../rules/plan.ts";
import { type QueryBackend, type RowCounts, sumRowCounts } from "../backends/query-backend.ts";
import { getOutcomeCounts } from "../backends/results.ts";
import { buildJoinKeyTests } from "../compile/join-keys.ts";
import type { Program } from "../compile/program.ts";
import { getRelationName } from "../compile/sql/context.ts";
import type { CheckJob, CheckOptions, CheckResult } from "../job.ts";
import { assertUnambiguousOrder } from "../resolve/ambiguous-order.ts";
import type { ResolvedInputs } from "../resolve/resolve-inputs.ts";
import { prepareRowTests } from "../resolve/row-diagnostics.ts";
import { removeBlockedRules, type Selection } from "../resolve/selection.ts";
import {
  getEmptyScopeDiagnostics,
  getEmptyTableDiagnostics,
  type TableDiagnostic,
} from "../resolve/table-diagnostics.ts";
import type { LoadedTable } from "../resolve/table-loader.ts";
import { prepareCandidates } from "./causes/candidates.ts";
import { type CauseSearchResult, findCauses, hasEnoughFailures } from "./causes/find-causes.ts";
import { listUnmetColumns } from "./evidence/columns.ts";
import { inspectAnomalies, planInspection } from "./evidence/inspect.ts";
import { buildVolumeQuery, measureVolume } from "./evidence/volume.ts";
import { BlockedSubjects } from "./findings/blocked-subjects.ts";
import { FindingTable } from "./findings/finding-table.ts";
import type { ReasonListener } from "./findings/member-merger.ts";
import { type Reporting, reportTable } from "./findings/reporting.ts";
import { beginFlagging } from "./flagged/flagging.ts";
import { prepareMonitorColumns } from "./monitor/columns.ts";
import { measureMetrics } from "./monitor/measure.ts";
import { DirectoryRun } from "./rerun/directory-run.ts";
import { collectMeasures, evaluateTableAggregate, NO_BASELINE, type RuleDetails } from "./table-rules/aggregates.ts";
import { evaluateHeaderRule } from "./table-rules/header.ts";
import { reportQuery, runQuery } from "./table-rules/queries.ts";
import { reportVanishedGroups } from "./table-rules/vanished-groups.ts";
import { RowReasons } from "./verdict.ts";

const MAX_INCLUDED_ROWS = 100_000;

export interface ExecutionDependencies extends Pick<CheckOptions, "onProgress"> {
  backend: QueryBackend;
  onChunk(chunk: FindingChunk): void;
  onPhaseEnd(phase: string): void;
}

/** The measurements of a run. Its findings have already gone to `onChunk`. */
export interface Execution
  extends Readonly<RowCounts>,
    Readonly<Pick<CheckSummary, "findingCount" | "measures" | "unmetColumns" | "volume" | "metrics" | "rows">>,
    Pick<CheckResult, "rowSubjects" | "inspectAnomalies"> {
  readonly findingsByRule: ReadonlyMap<string, number>;
  readonly identityMatches: IdentityMatch[];
  readonly causes: CauseSearchResult | undefined;
  /** The rules that skipped a row for its type, `needs` or a fan-out. */
  readonly blockedRuleIds: ReadonlySet<string>;
  listBlockedSubjects(ruleId: string): Promise<string[]>;
  /** The resolved selection, without the rules that empty data stops. */
  readonly selection: Selection;
  /** The resolved errors, and those that only the scan of the data reveals. */
  readonly diagnostics: TableDiagnostic[];
  /** The row count at load time. Only in Trino can it differ from `rowCount`. */
  readonly loadedRowCount: number;
  /** Whether the ruleset's `where` was evaluated and was true of no row. */
  readonly isScopeEmpty: boolean;
  /** The results of the built-in rules that a whole table failed. */
  readonly tableResults: RuleResult[];
  readonly details: ReadonlyMap<string, RuleDetails>;
}

async function loadData(
  { plan }: CheckJob,
  { data }: ResolvedInputs,
  program: Program,
  backend: QueryBackend,
): Promise<[LoadedTable, ...LoadedTable[]]> {
  const [main, ...others] = plan.tables as [TablePlan, ...TablePlan[]];
  const records = await backend.load(getRelationName(plan, DATA), data, {
    spec: main.read,
    scan: program.scan,
    native: program.views.context.native,
  });
  const tables: [LoadedTable] = [{ name: DATA, columns: data.columns, rowRanges: records, isLookup: false }];
  for (const { name, read } of others.filter(({ role }) => role === "nested")) {
    const items = data.nested[name] as Table;
    const rowRanges = await backend.load(getRelationName(plan, name), items, { spec: read, records });
    tables.push({ name, columns: items.columns, rowRanges, isLookup: false });
  }
  return tables;
}

/** Rules have already been selected, so `blocks` makes those that read the key inconclusive without stopping them. */
function prepareJoinKeyQueries({ plan }: CheckJob, program: Program, backend: QueryBackend) {
  return plan.tables
    .filter(({ role }) => role !== "side")
    .map(({ name }) => {
      const view = program.views.getView(name);
      const tests = buildJoinKeyTests(view).map((test) => ({ ...test, blocks: [test.field] }));
      return prepareRowTests(view, tests, backend);
    });
}

function reportTableDiagnostics(
  { plan }: CheckJob,
  diagnostics: TableDiagnostic[],
  { findings, rowCount }: Reporting,
): RuleResult[] {
  const raised = new Map(diagnostics.filter(({ isQuiet }) => !isQuiet).map((errorCode) => [errorCode.id, errorCode]));
  return [...raised.values()].map(({ id, message, isWarning }) => {
    const outline = plan.outline.rules.find((rule) => rule.id === id) as RuleOutline;
    const severity = isWarning && outline.severity === "error" ? "warning" : outline.severity;
    findings.addTableMessage({ id, severity, owner: outline.owner }, message);
    return { id, status: "failed", severity, passed: 0, failed: rowCount, skipped: 0, findings: 1 };
  });
}

async function applyRules(
  { coverage }: CheckJob,
  { data }: ResolvedInputs,
  program: Program,
  reporting: Reporting,
  details: Map<string, RuleDetails>,
  directoryRun: DirectoryRun | undefined,
): Promise<CheckSummary["measures"]> {
  const getDetails = ({ id }: Rule): RuleDetails => details.getOrInsert(id, {});
  const measureDuration = async <Result>(rule: Rule, work: () => Promise<Result>): Promise<Result> => {
    const start = performance.now();
    const result = await work();
    getDetails(rule).durationMs = Math.round((getDetails(rule).durationMs ?? 0) + performance.now() - start);
    return result;
  };
  for (const query of program.queries) {
    const { rule } = query;
    const reason = await measureDuration(rule, () => runQuery(query, reporting));
    if (!reason || !query.report) continue;
    getDetails(rule).queryError = reason;
    reporting.findings.addTableMessage(rule, reason);
  }
  const measures = {};
  const headers = program.tables
    .flatMap(({ words }) => words.flat())
    .filter(({ rule }) => rule.check.kind === "header");
  const countAdjustments = headers.map((header) => evaluateHeaderRule(header, data.header, reporting));
  for (const aggregate of program.aggregates) {
    const { rule } = aggregate;
    if (aggregate.compiledCheck.lacksBaseline) getDetails(rule).unknownReason = NO_BASELINE;
    if (aggregate.whole) {
      const outcome = await measureDuration(rule, () => evaluateTableAggregate(aggregate, reporting));
      Object.assign(getDetails(rule), outcome.details);
      countAdjustments.push(outcome.adjustTally);
    }
    Object.assign(measures, await collectMeasures(aggregate, reporting));
    if (coverage === "full") await reportVanishedGroups(aggregate, measures, reporting);
  }
  if (directoryRun) await directoryRun.reportRows(reporting);
  else for (const table of program.tables) await reportTable(table, reporting);
  for (const query of program.queries) await measureDuration(query.rule, () => reportQuery(query, reporting));
  for (const adjust of countAdjustments) adjust();
  return measures;
}

export async function executeProgram(
  job: CheckJob,
  resolved: ResolvedInputs,
  program: Program,
  { backend, onChunk, onProgress, onPhaseEnd }: ExecutionDependencies,
): Promise<Execution> {
  const { plan, secret } = job;
  const { views, rowIdentities } = program;
  const dataTable = plan.tables[0] as TablePlan;

  onProgress?.({ phase: "checking" });
  // These add columns to the scan, so they precede `loadData`.
  const flagging = job.flaggedDirectory ? await beginFlagging(job, resolved, program, job.flaggedDirectory) : undefined;
  const inspection = job.inspection && !backend.isInMemory ? planInspection(job, program, false) : undefined;
  if (job.measuresVolume) buildVolumeQuery(views.getView(DATA));
  const monitor = job.coverage === "full" || job.data.kind === "reference" ? plan.monitor : undefined;
  const monitorColumns = monitor && prepareMonitorColumns(views.getView(DATA), monitor, resolved.data);
  if (!backend.isInMemory) prepareCandidates(program, resolved);
  const joinKeyQueries = prepareJoinKeyQueries(job, program, backend);
  const directoryRun = DirectoryRun.plan(job, resolved, program, backend);
  const tables = [...(await loadData(job, resolved, program, backend)), ...resolved.sideTables] as const;
  const [{ rowRanges }] = tables;
  await assertUnambiguousOrder(program.orderInspections, backend);
  const diagnostics = [...resolved.diagnostics];
  for (const findFaults of joinKeyQueries) diagnostics.push(...(await findFaults()));
  const loadedRowCount = sumRowCounts(rowRanges);
  if (job.includeRows && loadedRowCount > MAX_INCLUDED_ROWS) {
    throw new AssayError(
      "too_large",
      `include=rows is for batches of at most ${MAX_INCLUDED_ROWS} rows. For more, ask for the flagged output.`,
    );
  }
  onPhaseEnd("checking");

  onProgress?.({ phase: "reporting", rows: loadedRowCount });
  const rowReasons = job.includeRows ? new RowReasons() : undefined;
  const onReason: ReasonListener = (row, reason, isGroup) => {
    rowReasons?.add(row, reason, isGroup);
    flagging?.add(row, reason, isGroup);
  };
  const needsReasons = Boolean(rowReasons || flagging);
  const findings = new FindingTable(job, backend, { onChunk, ...(needsReasons && { onReason }) });
  const blockedSubjects = new BlockedSubjects(findings.hashSubject);
  const reporting: Reporting = {
    backend,
    findings,
    blockedSubjects,
    rowRanges,
    rowCount: loadedRowCount,
    outcomeCounts: new Map(),
  };
  const emptyDataDiagnostics = getEmptyTableDiagnostics(dataTable, loadedRowCount);
  const tableResults = reportTableDiagnostics(job, [...diagnostics, ...emptyDataDiagnostics], reporting);
  const selection = removeBlockedRules(plan, resolved.selection, emptyDataDiagnostics);
  const details = new Map<string, RuleDetails>();
  const measures =
    emptyDataDiagnostics.length > 0 ? {} : await applyRules(job, resolved, program, reporting, details, directoryRun);
  const { rowCount, outcomeCounts } = reporting;
  const scopeRule = selection.evaluated.find(({ table, check }) => table === DATA && check.kind === "where");
  const isScopeEmpty = scopeRule !== undefined && getOutcomeCounts(reporting, scopeRule.id).skipped === rowCount;
  if (job.coverage === "full" && isScopeEmpty)
    tableResults.push(...reportTableDiagnostics(job, getEmptyScopeDiagnostics(dataTable, rowCount), reporting));
  await findings.finish();
  const volume = job.measuresVolume
    ? await measureVolume(views, backend, tables, directoryRun?.sumVolumeCounts())
    : undefined;
  onPhaseEnd("reporting");
  const hasResult = !backend.isInMemory && !backend.dialect.isDistributed && (directoryRun?.hasResult ?? true);
  const searchCauses = () => findCauses(prepareCandidates(program, resolved), { ...reporting, hasResult });
  const causes = hasEnoughFailures(reporting)
    ? await (directoryRun?.recallCauses(searchCauses) ?? searchCauses())
    : undefined;
  if (causes) onPhaseEnd("causes");
  const metrics =
    monitorColumns &&
    (await measureMetrics(views.getView(DATA), backend, {
      job,
      prepared: monitorColumns,
      data: resolved.data,
      rowCount,
    }));
  if (monitor) onPhaseEnd("monitoring");
  if (flagging) {
    await flagging.finish(backend, rowCount);
    onPhaseEnd("flagging");
  }

  const { findingCount, findingsByRule, identityMatches } = findings.writer;
  const unmetColumns = listUnmetColumns(plan, tables);
  const { hashSubject } = findings;
  return {
    ...{ selection, diagnostics, rowCount, loadedRowCount, outcomeCounts, isScopeEmpty, tableResults, details, causes },
    ...{ findingCount, findingsByRule, identityMatches, measures, unmetColumns, volume, metrics },
    blockedRuleIds: new Set(blockedSubjects.listRuleIds()),
    listBlockedSubjects: (ruleId) => blockedSubjects.listSubjects(ruleId),
    ...(rowReasons && { rows: rowReasons.listVerdicts(rowCount) }),
    inspectAnomalies(requests) {
      const inspectionPlan = inspection ?? planInspection(job, program, true);
      return inspectAnomalies(inspectionPlan, requests, {
        backend,
        secret,
        hashSubject,
        unmetColumns,
        restrictSearch: directoryRun?.restrictSearch,
      });
    },
    async *rowSubjects() {
      if (!rowIdentities) return;
      for await (const batch of backend.batches(rowIdentities.sql, rowIdentities.isShared))
        yield batch.map(([identity]) => hashSubject(identity as string));
    },
  };
}
