// Translates type expectations. The source tool checks the declared type; Assay checks that each value parses as it.
import { z } from "zod";
import { EXACT_NUMBER } from "../checks.ts";
import { UntranslatableError } from "../source-document.ts";
import { convertStrptimeFormat } from "../times.ts";
import type { DeclaredType } from "./columns.ts";
import { type Context, type Expectation, forColumn } from "./expectation.ts";

/** The names that SQL databases, Python, pandas and Spark have for each type. */
const TYPE_NAMES: [DeclaredType["type"], RegExp][] = [
  ["text", /^(?:n?(?:var)?char2?|character(?:varying)?|n?text|str(?:ing)?|unicode|o|object|category|clob)$/],
  ["integer", /^(?:u?(?:tiny|small|medium|big|byte)?int(?:eger)?\d*|long|short|byte|(?:small|big)?serial)$/],
  ["decimal", /^(?:(?:big)?numeric|(?:big)?decimal|number)$/],
  ["float", /^(?:float\d*|double(?:precision)?|real)$/],
  ["boolean", /^(?:bool(?:ean)?|bit)$/],
  ["date", /^date$/],
  ["timestamp", /^(?:timestamp(?:[nl]?tz|with(?:out)?timezone)?|(?:small)?datetime\d*)$/],
];
/** Maps a type to the narrower types whose values it also accepts. */
const NARROWER_TYPES: Partial<Record<DeclaredType["type"], DeclaredType["type"][]>> = {
  float: ["integer", "decimal"],
  decimal: ["integer"],
  timestamp: ["date"],
};

function parseTypeName(name: string): DeclaredType["type"] | undefined {
  const normalized = name.toLowerCase().replace(/[([][^([]*[)\]]|[_ ]|d?type$/g, "");
  return TYPE_NAMES.find(([, names]) => names.test(normalized))?.[0];
}

/** Returns false if the column cannot be declared with the type, or if the expectation has a row condition. */
function tryDeclareType({ writer, columns }: Context, column: string, declared: DeclaredType): boolean {
  const { type, format } = declared;
  if (writer.options.when || !columns.declareType(column, declared, writer.location)) return false;
  if (writer.options.tolerance || writer.options.severity)
    writer.addCaveat("Other rules skip a value that is not of the type.");
  writer.addCheck(column, "type", type);
  writer.addColumn(column, { format, scale: type === "decimal" ? EXACT_NUMBER.scale : undefined });
  return true;
}

function addTypeCheck(context: Context, column: string, names: string[]): void {
  const { writer, columns } = context;
  const known = new Set(names.flatMap((name) => parseTypeName(name) ?? []));
  if (known.size === 0) throw new UntranslatableError(`The rule language has no type like ${names.join(" or ")}.`);
  if (known.has("text")) {
    if (known.size === 1) columns.readAs(column, "text");
    writer.addCaveat("Any value can be read as text, so only the column's presence is checked.");
    return;
  }
  writer.addCaveat("It checks that each value can be read as the type, not how the source declares the column.");
  const types = [...known].filter((type) => ![...known].some((other) => NARROWER_TYPES[other]?.includes(type)));
  if (types.length === 1 && types[0] && tryDeclareType(context, column, { type: types[0] })) return;
  const text = columns.readAs(column, "text");
  const sqlTypes = types.map((type) => (type === "decimal" ? `decimal(38, ${EXACT_NUMBER.scale})` : type));
  const assert = sqlTypes.map((type) => `TRY_CAST(${text} AS ${type}) IS NOT NULL`).join(" OR ");
  writer.addRule([column, "is", ...types], { when: `${text} IS NOT NULL`, assert });
}

const typeExpectation = forColumn({ type_: z.string().optional() }, (context, column, { type_ }) => {
  if (type_) addTypeCheck(context, column, [type_]);
});

export const typeExpectations: Record<string, Expectation> = {
  expect_column_values_to_be_of_type: typeExpectation,
  expect_column_type_to_be: typeExpectation,
  expect_column_values_to_be_in_type_list: forColumn(
    { type_list: z.array(z.string()).optional() },
    (context, column, { type_list }) => type_list && addTypeCheck(context, column, type_list),
  ),
  expect_column_values_to_match_strftime_format: forColumn(
    { strftime_format: z.string() },
    (context, column, { strftime_format: format }) => {
      const type = /%[HIMSfz]/.test(format) ? "timestamp" : "date";
      if (/%[Yy]/.test(format) && tryDeclareType(context, column, { type, format: convertStrptimeFormat(format) }))
        return;
      context.writer.addCaveat("Days, months and hours need their leading zeros.");
      context.columns.readAs(column, "text");
      context.writer.addCheck(column, "template", format);
    },
  ),
  expect_column_values_to_be_dateutil_parseable: forColumn({}, ({ writer, columns }, column) => {
    writer.addCaveat(
      "It takes what a `timestamp` does, and dates such as 03/05/2024. dateutil takes more, even a bare number.",
    );
    const text = columns.readAs(column, "text");
    const buildYearFirstSql = (order: string): string =>
      `regexp_replace(${text}, '^(\\d\\d?)[-/.](\\d\\d?)[-/.](\\d{4})', '${order}')`;
    const candidates = [buildYearFirstSql("\\3/\\1/\\2"), buildYearFirstSql("\\3/\\2/\\1")];
    const assert = candidates.map((candidate) => `TRY_CAST(${candidate} AS timestamp) IS NOT NULL`).join(" OR ");
    writer.addRule([column, "is a date"], { description: `${column} is a date`, when: `${text} IS NOT NULL`, assert });
  }),
};
