// SQL for which of a row's values are missing, and whether the row is within `where`.
import { DATA } from "../../../model/outline.ts";
import type { Plan } from "../../../rules/plan.ts";
import { buildCaseSql, isTrue } from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";
import type { LoadedTable } from "../../resolve/table-loader.ts";

const FIELDS_PER_MASK = 30;

export const INSIDE_SCOPE = 0;
export const OUTSIDE_SCOPE = 1;
/** `where` is NULL for the row. */
export const UNKNOWN_SCOPE = 2;

/** The labels of the columns that no JSON record of their table has. */
export function listUnmetColumns({ fields }: Plan, tables: readonly LoadedTable[]): string[] {
  return fields
    .filter(
      ({ table, origin, isIdentityOnly }) =>
        !isIdentityOnly && "cell" in origin && tables.find(({ name }) => name === table)?.columns[origin.cell]?.isUnmet,
    )
    .map(({ label }) => label);
}

/** The indexes of the fields that are columns of the view's own table. */
export const getOwnFields = (view: View): number[] =>
  view.memoize("own fields", () =>
    view.views.plan.fields.flatMap(({ table, origin, isIdentityOnly }, index) =>
      table === view.table.name && "cell" in origin && !isIdentityOnly ? [index] : [],
    ),
  );

function buildIsEmptyCell(view: View, field: number): string {
  const { value, isInvalid } = view.cell(field);
  return isInvalid ? `(${value} IS NULL AND NOT ${isTrue(isInvalid)})` : `(${value} IS NULL)`;
}

/** The data's scan keeps one bit for each column, which costs far less than keeping the values. */
function buildMissingBits(data: View): Map<number, string> {
  return data.memoize("missing bits", () => {
    const { bitAnd } = data.sql.dialect;
    const fields = getOwnFields(data);
    const tests = new Map<number, string>();
    for (let start = 0; start < fields.length; start += FIELDS_PER_MASK) {
      const members = fields.slice(start, start + FIELDS_PER_MASK);
      const bits = members.map((field, index) =>
        buildCaseSql([[buildIsEmptyCell(data, field), String(2 ** index)]], "0"),
      );
      const mask = data.share(`CAST(${bits.join(" + ")} AS INTEGER)`);
      for (const [index, field] of members.entries()) tests.set(field, `(${bitAnd(mask, String(2 ** index))} <> 0)`);
    }
    return tests;
  });
}

/** True where `field`, which `view` must reach, has no value. A value of the wrong type is not missing. */
export function buildIsMissing(view: View, field: number): string {
  const data = view.views.getView(DATA);
  const dataTest = view.table.role === "side" ? undefined : buildMissingBits(data).get(field);
  if (!dataTest) return buildIsEmptyCell(view, field);
  return view === data ? dataTest : view.joinRecordValue(dataTest);
}

/** One of the scope constants, for the view's own `where`. */
export function buildScopeState(view: View): string {
  if (!view.table.where) return String(INSIDE_SCOPE);
  return view.memoize("scope state", () => {
    const condition = view.share(view.render(view.table.where as NonNullable<typeof view.table.where>).sql);
    const states = buildCaseSql(
      [
        [condition, String(INSIDE_SCOPE)],
        [`${condition} IS NULL`, String(UNKNOWN_SCOPE)],
      ],
      String(OUTSIDE_SCOPE),
    );
    return view.share(states);
  });
}
