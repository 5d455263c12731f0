// Renders a digest of any size as one message within Slack's limits.

import { formatCount, formatNumber } from "../../../lib/format.ts";
import type { SummaryRow } from "../../../model/digest.ts";
import {
  describeGroup,
  describeGroupIncident,
  describeRecipientRole,
  describeSummaryRow,
  formatDay,
  formatDigestHeadline,
  formatReasonCounts,
  SUMMARY_TITLE,
  truncateText,
} from "../../messages.ts";
import {
  type DigestView,
  type GroupView,
  MAX_CARDS_PER_GROUP,
  sumCounts,
  sumPendingCounts,
  sumReasonCounts,
} from "../../policy/digest.ts";
import {
  type Block,
  buildButton,
  buildConsoleButton,
  buildContextBlock,
  buildSectionBlock,
  DIVIDER,
  escapeMarkup,
  joinInline,
  type Message,
  serializeTarget,
  type Target,
} from "./blocks.ts";
import { describeTriageEvent, formatHeading, renderCard } from "./card.ts";

const MAX_BLOCKS = 50;
const MAX_GROUPS = 10;
const MAX_LISTED_RULES = 8;
const MAX_PROGRESS_PARTS = 4;
const MAX_SUMMARY_ROWS = 20;
const MAX_SUMMARY_CHARACTERS = 2400;

/** The length of the blocks as JSON. Slack has an undocumented limit of about 11,000 characters of text. */
const DEFAULT_MAX_MESSAGE_LENGTH = 11_000;
export const FALLBACK_MAX_MESSAGE_LENGTH = 4000;

export const fitsMessage = (blocks: Block[], maxLength = DEFAULT_MAX_MESSAGE_LENGTH): boolean =>
  blocks.length <= MAX_BLOCKS && JSON.stringify(blocks).length <= maxLength;

function formatProgress({ progress }: GroupView): string {
  const parts = progress
    .slice(0, MAX_PROGRESS_PARTS)
    .map((entry) => `${describeTriageEvent(entry.status, entry)}: ${formatNumber(entry.count)}`);
  return joinInline(...parts, progress.length > parts.length && "…");
}

function renderGroupButtons(target: Target, hasOpen: boolean, countLabel: string): Block {
  const value = serializeTarget(target);
  const primaryButtons = [
    buildButton(`Acknowledge ${countLabel}`, "acknowledge", value),
    buildButton(`Snooze ${countLabel}`, "snooze", value),
  ];
  return {
    type: "actions",
    elements: [...(hasOpen ? primaryButtons : []), buildButton("More for all…", "more", value)],
  };
}

function renderGroup(digest: DigestView, groupIndex: number, cardCount: number): Block[] {
  const group = digest.groups[groupIndex] as GroupView;
  const cardOptions = { digest: digest.id, group: groupIndex, includeOwner: group.owners.length > 1 };
  const pendingCount = sumPendingCounts(group.counts);
  const cards = group.cards.slice(0, cardCount);
  const omittedCount = sumReasonCounts(group.counts) - cards.length;
  const sum = (parts: GroupView["progress"]) => parts.reduce((total, { count }) => total + count, 0);
  const openCount = pendingCount - sum(group.progress);
  const unresolvedCount = pendingCount - sum(group.progress.filter(({ status }) => status === "resolved"));
  const roleDescription = describeRecipientRole(group);
  const hasButtons = pendingCount > 1 || (pendingCount === 1 && cards.length === 0);
  const countLabel =
    openCount === pendingCount ? `all ${formatNumber(openCount)}` : `${formatNumber(openCount)} remaining`;
  return [
    DIVIDER,
    buildSectionBlock(
      formatHeading(group.heading),
      roleDescription && escapeMarkup(roleDescription),
      ...describeGroupIncident(group, digest.timezone).map(escapeMarkup),
    ),
    buildContextBlock(escapeMarkup(describeGroup(group)), hasButtons && formatProgress(group)),
    ...(hasButtons && unresolvedCount > 0
      ? [renderGroupButtons({ ...cardOptions, readAtMs: digest.readAt.getTime() }, openCount > 0, countLabel)]
      : []),
    ...cards.flatMap((card) => renderCard(card, digest.createdAt, cardOptions)),
    ...(omittedCount > 0
      ? [buildContextBlock(`${formatNumber(omittedCount)} ${group.incident ? "" : "more "}in the workbook`)]
      : []),
  ];
}

function renderOmittedGroups(omittedGroups: GroupView[]): Block[] {
  if (omittedGroups.length === 0) return [];
  const lines = omittedGroups
    .slice(0, MAX_LISTED_RULES)
    .map((group) =>
      escapeMarkup(
        joinInline(truncateText(group.heading, 60), formatReasonCounts(group.counts), describeRecipientRole(group)),
      ),
    );
  const title = `*${formatCount(omittedGroups.length, "more rule")}*, in the workbook: ${formatReasonCounts(sumCounts(omittedGroups))}`;
  return [DIVIDER, buildSectionBlock(title, ...lines)];
}

function renderSummary(rows: SummaryRow[]): Block[] {
  if (rows.length === 0) return [];
  const lines = rows
    .slice(0, MAX_SUMMARY_ROWS)
    .map((row) => `*${escapeMarkup(truncateText(row.name, 60))}*: ${describeSummaryRow(row)}`);
  while (lines.join("\n").length > MAX_SUMMARY_CHARACTERS) lines.pop();
  const omittedCount = rows.length - lines.length;
  const more = omittedCount > 0 && `And ${formatCount(omittedCount, "more owner")}.`;
  return [DIVIDER, buildSectionBlock(`*${SUMMARY_TITLE}*`, ...lines, more)];
}

function buildLayout(digest: DigestView, groupCount: number, cardCount: number): Block[] {
  const { groups, createdAt, timezone, page } = digest;
  const day = formatDay(createdAt, timezone);
  const headline = buildSectionBlock(`*${escapeMarkup(formatDigestHeadline(digest))}*`);
  return [
    page ? { ...headline, accessory: buildConsoleButton(page) } : headline,
    buildContextBlock(joinInline(day, groups.length > 0 && "The full list is in the thread")),
    ...groups.slice(0, groupCount).flatMap((_, groupIndex) => renderGroup(digest, groupIndex, cardCount)),
    ...renderOmittedGroups(groups.slice(groupCount)),
    ...renderSummary(digest.summary ?? []),
  ];
}

/** Yields layouts from largest to smallest, first with fewer anomalies per rule and then with fewer rules. */
function* generateLayouts(digest: DigestView): Generator<Block[]> {
  for (let cards = MAX_CARDS_PER_GROUP; cards > 1; cards -= 1) yield buildLayout(digest, MAX_GROUPS, cards);
  for (let groups = MAX_GROUPS; groups > 0; groups -= 1) yield buildLayout(digest, groups, 1);
  yield buildLayout(digest, 1, 0);
}

export function renderSlackDigest(digest: DigestView, maxLength = DEFAULT_MAX_MESSAGE_LENGTH): Message {
  const text = escapeMarkup(formatDigestHeadline(digest));
  for (const blocks of generateLayouts(digest)) {
    if (fitsMessage(blocks, maxLength)) return { text, blocks };
  }
  return { text, blocks: buildLayout(digest, 0, 0) };
}
