// Reads the stored anomalies that a batch of runs is evidence about, and matches them with the runs' findings.
import { compareAnomalies, getRowSubjects, MEMBER_BYTES } from "../../anomalies/compare.ts";
import { routeAnomaly } from "../../anomalies/routing.ts";
import { createEventLoopYielder } from "../../lib/event-loop.ts";
import { buildAnomalyId } from "../../model/anomaly-identity.ts";
import { parseProvenance } from "../../model/provenance.ts";
import {
  type ComparedAnomalyGroup,
  selectLiveGroups,
  selectLiveGroupsInRanges,
  selectMatchingGroups,
} from "../../store/anomalies/comparison.ts";
import { BATCH_ROWS, splitIntoBatches } from "../../store/anomalies/sql.ts";
import type { Db } from "../../store/db.ts";
import { countUnchanged, matchDigests } from "./match-digests.ts";
import type { FinishedRun, RuleDiff, RunDiff } from "./run-diff.ts";

/** One rule of one run. */
export interface DiffTarget {
  runDiff: RunDiff;
  ruleDiff: RuleDiff;
}

/** The number of anomalies that can be read in the time that it takes to probe for those of one row. */
const READS_PER_PROBE = { fewRows: 0, manyRows: 1, withItems: 10 };
/** The number of anomalies that the store can filter in the time of one probe. */
const SCANNED_PER_PROBE = 3;
const PROBES_PER_QUERY = 25 * BATCH_ROWS;
const BYTES_PER_COMPARISON = 5 * BATCH_ROWS * MEMBER_BYTES;

/** The anomalies of a record's nested items have subjects of their own. */
const hasItems = ({ outline }: FinishedRun): boolean => outline.tables.some(({ nested }) => nested);

/** Whether the run is evidence about a live anomaly that it did not find. */
type Filter = (target: DiffTarget, subject: string, rowSubjects: string[] | null) => boolean;

async function compareGroups(
  groups: ComparedAnomalyGroup[],
  targets: DiffTarget[],
  registered: ReadonlySet<string>,
  isEvidence: Filter = () => true,
): Promise<void> {
  const targetsBySeries = Map.groupBy(targets, ({ ruleDiff }) => ruleDiff.series.id);
  const yieldToEventLoop = createEventLoopYielder();
  for (const group of groups) {
    const { members, awaitedOwner, routedTo, rowSubjects, resolved, laterReadAt, sighting, sightingSize } = group;
    const provenance = parseProvenance(group.provenance);
    for (const target of targetsBySeries.get(group.series) ?? []) {
      const { runDiff, ruleDiff } = target;
      const route = awaitedOwner === null ? undefined : routeAnomaly(awaitedOwner, ruleDiff.series, registered);
      const misrouted =
        !!route && (route.awaitedOwner === null || (routedTo !== null && routedTo !== (route.owner ?? "")));
      const superseded = ruleDiff.superseded || (laterReadAt !== null && laterReadAt > runDiff.run.readAt);
      const fields = { rowSubjects, resolved, superseded, misrouted, provenance, sighting, sightingSize };
      for (let offset = 0; offset < members.length; offset += BYTES_PER_COMPARISON) {
        if (offset > 0) await yieldToEventLoop();
        const view = new DataView(
          members.buffer,
          members.byteOffset + offset,
          Math.min(BYTES_PER_COMPARISON, members.length - offset),
        );
        const count = compareAnomalies(ruleDiff, fields, view, (subject) => isEvidence(target, subject, rowSubjects));
        if (!resolved) ruleDiff.unreadCount -= count;
      }
    }
    await yieldToEventLoop();
  }
}

/** Reads only those live anomalies of a full run's rules that their digests do not show to be unchanged. */
async function readByDigests(
  tx: Db,
  targets: DiffTarget[],
  readAt: Date,
  registered: ReadonlySet<string>,
): Promise<void> {
  const matches = await matchDigests(
    tx,
    targets.map(({ ruleDiff }) => ruleDiff),
    readAt,
    registered,
  );
  for (const ranges of splitIntoBatches(matches.flatMap((match) => match.ranges)))
    await compareGroups(await selectLiveGroupsInRanges(tx, ranges, readAt), targets, registered);
  for (const match of matches) countUnchanged(match);
}

/** A run that is small beside the history searches for its own rows. Otherwise reading every live anomaly is faster. */
function readsAllLive({ runDiff: { run }, ruleDiff: { decision, unreadCount, findings } }: DiffTarget): boolean {
  const { resolves } = decision.scope;
  if (unreadCount === 0) return false;
  if (decision.listsRepeatedKeys || resolves === "all" || resolves === "rows_passed") return true;
  const { rowCount } = run.summary;
  if (resolves === "none") return rowCount > BATCH_ROWS && unreadCount <= 2 * findings.count;
  return (
    unreadCount <=
    rowCount * READS_PER_PROBE[hasItems(run) ? "withItems" : rowCount > BATCH_ROWS ? "manyRows" : "fewRows"]
  );
}

