import { z } from "zod";
import { getTimeZoneError } from "../lib/time-zones.ts";
import { slug } from "../model/request-schemas.ts";
import { channelSettingsShape } from "./channels/registry.ts";
import { cadences, weekdays } from "./policy/cadence.ts";

const cadenceValueSchema = z.enum(cadences);

const delayDaysSchema = z.int().min(1).max(3650).nullish();

const cadenceSchema = z.strictObject({
  at: z
    .string()
    .regex(/^([01]\d|2[0-3]):[0-5]\d$/, "must be a time of day, such as 08:00")
    .optional()
    .describe("When digests go out, in the owner's time zone. 08:00 unless given."),
  weekday: z.enum(weekdays).optional().describe("The day of weekly digests. Monday unless given."),
  error: cadenceValueSchema.optional().describe("Daily unless given."),
  warning: cadenceValueSchema.optional().describe("Weekly unless given."),
  info: cadenceValueSchema.optional().describe("Weekly unless given."),
  summary: z
    .enum(["daily", "weekly", "never"])
    .optional()
    .describe("A summary of the owners below. Never unless given."),
  rules: z
    .record(z.string().regex(/^[\w.-]+(\/.+)?$/), cadenceValueSchema)
    .optional()
    .describe("By `ruleset/rule` or by `ruleset`. These come before the severity."),
});

/** An owner's notification settings: all of its fields except `name` and `parent`. */
export const ownerSettingsSchema = z.strictObject({
  ...channelSettingsShape,
  timezone: z
    .string()
    .superRefine((name, context) => {
      const message = getTimeZoneError(name);
      if (message) context.addIssue({ code: "custom", message });
    })
    .optional()
    .describe("UTC unless given."),
  cadence: cadenceSchema.optional(),
  escalateAfterDays: delayDaysSchema.describe(
    "What stays untouched this long goes up to the parent. 14 unless given; null for never.",
  ),
  remindAfterDays: delayDaysSchema.describe(
    "What stays acknowledged and unfixed this long is in a digest again. 14 unless given; null for never.",
  ),
});

export type OwnerSettings = z.output<typeof ownerSettingsSchema>;

export const ownerRequestSchema = z
  .strictObject({
    name: z.string().min(1).max(200).optional().describe("Its id, unless given."),
    parent: slug.nullish().describe("An owner that sees all that this one does."),
    ...ownerSettingsSchema.shape,
  })
  .meta({ id: "OwnerRequest", example: { name: "Registrar's office", email: ["registrar@example.edu"] } });
