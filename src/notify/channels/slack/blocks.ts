// Block Kit builders for Slack messages and views. Pass all dataset text through `escapeMarkup` or `formatCode`.

import type { types } from "@slack/bolt";
import { truncateText } from "../../messages.ts";

export type Block = types.KnownBlock;

export interface Message {
  text: string;
  blocks: Block[];
}

const MAX_TEXT_CHARACTERS = 3000;

const escapeEntities = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

/** Slack has no escape for formatting markers, but it ignores a marker that follows a soft hyphen. */
export const escapeMarkup = (text: string): string =>
  escapeEntities(text).replace(/(?<![\p{L}\p{N}])[*_~]|`/gu, "\u00ad$&");

export const formatCode = (text: string) => `\`${escapeEntities(text).replaceAll("`", "\u02cb")}\``;

export const formatSlackLink = (url: string, label: string): string =>
  `<${escapeEntities(url).replaceAll("|", "%7C")}|${label}>`;

export const buildPlainText = (text: string): types.PlainTextElement => ({ type: "plain_text", text, emoji: false });

/** `verbatim` stops Slack from linking a bare @here or URL. Lines that exceed the length limit are omitted. */
function buildMrkdwn(lines: (string | false | undefined)[]): types.MrkdwnElement {
  let text = "";
  for (const line of lines) if (line && text.length + line.length < MAX_TEXT_CHARACTERS) text += `${line}\n`;
  return { type: "mrkdwn", text: text.trimEnd() || "…", verbatim: true };
}

type Lines = Parameters<typeof buildMrkdwn>[0];

export const buildSectionBlock = (...lines: Lines): types.SectionBlock => ({
  type: "section",
  text: buildMrkdwn(lines),
});
export const buildContextBlock = (...lines: Lines): Block => ({ type: "context", elements: [buildMrkdwn(lines)] });
export const joinInline = (...parts: Lines): string => parts.filter(Boolean).join(" · ");
export const DIVIDER: Block = { type: "divider" };

export const buildButton = (label: string, action: string, value: string): types.Button => ({
  type: "button",
  text: buildPlainText(label),
  action_id: action,
  value,
});

/** The button holds no credential: a click asks for a personal link to the console's `page`. */
export const buildConsoleButton = (page: string, label = "Open in Assay"): types.Button =>
  buildButton(label, "console", page);

/** The target of a button: an anomaly, a digest's group, or an anomaly in that group. */
export interface Target {
  digest?: string | undefined;
  group?: number | undefined;
  anomaly?: string | undefined;
  /** The anomaly's displayed revision. Like `readAtMs`, it is absent from messages that an earlier version posted. */
  revision?: number | undefined;
  /** When the group was read for the message. */
  readAtMs?: number | undefined;
}

export const serializeTarget = ({ digest, group, anomaly, revision, readAtMs }: Target) =>
  [digest, group, anomaly, revision, readAtMs].join("/");

export function parseTarget(text: string): Target {
  const [digest, group, anomaly, revision, readAtMs] = text.split("/").map((part) => part || undefined);
  const parseNumber = (part: string | undefined) => (part === undefined ? undefined : Number(part));
  return {
    digest,
    group: parseNumber(group),
    anomaly,
    revision: parseNumber(revision),
    readAtMs: parseNumber(readAtMs),
  };
}

export const SLACK_ACTOR_PREFIX = "slack:";

export const formatActor = ({ actorId, actor }: Record<"actorId" | "actor", string>) =>
  /^slack:\w+$/.test(actorId)
    ? `<@${actorId.slice(SLACK_ACTOR_PREFIX.length)}>`
    : escapeMarkup(truncateText(actor, 60));

/** Slack displays the result in each user's time zone. */
export const formatSlackDate = (time: Date) =>
  `<!date^${Math.floor(time.getTime() / 1000)}^{date_short} {time}|${time.toISOString().slice(0, 10)}>`;
