// Handles the `/assay` command. Responses are ephemeral: only the invoking user sees them.
import { formatCount, formatNumber } from "../lib/format.ts";
import {
  type Block,
  buildConsoleButton,
  buildSectionBlock,
  escapeMarkup,
  type Message,
} from "../notify/channels/slack/blocks.ts";
import { renderSearchResults } from "../notify/channels/slack/card-list.ts";
import { truncateText } from "../notify/messages.ts";
import type { Context } from "../services/context.ts";
import { pages } from "../services/links.ts";
import { authorizeSlackRun, loadOwnerOverview } from "../services/notify/overview.ts";
import type { Person } from "../services/notify/people.ts";
import { submitRun } from "../services/runs/submit.ts";
import { MAX_SEARCH_CHARACTERS, NO_ACCESS_MESSAGE, renderCountsBlock } from "./home.ts";

const MAX_SEARCH_RESULTS = 5;

const HELP = [
  "`/assay status`: how many anomalies your owners have",
  "`/assay find TEXT`: the anomalies that show an id, a name or another value, or `column=value`",
  "`/assay run RULESET`: check a ruleset's source now",
  "`/assay help`: this list",
];

const buildReply = (text: string, blocks: Block[] = [buildSectionBlock(text)]): Message => ({ text, blocks });

async function handleStatus(context: Context, person: Person): Promise<Message> {
  const overview = await loadOwnerOverview(context, person);
  if (!overview) return buildReply(NO_ACCESS_MESSAGE);
  const open = overview.ownerCounts.reduce((sum, counts) => sum + counts.open, 0);
  return buildReply(formatCount(open, "open anomaly", "open anomalies"), [renderCountsBlock(overview.ownerCounts)]);
}

async function handleFind(context: Context, person: Person, text: string): Promise<Message> {
  const overview = await loadOwnerOverview(context, person);
  if (!overview) return buildReply(NO_ACCESS_MESSAGE);
  const results = await overview.searchCards(text, MAX_SEARCH_RESULTS);
  const displayedText = escapeMarkup(text);
  if (results.items.length === 0)
    return buildReply(`Your owners have no unresolved anomaly that shows ${displayedText}.`);
  return renderSearchResults(`Anomalies that show ${displayedText}`, results, context.clock.now());
}

async function handleRun(context: Context, person: Person, ruleset: string): Promise<Message> {
  const run = await submitRun(context, await authorizeSlackRun(context, person, ruleset), { ruleset }, 0);
  const { new: opened, reopened, continuing, resolved } = run.changes;
  const changes = `${formatNumber(opened)} new, ${formatNumber(reopened)} back, ${formatNumber(continuing)} still there, ${formatNumber(resolved)} resolved`;
  const notRunCount = run.rules.filter(({ status }) => status === "not_run").length;
  const notEvaluatedCount = run.rules.filter(({ status }) => status === "not_evaluated").length;
  const caveat =
    (notRunCount > 0 ? ` ${formatCount(notRunCount, "rule")} could not be run.` : "") +
    (notEvaluatedCount > 0 ? ` ${formatCount(notEvaluatedCount, "rule")} had nothing to evaluate.` : "");
  const text = `Checked ${formatCount(run.rowCount ?? 0, "row")} against ${escapeMarkup(ruleset)}: ${changes}.${caveat}`;
  const button = context.config.ASSAY_PUBLIC_URL && buildConsoleButton(pages.anomalies({ ruleset }));
  return buildReply(text, [{ ...buildSectionBlock(text), ...(button && { accessory: button }) }]);
}

/** Slack sends these three characters as entities. */
const unescapeEntities = (text: string) =>
  text.replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");

export async function handleCommand(context: Context, person: Person, text: string): Promise<Message> {
  const [, firstWord = "", argument = ""] = /^(\S*)\s*(.*)$/s.exec(unescapeEntities(text).trim()) ?? [];
  const subcommand = firstWord.toLowerCase();
  if (subcommand === "status" || subcommand === "") return handleStatus(context, person);
  if (subcommand === "find" && argument)
    return handleFind(context, person, truncateText(argument, MAX_SEARCH_CHARACTERS));
  if (subcommand === "run" && argument) return handleRun(context, person, truncateText(argument, 100));
  return buildReply(`What /assay does:\n${HELP.join("\n")}`);
}
