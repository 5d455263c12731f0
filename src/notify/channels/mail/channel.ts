// Sends a digest by mail, and sends it again to the recipients that the mail server deferred.
import { z } from "zod";
import type { MailEnvelope } from "../../../model/delivery.ts";
import { DeliveryError, FIRST_RETRY_SECONDS } from "../../failure.ts";
import type { Channel, FollowUpHandler, NewDigest, OutgoingDigest, SendResult } from "../channel.ts";
import { type MailContent, renderMailDigest } from "./digest-mail.ts";
import { MAX_ATTACHMENT_BYTES, type Rejections, sendMail } from "./smtp.ts";

const settingsSchema = z.object({ email: z.array(z.email()).max(100).optional() });
type Settings = z.output<typeof settingsSchema>;

/** If the server finds the message too large, it is sent again without the workbook. */
async function sendToRecipients(digest: OutgoingDigest<Settings>, envelope: MailEnvelope): Promise<Rejections> {
  const { SMTP_URL = "", ASSAY_MAIL_FROM } = digest.config;
  const view = await digest.loadView({ signIn: true });
  const workbook = await digest.buildWorkbook();
  const headers = { ...envelope, from: ASSAY_MAIL_FROM, to: digest.settings.email ?? [], date: digest.createdAt };
  const send = (isAttached: boolean) =>
    sendMail(
      SMTP_URL,
      { ...renderMailDigest(view, isAttached), ...headers, workbook: isAttached ? workbook : undefined },
      digest.signal,
    );
  if (view.groups.length === 0 || workbook.content.length > MAX_ATTACHMENT_BYTES) return send(false);
  return send(true).catch((error: DeliveryError) => (error.code === "too_large" ? send(false) : Promise.reject(error)));
}

function describeRejections({ permanent, temporary }: Rejections): string | null {
  const rejected = [...permanent, ...temporary];
  if (rejected.length === 0) return null;
  const retry = temporary.length > 0 ? ` It is retried for ${temporary.join(", ")}.` : "";
  return `The mail server took it, but not for ${rejected.join(", ")}.${retry}`;
}

async function sendDigest(digest: NewDigest<Settings>): Promise<SendResult> {
  const domain = /@([\w.-]+)[^@]*$/.exec(digest.config.ASSAY_MAIL_FROM)?.[1] ?? "localhost";
  const messageId = `<${digest.idempotencyKey}@${domain}>`;
  const rejections = await sendToRecipients(digest, { recipients: digest.settings.email ?? [], messageId });
  const envelope = { recipients: rejections.temporary, messageId };
  const retry = { kind: "mail_retry", envelope, delaySeconds: FIRST_RETRY_SECONDS };
  return { error: describeRejections(rejections), followUps: rejections.temporary.length > 0 ? [retry] : [] };
}

const retryDeferredRecipients: FollowUpHandler<Settings> = async (digest) => {
  const { envelope, settings } = digest;
  if (!envelope) return undefined;
  // The mail holds a sign-in link, so an address that the owner no longer lists must not get it.
  const deferred = new Set(envelope.recipients.map((address) => address.toLowerCase()));
  const recipients = (settings.email ?? []).filter((address) => deferred.has(address.toLowerCase()));
  if (recipients.length === 0) return undefined;
  const rejections = await sendToRecipients(digest, { ...envelope, recipients });
  const error = describeRejections(rejections);
  if (rejections.temporary.length === 0) return { error };
  await digest.saveEnvelope({ ...envelope, recipients: rejections.temporary });
  throw new DeliveryError(error as string);
};

export const mailChannel: Channel<typeof settingsSchema, MailContent> = {
  name: "mail",
  settingsSchema,
  messageSchema: z.object({ subject: z.string(), text: z.string(), html: z.string() }),
  requirement: "an email while SMTP_URL is set",
  isConfigured: (config) => Boolean(config.SMTP_URL),
  getAddress: ({ email = [] }) => email.toSorted().join(),
  renderDigest: (view) => renderMailDigest(view, true),
  sendDigest,
  followUps: { mail_retry: retryDeferredRecipients },
};
