// The resources of a running command: a temporary directory, and a signal that SIGINT or SIGTERM aborts.
import { mkdtempDisposable, realpath } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createUsageError } from "./errors.ts";

export interface Session {
  temporaryDirectory: string;
  signal: AbortSignal;
  newPath(): string;
  claimStandardInput(): void;
}

export async function withSession<Result>(work: (session: Session) => Promise<Result>): Promise<Result> {
  const controller = new AbortController();
  const stop = () => controller.abort();
  process.on("SIGINT", stop).on("SIGTERM", stop);
  await using cleanup = new AsyncDisposableStack();
  cleanup.defer(() => void process.off("SIGINT", stop).off("SIGTERM", stop));
  const temporaryDirectory = await realpath(cleanup.use(await mkdtempDisposable(join(tmpdir(), "assay-"))).path);
  let pathCount = 0;
  let isClaimed = false;
  return await work({
    temporaryDirectory,
    signal: controller.signal,
    newPath: () => join(temporaryDirectory, `input-${++pathCount}`),
    claimStandardInput() {
      if (isClaimed) throw createUsageError("Standard input can be read only once. Give the other table as a file.");
      isClaimed = true;
    },
  });
}
