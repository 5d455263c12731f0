// Submits a run for an HTTP caller, and responds with its result or its job.
import type { z } from "@hono/zod-openapi";
import type { Context as HonoContext, TypedResponse } from "hono";
import type { ApiEnv } from "../../http/environment.ts";
import { hasLongArray, streamJson } from "../../http/json-stream.ts";
import { type Upload, withUpload } from "../../http/upload.ts";
import type { Caller, SubmittedRun } from "../../services/runs/submit.ts";
import { defineJsonResponse } from "../route.ts";
import { parseWaitPreference } from "./prefer.ts";
import { runSchema } from "./schemas.ts";

type RunResponse<Status extends 200 | 202> = Response & TypedResponse<z.output<typeof runSchema>, Status, "json">;

const REPLAY_HEADER = "idempotent-replayed";
const headers = {
  [REPLAY_HEADER]: { description: "`true` if an earlier request started the run.", schema: { type: "string" } },
} as const;

export const runResponses = {
  200: { ...defineJsonResponse("The finished run, whatever its verdict.", runSchema), headers },
  202: {
    ...defineJsonResponse("The run continues as a job, with its input stored. Location has its URL.", runSchema),
    headers,
  },
};

/** The rows of `include=rows` and the findings of a dry run can be tens of megabytes. */
export function respondWithRun(c: HonoContext<ApiEnv>, run: object): RunResponse<200> {
  return (hasLongArray(run) ? streamJson(run) : c.json(run, 200)) as RunResponse<200>;
}

/** With `mayBeRetry` false, a full queue rejects the request before its upload. A retry adds no job. */
export async function handleRunSubmission(
  c: HonoContext<ApiEnv>,
  mayBeRetry: boolean,
  submit: (upload: Upload, caller: Caller) => Promise<SubmittedRun>,
) {
  const { context } = c.var;
  const waitSeconds = parseWaitPreference(c.req.header("prefer")) ?? context.config.ASSAY_WAIT_SECONDS;
  if (waitSeconds === 0 && !mayBeRetry) await context.queue.assertNotFull();
  const run = await withUpload(context, c.env.incoming, (upload) =>
    submit(upload, {
      waitSeconds,
      keepFilesUntil: (completion) => upload.keepUntil(completion),
      disconnectSignal: c.req.raw.signal,
      onReplay: () => c.env.outgoing.setHeader(REPLAY_HEADER, "true"),
    }),
  );
  const hasResult = "dryRun" in run || (run.status === "succeeded" && waitSeconds > 0);
  return hasResult ? respondWithRun(c, run) : c.json(run, 202, { location: `/v1/runs/${run.id}` });
}
