// The four stages of a run. They are the same in the server's process and in a subprocess.
import type { Reader } from "../model/table.ts";
import { compileProgram } from "./compile/program.ts";
import { type ExecutionDependencies, executeProgram } from "./execute/execute-program.ts";
import type { CheckJob, CheckResult } from "./job.ts";
import { resolveInputs } from "./resolve/resolve-inputs.ts";
import { summarizeRun } from "./summarize/summarize-run.ts";

export interface CheckDependencies extends Omit<ExecutionDependencies, "onPhaseEnd"> {
  reader: Reader;
}

export type Outcome = Pick<CheckResult, "summary" | "listBlockedSubjects" | "rowSubjects" | "inspectAnomalies">;

export async function runCheck(job: CheckJob, dependencies: CheckDependencies): Promise<Outcome> {
  const { reader, backend, onProgress } = dependencies;
  const phasesMs: Record<string, number> = {};
  let phaseStart = performance.now();
  const onPhaseEnd = (phase: string): void => {
    phasesMs[phase] = Math.round(performance.now() - phaseStart);
    phaseStart = performance.now();
  };

  onProgress?.({ phase: "reading" });
  const resolved = await resolveInputs(job, reader, backend);
  const program = compileProgram(resolved.programSource, backend.dialect);
  onPhaseEnd("reading");
  const execution = await executeProgram(resolved.job, resolved, program, { ...dependencies, onPhaseEnd });
  return {
    summary: { ...summarizeRun(resolved.job, resolved, execution), phasesMs },
    listBlockedSubjects: execution.listBlockedSubjects,
    rowSubjects: execution.rowSubjects,
    inspectAnomalies: execution.inspectAnomalies,
  };
}
