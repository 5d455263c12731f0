import { rm } from "node:fs/promises";
import type { CheckJob, CheckOptions, CheckResult, Engine, EngineSettings } from "../engine/job.ts";
import type { OutputRequest } from "./selection.ts";
import { createFlaggedDirectory, openOutput, saveOutput } from "./write.ts";

/** Wraps `engine.check`: checks the data once and writes each of `files` from the result. It does not use the store. */
export async function checkToFiles(
  engine: Engine,
  job: CheckJob,
  files: (OutputRequest & { path: string })[],
  {
    scratchDirectory,
    memoryLimitMegabytes,
    ...options
  }: CheckOptions & Pick<EngineSettings, "scratchDirectory" | "memoryLimitMegabytes">,
): Promise<CheckResult> {
  const { signal } = options;
  const directory = await createFlaggedDirectory(scratchDirectory);
  let checked: CheckResult | undefined;
  try {
    checked = await engine.check({ ...job, flaggedDirectory: directory }, options);
    for (const { path, ...request } of files)
      await saveOutput(await openOutput({ directory, memoryLimitMegabytes, signal }, request), path, signal);
    return checked;
  } catch (error) {
    await checked?.close();
    throw error;
  } finally {
    await rm(directory, { recursive: true, force: true });
  }
}
