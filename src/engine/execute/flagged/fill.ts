// Formats values with an output template. A value that does not fit is reported, never truncated or rounded.
import { listReferencedFields } from "../../../rules/expressions/expression.ts";
import type { BoundTemplate } from "../../../rules/output-plan.ts";
import type { ClockUnit, Segment } from "../../../rules/template.ts";
import { TIMESTAMP, type ValueType } from "../../../rules/value-type.ts";
import {
  buildAndSql,
  buildCaseSql,
  buildIfSql,
  buildOrSql,
  filterTruthy,
  isTrue,
} from "../../compile/sql/sql-builder.ts";
import type { View } from "../../compile/sql/view.ts";

type Directive = Exclude<Segment, { form: "literal" }>;

const STRFTIME_BY_UNIT: Record<ClockUnit, string> = {
  year: "%Y",
  shortYear: "%y",
  month: "%m",
  day: "%d",
  hour: "%H",
  minute: "%M",
  second: "%S",
};

export function buildLocalTimeSql({ sql }: View, value: string, type: ValueType): string {
  return type.name === "timestamp" ? sql.call("to_local", [value], TIMESTAMP) : value;
}

/** The SQL is NULL if the value has more decimals than the directive allows. */
function buildUnpaddedSql(view: View, segment: Directive, value: string, type: ValueType): string {
  const { sql, share } = view;
  const time = buildLocalTimeSql(view, value, type);
  if (segment.form === "clock") {
    const digits = `strftime(${time}, '${STRFTIME_BY_UNIT[segment.unit]}')`;
    return segment.pattern.startsWith("[ ") ? `lpad(ltrim(${digits}, '0'), 2, ' ')` : digits;
  }
  if (segment.form === "name") {
    const names = segment.names.map((name) => sql.text(name));
    return `[${names.join(", ")}][${segment.unit === "month" ? "month" : "isodow"}(${time})]`;
  }
  const text = share(sql.asText(value, type));
  const decimals = segment.form === "integer" ? 0 : segment.decimals;
  if (segment.form === "text") return text;
  if (decimals === null) return buildIfSql(sql.matches(text, "-?[\\d.]+"), text);
  if (decimals === 0) return buildIfSql(sql.matches(text, "-?\\d+"), text);
  const padded = `split_part(${text}, '.', 1) || '.' || rpad(split_part(${text}, '.', 2), ${decimals}, '0')`;
  return buildIfSql(sql.matches(text, `-?\\d+(?:\\.\\d{1,${decimals}})?`), padded);
}

/** `sql` is NULL where every value is missing, and where one does not fit. */
export function fillTemplate(view: View, filling: BoundTemplate): { sql: string; misfit: string } {
  const { sql, share } = view;
  const violations = view.buildInvalidTests(listReferencedFields(filling));
  const missing: string[] = [];
  const pieces = filling.map(({ segment, value: expression }) => {
    if (segment.form === "literal" || !expression) return sql.text("text" in segment ? segment.text : "");
    const rendered = view.render(expression);
    const value = share(rendered.sql);
    const text = share(buildUnpaddedSql(view, segment, value, expression.type));
    const width = "width" in segment ? segment.width : "digits" in segment ? segment.digits : null;
    const fits = width === null ? `${text} IS NOT NULL` : isTrue(`length(${text}) <= ${width}`);
    missing.push(`${value} IS NULL`);
    violations.push(
      ...filterTruthy([
        `${value} IS NOT NULL AND NOT (${fits})`,
        rendered.errorCode && `${rendered.errorCode} IS NOT NULL`,
      ]),
    );
    const filled = `coalesce(${text}, '')`;
    return width === null ? filled : `${segment.form === "text" ? "rpad" : "lpad"}(${filled}, ${width}, ' ')`;
  });
  const misfit = share(isTrue(buildOrSql(violations)));
  const isBlank = missing.length > 0 ? buildAndSql(missing) : "false";
  return { sql: buildCaseSql([[`${misfit} OR ${isBlank}`, "NULL"]], pieces.join(" || ")), misfit };
}
