import type { Coverage } from "./outline.ts";
import type { Labels, SourceReference } from "./table.ts";

/** An inclusive date range. `03-01` recurs each year and may span New Year; `2026-03-01` does not recur. */
export interface Window {
  from: string;
  to: string;
}

export interface Timing {
  cron: string;
  timezone: string;
  /** Defaults to every day. */
  windows?: Window[] | undefined;
}

export type Source = SourceReference & Pick<Labels, "format" | "charset">;

export interface ScheduleDefinition extends Timing {
  ruleset: string;
  paused: boolean;
  /** Defaults to the ruleset's own source. */
  source?: Source | undefined;
  tables?: Record<string, Source> | undefined;
  params?: Record<string, string | string[]> | undefined;
  tags?: string[] | undefined;
  mapping?: Record<string, string> | undefined;
  dataset?: string | undefined;
  coverage?: Coverage | undefined;
  /** False: its runs do not save the ruleset's outputs. */
  save?: boolean | undefined;
}

export const scheduleAlertKinds = ["failed", "missed", "slow"] as const;
export type ScheduleAlertKind = (typeof scheduleAlertKinds)[number];

/** A schedule's active alerts, as anomaly messages by kind. */
export type ScheduleAlerts = Partial<Record<ScheduleAlertKind, string>>;
