import { describe, expect, test } from "vitest";
import { importRules } from "../../../src/importers/import.ts";
import { toText, useImports } from "../../support/importers.ts";

const importAndRun = useImports();
const buildSuite = (...entries) => ({
  name: "suite",
  expectations: entries.map(([type, kwargs, extraFields]) => ({ type: `expect_${type}`, kwargs, ...extraFields })),
});

const DATA = `n,m,word,day,id,order
1,1,ab,2024-01-01,9007199254740992,x
2,1,José,2024-01-05,9007199254740993,x
10,,cab,2024-02-30,3,y
,,,,4,
10,12,o'k,2023-12-31,5,y
`;
const [n, word, pair] = [{ column: "n" }, { column: "word" }, { column_A: "n", column_B: "m" }];
const columnList = { column_list: ["n", "m"] };
const WHOLE_TABLE = [];

/** Each case is an expectation type, its kwargs, and its failing rows (omitted if it passes). */
const cases = [
  ["column_values_to_not_be_null", n, [4]],
  ["column_values_to_be_null", { column: "m" }, [1, 2, 5]],
  ["column_values_to_be_unique", n, [3, 5]],
  ["column_values_to_be_between", { ...n, min_value: 2, max_value: 9 }, [1, 3, 5]],
  ["column_values_to_be_between", { ...n, min_value: 2, strict_min: true }, [1, 2]],
  ["column_values_to_be_between", { column: "day", max_value: { $PARAMETER: "now() - timedelta(days=790)" } }, [2, 3]],
  ["column_values_to_be_in_set", { ...n, value_set: [1.0, 2, null] }, [3, 5]],
  ["column_values_to_be_in_set", { ...n, value_set: [] }, [1, 2, 3, 5]],
  ["column_values_to_not_be_in_set", { ...word, value_set: ["o'k"] }, [5]],
  ["column_value_lengths_to_be_between", { ...word, min_value: 2, max_value: 3, strict_min: true }, [1, 2]],
  ["column_values_to_match_regex", { ...word, regex: "ab" }, [2, 5]],
  ["column_values_to_match_regex", { ...word, regex: "^\\w+$" }, [5]],
  ["column_values_to_match_regex", { ...word, regex: "^J|b$" }, [5]],
  ["column_values_to_match_regex", { ...word, regex: "^.{,2}$" }, [2, 3, 5]],
  ["column_values_to_match_regex_list", { ...word, regex_list: ["a", "c"], match_on: "all" }, [1, 2, 5]],
  ["column_values_to_not_match_regex_list", { ...word, regex_list: ["^a", "'"] }, [1, 5]],
  ["column_values_to_match_like_pattern_list", { ...word, like_pattern_list: ["_b", "J%"] }, [3, 5]],
  ["column_values_to_not_match_like_pattern", { column: "order", like_pattern: "x%" }, [1, 2]],
  ["column_values_to_be_increasing", n],
  ["column_values_to_be_increasing", { ...n, strictly: true }, [5]],
  ["column_value_z_scores_to_be_less_than", { ...n, threshold: 0.9 }, [1]],
  ["column_values_to_be_of_type", { column: "day", type_: "DATE" }, [3]],
  ["column_values_to_be_in_type_list", { column: "day", type_list: ["int64", "DateType"] }, [3]],
  ["column_values_to_match_strftime_format", { column: "day", strftime_format: "%Y-%d-%m" }, [3, 5]],
  ["column_values_to_be_dateutil_parseable", { column: "day" }, [3]],
  ["column_pair_values_to_be_equal", pair, [2, 3, 5]],
  ["column_pair_values_to_be_equal", { ...pair, ignore_row_if: "either_value_is_missing" }, [2, 5]],
  ["column_pair_values_a_to_be_greater_than_b", pair, [1, 5]],
  ["column_pair_values_to_be_in_set", { ...pair, value_pairs_set: [[1, 1]] }, [2, 3, 5]],
  ["multicolumn_sum_to_equal", { ...columnList, sum_total: 3 }, [1, 5]],
  ["compound_columns_to_be_unique", { column_list: ["n", "order"] }, [3, 5]],
  ["select_column_values_to_be_unique_within_record", { ...columnList, ignore_row_if: "never" }, [1, 4]],
  ["column_max_to_be_between", { ...n, min_value: 10, max_value: 10 }],
  ["column_median_to_be_between", { ...n, min_value: 6, max_value: 6 }],
  ["column_mean_to_be_between", { ...n, min_value: 0, row_condition: 'col("m") > 99' }, WHOLE_TABLE],
  ["column_proportion_of_unique_values_to_be_between", { ...n, min_value: 0.75, max_value: 0.75 }],
  ["column_proportion_of_non_null_values_to_be_between", { ...n, min_value: 0.81 }, WHOLE_TABLE],
  ["column_quantile_values_to_be_between", { ...n, quantile_ranges: { quantiles: [0.5], value_ranges: [[2, 2]] } }],
  ["column_distinct_values_to_equal_set", { ...n, value_set: [1, 2, 10] }],
  ["column_distinct_values_to_contain_set", { ...n, value_set: [1, 3] }, WHOLE_TABLE],
  ["column_most_common_value_to_be_in_set", { column: "order", value_set: ["x"] }, WHOLE_TABLE],
  ["column_most_common_value_to_be_in_set", { column: "order", value_set: ["x"], ties_okay: true }],
  ["column_to_exist", { column: "absent" }, WHOLE_TABLE],
  ["column_to_exist", { column: "m", column_index: 1 }],
  ["column_to_exist", { column: "m", column_index: 2 }, WHOLE_TABLE],
  ["table_columns_to_match_set", { column_set: ["m", "n"] }, WHOLE_TABLE],
  ["table_columns_to_match_set", { column_set: ["m", "n"], exact_match: false }],
  ["table_row_count_to_equal", { value: 2, row_condition: "order == 'y'", condition_parser: "pandas" }],
];

