import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { createFileInput, createReadSpec, getPresences, readTable } from "../../support/sources.ts";

// Written by pyarrow, as DuckDB cannot write it: box (a struct with its own qty), qty, QTY, price (76 digits), part.
const createFixtureInput = () =>
  createFileInput(readFileSync(new URL("../../fixtures/awkward.parquet", import.meta.url)));

test("a repeated column name is reported, as in the other formats", async () => {
  const table = await readTable(createFixtureInput(), createReadSpec(["qty", "part"]));
  expect(table.header).toEqual(["box", "qty", "QTY", "price", "part"]);
  expect(getPresences(table)).toEqual(["repeated", "present"]);
});

test("a decimal that would be rounded is refused, if it is read", async () => {
  await expect(readTable(createFixtureInput(), createReadSpec(["price"]))).rejects.toThrow(
    '"price" is a decimal of more than 38',
  );
});
