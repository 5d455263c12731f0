// Validates every test's payloads against Block Kit's limits, which the emulator does not check.
import { z } from "zod";

const text = (max: number) => z.string().min(1).max(max);
const plain = (max: number) => z.strictObject({ type: z.literal("plain_text"), text: text(max), emoji: z.boolean() });

/** Only the service's own mentions, dates and links may be markup, and no entity may be truncated. */
const OWN_MARKUP = /<(@\w+|!date\^\d+\^[^<>]+|https?:\/\/[^<>|]+\|[\w ]+)>/g;
const escapedText = (max: number) =>
  text(max).refine((markup) => !/[<>]|&(?!amp;|lt;|gt;)/.test(markup.replace(OWN_MARKUP, "")), "holds live markup");
const markup = z.strictObject({ type: z.literal("mrkdwn"), text: escapedText(3000), verbatim: z.literal(true) });

const option = z.strictObject({ text: plain(75), value: text(75) });
const element = (type: string, fields: object) =>
  z.strictObject({ type: z.literal(type), action_id: text(255), ...fields });
const button = z.union([
  element("button", { text: plain(30), value: text(2000), style: z.literal("primary").optional() }),
  element("button", { text: plain(30), url: text(3000) }),
]);
const areDistinct = (ids: unknown[]) => new Set(ids).size === ids.length;

const block = z.discriminatedUnion("type", [
  z.strictObject({ type: z.literal("divider") }),
  z.strictObject({ type: z.literal("header"), text: plain(150) }),
  z.strictObject({ type: z.literal("section"), text: markup, accessory: button.optional() }),
  z.strictObject({ type: z.literal("context"), elements: z.array(markup).min(1).max(10) }),
  z.strictObject({
    type: z.literal("actions"),
    elements: z
      .array(button)
      .min(1)
      .max(25)
      .refine((buttons) => areDistinct(buttons.map(({ action_id }) => action_id)), "repeats an action_id"),
  }),
  z.strictObject({
    type: z.literal("input"),
    block_id: text(255),
    label: plain(2000),
    optional: z.boolean().optional(),
    dispatch_action: z.boolean().optional(),
    element: z.discriminatedUnion("type", [
      element("radio_buttons", { options: z.array(option).min(1).max(10), initial_option: option.optional() }),
      element("datepicker", { initial_date: z.iso.date().optional() }),
      element("plain_text_input", {
        multiline: z.boolean().optional(),
        placeholder: plain(150).optional(),
        max_length: z.int().max(3000),
        initial_value: z.string().optional(),
      }),
      element("external_select", {
        min_query_length: z.int(),
        placeholder: plain(150),
        initial_option: option.optional(),
      }),
    ]),
  }),
]);

const blocks = (max: number) =>
  z
    .array(block)
    .min(1)
    .max(max)
    .refine((all) => areDistinct(all.flatMap((item) => item.block_id ?? [])), "repeats a block_id");

const message = z.object({
  text: escapedText(4000),
  link_names: z.undefined().optional(),
  blocks: blocks(50)
    .refine((all) => JSON.stringify(all).length <= 11_000, "is near Slack's unstated limit")
    .optional(),
});

const view = z
  .discriminatedUnion("type", [
    z.strictObject({ type: z.literal("home"), private_metadata: z.string().max(3000), blocks: blocks(100) }),
    z.strictObject({
      type: z.literal("modal"),
      callback_id: text(255).optional(),
      private_metadata: text(3000).optional(),
      ...{ title: plain(24), submit: plain(24).optional(), close: plain(24) },
      blocks: blocks(100),
    }),
  ])
  .refine((parsedView) => Buffer.byteLength(JSON.stringify(parsedView)) <= 250_000, "is too large");

/** Returns the validation errors of a message, a view or a list of options. */
export function findBlockKitErrors(payload: Record<string, unknown>): string[] {
  const { error } = payload.view
    ? view.safeParse(payload.view)
    : payload.options
      ? z.array(option).max(100).safeParse(payload.options)
      : message.safeParse(payload);
  return error ? [z.prettifyError(error)] : [];
}
