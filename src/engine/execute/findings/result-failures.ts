// Converts a result relation into failures inside DuckDB. It is the set-based form of `row-failures.ts`.

import { MASK } from "../../../model/finding.ts";
import { MAX_CELL_CHARACTERS } from "../../../model/finding-template.ts";
import { duckdbDialect } from "../../backends/duckdb/dialect.ts";
import type { QueryBackend, RowRange } from "../../backends/query-backend.ts";
import { fetchAllRows } from "../../backends/query-backend.ts";
import { toExplanationColumns } from "../../compile/explanation.ts";
import { buildFieldLayout, type CellLayout } from "../../compile/finding-layout.ts";
import { FAILED } from "../../compile/outcome-builder.ts";
import { listSecretCells, type SecretCell } from "../../compile/row-secrets.ts";
import { RUN } from "../../compile/sql/frame.ts";
import { getKeyFields, getTableKey } from "../../compile/sql/identity.ts";
import { buildCaseSql, buildIfSql, NULL_TEXT } from "../../compile/sql/sql-builder.ts";
import { EVIDENCE_LIST_SQL, FIRST_KEY_SLOT, type RuleProgram, type TableProgram } from "../../compile/table-program.ts";
import { FAILURE_COLUMNS, GROUP_PREFIX, isLongCell } from "./failure.ts";
import { buildTrimSql } from "./finding-sql.ts";
import type { FindingTable } from "./finding-table.ts";

const EXPLANATION_COLUMNS = {
  explanationKey: "VARCHAR",
  explanation: FAILURE_COLUMNS.explanation,
  suggested: FAILURE_COLUMNS.suggested,
};

const { text } = duckdbDialect;

/** The rules that have failures, by the index of their evidence entry. */
type FailedRules = Map<number, RuleProgram>;

const buildTextListSql = (texts: string[]): string => `CAST([${texts.join(", ")}] AS VARCHAR[])`;
const buildFactSql = ({ slots }: RuleProgram, fact: string): string => `facts[${(slots.get(fact) as number) + 1}]`;
const buildHeadValueSql = (slot: number): string => `head[${slot + 1}]`;

const buildNormalizeSql = ({ form }: CellLayout, value: string): string =>
  form === "verbatim" ? value : `nullif(${form === "padded" ? buildTrimSql(value) : value}, '')`;

function buildCellSql(layout: CellLayout, value: string): string {
  const normalized = buildNormalizeSql(layout, value);
  return layout.isMasked ? buildIfSql(`${normalized} IS NOT NULL`, `'${MASK}'`) : normalized;
}

function buildSecretSql({ missing }: SecretCell, value: string): string {
  const secret = buildTrimSql(value);
  return buildIfSql(`${secret} NOT IN (${["", ...missing].map(text)})`, secret);
}

/** Selects a constant for each rule. */
function buildLookupSql(rules: FailedRules, getConstant: (program: RuleProgram) => unknown): string {
  const constants = Array.from({ length: Math.max(...rules.keys()) + 1 }, (_, entry) => {
    const program = rules.get(entry);
    return program ? getConstant(program) : "NULL";
  });
  return `[${constants.join(", ")}][entry + 1]`;
}

/** Selects an expression for each rule. Most rules share theirs, so there are few branches. */
function buildSwitchSql(rules: FailedRules, buildSql: (program: RuleProgram) => string): string {
  const branchBySql = new Map<string, number>();
  const branch = buildLookupSql(rules, (program) => branchBySql.getOrInsert(buildSql(program), branchBySql.size));
  const branches = Array.from(branchBySql, ([sql, index]): [string, string] => [`${branch} = ${index}`, sql]);
  const [, last] = branches.pop() as [string, string];
  return buildCaseSql(branches, last);
}

