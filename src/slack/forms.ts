// The snooze, comment and "More" modals. They contain no anomaly data, so they open immediately and are authorized on submit.
import type { types, ViewOutput } from "@slack/bolt";
import { type Block, buildContextBlock, buildPlainText, type Target } from "../notify/channels/slack/blocks.ts";

/** The source of a click. A submission payload lacks it, so the modal stores it in `private_metadata`. */
export interface Origin {
  target: Target;
  channel?: string | undefined;
  /** Home's state, if the click was in the Home tab. */
  home?: string | undefined;
  responseUrl?: string | undefined;
}

const MAX_NOTE_CHARACTERS = 1000;

export const buildOption = (label: string, value: string) => ({ text: buildPlainText(label), value });

function buildInput(
  name: string,
  label: string,
  element: types.InputBlock["element"],
  optional = true,
): types.InputBlock {
  return {
    type: "input",
    block_id: name,
    label: buildPlainText(label),
    optional,
    element: { ...element, action_id: name },
  };
}

/** Without `initialValue`, nothing is selected and the choice is optional. */
function buildRadioInput(
  name: string,
  label: string,
  choices: Record<string, string>,
  initialValue?: string,
): types.InputBlock {
  const options = Object.entries(choices).map(([value, text]) => buildOption(text, value));
  const initial = options.find(({ value }) => value === initialValue);
  return buildInput(
    name,
    label,
    { type: "radio_buttons", options, ...(initial && { initial_option: initial }) },
    !initial,
  );
}

function buildModal(
  name: string,
  title: string,
  submit: string,
  origin: Origin,
  blocks: types.KnownBlock[],
): types.ModalView {
  const isComment = name === "comment";
  const noteElement = { type: "plain_text_input", multiline: true, max_length: MAX_NOTE_CHARACTERS } as const;
  const note = buildInput("note", isComment ? "Comment" : "Note", noteElement, !isComment);
  return {
    type: "modal",
    callback_id: name,
    private_metadata: JSON.stringify(origin),
    title: buildPlainText(origin.target.anomaly ? title : `${title} all`),
    submit: buildPlainText(submit),
    close: buildPlainText("Cancel"),
    blocks: [...blocks, note],
  };
}

export const renderSnoozeForm = (origin: Origin) =>
  buildModal("snooze", "Snooze", "Snooze", origin, [
    buildRadioInput("length", "For how long?", { day: "A day", week: "A week", date: "Until a date" }, "day"),
    buildInput("date", "Date", { type: "datepicker" }),
    buildContextBlock("It comes back in the digest of that day, unless it has been fixed."),
  ]);

export const renderCommentForm = (origin: Origin) =>
  buildModal("comment", "Comment", "Save", origin, [
    buildContextBlock("Everyone who can see this anomaly will see it, on the card and in its history."),
  ]);

export const renderMoreForm = (origin: Origin) =>
  buildModal("more", "Decide", "Save", origin, [
    buildRadioInput("verb", "What should happen?", {
      comment: "Only add the note",
      accept: "Accept: the value is right after all",
      assign: "Reassign to another owner",
      undo: "Undo my last action",
    }),
    buildInput("owner", "New owner", {
      type: "external_select",
      min_query_length: 0,
      placeholder: buildPlainText("Choose an owner"),
    }),
  ]);

/** Rebuilds the `submitted` modal for `origin`, with `notice` at the top and the user's input preserved. */
export function rebuildForm(submitted: ViewOutput, origin: Origin, notice: Block[]): types.ModalView {
  const form = (submitted.callback_id === "snooze" ? renderSnoozeForm : renderMoreForm)(origin);
  const inputs = (form.blocks as Block[]).map((block): Block => {
    if (block.type !== "input") return block;
    const name = block.block_id as string;
    const { value, selected_date, selected_option: selected } = submitted.state.values[name]?.[name] ?? {};
    const options = "options" in block.element ? (block.element.options ?? []) : [];
    const initialOption =
      options.find((candidate) => candidate.value === selected?.value) ?? (selected?.text && selected);
    const initial = {
      ...(value && { initial_value: value }),
      ...(selected_date && { initial_date: selected_date }),
      ...(initialOption && { initial_option: initialOption }),
    };
    return { ...block, element: { ...block.element, ...initial } as typeof block.element };
  });
  return { ...form, blocks: [...notice.filter(({ type }) => type !== "actions"), ...inputs] };
}

/** Returns the selected or typed value of a field, or undefined if it is empty. */
export function getFormValue(view: ViewOutput, name: string): string | undefined {
  const field = view.state.values[name]?.[name];
  return field?.selected_option?.value || field?.selected_date || field?.value?.trim() || undefined;
}
