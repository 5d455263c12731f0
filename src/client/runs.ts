// Submits runs and polls for their verdicts.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { AssayError } from "../lib/errors.ts";
import { type Calls, serializeJson } from "./calls.ts";
import type { components } from "./schema.ts";

type Schemas = components["schemas"];
export type Run = Schemas["Run"];
export type Finding = Schemas["RunAnomaly"];

/** A run that has succeeded, whatever its verdict. */
export type FinishedRun = Run & { verdict: NonNullable<Run["verdict"]>; rowCount: number; findingCount: number };

/** With neither `rows` nor `source`, the ruleset's own source is read. */
export interface RowsRequest extends Omit<Schemas["RunRequest"], "rows" | "tables"> {
  rows?: readonly object[];
  tables?: Record<string, Schemas["Source"] | readonly object[]>;
  /** By default each call gets a random one, so that its own retries start no second run. */
  idempotencyKey?: string;
}

export interface FileRequest
  extends Omit<RowsRequest, "rows" | "source" | "tables">,
    Pick<Schemas["Source"], "format" | "charset"> {
  /** The name of a `File` determines its format. */
  file: Blob;
  tables?: Record<string, Blob>;
}

export interface PartsRequest
  extends Omit<RowsRequest, "rows" | "source" | "idempotencyKey">,
    Pick<FileRequest, "format" | "charset"> {
  /** Each is a file or a list of rows. They are sent one at a time, and checked as one dataset. */
  parts: Iterable<Blob | readonly object[]> | AsyncIterable<Blob | readonly object[]>;
}

type AnyRequest = RowsRequest | FileRequest | PartsRequest;

export interface Waiting {
  /** Stops polling. It does not cancel the run. */
  signal?: AbortSignal;
  onProgress?: (progress: Schemas["Progress"]) => void;
}

export interface Runs {
  /** Waits for the verdict, and throws if the run fails or is cancelled. */
  check(request: AnyRequest, waiting?: Waiting): Promise<FinishedRun>;
  /** Returns as soon as the input is stored. */
  submit(request: AnyRequest, waiting?: Pick<Waiting, "signal">): Promise<Run>;
  wait(run: Run, waiting?: Waiting & Pick<RowsRequest, "include" | "limit">): Promise<FinishedRun>;
  /** Yields every finding of the run, across all pages. */
  findings(run: Run): AsyncGenerator<Finding>;
}

const INITIAL_WAIT_PREFERENCE = "wait=2";
const POLL_MS = { min: 100, max: 1000 };
/** A job survives a restart of the service, so polling tolerates an outage of this length. */
const MAX_OUTAGE_MS = 60_000;

const prefixKeys = (prefix: string, values: object = {}) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`${prefix}.${name}`, value]));

/** Encodes a list for a query string, where an empty list is omitted and a single value is trimmed and split. */
function encodeQueryValue(value: unknown): unknown {
  if (!Array.isArray(value) || value.length > 1) return value;
  if (value.length === 0) return "";
  return /,|^\s|\s$|^$/.test(value[0]) ? [...value, ...value] : value;
}

export function createRunMethods(calls: Calls): Runs {
  async function runParts({ parts, ...options }: PartsRequest, prefer: string, signal?: AbortSignal) {
    const { id } = await calls.post("/v1/uploads", { body: options as never, signal });
    let partCount = 0;
    for await (const part of parts) {
      partCount += 1;
      const form = new FormData();
      if (part instanceof Blob) form.append("data", part);
      const body = (part instanceof Blob ? form : part) as never;
      await calls.put("/v1/uploads/{id}/parts/{n}", { params: { path: { id, n: partCount } }, body, signal });
    }
    const params = { path: { id }, header: { prefer } };
    return calls.post("/v1/uploads/{id}/runs", { params, body: { partCount }, signal });
  }

  function startRun(anyRequest: AnyRequest, prefer: string, signal?: AbortSignal) {
    if ("parts" in anyRequest) return runParts(anyRequest, prefer, signal);
    const { idempotencyKey, ...request } = anyRequest;
    const header = { prefer, "idempotency-key": idempotencyKey ?? randomUUID() };
    if (!("file" in request)) return calls.post("/v1/runs", { params: { header }, body: request as never, signal });
    const { ruleset, file, tables, params, mapping, deletedKeys, ...options } = request;
    const form = new FormData();
    for (const [name, part] of [["data", file] as const, ...Object.entries(tables ?? {})]) form.append(name, part);
    if (deletedKeys) form.append("deletedKeys", serializeJson(deletedKeys));
    const values = Object.entries(params ?? {}).map(([name, value]) => [name, encodeQueryValue(value)]);
    const query: object = {
      ...options,
      ...prefixKeys("param", Object.fromEntries(values)),
      ...prefixKeys("mapping", mapping),
    };
    return calls.post("/v1/rulesets/{id}/runs", {
      params: { path: { id: ruleset }, query, header },
      body: form as never,
      signal,
    });
  }

  const wait: Runs["wait"] = async (started, { signal, onProgress, include, limit } = {}) => {
    let run = started;
    let lastResponseAt = performance.now();
    for (let delayMs = POLL_MS.min; !run.finishedAt; delayMs = Math.min(2 * delayMs, POLL_MS.max)) {
      if (run.progress) onProgress?.(run.progress);
      await sleep(delayMs, undefined, { signal });
      try {
        run = await calls.get("/v1/runs/{id}", { params: { path: { id: run.id }, query: { include, limit } }, signal });
        lastResponseAt = performance.now();
      } catch (error) {
        const isTransient = error instanceof AssayError && ["unavailable", "rate_limited"].includes(error.code);
        if (!isTransient || performance.now() - lastResponseAt > MAX_OUTAGE_MS) throw error;
      }
    }
    if (run.error) throw new AssayError(run.error.code, run.error.message, { runId: run.id });
    return run as FinishedRun;
  };

  return {
    wait,
    submit: (request, { signal } = {}) => startRun(request, "respond-async", signal),
    async check(request, waiting = {}) {
      const { include, limit } = request;
      return wait(await startRun(request, INITIAL_WAIT_PREFERENCE, waiting.signal), { ...waiting, include, limit });
    },
    async *findings({ id, status, omitted, anomalies: { items, nextCursor: cursor } }) {
      if (status !== "succeeded") throw new AssayError("conflict", `The run is ${status}, so it has no findings.`);
      yield* items;
      if (omitted) throw new AssayError("limit_reached", `A dry run's response omits ${omitted} of its findings.`);
      if (cursor) yield* calls.list("/v1/runs/{id}/anomalies", { params: { path: { id }, query: { cursor } } });
    },
  };
}
