// What a run must know of its dataset's earlier runs before it reads its data.
import { adoptFailedMeasures } from "../../anomalies/previous-measures.ts";
import { getRuleDefinitions } from "../../engine/execute/evidence/definitions.ts";
import type { CheckJob } from "../../engine/job.ts";
import type { MeasureHistory } from "../../model/measure-history.ts";
import type { RuleDefinition } from "../../model/outline.ts";
import { type LiveSeries, selectLiveSeries, selectMeasureHistory } from "../../store/baselines.ts";
import type { Db } from "../../store/db.ts";
import type { PreparedRun } from "./prepare.ts";

export interface RunHistory {
  /** The run's `asOf`, else when it began to read. */
  observedAt: Date;
  definitions: Map<string, RuleDefinition>;
  /** Absent unless a rule uses `previous()`. */
  previous: (MeasureHistory & { adoptedRules: string[] }) | undefined;
  /** The options that make the engine gather what `decideResolutions` needs. */
  jobOptions: Pick<CheckJob, "inspection" | "measuresVolume">;
}

/** The rules for which telling `rule_changed` from `fixed`, or finding a row that has no key, takes the row's values. */
function selectDetailedRules(series: LiveSeries[], definitions: RunHistory["definitions"], hasKey: boolean): string[] {
  const needsValues = ({ rule, definitionHash, hasPendingChange }: LiveSeries): boolean => {
    const definition = definitions.get(rule);
    if (!definition) return false;
    const isChanged = hasPendingChange || (definitionHash !== null && definitionHash !== definition.hash);
    return isChanged || (!hasKey && definition.dependsOnContext);
  };
  return series.filter(needsValues).map(({ rule }) => rule);
}

export async function loadRunHistory(db: Db, prepared: PreparedRun, readAt: Date): Promise<RunHistory> {
  const { run, request, ruleset, inputs } = prepared;
  const { outline } = ruleset.plan;
  const observedAt = new Date(Date.parse(request.asOf ?? "") || readAt);
  const definitions = getRuleDefinitions(ruleset.plan, ruleset.uses.lookups, request.params);
  // For a small body, keeping every value costs less than asking the store which are needed.
  const isSmall = inputs.data.kind === "bytes";
  const series = ruleset.looksBack || (run.options.track && !isSmall) ? await selectLiveSeries(db, run) : [];
  const acceptedRules = new Set(series.map(({ rule }) => rule));
  for (const { rule, isAllAccepted } of series) if (!isAllAccepted) acceptedRules.delete(rule);
  const previous = ruleset.looksBack
    ? adoptFailedMeasures(await selectMeasureHistory(db, run), acceptedRules, observedAt)
    : undefined;
  const detailedRules = isSmall ? "all" : selectDetailedRules(series, definitions, outline.key.length > 0);
  const isComparedBySize = prepared.targetedRead !== undefined || (run.coverage === "full" && !run.options.overridden);
  return {
    observedAt,
    definitions,
    previous,
    jobOptions: {
      inspection: run.options.track ? { detailedRules } : undefined,
      measuresVolume: isComparedBySize && outline.volumeDropPercent !== null,
    },
  };
}
