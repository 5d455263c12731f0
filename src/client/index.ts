// The package's public exports.
import { type Calls, type Connection, createCalls } from "./calls.ts";
import { createRunMethods, type Runs } from "./runs.ts";
import type { components } from "./schema.ts";

export { AssayError, type ErrorCode } from "../lib/errors.ts";
export type { FileRequest, Finding, FinishedRun, PartsRequest, RowsRequest, Run, Waiting } from "./runs.ts";
export type { paths } from "./schema.ts";
export type Schemas = components["schemas"];
export type Anomaly = Schemas["Anomaly"];
export type Client = Calls & Runs;

export function createClient(connection: Connection): Client {
  const calls = createCalls(connection);
  return { ...calls, ...createRunMethods(calls) };
}
