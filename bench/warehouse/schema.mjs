// A retail warehouse of 40 tables and 3 views, with about 4.6 million rows. The same seed gives the same data.

const choose = (...values) => `(ARRAY['${values.join("','")}'])[1 + floor(random() * ${values.length})]`;
const MONEY = "round((1 + random() * 400)::numeric, 2)";
const QUANTITY = "1 + floor(random() * 9)::int";
const DAY = "date '2024-01-01' + floor(random() * 900)::int";
const TIME = "timestamptz '2024-01-01Z' + floor(random() * 77e6) * interval '1 second'";

/** A `declared` foreign key is a constraint. An `undeclared` one has orphans in `orphanShare` of the rows. */
const declared = (parent) => ({ parent, isDeclared: true, orphanShare: 0 });
const undeclared = (parent, orphanShare = 0) => ({ parent, isDeclared: false, orphanShare });
const createDimension = (name, rowCount, columns = {}) => ({
  name,
  rowCount,
  columns: { id: "n", name: "initcap(left(md5(n::text), 12))", ...columns },
});
const createFact = (name, rowCount, columns, options = {}) => ({
  name,
  rowCount,
  columns: { id: "n", ...columns, created_at: TIME },
  ...options,
});

/** The first column is the primary key, unless `key` is given. Null means that no key is declared. */
export const TABLES = [
  createDimension("countries", 60),
  createDimension("regions", 400, { country_id: declared("countries") }),
  createDimension("currencies", 30),
  createDimension("channels", 6),
  createDimension("carriers", 14),
  createDimension("brands", 900),
  createDimension("categories", 250, { parent_id: undeclared("categories") }),
  createDimension("departments", 40),
  createDimension("stores", 350, { region_id: declared("regions"), opened: DAY }),
  createDimension("warehouses", 25, { region_id: undeclared("regions") }),
  createDimension("suppliers", 2000, { country_id: declared("countries"), tax_id: "'T' || 1000000 + n" }),
  createDimension("employees", 8000, {
    department_id: declared("departments"),
    manager_id: declared("employees"),
    ssn: "to_char(100000000 + n * 997, 'FM000-00-0000')",
    hired: DAY,
  }),
  createDimension("customers", 200_000, {
    email: "'user' || n || '@example.com'",
    segment: choose("consumer", "business", "public"),
    region_id: declared("regions"),
    born: "date '1950-01-01' + floor(random() * 19000)::int",
  }),
  createDimension("products", 30_000, {
    sku: "'SKU-' || lpad(n::text, 6, '0')",
    brand_id: declared("brands"),
    category_id: undeclared("categories"),
    price: MONEY,
  }),
  createDimension("campaigns", 500, { channel_id: undeclared("channels"), budget: MONEY }),
  createDimension("coupons", 5000, { campaign_id: declared("campaigns") }),
  createFact("addresses", 240_000, { customer_id: declared("customers"), kind: choose("billing", "shipping") }),
  createFact("orders", 500_000, {
    customer_id: declared("customers"),
    store_id: declared("stores"),
    billing_address_id: undeclared("addresses"),
    status: choose("open", "paid", "shipped", "returned"),
    total: MONEY,
  }),
  {
    name: "order_lines",
    rowCount: 1_200_000,
    key: "order_id, line_number",
    columns: {
      order_id: { ...declared("orders"), value: "1 + (n - 1) / 3" },
      line_number: "1 + (n - 1) % 3",
      product_id: undeclared("products", 0.0001),
      quantity: QUANTITY,
      price: MONEY,
    },
  },
  createFact(
    "returns",
    40_000,
    { order_id: "1 + floor(random() * 400000)::int", line_number: "1 + n % 3", reason: choose("damaged", "late") },
    { compositeKey: { columns: "order_id, line_number", parent: "order_lines", isDeclared: true } },
  ),
  createFact(
    "line_discounts",
    90_000,
    { order_id: "1 + floor(random() * 400000)::int", line_number: "1 + n % 3", coupon_id: undeclared("coupons") },
    { compositeKey: { columns: "order_id, line_number", parent: "order_lines", isDeclared: false } },
  ),
  createFact("payments", 450_000, {
    order_id: declared("orders"),
    currency_id: undeclared("currencies"),
    amount: MONEY,
  }),
  createFact("refunds", 30_000, { payment_id: declared("payments"), amount: MONEY }),
  createFact("shipments", 380_000, { order_id: undeclared("orders", 0.001), carrier_id: declared("carriers") }),
  createFact("invoices", 120_000, { order_id: declared("orders"), amount: MONEY, due: DAY }),
  createFact("reviews", 80_000, {
    product_id: declared("products"),
    customer_id: undeclared("customers"),
    stars: "1 + n % 5",
  }),
  createFact("tickets", 35_000, {
    customer_id: undeclared("customers"),
    assigned_employee_id: undeclared("employees"),
  }),
  createFact("purchase_orders", 25_000, { supplier_id: declared("suppliers"), total: MONEY }),
  createFact("receipts", 60_000, { purchase_order_id: undeclared("purchase_orders"), quantity: QUANTITY }),
  createFact("shifts", 150_000, {
    employee_id: declared("employees"),
    store_id: undeclared("stores"),
    hours: QUANTITY,
  }),
  createFact("bank_accounts", 2000, {
    supplier_id: declared("suppliers"),
    account_number: "lpad((n * 7919)::text, 10, '0')",
  }),
  createFact("web_sessions", 250_000, { customer_id: undeclared("customers", 0.01) }, { key: null }),
  createFact("page_views", 500_000, { web_session_id: undeclared("web_sessions"), seconds: QUANTITY }, { key: null }),
  {
    name: "inventory",
    rowCount: 150_000,
    key: "warehouse_id, product_id",
    columns: {
      warehouse_id: { ...declared("warehouses"), value: "1 + n % 25" },
      product_id: { ...declared("products"), value: "1 + n / 25" },
      on_hand: QUANTITY,
    },
  },
  {
    name: "exchange_rates",
    rowCount: 27_000,
    key: "currency_id, day",
    columns: {
      currency_id: { ...undeclared("currencies"), value: "1 + n % 30" },
      day: "date '2024-01-01' + n / 30",
      rate: MONEY,
    },
  },
  createFact("gift_cards", 0, { customer_id: declared("customers"), balance: MONEY }),
  createFact('"Sales Targets"', 4200, { '"Store ID"': undeclared("stores"), '"Target (€)"': MONEY }),
  createFact('"user"', 3000, { employee_id: declared("employees"), '"group"': choose("admin", "staff") }),
  createDimension("finance.accounts", 600),
  createFact('finance."LedgerEntries"', 100_000, { '"AccountId"': undeclared("finance.accounts"), '"Amount"': MONEY }),
];

