// Posts a digest to Slack, uploads its workbook to the thread, and keeps the message up to date.
import { z } from "zod";
import { hashJson } from "../../../model/anomaly-identity.ts";
import type { DeliveryError } from "../../failure.ts";
import type { DigestView } from "../../policy/digest.ts";
import type { Channel, FollowUpHandler, NewDigest, SendResult } from "../channel.ts";
import type { Message } from "./blocks.ts";
import { callSlack } from "./client.ts";
import { FALLBACK_MAX_MESSAGE_LENGTH, renderSlackDigest } from "./digest-message.ts";

const slackSchema = z.strictObject({
  channel: z.string().min(1).max(200).optional().describe("Where digests go: a channel's id or name, or a member id."),
  users: z
    .array(z.string().regex(/^[UW]\w+$/, "must be a Slack member id, such as U012AB3CD"))
    .max(500)
    .optional()
    .describe("People who may see and act from anywhere in Slack."),
  group: z
    .string()
    .regex(/^S\w+$/, "must be the id of a Slack user group, such as S012AB3CD")
    .optional()
    .describe("A user group whose members may too."),
});

const settingsSchema = z.object({ slack: slackSchema.optional() });
type Settings = z.output<typeof settingsSchema>;

const getAddress = ({ slack }: Settings): string => slack?.channel ?? "";

/** Ignores `readAt`, so that a later read alone does not trigger a message update. */
const hashView = (view: DigestView): string => hashJson(renderSlackDigest({ ...view, readAt: view.createdAt }), 32);

/** Slack's size limit is undocumented, so a message that it rejects as too long is replaced by a much shorter one. */
function sendWithinLimit<Result>(view: DigestView, send: (message: Message) => Promise<Result>): Promise<Result> {
  return send(renderSlackDigest(view)).catch((error: DeliveryError) => {
    if (error.code !== "msg_blocks_too_long" && error.code !== "msg_too_long") throw error;
    return send(renderSlackDigest(view, FALLBACK_MAX_MESSAGE_LENGTH));
  });
}

async function sendDigest(digest: NewDigest<Settings>): Promise<SendResult> {
  const address = getAddress(digest.settings);
  const view = await digest.loadView();
  const { channel = address, ts = null } = await sendWithinLimit(view, (message) =>
    callSlack(digest, (slack) =>
      slack.chat.postMessage({ ...message, channel: address, parse: "none", unfurl_links: false, unfurl_media: false }),
    ),
  );
  const followUps = view.groups.length > 0 ? [{ kind: "slack_file" }] : [];
  return { message: { channel, ts, shownHash: hashView(view) }, followUps };
}

const uploadWorkbook: FollowUpHandler<Settings> = async (digest) => {
  const { channel, ts } = digest.message;
  if (!channel || !ts) return undefined;
  const { filename, content } = await digest.buildWorkbook();
  await callSlack(digest, (slack) =>
    slack.filesUploadV2({ channel_id: channel, thread_ts: ts, filename, file: content }),
  );
  return {};
};

const updateMessage: FollowUpHandler<Settings> = async (digest) => {
  const { channel, ts } = digest.message;
  if (!channel || !ts) return undefined;
  const view = await digest.loadView();
  const shownHash = hashView(view);
  if (shownHash === digest.message.shownHash) return undefined;
  // The content is unknown until Slack responds, because an update that times out may still have been applied.
  await digest.saveMessage({ shownHash: null });
  await sendWithinLimit(view, (message) =>
    callSlack(digest, (slack) => slack.chat.update({ ...message, channel, ts, parse: "none" })),
  );
  await digest.saveMessage({ shownHash });
  return {};
};

export const slackChannel: Channel<typeof settingsSchema, Message> = {
  name: "slack",
  settingsSchema,
  messageSchema: z.object({ text: z.string(), blocks: z.array(z.looseObject({})) }),
  requirement: "a slack.channel while SLACK_BOT_TOKEN is set",
  isConfigured: (config) => Boolean(config.SLACK_BOT_TOKEN),
  getAddress,
  renderDigest: renderSlackDigest,
  sendDigest,
  followUps: { slack_file: uploadWorkbook, slack_update: updateMessage },
  updateKind: "slack_update",
};
