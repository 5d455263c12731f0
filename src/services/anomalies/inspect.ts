// Gathers the evidence about anomalies that a run did not find: their stored findings, and their rows in the run.
import type { ComparedAnomaly } from "../../anomalies/compare.ts";
import type { AnomalyEvidence } from "../../anomalies/row-resolution.ts";
import type { CheckResult } from "../../engine/job.ts";
import { buildAnomalyId } from "../../model/anomaly-identity.ts";
import type { Cells } from "../../model/finding.ts";
import type { Details } from "../../model/finding-text.ts";
import type { RuleOutline } from "../../model/outline.ts";
import type { InspectedAnomaly } from "../../model/run-result.ts";
import { selectStoredFindings } from "../../store/anomalies/comparison.ts";
import type { SeriesRow } from "../../store/anomalies/series.ts";
import { splitIntoBatches } from "../../store/anomalies/sql.ts";
import { type FindingColumns, formatStoredFinding } from "../../store/anomalies/stored-finding.ts";
import type { Db } from "../../store/db.ts";

/** Each call scans the run's rows once, and its request and result are held in memory. */
const ANOMALIES_PER_INSPECTION = 50_000;

export interface Candidate {
  ruleDiff: { rule: RuleOutline; series: SeriesRow; isDefinitionNew: boolean };
  anomaly: ComparedAnomaly;
}

type RenamedColumns = ReadonlyMap<string, string>;

/** A finding that was stored before a rename has its cells under the earlier labels. */
function parseFinding(columns: FindingColumns, renamedColumns: RenamedColumns): Details {
  const finding = formatStoredFinding(columns);
  if (renamedColumns.size === 0) return finding;
  const renameCells = (cells: Cells): Cells =>
    Object.fromEntries(Object.entries(cells).map(([label, cell]) => [renamedColumns.get(label) ?? label, cell]));
  const renameRow = <Row extends Pick<Details, "key" | "values">>(row: Row): Row => ({
    ...row,
    key: renameCells(row.key),
    values: renameCells(row.values),
  });
  return { ...renameRow(finding), members: finding.members.map(renameRow) };
}

async function loadFindings<Item extends Candidate>(tx: Db, candidates: Item[], renamedColumns: RenamedColumns) {
  const loaded: { candidate: Item; finding: Details; lastReadAt: Date }[] = [];
  for (const batch of splitIntoBatches(candidates)) {
    const byId = new Map(batch.map((item) => [buildAnomalyId(item.ruleDiff.series.id, item.anomaly.subject), item]));
    for (const row of await selectStoredFindings(tx, [...byId.keys()])) {
      const { id, lastReadAt } = row;
      loaded.push({ candidate: byId.get(id) as Item, finding: parseFinding(row, renamedColumns), lastReadAt });
    }
  }
  return loaded;
}

export async function* gatherEvidence<Item extends Candidate>(
  tx: Db,
  checked: CheckResult,
  candidates: Item[],
  renamedColumns: RenamedColumns,
): AsyncIterable<[Item, AnomalyEvidence][]> {
  for (const batch of splitIntoBatches(candidates, ANOMALIES_PER_INSPECTION)) {
    const loaded = await loadFindings(tx, batch, renamedColumns);
    const withRows = loaded.filter(({ finding }) => finding.members.length > 0);
    const requests = withRows.map(({ candidate: { ruleDiff, anomaly }, finding }) => ({
      rule: ruleDiff.rule.id,
      subject: anomaly.subject,
      rowSubjects: anomaly.rowSubjects?.length ? anomaly.rowSubjects : null,
      cells: finding.members.map(({ key, values }) => (ruleDiff.rule.about === "row" ? key : { ...values, ...key })),
    }));
    const results = requests.length > 0 ? await checked.inspectAnomalies(requests) : [];
    const inspected = new Map(withRows.map((entry, index) => [entry, results[index] as InspectedAnomaly]));
    yield loaded.map((entry) => {
      const { candidate, finding, lastReadAt } = entry;
      const { isDefinitionNew, series } = candidate.ruleDiff;
      const isRuleChanged =
        isDefinitionNew || (!!series.definitionChangedAt && lastReadAt < series.definitionChangedAt);
      return [candidate, { rows: [], ...inspected.get(entry), finding, isRuleChanged }];
    });
  }
}
