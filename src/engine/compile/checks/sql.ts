// Materializes a query's rows in their own table, and traces each to the data by row number or else by key.

import { foldName } from "../../../lib/fold-name.ts";
import { DATA } from "../../../model/outline.ts";
import { getQueryOutputs } from "../../../rules/expressions/expression.ts";
import { FAILED } from "../outcome-builder.ts";
import { buildIdentitySql } from "../sql/cells.ts";
import { ROW } from "../sql/frame.ts";
import { buildIdentity, getTableKey } from "../sql/identity.ts";
import { renderRule } from "../sql/query.ts";
import { asVarchar, buildIfSql, NULL_TEXT } from "../sql/sql-builder.ts";
import { buildExtraKeysSql } from "./compare.ts";
import type { CheckCompiler, CompiledCheck } from "./compiled-check.ts";

export interface CompiledQuery extends CompiledCheck {
  returned: {
    table: string;
    /** Columns: `source_row`, `source_key`, `error_code`, `known_by` and `shown`, a JSON array of the outputs. */
    sql: string;
    /** The same columns with no rows, used when the query fails. */
    emptySql: string;
    /** The output for each of the key's columns, if it returns them all. */
    keyOutputs: number[] | null;
    /** Joins the data's rows to the returned ones. */
    pair(columns: string[]): string;
  };
}

export const compileSqlCheck: CheckCompiler<"sql"> = ({ view, rule, check, outcomeBuilder }): CompiledQuery => {
  const { views, frame } = view;
  outcomeBuilder.blockIfInvalid(rule.checkedFields.filter((field) => views.field(field).table === DATA));
  const isEvaluated = outcomeBuilder.captureEvaluatedSql()();
  const names = getQueryOutputs(check.query).map(({ name }) => foldName(name));
  const key = getTableKey(view).map((field) => names.indexOf(foldName(views.field(field).name)));
  const keyOutputs = key.length > 0 && !key.includes(-1) ? key : null;

  const table = `assay${views.names.next("q")}`;
  const byName = [...names.keys()].sort((a, b) => ((names[a] as string) < (names[b] as string) ? -1 : 1));
  const identity = buildIdentitySql(
    view.sql,
    (keyOutputs ?? byName).map((index) => `canonical${index}`),
    keyOutputs ? undefined : byName.map((index) => names[index] as string),
  );
  const displayedValues = view.sql.dialect.jsonArray(names.map((_, index) => asVarchar(`shown${index}`)));
  const sourceKey = keyOutputs ? buildIfSql("source_row IS NULL", identity) : NULL_TEXT;
  const query = check.comparison
    ? buildExtraKeysSql(view, check.comparison)
    : renderRule(views, check.query, isEvaluated);

  const buildIsJoinedSql = (ours: string, theirs: string): string => {
    const alias = views.names.next("k");
    const relation = (columns: string[]): string =>
      `SELECT DISTINCT ${theirs} AS ${alias}, ${columns.join(", ")} FROM ${table} WHERE ${theirs} IS NOT NULL`;
    return `${frame.join({ on: `${ours} = ${alias}`, relation })("true")} IS NOT NULL`;
  };
  const rowKey = key.length > 0 && !check.comparison ? view.share(buildIdentity(view, getTableKey(view))) : NULL_TEXT;
  const isReturned = check.comparison
    ? "false"
    : `(${buildIsJoinedSql(ROW, "source_row")}${keyOutputs ? ` OR ${buildIsJoinedSql(rowKey, "source_key")}` : ""})`;
  outcomeBuilder.addStep(isReturned, FAILED);

  return {
    returned: {
      table,
      sql: `SELECT source_row, ${sourceKey} AS source_key, error_code, ${identity} AS known_by, ${displayedValues} AS shown FROM (${query}) returned`,
      emptySql: `SELECT CAST(NULL AS BIGINT) AS source_row, ${["source_key", "error_code", "known_by", "shown"].map((name) => `${NULL_TEXT} AS ${name}`).join(", ")} WHERE false`,
      keyOutputs,
      pair(columns) {
        const where = views.dialect.isDistributed ? isEvaluated : `${isEvaluated} AND ${isReturned}`;
        const rows = `(${frame.select([`${ROW} AS data_row`, `${rowKey} AS data_key`, ...columns], { where })}) data_rows`;
        const byRow = `SELECT * FROM ${table} JOIN ${rows} ON source_row = data_row`;
        return `${byRow} UNION ALL SELECT * FROM (SELECT * FROM ${table} WHERE source_row IS NULL) keyed LEFT JOIN ${rows} ON source_key = data_key`;
      },
    },
  };
};
