// Raises and resolves anomalies about the service's own work, such as a failed schedule. They belong to no run.

import { buildRowlessFinding } from "../../anomalies/synthetic-findings.ts";
import { buildAnomalyId, buildSeries, hashJson } from "../../model/anomaly-identity.ts";
import { SUBJECT_DIGITS } from "../../model/finding.ts";
import { toTextRecord } from "../../model/finding-record.ts";
import type { Severity } from "../../model/outline.ts";
import { selectAnomalies } from "../../store/anomalies/history.ts";
import { lockDataset } from "../../store/anomalies/locks.ts";
import { type SeriesRow, saveSeries } from "../../store/anomalies/series.ts";
import { SYSTEM_ACTOR } from "../../store/anomalies/writer.ts";
import type { Db } from "../../store/db.ts";
import { selectOwnerIds } from "../../store/owners.ts";
import type { Context } from "../context.ts";
import { buildNewAnomaly, resolveAnomalies, updateFoundAnomalies } from "./apply.ts";
import { withAnomalyWriter } from "./transaction.ts";

export interface Operation {
  ruleset: string;
  dataset: string;
  /** Such as `schedule.failed`. */
  rule: string;
  /** Names the subject, such as `{schedule: "nightly"}`. It and the three fields above are the anomaly's identity. */
  key: Record<string, string>;
}

export interface OperationAlert extends Operation {
  /** The ruleset's maintainer. */
  owner: string | null;
  severity: Severity;
  /** States the expected condition, in plain words. */
  description: string;
  message: string;
  /** A change in these takes an acknowledgement away; a change in `message` does not. */
  values?: Record<string, string>;
}

function getOperationIdentity({ ruleset, dataset, rule, key }: Operation) {
  const series = buildSeries({ ruleset, dataset, partition: null }, { id: rule, partitioned: false });
  const subject = hashJson(Object.entries(key).sort(), SUBJECT_DIGITS);
  return { series, subject, id: buildAnomalyId(series.id, subject) };
}

/** Opens, updates or reopens the anomaly, and returns its id. `db` is a transaction to join. */
export function raiseAnomaly(context: Context, alert: OperationAlert, db?: Db): Promise<string> {
  const { ruleset, dataset, rule, key, owner, severity, description, message, values = {} } = alert;
  const { id, subject, series: identity } = getOperationIdentity(alert);
  const series: SeriesRow = {
    ...identity,
    ...{
      about: "operation",
      description,
      columns: [],
      cost: null,
      review: null,
      ruleOwner: owner,
      rulesetOwner: owner,
    },
    ...{ resolvable: true, past: false, fullReadAt: null },
  };
  const finding = buildRowlessFinding({
    rule,
    subject,
    severity,
    owner,
    message,
    key,
    values,
    marks: [hashJson(values, 16)],
  });
  return withAnomalyWriter(
    context,
    { actor: SYSTEM_ACTOR },
    async (writer) => {
      const { tx } = writer;
      await lockDataset(tx, ruleset, dataset, false);
      const registered = await selectOwnerIds(tx);
      const newAnomaly = buildNewAnomaly(series, toTextRecord(finding), registered);
      if ((await selectAnomalies(tx, [id])).length > 0)
        await updateFoundAnomalies(writer, [newAnomaly], { registered });
      else await writer.add({ counts: [1], batches: [[newAnomaly]] });
      await saveSeries(tx, [series]);
      return id;
    },
    db,
  );
}

/** It is a no-op if the anomaly does not exist or is already resolved. */
export function resolveAnomaly(context: Context, operation: Operation, db?: Db): Promise<void> {
  return withAnomalyWriter(
    context,
    { actor: SYSTEM_ACTOR },
    (writer) => resolveAnomalies(writer, [getOperationIdentity(operation).id], "recovered"),
    db,
  );
}
