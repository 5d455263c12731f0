// Handles the forms that change anomalies. A form that cannot be applied is shown again with its input.

import { z } from "zod";
import { AssayError } from "../../lib/errors.ts";
import { formatNumber } from "../../lib/format.ts";
import type { AnomalyFilter } from "../../model/anomaly-filter.ts";
import { anomalyFilter, createTimeSchema, isoDaySchema } from "../../model/anomaly-filter-schemas.ts";
import { listAssignees } from "../../services/anomalies/assignees.ts";
import { type AnomalyWithEvents, getAnomaly, listAnomalies } from "../../services/anomalies/history.ts";
import {
  eventTypeOfVerb,
  type TriageRequest,
  type TriageResult,
  triageAnomaly,
  triageMatchingAnomalies,
} from "../../services/anomalies/triage.ts";
import { pages } from "../../services/links.ts";
import { CellList, Text } from "../components/cells.tsx";
import { type FieldErrors, MAX_NOTE_LENGTH, UndoForm } from "../components/triage-forms.tsx";
import { redirectWithNotice } from "../cookies.ts";
import { formatAnomalyCount } from "../format.ts";
import { renderPage } from "../layout.tsx";
import { loadOwnerNames } from "../reference-data.ts";
import { type ConsoleApp, type ConsoleContext, parseForm, toFields, toSafeConsolePath } from "../request.ts";
import { parseAnomalySelection } from "../selection.ts";
import { renderAnomalyList } from "./anomalies.tsx";
import { renderAnomaly, Timeline } from "./anomaly.tsx";

type Verb = TriageRequest["verb"];

const MAX_LISTED_CONFLICTS = 10;

const confirmations: Record<Verb, string> = {
  acknowledge: "Acknowledged. There will be no more reminders of it.",
  snooze: "Snoozed. It opens again on that day unless it is fixed.",
  accept: "Accepted as right. It opens again if the value changes and still breaks the rule.",
  assign: "Assigned.",
  comment: "The note is added.",
  undo: "Undone.",
};

const triageFormSchema = z.object({
  verb: z.enum(Object.keys(confirmations) as Verb[]),
  // A browser counts a line break as one character against `maxlength`, but sends two.
  note: z
    .string()
    .transform((text) => text.replaceAll("\r\n", "\n"))
    .optional(),
  day: z.string().optional(),
  /** The start of `day` in the user's time zone, set by console.js. */
  until: createTimeSchema().optional().catch(undefined),
  owner: z.string().optional(),
});

const singleFormSchema = triageFormSchema.extend({
  /** A form without a revision is safe to apply only to an anomaly that has never changed. */
  revision: z.coerce.number().int().min(1).default(1),
  seenMessage: z.string().optional(),
});

const parseSeenRevisions = (pairs: string | string[]) =>
  new Map([pairs].flat().map((pair) => [pair.split(":")[0] as string, Number(pair.split(":")[1])]));

const bulkFormSchema = triageFormSchema.extend({
  verb: z.enum(["acknowledge", "snooze", "comment"]),
  id: anomalyFilter.id,
  seen: z
    .union([z.string(), z.array(z.string())])
    .transform(parseSeenRevisions)
    .optional(),
  everyMatch: z.string().optional(),
  back: z.string().transform(toSafeConsolePath),
  shownAt: createTimeSchema(),
});

type SingleForm = z.output<typeof singleFormSchema>;
type BulkForm = z.output<typeof bulkFormSchema>;

async function parseRequest(
  c: ConsoleContext,
  form: z.output<typeof triageFormSchema>,
): Promise<TriageRequest | { errors: FieldErrors }> {
  const { context, principal } = c.var;
  const { verb, note, owner } = form;
  if (note && note.length > MAX_NOTE_LENGTH) {
    return { errors: { note: `A note can have at most ${formatNumber(MAX_NOTE_LENGTH)} characters.` } };
  }
  if (verb === "comment" && !note) return { errors: { note: "Write the note first." } };
  if (verb === "snooze") {
    const { data: endDay } = isoDaySchema.safeParse(form.day);
    const until = endDay && (form.until ?? new Date(endDay));
    if (until && until > context.clock.now()) return { verb, note, until };
    return { errors: { day: "Choose a day after today for the snooze to end." } };
  }
  if (verb !== "assign") return { verb, note };
  const assignee = (await listAssignees(context, principal)).find(({ id }) => id === owner);
  return assignee ? { verb, note, owner: assignee.id } : { errors: { owner: "Choose the owner to assign it to." } };
}

