// Renders the Home tab: a person's anomalies by status, or the results of a search.
import type { types } from "@slack/bolt";
import { AssayError } from "../lib/errors.ts";
import { formatCount, formatNumber } from "../lib/format.ts";
import { liveStatuses } from "../model/anomaly.ts";
import {
  type Block,
  buildButton,
  buildConsoleButton,
  buildContextBlock,
  buildPlainText,
  buildSectionBlock,
  DIVIDER,
  escapeMarkup,
} from "../notify/channels/slack/blocks.ts";
import { renderCardList } from "../notify/channels/slack/card-list.ts";
import { callSlack } from "../notify/channels/slack/client.ts";
import { truncateText } from "../notify/messages.ts";
import type { Context } from "../services/context.ts";
import { pages } from "../services/links.ts";
import { loadOwnerOverview, type OwnerCounts, type OwnerOverview } from "../services/notify/overview.ts";
import type { Person } from "../services/notify/people.ts";

/** A card takes up to five of a view's 100 blocks. */
const PAGE_SIZE = 12;
const ACKNOWLEDGED_PREVIEW_SIZE = 4;
const MAX_LISTED_OWNERS = 15;
export const MAX_SEARCH_CHARACTERS = 100;

type LiveStatus = (typeof liveStatuses)[number];

const STATUS_LABELS: Record<LiveStatus, string> = {
  open: "Open",
  acknowledged: "Acknowledged",
  snoozed: "Snoozed",
  accepted: "Accepted",
};

export const NO_ACCESS_MESSAGE =
  "You are not among any owner's people here. Ask an admin to add you to an owner's `slack.users` or `slack.group`, or use the owner's channel.";

/** Home's state is a query string, which the view and its navigation buttons carry. */
export const serializeHomeState = (state: { status?: LiveStatus; cursor?: string; search?: string }): string =>
  String(new URLSearchParams(state));

const sumStatus = (ownerCounts: OwnerCounts[], status: LiveStatus) =>
  ownerCounts.reduce((sum, counts) => sum + counts[status], 0);

export function renderCountsBlock(ownerCounts: OwnerCounts[]): types.SectionBlock {
  const lines = ownerCounts.slice(0, MAX_LISTED_OWNERS).map(({ name, open, acknowledged, snoozed }) => {
    const counts = `${formatNumber(open)} open, ${formatNumber(acknowledged)} acknowledged, ${formatNumber(snoozed)} snoozed`;
    return `*${escapeMarkup(truncateText(name, 60))}*: ${counts}`;
  });
  const remainingCount = ownerCounts.length - lines.length;
  return buildSectionBlock(
    ...lines,
    remainingCount > 0 && `And ${formatCount(remainingCount, "more owner")}.`,
    lines.length === 0 && "Nothing is waiting.",
  );
}

const buildHeader = (text: string): Block => ({ type: "header", text: buildPlainText(text) });

function renderNavigation(ownerCounts: OwnerCounts[], selected: LiveStatus | undefined, search: string): Block[] {
  const tabs = liveStatuses.map((status): types.Button => {
    const label = `${STATUS_LABELS[status]} (${formatNumber(sumStatus(ownerCounts, status))})`;
    const button = buildButton(label, `home_${status}`, serializeHomeState({ status }));
    return status === selected ? { ...button, style: "primary" } : button;
  });
  const input: types.InputBlock = {
    type: "input",
    // Slack keeps what was typed for as long as the `block_id` is the same.
    block_id: search ? "search_results" : "search",
    label: buildPlainText("Search"),
    dispatch_action: true,
    element: {
      type: "plain_text_input",
      action_id: "search",
      multiline: false,
      max_length: MAX_SEARCH_CHARACTERS,
      placeholder: buildPlainText("An id, a name or any other value on a card"),
      ...(search && { initial_value: search }),
    },
  };
  return [input, { type: "actions", elements: tabs }];
}

async function renderStatusList(overview: OwnerOverview, status: LiveStatus, cursor: string, now: Date) {
  const hasSeveralOwners = overview.ownerCounts.length > 1;
  const { items, nextCursor } = await overview.listCards(status, { limit: PAGE_SIZE, cursor: cursor || undefined });
  const pageButtons = [
    cursor && buildButton("First page", "home_first", serializeHomeState({ status })),
    nextCursor && buildButton("Next page", "home_next", serializeHomeState({ status, cursor: nextCursor })),
  ].filter((button) => !!button) as types.Button[];
  const blocks: Block[] = [
    ...renderCardList(items, now, hasSeveralOwners),
    ...(items.length === 0 ? [buildSectionBlock(`Nothing ${cursor ? "more " : ""}is ${status}.`)] : []),
    ...(pageButtons.length > 0 ? [{ type: "actions", elements: pageButtons } as const] : []),
  ];
  const acknowledgedCount = sumStatus(overview.ownerCounts, "acknowledged");
  if (status !== "open" || cursor || acknowledgedCount === 0) return blocks;

  const preview = await overview.listCards("acknowledged", { limit: ACKNOWLEDGED_PREVIEW_SIZE });
  const label = `Show all ${formatNumber(acknowledgedCount)}`;
  const showAll = buildButton(label, "home_all", serializeHomeState({ status: "acknowledged" }));
  return [
    ...blocks,
    buildHeader("Acknowledged, not fixed yet"),
    ...renderCardList(preview.items, now, hasSeveralOwners),
    ...(preview.nextCursor ? [{ type: "actions", elements: [showAll] } satisfies Block] : []),
  ];
}

async function renderSearchList(overview: OwnerOverview, search: string, now: Date): Promise<Block[]> {
  const { items, hasMore } = await overview.searchCards(search, PAGE_SIZE);
  if (items.length === 0) return [buildSectionBlock(`No unresolved anomaly shows ${escapeMarkup(search)}.`)];
  const cards = renderCardList(items, now, overview.ownerCounts.length > 1);
  return hasMore ? [...cards, buildContextBlock("These are the oldest. There are more.")] : cards;
}

async function buildHomeBlocks(context: Context, person: Person, state: URLSearchParams): Promise<Block[]> {
  const status = liveStatuses.find((candidate) => candidate === state.get("status")) ?? "open";
  const [search, now] = [state.get("search") ?? "", context.clock.now()];
  const overview = await loadOwnerOverview(context, { ...person, channel: undefined });
  if (!overview) return [buildSectionBlock(NO_ACCESS_MESSAGE)];
  const consoleButton = context.config.ASSAY_PUBLIC_URL && buildConsoleButton(pages.anomalies());
  return [
    { ...renderCountsBlock(overview.ownerCounts), ...(consoleButton && { accessory: consoleButton }) },
    ...renderNavigation(overview.ownerCounts, search ? undefined : status, search),
    ...(search
      ? await renderSearchList(overview, search, now)
      : await renderStatusList(overview, status, state.get("cursor") ?? "", now)),
  ];
}

/** `state` comes from `serializeHomeState`. `notice` reports the result of the last action. */
export async function publishHome(context: Context, person: Person, state = "", notice: Block[] = []): Promise<void> {
  const blocks = await buildHomeBlocks(context, person, new URLSearchParams(state)).catch((error) => {
    if (!(error instanceof AssayError) || error.code !== "unavailable") throw error;
    return [buildSectionBlock(escapeMarkup(error.message))];
  });
  const view: types.HomeView = {
    type: "home",
    private_metadata: state,
    blocks: [buildHeader("Your anomalies"), ...(notice.length > 0 ? [...notice, DIVIDER] : []), ...blocks],
  };
  await callSlack(context, (slack) => slack.views.publish({ user_id: person.id, view }));
}
