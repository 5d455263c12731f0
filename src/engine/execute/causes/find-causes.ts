// Finds the causes of every rule that has enough failing rows.
//
// A small pilot sample rules out most rules. Only those that may have a cause are read again, with a larger one.
import { type CauseReport, MIN_FAILING_ROWS, type RepeatedColumns } from "../../../model/causes.ts";
import type { OutcomeCounts, RowCounts } from "../../backends/query-backend.ts";
import type { RuleProgram } from "../../compile/table-program.ts";
import { isLateRule, type TableCandidates } from "./candidates.ts";
import { RuleReportBuilder } from "./rule-report.ts";
import { readSamples, type SampleRequest, type SampleSource } from "./sample-rows.ts";

/** Each rule adds two conditions to the sample's query. */
const MAX_SEARCHED_RULES = 500;
/** Up to this many failures of a table are all read, so that the counts of common values are exact. */
const MAX_UNSAMPLED_ROWS = 5000;
const PILOT_SIGNIFICANCE = 0.5;

/** The rules of a table share `failing`, but each gets at least `minFailing`. */
interface SampleSizes {
  failing: number;
  minFailing: number;
  passing: number;
}

const PILOT_SIZES: SampleSizes = { failing: 1800, minFailing: 150, passing: 1000 };
const FULL_SIZES: SampleSizes = { failing: 5000, minFailing: 1000, passing: 8000 };

export interface CauseSearchResult {
  /** By rule id. */
  reports: Map<string, CauseReport>;
  repeatedColumns: RepeatedColumns;
}

export const hasEnoughFailures = ({ outcomeCounts }: RowCounts): boolean =>
  outcomeCounts.values().some(({ failed }) => failed >= MIN_FAILING_ROWS);

function buildRequests(
  { table }: TableCandidates,
  programs: RuleProgram[],
  sizes: SampleSizes,
  { outcomeCounts, rowCount, backend }: SampleSource & RowCounts,
): SampleRequest[] {
  const { sampleInterval } = table.view.views.context;
  const failedTotal = programs.reduce((sum, { rule }) => sum + (outcomeCounts.get(rule.id) as OutcomeCounts).failed, 0);
  const failingLimit =
    failedTotal <= MAX_UNSAMPLED_ROWS ? failedTotal : Math.max(sizes.minFailing, sizes.failing / programs.length);
  const getRate = (limit: number, count: number): number => (backend.isInMemory ? 1 : Math.min(1, limit / count));
  return programs.map((program) => {
    const { failed, skipped } = outcomeCounts.get(program.rule.id) as OutcomeCounts;
    const isRetained = sampleInterval === 1 || !isLateRule(table, program);
    const failingRows = isRetained ? "retained" : failed / sampleInterval >= MIN_FAILING_ROWS ? "sampled" : "any";
    return {
      program,
      failingRows,
      failingRate: getRate(failingLimit, failingRows === "sampled" ? failed / sampleInterval : failed),
      passingRate: getRate(sizes.passing, (rowCount - failed - skipped) / sampleInterval),
    };
  });
}

async function* searchTable(
  candidates: TableCandidates,
  programs: RuleProgram[],
  source: SampleSource & RowCounts,
): AsyncGenerator<[RuleProgram, RuleReportBuilder]> {
  let pending = programs;
  // Each query in Trino reads the whole table, so a pilot would save nothing.
  for (const sizes of source.backend.dialect.isDistributed ? [FULL_SIZES] : [PILOT_SIZES, FULL_SIZES]) {
    if (pending.length === 0) return;
    const requests = buildRequests(candidates, pending, sizes, source);
    pending = [];
    for (const [index, sample] of (await readSamples(candidates, requests, source)).entries()) {
      const request = requests[index] as SampleRequest;
      const builder = new RuleReportBuilder(candidates, request, sample);
      const isFinal = sizes === FULL_SIZES || (request.failingRate === 1 && request.passingRate === 1);
      if (isFinal || builder.findCauses(PILOT_SIGNIFICANCE).length === 0) yield [request.program, builder];
      else pending.push(request.program);
    }
  }
}

export async function findCauses(
  tables: TableCandidates[],
  source: SampleSource & RowCounts,
): Promise<CauseSearchResult> {
  const reports = new Map<string, CauseReport>();
  const repeatedColumns = new Map<string, Set<string>>();
  const getFailedCount = ({ rule }: RuleProgram): number => source.outcomeCounts.get(rule.id)?.failed ?? 0;
  for (const candidates of tables) {
    const { rules } = candidates.table.view.views.plan.outline;
    const tableRuleIds = new Set(rules.filter(({ about }) => about === "table").map(({ id }) => id));
    const failedPrograms = candidates.table.words
      .flat()
      .filter((program) => getFailedCount(program) >= MIN_FAILING_ROWS);
    for (const { rule } of failedPrograms) if (tableRuleIds.has(rule.id)) reports.set(rule.id, { causes: [] });
    const programs = failedPrograms
      .filter(({ rule }) => !tableRuleIds.has(rule.id))
      .sort((first, second) => getFailedCount(second) - getFailedCount(first))
      .slice(0, MAX_SEARCHED_RULES);
    for await (const [{ rule }, builder] of searchTable(candidates, programs, source)) {
      const report = builder.build();
      reports.set(rule.id, report);
      for (const [label, other] of builder.listRepeatedColumns(report))
        repeatedColumns.getOrInsert(label, new Set()).add(other);
    }
  }
  return {
    reports,
    repeatedColumns: Object.fromEntries(repeatedColumns.entries().map(([label, others]) => [label, [...others]])),
  };
}
