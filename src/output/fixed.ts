// Writes fixed-width text. A value is padded to its column's width, and never truncated.
import { duckdbDialect } from "../engine/backends/duckdb/dialect.ts";
import { type FlaggedRows, readInBlocks } from "./rows.ts";
import type { Selection } from "./selection.ts";

const LINE_BREAKS = "'[\\r\\n]+'";

/**
 * A column with no width is as wide as its longest value, and a blank follows it. Where none has a width, and the
 * input was not fixed-width, a first line names the columns and so shows where each starts.
 */
export async function writeFixed(rows: FlaggedRows, { title, where, columns }: Selection) {
  const values = columns.map(({ name, sql }) =>
    name === "_reasons" || name === "_record" ? `regexp_replace(${sql}, ${LINE_BREAKS}, ' ', 'g')` : sql,
  );
  const declaredWidths = columns.map(({ width, at: range }) => width ?? range?.[1]);
  await rows.assertConstraints(
    title,
    columns.flatMap(({ name }, index) => {
      const [value, width] = [values[index], declaredWidths[index]];
      const lineBreakConstraint = {
        test: `${where} AND regexp_matches(${value}, ${LINE_BREAKS})`,
        problem: `${name} has a line break`,
      };
      const widthConstraint = {
        test: `${where} AND length(${value}) > ${width}`,
        problem: `${name} is wider than ${width}`,
      };
      return width ? [lineBreakConstraint, widthConstraint] : [lineBreakConstraint];
    }),
  );

  const hasHeader = rows.layout.lineCell === null && !declaredWidths.some(Boolean);
  const names = columns.map(({ name }) => (hasHeader ? [...name.replace(/\s+/g, " ")] : []));
  // Widths are measured over all rows, so that the valid and invalid outputs have the same layout.
  const longest = await rows.queryAggregates(values.map((value) => `max(length(${value}))`));
  const widths = declaredWidths.map((width, index) => {
    const isLast = index === columns.length - 1;
    return width ?? (isLast ? 0 : Math.max(Number(longest[index]), names[index]?.length ?? 0) + 1);
  });
  const padded = values.map((value, index) =>
    widths[index] ? `rpad(coalesce(${value}, ''), ${widths[index]}, ' ')` : `coalesce(${value}, '')`,
  );
  const path = await rows.writeLines(
    `SELECT ${duckdbDialect.joinTexts("", padded)} FROM ${rows.joinedRelation} WHERE ${where}`,
  );
  const header = names.map(
    (name, index) => name.join("") + " ".repeat(Math.max(0, (widths[index] ?? 0) - name.length)),
  );
  return (async function* () {
    if (hasHeader) yield Buffer.from(`${header.join("")}\n`);
    yield* readInBlocks(path);
  })();
}
