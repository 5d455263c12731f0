import { AssayError } from "../../lib/errors.ts";
import { selectLiveIds } from "../../store/anomalies/comparison.ts";
import { lockRuleset } from "../../store/anomalies/locks.ts";
import { selectSeriesOfRun } from "../../store/anomalies/series.ts";
import type { Db } from "../../store/db.ts";
import { deleteVersions, selectWorkUsing } from "../../store/documents.ts";
import { deleteMonitorSeries } from "../../store/monitors.ts";
import { canAccessRuleset, type Principal } from "../access.ts";
import { resolveAnomalies } from "../anomalies/apply.ts";
import { withAnomalyWriter } from "../anomalies/transaction.ts";
import type { Context } from "../context.ts";
import { type DocumentName, loadVersionContent, requireVersion } from "../library/read.ts";
import { listDependents } from "../library/validate.ts";
import { viewLibrary } from "../library/view.ts";
import { authorizeChange, changeLibrary } from "./publish.ts";

const MAX_NAMED_USERS = 5;

/** A version's facts tell what it used when it was published. What it includes may have changed since. */
async function listDocumentsUsing(context: Context, name: DocumentName): Promise<DocumentName[]> {
  const users: DocumentName[] = [];
  for (const dependent of await listDependents(context, name)) {
    const { kind, id } = dependent;
    const library = viewLibrary(context);
    const text = (await loadVersionContent(context, dependent)).toString();
    await context.engine.runTask(
      { name: kind === "ruleset" ? "compileRuleset" : "checkTemplate", input: { text, id } },
      library,
    );
    if (Object.hasOwn(library.used[`${name.kind}s`], name.id)) users.push({ kind, id });
  }
  return users;
}

/** `ruleset` is the one through which a key must reach the user in order to be told of it. */
function refuseIfUsed(
  principal: Principal,
  { kind, id }: DocumentName,
  users: { kind: string; id: string; ruleset: string }[],
): void {
  if (users.length === 0) return;
  const usedBy = users
    .filter(({ ruleset }) => canAccessRuleset(principal, ruleset))
    .map(({ kind, id }) => ({ kind, id }));
  const named = usedBy.slice(0, MAX_NAMED_USERS).map((user) => `the ${user.kind} "${user.id}"`);
  const others = usedBy.length > named.length ? ` and ${usedBy.length - named.length} more` : "";
  if (usedBy.length < users.length) named.push("a ruleset out of this key's reach");
  throw new AssayError("conflict", `The ${kind} "${id}" is in use by ${named.join(", ")}${others}.`, { usedBy });
}

/** Resolves a removed ruleset's anomalies, because no run could resolve them any more. */
function closeAnomalies(context: Context, principal: Principal, ruleset: string, db: Db): Promise<void> {
  return withAnomalyWriter(
    context,
    { actor: { id: principal.id, name: principal.name } },
    async (writer) => {
      await lockRuleset(writer.tx, ruleset);
      const series = await selectSeriesOfRun(writer.tx, { ruleset, dataset: "", partition: null }, [], []);
      const ids = series.map(({ row }) => row.id);
      await resolveAnomalies(writer, await selectLiveIds(writer.tx, ids), "rule_removed");
    },
    db,
  );
}

/** Deletes every version, unless an active document, a schedule or an unfinished run needs one. */
export async function removeDocument(context: Context, principal: Principal, name: DocumentName): Promise<void> {
  authorizeChange(principal, name);
  await changeLibrary(context, async () => {
    await requireVersion(context, name);
    const documents = await listDocumentsUsing(context, name);
    return async (tx) => {
      const dependents = documents.map((document) => ({ ...document, ruleset: document.id }));
      refuseIfUsed(principal, name, [...dependents, ...(await selectWorkUsing(tx, name))]);
      await deleteVersions(tx, name);
      if (name.kind !== "ruleset") return;
      await deleteMonitorSeries(tx, name.id);
      await closeAnomalies(context, principal, name.id, tx);
    };
  });
}
