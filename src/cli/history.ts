import type { Client, paths } from "../client/index.ts";
import { formatCount, formatNumber } from "../lib/format.ts";
import { type ExportFlags, writeExport } from "./export.ts";
import { type ServerFlags, withServer } from "./server.ts";
import { formatTable, print } from "./text.ts";

type Query<Path extends keyof paths> = paths[Path] extends { get: { parameters: { query?: infer Fields } } }
  ? NonNullable<Fields>
  : never;

const PAGE_SIZE = 1000;

const formatMinute = (time: string | null) => time?.slice(0, 16).replace("T", " ") ?? "";

async function printEvents(client: Client, filter: Query<"/v1/events">, limit: number): Promise<unknown> {
  const rows: string[][] = [];
  let cursor = filter.cursor;
  let hasMore = true;
  while (hasMore && rows.length < limit) {
    const query = { ...filter, cursor, limit: Math.min(limit - rows.length, PAGE_SIZE) };
    const { items, nextCursor, resumeCursor } = await client.get("/v1/events", { params: { query } });
    for (const { at, type, reason, actor, ruleset, rule, key, note } of items) {
      const event = reason ? `${type} (${reason})` : type;
      rows.push([formatMinute(at), event, actor, `${ruleset}/${rule}`, Object.values(key).join(" "), note ?? ""]);
    }
    [cursor, hasMore] = [resumeCursor, nextCursor !== null];
  }
  const list =
    rows.length > 0 ? `${formatTable([["time (UTC)", "event", "actor", "rule", "key", "note"], ...rows])}\n\n` : "";
  const summary = `${formatCount(rows.length, "event")}${hasMore ? ", and there are more" : ""}.`;
  return print(`${list}${summary}${cursor ? ` Continue with --cursor ${cursor}` : ""}\n`);
}

export const runEventsCommand = (flags: ServerFlags & ExportFlags & Query<"/v1/events"> & { limit: number }) =>
  withServer(flags, (client) => {
    const { url: _url, json, export: exportPath, limit, ...filter } = flags;
    if (!json && exportPath === undefined) return printEvents(client, filter, limit);
    return writeExport(flags, (format) =>
      client.download("/v1/exports/events", { params: { query: { ...filter, format } } }),
    );
  });

export const runDatasetsCommand = (flags: ServerFlags & Query<"/v1/datasets"> & { json?: true }) =>
  withServer(flags, async (client) => {
    const { url: _url, json, ...query } = flags;
    const datasets = await Array.fromAsync(client.list("/v1/datasets", { params: { query } }));
    if (json) return print(datasets.map((dataset) => `${JSON.stringify(dataset)}\n`).join(""));
    const rows = datasets.map(({ name, ruleset, lastCheckedAt, lastRun, outstanding }) => [
      ...[name, ruleset, formatMinute(lastCheckedAt), lastRun?.verdict ?? ""],
      ...[lastRun ? formatNumber(lastRun.rowCount) : "", formatNumber(outstanding)],
    ]);
    const heading = ["dataset", "ruleset", "checked (UTC)", "verdict", "rows", "outstanding"];
    return print(rows.length > 0 ? `${formatTable([heading, ...rows], [4, 5])}\n` : "No datasets.\n");
  });

const LABEL_COLUMNS = ["day", "ruleset", "rule", "dataset", "partition", "owner", "severity"];
const COUNT_COLUMNS = ["outstanding", "new", "reopened", "resolved", "cost"];

export const runFiguresCommand = (flags: ServerFlags & Query<"/v1/figures"> & { daily?: true; json?: true }) =>
  withServer(flags, async (client) => {
    const { url: _url, json, daily, ...query } = flags;
    const response = await client.get(daily ? "/v1/figures/daily" : "/v1/figures", { params: { query } });
    if (json) return print(`${JSON.stringify(response, null, 2)}\n`);
    const items: Record<string, unknown>[] = response.items;
    const labels = LABEL_COLUMNS.filter((name) => name in (items[0] ?? {}));
    const rows = items.map((item) => [
      ...labels.map((name) => String(item[name] ?? "")),
      ...COUNT_COLUMNS.map((name) => formatNumber(item[name] as number)),
    ]);
    const countIndexes = COUNT_COLUMNS.map((_, index) => labels.length + index);
    return print(
      rows.length > 0 ? `${formatTable([[...labels, ...COUNT_COLUMNS], ...rows], countIndexes)}\n` : "No anomalies.\n",
    );
  });
