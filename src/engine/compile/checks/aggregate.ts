import { FAILED, SKIPPED } from "../outcome-builder.ts";
import { renderAggregate } from "../sql/aggregates.ts";
import {
  buildLiteralSql,
  keepInline,
  type Leaf,
  type RenderContext,
  type Rendered,
  render,
} from "../sql/expression.ts";
import { buildGroupIdentity, buildGroupKeys, buildIdentity } from "../sql/identity.ts";
import { buildAndSql, isTrue, NULL_TEXT } from "../sql/sql-builder.ts";
import type { CheckCompiler, CheckInput, CompiledCheck } from "./compiled-check.ts";
import {
  type Baseline,
  getGroupMeasureName,
  type PreviousCall,
  parseMeasure,
  readBaseline,
  SUBJECT_MEASURE,
} from "./previous.ts";

export interface CompiledAggregate extends CompiledCheck {
  /** For a whole-table rule, builds a one-row query whose last column is the row count, and holds its test. */
  whole?: { select(columns: string[]): string; test: Rendered; failsIfUnknown: boolean };
  /** The measures to store for `previous`. The query returns a group's key, then one value for each name. */
  measures?: { names: string[]; sql: string } | undefined;
  baseline: Baseline;
  /** It calls `previous()`, and no earlier run stored a value for it. It can fail, but it cannot pass. */
  lacksBaseline: boolean;
}

function buildPreviousSql(
  { view, check }: CheckInput<"aggregate">,
  { groups, measureNames }: Baseline,
  call: PreviousCall,
  groupKey: () => string,
): string {
  const storedValues = [...groups].flatMap(([groupHash, group]) => {
    const value = parseMeasure(group, measureNames.get(call) as string, call.type);
    return value === null
      ? []
      : [{ group: view.sql.text(groupHash), value: buildLiteralSql(view.sql, value, call.type) }];
  });
  if (check.by.length === 0 || storedValues.length === 0)
    return storedValues[0]?.value ?? buildLiteralSql(view.sql, null, call.type);
  const key = view.views.names.next("k");
  const rows = `(VALUES ${storedValues.map(({ group, value }) => `(${group}, ${value})`).join(", ")}) kept (${key}, figure)`;
  return view.frame.join({
    on: `${groupKey()} = ${key}`,
    relation: (columns) => `SELECT ${[key, ...columns].join(", ")} FROM ${rows}`,
  })("figure");
}

export const compileAggregateCheck: CheckCompiler<"aggregate"> = (input): CompiledAggregate => {
  const { view, rule, check, outcomeBuilder } = input;
  const { sql } = view;
  outcomeBuilder.blockIfInvalid(rule.checkedFields);
  const where = outcomeBuilder.captureEvaluatedSql()();
  const groupBy = buildGroupKeys(view, check.by);
  const joinAggregate = view.joinAggregate(
    view,
    groupBy.map((key) => [key, key]),
    { where, missingMatches: true },
  );
  // Groups are stored under a keyed hash, since their values may be sensitive.
  const groupKey =
    check.by.length === 0
      ? "''"
      : `substr(${sql.dialect.sha256(`${sql.text(view.views.context.salt)} || min(${buildIdentity(view, check.by)})`)}, 1, 32)`;
  const baseline = readBaseline(input);
  const calls = [...baseline.measureNames.keys()];
  const lacksBaseline = calls.length > 0 && baseline.groups.size === 0;
  const previous = new Map(
    calls.map((call) => [call as Leaf, buildPreviousSql(input, baseline, call, () => joinAggregate(groupKey))]),
  );

  /** `wrapAggregate` leaves an aggregate as it is in a grouped query, or joins it to each row of its group. */
  const createRenderContext = (wrapAggregate: (aggregated: string) => string): RenderContext => ({
    ...view.createRenderContext(),
    share: keepInline,
    leaf(node) {
      if (node.kind === "previous") return { sql: previous.get(node) ?? NULL_TEXT };
      const figure =
        node.kind === "aggregate"
          ? renderAggregate(node, view.createRenderContext())
          : { sql: `min(${view.render(node).sql})` };
      return { sql: wrapAggregate(figure.sql), errorCode: figure.errorCode && wrapAggregate(figure.errorCode) };
    },
  });
  const groupedContext: RenderContext = { ...createRenderContext(keepInline), aggregatedKinds: ["aggregate", "field"] };
  const joinedContext = createRenderContext(joinAggregate);
  const stored = new Map<string, string>();
  for (const [{ figure }, name] of baseline.measureNames)
    stored.set(name, sql.asText(render(figure, groupedContext).sql, figure.type));
  // These identify and describe a group in a later run, in which it may have no rows.
  for (const field of calls.length > 0 ? check.by : []) {
    const { type, sensitive } = view.views.field(field);
    stored.set(SUBJECT_MEASURE, `min(${buildIdentity(view, check.by)})`);
    stored.set(
      getGroupMeasureName(view, field),
      sensitive ? NULL_TEXT : `min(${sql.asText(view.cell(field).value, type)})`,
    );
  }
  const measures =
    stored.size > 0
      ? { names: [...stored.keys()], sql: view.frame.select([groupKey, ...stored.values()], { where, groupBy }) }
      : undefined;
  const common = { measures, baseline, lacksBaseline };

  if (check.by.length > 0) {
    const test = render(check.test, joinedContext);
    outcomeBuilder.failOnError(test);
    const isMet = view.share(test.sql);
    // A new group has no previous value, which is not a lack of values in this run.
    const hasPrevious = buildAndSql([...previous.values()].map((value) => `${value} IS NOT NULL`));
    outcomeBuilder.addStep(`NOT coalesce(${isMet}, ${check.failMissing ? `NOT ${hasPrevious}` : "true"})`, FAILED);
    outcomeBuilder.addStep(lacksBaseline ? "true" : `${isMet} IS NULL`, SKIPPED);
    return {
      ...common,
      group: buildGroupIdentity(view, check.by, where),
      renderValue: (expression) => render(expression, joinedContext).sql,
    };
  }
  const failsIfUnknown =
    check.failMissing &&
    baseline.measureNames
      .entries()
      .every(([{ type }, name]) => parseMeasure(baseline.groups.get(""), name, type) !== null);
  return {
    ...common,
    whole: {
      select: (columns) => view.frame.select([...columns, "count(*)"], { where }),
      test: render(check.test, groupedContext),
      failsIfUnknown,
    },
    renderValue: (expression) => render(expression, groupedContext).sql,
    buildJointFailureSql() {
      const test = render(check.test, joinedContext);
      return `${where} AND (NOT coalesce(${test.sql}, ${!failsIfUnknown}) OR ${isTrue(`${test.errorCode ?? "NULL"} IS NOT NULL`)})`;
    },
  };
};
