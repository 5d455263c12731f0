// Imports a Great Expectations suite in the 0.18 or 1.x format.
import { z } from "zod";
import { addBlanksCaveat } from "../checks.ts";
import {
  getOwnEntry,
  nameSchema,
  parseElement,
  parseRequiredElement,
  type SourceObject,
  UntranslatableError,
} from "../source-document.ts";
import { type Importer, Translation } from "../translation.ts";
import { aggregateExpectations } from "./aggregates.ts";
import { ColumnTypeInference } from "./columns.ts";
import { translateCondition } from "./conditions.ts";
import { divergenceExpectation } from "./divergence.ts";
import { type Context, defineUnsupported, type Expectation } from "./expectation.ts";
import { getParameterValue, parameterSchema } from "./operands.ts";
import { rowExpectations } from "./rows.ts";
import { tableExpectations } from "./table.ts";
import { typeExpectations } from "./types.ts";
import { valueExpectations } from "./values.ts";

const statisticalTest = defineUnsupported("The rule language has no statistical tests.");
/** Expectations that are evaluated per row, and therefore accept `mostly`. */
const rowLevelExpectations = { ...valueExpectations, ...typeExpectations, ...rowExpectations };
const expectationsByType: Record<string, Expectation> = {
  ...rowLevelExpectations,
  ...aggregateExpectations,
  ...tableExpectations,
  expect_column_kl_divergence_to_be_less_than: divergenceExpectation,
  expect_column_values_to_match_json_schema: defineUnsupported(
    "The rule language has no JSON Schema. Use `path` and `each`.",
  ),
  expect_query_results_to_match_comparison: defineUnsupported(
    "It reads another data source. Use `tables` and a `sql` rule.",
  ),
  expect_column_bootstrapped_ks_test_p_value_to_be_greater_than: statisticalTest,
  expect_column_chisquare_test_p_value_to_be_greater_than: statisticalTest,
  expect_column_pair_cramers_phi_value_to_be_less_than: statisticalTest,
  expect_column_parameterized_distribution_ks_test_p_value_to_be_greater_than: statisticalTest,
};

/** Arguments that only affect how a result is reported. */
const REPORTING_ARGUMENTS = new Set(
  `batch_id catch_exceptions description id include_config meta notes output_strftime_format profiler_config
  rendered_content result_format severity`.split(/\s+/),
);
/** Arguments that have no effect when they are false or empty. */
const FLAG_ARGUMENTS = new Set(["allow_cross_type_comparisons", "auto", "parse_strings_as_datetimes", "windows"]);
const SEVERITIES = { critical: undefined, warning: "warning", info: "info" };

const record = z.record(z.string(), z.unknown());
const suiteSchema = z.object({
  name: nameSchema.optional(),
  expectation_suite_name: nameSchema.optional(),
  expectations: z.array(z.unknown()),
  suite_parameters: record.optional(),
  evaluation_parameters: record.optional(),
});
const entrySchema = z.object({
  type: z.string().optional(),
  expectation_type: z.string().optional(),
  kwargs: record.default({}),
});
const optionsSchema = z.object({
  description: z.string().optional(),
  severity: z.enum(["critical", "warning", "info"]).default("critical"),
  mostly: z.number().min(0).max(1).default(1),
});

/** Rounds up to the six decimals of a tolerance, so that a `mostly` of two thirds allows one row in three. */
const formatTolerance = (mostly: number): string => `${Math.ceil(Number(((1 - mostly) * 1e8).toFixed(4))) / 1e6}%`;

/** A parameter in a bound stays a ruleset parameter. Any other is replaced by the suite's value for it. */
function resolveArguments(context: Context, type: string, kwargs: SourceObject): SourceObject {
  const takesParameters = !/lengths|column_count/.test(type);
  const entries = Object.entries(kwargs).flatMap(([key, value]): [string, unknown][] => {
    if (REPORTING_ARGUMENTS.has(key) || (FLAG_ARGUMENTS.has(key) && (!value || String(value) === ""))) return [];
    const { data: reference } = parameterSchema.safeParse(value);
    if (!reference || (takesParameters && /^(?:min_|max_)?value$/.test(key))) return [[key, value]];
    const resolved = getParameterValue(context, reference);
    if (resolved === undefined)
      throw new UntranslatableError(`The suite has no value for the parameter ${reference.$PARAMETER}.`);
    context.writer.addCaveat(`Its ${key} is fixed at the suite's value for the parameter ${reference.$PARAMETER}.`);
    return [[key, resolved]];
  });
  return Object.fromEntries(entries);
}

function translateEntry(context: Context, entry: unknown): void {
  const { kwargs, ...typeFields } = parseElement(entrySchema, entry);
  const type = (typeFields.type ?? typeFields.expectation_type ?? "").toLowerCase();
  const translate = getOwnEntry(expectationsByType, type);
  if (!translate) throw new UntranslatableError("It is not one of the core expectations.");
  const { row_condition, condition_parser, mostly: rawMostly, ...args } = resolveArguments(context, type, kwargs);
  const { description, severity, mostly } = parseElement(optionsSchema, {
    ...kwargs,
    ...(entry as SourceObject),
    mostly: rawMostly,
  });
  context.writer.options = {
    when: translateCondition(context, row_condition, condition_parser),
    tolerance: mostly < 1 && type in rowLevelExpectations ? formatTolerance(mostly) : undefined,
    severity: SEVERITIES[severity],
    ...(description && { description }),
  };
  translate(context, args);
}

function formatLocation(entry: unknown, index: number): string {
  const { type, expectation_type, kwargs } = entrySchema.safeParse(entry).data ?? {};
  const column = nameSchema.safeParse(kwargs?.column).data;
  return `expectations[${index}] ${type ?? expectation_type ?? ""}${column ? `(${column})` : ""}`.trim();
}

export const greatExpectationsImporter: Importer = {
  description: "a Great Expectations suite (with `expectations`)",
  origin: "a Great Expectations suite",
  canImport: (document) => "expectations" in document,
  translate(document) {
    const suite = parseRequiredElement(suiteSchema, document);
    const [columns, parameters] = [
      new ColumnTypeInference(),
      { ...suite.evaluation_parameters, ...suite.suite_parameters },
    ];
    const runPass = (): Translation => {
      const translation = new Translation(suite.name ?? suite.expectation_suite_name);
      translation.tryTranslate("columns", (writer) => {
        writer.set([], { title: translation.name });
        addBlanksCaveat(writer);
      });
      columns.writeColumns(translation);
      for (const [index, entry] of suite.expectations.entries()) {
        translation.tryTranslate(formatLocation(entry, index), (writer) =>
          translateEntry({ writer, columns, parameters }, entry),
        );
      }
      columns.propagateKinds();
      return translation;
    };
    runPass();
    // The second pass can still find that a column must be read as text.
    runPass();
    return [runPass()];
  },
};
