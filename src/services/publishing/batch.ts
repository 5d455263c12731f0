// Publishes documents, owners and schedules in one transaction. Each is validated as if the others were in effect.
import { AssayError } from "../../lib/errors.ts";
import { formatCount } from "../../lib/format.ts";
import type { ScheduleDefinition } from "../../model/schedule.ts";
import type { Db } from "../../store/db.ts";
import { selectOwnerIds } from "../../store/owners.ts";
import { authorizeUnlimited, type Principal } from "../access.ts";
import { withAnomalyWriter } from "../anomalies/transaction.ts";
import type { Context } from "../context.ts";
import type { DocumentKind } from "../library/read.ts";
import { validateDependents, validateVersion } from "../library/validate.ts";
import type { Candidate, LibraryView } from "../library/view.ts";
import { assertParentExists, type OwnerRequest, writeOwner } from "../owners.ts";
import { validateSchedule } from "../schedules/manage.ts";
import { authorizeChange, prepareVersionWrite, validateAndChange } from "./publish.ts";

export type PublicationEntry = { id: string } & (
  | { kind: DocumentKind; content: string }
  | { kind: "owner"; content: OwnerRequest }
  | { kind: "schedule"; content: ScheduleDefinition }
);

type EntryName = Pick<PublicationEntry, "kind" | "id">;
type EntryResult = { version?: number; warnings?: string[] };
type EntryWrite = (tx: Db) => Promise<EntryResult>;

/** Validating a lookup yields its columns, which the kinds after it need. */
const DOCUMENT_KINDS = ["lookup", "template", "ruleset"] as const;
const MAX_NAMED_ERRORS = 5;

const formatEntryName = ({ kind, id }: EntryName): string => `${kind} "${id}"`;

/** Collects the first error of each entry, so that one response names them all. */
class EntryErrors {
  readonly #errors = new Map<string, EntryName & Pick<AssayError, "code" | "message"> & { faults: unknown }>();

  has(name: EntryName): boolean {
    return this.#errors.has(formatEntryName(name));
  }

  /** Returns undefined if `work` fails for the entry, or the entry already has an error. */
  async attempt<Result>({ kind, id }: EntryName, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      return this.has({ kind, id }) ? undefined : await work();
    } catch (error) {
      if (!(error instanceof AssayError) || error.code === "unavailable") throw error;
      const { code, message, details } = error;
      this.#errors.set(formatEntryName({ kind, id }), { kind, id, code, message, faults: details.faults });
      return undefined;
    }
  }

  throwIfAny(): void {
    const errors = [...this.#errors.values()];
    if (!errors[0]) return;
    const causes = errors.slice(0, MAX_NAMED_ERRORS).map((error) => `The ${formatEntryName(error)}: ${error.message}`);
    const summary = `Nothing was published, because of ${formatCount(errors.length, "error")}.`;
    throw new AssayError(errors[0].code, [summary, ...causes].join(" "), { errors });
  }
}

function rejectDuplicateEntries(entries: PublicationEntry[]): void {
  for (const [name, group] of Map.groupBy(entries, formatEntryName))
    if (group.length > 1) throw new AssayError("invalid_request", `The entries contain the ${name} more than once.`);
}

async function validateDocuments(
  context: Context,
  principal: Principal,
  entries: PublicationEntry[],
  signal: AbortSignal,
) {
  const errors = new EntryErrors();
  const views: LibraryView[] = [];
  const candidates = DOCUMENT_KINDS.flatMap((kind) =>
    entries.flatMap((entry): Candidate[] =>
      entry.kind === kind ? [{ kind, id: entry.id, text: entry.content, facts: {} }] : [],
    ),
  );
  // A document that the key may not change must not take part in the validation of the others.
  for (const candidate of candidates)
    await errors.attempt(candidate, async () => authorizeChange(principal, candidate));
  errors.throwIfAny();
  for (const candidate of candidates) {
    await errors.attempt(candidate, async () => {
      const options = { candidates, signal };
      const { library, ...validated } = await validateVersion(context, principal, candidate, candidate.text, options);
      views.push(library);
      Object.assign(candidate, validated);
    });
  }
  const isStale = async () => (await Array.fromAsync(views, (view) => view.isStale())).includes(true);
  return { candidates, errors, library: { isStale } };
}

/** Returns a function that validates one entry against the store, and returns the step that writes it. */
async function createEntryPreparer(context: Context, principal: Principal, candidates: Candidate[]) {
  const ownerIds = await selectOwnerIds(context.store);
  return async ({ kind, id, content }: PublicationEntry): Promise<EntryWrite> => {
    if (kind === "schedule") {
      const { write, warnings } = await validateSchedule(context, principal, id, content, candidates);
      return (tx) => write(tx).then(() => ({ warnings }));
    }
    if (kind === "owner") {
      authorizeUnlimited(principal, "admin");
      ownerIds.add(id);
      if (content.parent) assertParentExists(content.parent, ownerIds);
      return (tx) =>
        withAnomalyWriter(context, { actor: principal }, (writer) => writeOwner(writer, id, content), tx).then(
          () => ({}),
        );
    }
    const candidate = candidates.find((other) => other.kind === kind && other.id === id) as Candidate;
    await validateDependents(context, principal, candidate, candidates);
    const write = await prepareVersionWrite(context, principal, candidate);
    return async (tx) => ({ version: await write(tx) });
  };
}

/** Returns a result for each of `entries`, in their order. An owner must follow its parent. */
export async function publishEntries(
  context: Context,
  principal: Principal,
  entries: PublicationEntry[],
  signal: AbortSignal,
): Promise<(EntryName & EntryResult)[]> {
  rejectDuplicateEntries(entries);
  const validate = () => validateDocuments(context, principal, entries, signal);
  return validateAndChange(context, validate, async ({ candidates, errors }) => {
    const prepareEntry = await createEntryPreparer(context, principal, candidates);
    const writes = new Map<PublicationEntry, EntryWrite | undefined>();
    for (const entry of entries) {
      // A schedule would only repeat the error of its ruleset.
      if (entry.kind === "schedule" && errors.has({ kind: "ruleset", id: entry.content.ruleset })) continue;
      writes.set(entry, await errors.attempt(entry, () => prepareEntry(entry)));
    }
    errors.throwIfAny();
    return (tx) =>
      Array.fromAsync(writes, async ([{ kind, id }, write]) => {
        const result = await errors.attempt({ kind, id }, async () => write?.(tx));
        errors.throwIfAny();
        return { kind, id, ...result };
      });
  });
}
