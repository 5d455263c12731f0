// Errors as RFC 9457 problem details.
import { STATUS_CODES } from "node:http";
import { z } from "@hono/zod-openapi";
import type { ZodError } from "zod";
import { AssayError, type ErrorCode, HTTP_STATUS_BY_CODE } from "../lib/errors.ts";

export const PROBLEM_TYPE = "application/problem+json";
const DEFAULT_RETRY_SECONDS = 1;

export const errorCodeSchema = z.enum(Object.keys(HTTP_STATUS_BY_CODE) as ErrorCode[]).openapi("ErrorCode");

export const problemSchema = z
  .looseObject({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    detail: z.string().describe("The cause and, where possible, the fix."),
    code: errorCodeSchema,
    requestId: z.string().describe("Identifies the request in the logs."),
    runId: z.string().optional().describe("The run's id, if one was recorded."),
    faults: z
      .array(z.object({ message: z.string(), line: z.int(), column: z.int() }))
      .optional()
      .describe("The diagnostics of an invalid ruleset."),
  })
  .openapi("Problem", {
    example: {
      type: "about:blank",
      title: "Not Found",
      status: 404,
      detail: 'There is no ruleset "payrol". Did you mean "payroll"?',
      code: "not_found",
      requestId: "0b0f7f0e-6f4b-4d0c-9a55-0c1f6f1f3a10",
    },
  });

export function createValidationError(error: ZodError, location: string): AssayError {
  const messages = error.issues.map(({ path, message }) => `${path.join(".") || location}: ${message}`);
  return new AssayError("invalid_request", `The ${location} is not valid. ${messages.slice(0, 20).join("; ")}`);
}

export function createProblemResponse({ code, message, details }: AssayError, requestId: string): Response {
  const status = HTTP_STATUS_BY_CODE[code];
  const headers: Record<string, string> = { "content-type": PROBLEM_TYPE };
  if (status === 401) headers["www-authenticate"] = "Bearer";
  if (status === 429 || status === 503) {
    headers["retry-after"] = String(details.retryAfterSeconds ?? DEFAULT_RETRY_SECONDS);
  }
  const problem = { type: "about:blank", title: STATUS_CODES[status], status, detail: message, code, requestId };
  return new Response(JSON.stringify({ ...details, ...problem }), { status, headers });
}
