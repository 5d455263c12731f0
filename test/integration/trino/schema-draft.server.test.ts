import { expect, test } from "vitest";
import { parse } from "yaml";
import { createWorkDirectory } from "../../support/cli.ts";
import { useCluster } from "../../support/trino.ts";

const { url, sql } = useCluster();

test("a schema's draft infers the keys and foreign keys that Trino does not declare", async () => {
  await sql(
    "CREATE TABLE nation AS SELECT nationkey, name, CAST(regionkey AS varchar) AS regionkey FROM tpch.tiny.nation",
  );
  await sql("CREATE VIEW region AS SELECT regionkey, name FROM tpch.tiny.region");
  const { assay, read } = createWorkDirectory({}, { ASSAY_CONNECTION_LAKE: url });
  expect(await assay("profile --connection lake --out rules")).toMatchObject({ code: 0, stderr: "" });
  expect(parse(read("rules/lake-region.yaml")).key).toEqual(["regionkey"]);
  const { key, rules } = parse(read("rules/lake-nation.yaml"));
  expect(key).toEqual(["nationkey"]);
  expect(rules.flatMap(({ matches }) => matches ?? [])).toEqual([{ table: "region", on: { regionkey: "regionkey" } }]);
  expect(await assay("check rules/lake-nation.yaml")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("PASS"),
  });
});
