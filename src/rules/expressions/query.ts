// Binds the query of a `sql` rule or of a subquery, which must be a SELECT over the run's own tables.
import type { Catalog } from "../catalog.ts";
import { RulesetError } from "../diagnostics.ts";
import { createBinder } from "./bind.ts";
import type { Expression, Output, Query, Select } from "./expression.ts";
import type { Scope } from "./node-binder.ts";
import { getNames, type SyntaxNode } from "./parse.ts";
import {
  type BoundQuery,
  ColumnAddedSignal,
  type CommonTableExpression,
  createQueryScope,
  createSelect,
  type QueryScope,
  resolveColumn,
  wrapQuery,
} from "./query-names.ts";
import { bindSelect, findReferencedOutput, parseLimits, type SelectContext } from "./query-select.ts";
import { bindSubquery } from "./subqueries.ts";
import { type TypeHints, unifyTypes } from "./typing.ts";
import { bindOrdering } from "./windows.ts";

const MAX_RELATIONS = 64;
const MAX_VALUES_ROWS = 500;

function rejectUnsupported(node: SyntaxNode): void {
  const unsupported: [string, unknown][] = [
    ["recursion: join the table to itself once for each level, or use generate_series()", node.withClause?.recursive],
    ["INTO or FOR UPDATE: it only reads", node.intoClause ?? node.lockingClause],
    [`more than ${MAX_VALUES_ROWS} rows of VALUES: put them in a lookup`, node.valuesLists?.length > MAX_VALUES_ROWS],
  ];
  const [name] = unsupported.find(([, isUsed]) => isUsed) ?? [];
  if (name) throw new RulesetError(`A query cannot use ${name}.`);
}

/** Combines `members` with `operator`, after giving each column one type. */
function buildSet(operator: string, members: Select[], hints: TypeHints): Query {
  const width = members[0]?.outputs.length ?? 0;
  if (members.some(({ outputs }) => outputs.length !== width))
    throw new RulesetError(`Each side of ${operator} must return as many columns.`, operator.split(" ")[0]);
  for (let column = 0; column < width; column += 1) {
    const values = unifyTypes(
      members.map(({ outputs }) => (outputs[column] as Output).value),
      hints,
      false,
    );
    for (const [index, { outputs }] of members.entries())
      outputs[column] = { name: outputs[column]?.name ?? "", value: values[index] as Expression };
  }
  return members.length === 1 ? (members[0] as Select) : { form: "set", operator, members };
}

function bindValues(node: SyntaxNode, outer: QueryScope | null, context: SelectContext): Query {
  const binder = context.createBinder(createQueryScope(outer));
  const rows = node.valuesLists.map(({ List }: SyntaxNode) =>
    createSelect(
      List.items.map((item: SyntaxNode, index: number) => ({ name: `column${index + 1}`, value: binder.bind(item) })),
      null,
    ),
  );
  return buildSet("UNION ALL", rows, binder);
}

function bindSetOperation(node: SyntaxNode, outer: QueryScope | null, context: SelectContext): Query {
  const continuesUnion = (child: SyntaxNode): boolean =>
    node.op === "SETOP_UNION" &&
    child.op === node.op &&
    child.all === node.all &&
    !(child.withClause ?? child.limitCount ?? child.limitOffset);
  const children = [node.larg, node.rarg];
  while (continuesUnion(children[0])) children.splice(0, 1, children[0].larg, children[0].rarg);
  const members = children.map((child): Select => {
    const bound = context.bindQuery(child, context.definitions, outer);
    const { query } = bound;
    const isPlain = query.form === "select" && !query.distinct && query.limit === null && query.offset === null;
    return isPlain ? query : wrapQuery(bound, context.allocateId());
  });
  return buildSet(
    `${node.op.replace("SETOP_", "")}${node.all ? " ALL" : ""}`,
    members,
    context.createBinder(createQueryScope(outer)),
  );
}

