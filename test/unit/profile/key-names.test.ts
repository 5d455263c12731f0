import { expect, test } from "vitest";
import { createRulesetIds } from "../../../src/profile/schema/draft-schema.ts";
import { proposeForeignKeys } from "../../../src/profile/schema/key-names.ts";

/** Parses `name(a*, b)`, in which `*` marks the primary key. */
function parseTable(text) {
  const [name, ...columns] = text.split(/[(),]+ ?/).filter(Boolean);
  const key = columns.filter((column) => column.endsWith("*")).map((column) => column.slice(0, -1));
  return {
    ...{ schema: "public", name, isView: false, uniqueKeys: [], foreignKeys: [] },
    columns: columns.map((column) => ({ name: column.replace("*", ""), type: "integer" })),
    primaryKey: key.length > 0 ? key : null,
  };
}

test.each([
  ["orders(id*, billing_address_id)", "addresses(id*)", ["billing_address_id addresses.id"]],
  ["Product(ProductID*, CategoryID)", "Categories(CategoryID*)", ["CategoryID Categories.CategoryID"]],
  ["fct_sales(customer_sk)", "dim_customer(customer_sk)", ["customer_sk dim_customer.customer_sk"]],
  ["orders(o_orderkey, o_custkey)", "customer(c_custkey)", ["o_custkey customer.c_custkey"]],
  ["ventas(id_venta*, id_cliente)", "clientes(id_cliente*)", ["id_cliente clientes.id_cliente"]],
  ["orders(id*, customer_fk)", "customers(id*)", ["customer_fk customers.id"]],
  ["stores(id*, country)", "countries(code*)", ["country countries.code"]],
  ["sales(id*, sku)", "products(sku*)", ["sku products.sku"]],
  ["nodes(id*, parent_id)", "others(id*)", ["parent_id nodes.id"]],
  ["notes(id*, order_id, line)", "lines(order_id*, line*)", ["order_id,line lines.order_id,line"]],
  ["profiles(customer_id*)", "customers(customer_id*)", ["customer_id customers.customer_id"]],
  ["customers(customer_id*)", "profiles(customer_id*)", []],
  ["orders(id*, name, paid)", "tags(name*)", []],
])("%s and %s give %j", (child, parent, expected) => {
  const tables = [child, parent].map(parseTable);
  const proposals = proposeForeignKeys(tables[0], tables);
  expect(proposals.map((key) => `${key.columns} ${key.parent.name}.${key.parentColumns}`)).toEqual(expected);
});

test("tables whose names differ only by case, punctuation or script get distinct ruleset ids", () => {
  const tables = ["orders", "Orders", "a b", "a-b", "订单", "客户"].map(parseTable);
  const ids = [...createRulesetIds("dw", [...tables, { schema: "a", name: "b" }], "public").values()];
  expect(ids[0]).toBe("dw-orders");
  expect(new Set(ids).size).toBe(7);
});
