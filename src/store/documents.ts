import { and, asc, desc, eq, getTableColumns, gt, inArray, isNotNull, lt, or, sql } from "drizzle-orm";
import type { Db } from "./db.ts";
import { type Activation, type DocumentKind, documents, documentVersions } from "./schema/documents.ts";
import { jobs, schedules } from "./schema/jobs.ts";
import { runs } from "./schema/runs.ts";
import { settings } from "./schema/settings.ts";
import { findSetting } from "./settings.ts";

export interface DocumentName {
  kind: DocumentKind;
  id: string;
}

type VersionRow = typeof documentVersions.$inferSelect;
/** A version without its content, with its document's active and latest version numbers. */
export type Version = Omit<VersionRow, "content"> & { activeVersion: number | null; latestVersion: number };

const REVISION = "library revision";
const { content: _content, ...versionColumns } = getTableColumns(documentVersions);
const currentVersion = sql`coalesce(${documents.activeVersion}, ${documents.latestVersion})`;
const isDocument = ({ kind, id }: DocumentName) => and(eq(documents.kind, kind), eq(documents.id, id));
const buildVersionCondition = ({ kind, id }: DocumentName, version?: number) =>
  and(
    eq(documentVersions.kind, kind),
    eq(documentVersions.id, id),
    version === undefined ? undefined : eq(documentVersions.version, version),
  );

function selectVersions(db: Db) {
  return db
    .select({ ...versionColumns, activeVersion: documents.activeVersion, latestVersion: documents.latestVersion })
    .from(documents)
    .innerJoin(documentVersions, and(eq(documentVersions.kind, documents.kind), eq(documentVersions.id, documents.id)));
}

/** Without `version`, it returns the active version, or else the latest draft. */
export async function findVersion(db: Db, name: DocumentName, version?: number): Promise<Version | undefined> {
  const [found] = await selectVersions(db).where(
    and(isDocument(name), eq(documentVersions.version, version ?? currentVersion)),
  );
  return found;
}

export async function readContent(db: Db, name: DocumentName & { version: number }) {
  const [row] = await db
    .select({ content: documentVersions.content })
    .from(documentVersions)
    .where(buildVersionCondition(name, name.version));
  return row?.content;
}

export function selectDocuments(
  db: Db,
  filter: { kind: DocumentKind; ids: string[] | null; afterId: string | undefined },
  limit: number,
): Promise<Version[]> {
  const conditions = and(
    eq(documents.kind, filter.kind),
    eq(documentVersions.version, currentVersion),
    filter.ids ? inArray(documents.id, filter.ids) : undefined,
    filter.afterId === undefined ? undefined : gt(documents.id, filter.afterId),
  );
  return selectVersions(db).where(conditions).orderBy(asc(documents.id)).limit(limit);
}

export function selectHistory(
  db: Db,
  name: DocumentName,
  below: number | undefined,
  limit: number,
): Promise<Version[]> {
  const older = below === undefined ? undefined : lt(documentVersions.version, below);
  return selectVersions(db)
    .where(and(isDocument(name), older))
    .orderBy(desc(documentVersions.version))
    .limit(limit);
}

export function selectActiveVersions(db: Db): Promise<Version[]> {
  return selectVersions(db).where(eq(documentVersions.version, documents.activeVersion));
}

export async function selectActiveIds(db: Db, kind: DocumentKind): Promise<string[]> {
  const rows = await db
    .select({ id: documents.id })
    .from(documents)
    .where(and(eq(documents.kind, kind), isNotNull(documents.activeVersion)));
  return rows.map(({ id }) => id);
}

/** The revision increases with every change to the library. */
export async function selectLibraryRevision(db: Db): Promise<number> {
  return Number((await findSetting(db, REVISION)) ?? 0);
}

/** Locks the revision's row, which serialises changes to the library. */
export async function advanceRevision(tx: Db): Promise<number> {
  const [row] = await tx
    .insert(settings)
    .values({ name: REVISION, value: "1" })
    .onConflictDoUpdate({ target: settings.name, set: { value: sql`(${settings.value}::bigint + 1)::text` } })
    .returning();
  return Number(row?.value);
}

/** Call it after `advanceRevision`. Content equal to the latest version's returns that version's number. */
export async function addVersion(tx: Db, fields: Omit<VersionRow, "version" | "activations">): Promise<number> {
  const { kind, id, createdAt: updatedAt } = fields;
  const [latest] = await selectHistory(tx, fields, undefined, 1);
  if (latest?.sha256 === fields.sha256) return latest.version;
  const [{ version }] = (await tx
    .insert(documents)
    .values({ kind, id, latestVersion: 1, updatedAt })
    .onConflictDoUpdate({
      target: [documents.kind, documents.id],
      set: { latestVersion: sql`${documents.latestVersion} + 1`, updatedAt },
    })
    .returning({ version: documents.latestVersion })) as [{ version: number }];
  await tx.insert(documentVersions).values({ ...fields, version });
  return version;
}

export async function setActiveVersion(tx: Db, name: DocumentName, version: number, activation: Activation) {
  const found = await findVersion(tx, name, version);
  if (!found || found.activeVersion === version) return;
  await tx
    .update(documents)
    .set({ activeVersion: version, updatedAt: new Date(activation.at) })
    .where(isDocument(name));
  await tx
    .update(documentVersions)
    .set({ activations: [...found.activations, activation] })
    .where(buildVersionCondition(name, version));
}

export async function deleteVersions(tx: Db, name: DocumentName): Promise<void> {
  await tx.delete(documentVersions).where(buildVersionCondition(name));
  await tx.update(documents).set({ activeVersion: null }).where(isDocument(name));
}

/** The schedules and unfinished jobs that will read the document. */
export async function selectWorkUsing(db: Db, { kind, id }: DocumentName) {
  const isRuleset = kind === "ruleset";
  const uses = or(
    sql`${runs.uses} -> ${`${kind}s`}::text -> ${id}::text is not null`,
    isRuleset ? eq(runs.ruleset, id) : undefined,
  );
  const unfinishedRuns = await db
    .select({ id: runs.id, ruleset: runs.ruleset })
    .from(jobs)
    .innerJoin(runs, eq(runs.id, jobs.runId))
    .where(and(inArray(runs.status, ["queued", "running"]), uses));
  const scheduled = isRuleset
    ? await db.select({ id: schedules.id, ruleset: schedules.ruleset }).from(schedules).where(eq(schedules.ruleset, id))
    : [];
  return [
    ...scheduled.map((row) => ({ kind: "schedule", ...row })),
    ...unfinishedRuns.map((row) => ({ kind: "run", ...row })),
  ];
}
