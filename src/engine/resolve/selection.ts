// Selects the rules that a run evaluates, and records why the others are not run.
import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import { DATA } from "../../model/outline.ts";
import type { Expression } from "../../rules/expressions/expression.ts";
import type { Plan, Rule } from "../../rules/plan.ts";
import { fetchAllRows, type QueryBackend, toNullableText } from "../backends/query-backend.ts";
import { getDependencies } from "../compile/dependencies.ts";
import { keepInline, render } from "../compile/sql/expression.ts";
import { NULL_TEXT } from "../compile/sql/sql-builder.ts";
import type { Views } from "../compile/sql/view.ts";
import type { TableDiagnostic } from "./table-diagnostics.ts";

export interface Selection {
  /** The reported rules, and the rules that they need. */
  readonly evaluated: Rule[];
  readonly reported: ReadonlySet<string>;
  /** The reason why a rule is not run, by rule id. */
  readonly notRun: ReadonlyMap<string, string>;
}

/** Evaluates the expressions that read only parameters. */
export async function evaluateConstants(
  views: Views,
  backend: QueryBackend,
): Promise<{ partition: string | null; disabled: Set<string> }> {
  const { partition, rules } = views.plan;
  const expressions = [...new Set([...(partition ? [partition] : []), ...rules.flatMap(({ enabled }) => enabled)])];
  const renderContext = { ...views.getView(DATA).createRenderContext(), share: keepInline };
  const columns = expressions
    .map((expression) => render(expression, renderContext))
    .flatMap(({ sql, errorCode }) => [sql, errorCode ?? NULL_TEXT]);
  const [values = []] = columns.length > 0 ? await fetchAllRows(backend, `SELECT ${columns.join(", ")}`) : [];
  const getConstantValue = (expression: Expression, description: string): string => {
    const value = toNullableText(values[2 * expressions.indexOf(expression)]);
    if (value === null)
      throw new AssayError("invalid_parameter", `With these parameters, ${description} cannot be worked out.`);
    return value;
  };
  const disabled = rules.filter(({ id, enabled }) =>
    enabled.some((test) => getConstantValue(test, `whether ${id} is enabled`) !== "true"),
  );
  return {
    partition: partition && getConstantValue(partition, "the partition"),
    disabled: new Set(disabled.map(({ id }) => id)),
  };
}

/** Whether the rule reports why other rules skip a row. It then runs whenever they do. */
function explainsSkips({ check }: Rule, fields: Set<number>, plan: Plan): boolean {
  if (check.kind === "fanout") return [...fields].some((field) => plan.fields[field]?.table === check.table);
  if (check.kind === "type") return fields.has(check.field);
  const hasPartRead = (origin: Plan["fields"][number]["origin"] | undefined): boolean =>
    Boolean(origin && "segment" in origin && "field" in check && origin.field === check.field);
  return check.kind === "template"
    ? [...fields].some((field) => hasPartRead(plan.fields[field]?.origin))
    : check.kind === "shape" || check.kind === "where";
}

export function selectRules(plan: Plan, disabled: Set<string>, tags: string[] | undefined): Selection {
  const notRun = new Map(Object.entries(plan.skippedRules ?? {}));
  for (const id of disabled) notRun.set(id, "It is not enabled.");
  const enabled = plan.rules.filter(({ id }) => !notRun.has(id));
  if (!tags?.length) return { evaluated: enabled, reported: new Set(enabled.map(({ id }) => id)), notRun };

  const knownTags = new Set(plan.rules.flatMap((rule) => rule.tags));
  const unknown = tags.find((tag) => !knownTags.has(tag));
  if (unknown)
    throw new AssayError("invalid_request", `No rule has the tag "${unknown}".${didYouMean(unknown, knownTags)}`);
  const tagged = enabled.filter((rule) => rule.tags.some((tag) => tags.includes(tag)));
  const read = new Set(tagged.flatMap((rule) => getDependencies(plan, rule).fields));
  const reported = new Set(
    [...tagged, ...enabled.filter((rule) => explainsSkips(rule, read, plan))].map(({ id }) => id),
  );
  const needed = new Set(reported);
  for (const { id, guards } of enabled.toReversed()) {
    if (needed.has(id)) for (const guard of guards) for (const other of guard.needs) needed.add(other);
    if (!reported.has(id)) notRun.set(id, "It has none of the run's tags.");
  }
  return { evaluated: enabled.filter(({ id }) => needed.has(id)), reported, notRun };
}

export function findAffectingDiagnostics(plan: Plan, rule: Rule, diagnostics: TableDiagnostic[]): TableDiagnostic[] {
  const { fields, tables } = getDependencies(plan, rule);
  return diagnostics.filter(({ blocks, table }) =>
    Array.isArray(blocks) ? blocks.some((field) => fields.includes(field)) : tables.includes(table),
  );
}

/** Removes the rules that lack a column or a table, and the rules that need them. */
export function removeBlockedRules(plan: Plan, selection: Selection, diagnostics: TableDiagnostic[]): Selection {
  const blocking = diagnostics.filter(({ blocks }) => blocks);
  if (blocking.length === 0) return selection;
  const blockedRules = new Map<string, TableDiagnostic>();
  for (const rule of selection.evaluated) {
    const inherited = rule.guards
      .flatMap(({ needs }) => needs.flatMap((id) => blockedRules.get(id) ?? []))
      .filter(({ isQuiet }) => !isQuiet);
    const [diagnostic] = [...findAffectingDiagnostics(plan, rule, blocking), ...inherited];
    if (diagnostic) blockedRules.set(rule.id, diagnostic);
  }
  return {
    evaluated: selection.evaluated.filter(({ id }) => !blockedRules.has(id)),
    reported: new Set([...selection.reported].filter((id) => !blockedRules.has(id))),
    notRun: new Map([
      ...[...blockedRules].map(([id, { message }]): [string, string] => [id, message]),
      ...selection.notRun,
    ]),
  };
}