test.each(cases.map(([type, kwargs, rows]) => [type, kwargs, rows]))("%s %j", async (type, kwargs, rows) => {
  const { failed, omitted } = await importAndRun(buildSuite([type, kwargs]), DATA);
  expect(omitted).toEqual([]);
  const failingRows = Object.values(failed);
  expect(failingRows.length > 0 ? failingRows.flat().sort() : undefined).toEqual(rows);
});

test("mostly is a fraction of the non-missing values, and applies to both bounds together", async () => {
  const getVerdict = async (mostly) =>
    (
      await importAndRun(
        buildSuite(["column_values_to_be_between", { ...n, min_value: 2, max_value: 9, mostly }]),
        DATA,
      )
    ).verdict;
  expect([await getVerdict(0.25), await getVerdict(0.26)]).toEqual(["warn", "fail"]);
  const thirds = buildSuite(["column_values_to_be_in_set", { column: "m", value_set: [1], mostly: 2 / 3 }]);
  expect((await importAndRun(thirds, DATA)).verdict).toBe("warn");
});

test("divergence fails above its threshold and passes below it", async () => {
  // The divergence of (0.5, 0.5) from (0.25, 0.75) is 0.1438.
  const partitions = [
    { column: "order", partition_object: { values: ["x"], weights: [1] }, tail_weight_holdout: 0.75 },
    { ...n, partition_object: { bins: [1, 5, 10], weights: [0.25, 0.75] } },
  ];
  const entries = partitions.flatMap((kwargs) =>
    [0.143, 0.144].map((threshold) => ["column_kl_divergence_to_be_less_than", { ...kwargs, threshold }]),
  );
  expect((await importAndRun(buildSuite(...entries), DATA)).failed).toEqual({
    "order-divergence": [],
    "n-divergence": [],
  });
});

