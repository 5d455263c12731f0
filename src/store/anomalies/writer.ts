// Every change to an anomaly goes through this class, so that events and rollups stay consistent with it.
import { randomUUIDv7 } from "node:crypto";
import { type EventType, getSnoozeEndTransition, type State, type Transition } from "../../model/anomaly.ts";
import type { Severity } from "../../model/outline.ts";
import type { CopyValue } from "../copy.ts";
import type { Db } from "../db.ts";
import { anomalyEvents, anomalyNotes } from "../schema/anomalies.ts";
import { recordCommit } from "./commits.ts";
import { copyAnomalies, type NewAnomalies } from "./new-rows.ts";
import { RollupWriter, toEpochSeconds } from "./rollup-writer.ts";
import {
  type LockedAnomaly,
  lockAnomalies,
  moveToSightings,
  type ReplacedFinding,
  type RunCause,
  updateAnomalies,
} from "./rows.ts";
import { splitIntoBatches } from "./sql.ts";

export interface Author {
  actor: { id: string; name: string };
  note?: string | null | undefined;
}

export interface Cause extends Author {
  at: Date;
}

/** Groups anomalies that had the same event. `owner` and `severity` are their values after it. */
export interface AnomalyChange {
  type: EventType;
  series: string;
  owner: string | null;
  severity: Severity;
  /** The reason of a `resolved` event. */
  resolution?: string | undefined;
  run?: RunCause | undefined;
  /** Set once the run has made these anomalies part of an incident. */
  incidentId?: string;
  ids: string[];
}

export type Decision = Transition & { sighted?: ReplacedFinding; author?: Author; run?: RunCause | undefined };

export const SYSTEM_ACTOR = { id: "system", name: "Assay" };

const EVENT_COLUMNS = [
  ...["anomaly_id", "type", "at", "actor_id", "actor", "run_id", "reason", "note_id"],
  ...["status", "snoozed_until", "owner", "status_before", "snoozed_until_before", "owner_before"],
];

export class AnomalyWriter {
  readonly tx: Db;
  readonly cause: Cause;
  readonly rollups = new RollupWriter();
  readonly #changes = new Map<string, AnomalyChange>();
  readonly #commitId = randomUUIDv7();
  readonly #noteIds = new Map<string, string>();
  readonly #unsavedNotes: (typeof anomalyNotes.$inferInsert)[] = [];

  constructor(tx: Db, cause: Cause) {
    this.tx = tx;
    this.cause = cause;
  }

