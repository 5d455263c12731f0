// Resolves a run's parameters from the request, the ruleset's defaults, the clock and its tables.

import { AssayError } from "../../lib/errors.ts";
import { didYouMean } from "../../lib/nearest-match.ts";
import { formatLocalDate } from "../../lib/time-zones.ts";
import type { ParameterValues } from "../../model/table.ts";
import { listReferencedFields } from "../../rules/expressions/expression.ts";
import type { Parameter, TablePlan } from "../../rules/plan.ts";
import { readScalar } from "../../rules/scalar.ts";
import { TIMESTAMP } from "../../rules/value-type.ts";
import { fetchAllRows, type QueryBackend, toNullableText } from "../backends/query-backend.ts";
import { expandSourceFields } from "../compile/dependencies.ts";
import { buildOrderInspections } from "../compile/order-inspections.ts";
import { buildOrderSql } from "../compile/sql/aggregates.ts";
import type { CompileContext } from "../compile/sql/context.ts";
import { ROW } from "../compile/sql/frame.ts";
import { buildAndSql, buildOrSql, filterTruthy, isTrue } from "../compile/sql/sql-builder.ts";
import { Views } from "../compile/sql/view.ts";
import type { CheckJob } from "../job.ts";
import { assertUnambiguousOrder } from "./ambiguous-order.ts";
import type { TableLoader } from "./table-loader.ts";

const MAX_SELECTED = 10_000;

const createParameterError = (message: string): AssayError => new AssayError("invalid_parameter", message);

export function getClockParameters({ plan, now, asOf, timezone }: CheckJob): ParameterValues {
  const moment = asOf === undefined ? now : readScalar(asOf, TIMESTAMP);
  if (!moment) throw createParameterError("asOf is a date or a time, written as 2024-03-05 or 2024-03-05T14:30:00Z.");
  if (!/Z$|[+-]\d\d:\d\d$/.test(moment)) return { today: moment.slice(0, 10), now: moment };
  const timeZone = timezone ?? plan.tables[0]?.parseOptions.timezone ?? "UTC";
  if (timeZone === "UTC") return { today: new Date(moment).toISOString().slice(0, 10), now: moment };
  return { today: formatLocalDate(new Date(moment), timeZone), now: moment };
}

function parseRequestValue({ name, isList }: Parameter, sent: string | string[]): string | string[] {
  if (isList) return Array.isArray(sent) ? sent : filterTruthy(sent.split(",").map((value) => value.trim()));
  const [value, other] = [sent].flat();
  if (value === undefined || other !== undefined)
    throw createParameterError(`The parameter ${name} takes one value, not a list.`);
  return value;
}

interface ParameterScope {
  job: CheckJob;
  inputs: TableLoader;
  backend: QueryBackend;
  context: CompileContext;
}

async function deriveParameter(
  param: Parameter,
  derived: NonNullable<Parameter["derived"]>,
  { job, inputs, backend, context }: ParameterScope,
): Promise<string | string[]> {
  await inputs.loadSide(job.plan.tables.find(({ name }) => name === derived.table) as TablePlan, context.params);
  const view = new Views(job.plan, backend.dialect, { ...context, sourceTypes: inputs.sourceTypes }).getView(
    derived.table,
  );
  const createUnresolvedError = (reason: string): AssayError =>
    createParameterError(`The parameter ${param.name} cannot be settled: ${reason}`);
  const fields = expandSourceFields(job.plan, listReferencedFields([derived, view.table.where]), false);
  const absent = inputs.diagnostics.find(
    ({ blocks }) => Array.isArray(blocks) && blocks.some((field) => fields.includes(field)),
  );
  if (absent) throw createUnresolvedError(absent.message);

  const [select, where] = [view.render(derived.select), derived.where && view.render(derived.where)];
  const value = view.sql.asText(select.sql, derived.select.type);
  const isInvalid = isTrue(
    buildOrSql(filterTruthy([...view.buildInvalidTests(fields), where?.errorCode && `${where.errorCode} IS NOT NULL`])),
  );
  const filter = `${isInvalid} OR ${buildAndSql(filterTruthy([view.buildIsUsableSql(), where?.sql, `${select.sql} IS NOT NULL`]))}`;
  const orders = buildOrderSql(
    derived.order,
    view.createRenderContext(),
    (ordering) => view.render(ordering.value).sql,
  );
  const position = orders.length > 0 ? `row_number() OVER (ORDER BY ${[...orders, ROW].join(", ")})` : ROW;
  const rows = view.frame.select(
    [`${value} AS chosen`, `${isInvalid} AS unsound`, `${position} AS place`, `${ROW} AS row_index`],
    { where: filter },
  );
  const distinct = `SELECT chosen, unsound, min(row_index) FROM (${rows}) candidates GROUP BY 1, 2 ORDER BY unsound DESC, min(place) LIMIT ${MAX_SELECTED + 1}`;
  await assertUnambiguousOrder(buildOrderInspections(view.views), backend);
  const candidates = await fetchAllRows(backend, distinct);

  const [first] = candidates;
  if (first?.[1])
    throw createUnresolvedError(
      `${backend.dialect.isDistributed ? "a row" : `row ${first[2]}`} of ${view.table.label} has a value that cannot be read or worked out.`,
    );
  const values = candidates.map(([text]) => toNullableText(text) as string);
  const [only = param.default] = param.isList && values.length > 0 ? [values] : values;
  if (only === null)
    throw createUnresolvedError(`no row of ${view.table.label} gives it a value, and it has no default.`);
  if (param.isList ? values.length > MAX_SELECTED : values.length > 1 && orders.length === 0) {
    throw createUnresolvedError(
      param.isList
        ? `it has more than ${MAX_SELECTED} values.`
        : `several rows of ${view.table.label} give it different values. Add order_by to take the first.`,
    );
  }
  return only;
}

/** Returns the values of all parameters. A derived one can read those before it. */
export async function resolveParameters(scope: ParameterScope): Promise<ParameterValues> {
  let { context } = scope;
  const { plan, params: sent } = scope.job;
  const unknown = Object.keys(sent).find((name) => !plan.outline.params.includes(name));
  if (unknown)
    throw createParameterError(`The ruleset has no parameter "${unknown}".${didYouMean(unknown, plan.outline.params)}`);
  for (const param of plan.params) {
    const requestValue = Object.hasOwn(sent, param.name) ? sent[param.name] : undefined;
    const value =
      requestValue !== undefined
        ? parseRequestValue(param, requestValue)
        : param.derived
          ? await deriveParameter(param, param.derived, { ...scope, context })
          : param.default;
    if (value === null)
      throw createParameterError(`The parameter ${param.name} has no default, so the run must give it.`);
    context = { ...context, params: { ...context.params, [param.name]: value } };
  }
  return context.params;
}
