// There are no foreign keys here: checking one would cost a query for each row of a bulk load.
import { sql } from "drizzle-orm";
import {
  bigint,
  boolean,
  date,
  doublePrecision,
  index,
  integer,
  json,
  pgTable,
  primaryKey,
  text,
  uuid,
} from "drizzle-orm/pg-core";
import type { EventType, State, Status } from "../../model/anomaly.ts";
import type { RuleOutline, Severity } from "../../model/outline.ts";
import { bytes, instant } from "./columns.ts";

/** Represents null in `owner` columns, which are parts of primary keys. */
export const NO_OWNER = "";

const serial = () => bigint({ mode: "number" }).generatedAlwaysAsIdentity();
const counter = () => bigint({ mode: "number" }).notNull();

/** A series is one rule in one ruleset, dataset and partition, as the last run described it. */
export const anomalySeries = pgTable(
  "anomaly_series",
  {
    id: text().primaryKey(),
    ruleset: text().notNull(),
    dataset: text().notNull(),
    partition: text(),
    rule: text().notNull(),
    /** `operation` marks an anomaly that is raised outside any run. */
    about: text().$type<RuleOutline["about"] | "operation">().notNull(),
    description: text().notNull(),
    columns: json().$type<string[]>().notNull(),
    cost: doublePrecision(),
    review: text(),
    ruleOwner: text(),
    rulesetOwner: text(),
    /** At least one run has had the coverage to resolve its anomalies. */
    resolvable: boolean().notNull(),
    /** Its partition is no longer active. */
    past: boolean().notNull(),
    /** When the last run that could resolve all its anomalies read its data. */
    fullReadAt: instant(),
    /** A hash of the rule, and of the lookups and parameters that it reads. */
    definitionHash: text(),
    /** When the first run under that hash read its data. Null if the hash has never changed. */
    definitionChangedAt: instant(),
  },
  (table) => [index().on(table.ruleset)],
);

/** The low bits of an anomaly's `seq` are its offset in its opening, and the others are the opening's id. */
export const OPENING_BITS = 8;

/** The index of key terms has few distinct keys, so that the B-tree deduplicates them. A search rechecks each row. */
export const TERM_BUCKET_MASK = 2 ** 15 - 1;

const hash64 = () => bigint({ mode: "bigint" });

/** These build the indexed expressions, which a query must repeat exactly. The arguments are column references. */
export const indexExpressions = {
  series: (id: string) => `encode(substring(uuid_send(${id}), 1, 8), 'hex')`,
  opening: (seq: string) => `(${seq} >> ${OPENING_BITS})`,
  firstTerm: (terms: string) => `split_part(${terms}, chr(31), 1)`,
  termBucket: (term: string) => `(hashtext(${term}) & ${TERM_BUCKET_MASK})`,
  otherTerms: (terms: string) => `((string_to_array(${terms}, chr(31)))[2:])`,
  hasOtherTerms: (terms: string) => `strpos(${terms}, chr(31)) > 0`,
};

/** A null takes no space, so the columns of a new anomaly are null where they can be. Wide types come first, to avoid padding. */
export const anomalies = pgTable(
  "anomalies",
  {
    /** The first half is the id of its series, and the second its subject. */
    id: uuid().primaryKey(),
    /** Orders anomalies with the same `firstSeenAt` by their rows. */
    seq: bigint({ mode: "number" }).notNull(),
    firstSeenAt: instant().notNull(),
    fingerprint: hash64().notNull(),
    /** Null if `finding` is formatted text. */
    templateId: hash64(),
    sighting: hash64(),
    /** While the anomaly has a sighting, the sighting holds the latest `lastSeenAt` and `readAt`. */
    lastSeenAt: instant(),
    readAt: instant(),
    reopenedAt: instant(),
    resolvedAt: instant(),
    snoozedUntil: instant(),
    /** The run that `finding` is from. Null means its opening's. */
    runId: uuid(),
    /** The row of `anomaly_commits` for the transaction that wrote this revision. Revision 1 has its opening's. */
    commitId: uuid(),
    /** The number of its events, without comments and with `opened`. */
    revision: integer().notNull().default(1),
    assigned: boolean().notNull().default(false),
    status: text().$type<Status>().notNull(),
    severity: text().$type<Severity>().notNull(),
    owner: text().notNull(),
    awaitedOwner: text(),
    /** See `encodeFinding`. It is text because PostgreSQL's JSON functions refuse a cell that holds a NUL. */
    finding: text().notNull(),
    marks: bytes(),
    /** The loose terms of its key cells, joined by `TERM_SEPARATOR`. */
    keyTerms: text(),
    /** The cells of a finding's only key, where they differ from `keyTerms`. */
    keyTexts: text(),
    /** The exact `column=value` pairs of any other finding. */
    keyPairs: text().array(),
    rowSubjects: text().array(),
    undo: json().$type<State["undo"]>(),
    retainedDecision: json().$type<State["retainedDecision"]>(),
    /** Of the last run that found it, unless its sighting has one: see `formatProvenance`. */
    provenance: text(),
  },
  (table) => [
    // The key of `anomaly_counts`, then the order of lists. It ends with the opening, not with `seq`, so that the
    // B-tree deduplicates its keys.
    index("anomalies_by_cell").on(
      sql.raw(indexExpressions.series("id")),
      table.status,
      table.owner,
      table.severity,
      table.firstSeenAt,
      sql.raw(indexExpressions.opening("seq")),
    ),
    index("anomalies_by_first_term")
      .on(sql.raw(indexExpressions.termBucket(indexExpressions.firstTerm("key_terms"))))
      .where(sql`key_terms is not null`),
    index("anomalies_by_other_terms")
      .using("gin", sql.raw(indexExpressions.otherTerms("key_terms")))
      .where(sql.raw(indexExpressions.hasOtherTerms("key_terms"))),
    index().using("gin", table.rowSubjects).where(sql`row_subjects is not null`),
    index("anomalies_without_sighting")
      .on(sql.raw(indexExpressions.series("id")))
      .where(sql`sighting is null and status <> 'resolved'`),
    index().on(table.snoozedUntil).where(sql`snoozed_until is not null`),
    index().on(table.awaitedOwner).where(sql`awaited_owner is not null`),
    index().on(table.resolvedAt).where(sql`resolved_at is not null`),
  ],
);

