import type { OutputRequest } from "../../output/selection.ts";
import { type Output, openOutput } from "../../output/write.ts";
import type { Context } from "../context.ts";

export function openOutputWithLimit(
  context: Context,
  { directory, signal }: { directory: string; signal: AbortSignal | undefined },
  request: OutputRequest,
  isForTable = false,
): Promise<Output> {
  const opening = { directory, signal, memoryLimitMegabytes: context.config.ASSAY_RUN_MEMORY_MB };
  return context.outputSlots.runExclusive(() => openOutput(opening, request, isForTable));
}
