// Detects text that a spreadsheet would evaluate. Programs also load flagged rows, so the test is as narrow as is
// safe: `-5`, `+44 20 7946 0958` and `@name` are values.
import { duckdbDialect } from "../../backends/duckdb/dialect.ts";

/** An equals sign, or another opening sign with a call, a link to another program or sheet, or arithmetic. */
export const FORMULA = /^\s*(?:[=＝]|[-+@＋－＠][\s\S]*(?:[A-Za-z][\w.]*\s*\(|[|!*^&=]|[^eE]\+))/;

/** A range comparison lets most cells skip the regex. */
export const buildIsFormulaSql = (text: string): string =>
  `CASE WHEN ${text} >= 'A' AND ${text} < '＋' OR ${text} >= '0' AND ${text} < '=' THEN false
    ELSE regexp_matches(${text}, ${duckdbDialect.text(FORMULA.source)}) END`;