export const VIEWS = {
  open_orders: "VIEW open_orders AS SELECT * FROM orders WHERE status = 'open'",
  daily_sales: "VIEW daily_sales AS SELECT created_at::date AS day, sum(total) AS total FROM orders GROUP BY 1",
  store_totals: "MATERIALIZED VIEW store_totals AS SELECT store_id, count(*) AS order_count FROM orders GROUP BY 1",
};

function buildValueSql(column) {
  if (typeof column === "string") return column;
  const { rowCount } = TABLES.find(({ name }) => name === column.parent);
  const orphanOffset = `CASE WHEN random() < ${column.orphanShare} THEN ${rowCount} ELSE 0 END`;
  return column.value ?? `1 + floor(random() * ${rowCount})::int + ${orphanOffset}`;
}

export function listForeignKeys({ columns, compositeKey }) {
  const keys = Object.entries(columns).flatMap(([name, column]) => (column.parent ? { ...column, columns: name } : []));
  return compositeKey ? [...keys, compositeKey] : keys;
}

export function buildSchemaSql() {
  const tableStatements = TABLES.flatMap((table) => {
    const { name, rowCount, columns, key = "id" } = table;
    const selectList = Object.entries(columns).map(([column, value]) => `${buildValueSql(value)} AS ${column}`);
    return [
      `CREATE TABLE ${name} AS SELECT ${selectList} FROM generate_series(1, ${rowCount}) n`,
      ...(key ? [`ALTER TABLE ${name} ADD PRIMARY KEY (${key})`] : []),
      ...listForeignKeys(table)
        .filter(({ isDeclared }) => isDeclared)
        .map(
          (foreignKey) => `ALTER TABLE ${name} ADD FOREIGN KEY (${foreignKey.columns}) REFERENCES ${foreignKey.parent}`,
        ),
    ];
  });
  const viewStatements = Object.values(VIEWS).map((view) => `CREATE ${view}`);
  return ["SELECT setseed(0.5)", "CREATE SCHEMA finance", ...tableStatements, ...viewStatements, "ANALYZE"].join(";\n");
}
