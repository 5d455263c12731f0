// Handles Slack actions, modal submissions, commands and events. Each must be acknowledged within three seconds.
import { setTimeout } from "node:timers/promises";
import type {
  AckFn,
  App,
  BlockAction,
  BlockButtonAction,
  PlainTextInputAction,
  ViewOutput,
  ViewResponseAction,
  ViewSubmitAction,
} from "@slack/bolt";
import { hashJson } from "../model/anomaly-identity.ts";
import { escapeMarkup, type Message } from "../notify/channels/slack/blocks.ts";
import { truncateText } from "../notify/messages.ts";
import type { Context } from "../services/context.ts";
import { type Choice, type TargetResult, triageTarget } from "../services/notify/clicks.ts";
import { listAssignableOwners } from "../services/notify/overview.ts";
import type { Person } from "../services/notify/people.ts";
import { registerCardListeners } from "./card-listeners.ts";
import { handleCommand } from "./command.ts";
import {
  buildOption,
  getFormValue,
  type Origin,
  rebuildForm,
  renderCommentForm,
  renderMoreForm,
  renderSnoozeForm,
} from "./forms.ts";
import { MAX_SEARCH_CHARACTERS, publishHome, serializeHomeState } from "./home.ts";
import { appendUnsavedNote, buildNotice, describeResult, sendNotice } from "./outcome.ts";
import { describeError, openModal, parseClick, toPerson, type User } from "./requests.ts";

/** The longest that `ack` waits for a triage action to be stored. */
const ACK_DELAY_MS = 50;
/** A conflict that is detected within this timeout is displayed in the modal, which stays open. */
const SUBMISSION_TIMEOUT_MS = 1500;
const COMMAND_TIMEOUT_MS = 2000;
const MAX_OPTIONS = 100;

interface Outcome {
  /** Absent when the action failed. */
  result?: TargetResult;
  notice: Message | undefined;
}

/** An owner's id can be longer than an option's value. */
const toOptionValue = (owner: string) => hashJson(owner, 32);

