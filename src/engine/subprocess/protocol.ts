// The IPC messages between the server and a child process.
import type { ErrorCode } from "../../lib/errors.ts";
import type { FindingChunk } from "../../model/finding-chunks.ts";
import type { Library } from "../../model/outline.ts";
import type { InspectedAnomaly, InspectionRequest, Progress } from "../../model/run-result.ts";
import type { SandboxOptions } from "../backends/duckdb/instance.ts";
import type { Outcome } from "../check.ts";
import type { CheckJob } from "../job.ts";
import type { Profile, ProfileJob } from "../profile-job.ts";
import type { Task } from "./tasks.ts";

/** Makes a child prepare for a directory's re-run while it is idle. */
export const PRELOAD_FLAG = "--preload";

export type Request =
  | { type: "check"; job: CheckJob; sandbox: SandboxOptions }
  | { type: "profile"; job: ProfileJob; sandbox: SandboxOptions }
  | { type: "task"; task: Task }
  | { type: "next subjects"; restart: boolean }
  | { type: "list blocked"; ruleId: string }
  | { type: "inspect"; requests: InspectionRequest[] }
  | { type: "close" };

/** The server's reply to a `library call`. */
export interface LibraryResult {
  type: "library result";
  callId: number;
  value: unknown;
}

/** Each request has one final response, which `progress`, `chunk` and `library call` messages can precede. */
export type ChildResponse =
  | { type: "progress"; progress: Progress }
  | { type: "chunk"; chunk: FindingChunk }
  | { type: "library call"; callId: number; method: keyof Library; argument: string }
  | { type: "task result"; result: unknown }
  | ({ type: "checked" } & Pick<Outcome, "summary">)
  | { type: "profiled"; profile: Profile }
  | { type: "subjects"; subjects: string[] | null }
  | { type: "inspected"; results: InspectedAnomaly[] }
  | { type: "closed"; megabytes: number }
  | { type: "failed"; code: ErrorCode; message: string; details: Record<string, unknown> };
