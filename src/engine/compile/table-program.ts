// Builds the SQL that classifies one table's rows and collects the values that their findings need.
//
// A row's outcomes are packed into integer words, two bits per rule, so a passing row is a few zeros. The text that
// findings need is collected as JSON, only for reported rows.

import { DATA } from "../../model/outline.ts";
import type { FindingLayout } from "./finding-layout.ts";
import { BLOCKED, FAILED, PASSED } from "./outcome-builder.ts";
import { selectPreviousRows } from "./previous-identities.ts";
import { listSecretCells } from "./row-secrets.ts";
import type { CompiledRule } from "./rule-sql.ts";
import { getRelationName } from "./sql/context.ts";
import { LINE, PARENT, POINTER, RAW, READ_ERROR, ROW, RUN } from "./sql/frame.ts";
import { buildRowIdentity, getKeyFields, getTableKey } from "./sql/identity.ts";
import { buildCaseSql, buildCoalesceSql, buildIfSql, buildOrSql, filterTruthy, NULL_TEXT } from "./sql/sql-builder.ts";
import type { View } from "./sql/view.ts";

const RULES_PER_WORD = 15;
const MAX_WORD_COLUMNS = 4;
/** The mask of the high bit of every rule's outcome. */
export const REPORTED = 0x2aaa_aaaa;

/** The index of the first key cell in a row's head. */
export const FIRST_KEY_SLOT = 4;
/** An evidence entry starts with its index and its rules' outcomes. */
const FIRST_FACT_SLOT = 2;

export interface RuleProgram extends CompiledRule {
  layout: FindingLayout;
  /** The index of each fact in the rule's evidence entry. */
  slots: Map<string, number>;
}

export type ReportedRow = [row: number, head: unknown[], evidence: unknown[][], knownBy: string | null];

export interface TableProgram {
  view: View;
  words: RuleProgram[][];
  /** SQL for the value of each word. */
  wordValues: string[];
  /** The rules of each evidence entry: those of a word or, for many rows, a single rule. */
  evidenceEntries: RuleProgram[][];
  /** Selects the rows with any outcome but a pass: words, then `row_index`, `head`, `known_by` and `evidence`. */
  result: Query & { name: string };
  /** The select list of `result`. */
  resultColumns: string[];
  /** Selects the same columns for all rows. */
  buildAllRowsSql(): string;
  /** For a nested table, counts the failed and the passed records of each rule. */
  recordCountsSql: string | undefined;
}

/** Builds a JSON array: line, record, pointer, record identity, key cells, sensitive cells and previous identities. */
export function buildHeadSql(view: View): string {
  const data = view.views.getView(DATA);
  const isNested = view !== data;
  const location = isNested
    ? [view.joinRecordValue(LINE), PARENT, POINTER, view.joinRecordValue(buildRowIdentity(data))]
    : [LINE, "NULL", "NULL", "NULL"];
  const keyCells = getKeyFields(view).map((field) => view.cell(field).raw);
  const secretCells = listSecretCells(view).map(({ sql }) => sql);
  return view.sql.dialect.jsonArray([...location, ...keyCells, ...secretCells, ...selectPreviousRows(view)]);
}

interface Word {
  members: RuleProgram[];
  name: string;
  isReported: string;
  /** SQL for its evidence entries: JSON arrays, each preceded by a comma. */
  json: string;
}

/** The words evaluated either during the scan or after it, and the values stored for a row that they report. */
interface Stage {
  words: Word[];
  /** NULL unless the row is reported. */
  evidence: string;
  identity: string | undefined;
}

const listFacts = ({ layout, compiledCheck }: RuleProgram): string[] =>
  filterTruthy([...layout.facts, compiledCheck.group]);

/** Appends an entry for `members` to `entries`, and returns SQL for its JSON. */
function addEvidenceEntry({ sql }: View, members: RuleProgram[], outcomes: string, entries: RuleProgram[][]): string {
  const facts = [...new Set(members.flatMap(listFacts))];
  const slots = new Map(facts.map((fact, index) => [fact, FIRST_FACT_SLOT + index]));
  for (const program of members) program.slots = slots;
  return `',' || ${sql.dialect.jsonArray([String(entries.push(members) - 1), outcomes, ...facts])}`;
}

function packWord(view: View, members: RuleProgram[], entries: RuleProgram[][]): Word {
  const { dialect } = view.sql;
  const name = view.share(
    `CAST(${dialect.bitOr(members.map(({ outcomeBuilder }, index) => outcomeBuilder.buildOutcomeSql(4 ** index)))} AS INTEGER)`,
  );
  const isReported = `${dialect.bitAnd(name, String(REPORTED))} <> 0`;
  if (!dialect.isForManyRows)
    return { members, name, isReported, json: addEvidenceEntry(view, members, name, entries) };
  // On large inputs, it is faster to evaluate only the facts that are needed: a failure's, or a blocked group's.
  const ruleEntries = members.map((program, index) => {
    const bits = dialect.bitAnd(name, String(BLOCKED * 4 ** index));
    const { group } = program.compiledCheck;
    const outcome = group ? `${bits} >> ${2 * index}` : String(FAILED);
    const isNeeded = `${bits} ${group ? ">=" : "="} ${FAILED * 4 ** index}`;
    return buildIfSql(isNeeded, addEvidenceEntry(view, [program], outcome, entries));
  });
  return { members, name, isReported, json: dialect.joinTexts("", ruleEntries) };
}

