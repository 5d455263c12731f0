// The triage forms. Each submits the anomaly revisions that its page displays.

import type { Child, PropsWithChildren } from "hono/jsx";
import { addUtcDays, formatUtcDay } from "../../model/anomaly-filter.ts";
import { isMonitorRule } from "../../model/monitor.ts";
import type { Anomaly, AnomalyWithEvents } from "../../services/anomalies/history.ts";
import type { TriageRequest } from "../../services/anomalies/triage.ts";
import { pages } from "../../services/links.ts";
import { type Choice, Field, HiddenInputs, Select } from "./forms.tsx";

export const MAX_NOTE_LENGTH = 4000;
const DEFAULT_SNOOZE_DAYS = 7;
const MAX_SEEN_MESSAGE_LENGTH = 500;

export type FieldErrors = Partial<Record<"note" | "day" | "owner" | "id", string>>;

type Optional<Fields> = { [Name in keyof Fields]?: Fields[Name] | undefined };

/** The input of a form that is rendered again. It keeps its revisions, unless the page displays the conflict. */
export type Draft = Optional<{
  note: string;
  day: string;
  owner: string;
  errors: FieldErrors;
  revision: number;
  seenMessage: string;
  /** The checked anomalies. */
  id: string[];
  everyMatch: string;
  shownAt: Date;
  /** Revisions, by anomaly id. */
  seen: Map<string, number>;
}>;

/** Rendering options for the response to a form that was not fully applied. */
export interface Resubmission {
  draft?: Draft;
  alert?: Child;
  status?: 400 | 409;
}

function TriageButton({
  verb,
  primary,
  children,
}: PropsWithChildren<{ verb: TriageRequest["verb"]; primary?: boolean }>) {
  return (
    <button
      type="submit"
      name="verb"
      value={verb}
      formnovalidate={verb !== "snooze"}
      class={primary ? "primary" : undefined}
    >
      {children}
    </button>
  );
}

/** Enter in a field submits with the form's first button. This disabled one ensures that no action is the default. */
const NoDefaultAction = () => <button type="submit" disabled hidden />;

function FieldError({ name, draft }: { name: keyof FieldErrors; draft: Draft }) {
  const message = draft.errors?.[name];
  return message ? (
    <p class="field-error" id={`${name}-error`} role="alert">
      {message}
    </p>
  ) : null;
}

const getErrorAttributes = (name: keyof FieldErrors, { errors }: Draft) =>
  errors?.[name] ? { "aria-invalid": "true", "aria-describedby": `${name}-error`, autofocus: true } : {};

function SnoozeControls({ now, draft }: { now: Date; draft: Draft }) {
  const day = draft.day ?? (draft.errors?.day ? "" : formatUtcDay(addUtcDays(now, DEFAULT_SNOOZE_DAYS)));
  return (
    <div>
      <div class="joined">
        <Field label="Snooze until">
          <input type="date" name="day" min={formatUtcDay(now)} value={day} {...getErrorAttributes("day", draft)} />
        </Field>
        <TriageButton verb="snooze">Snooze</TriageButton>
      </div>
      <FieldError name="day" draft={draft} />
    </div>
  );
}

/** Without `autocomplete="off"`, Back restores checkboxes by position, onto whichever rows the reloaded list has there. */
export function AnomalyCheckbox({ anomaly: { id, revision }, draft }: { anomaly: Anomaly; draft: Draft }) {
  const isChecked = !!draft.id?.includes(id);
  return (
    <>
      <input
        type="checkbox"
        name="id"
        value={id}
        checked={isChecked}
        autocomplete="off"
        aria-labelledby={`about-${id}`}
      />
      <HiddenInputs fields={{ seen: `${id}:${(isChecked && draft.seen?.get(id)) || revision}` }} />
    </>
  );
}

interface BulkFormProps {
  /** The URL of the list. */
  back: string;
  listedAt: Date;
  /** The label of the checkbox that selects matches on all pages. Undefined if there is only one page. */
  everyMatch: string | undefined;
  draft: Draft;
}