const resolvesByPresence = ({ decision }: RuleDiff): boolean => decision.scope.resolves === "rows_present";
const searchesRows = (ruleDiff: RuleDiff): boolean => resolvesByPresence(ruleDiff) && ruleDiff.unreadCount > 0;

/** A run that does not search keeps only the rows of the anomalies that it has read. */
async function collectPresentSubjects({ run, present }: RunDiff, ruleDiffs: RuleDiff[]): Promise<void> {
  const keepsAll = ruleDiffs.some(searchesRows);
  const awaited = new Set(
    ruleDiffs.filter(resolvesByPresence).flatMap(({ missing }) => missing.flatMap(getRowSubjects)),
  );
  if (!keepsAll && awaited.size === 0) return;
  for await (const batch of run.checked.rowSubjects()) {
    for (const subject of batch) if (keepsAll || awaited.has(subject)) present.add(subject);
  }
}

/** Reads the anomalies that have the ids of unmatched findings, and the live anomalies of the runs' rows. */
async function searchAnomalies(tx: Db, targets: DiffTarget[], registered: ReadonlySet<string>): Promise<void> {
  const ids = targets.flatMap(({ ruleDiff: { series, findings, unreadCount, resolvedCount } }) =>
    unreadCount > 0 || resolvedCount > 0
      ? findings.listUnmatchedSubjects().map((subject) => buildAnomalyId(series.id, subject))
      : [],
  );
  const searching = new Set(targets.filter(({ ruleDiff }) => searchesRows(ruleDiff)));
  const searchingRuns = [...new Set(searching.values().map(({ runDiff }) => runDiff))];
  const subjects = searchingRuns.flatMap(({ present }) => [...present]);
  const liveCounts = new Map(searching.values().map(({ ruleDiff }) => [ruleDiff.series.id, ruleDiff.unreadCount]));
  const subjectsPerQuery = Math.ceil(PROBES_PER_QUERY / Math.max(liveCounts.size, 10));
  const { scannedSeries = [], probedSeries = [] } = Object.groupBy(liveCounts.keys(), (series) =>
    (liveCounts.get(series) as number) <= SCANNED_PER_PROBE * Math.min(subjects.length, subjectsPerQuery)
      ? "scannedSeries"
      : "probedSeries",
  );
  const search = { scannedSeries, probedSeries, hasItems: searchingRuns.some(({ run }) => hasItems(run)) };

  // Several queries can return one anomaly, and a query returns those of every run.
  const readSubjects = new Map<DiffTarget, Set<string>>();
  const isEvidence: Filter = (target, subject, rowSubjects) => {
    const { present } = target.runDiff;
    const isPresent = searching.has(target) && (present.has(subject) || !!rowSubjects?.some((row) => present.has(row)));
    if (!isPresent) return false;
    const read = readSubjects.getOrInsertComputed(target, () => new Set());
    return read.size < read.add(subject).size;
  };
  const readAt = new Date(Math.min(...new Set(targets.map(({ runDiff }) => +runDiff.run.readAt))));
  const [idBatches, subjectBatches] = [[...splitIntoBatches(ids)], [...splitIntoBatches(subjects, subjectsPerQuery)]];
  for (let index = 0; index < Math.max(idBatches.length, subjectBatches.length); index += 1) {
    const groups = await selectMatchingGroups(
      tx,
      idBatches[index] ?? [],
      { ...search, subjects: subjectBatches[index] ?? [] },
      readAt,
    );
    await compareGroups(groups, targets, registered, isEvidence);
  }
}

/** Afterwards, the findings that are still unmatched are new anomalies. */
export async function readStoredAnomalies(
  tx: Db,
  targets: DiffTarget[],
  registered: ReadonlySet<string>,
): Promise<void> {
  const fullRun = targets.find(({ runDiff }) => runDiff.run.coverage === "full")?.runDiff.run;
  if (fullRun) await readByDigests(tx, targets, fullRun.readAt, registered);
  // A large series has a query of its own, which bounds the memory and the time for which it holds a connection.
  const getQueryKey = ({ runDiff, ruleDiff }: DiffTarget) => (ruleDiff.unreadCount > BATCH_ROWS ? ruleDiff : runDiff);
  for (const wholeTargets of Map.groupBy(targets.filter(readsAllLive), getQueryKey).values()) {
    const [{ runDiff }] = wholeTargets as [DiffTarget];
    const series = wholeTargets.map(({ ruleDiff }) => ruleDiff.series.id);
    await compareGroups(await selectLiveGroups(tx, series, runDiff.run.readAt), wholeTargets, registered);
    // Another partial run may have changed their number since it was counted.
    for (const { ruleDiff } of wholeTargets) ruleDiff.unreadCount = 0;
  }
  await Promise.all(
    Array.from(
      Map.groupBy(targets, ({ runDiff }) => runDiff),
      ([runDiff, ownTargets]) =>
        collectPresentSubjects(
          runDiff,
          ownTargets.map(({ ruleDiff }) => ruleDiff),
        ),
    ),
  );
  await searchAnomalies(tx, targets, registered);
}
