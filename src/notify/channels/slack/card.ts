// Renders one anomaly, with its rows, its state and its buttons.
import { formatCount } from "../../../lib/format.ts";
import type { Status } from "../../../model/anomaly.ts";
import type { Comment, TriageEvent } from "../../../model/digest.ts";
import { getResolutionLabel } from "../../../model/resolution-labels.ts";
import { describeCard, listCardCells, listCardRows, toWebUrl, truncateText } from "../../messages.ts";
import type { Card, CardRow } from "../../policy/digest.ts";
import {
  type Block,
  buildButton,
  buildContextBlock,
  buildSectionBlock,
  escapeMarkup,
  formatActor,
  formatCode,
  formatSlackDate,
  formatSlackLink,
  joinInline,
  serializeTarget,
  type Target,
} from "./blocks.ts";

const MAX_CARD_ROWS = 10;
/** Leaves room in a section for the message, the state and the last comment, even when they are escaped. */
const MAX_ROWS_CHARACTERS = 1200;

/** Returns text such as "Snoozed by Ana", or undefined for an open anomaly that was not reassigned or undone. */
export function describeTriageEvent(status: Status, triageEvent: TriageEvent | undefined): string | undefined {
  const by = triageEvent ? ` by ${formatActor(triageEvent)}` : "";
  if (status === "resolved") return getResolutionLabel(triageEvent?.reason);
  if (triageEvent?.type === "assigned") return `Reassigned${by}`;
  if (status === "open") return triageEvent?.type === "undone" ? `Undone${by}` : undefined;
  return `${{ acknowledged: "Acknowledged", snoozed: "Snoozed", accepted: "Accepted" }[status]}${by}`;
}

export function describeTriageStatus({ status, triageEvent, snoozedUntil, owner }: Card): string | undefined {
  const description = describeTriageEvent(status, triageEvent);
  const to = triageEvent?.type === "assigned" ? ` to ${escapeMarkup(truncateText(owner ?? "", 60))}` : "";
  const until = snoozedUntil ? ` until ${formatSlackDate(snoozedUntil)}` : "";
  const note = triageEvent?.note ? `: ${escapeMarkup(truncateText(triageEvent.note, 150))}` : "";
  return description && `${status === "open" ? "↪" : "✓"} ${description}${to}${until}${note}`;
}

const formatComment = (comment: Comment) =>
  `${formatActor(comment)} commented: ${escapeMarkup(truncateText(comment.note, 200))}`;

export const formatCardRow = (row: CardRow): string =>
  listCardCells(row)
    .map(([name, text]) => `${escapeMarkup(name)} ${text === null ? "_empty_" : formatCode(text)}`)
    .join("   ");

export const formatHeading = (heading: string): string => `*${escapeMarkup(truncateText(heading, 200))}*`;

/** Returns a line for each row that fits, and one that counts the rest. */
function formatRowLines(card: Card): string[] {
  const lines = listCardRows(card).slice(0, MAX_CARD_ROWS).map(formatCardRow);
  while (lines.length > 1 && lines.join("\n").length > MAX_ROWS_CHARACTERS) lines.pop();
  const omittedCount = card.members.length > 1 ? card.count - lines.length : 0;
  return omittedCount > 0 ? [...lines, `and ${formatCount(omittedCount, "more row")}`] : lines;
}

export function formatRecordLink({ link, page, isAlert }: Card): string | undefined {
  if (isAlert) return page && formatSlackLink(page, "See the chart");
  const url = toWebUrl(link);
  return url && formatSlackLink(url, "Open the record");
}

function renderCardButtons({ status, triageEvent }: Card, target: Target): Block {
  const value = serializeTarget(target);
  const isUndoable = triageEvent && triageEvent.type !== "undone" && triageEvent.actorId !== "system";
  const buttons = [
    status === "open" && buildButton("Acknowledge", "acknowledge", value),
    isUndoable && buildButton("Undo", "undo", value),
    (status === "open" || status === "acknowledged") && buildButton("Snooze", "snooze", value),
    buildButton("Recheck", "recheck", value),
    buildButton("Comment", "comment", value),
    buildButton("More…", "more", value),
  ];
  return { type: "actions", elements: buttons.filter((button) => !!button) };
}

export function renderCard(card: Card, now: Date, options: Target & { includeOwner: boolean }): Block[] {
  const [state, recordLink] = [describeTriageStatus(card), formatRecordLink(card)];
  const message = escapeMarkup(truncateText(card.message, card.isAlert ? 450 : 250));
  if (card.status === "resolved")
    return [buildContextBlock(joinInline(state, card.isAlert ? message : formatCardRow(card), recordLink))];
  const { comment } = card;
  const isCommentShown = state && comment?.note === card.triageEvent?.note;
  const section = buildSectionBlock(
    ...formatRowLines(card),
    message,
    state,
    comment && !isCommentShown && formatComment(comment),
  );
  return [
    { ...section, accessory: buildButton("History", "history", card.id) },
    buildContextBlock(joinInline(escapeMarkup(describeCard(card, now, options.includeOwner)), recordLink)),
    renderCardButtons(card, { ...options, anomaly: card.id, revision: card.revision }),
  ];
}
