import { isIPv4, Socket } from "node:net";
import { SHEET_MEDIA_TYPES } from "../../../formats/sheets/sheet.ts";
import type { MailEnvelope } from "../../../model/delivery.ts";
import { DeliveryError, SEND_TIMEOUT_MS } from "../../failure.ts";
import type { Workbook } from "../channel.ts";
import type { MailContent } from "./digest-mail.ts";

/** After base64 encoding, this is below the 10 MB message limit of many servers. */
export const MAX_ATTACHMENT_BYTES = 7_000_000;

/** RFC 5321, 4.5.3.2. A server that is still scanning a message delivers it, so an earlier timeout sends two copies. */
const GREETING_TIMEOUT_MS = 5 * 60_000;
const RESPONSE_TIMEOUT_MS = 10 * 60_000;

/** The enhanced status codes of RFC 3463 for a message that is too large. */
const SIZE_STATUS = /^5\d\d[ -]5\.(3\.4|2\.3)\b/;

/** Nodemailer's URL parameters that choose a TLS policy. */
const TLS_PARAMETERS = ["requireTLS", "ignoreTLS", "opportunisticTLS"];

export interface Mail extends MailContent, MailEnvelope {
  from: string;
  /** The `To` header. In a retry it also lists the recipients that already received the message. */
  to: string[];
  date: Date;
  workbook: Workbook | undefined;
}

/** The recipients that the server did not accept, although it accepted others. */
export interface Rejections {
  permanent: string[];
  temporary: string[];
}

interface SmtpError {
  code?: string | undefined;
  command?: string | undefined;
  response?: string | undefined;
  responseCode?: number | undefined;
  recipient?: string | undefined;
  rejectedErrors?: SmtpError[] | undefined;
}

/** RFC 5321, 4.5.3.1.10, has a client treat 552 to `RCPT TO` as temporary. */
const isTemporary = ({ responseCode = 0, command }: SmtpError): boolean =>
  responseCode < 500 || (responseCode === 552 && command === "RCPT TO");

function toDeliveryError(thrown: SmtpError): DeliveryError {
  const error = thrown.rejectedErrors?.find(isTemporary) ?? thrown;
  const { code, command, response = "", responseCode } = error;
  if (code === "ETLS") {
    return new DeliveryError(
      "The mail server did not establish TLS. Check its certificate, or add ?requireTLS=false to SMTP_URL if it has no STARTTLS.",
    );
  }
  if (!responseCode) return new DeliveryError(`The mail server could not be used (${code}). Check SMTP_URL.`);
  const isFinal = !isTemporary(error);
  const isTooLarge = isFinal && (responseCode === 552 || SIZE_STATUS.test(response));
  const message = `The mail server responded with ${responseCode} to ${command}.`;
  return new DeliveryError(message, { isFinal, ...(isTooLarge && { code: "too_large" }) });
}

/** Requires TLS except on loopback, unless `url` opts out: plain text would expose the password and sign-in links. */
export function buildTransportOptions(url: string) {
  const { hostname, searchParams } = new URL(url);
  const isLoopback = /^(localhost|\[::1\])$/i.test(hostname) || (isIPv4(hostname) && hostname.startsWith("127."));
  return {
    url,
    ...(!isLoopback && !TLS_PARAMETERS.some((name) => searchParams.has(name)) && { requireTLS: true }),
    connectionTimeout: SEND_TIMEOUT_MS,
    greetingTimeout: GREETING_TIMEOUT_MS,
    socketTimeout: RESPONSE_TIMEOUT_MS,
  };
}

/** Throws a `DeliveryError` unless at least one recipient was accepted. `signal` closes the connection. */
export async function sendMail(url: string, { workbook, recipients, ...mail }: Mail, signal: AbortSignal) {
  const { createTransport } = await import("nodemailer");
  // Nodemailer adds its own error listener only after it has resolved the host name.
  const socket = new Socket({ signal }).on("error", () => {});
  try {
    signal.throwIfAborted();
    const { rejectedErrors = [] } = await createTransport({ ...buildTransportOptions(url), socket }).sendMail({
      ...mail,
      envelope: { from: mail.from, to: recipients },
      attachments: workbook ? [{ ...workbook, contentType: SHEET_MEDIA_TYPES.xlsx }] : [],
      headers: { "Auto-Submitted": "auto-generated" },
    });
    const rejections: Rejections = { permanent: [], temporary: [] };
    for (const error of rejectedErrors) {
      rejections[isTemporary(error) ? "temporary" : "permanent"].push(String(error.recipient));
    }
    return rejections;
  } catch (error) {
    throw toDeliveryError(error as SmtpError);
  } finally {
    socket.destroy();
  }
}
