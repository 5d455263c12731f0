// The findings and rule results of a run's monitor.
import { MONITOR_RULES } from "../model/monitor.ts";
import type { RuleResult } from "../model/run-result.ts";
import { getLatestOutlier, isDecrease } from "../monitors/alerts.ts";
import type { MonitorAssessment } from "../monitors/assess.ts";
import { describeAlert } from "../monitors/messages.ts";

export interface RunAlert {
  rule: string;
  subject: string;
  message: string;
  /** A decision about the anomaly holds only while this stays the same. */
  occurrence: unknown;
}

/** Whether an alert already says that there are too few rows, so that `dataset.volume_drop` would repeat it. */
export const reportsShortLoad = (assessment: MonitorAssessment | undefined): boolean =>
  !!assessment?.alerts.some(
    ({ rule, deviations: [lead] }) => rule === MONITOR_RULES.volume && isDecrease(getLatestOutlier(lead)),
  );

/** `deferralNote` ends the message of the volume's alert. */
export function describeMonitorAlerts(
  { alerts, period }: MonitorAssessment,
  deferralNote: string | undefined,
): RunAlert[] {
  return alerts.map((alert) => {
    const { rule, subject, occurrence } = alert;
    const note = rule === MONITOR_RULES.volume && deferralNote ? ` ${deferralNote}` : "";
    const message = describeAlert(alert, period) + note;
    return { rule, subject, message, occurrence };
  });
}

/** The result of a monitor's rule that raised no alert. The engine has no history, so it reports it as not evaluated. */
export function getMonitorResult(engineResult: RuleResult, { reasons }: MonitorAssessment): RuleResult {
  const { reason: _, ...result } = engineResult;
  const reason = reasons.has(result.id) ? reasons.get(result.id) : "The run has no values for it to measure.";
  return reason ? { ...result, reason } : { ...result, status: "passed", passed: result.skipped, skipped: 0 };
}
