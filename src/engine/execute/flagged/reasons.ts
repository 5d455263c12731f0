// Logs each row's formatted reasons to a file that DuckDB reads back, since they may not fit in memory.

import { appendFileSync } from "node:fs";
import { quoteCsvField } from "../../../lib/quote.ts";
import { duckdbDialect } from "../../backends/duckdb/dialect.ts";
import { NULL_TEXT } from "../../compile/sql/sql-builder.ts";
import type { Reason } from "../verdict.ts";
import { getRowVerdict, RowReasons } from "../verdict.ts";

export const REASON_SEPARATOR = " | ";
const RULE_SEPARATOR = ", ";
/** As in `RowReasons`, a group's reason follows each row's own. */
const GROUP_SORT_OFFSET = 2 ** 48;
const MAX_BUFFERED_CHARACTERS = 1024 * 1024;

const { text } = duckdbDialect;
const formatReason = ({ severity, message }: Reason): string =>
  severity === "error" ? message : `(${severity}) ${message}`;
const hasFailure = (reasons: Reason[]): boolean => getRowVerdict(reasons) === "fail";

export class ReasonLog {
  readonly #path: string;
  readonly #tableReasons = new RowReasons();
  #buffer = "";
  #count = 0;

  constructor(path: string) {
    this.#path = path;
  }

  add(row: number | null, reason: Reason, isGroup = false): void {
    if (row === null) {
      this.#tableReasons.add(row, reason);
      return;
    }
    this.#count += 1;
    const sortKey = this.#count + (isGroup ? GROUP_SORT_OFFSET : 0);
    this.#buffer += `${row},${sortKey},${hasFailure([reason])},${quoteCsvField(reason.rule)},${quoteCsvField(formatReason(reason))}\n`;
    if (this.#buffer.length > MAX_BUFFERED_CHARACTERS) this.#flush();
  }

  #flush(): void {
    appendFileSync(this.#path, this.#buffer);
    this.#buffer = "";
  }

  /** Returns a relation keyed by `reason_row`, and expressions over it that are also valid for unmatched rows. */
  finish(): { relation: string; isInvalid: string; reasons: string; rules: string } {
    this.#flush();
    const columns = "{reason_row: 'BIGINT', sort_key: 'BIGINT', fails: 'BOOLEAN', rule: 'VARCHAR', message: 'VARCHAR'}";
    const logged = `read_csv(${text(this.#path)}, auto_detect = false, header = false, delim = ',', quote = '"', escape = '"',
      new_line = '\\n', hive_partitioning = false, max_line_size = 8388608, columns = ${columns})`;
    // A window spills to disk, where an ordered aggregate cannot.
    const relation = `SELECT reason_row, bool_or(fails) OVER own AS fails,
        string_agg(message, ${text(REASON_SEPARATOR)}) OVER own AS messages,
        string_agg(rule, ${text(RULE_SEPARATOR)}) FILTER (is_first) OVER own AS rule_ids
      FROM (SELECT *, sort_key = min(sort_key) OVER (PARTITION BY reason_row, rule) AS is_first FROM ${logged})
      WINDOW own AS (PARTITION BY reason_row ORDER BY sort_key ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)
      QUALIFY row_number() OVER (PARTITION BY reason_row ORDER BY sort_key) = 1`;

    const tableReasons = this.#tableReasons.listVerdicts(1)[0]?.reasons ?? [];
    const prependTexts = (rowSql: string, texts: string[], separator: string): string =>
      `nullif(${duckdbDialect.joinTexts(separator, [texts.length > 0 ? text(texts.join(separator)) : NULL_TEXT, rowSql])}, '')`;
    return {
      relation,
      isInvalid: `coalesce(fails, false) OR ${hasFailure(tableReasons)}`,
      reasons: prependTexts("messages", tableReasons.map(formatReason), REASON_SEPARATOR),
      rules: prependTexts(
        "rule_ids",
        tableReasons.map(({ rule }) => rule),
        RULE_SEPARATOR,
      ),
    };
  }
}
