import * as fc from "fast-check";
import { expect, test } from "vitest";
import { reasons } from "../../../src/model/digest.ts";
import { renderMailDigest } from "../../../src/notify/channels/mail/digest-mail.ts";
import { renderCardList, renderSearchResults } from "../../../src/notify/channels/slack/card-list.ts";
import { renderSlackDigest } from "../../../src/notify/channels/slack/digest-message.ts";
import { buildReadOnlyModal, renderHistory } from "../../../src/slack/history.ts";
import { findBlockKitErrors } from "../../support/notify/block-kit.ts";
import { getMessageText } from "../../support/notify/slack.ts";

const NOW = new Date("2026-03-02T09:00:00Z");

const hostile = fc.constantFrom("<!channel>", "@everyone", "<script>", "&", "`", "*", "😀", "\n", "\u202e", " ", "a");
const text = fc.tuple(hostile, fc.constantFrom(0, 1, 31, 3001)).map(([piece, times]) => piece.repeat(times));
const cells = fc.dictionary(text, fc.option(text), { maxKeys: 8 });
const event = { type: fc.constant("snoozed"), actorId: fc.constantFrom("slack:U1", "key"), actor: text };
const status = fc.constantFrom("open", "acknowledged", "snoozed", "accepted", "resolved");

const card = fc.record({
  ...{ id: fc.uuid(), heading: text, owner: text, message: text, status },
  ...{ key: cells, values: cells, suggestion: cells, count: fc.nat(), firstSeenAt: fc.constant(NOW) },
  link: text.map((path) => `https://crm.example/${path}`),
  triageEvent: fc.record({ ...event, note: text }),
  comment: fc.record({ ...event, note: text }),
  members: fc.array(fc.record({ key: cells, values: cells }), { maxLength: 3 }),
});

const group = fc.record({
  ...{ ruleset: fc.constant("people"), rule: text, heading: text, severity: fc.constant("error"), cost: fc.nat() },
  part: fc.constantFrom("owner", "reviewer", "parent"),
  owners: fc.array(text, { minLength: 1 }),
  counts: fc.record(Object.fromEntries(reasons.map((reason) => [reason, fc.constantFrom(0, 1, 100_000)]))),
  cards: fc.array(card, { maxLength: 5 }),
  progress: fc.array(
    fc.record({ ...event, status: status.filter((value) => value !== "open"), count: fc.constant(1) }),
  ),
});

const settings = { seed: 5, numRuns: 12 };

test("a digest of any size and content is within Slack's limits, and is escaped", async () => {
  const groups = fc.array(group, { minLength: 1, maxLength: 30, size: "max" });
  const property = fc.property(text, groups, (name, groups) => {
    const digest = {
      id: "0123456789abcdef",
      owner: { id: "o", name },
      createdAt: NOW,
      readAt: NOW,
      timezone: "UTC",
      groups,
    };
    const message = renderSlackDigest(digest);
    expect(findBlockKitErrors(message)).toEqual([]);
    expect(getMessageText(message)).not.toMatch(/\p{Cs}|\u202e/u);
    const mail = renderMailDigest(digest, true);
    expect(mail.html).not.toMatch(/<script|<!channel/);
    expect(mail.subject).not.toContain("\n");
  });
  await fc.assert(property, settings);
});

test("a Home page, search results and a history are within Slack's limits", async () => {
  const property = fc.property(fc.array(card, { minLength: 16, maxLength: 16 }), (items) => {
    const blocks = renderCardList(items, NOW, true);
    expect(findBlockKitErrors({ view: { type: "home", private_metadata: "", blocks } })).toEqual([]);
    expect(findBlockKitErrors(renderSearchResults("Found", { items: items.slice(0, 5), hasMore: false }, NOW))).toEqual(
      [],
    );
    const events = Array(40).fill({ ...items[0].triageEvent, at: NOW });
    const members = Array(50).fill(items.slice(0, 2)).flat();
    const history = renderHistory({ card: { ...items[0], members }, events, link: "https://assay.example/link" });
    expect(findBlockKitErrors({ view: buildReadOnlyModal("History", history) })).toEqual([]);
  });
  await fc.assert(property, settings);
});