function getBulkFilter({ verb, id = [], everyMatch, shownAt }: BulkForm, listFilter: AnomalyFilter): AnomalyFilter {
  if (!everyMatch) return { id };
  const { status = [] } = listFilter;
  // A comment has no precondition, so its filter excludes anomalies that opened after the list was rendered.
  const firstSeenTo = new Date(Math.min(shownAt.getTime() + 1, listFilter.firstSeenTo?.getTime() ?? Infinity));
  if (verb === "comment") return { ...listFilter, firstSeenTo };
  // Accepted anomalies are changed only when the list is filtered to that status alone.
  return { ...listFilter, status: status.length > 1 ? status.filter((candidate) => candidate !== "accepted") : status };
}

function formatBulkResult(verb: BulkForm["verb"], { changed, unchanged, resolved }: TriageResult): string {
  if (verb === "comment") return `The note is added to ${formatAnomalyCount(changed + unchanged)}.`;
  const formatCount = (count: number) => `${formatNumber(count)} ${count === 1 ? "was" : "were"}`;
  return [
    `${formatAnomalyCount(changed)} ${eventTypeOfVerb[verb]}.`,
    unchanged > 0 && `${formatCount(unchanged)} ${eventTypeOfVerb[verb]} already.`,
    resolved > 0 && `${formatCount(resolved)} resolved already.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** Returns the events that incremented the revision. The event at index N - 1 created revision N. */
const getRevisionEvents = ({ events }: AnomalyWithEvents) => events.filter(({ type }) => type !== "commented");

async function renderBulkConflicts(c: ConsoleContext, summary: string, conflictIds: string[]) {
  const { context, principal } = c.var;
  const listedIds = conflictIds.slice(0, MAX_LISTED_CONFLICTS);
  const results = await Promise.allSettled(listedIds.map((id) => getAnomaly(context, principal, id)));
  const anomalies = results.flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  const owners = await loadOwnerNames(c);
  const remainingCount = conflictIds.length - anomalies.length;
  return (
    <div class="notice mixed conflict" role="alert">
      <p>
        <strong>{summary}</strong> Skipped {formatAnomalyCount(conflictIds.length)} that changed after the list was
        shown.
      </p>
      {anomalies.map((anomaly) => (
        <div>
          <a href={pages.anomaly(anomaly.id)}>
            <Text text={anomaly.message} limit={240} />
          </a>{" "}
          <small>
            <CellList cells={anomaly.key} />
          </small>
          <Timeline
            anomaly={anomaly}
            events={getRevisionEvents(anomaly).slice(-1)}
            owners={owners}
            hasRunLinks={false}
          />
        </div>
      ))}
      {remainingCount > 0 && <p>And {formatNumber(remainingCount)} more.</p>}
    </div>
  );
}

async function handleBulkForm(c: ConsoleContext) {
  const form = await parseForm(c, bulkFormSchema);
  const { verb, note, id, seen, everyMatch, back, shownAt } = form;
  const selection = parseAnomalySelection(toFields(new URLSearchParams(back.replace(/^[^?]*/, ""))));
  const request =
    id || everyMatch ? await parseRequest(c, form) : { errors: { id: "Tick at least one anomaly first." } };
  if ("errors" in request) return renderAnomalyList(c, selection, { draft: { ...form, ...request }, status: 400 });

  const preconditions = verb === "comment" ? {} : { expectedRevisions: seen, unchangedSince: shownAt };
  const filter = getBulkFilter(form, selection.filter);
  const result = await triageMatchingAnomalies(c.var.context, c.var.principal, filter, request, preconditions);
  const missingCount = everyMatch ? 0 : (id?.length ?? 0) - result.matched;
  const missing = missingCount > 0 ? ` Skipped ${formatAnomalyCount(missingCount)} that passed to another owner.` : "";
  const summary = formatBulkResult(verb, result) + missing;
  if (result.conflicts === 0 && result.matched > 0) return redirectWithNotice(c, back, summary);

  const alert =
    result.conflicts > 0 ? (
      await renderBulkConflicts(c, summary, result.conflictIds)
    ) : (
      <p class="notice mixed" role="alert">
        {summary}
      </p>
    );
  const draft = { note, day: form.day, id: everyMatch ? [] : result.conflictIds };
  return renderAnomalyList(c, selection, { draft, alert, status: 409 });
}

async function renderConflict(c: ConsoleContext, form: SingleForm, anomaly: AnomalyWithEvents, message: string) {
  const { note, day, owner, revision, seenMessage } = form;
  if (anomaly.revision === revision) {
    const alert = (
      <p class="notice mixed" role="alert">
        {message}
      </p>
    );
    return renderAnomaly(c, anomaly, { alert, status: 409 });
  }
  const alert = (
    <div class="notice mixed conflict" role="alert">
      <p>
        <strong>This anomaly changed after the page was shown, so nothing was done.</strong> Review it, then choose
        again.{note && " Your note is still in the form."}
      </p>
      {seenMessage && !anomaly.message.startsWith(seenMessage) && (
        <p>
          The page said: <Text text={seenMessage} />
        </p>
      )}
      <Timeline
        anomaly={anomaly}
        events={getRevisionEvents(anomaly).slice(revision)}
        owners={await loadOwnerNames(c)}
        hasRunLinks={false}
      />
    </div>
  );
  return renderAnomaly(c, anomaly, { draft: { note, day, owner }, alert, status: 409 });
}

function renderUnavailable(c: ConsoleContext, { verb, note }: SingleForm) {
  const outcome = verb === "undo" ? "There is nothing to undo." : "Nothing was done.";
  const content = (
    <section class="card alone">
      <h1>Not found</h1>
      <p role="alert">This anomaly has passed to another owner, or does not exist. {outcome}</p>
      {note && <p>Your note was not saved:</p>}
      {note && <blockquote dir="auto">{note}</blockquote>}
      <a class="button" href={pages.anomalies()}>
        Back to the anomalies
      </a>
    </section>
  );
  return renderPage(c, "Not found", content, 404);
}

/** Confirms an assignment after which the principal can no longer open the anomaly's page. */
async function renderAssigned(c: ConsoleContext, anomaly: AnomalyWithEvents) {
  const assignee = (await listAssignees(c.var.context, c.var.principal)).find(({ id }) => id === anomaly.owner);
  const content = (
    <section class="card alone">
      <h1>Assigned</h1>
      <p role="status">
        The anomaly is assigned to <bdi>{assignee?.name ?? anomaly.owner}</bdi>, so it has left your list.
      </p>
      <UndoForm anomaly={anomaly} />
    </section>
  );
  return renderPage(c, "Assigned", content);
}

async function applySingleForm(c: ConsoleContext, id: string, form: SingleForm) {
  const { context, principal } = c.var;
  const request = await parseRequest(c, form);
  if ("errors" in request) {
    return renderAnomaly(c, await getAnomaly(context, principal, id), { draft: { ...form, ...request }, status: 400 });
  }
  // A comment overwrites nothing, so it needs no revision check.
  const expectedRevision = request.verb === "comment" ? undefined : form.revision;
  const anomaly = await triageAnomaly(context, principal, id, request, expectedRevision);
  if (request.verb === "assign") {
    const { items } = await listAnomalies(context, principal, { id: [anomaly.id] }, { limit: 1 });
    if (items.length === 0) return renderAssigned(c, anomaly);
  }
  return redirectWithNotice(c, pages.anomaly(anomaly.id), anomaly.detail ?? confirmations[request.verb]);
}

export function registerTriagePages(app: ConsoleApp): void {
  app.post("/anomalies", handleBulkForm);

  app.post("/anomalies/:id", async (c) => {
    const form = await parseForm(c, singleFormSchema);
    return applySingleForm(c, c.req.param("id"), form).catch((error) => {
      if (!(error instanceof AssayError)) throw error;
      if (error.code === "not_found") return renderUnavailable(c, form);
      if (error.code !== "conflict") throw error;
      return renderConflict(c, form, error.details.anomaly as AnomalyWithEvents, error.message);
    });
  });
}
