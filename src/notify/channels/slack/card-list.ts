// Renders anomalies outside a digest: in the Home tab and in `/assay find` results.

import type { Card } from "../../policy/digest.ts";
import { type Block, buildContextBlock, buildSectionBlock, DIVIDER, type Message } from "./blocks.ts";
import { formatHeading, renderCard } from "./card.ts";
import { fitsMessage } from "./digest-message.ts";

/** Cards of the same rule share one heading. */
export function renderCardList(cards: Card[], now: Date, includeOwner: boolean): Block[] {
  return [...Map.groupBy(cards, ({ heading }) => heading)].flatMap(([heading, ruleCards]) => [
    DIVIDER,
    buildSectionBlock(formatHeading(heading)),
    ...ruleCards.flatMap((card) => renderCard(card, now, { includeOwner })),
  ]);
}

/** Includes as many cards as fit in one message. `text` is mrkdwn. */
export function renderSearchResults(text: string, page: { items: Card[]; hasMore: boolean }, now: Date): Message {
  const { items, hasMore } = page;
  for (let count = items.length; ; count -= 1) {
    const more = hasMore || count < items.length ? [buildContextBlock("These are the oldest. There are more.")] : [];
    const blocks = [buildSectionBlock(`*${text}*`), ...renderCardList(items.slice(0, count), now, true), ...more];
    if (fitsMessage(blocks)) return { text, blocks };
  }
}
