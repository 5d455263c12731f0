import { expect, test } from "vitest";
import { parse } from "yaml";
import { importRules } from "../../../src/importers/import.ts";
import { toText, useImports } from "../../support/importers.ts";

const run = useImports();

const DATA = `id,kind,amount,qty,is_open,seen_at
1,a,10.5,1,true,2026-03-02 08:00
2,a,20,2,false,2026-03-01 08:00
3,B,30,3,true,2026-02-20 08:00
5,b,,3,true,2026-02-19 08:00
6,,-5,9,false,2026-02-18 08:00
`;
const tables = { other: "id,kind\n1,a\n2,a\n3,x\n" };
const [U, E] = ["dbt_utils.", "dbt_expectations.expect_"];
const to = "ref('other')";

// Each case has its column, the test, its arguments, and the failing rows or whether the table fails.
const cases = [
  ["amount", "not_null", { config: { where: "is_open and qty > 1" } }, [4]],
  ["kind", "unique", {}, [1, 2]],
  ["kind", "accepted_values", { arguments: { values: ["a", "b"] } }, [3]],
  ["id", "relationships", { to, field: "id" }, [4, 5]],
  ["id", `${U}relationships_where`, { to, field: "id", from_condition: "id < 5", to_condition: "kind = 'a'" }, [3]],
  ["amount", `${U}accepted_range`, { min_value: 10.5, inclusive: false }, [1, 5]],
  ["amount", `${U}expression_is_true`, { expression: "<= qty * 10" }, [1]],
  ["id", `${U}sequential_values`, {}, [4]],
  ["kind", `${U}cardinality_equality`, { to, field: "kind" }, true],
  ["amount", `${U}not_null_proportion`, { at_least: 0.8 }, false],
  [null, `${U}recency`, { field: "seen_at", datepart: "hour", interval: 2 }, false],
  [null, `${U}fewer_rows_than`, { compare_model: to }, true],
  [null, `${U}equality`, { compare_model: to }, true],
  ["kind", `${E}column_values_to_be_in_set`, { value_set: ["a", "b"] }, [3, 5]],
  ["kind", `${E}column_values_to_match_regex`, { regex: "b", flags: "i" }, [1, 2]],
  [
    "kind",
    `${E}column_values_to_not_match_like_pattern_list`,
    { like_pattern_list: ["a%", "b"], match_on: "all" },
    [1, 2, 4],
  ],
  ["kind", `${E}column_value_lengths_to_be_between`, { min_value: 1 }, false],
  ["qty", `${E}column_values_to_be_increasing`, { sort_column: "id" }, [4]],
  ["amount", `${E}column_values_to_be_within_n_stdevs`, { sigma_threshold: 1.2 }, [5]],
  ["amount", `${E}column_values_to_be_within_n_stdevs`, { group_by: ["kind"] }, false],
  ["amount", `${E}column_quantile_values_to_be_between`, { quantile: 0.5, min_value: 15.25, max_value: 15.25 }, false],
  ["qty", `${E}column_proportion_of_unique_values_to_be_between`, { min_value: 0.9 }, true],
  ["kind", `${E}column_distinct_values_to_contain_set`, { value_set: ["a", "c"] }, true],
  ["kind", `${E}column_most_common_value_to_be_in_set`, { value_set: ["a"], top_n: 1, ties_okay: true }, false],
  ["kind", `${E}column_values_to_have_consistent_casing`, { display_inconsistent_columns: true }, true],
  ["seen_at", `${E}row_values_to_have_recent_data`, { datepart: "minute", interval: 30 }, true],
  [null, `${E}row_values_to_have_data_for_every_n_datepart`, { date_col: "seen_at" }, true],
  [null, `${E}compound_columns_to_be_unique`, { column_list: ["qty", "is_open"] }, [3, 4]],
  [null, `${E}table_row_count_to_equal_other_table`, { compare_model: to, tolerance: 2 }, false],
  [
    null,
    `${E}table_aggregation_to_equal_other_table`,
    { compare_model: to, expression: "sum(id)", group_by: ["kind"] },
    true,
  ],
  [null, `${E}table_columns_to_contain_set`, { column_list: ["ID", "absent"] }, true],
];

