// The sensitive values of one row, against which every other text of that row is tested before it is stored.

import { MASK, MIN_CONTAINED_SECRET_LENGTH } from "../../model/finding.ts";
import { DATA } from "../../model/outline.ts";
import { buildCaseSql, buildOrSql } from "./sql/sql-builder.ts";
import type { View } from "./sql/view.ts";

export interface SecretCell {
  /** SQL for the cell's raw text. */
  sql: string;
  /** Texts that mean a missing value, and so are not secret. */
  missing: string[];
}

/** The sensitive cells of the view's row, and for an item those of its record, whether or not a rule reads them. */
export function listSecretCells(view: View): SecretCell[] {
  const { plan } = view.views;
  const data = view.views.getView(DATA);
  const fieldCells = plan.fields.flatMap(({ sensitive, table, origin, missing }, index) =>
    sensitive && "cell" in origin && (table === DATA || table === view.table.name)
      ? [{ sql: view.cell(index).raw, missing }]
      : [],
  );
  const unreadCells = (data.table.sensitiveCells ?? []).map((cell) => {
    const { raw } = data.parser.getRawCell(cell);
    return { sql: view === data ? raw : view.joinRecordValue(raw), missing: [] };
  });
  return [...fieldCells, ...unreadCells];
}

/** A field's value as text to group by and show. It is masked where it repeats a sensitive cell of its row. */
export function buildMaskedTextSql(view: View, field: number): string {
  const text = view.share(view.sql.asText(view.cell(field).value, view.views.field(field).type));
  const tests = listSecretCells(view).map(({ sql }) => {
    const secret = view.share(`trim(${sql})`);
    return `trim(${text}) = ${secret} OR (length(${secret}) >= ${MIN_CONTAINED_SECRET_LENGTH} AND strpos(${text}, ${secret}) > 0)`;
  });
  return tests.length > 0 ? view.share(buildCaseSql([[buildOrSql(tests), view.sql.text(MASK)]], text)) : text;
}
