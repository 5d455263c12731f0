// The modals that only their reader sees: an anomaly's history, and a personal link to the console.
import type { types } from "@slack/bolt";
import { formatCount } from "../lib/format.ts";
import type { EventType } from "../model/anomaly.ts";
import { getResolutionLabel } from "../model/resolution-labels.ts";
import {
  type Block,
  buildContextBlock,
  buildPlainText,
  buildSectionBlock,
  DIVIDER,
  escapeMarkup,
  formatActor,
  formatSlackDate,
  joinInline,
} from "../notify/channels/slack/blocks.ts";
import { formatCardRow, formatHeading, formatRecordLink } from "../notify/channels/slack/card.ts";
import { listCardRows, truncateText } from "../notify/messages.ts";
import type { AnomalyEvent } from "../services/anomalies/history.ts";
import { PERSONAL_LINK_MINUTES } from "../services/links.ts";
import type { CardHistory } from "../services/notify/card-actions.ts";

/** With these limits, a modal stays within 100 blocks and 250 kB whatever the text. */
const MAX_EVENTS = 25;
const MAX_ROW_SECTIONS = 10;
const MAX_SECTION_CHARACTERS = 2900;
const MAX_NOTE_CHARACTERS = 1000;

/** Returns mrkdwn. */
export function describeEvent(event: AnomalyEvent): string {
  const [actor, owner] = [formatActor(event), escapeMarkup(truncateText(event.owner ?? "no owner", 60))];
  const descriptions: Record<EventType, string> = {
    opened: "A run found it",
    changed: "A run found it changed",
    rerouted: `It passed to ${owner}`,
    resolved: `Resolved: ${getResolutionLabel(event.reason).toLowerCase()}`,
    reopened: "A run found it again",
    acknowledged: `${actor} acknowledged it`,
    snoozed: `${actor} snoozed it${event.snoozedUntil ? ` until ${formatSlackDate(event.snoozedUntil)}` : ""}`,
    snooze_ended: "Its snooze ended",
    accepted: `${actor} accepted it`,
    assigned: `${actor} assigned it to ${owner}`,
    commented: `${actor} commented`,
    undone: `${actor} undid an action`,
  };
  return descriptions[event.type];
}

function renderEvent(event: AnomalyEvent): Block {
  const note = escapeMarkup(truncateText(event.note ?? "", MAX_NOTE_CHARACTERS));
  // Escaping can make a note five times as long.
  const fitting = note.length > MAX_SECTION_CHARACTERS - 400 ? escapeMarkup(truncateText(event.note ?? "", 500)) : note;
  return buildSectionBlock(joinInline(formatSlackDate(event.at), describeEvent(event)), fitting);
}

function renderRows({ card }: CardHistory): Block[] {
  const sections: string[][] = [];
  for (const line of listCardRows(card).map(formatCardRow)) {
    const last = sections.at(-1);
    if (last && [...last, line].join("\n").length < MAX_SECTION_CHARACTERS) last.push(line);
    else sections.push([line]);
  }
  const shown = sections.slice(0, MAX_ROW_SECTIONS).filter(([line]) => line);
  const omittedCount = card.members.length > 1 ? card.count - shown.flat().length : 0;
  return [
    ...shown.map((lines) => buildSectionBlock(...lines)),
    ...(omittedCount > 0 ? [buildContextBlock(`and ${formatCount(omittedCount, "more row")}`)] : []),
  ];
}

export const renderConsoleLink = (url: string): Block[] => [
  { type: "actions", elements: [{ type: "button", text: buildPlainText("Open in Assay"), action_id: "url", url }] },
  buildContextBlock(
    `This signs you in with your own access, and works for ${PERSONAL_LINK_MINUTES} minutes. Do not share it.`,
  ),
];

export function renderHistory(history: CardHistory & { link: string | undefined }): Block[] {
  const { card, events, link } = history;
  const earlierCount = events.length - MAX_EVENTS;
  const owner = escapeMarkup(truncateText(card.ownerName ?? card.owner ?? "nobody", 60));
  return [
    buildSectionBlock(formatHeading(card.heading), escapeMarkup(truncateText(card.message, 350))),
    ...renderRows(history),
    buildContextBlock(joinInline(card.status, `for ${owner}`, formatRecordLink(card))),
    ...(link ? renderConsoleLink(link) : []),
    DIVIDER,
    ...events.slice(-MAX_EVENTS).toReversed().map(renderEvent),
    ...(earlierCount > 0 ? [buildContextBlock(`and ${formatCount(earlierCount, "earlier event")}`)] : []),
  ];
}

export const buildReadOnlyModal = (title: string, blocks: Block[]): types.ModalView => ({
  type: "modal",
  title: buildPlainText(title),
  close: buildPlainText("Close"),
  blocks,
});