test("each test fails the rows that it fails in dbt", async () => {
  const data_tests = cases.map(([column_name, name, options], index) => ({
    [name]: { ...options, name: `t${index}_`, ...(column_name && { column_name }), tags: `t${index}` },
  }));
  const { untranslated, failed } = await run({ models: [{ name: "m", data_tests }] }, DATA, { tables });
  expect(untranslated).toEqual([]);
  const checkIds = ["amount.required", "kind.unique", "kind.in", undefined, undefined, "amount.gt"];
  const results = cases.map(([, name, , expected], index) => {
    const id = Object.keys(failed).find((rule) => rule === checkIds[index] || rule.startsWith(`t${index}_`));
    return [name, Array.isArray(expected) ? failed[id] : id !== undefined];
  });
  expect(results).toEqual(cases.map(([, name, , expected]) => [name, expected]));
  expect(Object.keys(failed).filter((id) => !/^t\d/.test(id) && !checkIds.includes(id))).toEqual([]);
});

test.each([
  ["unique", { error_if: ">1" }, "warn"],
  ["unique", { error_if: ">=1" }, "fail"],
  ["unique", { severity: "WARN", warn_if: ">1" }, "pass"],
  ["not_null", { error_if: ">1" }, "warn"],
])("%s with %j counts failures as dbt does", async (name, config, verdict) => {
  const document = { models: [{ name: "m", columns: [{ name: "kind", tests: [{ [name]: { config } }] }] }] };
  expect(await run(document, DATA)).toMatchObject({ verdict, untranslated: [] });
});

test("a source's freshness and owner are inherited, and what is not translated is listed", async () => {
  const freshness = { warn_after: { count: 30, period: "minute" }, error_after: { count: 1, period: "day" } };
  const tests = ["own_macro", { accepted_values: { values: "{{ list_kinds() }}" } }];
  const table = { name: "events", columns: [{ name: "kind", tests }] };
  const source = {
    name: "app",
    meta: { owner: "@ops" },
    config: { freshness, loaded_at_field: "seen_at" },
    tables: [table],
  };
  const { verdict, omitted, rulesets } = await run({ sources: [source] }, DATA);
  expect([verdict, omitted]).toEqual(["warn", ["column kind, own_macro", "column kind, accepted_values"]]);
  expect(parse(rulesets[0].text).owner).toBe("ops");
});

test("a manifest gives each ruleset its key and sources", async () => {
  const createTest = (name, kwargs) => ({
    resource_type: "test",
    test_metadata: {
      name,
      namespace: null,
      kwargs: { column_name: "id", model: "{{ get_where_subquery(ref('m')) }}", ...kwargs },
    },
    config: { severity: "ERROR", where: null, limit: null, fail_calc: "count(*)", error_if: "!= 0", warn_if: "!= 0" },
  });
  const nodes = {
    "model.p.m": { resource_type: "model", name: "m", schema: "marts", alias: "orders" },
    "model.p.other": { resource_type: "model", name: "other", schema: "marts" },
    "test.p.a": createTest("unique"),
    "test.p.b": createTest("not_null"),
    "test.p.c": createTest("relationships", { to, field: "id" }),
    "test.p.singular": { resource_type: "test" },
  };
  const metadata = { dbt_schema_version: "https://schemas.getdbt.com/dbt/manifest/v12.json" };
  const { rulesets, untranslated } = await importRules(toText({ metadata, nodes }), { connection: "dwh" });
  expect(untranslated.map(({ at }) => at)).toEqual(["test.p.singular"]);
  expect(parse(rulesets[0].text)).toMatchObject({
    key: ["id"],
    source: { connection: "dwh", table: "marts.orders" },
    tables: { other: { source: { table: "marts.other" } } },
  });
});