/** Selects one row for each failure. `explanationKey` is the JSON of its entry and of its explainer's facts. */
function buildEntriesSql({ result }: TableProgram, rules: FailedRules): string {
  const explanationKey = buildSwitchSql(rules, (program) => {
    const facts = program.layout.explainer.facts.map((fact) => buildFactSql(program, fact));
    return facts.length > 0 ? duckdbDialect.jsonArray(["entry", ...facts]) : NULL_TEXT;
  });
  const group = buildSwitchSql(rules, (program) => {
    const { group: fact } = program.compiledCheck;
    return fact ? `concat('${GROUP_PREFIX}', coalesce(${buildFactSql(program, fact)}, 'null'))` : NULL_TEXT;
  });
  // A query's rows are reported separately, so this reports only the rows whose `when` had an error.
  const isReported = buildSwitchSql(rules, (program) => {
    const { errorCode } = program.layout;
    return program.rule.check.kind === "sql" && errorCode ? `${buildFactSql(program, errorCode)} IS NOT NULL` : "true";
  });
  const unnested = `SELECT row_index, head, known_by, unnest(${EVIDENCE_LIST_SQL}) AS facts
    FROM ${result.name} WHERE evidence <> ''`;
  return `SELECT row_index, head, known_by, entry, facts, ${group} AS groupText, ${explanationKey} AS explanationKey
    FROM (SELECT *, CAST(facts[1] AS INTEGER) AS entry FROM (${unnested}))
    WHERE facts[2] = '${FAILED}' AND ${buildLookupSql(rules, () => true)} AND ${isReported}`;
}

/** Adds the columns of the row's `RowRange`. */
function buildRangeJoinSql(rows: string, rowRanges: RowRange[]): string {
  const ranges = rowRanges
    .filter(({ rowCount }) => rowCount > 0)
    .map(({ firstRow, firstLine, file }) => [firstRow, firstLine, file ? text(file.toWellFormed()) : NULL_TEXT]);
  const [firstRow, firstLine, file] = ranges[0] ?? [1, 2, NULL_TEXT];
  if (ranges.length <= 1)
    return `SELECT *, ${firstRow} AS firstRow, ${firstLine} AS firstLine, ${file} AS fileName FROM (${rows})`;
  const values = `(VALUES ${ranges.map((range) => `(${range})`)}) ranges (firstRow, firstLine, fileName)`;
  return `SELECT * FROM (${rows}) ASOF JOIN ${values} ON rowNumber >= firstRow`;
}

/** `entries` has the columns of `buildEntriesSql`, and the explanation. */
function buildFailuresSql(
  { view, evidenceEntries }: TableProgram,
  rules: FailedRules,
  entries: string,
  { rowRanges, findings }: ResultContext,
): string {
  const keyLayouts = getKeyFields(view).map((field) => buildFieldLayout(view, field));
  const keyValues = keyLayouts.map((layout, index) => [layout, buildHeadValueSql(FIRST_KEY_SLOT + index)] as const);
  const rowSecrets = listSecretCells(view).map((cell, index) =>
    buildSecretSql(cell, buildHeadValueSql(FIRST_KEY_SLOT + keyLayouts.length + index)),
  );
  const getSource = ({ layout, compiledCheck }: RuleProgram) =>
    findings.registerSource(layout.source, { isGroup: Boolean(compiledCheck.group) });
  const keyText = keyValues.map((key) => `chr(0), coalesce(${buildNormalizeSql(...key)}, 'null')`);
  const columns: Record<Exclude<keyof typeof FAILURE_COLUMNS, "previous">, string> = {
    sourceIndex: buildLookupSql(rules, (program) => getSource(program).sourceIndex),
    sourceHash: buildLookupSql(rules, (program) => text(getSource(program).sourceHash)),
    sortKey: `row_index * ${evidenceEntries.length} + entry`,
    isGroup: "groupText IS NOT NULL",
    rowNumber: "rowNumber",
    lineNumber: `coalesce(CAST(${buildHeadValueSql(0)} AS BIGINT), firstLine + rowNumber - firstRow)`,
    fileName: "fileName",
    pointer: buildHeadValueSql(2),
    subjectText: "coalesce(groupText, known_by, '')",
    storedSubject: NULL_TEXT,
    rowSubjectText: `coalesce(${buildHeadValueSql(3)}, ${getTableKey(view).length > 0 ? buildIfSql("groupText IS NOT NULL", "coalesce(known_by, '')") : NULL_TEXT})`,
    checkedText: buildSwitchSql(rules, (program) => {
      const values = program.layout.checkedCells.map((cell) =>
        buildNormalizeSql(cell, buildFactSql(program, cell.sql)),
      );
      // An unreadable record's key is displayed, but is too uncertain to be part of its mark.
      const isUnreadable = program.rule.check.kind === "shape" && view.table.role === "data";
      const checkedKey = isUnreadable ? keyText.map(() => "chr(0), 'null'") : keyText;
      return `concat(${["''", ...checkedKey, ...values.map((value) => `chr(0), ${value}`)]})`;
    }),
    keyCells: buildTextListSql(keyValues.map((key) => buildCellSql(...key))),
    cells: buildSwitchSql(rules, (program) =>
      buildTextListSql(program.layout.cells.map((cell) => buildCellSql(cell, buildFactSql(program, cell.sql)))),
    ),
    secrets: buildSwitchSql(rules, (program) => {
      const joined = program.layout.joinedSecrets.map((cell) => buildSecretSql(cell, buildFactSql(program, cell.sql)));
      return buildTextListSql([...rowSecrets, ...joined]);
    }),
    ownerName: buildSwitchSql(rules, (program) => {
      const { owner } = program.layout;
      return owner ? `nullif(${buildTrimSql(buildFactSql(program, owner))}, '')` : NULL_TEXT;
    }),
    explanation: "explanation",
    suggested: "suggested",
  };
  const parsed = `SELECT * REPLACE (from_json(head, '["VARCHAR"]') AS head) FROM (${entries})`;
  const numbered = `SELECT *, coalesce(CAST(${buildHeadValueSql(1)} AS BIGINT), row_index) AS rowNumber FROM (${parsed})`;
  const selectList = Object.entries(columns).map(([name, sql]) => `${sql} AS ${name}`);
  return `SELECT 1 AS ${RUN}, ${selectList.join(", ")} FROM (${buildRangeJoinSql(numbered, rowRanges)})`;
}

