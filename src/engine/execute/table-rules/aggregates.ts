// Evaluates whole-table rules, and collects the measures that the next run may compare with.
import { AssayError } from "../../../lib/errors.ts";
import type { Measures } from "../../../model/run-result.ts";
import { fetchAllRows, toNullableText } from "../../backends/query-backend.ts";
import { getOutcomeCounts } from "../../backends/results.ts";
import { SUBJECT_MEASURE } from "../../compile/checks/previous.ts";
import type { Program } from "../../compile/program.ts";
import { GROUP_PREFIX, WHOLE_TABLE } from "../findings/failure.ts";
import type { Reporting } from "../findings/reporting.ts";
import { readRuleColumns } from "../findings/row-failures.ts";

const MAX_MEASURED_GROUPS = 10_000;

type AggregateProgram = Program["aggregates"][number];

export const NO_BASELINE = "No earlier full run has stored a value for previous().";

/** Call `adjustTally` after rows are counted, since all evaluated rows pass, fail or are skipped together. */
export async function evaluateTableAggregate(
  { rule, whole, compiledCheck }: AggregateProgram,
  reporting: Reporting,
): Promise<{ details: RuleDetails; adjustTally(): void }> {
  const [[isMet, errorCode, ...values] = []] = whole ? await fetchAllRows(reporting.backend, whole.sql) : [[true]];
  const hasRows = Number(values.at(-1)) > 0;
  const needsResult = hasRows || (rule.check.kind === "aggregate" && rule.check.failEmpty);
  const fails =
    isMet === false || (needsResult && (Boolean(errorCode) || (isMet === null && compiledCheck.whole?.failsIfUnknown)));
  if (whole && fails) {
    const { findings } = reporting;
    const { layout } = whole;
    const read = (sql: string): string | null => toNullableText(values[layout.facts.indexOf(sql)]);
    findings.addFailure(findings.registerSource(layout.source), {
      ...readRuleColumns(layout, read, [], toNullableText(errorCode)),
      subjectText: WHOLE_TABLE,
      checkedText: layout.facts.map(read).join("\0"),
      keyCells: [],
    });
  }
  const isTableEvaluated = fails || (isMet === true && !compiledCheck.lacksBaseline);
  const isUnknown = !isTableEvaluated && hasRows && !compiledCheck.lacksBaseline;
  return {
    details: {
      isTableEvaluated,
      ...(isUnknown && { unknownReason: "Its result is unknown, because a value is missing." }),
    },
    adjustTally() {
      const counts = getOutcomeCounts(reporting, rule.id);
      if (fails || !isTableEvaluated)
        counts[fails ? "failed" : "skipped"] += reporting.rowCount - counts.failed - counts.skipped;
    },
  };
}

export async function collectMeasures(
  { rule, compiledCheck }: AggregateProgram,
  { backend, findings }: Reporting,
): Promise<Measures> {
  if (!compiledCheck.measures) return {};
  const { names, sql } = compiledCheck.measures;
  const groups = await fetchAllRows(backend, `${sql} LIMIT ${MAX_MEASURED_GROUPS + 1}`);
  if (groups.length > MAX_MEASURED_GROUPS) {
    throw new AssayError(
      "limit_reached",
      `The rule ${rule.id} has more than ${MAX_MEASURED_GROUPS} groups, which is the most for previous().`,
    );
  }
  const values = groups.flatMap(([group, ...values]) =>
    names.map((name, index) => [
      `${group}\t${name}`,
      name === SUBJECT_MEASURE ? findings.hashSubject(GROUP_PREFIX + values[index]) : toNullableText(values[index]),
    ]),
  );
  return { [rule.id]: Object.fromEntries(values) };
}

/** What a run learned about a rule, apart from its row counts. */
export interface RuleDetails {
  durationMs?: number;
  /** Why its query stopped before the end. */
  queryError?: string;
  /** It has a result for the whole table, even if the table has no rows. */
  isTableEvaluated?: boolean;
  /** Why its aggregate has no result, although it has rows. */
  unknownReason?: string;
}
