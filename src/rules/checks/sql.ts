import { DATA } from "../../model/outline.ts";
import { RulesetError } from "../diagnostics.ts";
import { getQueryOutputs, listExpressions, listReferencedFields } from "../expressions/expression.ts";
import { parseQuery } from "../expressions/parse.ts";
import { bindSqlRule } from "../expressions/query.ts";
import { collapseWhitespace, toSentence } from "../phrase.ts";
import { checkPatterns, createScope } from "../scope.ts";
import type { RuleKind } from "./check.ts";

export const sql: RuleKind = {
  supportedOptions: [],
  async draft({ catalog, source, settings }) {
    if (settings.table !== DATA)
      throw new RulesetError("A `sql` rule stands among the ruleset's own rules. It can read any table.");
    const query = bindSqlRule(await parseQuery(source.sql ?? ""), catalog, createScope(catalog, null));
    if (listExpressions(query).some(({ kind }) => kind === "previous"))
      throw new RulesetError("previous() belongs in an `aggregate` rule.", "previous");
    if (getQueryOutputs(query).length === 0)
      throw new RulesetError("The query returns no column: * stands for those that the ruleset names.", "*");
    await checkPatterns(query);
    return {
      check: { kind: "sql", query },
      checkedFields: listReferencedFields(query),
      defaultMessage: [
        source.description ? toSentence(source.description) : `The check ${source.id} flagged this row.`,
      ],
      heading: `Rows were flagged by the check ${source.id}`,
      description: `This query returns nothing: ${collapseWhitespace(source.sql ?? "")}`,
    };
  },
};
