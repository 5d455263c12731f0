// `assay check`: runs the service's engine without a server or a store.
import "./warm-up.ts";
import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Connections } from "../connectors/connections.ts";
import type { CheckJob, CheckResult } from "../engine/job.ts";
import { didYouMean } from "../lib/nearest-match.ts";
import { unpackFindings } from "../model/finding-chunks.ts";
import type { Outline } from "../model/outline.ts";
import type { SubmittedInput } from "../model/run-request.ts";
import { resolveRunInputs } from "../services/runs/inputs.ts";
import { parseSourceFlags, type RunFlags } from "./commands/options.ts";
import { resolveDataArgument } from "./data-argument.ts";
import { withEngine } from "./engine.ts";
import { createUsageError } from "./errors.ts";
import { assertOutputsWritable, getInputLabel, readContentArgument } from "./files.ts";
import type { LibraryFlags } from "./library.ts";
import { withProgress } from "./progress.ts";
import type { ReportInput } from "./report/result.ts";
import { listReportFiles, writeReports } from "./report/write-reports.ts";
import { listRowFiles, type RowFlags } from "./rows.ts";
import { requireRuleset } from "./ruleset.ts";

type Flags = RunFlags & LibraryFlags & RowFlags;

/** The service detects these errors too, but its messages do not name the command-line flags that fix them. */
function assertInputsComplete(
  outline: Outline,
  file: string | undefined,
  flags: Flags,
  connections: Connections,
): void {
  const source = parseSourceFlags(flags, file) ?? (file === undefined ? outline.source : null);
  if (file === undefined && !source)
    throw createUsageError("Name a file to check, or - for standard input: the ruleset has no source of its own.");
  const omittedTables = outline.tables.filter(({ name, nested }) => !nested && !Object.hasOwn(flags.table ?? {}, name));
  const requiredConnections = [source, ...omittedTables.map((table) => table.source)].flatMap(
    (reference) => reference?.connection ?? [],
  );
  const unsetName = requiredConnections.find((name) => !Object.hasOwn(connections, name.toLowerCase()));
  if (unsetName)
    throw createUsageError(
      `There is no connection "${unsetName}". Set ASSAY_CONNECTION_${unsetName.toUpperCase()} to its URL.`,
    );
  const missingTable = omittedTables.find((table) => !table.lookup && !table.source);
  if (missingTable)
    throw createUsageError(
      `The ruleset needs the table "${missingTable.name}". Add --table ${missingTable.name}=FILE.`,
    );
  const unusedLookup = Object.keys(flags.lookup ?? {}).find((id) => !outline.uses.lookups.includes(id));
  if (unusedLookup)
    throw createUsageError(
      `The ruleset uses no lookup "${unusedLookup}".${didYouMean(unusedLookup, outline.uses.lookups)}`,
    );
}

function buildCheckResult(
  { summary, chunks }: CheckResult,
  ruleset: string,
  input: string,
  signal: AbortSignal,
): ReportInput {
  const { measures: _measures, ...run } = summary;
  return {
    input,
    run: { ruleset, ...run },
    async *findings(ruleIds) {
      for (const chunk of chunks) {
        // Yields to the event loop, so that SIGINT can be handled.
        await nextTurn(undefined, { signal });
        if (ruleIds && !chunk.index.rules.some((rule) => ruleIds.has(rule))) continue;
        for (const { subject: _s, rowSubjects: _r, marks: _m, ...finding } of unpackFindings(chunk.bytes))
          yield finding;
      }
    },
  };
}

export async function runCheckCommand(rulesetPath: string, file: string | undefined, flags: Flags): Promise<void> {
  const [reports, outputs] = [listReportFiles(flags), listRowFiles(flags)];
  const inputPaths = [rulesetPath, file, ...Object.values(flags.table ?? {}), ...Object.values(flags.lookup ?? {})];
  await assertOutputsWritable(
    [...reports, ...outputs].map(({ path }) => path),
    inputPaths,
  );

  await withEngine(async (session) => {
    const { engine, settings, signal, connections } = session;
    const { id, plan, library } = await requireRuleset(rulesetPath, flags);
    assertInputsComplete(plan.outline, file, flags, connections);
    const result = await withProgress(flags.progress, async (onProgress) => {
      const tables: Record<string, SubmittedInput> = {};
      for (const [name, path] of Object.entries(flags.table ?? {}))
        tables[name] = await readContentArgument(path, session);
      const request = {
        ruleset: id,
        data: await resolveDataArgument(file, flags, session),
        tables,
        params: flags.param ?? {},
      };
      const job: CheckJob = {
        plan,
        ...resolveRunInputs(request, plan.outline, connections),
        lookups: library.lookupInputs(plan.outline.uses.lookups),
        params: request.params,
        secret: randomUUID(),
        now: new Date().toISOString(),
        coverage: plan.outline.coverage ?? "full",
        asOf: flags.asOf,
        tags: flags.tags,
        mapping: flags.map,
      };
      if (outputs.length === 0) return engine.check(job, { signal, onProgress });
      const { checkToFiles } = await import("../output/check-to-files.ts");
      return checkToFiles(engine, job, outputs, { ...settings, signal, onProgress });
    });
    await writeReports(buildCheckResult(result, id, getInputLabel(id, file, flags), signal), reports, flags);
  });
}
