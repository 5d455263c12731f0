// Tells a digest which of its anomalies are in an incident, and tells access checks who maintains one.
import { addUtcDays, type DelegatedCell } from "../../model/anomaly-filter.ts";
import { listIncidentRecipients, type OwnerDirectory } from "../../notify/policy/recipients.ts";
import { type IncidentRow, selectIncidentMembers, selectRecentIncidents } from "../../store/anomalies/incidents.ts";
import { selectSeriesCells } from "../../store/notify/routing.ts";
import type { Context } from "../context.ts";
import { loadDirectory } from "../outbox/directory.ts";

/** Long enough for a weekly digest to report that an incident's anomalies are resolved. */
const ENDED_INCIDENT_DIGEST_DAYS = 14;
/** Long enough to undo the action that ended an incident. */
const ENDED_INCIDENT_ACCESS_DAYS = 1;

export interface DigestIncident extends IncidentRow {
  /** The digest's recipient is notified of all its anomalies, whoever owns them. */
  isMaintained: boolean;
}

export interface DigestIncidents {
  maintained: DigestIncident[];
  /** By anomaly id. An anomaly that reopens after its incident has ended is not in it. */
  loadMembers(series: string, includesEnded: boolean): Promise<Map<string, DigestIncident>>;
}

export async function loadDigestIncidents(
  { store, clock }: Context,
  directory: OwnerDirectory,
  recipient: string,
): Promise<DigestIncidents> {
  const rows = await selectRecentIncidents(store, addUtcDays(clock.now(), -ENDED_INCIDENT_DIGEST_DAYS));
  const incidents = rows.map((row) => ({
    ...row,
    isMaintained: listIncidentRecipients(directory, row).includes(recipient),
  }));
  const loadMembers: DigestIncidents["loadMembers"] = async (series, includesEnded) => {
    const members = new Map<string, DigestIncident>();
    for (const incident of incidents) {
      if (incident.series !== series || (incident.endedAt && !includesEnded)) continue;
      for (const id of await selectIncidentMembers(store, incident.id)) members.getOrInsert(id, incident);
    }
    return members;
  };
  const cache = new Map<string, ReturnType<typeof loadMembers>>();
  return {
    maintained: incidents.filter(({ isMaintained }) => isMaintained),
    loadMembers: (...args) => cache.getOrInsertComputed(args.join(), () => loadMembers(...args)),
  };
}

/** The cells of the rules whose incidents go to one of `recipients`. */
export async function listMaintainedCells(context: Context, recipients: Set<string>): Promise<DelegatedCell[]> {
  const { store, clock } = context;
  const rows = await selectRecentIncidents(store, addUtcDays(clock.now(), -ENDED_INCIDENT_ACCESS_DAYS));
  if (rows.length === 0) return [];
  const directory = await loadDirectory(context);
  const maintained = rows.filter((row) => listIncidentRecipients(directory, row).some((id) => recipients.has(id)));
  return selectSeriesCells(
    store,
    maintained.map(({ series }) => series),
  );
}