/** Applies the ORDER BY and LIMIT that follow VALUES or a set operation. */
function applyLimits(query: Query, node: SyntaxNode, context: SelectContext): Query {
  const limits = parseLimits(node);
  if (limits.limit === null && limits.offset === null) return query;
  const select = wrapQuery({ query, open: [] }, context.allocateId());
  const order = bindOrdering(node.sortClause ?? [], (item) => {
    const value = findReferencedOutput(item, select.outputs);
    if (!value) throw new RulesetError("After UNION, EXCEPT or INTERSECT, ORDER BY names a returned column.", "ORDER");
    return value;
  });
  return { ...select, order, ...limits };
}

const getFirstSelect = (node: SyntaxNode | undefined): SyntaxNode | undefined =>
  node?.larg ? getFirstSelect(node.larg) : node;

function createContext(catalog: Catalog, base: Scope, root?: SyntaxNode): SelectContext {
  let relationCount = 0;
  const createNestedContext = (
    definitions: CommonTableExpression[],
    isRoot = false,
    namesOutputs = false,
  ): SelectContext => ({
    catalog,
    definitions,
    isRoot,
    namesOutputs,
    allocateId() {
      if (++relationCount > MAX_RELATIONS)
        throw new RulesetError(`A query uses at most ${MAX_RELATIONS} tables and subqueries.`);
      return relationCount;
    },
    createBinder(queryScope, aliases = [], windows = []) {
      return createBinder({
        ...base,
        windows,
        column: (names) => resolveColumn(catalog, queryScope, names, aliases),
        subquery: (link, operands, binder) => {
          const id = this.allocateId();
          return bindSubquery(
            link,
            operands,
            this.bindQuery(link.subselect.SelectStmt, definitions, queryScope),
            id,
            binder,
          );
        },
      });
    },
    bindQuery(node, inherited, outer): BoundQuery {
      rejectUnsupported(node);
      const visible = [...inherited];
      for (const { CommonTableExpr: table } of node.withClause?.ctes ?? []) {
        if (!table.ctequery.SelectStmt) throw new RulesetError("Only one SELECT is allowed here.");
        visible.push({
          name: table.ctename,
          node: table.ctequery.SelectStmt,
          aliases: getNames(table.aliascolnames),
          earlier: [...visible],
        });
      }
      const context = createNestedContext(visible, node === root, node === getFirstSelect(root));
      if (!node.valuesLists && node.op === "SETOP_NONE") return bindSelect(node, outer, context);
      return {
        query: applyLimits((node.valuesLists ? bindValues : bindSetOperation)(node, outer, context), node, context),
        open: [],
      };
    },
  });
  return createNestedContext([]);
}

/** `*` expands to the columns known so far, so binding restarts whenever the query references a new column. */
function bindUntilStable<Result>(catalog: Catalog, bind: () => Result): Result {
  for (;;) {
    const fieldCount = catalog.fields.length;
    try {
      const result = bind();
      if (catalog.fields.length === fieldCount) return result;
    } catch (error) {
      if (!(error instanceof ColumnAddedSignal)) throw error;
    }
  }
}

export const bindSqlRule = (root: SyntaxNode, catalog: Catalog, base: Scope): Query =>
  bindUntilStable(catalog, () => createContext(catalog, base, root).bindQuery(root, [], null).query);

/** Returns `rowScope` with subqueries, which can also read the columns of its row. */
export const allowSubqueries = (catalog: Catalog, rowScope: Scope): Scope => ({
  ...rowScope,
  subquery: (link, operands, binder) =>
    bindUntilStable(catalog, () => {
      const context = createContext(catalog, rowScope);
      const outer = { ...createQueryScope(null), resolveRowColumn: rowScope.column };
      return bindSubquery(
        link,
        operands,
        context.bindQuery(link.subselect.SelectStmt, [], outer),
        context.allocateId(),
        binder,
      );
    }),
});
