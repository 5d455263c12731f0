// `assay run`: starts a run on the server, which tracks its anomalies.

import { openAsBlob } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import type { Client, FileRequest, FinishedRun, PartsRequest, RowsRequest } from "../client/index.ts";
import { isObject, parseJsonWithStringNumbers } from "../formats/json/values.ts";
import { formatNumber } from "../lib/format.ts";
import type { Coverage } from "../model/outline.ts";
import { parseSourceFlags, type RunFlags } from "./commands/options.ts";
import { createUsageError } from "./errors.ts";
import { assertOutputsWritable, getInputLabel, resolveRereadablePath } from "./files.ts";
import { withProgress } from "./progress.ts";
import type { ReportInput } from "./report/result.ts";
import { listReportFiles, writeReports } from "./report/write-reports.ts";
import { type ServerFlags, withServer } from "./server.ts";
import { type Session, withSession } from "./session.ts";
import { print } from "./text.ts";

interface Flags extends RunFlags, ServerFlags {
  wait?: true;
  dataset?: string;
  coverage?: Coverage;
  part?: string[];
  deletedKeys?: string;
  rulesetVersion?: number;
  track: boolean;
  dryRun?: true;
  idempotencyKey?: string;
}

async function readDeletedKeys(path: string, session: Session): Promise<object[]> {
  const text = new TextDecoder().decode(await readFile(await resolveRereadablePath(path, session)));
  const keys = parseJsonWithStringNumbers(text);
  if (Array.isArray(keys) && keys.every(isObject)) return keys;
  throw createUsageError(`${path} must contain a JSON array of keys, such as [{"id": 7}].`);
}

async function buildRunRequest(
  ruleset: string,
  file: string | undefined,
  flags: Flags,
  session: Session,
): Promise<RowsRequest | FileRequest | PartsRequest> {
  const { dataset, coverage, asOf, tags, track, dryRun, idempotencyKey, format, charset } = flags;
  const deletedKeys = flags.deletedKeys === undefined ? undefined : await readDeletedKeys(flags.deletedKeys, session);
  const options = { ruleset, dataset, coverage, asOf, tags, track, dryRun, idempotencyKey, deletedKeys };
  const request = { ...options, version: flags.rulesetVersion, params: flags.param, mapping: flags.map };
  const source = parseSourceFlags(flags, file);
  if (file === undefined && !flags.part) {
    if (flags.table)
      throw createUsageError("--table goes with a file. For a source, name the table's source in the ruleset.");
    return { ...request, source: source && { ...source, format, charset } };
  }
  const openFile = async (path: string) =>
    new File([await openAsBlob(await resolveRereadablePath(path, session))], basename(path));
  if (flags.part) {
    if (source || flags.table || idempotencyKey)
      throw createUsageError("--part cannot be combined with --connection, --table or --idempotency-key.");
    const parts: Blob[] = [];
    for (const path of [file ?? [], flags.part].flat()) parts.push(await openFile(path));
    return { ...request, format, charset, parts };
  }
  const tables: Record<string, Blob> = {};
  for (const [name, path] of Object.entries(flags.table ?? {})) tables[name] = await openFile(path);
  return { ...request, format, charset, tables, file: await openFile(file as string) };
}

function buildRunResult(client: Client, finished: FinishedRun, input: string, signal: AbortSignal): ReportInput {
  const { anomalies: _firstPage, ...run } = finished;
  return {
    input,
    run,
    async *findings() {
      for await (const finding of client.findings(finished)) {
        signal.throwIfAborted();
        yield finding;
      }
    },
  };
}

export async function run(ruleset: string, file: string | undefined, flags: Flags): Promise<void> {
  const reports = listReportFiles(flags);
  if (reports.length > 0 && !flags.wait) throw createUsageError("A report needs the run's result. Add --wait.");
  await assertOutputsWritable(flags.report ?? [], [
    file,
    flags.deletedKeys,
    ...(flags.part ?? []),
    ...Object.values(flags.table ?? {}),
  ]);
  await withServer(flags, (client) =>
    withSession(async (session) => {
      const { signal } = session;
      const request = await buildRunRequest(ruleset, file, flags, session);
      if (!flags.wait) {
        const queued = await client.submit(request, { signal });
        console.error("The run is queued, so there is no verdict yet. To wait for one, add --wait.");
        return print(`${flags.json ? JSON.stringify(queued) : queued.id}\n`);
      }
      const finished = await withProgress(flags.progress, (onProgress) =>
        client.check(request, { signal, onProgress }),
      );
      await writeReports(buildRunResult(client, finished, getInputLabel(ruleset, file, flags), signal), reports, flags);
      if (flags.json || flags.dryRun) return undefined;
      const changes = Object.entries(finished.changes).map(([name, count]) => `${formatNumber(count)} ${name}`);
      return print(`Run ${finished.id}${flags.track ? `: ${changes.join(", ")}` : ""}.\n`);
    }),
  );
}