function buildStageIdentitySql(view: View, programs: RuleProgram[]): string | undefined {
  // Without a key, a row's identity includes every column, which is too much to store only for group rules.
  if (getTableKey(view).length === 0 && programs.every(({ compiledCheck }) => compiledCheck.group)) return undefined;
  const mayBeUnreadable = programs.some(({ rule }) => rule.check.kind === "shape") && view.table.role === "data";
  return mayBeUnreadable
    ? buildCaseSql([[`${READ_ERROR} IS NOT NULL`, `'raw ' || coalesce(${RAW}, '')`]], buildRowIdentity(view))
    : buildRowIdentity(view);
}

/** Returns SQL for each word's value. DuckDB reserves memory per column and thread, so many words share one list. */
function buildWordValues({ share, sql: { dialect } }: View, { words }: Stage): string[] {
  const names = words.map(({ name }) => name);
  if (!dialect.buildList || names.length <= MAX_WORD_COLUMNS) return names;
  const list = share(buildIfSql(buildOrSql(names.map((name) => `${name} <> 0`)), dialect.buildList(names)));
  return names.map((_, index) => `coalesce(${list}[${index + 1}], 0)`);
}

function buildStage(view: View, programs: RuleProgram[], entries: RuleProgram[][]): Stage {
  const words: Word[] = [];
  for (let from = 0; from < programs.length; from += RULES_PER_WORD) {
    words.push(packWord(view, programs.slice(from, from + RULES_PER_WORD), entries));
  }
  const isReported = view.share(buildOrSql(words.map((word) => word.isReported)));
  const ifReported = (sql: string): string => view.share(buildIfSql(isReported, sql));
  const identity = buildStageIdentitySql(view, programs);
  const evidence = words.map((word) => buildIfSql(word.isReported, word.json));
  return {
    words,
    evidence: ifReported(view.sql.dialect.joinTexts("", evidence)),
    identity: identity && ifReported(identity),
  };
}

/** A record fails if any of its items fails, and passes if none fails and at least one passes. */
function buildItemCountsSql(view: View, programs: RuleProgram[]): string {
  const worst = programs.map(
    ({ outcomeBuilder }, index) =>
      `max(CASE ${outcomeBuilder.buildOutcomeSql()} WHEN ${FAILED} THEN 2 WHEN ${PASSED} THEN 1 END) AS worst${index}`,
  );
  const counts = programs.flatMap((_, index) =>
    [2, 1].map((rank) => `count(${buildIfSql(`worst${index} = ${rank}`, "1")})`),
  );
  return `SELECT ${counts.join(", ")} FROM (${view.frame.select(worst, { groupBy: [PARENT] })}) records`;
}

/** Call it after every expression that it reads is defined. */
export function buildShareableQuery({ frame, table, views }: View, columns: string[], where: string): Query {
  const isShared = views.context.mayShare && table.role === "data" && frame.isolatesRuns;
  return { sql: frame.select(isShared ? [...columns, RUN] : columns, { where }), isShared };
}

export function buildTable(view: View, programs: RuleProgram[]): TableProgram {
  const { frame, views, sql } = view;
  const late = new Set(
    programs.filter((member) =>
      [member.outcomeBuilder.buildOutcomeSql(), ...listFacts(member)].some((fact) => frame.isLate(fact)),
    ),
  );
  const evidenceEntries: RuleProgram[][] = [];
  const stages: Stage[] = [];
  for (const staged of [programs.filter((program) => !late.has(program)), [...late]]) {
    if (staged.length > 0) stages.push(buildStage(view, staged, evidenceEntries));
  }
  const words = stages.flatMap((stage) => stage.words);
  const values = stages.flatMap((stage) => buildWordValues(view, stage));
  const evidence = stages.map((stage) => stage.evidence);
  const columns = [
    ...values.map((value, index) => `${value} AS word${index}`),
    `${ROW} AS row_index`,
    `${view.share(buildIfSql(buildOrSql(evidence.map((text) => `${text} IS NOT NULL`)), buildHeadSql(view)))} AS head`,
    `${buildCoalesceSql(filterTruthy(stages.map(({ identity }) => identity))) ?? NULL_TEXT} AS known_by`,
    `${sql.dialect.joinTexts("", evidence)} AS evidence`,
  ];
  const name = `${getRelationName(views.plan, view.table.name)}_result`;
  const where = buildOrSql(values.map((value) => `${value} <> 0`));
  return {
    view,
    words: words.map(({ members }) => members),
    wordValues: values,
    evidenceEntries,
    result: { name, ...buildShareableQuery(view, columns, where) },
    resultColumns: columns,
    buildAllRowsSql: () => frame.select(columns),
    recordCountsSql: view.table.role === "nested" ? buildItemCountsSql(view, evidenceEntries.flat()) : undefined,
  };
}

/** Parses the `evidence` column into a list of entries, in DuckDB. */
export const EVIDENCE_LIST_SQL = `from_json('[' || substr(evidence, 2) || ']', '[["VARCHAR"]]')`;

export type Scan = (source: string, extraColumns: string[], onlyFor?: string) => string;

export interface Query {
  sql: string;
  /** It keeps runs apart, and its last column is `RUN`. */
  isShared: boolean;
}

/** Calls `visit` for each rule of a word whose outcome is not a pass. */
export function forEachOutcome(
  programs: RuleProgram[],
  word: number,
  visit: (program: RuleProgram, outcome: number) => void,
): void {
  for (let [rest, index] = [word, 0]; rest !== 0; [rest, index] = [rest >> 2, index + 1]) {
    if (rest & 3) visit(programs[index] as RuleProgram, rest & 3);
  }
}