export function registerSlackListeners(app: App, context: Context): void {
  registerCardListeners(app, context);

  async function applyChoice(person: Person, { target }: Origin, choice: Choice | Promise<Choice>): Promise<Outcome> {
    try {
      const resolvedChoice = await choice;
      const result = await triageTarget(context, person, target, resolvedChoice);
      return { result, notice: describeResult(result, resolvedChoice, target, context.clock.now()) };
    } catch (error) {
      return { notice: buildNotice(describeError(context, error)) };
    }
  }

  async function submitForm(
    { user, view }: { user: User; view: ViewOutput },
    choice: Choice | Promise<Choice>,
    ack: AckFn<ViewResponseAction>,
  ) {
    const origin: Origin = JSON.parse(view.private_metadata);
    const person = toPerson(user, origin.channel);
    const outcome = applyChoice(person, origin, choice);
    const earlyOutcome = await Promise.race([outcome, setTimeout(SUBMISSION_TIMEOUT_MS, undefined, { ref: false })]);
    const card = origin.target.anomaly === undefined ? undefined : earlyOutcome?.result?.conflictDetails[0]?.card;
    if (card && earlyOutcome?.notice) {
      const current = { ...origin, target: { ...origin.target, revision: card.revision } };
      return ack({ response_action: "update", view: rebuildForm(view, current, earlyOutcome.notice.blocks) });
    }
    await ack();
    const { result, notice } = await outcome;
    const isNoteSaved = result && (result.conflicts === 0 || result.conflicts < result.matched);
    const unsavedNote = isNoteSaved ? undefined : getFormValue(view, "note");
    await sendNotice(context, person, origin, notice && appendUnsavedNote(notice, unsavedNote));
  }

  app.action<BlockButtonAction>(/^(acknowledge|undo)$/, async ({ body, action, ack }) => {
    const { origin, person } = parseClick(body);
    const outcome = applyChoice(person, origin, { verb: action.action_id === "undo" ? "undo" : "acknowledge" });
    await Promise.race([outcome, setTimeout(ACK_DELAY_MS)]);
    await ack();
    await sendNotice(context, person, origin, (await outcome).notice);
  });

  app.action<BlockButtonAction>("snooze", async ({ body, ack }) => {
    await ack();
    const { origin, person } = parseClick(body);
    await openModal(context, body, renderSnoozeForm(origin)).catch(async (err) => {
      // Falls back to the shortest snooze, which is one day.
      context.log.warn({ err }, "the snooze form could not be opened");
      const { notice = buildNotice("The form would not open, so the snooze is for a day.") } = await applyChoice(
        person,
        origin,
        { verb: "snooze", length: 1 },
      );
      await sendNotice(context, person, origin, notice);
    });
  });

  app.action<BlockButtonAction>(/^(more|comment)$/, async ({ body, action, ack }) => {
    await ack();
    const renderForm = action.action_id === "more" ? renderMoreForm : renderCommentForm;
    await openModal(context, body, renderForm(parseClick(body).origin));
  });

  app.view<ViewSubmitAction>("comment", ({ body, view, ack }) => {
    const note = getFormValue(view, "note");
    if (!note) return ack({ response_action: "errors", errors: { note: "Write a comment." } });
    return submitForm(body, { verb: "comment", note }, ack);
  });

  app.view<ViewSubmitAction>("snooze", ({ body, view, ack }) => {
    const [chosen, date] = [getFormValue(view, "length"), getFormValue(view, "date")];
    // A selected date takes precedence over the default option, "A day".
    const length = date ?? (chosen === "date" ? undefined : chosen === "week" ? 7 : 1);
    const today = context.clock.now().toISOString().slice(0, 10);
    if (length === undefined || (date && !(/^\d{4}-\d\d-\d\d$/.test(date) && date >= today))) {
      return ack({ response_action: "errors", errors: { date: "Pick a date in the future." } });
    }
    return submitForm(body, { verb: "snooze", length, note: getFormValue(view, "note") }, ack);
  });

  app.view<ViewSubmitAction>("more", ({ body, view, ack }) => {
    const [verb = "comment", note, chosen] = [
      getFormValue(view, "verb"),
      getFormValue(view, "note"),
      getFormValue(view, "owner"),
    ];
    const rejectField = (name: string, message: string) =>
      ack({ response_action: "errors", errors: { [name]: message } });
    if (verb === "accept" || verb === "undo" || verb === "comment") {
      if (chosen) return rejectField("owner", "Choose Reassign above, or clear this.");
      if (verb === "comment" && !note) return rejectField("note", "Choose what should happen, or write a note.");
      return submitForm(body, { verb, note }, ack);
    }
    if (!chosen) return rejectField("owner", "Choose the owner to reassign to.");
    const { channel }: Origin = JSON.parse(view.private_metadata);
    const choice = listAssignableOwners(context, toPerson(body.user, channel)).then((assignableOwners): Choice => {
      const owner = assignableOwners.find(({ id }) => toOptionValue(id) === chosen)?.id ?? "";
      return { verb: "assign", owner, note };
    });
    return submitForm(body, choice, ack);
  });

  app.options("owner", async ({ body, options, ack }) => {
    const { channel }: Origin = JSON.parse(options.view?.private_metadata ?? "{}");
    const searchText = options.value.toLowerCase();
    const assignableOwners = await listAssignableOwners(context, toPerson(body.user, channel));
    const matching = assignableOwners.filter(({ id, name }) => `${id} ${name}`.toLowerCase().includes(searchText));
    await ack({
      options: matching
        .slice(0, MAX_OPTIONS)
        .map(({ id, name }) => buildOption(truncateText(name, 75), toOptionValue(id))),
    });
  });

  app.event("app_home_opened", async ({ event }) => {
    if (event.tab !== "messages") await publishHome(context, toPerson({ id: event.user }));
  });

  app.action<BlockButtonAction>(/^home_/, async ({ body, action, ack }) => {
    await ack();
    await publishHome(context, toPerson(body.user), action.value);
  });

  app.action<BlockAction<PlainTextInputAction>>("search", async ({ body, action, ack }) => {
    await ack();
    const search = truncateText(action.value?.trim() ?? "", MAX_SEARCH_CHARACTERS);
    await publishHome(context, toPerson(body.user), serializeHomeState({ search }));
  });

  // Matches any command name, so that a workspace can rename `/assay`.
  app.command(/./, async ({ command, ack, respond }) => {
    const person = toPerson({ id: command.user_id, name: command.user_name }, command.channel_id);
    const response = handleCommand(context, person, command.text ?? "").catch((error) => ({
      text: escapeMarkup(describeError(context, error)),
    }));
    const earlyResponse = await Promise.race([response, setTimeout(COMMAND_TIMEOUT_MS, undefined, { ref: false })]);
    await ack({ response_type: "ephemeral", ...(earlyResponse ?? { text: "Working on it…" }) });
    if (!earlyResponse) await respond({ response_type: "ephemeral", ...(await response) });
  });
}
