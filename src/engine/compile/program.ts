// Stage 2 of a run: compiles its rules to SQL. It does no I/O.

import { LRUCache } from "lru-cache";
import { DATA } from "../../model/outline.ts";
import type { Query as SqlQuery } from "../../rules/expressions/expression.ts";
import type { Plan, Rule } from "../../rules/plan.ts";
import type { CompiledAggregate } from "./checks/aggregate.ts";
import type { CompiledQuery } from "./checks/sql.ts";
import { buildFindingLayout, type FindingLayout } from "./finding-layout.ts";
import { buildOrderInspections, type OrderInspection } from "./order-inspections.ts";
import { describeOutputs } from "./query-outputs.ts";
import { buildRuleSql, type CompiledRule } from "./rule-sql.ts";
import type { CompileContext } from "./sql/context.ts";
import type { Dialect } from "./sql/dialect.ts";
import { buildRowIdentity, getTableKey } from "./sql/identity.ts";
import { NULL_TEXT } from "./sql/sql-builder.ts";
import { type View, Views } from "./sql/view.ts";
import {
  buildHeadSql,
  buildShareableQuery,
  buildTable,
  type Query,
  type RuleProgram,
  type Scan,
  type TableProgram,
} from "./table-program.ts";

/** Plain data, from which the same program is always built. */
export interface ProgramSource {
  readonly plan: Plan;
  readonly context: CompileContext;
  /** The rules in dependency order. Only those in `reported` produce findings. */
  readonly evaluated: Rule[];
  readonly reported: ReadonlySet<string>;
}

export interface QueryReport extends ReturnType<typeof describeOutputs> {
  view: View;
  layout: FindingLayout;
  /** Selects `known_by`, `shown`, `error_code`, the row, `head`, the facts and the key. */
  sql: string;
}

export interface Program {
  views: Views;
  compiledRules: CompiledRule[];
  tables: TableProgram[];
  aggregates: (RuleProgram & {
    compiledCheck: CompiledAggregate;
    whole?: { sql: string; layout: FindingLayout };
  })[];
  /** `report` is null for a rule that is evaluated only because another rule needs it. */
  queries: { returned: CompiledQuery["returned"]; rule: Rule; report: QueryReport | null }[];
  /** The identity of each readable row that has its whole key, if the key is unique. */
  rowIdentities: Query | null;
  orderInspections: OrderInspection[];
  /** Builds the single scan. `extraColumns` are source columns to retain, and `onlyFor` limits it to one query. */
  scan: Scan;
}

const isQuery = (compiledCheck: CompiledRule["compiledCheck"]): compiledCheck is CompiledQuery =>
  "returned" in compiledCheck;

function buildQueryReport(program: RuleProgram, query: SqlQuery, { pair }: CompiledQuery["returned"]): QueryReport {
  const { view } = program;
  const outputs = describeOutputs(view.views.plan, query);
  const layout = buildFindingLayout(program, { outputLabels: outputs.names });
  const paired = pair([`${buildHeadSql(view)} AS head`, `${view.sql.dialect.jsonArray(layout.facts)} AS facts`]);
  const columns = "known_by, shown, error_code, data_row, head, facts, data_key";
  return {
    ...outputs,
    view,
    layout,
    sql: `SELECT ${columns} FROM (${paired}) paired ORDER BY data_row, known_by, shown`,
  };
}

function buildProgram(programSource: ProgramSource, dialect: Dialect): Program {
  const { plan, context, evaluated, reported } = programSource;
  const views = new Views(plan, dialect, context);
  const data = views.getView(DATA);
  const compiledRules = buildRuleSql(views, evaluated);
  const programs = compiledRules
    .filter(({ rule }) => reported.has(rule.id))
    .map(
      (compiledRule): RuleProgram => ({
        ...compiledRule,
        layout: buildFindingLayout(compiledRule),
        slots: new Map(),
      }),
    );
  const tables = [...new Set([data, ...programs.map(({ view }) => view)])].map((view) =>
    buildTable(
      view,
      programs.filter((program) => program.view === view),
    ),
  );

  const aggregates = programs.flatMap((program): Program["aggregates"] => {
    if (program.rule.check.kind !== "aggregate") return [];
    const compiledCheck = program.compiledCheck as CompiledAggregate;
    const { whole } = compiledCheck;
    if (!whole) return [{ ...program, compiledCheck }];
    const layout = buildFindingLayout(program, { hasRows: false });
    return [
      {
        ...program,
        compiledCheck,
        whole: { sql: whole.select([whole.test.sql, whole.test.errorCode ?? NULL_TEXT, ...layout.facts]), layout },
      },
    ];
  });
  const queries = compiledRules.flatMap(({ rule, compiledCheck }) => {
    if (!isQuery(compiledCheck) || rule.check.kind !== "sql") return [];
    const { returned } = compiledCheck;
    const program = programs.find((candidate) => candidate.rule === rule);
    return [{ rule, returned, report: program ? buildQueryReport(program, rule.check.query, returned) : null }];
  });
  const key = plan.outline.keyIsUnique ? getTableKey(data) : [];
  // A row without a whole key cannot be the row of an anomaly.
  const hasKey = key.map((field) => `${data.buildReparseSql(field)} IS NOT NULL`).join(" AND ");
  const rowIdentities = key.length > 0 ? buildShareableQuery(data, [buildRowIdentity(data)], hasKey) : null;
  return {
    views,
    compiledRules,
    tables,
    aggregates,
    queries,
    rowIdentities,
    orderInspections: buildOrderInspections(views),
    scan: (source, extraColumns, onlyFor) => data.frame.scan(source, extraColumns, onlyFor),
  };
}

const PROGRAMS_PER_PLAN = 8;
const programCaches = new WeakMap<Plan, LRUCache<string, Program>>();

/** Compiling takes longer than a small run, so equal sources share a cached program. */
export function compileProgram(programSource: ProgramSource, dialect: Dialect): Program {
  const { plan, context, evaluated, reported } = programSource;
  const cache = programCaches.getOrInsertComputed(plan, () => new LRUCache({ max: PROGRAMS_PER_PLAN }));
  const ruleIds = evaluated.map(({ id }) => [id, reported.has(id)]);
  const key = JSON.stringify([context, ruleIds, dialect.isForManyRows, dialect.isDistributed]);
  const program = cache.get(key) ?? buildProgram(programSource, dialect);
  cache.set(key, program);
  return program;
}
