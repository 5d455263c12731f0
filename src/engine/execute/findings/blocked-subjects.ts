// The rows and groups that a rule skipped for a type error, `needs` or a fan-out. Few are needed, so they are hashed late.

import { fetchAllRows, type QueryBackend, toNullableText } from "../../backends/query-backend.ts";
import { BLOCKED } from "../../compile/outcome-builder.ts";
import { getTableKey } from "../../compile/sql/identity.ts";
import type { ReportedRow, RuleProgram, TableProgram } from "../../compile/table-program.ts";
import { EVIDENCE_LIST_SQL } from "../../compile/table-program.ts";
import { GROUP_PREFIX, WHOLE_TABLE } from "./failure.ts";
import { forEachEvidence } from "./row-failures.ts";

function listSubjectTexts(
  { view, compiledCheck }: RuleProgram,
  identity: string | null,
  group: string | null,
): string[] {
  const row = identity ?? "";
  if (compiledCheck.group) return [...(getTableKey(view).length > 0 ? [row] : []), GROUP_PREFIX + group];
  return compiledCheck.buildJointFailureSql ? [row, WHOLE_TABLE] : [row];
}

export class BlockedSubjects {
  readonly #hashSubject: (text: string) => string;
  readonly #fetchedTexts = new Map<string, Set<string>>();
  readonly #textLoaders = new Map<string, () => Promise<[text: string, row: number][]>>();
  readonly #subjectLists = new Map<string, string[][]>();

  constructor(hashSubject: (text: string) => string) {
    this.#hashSubject = hashSubject;
  }

  listRuleIds(): string[] {
    return [...this.#fetchedTexts.keys(), ...this.#textLoaders.keys(), ...this.#subjectLists.keys()];
  }

  async listSubjects(ruleId: string): Promise<string[]> {
    const subjects =
      this.#subjectLists.get(ruleId)?.flat() ??
      this.#fetchedTexts.get(ruleId)?.values().map(this.#hashSubject) ??
      (await this.findRows(ruleId)).map(([subject]) => subject);
    return [...new Set(subjects)];
  }

  /** Returns the subjects of each row that the rule blocked in a result relation. */
  async findRows(ruleId: string): Promise<[subject: string, row: number][]> {
    const texts = (await this.#textLoaders.get(ruleId)?.()) ?? [];
    return texts.map(([text, row]) => [this.#hashSubject(text), row]);
  }

  addSubjects(ruleId: string, subjects: string[]): void {
    this.#subjectLists.getOrInsertComputed(ruleId, () => []).push(subjects);
  }

  addRows(table: TableProgram, rows: ReportedRow[]): void {
    for (const [, , evidence, identity] of rows) {
      forEachEvidence(table, evidence, BLOCKED, (program, read) => {
        const { group } = program.compiledCheck;
        const texts = this.#fetchedTexts.getOrInsertComputed(program.rule.id, () => new Set());
        for (const text of listSubjectTexts(program, identity, group ? read(group) : null)) texts.add(text);
      });
    }
  }

  /** The table's result relation must exist for as long as its subjects are read. */
  async addResult(table: TableProgram, backend: QueryBackend): Promise<void> {
    const { words, result } = table;
    // The low bit of an outcome is set only if both of its bits are.
    const aggregates = words.map((_, index) => `bit_or(word${index} & (word${index} >> 1))`);
    const [blockedBits = []] = await fetchAllRows(backend, `SELECT ${aggregates} FROM ${result.name}`);
    for (const [wordIndex, programs] of words.entries()) {
      for (const [index, program] of programs.entries()) {
        if ((Number(blockedBits[wordIndex]) & (4 ** index)) === 0) continue;
        const where = `word${wordIndex} & ${BLOCKED * 4 ** index} = ${BLOCKED * 4 ** index}`;
        this.#textLoaders.set(program.rule.id, () => loadSubjectTexts(table, program, where, backend));
      }
    }
  }
}

async function loadSubjectTexts(table: TableProgram, program: RuleProgram, where: string, backend: QueryBackend) {
  const { group } = program.compiledCheck;
  const entryIndex = table.evidenceEntries.findIndex((programs) => programs.includes(program));
  const entry = `list_filter(${EVIDENCE_LIST_SQL}, lambda facts: facts[1] = '${entryIndex}')[1]`;
  const groupSql = group ? `${entry}[${(program.slots.get(group) as number) + 1}]` : "NULL";
  const sql = `SELECT known_by, ${groupSql}, row_index FROM ${table.result.name} WHERE ${where} ORDER BY row_index`;
  const texts: [text: string, row: number][] = [];
  for await (const batch of backend.batches(sql)) {
    for (const [identity, groupText, row] of batch)
      for (const text of listSubjectTexts(program, toNullableText(identity), toNullableText(groupText)))
        texts.push([text, Number(row)]);
  }
  return texts;
}
