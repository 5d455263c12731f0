import { z } from "zod";

function createIntegerSchema(min: number, max: number) {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.string().regex(/^\d+$/, error).transform(Number).pipe(z.number().min(min, error).max(max, error));
}

export function createUrlSchema(...schemes: string[]) {
  const error = `must be a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(" or ")}`;
  return z.string().regex(new RegExp(`^(${schemes.join("|")})://`), error);
}

const booleanSchema = z.stringbool({ error: "must be true or false" });

const logLevels = ["debug", "info", "warn", "error", "silent"] as const;

export const environmentSchema = z.object({
  PORT: createIntegerSchema(0, 65_535).default(3000),
  HOST: z.string().default("127.0.0.1"),
  DATABASE_URL: createUrlSchema("postgres", "postgresql").optional(),
  ASSAY_DATA_DIR: z.string().default(".assay"),
  ASSAY_ROLE: z.enum(["all", "api", "worker"], "must be all, api or worker").default("all"),
  ASSAY_UPLOADS_URL: createUrlSchema("s3").optional(),
  ASSAY_ADMIN_KEY: z
    .string()
    .regex(/^[!-~]+$/, "must be printable ASCII with no blanks")
    .optional(),
  ASSAY_SECRET: z.string().optional(),
  ASSAY_LOG_LEVEL: z.enum(logLevels, `must be one of ${logLevels.join(", ")}`).default("info"),
  ASSAY_EXAMPLES: booleanSchema.default(true),
  ASSAY_DATABASE_CONNECTIONS: createIntegerSchema(2, 1000).default(10),
  ASSAY_MAX_UPLOAD_MB: createIntegerSchema(1, 10_000_000).default(10_240),
  ASSAY_RUN_SECONDS: createIntegerSchema(1, 604_800).default(3600),
  ASSAY_RUN_MEMORY_MB: createIntegerSchema(64, 10_000_000).default(512),
  ASSAY_SCAN_CACHE_MB: createIntegerSchema(0, 10_000_000).default(1024),
  ASSAY_LARGE_RUNS: createIntegerSchema(1, 256).default(2),
  ASSAY_MAX_OPEN_RUNS: createIntegerSchema(1, 100_000).default(256),
  ASSAY_MAX_QUEUED_RUNS: createIntegerSchema(1, 1_000_000).default(1000),
  ASSAY_WAIT_SECONDS: createIntegerSchema(0, 86_400).default(50),
  ASSAY_LEASE_SECONDS: createIntegerSchema(2, 3600).default(30),
  ASSAY_RETRY_SECONDS: createIntegerSchema(0, 3600).default(10),
  ASSAY_REQUESTS_PER_SECOND: createIntegerSchema(1, 1_000_000).default(10_000),
  ASSAY_SHUTDOWN_SECONDS: createIntegerSchema(0, 3600).default(25),
  ASSAY_FLOOD_LIMIT: createIntegerSchema(1, 10_000_000).default(250_000),
  ASSAY_OUTPUT_HOURS: createIntegerSchema(1, 8760).default(24),
  ASSAY_RETAIN_DAYS: createIntegerSchema(1, 36_500).optional(),
  ASSAY_PUBLIC_URL: z
    .string()
    .refine(
      (text) => /^https?:\/\/[^/?#@]+\/?$/.test(text) && URL.canParse(text),
      "must be an http:// or https:// URL with no path",
    )
    .transform((text) => new URL(text).origin)
    .optional(),
  ASSAY_LINK_DAYS: createIntegerSchema(1, 90).default(7),
  ASSAY_DEFAULT_OWNER: z
    .string()
    .regex(/^[\w.-]+$/, "must be the id of an owner")
    .optional(),
  SLACK_BOT_TOKEN: z.string().optional(),
  SLACK_SIGNING_SECRET: z.string().optional(),
  SLACK_APP_TOKEN: z.string().optional(),
  SLACK_API_URL: createUrlSchema("https", "http").optional(),
  SMTP_URL: createUrlSchema("smtp", "smtps").optional(),
  ASSAY_MAIL_FROM: z.string().regex(/\S@\S/, "must hold a mail address").default("Assay <assay@localhost>"),
});

export type Config = z.output<typeof environmentSchema> & {
  /** The URL of each `ASSAY_CONNECTION_<NAME>`, by its name in lower case. */
  connections: Record<string, string>;
};