export function BulkForm({ back, listedAt, everyMatch, draft, children }: PropsWithChildren<BulkFormProps>) {
  return (
    <form class="bulk" method="post" action={back}>
      <NoDefaultAction />
      <HiddenInputs fields={{ back, shownAt: (draft.shownAt ?? listedAt).toISOString() }} />
      {children}
      <fieldset class="bulk-bar" id="acts" aria-label="Act on the ticked anomalies">
        <div class="scope">
          <output data-tick-count />
          {everyMatch && (
            <label>
              <input type="checkbox" name="everyMatch" checked={!!draft.everyMatch} autocomplete="off" /> {everyMatch}
            </label>
          )}
          <FieldError name="id" draft={draft} />
        </div>
        <div class="note">
          <Field label="Note (optional)">
            <input name="note" maxlength={MAX_NOTE_LENGTH} value={draft.note} {...getErrorAttributes("note", draft)} />
          </Field>
          <FieldError name="note" draft={draft} />
        </div>
        <TriageButton verb="acknowledge" primary>
          Acknowledge
        </TriageButton>
        <TriageButton verb="comment">Add note</TriageButton>
        <SnoozeControls now={listedAt} draft={draft} />
      </fieldset>
    </form>
  );
}

export function UndoForm({ anomaly }: { anomaly: Anomaly }) {
  return (
    <form class="buttons" method="post" action={pages.anomaly(anomaly.id)}>
      <HiddenInputs fields={{ revision: String(anomaly.revision) }} />
      <TriageButton verb="undo">Undo</TriageButton>
      <a class="button" href={pages.anomalies()}>
        Back to the anomalies
      </a>
    </form>
  );
}

const UNDOABLE_EVENT_TYPES = ["acknowledged", "snoozed", "accepted", "assigned"];

interface TriageFormProps {
  anomaly: AnomalyWithEvents;
  assignees: Choice[];
  actorId: string;
  now: Date;
  draft: Draft;
}

export function TriageForm({ anomaly, assignees, actorId, now, draft }: TriageFormProps) {
  const { status, events } = anomaly;
  const lastEvent = events.findLast(({ type }) => type !== "commented");
  const canUndo = lastEvent?.actorId === actorId && UNDOABLE_EVENT_TYPES.includes(lastEvent.type);
  const otherAssignees = assignees.filter(([id]) => id !== anomaly.owner);
  const isUnresolved = status !== "resolved";
  const seenMessage = draft.seenMessage ?? anomaly.message.slice(0, MAX_SEEN_MESSAGE_LENGTH);
  return (
    <form class="acts" method="post" action={pages.anomaly(anomaly.id)}>
      <NoDefaultAction />
      <HiddenInputs fields={{ revision: String(draft.revision ?? anomaly.revision), seenMessage }} />
      <div>
        <Field label="Note (kept with what you do)">
          <textarea name="note" rows={2} maxlength={MAX_NOTE_LENGTH} {...getErrorAttributes("note", draft)}>
            {draft.note}
          </textarea>
        </Field>
        <FieldError name="note" draft={draft} />
      </div>
      <div class="buttons">
        {isUnresolved && status !== "acknowledged" && (
          <TriageButton verb="acknowledge" primary>
            Acknowledge
          </TriageButton>
        )}
        {isUnresolved && status !== "accepted" && (
          <TriageButton verb="accept">
            {isMonitorRule(anomaly.rule) ? "Accept as the new level" : "Accept as right"}
          </TriageButton>
        )}
        <TriageButton verb="comment">Add note</TriageButton>
        {canUndo && <TriageButton verb="undo">Undo</TriageButton>}
      </div>
      {isUnresolved && <SnoozeControls now={now} draft={draft} />}
      {isUnresolved && otherAssignees.length > 0 && (
        <div>
          <div class="joined">
            <Select
              label="Pass it to"
              name="owner"
              blank="Choose an owner"
              choices={otherAssignees}
              selected={otherAssignees.find(([id]) => id === draft.owner)?.[0]}
              {...getErrorAttributes("owner", draft)}
            />
            <TriageButton verb="assign">Assign</TriageButton>
          </div>
          <FieldError name="owner" draft={draft} />
        </div>
      )}
    </form>
  );
}
