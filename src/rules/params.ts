// Compiles parameters, whose values come from a default, from the run request or from a query on a table.
import type { Catalog } from "./catalog.ts";
import { type DiagnosticContext, RulesetError } from "./diagnostics.ts";
import { bindExpression } from "./expressions/bind.ts";
import { listExpressions, listReferencedParams } from "./expressions/expression.ts";
import { parseOrdering } from "./expressions/parse.ts";
import { parseLiteral } from "./expressions/typing.ts";
import { bindOrdering } from "./expressions/windows.ts";
import type { Parameter } from "./plan.ts";
import type { DerivedSource, RulesetSource } from "./schema.ts";
import { clockParams, compileCondition, compileExpression, createScope } from "./scope.ts";

type Sources = NonNullable<RulesetSource["params"]>;

const toLongForm = (source: Sources[string]): DerivedSource =>
  typeof source === "string" || Array.isArray(source) ? { default: source } : (source ?? {});

async function compileDerivedParam(
  catalog: Catalog,
  param: Parameter,
  source: DerivedSource,
  context: DiagnosticContext,
): Promise<void> {
  if (source.select === undefined || source.from === undefined)
    throw new RulesetError("A derived parameter needs `select` and `from`.");
  const { name: table, role } = catalog.getTable(source.from).plan;
  if (role !== "side")
    throw new RulesetError("Parameters are settled before the data is read: select from another table.", source.from);
  const { select: selected, where: condition, order_by: orderBy } = source;
  const select = await context.at("select").attempt(() => compileExpression(catalog, table, selected, {}, []));
  const where = await context
    .at("where")
    .attempt(() => (condition === undefined ? null : compileCondition(catalog, table, condition, {}, [])));
  const order = await context.at("order_by").attempt(async () => {
    const orders = orderBy ? await parseOrdering(orderBy.join(", ")) : [];
    const ordering = bindOrdering(orders, (node) => bindExpression(node, createScope(catalog, table)), true);
    if (listExpressions(ordering).some(({ kind }) => kind === "aggregate"))
      throw new RulesetError("order_by takes no aggregate.");
    return ordering;
  });
  if (!select) return;
  param.derived = { table, select, where: where ?? null, order: order ?? [] };
  if (select.type.name === "text") return;
  catalog.paramTypes.set(param.name, select.type);
  await context
    .at("default")
    .attempt(() => [param.default ?? []].flat().map((value) => parseLiteral(value, select.type)));
}

export async function declareParams(
  catalog: Catalog,
  sources: Sources,
  getContext: (name: string) => DiagnosticContext,
): Promise<void> {
  for (const [name, source] of Object.entries(sources)) {
    if (!/^[a-z_]\w*$/i.test(name) || Object.hasOwn(clockParams, name.toLowerCase())) {
      getContext(name).report("A parameter's name is letters, digits and _, and is not `today` or `now`.", {
        key: true,
      });
    }
    const value = toLongForm(source).default ?? null;
    catalog.params.set(name, { name, isList: Array.isArray(value), default: value, derived: null, sensitive: false });
  }
  for (const param of catalog.params.values()) {
    const { default: _, ...query } = toLongForm(sources[param.name] ?? null);
    if (Object.keys(query).length === 0) continue;
    await getContext(param.name).attempt(() => compileDerivedParam(catalog, param, query, getContext(param.name)));
  }
}

/** Sorts parameters topologically. Dependencies come from a parameter's query and its table's `where` and `source`. */
export function orderParams(
  catalog: Catalog,
  listSourceParams: (table: string) => string[],
  getContext: (name: string) => DiagnosticContext,
): Parameter[] {
  const ordered = new Set<Parameter>();
  const visit = (name: string, stack: string[]): void => {
    const param = catalog.params.get(name);
    if (!param || ordered.has(param)) return;
    if (stack.includes(name)) {
      getContext(name).report(
        `$${name} depends on itself: ${[...stack, name].map((step) => `$${step}`).join(" reads ")}.`,
      );
      return;
    }
    const table = param.derived && catalog.getTable(param.derived.table).plan;
    const dependencies = table
      ? [...listReferencedParams([param.derived, table.where]), ...listSourceParams(table.name)]
      : [];
    for (const dependency of dependencies) visit(dependency, [...stack, name]);
    ordered.add(param);
  };
  for (const name of catalog.params.keys()) visit(name, []);
  return [...ordered];
}
