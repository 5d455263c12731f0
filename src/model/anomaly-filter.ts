import type { EventType, Status } from "./anomaly.ts";
import type { Severity } from "./outline.ts";

type Optional<Fields> = { [Name in keyof Fields]?: Fields[Name] | undefined };

/** Anomalies that a principal may read and triage because it is notified in place of their `owner`. */
export interface DelegatedCell {
  series: string;
  /** The empty string for anomalies that have no owner. */
  owner: string;
  severity: Severity;
}

/** The dimensions by which metrics can be filtered. A list matches any of its items. */
export type CellFilter = Optional<{
  ruleset: string[];
  dataset: string[];
  partition: string[];
  rule: string[];
  /** Ids of series. */
  series: string[];
  /** A column that the rule checks. */
  column: string[];
  owner: string[];
  /** False excludes the descendants of `owner`. */
  below: boolean;
  severity: Severity[];
  /** Set by authorization, never by a caller. An anomaly must have one of `owners` or be in a `delegated` cell. */
  access: { owners: string[]; delegated: DelegatedCell[] };
  /** Set by authorization. It does not filter: in a group, only these owners' rows have visible values. */
  evidenceOwners: string[];
}>;

export type AnomalyFilter = CellFilter &
  Optional<{
    id: string[];
    /** Ids of incidents. */
    incident: string[];
    status: Status[];
    /** Each term is a value or `column=value`, and all of them must match. */
    key: string[];
    /** Like `key`, but ignores letter case and number formatting. */
    keyLike: string[];
    /** `From` is inclusive and `To` exclusive. */
    firstSeenFrom: Date;
    firstSeenTo: Date;
    lastSeenFrom: Date;
    lastSeenTo: Date;
    resolvedFrom: Date;
    resolvedTo: Date;
    /** A day in UTC, `YYYY-MM-DD`, on which it was outstanding for any time. */
    openOn: string;
  }>;

/** The anomaly filters apply to the current state of an event's anomaly. */
export type EventFilter = AnomalyFilter &
  Optional<{
    type: EventType[];
    /** An actor's id or name. */
    actor: string[];
    /** `from` is inclusive and `to` exclusive. */
    from: Date;
    to: Date;
  }>;

export const DAY_MS = 86_400_000;

export const addUtcDays = (time: Date, days: number) => new Date(time.getTime() + days * DAY_MS);

export const formatUtcDay = (time: Date) => time.toISOString().slice(0, 10);