  get changes(): AnomalyChange[] {
    return [...this.#changes.values()];
  }

  /** Opens anomalies that have never been seen. Call it once. */
  async add(newAnomalies: NewAnomalies): Promise<void> {
    const { at } = this.cause;
    await copyAnomalies(this.tx, newAnomalies, { commitId: this.#commitId, at }, (id, { series, route, record, run }) =>
      this.#recordChange(id, { type: "opened", series, owner: route.owner, severity: record.severity, run }),
    );
    for (const { type, series, owner, severity, run, ids } of this.#changes.values()) {
      if (type !== "opened") continue;
      const cell = { status: "open", owner, severity } as const;
      this.rollups.addCount(at, series, cell, at, ids.length);
      this.rollups.getDay(at, series, cell).opened += ids.length;
      this.#moveSighting(series, null, run, ids.length);
    }
  }

  /**
   * `decide` sees each anomaly under lock, and after its snooze has ended if that is due. `prepareBatch` runs between
   * the locking of a batch and its decisions, to load what `decide` needs.
   */
  async change(
    ids: string[],
    decide: (anomaly: LockedAnomaly) => Decision | undefined,
    prepareBatch?: (anomalies: LockedAnomaly[]) => Promise<void>,
  ): Promise<void> {
    for (const batch of splitIntoBatches(ids)) {
      const events: CopyValue[][] = [];
      const locked = await lockAnomalies(this.tx, batch);
      await prepareBatch?.(locked);
      const changed = locked.flatMap((anomaly) => {
        const stored = anomaly.state;
        const end = stored.snoozedUntil && new Date(stored.snoozedUntil);
        const snoozeEnd = end && end <= this.cause.at && getSnoozeEndTransition(stored);
        if (snoozeEnd) this.#apply(anomaly, snoozeEnd, { actor: SYSTEM_ACTOR, at: end }, events);
        const decision = decide(anomaly);
        if (decision) this.#apply(anomaly, decision, { ...this.cause, ...decision.author }, events);
        return anomaly.state === stored ? [] : [{ anomaly, replacement: decision?.sighted }];
      });
      if (changed.length > 0) await updateAnomalies(this.tx, changed);
      if (this.#unsavedNotes.length > 0) await this.tx.insert(anomalyNotes).values(this.#unsavedNotes.splice(0));
      if (events.length > 0) await this.tx.copy(anomalyEvents, EVENT_COLUMNS, events);
    }
  }

  /** Records that `run` found all the anomalies of `sighting`. */
  renew(series: string, sighting: string, run: RunCause): void {
    const row = this.rollups.getSighting(series, sighting);
    row.seenAt = this.cause.at;
    if (row.readAt && row.readAt > run.readAt) return;
    row.readAt = run.readAt;
    row.provenance = run.provenance;
  }

  /** Removes anomalies, by id, from their sightings. Each joins the sighting of the run that found it, if one did. */
  async regroup(runsByAnomaly: Map<string, RunCause | undefined>): Promise<void> {
    for (const batch of splitIntoBatches([...runsByAnomaly])) {
      const runs = new Map(batch.map(([, run]) => [run?.sighting ?? null, run]));
      const moves = batch.map(([id, run]) => ({ id, target: run?.sighting ?? null }));
      for (const { series, source, target, count } of await moveToSightings(this.tx, moves)) {
        this.#moveSighting(series, source, runs.get(target), count);
      }
    }
  }

  /** Call it once, as late in the transaction as possible. */
  async finish(clock: { now(): Date }): Promise<void> {
    await this.rollups.write(this.tx);
    if (this.#changes.size > 0) await recordCommit(this.tx, this.#commitId, clock);
  }

  #getNoteId(text: string): string {
    return this.#noteIds.getOrInsertComputed(text, () => {
      const id = randomUUIDv7();
      this.#unsavedNotes.push({ id, text });
      return id;
    });
  }

  #apply(anomaly: LockedAnomaly, decision: Decision, cause: Cause, events: CopyValue[][]) {
    const { state, event, reason, sighted, run } = decision;
    const { id, series, state: before, firstSeenAt } = anomaly;
    const { at, actor, note } = cause;
    anomaly.state = state;
    this.rollups.addCount(this.cause.at, series, before, firstSeenAt, -1);
    this.rollups.addCount(this.cause.at, series, state, firstSeenAt, 1);
    if (sighted || event === "resolved") {
      const finder = sighted && run;
      this.#moveSighting(series, anomaly.sighting, finder, 1);
      Object.assign(
        anomaly,
        { sighting: finder?.sighting ?? null, readAt: run?.readAt ?? at },
        sighted && { lastSeenAt: at },
      );
    }
    // The restored owner may be one that routing no longer gives, which only a full comparison detects.
    if (event === "undone" && anomaly.sighting && state.owner !== before.owner)
      this.rollups.getSighting(series, anomaly.sighting);
    if (!event) return;
    if (event !== "commented") Object.assign(anomaly, { revision: anomaly.revision + 1, commitId: this.#commitId });

    const today = this.rollups.getDay(this.cause.at, series, state);
    if (event === "reopened") {
      Object.assign(anomaly, { reopenedAt: at, resolvedAt: null });
      today.reopened += 1;
    } else if (event === "resolved") {
      anomaly.resolvedAt = at;
      today.resolved += 1;
      if (reason === "fixed") {
        today.fixed += 1;
        today.fixSeconds += toEpochSeconds(at) - toEpochSeconds(anomaly.reopenedAt ?? firstSeenAt);
      }
    }
    const getEventColumns = ({ status, snoozedUntil, owner }: State) => [status, snoozedUntil, owner];
    const noteId = note ? this.#getNoteId(note) : null;
    events.push([
      id,
      event,
      at,
      actor.id,
      actor.name,
      run?.id,
      reason,
      noteId,
      ...getEventColumns(state),
      ...getEventColumns(before),
    ]);
    const resolution = event === "resolved" ? reason : undefined;
    this.#recordChange(id, { type: event, series, owner: state.owner, severity: state.severity, resolution, run });
  }

  #moveSighting(series: string, source: string | null, target: RunCause | undefined, count: number): void {
    if (source) this.rollups.getSighting(series, source).size -= count;
    if (!target) return;
    this.rollups.getSighting(series, target.sighting).size += count;
    this.renew(series, target.sighting, target);
  }

  #recordChange(id: string, fields: Omit<AnomalyChange, "ids">): void {
    const { type, resolution, series, severity, owner, run } = fields;
    const key = `${type} ${resolution} ${series} ${severity} ${run?.id} ${owner ?? ""}`;
    this.#changes.getOrInsertComputed(key, () => ({ ...fields, ids: [] })).ids.push(id);
  }
}
