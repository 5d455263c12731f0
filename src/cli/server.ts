import { type Client, createClient } from "../client/index.ts";
import { AssayError, type ErrorCode } from "../lib/errors.ts";
import { createUsageError } from "./errors.ts";

export interface ServerFlags {
  url?: string;
}

const DEFAULT_URL = "http://127.0.0.1:3000";

function getErrorHint({ code, details }: AssayError): string | undefined {
  if (code === "unauthenticated") return "Set ASSAY_KEY to a key of this server.";
  const isUnreachable =
    (["unavailable", "not_found"] as ErrorCode[]).includes(code) && !details.requestId && !details.runId;
  return isUnreachable ? "Start it with assay serve, or set ASSAY_URL to its address." : undefined;
}

/** The key is never a flag, because other users of the machine can read a command line. */
export async function withServer(flags: ServerFlags, work: (client: Client) => Promise<unknown>): Promise<void> {
  const { ASSAY_URL, ASSAY_KEY, ASSAY_ADMIN_KEY } = process.env;
  const url = flags.url ?? (ASSAY_URL || DEFAULT_URL);
  if (!/^https?:\/\/[^@?#]+$/.test(url) || !URL.canParse(url))
    throw createUsageError(`The server's address, in --url or ASSAY_URL, must be like ${DEFAULT_URL}.`);
  const key = (ASSAY_KEY || ASSAY_ADMIN_KEY)?.trim();
  if (!key || /[^!-~]/.test(key))
    throw createUsageError("Set ASSAY_KEY to a key of the server. Its first start printed one.");
  await work(createClient({ url, key })).catch((error) => {
    const hint = error instanceof AssayError && getErrorHint(error);
    throw hint ? new AssayError(error.code, `${error.message} ${hint}`) : error;
  });
}
