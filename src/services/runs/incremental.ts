// Decides whether a run of a ruleset with `lookback` reads only recent rows.
import type { ResolutionDecision } from "../../anomalies/resolution.ts";
import { getIdSubject } from "../../anomalies/targeted-resolution.ts";
import { liveStatuses } from "../../model/anomaly.ts";
import { DAY_MS } from "../../model/anomaly-filter.ts";
import { buildSeries } from "../../model/anomaly-identity.ts";
import { unpackRecords } from "../../model/finding-chunks.ts";
import type { RuleOutline } from "../../model/outline.ts";
import { explainUnusableKey, getRuleGroupings, type RuleGrouping } from "../../rules/incremental.ts";
import type { Field } from "../../rules/plan.ts";
import type { RunRow } from "../../store/runs.ts";
import { type Anomaly, loadAnomalyPage } from "../anomalies/history.ts";
import type { Context } from "../context.ts";
import type { CheckedRun } from "./check-dataset.ts";
import { findPreviousRun } from "./checkpoints.ts";
import type { PreparedRun } from "./prepare.ts";
import { buildTargetedRead } from "./targeted-read.ts";

/** A week, less an hour and a half, because a nightly run starts a little late and daylight saving time moves it. */
const FULL_RUN_INTERVAL_MS = 7 * DAY_MS - 90 * 60_000;
/** Above this many unresolved anomalies, requesting their rows by key is no faster than reading every row. */
const MAX_TARGETS = 200_000;
const PAGE_SIZE = 20_000;
const SKIP_REASON = "It needs the whole table, so only a full run evaluates it.";
/** The built-in rules whose anomaly shows that the last run could not check every row. */
const INPUT_FAULT_KINDS = ["present", "header", "empty", "shape", "where", "type", "volume_drop"];

export interface IncrementalRun {
  prepared: PreparedRun;
  /**
   * Whether it would resolve a group of rows that it looked up by their exact text. A backdated row may have joined
   * that group in another spelling, so the run is planned again with `trustsIndexes` false.
   */
  requiresScan(checked: CheckedRun): boolean;
  /** Whether the rows that were read show that only a full run can be trusted. */
  requiresFullRun(checked: CheckedRun, decision: ResolutionDecision): boolean;
}

/** Returns undefined if there are more than `MAX_TARGETS`. */
async function loadLiveAnomalies(context: Context, run: RunRow, rules: RuleOutline[]) {
  const filter = { series: rules.map((rule) => buildSeries(run, rule).id), status: [...liveStatuses] };
  const anomalies: Anomaly[] = [];
  for (let cursor: string | undefined; anomalies.length <= MAX_TARGETS;) {
    const { items, nextCursor } = await loadAnomalyPage(context, filter, { limit: PAGE_SIZE, cursor });
    anomalies.push(...items);
    if (nextCursor === null) return anomalies;
    cursor = nextCursor;
  }
  return undefined;
}

/** A schedule states its `coverage` and `save` for all of its runs, so only a direct request forces a full run by them. */
function requestsEveryRow({ request }: PreparedRun): boolean {
  const isDirect = request.ownDataset === undefined;
  return isDirect && !!(request.coverage || request.save || request.output || request.includeRows);
}

/** Returns undefined if `prepared`, for which `tracksWatermark` is true, must read every row. */
export async function planIncrementalRun(
  context: Context,
  prepared: PreparedRun,
  trustsIndexes: boolean,
): Promise<IncrementalRun | undefined> {
  const { run, request, ruleset } = prepared;
  const { plan } = ruleset;
  if (requestsEveryRow(prepared) || explainUnusableKey(plan)) return undefined;
  const previous = await findPreviousRun(context, prepared);
  const checkpoint = previous?.summary?.checkpoint;
  if (!checkpoint || +context.clock.now() - Date.parse(checkpoint.fullReadAt) >= FULL_RUN_INTERVAL_MS) return undefined;

  const groupingsByRule = getRuleGroupings(plan);
  // An anomaly about the input names no row, so it makes `buildTargetedRead` return undefined.
  const rules = plan.outline.rules.filter(({ id, about, builtIn, kind }) =>
    about === "table" ? builtIn && INPUT_FAULT_KINDS.includes(kind) : groupingsByRule.has(id),
  );
  const anomalies = await loadLiveAnomalies(context, previous, rules);
  if (!anomalies) return undefined;
  const since = new Date(Date.parse(checkpoint.watermark) - 1000 * (plan.lookbackSeconds as number)).toISOString();
  const normalizedColumns = trustsIndexes ? checkpoint.normalizedColumns : [];
  const targets = { anomalies, groupingsByRule, skipReason: SKIP_REASON, since, normalizedColumns };
  const targetedRead = buildTargetedRead(plan, targets);
  if (!targetedRead) return undefined;

  return {
    prepared: {
      ...prepared,
      run: { ...run, coverage: "partial", options: { ...run.options, incremental: { since } } },
      request: { ...request, save: false },
      targetedRead,
      previousCheckpoint: checkpoint,
    },
    requiresScan({ engineResult }) {
      const isIndexed = ({ fields }: RuleGrouping) =>
        fields.some((index) => {
          const { origin } = plan.fields[index] as Field;
          return "cell" in origin && normalizedColumns.includes(origin.cell);
        });
      const groups = anomalies.filter(({ rule }) => groupingsByRule.get(rule)?.some(isIndexed));
      if (groups.length === 0) return false;
      const found = new Set(
        engineResult.chunks.flatMap(unpackRecords).map(({ rule, subject }) => `${rule} ${subject}`),
      );
      return groups.some(({ rule, id }) => !found.has(`${rule} ${getIdSubject(id)}`));
    },
    requiresFullRun({ evidence: { summary, provenance } }, { isSuspect }) {
      const hasOtherInput =
        summary.partition !== previous.partition || provenance?.inputScope !== previous.summary?.inputScope;
      // Only a full run can tell a value that was cleared from a column that a faulty load emptied.
      const emptyColumns = Object.entries(summary.volume?.column ?? {}).filter(([, count]) => count === 0);
      const mayHaveLostColumn =
        summary.rowCount > 0 && emptyColumns.some(([label]) => anomalies.some(({ values }) => values[label]?.trim()));
      return isSuspect || hasOtherInput || mayHaveLostColumn || !summary.sourceMeasurements?.maxTime;
    },
  };
}