/** An opening records the `opened` event of up to 256 anomalies of one run. */
export const anomalyOpenings = pgTable("anomaly_openings", {
  id: bigint({ mode: "number" }).generatedByDefaultAsIdentity().primaryKey(),
  runId: uuid(),
  commitId: uuid(),
  at: instant().notNull(),
  series: text().array().notNull(),
  /** It is 0 for anomalies that were carried over from other ids, which have another opening. */
  count: integer().notNull(),
});

/** The openings whose anomalies are stored but not yet visible: see `staging.ts`. */
export const stagedOpenings = pgTable("staged_openings", { id: bigint({ mode: "number" }).primaryKey() });

export const findingTemplates = pgTable("finding_templates", {
  id: hash64().primaryKey(),
  keyLabels: text().array().notNull(),
  /** The JSON of a `FindingTemplate`. */
  content: text().notNull(),
});

/** A sighting records when some anomalies of a series were last found together. Its id is the low half of its first run's. */
export const anomalySightings = pgTable(
  "anomaly_sightings",
  {
    series: text().notNull(),
    id: hash64().notNull(),
    size: integer().notNull(),
    seenAt: instant().notNull(),
    readAt: instant().notNull(),
    /** Of the run that saw them last. Null in a store of format 1, until its dataset is next run. */
    provenance: text(),
    /** The `digest` of its series, until any of its anomalies is written or leaves it. */
    digest: text(),
  },
  (table) => [primaryKey({ columns: [table.series, table.id] })],
);

/** Summarises a series' live anomalies, as the last full run that found all of them left them. */
export const seriesDigests = pgTable("series_digests", {
  series: text().primaryKey(),
  /** A hash of the other columns. */
  digest: text().notNull(),
  /** A hash of the owners that routing could choose. */
  routing: text().notNull(),
  count: integer().notNull(),
  /** See `RuleFindings.computeChecksums`. */
  checksums: bytes().notNull(),
});

/** Holds every event except `opened`, which its opening records. */
export const anomalyEvents = pgTable(
  "anomaly_events",
  {
    id: serial().primaryKey(),
    anomalyId: uuid().notNull(),
    type: text().$type<EventType>().notNull(),
    at: instant().notNull(),
    actorId: text().notNull(),
    actor: text().notNull(),
    runId: uuid(),
    reason: text(),
    noteId: uuid(),
    status: text().$type<Status>().notNull(),
    snoozedUntil: instant(),
    owner: text(),
    statusBefore: text().$type<Status>().notNull(),
    snoozedUntilBefore: instant(),
    ownerBefore: text(),
  },
  (table) => [index().on(table.anomalyId, table.id)],
);

/** The text of a note is stored once, however many events of a bulk action refer to it. */
export const anomalyNotes = pgTable("anomaly_notes", { id: uuid().primaryKey(), text: text().notNull() });

/** When a transaction's changes became visible, which for a large run is long after the time of its events. */
export const anomalyCommits = pgTable("anomaly_commits", { id: uuid().primaryKey(), committedAt: instant().notNull() });

/** Counts the anomalies in each cell. Metrics read it, and list queries use it to find the non-empty cells. */
export const anomalyCounts = pgTable(
  "anomaly_counts",
  {
    series: text().notNull(),
    status: text().$type<Status>().notNull(),
    owner: text().notNull(),
    severity: text().$type<Severity>().notNull(),
    count: counter(),
    /** The sum of their `first_seen_at`, in whole seconds since 1970. */
    firstSeenSeconds: counter(),
  },
  (table) => [
    primaryKey({ columns: [table.series, table.status, table.owner, table.severity] }),
    index().on(table.owner),
  ],
);

/** Holds the activity of each day, in UTC. */
export const anomalyDays = pgTable(
  "anomaly_days",
  {
    series: text().notNull(),
    day: date().notNull(),
    owner: text().notNull(),
    severity: text().$type<Severity>().notNull(),
    opened: counter(),
    reopened: counter(),
    resolved: counter(),
    /** Counts the resolutions with the reason `fixed`, and sums the time that those anomalies had been open. */
    fixed: counter(),
    fixSeconds: counter(),
    /** The change in the number that are outstanding. */
    growth: counter(),
  },
  (table) => [
    primaryKey({ columns: [table.series, table.day, table.owner, table.severity] }),
    index().on(table.owner, table.day),
  ],
);

export const ruleSnoozes = pgTable(
  "rule_snoozes",
  {
    ruleset: text().notNull(),
    rule: text().notNull(),
    until: instant().notNull(),
    note: text(),
    actorId: text().notNull(),
    actor: text().notNull(),
    createdAt: instant().notNull(),
  },
  (table) => [primaryKey({ columns: [table.ruleset, table.rule] })],
);
