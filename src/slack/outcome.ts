// Reports the result of a click or modal submission to the user who made it.
import { formatCount, formatNumber } from "../lib/format.ts";
import {
  type Block,
  buildButton,
  buildSectionBlock,
  escapeMarkup,
  type Message,
  serializeTarget,
  type Target,
} from "../notify/channels/slack/blocks.ts";
import { renderCard } from "../notify/channels/slack/card.ts";
import { callSlack } from "../notify/channels/slack/client.ts";
import type { Context } from "../services/context.ts";
import type { CardHistory } from "../services/notify/card-actions.ts";
import type { Choice, TargetResult } from "../services/notify/clicks.ts";
import type { Person } from "../services/notify/people.ts";
import type { Origin } from "./forms.ts";
import { describeEvent } from "./history.ts";
import { publishHome } from "./home.ts";

const RESPONSE_TIMEOUT_MS = 10_000;
const MAX_LISTED_EVENTS = 5;

const RESOLVED_MEANWHILE = "That has been resolved meanwhile.";

const confirmations = {
  acknowledge: "Acknowledged.",
  snooze: "Snoozed.",
  accept: "Accepted.",
  assign: "Reassigned.",
  undo: "Undone.",
  comment: "Your comment is saved.",
};

/** Renders each anomaly's recent events and its current card, with buttons for the current revision. */
const buildConflictBlocks = (conflicts: CardHistory[], now: Date): Block[] =>
  conflicts.flatMap(({ card, events }) => [
    buildSectionBlock(...events.slice(-MAX_LISTED_EVENTS).map((event) => `• ${describeEvent(event)}`)),
    ...renderCard(card, now, { includeOwner: true }),
  ]);

export function buildNotice(text: string, blocks: Block[] = []): Message {
  return { text: escapeMarkup(text), blocks: [buildSectionBlock(escapeMarkup(text)), ...blocks] };
}

/** Appends the text of an unsaved note to `notice`, so that the user need not type it again. */
export function appendUnsavedNote(notice: Message, note: string | undefined): Message {
  if (!note) return notice;
  // Escaping can make text five times as long, and a section holds 3,000 characters.
  const quote = (note.match(/.{1,500}/gsu) ?? []).map((part) => buildSectionBlock(escapeMarkup(part)));
  return { ...notice, blocks: [...notice.blocks, buildSectionBlock("Your note was not saved:"), ...quote] };
}

/** Returns undefined when the updated digest message will display the result. */
export function describeResult(
  result: TargetResult,
  { verb, note }: Choice,
  target: Target,
  now: Date,
): Message | undefined {
  const { matched, changed, resolved, conflicts, willShow } = result;
  if (conflicts > 0) {
    const [first] = result.conflictDetails;
    if (matched === 1 && first?.card.status === "resolved") {
      const text = first.card.triageEvent?.reason === "fixed" ? "That has been fixed meanwhile." : RESOLVED_MEANWHILE;
      return buildNotice(text, renderCard(first.card, now, { includeOwner: true }));
    }
    const skipped = formatCount(conflicts, "anomaly", "anomalies");
    const text =
      matched === 1
        ? "This anomaly changed after it was shown, so nothing was done. Review it, then choose again."
        : `Applied to ${formatNumber(changed)}. Skipped ${skipped} that changed after the message was shown.`;
    return buildNotice(text, buildConflictBlocks(result.conflictDetails, now));
  }
  if (changed > 0 || verb === "comment") {
    if (willShow && verb !== "comment") return undefined;
    const isUndoable = verb !== "comment" && verb !== "undo";
    const undo: Block = { type: "actions", elements: [buildButton("Undo", "undo", serializeTarget(target))] };
    return buildNotice(confirmations[verb], isUndoable ? [undo] : []);
  }
  const reason = verb === "undo" ? "There is nothing to undo." : resolved > 0 ? RESOLVED_MEANWHILE : undefined;
  if (note) return buildNotice(`${reason ?? "It was that way already."} Your note is saved.`);
  return reason ? buildNotice(reason) : undefined;
}

async function postToResponseUrl(url: string, notice: Message): Promise<boolean> {
  const response = await fetch(url, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ ...notice, response_type: "ephemeral", replace_original: false }),
    redirect: "error",
    signal: AbortSignal.timeout(RESPONSE_TIMEOUT_MS),
  }).catch(() => undefined);
  await response?.body?.cancel();
  return response?.ok === true;
}

/** A `response_url` expires after 30 minutes or five posts. A direct message reaches the person wherever they clicked. */
export async function sendNotice(context: Context, person: Person, origin: Origin, notice: Message | undefined) {
  const { home, responseUrl } = origin;
  if (home !== undefined) return publishHome(context, person, home, notice?.blocks);
  if (!notice || (responseUrl && (await postToResponseUrl(responseUrl, notice)))) return;
  await callSlack(context, (slack) =>
    slack.chat.postMessage({ ...notice, channel: person.id, parse: "none", unfurl_links: false, unfurl_media: false }),
  );
}
