import { describe, expect, test } from "vitest";
import { createWorkbook } from "../../support/sources/workbook.ts";
import { createBytesInput, createFileInput, createReadSpec, readRows, readTable } from "../../support/sources.ts";

const toWorkbook = (csv) => createWorkbook({ S: csv.split("\n").map((line) => line.split(",")) });

describe.each([
  ["CSV", (csv) => createFileInput(csv)],
  ["a workbook", (csv) => createBytesInput(toWorkbook(csv))],
])("in %s", (_, createInput) => {
  test.each([
    ["Site,Stock,\n,Opening,Closing\nNorth,5,6", ["Site", "Opening", "Closing"]],
    ["Report,,\nSite,Stock,Stock\n,Opening,Closing\nNorth,5,6", ["Site", "Opening", "Closing"]],
    ["Site,Q1,Q2\n,Sales,Sales\nNorth,5,6", ["Site", "Q1 Sales", "Q2 Sales"]],
    [",Stock,\nSite,In,Out\nNorth,5,6", ["Site", "Stock In", "Stock Out"]],
  ])("a header of two rows names the columns of both: %j", async (csv, names) => {
    const rows = await readRows(createInput(csv), createReadSpec(names));
    expect(rows).toEqual([[csv.split("\n").length, "North", "5", "6"]]);
  });

  test("a first row that contains the name of an absent column is data", async () => {
    const rows = await readRows(createInput("Site,Status\nNorth,Closing"), createReadSpec(["Site", "Closing"]));
    expect(rows).toEqual([[2, "North", null]]);
  });

  test.each([
    ["Parts,,,\n,As of May,,\nGroup,Kind,Item,\n1,,,Metal\n,12,,Bolts\n,,123,Short", ["Group", "Kind", "Item"]],
    ["Printed:,2026-03-01,\nsku,qty,bin\nA,1,2\nB,3,4", ["sku", "qty", "bin"]],
    ["Stock,North,\nsku,qty,bin\nA,1,2\nB,3,4", ["sku", "qty", "bin"]],
    ["Site,Stock,\n,Opening,Closing\nNorth,5,6\nSouth,7,8", ["Site", "Opening", "Closing"]],
    [",name\n0,Ann\n1,Bo", ["", "name"]],
    ["a,b,\nx,y,z\nu,v,w", ["a", "b"]],
    ["name\nAnn,Lee\nBo\nCy", ["name"]],
  ])("with no requested column, the header is found by its shape: %j", async (csv, expected) => {
    expect((await readTable(createInput(csv), createReadSpec([], { everyColumn: true }))).header).toEqual(expected);
  });
});

test.each(["qty\n4\n\x1a", "qty\r\n4\x1a", "qty\n4\n\x1a\x1a\r\n"])(
  "an end-of-file mark is no data in %j",
  async (csv) => {
    expect(await readRows(createFileInput(csv), createReadSpec(["qty"]))).toEqual([[2, "4"]]);
  },
);
