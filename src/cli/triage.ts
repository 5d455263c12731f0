// `assay triage`, an action on one anomaly or on all that the filter flags match, and `assay recheck`.
import type { Anomaly, Client, Schemas } from "../client/index.ts";
import { AssayError } from "../lib/errors.ts";
import { buildAnomalyFilter, type FilterFlags } from "./anomalies.ts";
import { createUsageError, exitCodes } from "./errors.ts";
import { type ServerFlags, withServer } from "./server.ts";
import { escapeForTerminal, print } from "./text.ts";

interface Flags extends ServerFlags, FilterFlags {
  note?: string;
  until?: string;
  to?: string;
  expectedRevision?: number;
  unchangedSince?: string;
}

/** Every action's route has this one's types, apart from the fields that the server validates. */
type Action = "acknowledge";

const formatAnomaly = ({ revision, status, owner, message }: Anomaly) =>
  escapeForTerminal(`Revision ${revision}, ${status}, owner ${owner ?? "none"}: ${message}`);

async function triageAnomaly(client: Client, action: Action, id: string, body: object): Promise<void> {
  const anomaly = await client
    .post(`/v1/anomalies/{id}/${action}`, { params: { path: { id } }, body })
    .catch((error) => {
      const current = error instanceof AssayError && (error.details.anomaly as Anomaly | undefined);
      throw current ? new AssayError(error.code, `${error.message} ${formatAnomaly(current)}`) : error;
    });
  await print(`${anomaly.detail ? `${anomaly.detail}\n` : ""}${formatAnomaly(anomaly)}\n`);
}

export async function triageAnomalies(action: Action, id: string | undefined, flags: Flags): Promise<void> {
  const { url: _url, note, until, to: owner, expectedRevision, unchangedSince, ...filterFlags } = flags;
  if ((id === undefined) === (Object.keys(filterFlags).length === 0)) {
    throw createUsageError("Give either the id of an anomaly, or a filter such as --ruleset.");
  }
  if (id === undefined ? expectedRevision !== undefined : unchangedSince !== undefined) {
    throw createUsageError("--expected-revision applies to an id, and --unchanged-since to a filter.");
  }
  if ((action as string) === "assign" && owner === undefined) throw createUsageError("assign requires --to <owner>.");
  const fields = { note, until, owner };
  await withServer(flags, async (client) => {
    if (id !== undefined) return triageAnomaly(client, action, id, { ...fields, expectedRevision });
    // Without --status the server chooses, so that undo and comment reach accepted anomalies too.
    const filter = buildAnomalyFilter({ status: ["all"], ...filterFlags }) as Schemas["AnomalyFilter"];
    const body = { ...fields, filter, unchangedSince };
    const result = await client.post(`/v1/anomalies/${action}`, { body });
    const counts = Object.entries(result).map(([name, count]) => `${name} ${count}`);
    await print(`${counts.join(", ")}\n`);
    if (result.conflicts > 0) process.exitCode = exitCodes.fail;
  });
}

/** Exits with the status of a failed check unless the anomaly is resolved. */
export function runRecheckCommand(id: string, flags: ServerFlags): Promise<void> {
  return withServer(flags, async (client) => {
    const anomaly = await client.post("/v1/anomalies/{id}/recheck", { params: { path: { id } } });
    await print(`${anomaly.recheck.detail}\n${formatAnomaly(anomaly)}\n`);
    if (anomaly.status !== "resolved") process.exitCode = exitCodes.fail;
  });
}