test("expectations can read one column as a number and as text, and long ids stay distinct", async () => {
  const suite = buildSuite(
    ["column_values_to_be_between", { ...n, max_value: 9 }],
    ["column_values_to_match_regex", { ...n, regex: "^1" }],
    ["column_values_to_be_between", { column: "id", min_value: 4 }],
    ["column_values_to_be_between", { column: "id", min_value: 5 }, { severity: "warning" }],
    ["column_values_to_be_unique", { column: "id" }],
  );
  const failed = { "n-in-range": [3, 5], "n-matches": [2], "id.min": [3], "id-min": [3, 4] };
  expect((await importAndRun(suite, DATA)).failed).toEqual(failed);
});

const buildComparison = (name, operator, parameter) => ({ type: "comparison", column: { name }, operator, parameter });

test.each([
  ['col("m") != 1', "great_expectations", [5]],
  ["m != 1", "pandas", [3, 4, 5]],
  ["~(m > 1) & `order` in ['y', 'z'] | n == 2", "pandas", [2, 3]],
  ["m IS NULL AND n = 10", "spark", [3]],
  [
    { type: "or", conditions: [buildComparison("n", "<", 2), buildComparison("order", "NOT_IN", ["x"])] },
    undefined,
    [1, 3, 5],
  ],
])("row_condition %j selects the matching rows", async (row_condition, condition_parser, rows) => {
  const suite = buildSuite(["column_values_to_be_null", { column: "id", row_condition, condition_parser }]);
  expect((await importAndRun(suite, DATA)).failed).toEqual({ "id-is-missing": rows });
});

test("a 0.18 suite's parameters can be overridden by a run", async () => {
  const suite = {
    expectation_suite_name: "Old suite",
    evaluation_parameters: { most: 2 },
    expectations: [
      { expectation_type: "expect_column_values_to_be_between", kwargs: { ...n, max_value: { $PARAMETER: "most" } } },
    ],
  };
  expect(await importAndRun(suite, DATA)).toMatchObject({
    rulesets: [{ id: "old-suite" }],
    failed: { "n.max": [3, 5] },
  });
  expect((await importAndRun(suite, DATA, { params: { most: "10" } })).verdict).toBe("pass");
});

test("queries read the data and other tables", async () => {
  const suite = buildSuite(["table_row_count_to_equal_other_table", { other_table_name: "raw.orders" }]);
  const unexpected_rows_query = "SELECT * FROM {batch} WHERE n > 9;";
  suite.expectations.push({ type: "unexpected_rows_expectation", kwargs: { unexpected_rows_query } });
  const { failed } = await importAndRun(suite, DATA, { tables: { raw_orders: "a\n1\n" } });
  expect(failed).toEqual({ "as-many-rows-as-raw_orders": [], "unexpected-rows": [3, 5] });
});

describe("an untranslatable expectation is reported, and the others are still imported", () => {
  test.each([
    ["column_values_to_be_prime", n, /not one of the core/],
    ["column_values_to_match_json_schema", { ...word, json_schema: {} }, /JSON Schema/],
    ["column_values_to_match_regex", { ...word, regex: "(?<=a)b" }, /RE2/],
    ["column_values_to_be_unique", { ...word, ignore_case: true }, /does not know ignore_case/],
    ["column_values_to_be_unique", { ...word, mostly: 1.5 }, /mostly/],
    ["column_values_to_be_unique", { ...word, row_condition: "word.str.len() > 2" }, /row_condition/],
    ["column_values_to_be_between", { column: "day", min_value: "1/2/2024" }, /ISO 8601/],
    ["column_values_to_be_in_set", { ...word, value_set: { $PARAMETER: "words" } }, /parameter words/],
  ])("%s %j", async (type, kwargs, reason) => {
    const suite = buildSuite([type, kwargs], ["column_values_to_not_be_null", { column: "m" }]);
    const { untranslated, rulesets } = await importRules(toText(suite));
    const location = `expectations[0] expect_${type}(${kwargs.column})`;
    expect(untranslated).toEqual([{ ruleset: "suite", at: location, reason: expect.stringMatching(reason) }]);
    expect(rulesets[0].text).toContain(`# - ${location}:`);
    expect(rulesets[0].text).toContain("m: { required: true }");
  });
});
