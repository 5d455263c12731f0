import type { Anomaly, Client } from "../client/index.ts";
import { formatCount } from "../lib/format.ts";
import { type ExportFlags, writeExport } from "./export.ts";
import { type ServerFlags, withServer } from "./server.ts";
import { formatTable, print } from "./text.ts";

export interface FilterFlags
  extends Partial<Record<"ruleset" | "dataset" | "partition" | "rule" | "owner" | "key", string[]>> {
  status?: (Anomaly["status"] | "all")[];
  severity?: Anomaly["severity"][];
  since?: string;
}

interface Flags extends ServerFlags, FilterFlags, ExportFlags {
  ids?: true;
  limit: number;
}

const PAGE_SIZE = 1000;

export function buildAnomalyFilter({
  status = ["open", "acknowledged", "snoozed"],
  ruleset,
  dataset,
  partition,
  rule,
  owner,
  severity,
  key,
  since,
}: FilterFlags) {
  const statuses = status.includes("all") ? undefined : (status as Anomaly["status"][]);
  return { status: statuses, ruleset, dataset, partition, rule, owner, severity, key, firstSeenFrom: since };
}

async function printTable(client: Client, flags: Flags): Promise<unknown> {
  const query = { ...buildAnomalyFilter(flags), order: "newest" as const, limit: Math.min(flags.limit + 1, PAGE_SIZE) };
  const rows: string[][] = [];
  let truncationNotice = "";
  for await (const anomaly of client.list("/v1/anomalies", { params: { query } })) {
    if (rows.length === flags.limit) {
      truncationNotice = ", and there are more. Add --limit all, or a filter";
      break;
    }
    const { id, revision, firstSeenAt, status, severity, owner, ruleset, rule, key, message } = anomaly;
    rows.push([
      ...(flags.ids ? [id, String(revision)] : []),
      firstSeenAt.slice(0, 10),
      status,
      severity,
      owner ?? "",
      `${ruleset}/${rule}`,
      Object.values(key).join(" "),
      message,
    ]);
  }
  const heading = [
    ...(flags.ids ? ["id", "revision"] : []),
    "first seen",
    "status",
    "severity",
    "owner",
    "rule",
    "key",
    "message",
  ];
  const list = rows.length > 0 ? `${formatTable([heading, ...rows])}\n\n` : "";
  return print(`${list}${formatCount(rows.length, "anomaly", "anomalies")}${truncationNotice}.\n`);
}

export const runAnomaliesCommand = (flags: Flags): Promise<void> =>
  withServer(flags, async (client) => {
    if (!flags.json && flags.export === undefined) return printTable(client, flags);
    const filter = buildAnomalyFilter(flags);
    return writeExport(flags, (format) =>
      client.download("/v1/exports/anomalies", { params: { query: { ...filter, format } } }),
    );
  });