/** Runs the explainers once for each distinct input, and stages the results that are not empty. */
async function stageExplanations(backend: QueryBackend, entriesName: string, rules: FailedRules) {
  const stagedRows = backend.stageRows(EXPLANATION_COLUMNS);
  let hasLongCells = false;
  const sql = `SELECT DISTINCT explanationKey FROM ${entriesName} WHERE explanationKey IS NOT NULL`;
  for await (const batch of backend.batches(sql)) {
    for (const [explanationKey] of batch) {
      const [entry, ...values] = JSON.parse(explanationKey as string) as [number, ...(string | null)[]];
      const { facts, explain } = (rules.get(entry) as RuleProgram).layout.explainer;
      const columns = toExplanationColumns(explain((fact) => values[facts.indexOf(fact)] ?? null));
      hasLongCells ||= Boolean(columns.suggested?.some(isLongCell));
      if (columns.explanation) stagedRows.add({ explanationKey, ...columns });
    }
  }
  return { stagedRows, hasLongCells };
}

interface ResultContext {
  backend: QueryBackend;
  findings: FindingTable;
  rowRanges: RowRange[];
}

/** `table` must be compiled for many rows, and its plan must have no `previousIdentities`. */
export async function addResultFailures(
  table: TableProgram,
  failedRuleIds: Set<string>,
  context: ResultContext,
): Promise<void> {
  const { backend, findings } = context;
  const hasRowFailures = ({ rule, layout }: RuleProgram): boolean =>
    failedRuleIds.has(rule.id) && (rule.check.kind !== "sql" || layout.errorCode !== undefined);
  const rules: FailedRules = new Map(
    [...table.evidenceEntries.flat().entries()].filter(([, rule]) => hasRowFailures(rule)),
  );
  if (rules.size === 0) return;
  const entriesName = `${table.result.name}_entries`;
  await backend.materialize(entriesName, buildEntriesSql(table, rules));
  // Few failures share a finding, so finding those that might is far cheaper than a window over all.
  const findingHash = "hash(entry, coalesce(groupText, known_by, ''))";
  const repeatedName = `${table.result.name}_repeated`;
  await backend.materialize(
    repeatedName,
    `SELECT ${findingHash} AS findingHash FROM ${entriesName} GROUP BY ALL HAVING count(*) > 1`,
  );
  const { stagedRows, hasLongCells } = await stageExplanations(backend, entriesName, rules);
  const lengthSql = `SELECT max(greatest(strlen(head), strlen(evidence))) FROM ${table.result.name}`;
  const mayTruncate = hasLongCells || Number((await fetchAllRows(backend, lengthSql))[0]?.[0]) > MAX_CELL_CHARACTERS;
  await findings.addRelations(stagedRows, mayTruncate, (explanations) => {
    const buildRelation = (join: "SEMI" | "ANTI"): string => {
      const entries = `SELECT * FROM ${entriesName} ${join} JOIN ${repeatedName} ON ${findingHash} = findingHash`;
      const explained = `SELECT * FROM (${entries}) LEFT JOIN (${explanations}) USING (explanationKey)`;
      return buildFailuresSql(table, rules, explained, context);
    };
    return { single: buildRelation("ANTI"), grouped: buildRelation("SEMI") };
  });
  for (const name of [entriesName, repeatedName]) await fetchAllRows(backend, `DROP TABLE ${name}`);
}
