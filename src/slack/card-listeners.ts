// Handles the buttons that do not triage: History, Recheck and Open in Assay.
import type { App, BlockButtonAction } from "@slack/bolt";
import { renderCard } from "../notify/channels/slack/card.ts";
import type { Context } from "../services/context.ts";
import { issueConsoleLink, loadCardHistory, recheckCard } from "../services/notify/card-actions.ts";
import type { Person } from "../services/notify/people.ts";
import type { Origin } from "./forms.ts";
import { buildReadOnlyModal, renderConsoleLink, renderHistory } from "./history.ts";
import { buildNotice, sendNotice } from "./outcome.ts";
import { describeError, openModal, parseClick } from "./requests.ts";

export function registerCardListeners(app: App, context: Context): void {
  /** Acknowledges the click first, and reports an error of `handle` to the person who clicked. */
  function addListener(
    actionId: string,
    handle: (click: { body: BlockButtonAction; value: string; origin: Origin; person: Person }) => Promise<unknown>,
  ): void {
    app.action<BlockButtonAction>(actionId, async ({ body, action, ack }) => {
      await ack();
      const { origin, person } = parseClick(body);
      await handle({ body, value: action.value ?? "", origin, person }).catch((error) =>
        sendNotice(context, person, origin, buildNotice(describeError(context, error))),
      );
    });
  }

  addListener("history", async ({ body, value, person }) => {
    const blocks = renderHistory(await loadCardHistory(context, person, value));
    await openModal(context, body, buildReadOnlyModal("History", blocks));
  });

  addListener("recheck", async ({ origin, person }) => {
    const { detail, card } = await recheckCard(context, person, origin.target);
    // Home lists an unresolved anomaly below the notice anyway.
    const isListed = origin.home !== undefined && card.status !== "resolved";
    const blocks = isListed ? [] : renderCard(card, context.clock.now(), { ...origin.target, includeOwner: false });
    await sendNotice(context, person, origin, buildNotice(detail, blocks));
  });

  // The link is a credential, so it goes in a modal and never in a message.
  addListener("console", async ({ body, value, person }) => {
    const blocks = renderConsoleLink(await issueConsoleLink(context, person, value));
    await openModal(context, body, buildReadOnlyModal("Your link to Assay", blocks));
  });

  // Slack also reports a click on a link button, and shows a warning unless it is acknowledged.
  app.action("url", ({ ack }) => ack());
}
