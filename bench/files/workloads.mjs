// Workloads for the file benchmarks. Each writes its data into `directory`, and returns its path and ruleset.
import { createWriteStream, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { parse } from "yaml";
import { writeEnrollments } from "../enrollments/generate.mjs";
import { COUNTRIES, writeOrders } from "../orders/generate.mjs";
import { BRANCHES, writePayments } from "../payments/generate.mjs";
import { copyQueryToFile, writeOnce } from "../support/generate.mjs";

const FILE_COUNT = 100;
const DATASETS = {
  orders: { write: writeOrders, lookups: { countries: ["code", ...COUNTRIES].join("\n") } },
  payments: { write: writePayments, lookups: { branches: ["branch", ...BRANCHES].join("\n") } },
  enrollments: { write: writeEnrollments, lookups: {} },
};
const readRuleset = (name) =>
  parse(readFileSync(new URL(`../${name}/ruleset.yaml`, import.meta.url), "utf8"), { schema: "failsafe" });
const buildRange = (length) => Array.from({ length }, (_, index) => index);

async function writeRows(path, header, count, buildCells) {
  await pipeline(function* () {
    yield `${header.join(",")}\n`;
    for (let from = 1; from <= count; from += 1000) {
      yield buildRange(Math.min(1000, count - from + 1))
        .map((index) => `${buildCells(from + index).join(",")}\n`)
        .join("");
    }
  }, createWriteStream(path));
}

/** Hashes `row` to a uniformly distributed integer from 0 to `limit` - 1. */
const hashRow = (row, limit) => (Math.imul(row, 2654435761) >>> 0) % limit;

async function setUpDataset(name, directory, rows, invalidFraction = 0.01) {
  const { write, lookups } = DATASETS[name];
  const path = `${name}-${rows}-${invalidFraction}.csv`;
  await writeOnce(join(directory, path), (target) => write(target, { rows, invalidFraction }));
  return { path, ruleset: readRuleset(name), lookups };
}

const defineFirstRun = (name) => ({
  title: `3 million rows of CSV, ${name}`,
  setUp: (directory, scale) => setUpDataset(name, directory, 3e6 * scale),
});

const defineHalfWrongRerun = (name) => ({
  title: `A million rows, half wrong, again, ${name}`,
  isRerun: true,
  setUp: (directory, scale) => setUpDataset(name, directory, 1e6 * scale, 0.5),
});

export const workloads = {
  upload: { ...defineFirstRun("orders"), title: "3 million rows of CSV, uploaded", isUploaded: true },
  csv: { ...defineFirstRun("orders"), hasDuckDbBaseline: true },
  parquet: {
    title: "3 million rows of Parquet, orders",
    hasDuckDbBaseline: true,
    async setUp(directory, scale) {
      const workload = await setUpDataset("orders", directory, 3e6 * scale);
      const types = {
        order_id: "BIGINT",
        qty: "INTEGER",
        price: "DECIMAL(12, 2)",
        discount: "DECIMAL(4, 2)",
        ordered: "DATE",
      };
      const casts = Object.entries(types).map(([name, type]) => `TRY_CAST(${name} AS ${type}) AS ${name}`);
      const query = `SELECT * REPLACE (${casts}) FROM read_csv('${join(directory, workload.path)}', all_varchar = true)`;
      const path = workload.path.replace(/csv$/, "parquet");
      await writeOnce(join(directory, path), (target) => copyQueryToFile(query, target, "FORMAT parquet"));
      return { ...workload, path };
    },
  },
  payments: defineFirstRun("payments"),
  enrollments: defineFirstRun("enrollments"),
  directory: {
    title: "100 files again, one changed",
    isRerun: true,
    async setUp(directory, scale) {
      const rows = (3e6 * scale) / FILE_COUNT;
      const getPath = (index) => join(directory, `days-${rows}`, `${100 + index}.csv`);
      const write = (path, index, invalidFraction) =>
        writeOrders(path, { rows, firstRow: 1 + index * rows, invalidFraction });
      mkdirSync(join(directory, `days-${rows}`), { recursive: true });
      for (const index of buildRange(FILE_COUNT)) {
        // These files are the ones that `change` rewrites.
        if (index % 10 === 5) await write(getPath(index), index);
        else await writeOnce(getPath(index), (path) => write(path, index));
      }
      // The file gets other values in nearly every row, so about 300 anomalies resolve and as many open.
      const change = (round) => {
        const index = (45 + 10 * round) % FILE_COUNT;
        return write(getPath(index), index, 0.01 + 0.001 * Math.ceil(round / 10));
      };
      return { path: `days-${rows}/*.csv`, ruleset: readRuleset("orders"), lookups: DATASETS.orders.lookups, change };
    },
  },
  wide: {
    title: "300 columns and 1,000 checks, 100,000 rows",
    async setUp(directory, scale) {
      const kinds = [
        {
          checks: { type: "integer", required: "true", min: "0", max: "999" },
          buildValid: (n) => n % 1000,
          invalid: "1000",
        },
        {
          checks: { required: "true", pattern: "[A-Z]\\d+", length: { max: "6" } },
          buildValid: (n) => `K${n % 9973}`,
          invalid: "k1",
        },
        { checks: { type: "decimal", min: "0", max: "100" }, buildValid: (n) => `${n % 100}.${n % 97}`, invalid: "-1" },
      ];
      const columns = buildRange(300).map((index) => ({ name: `c${index}`, ...kinds[index % 3] }));
      const buildCells = (row) => [
        row,
        ...columns.map(({ buildValid, invalid }, index) =>
          hashRow(row, 30_000) === index ? invalid : buildValid(row * 31 + index),
        ),
      ];
      await writeRows(join(directory, "wide.csv"), ["id", ...columns.map(({ name }) => name)], 1e5 * scale, buildCells);
      return {
        path: "wide.csv",
        ruleset: { key: ["id"], columns: Object.fromEntries(columns.map(({ name, checks }) => [name, checks])) },
      };
    },
  },
  wrong: { ...defineHalfWrongRerun("orders"), title: "A million rows, half wrong, first run", isRerun: false },
  "wrong-again": defineHalfWrongRerun("orders"),
  "payments-wrong-again": defineHalfWrongRerun("payments"),
  "enrollments-wrong-again": defineHalfWrongRerun("enrollments"),
  lookup: {
    title: "3 million rows against a lookup of a million",
    async setUp(directory, scale) {
      const size = Math.round(1e6 * scale);
      await writeRows(join(directory, "parts.csv"), ["id", "part"], 3 * size, (row) => [
        row,
        `P-${hashRow(row, Math.round(1.001 * size))}`,
      ]);
      const parts = ["part", ...buildRange(size).map((index) => `P-${index}`)].join("\n");
      return {
        path: "parts.csv",
        ruleset: { key: ["id"], columns: { part: { in: { lookup: "parts" } } } },
        lookups: { parts },
      };
    },
  },
  grain: {
    title: "A grain of five text columns, 3 million rows",
    async setUp(directory, scale) {
      const grain = ["region", "store", "till", "day", "receipt"];
      const buildCells = (n) => [
        `region-${n % 12}`,
        `store-${n % 997}`,
        `till-${n % 9}`,
        `day-${n % 365}`,
        `receipt-${hashRow(n, 2 ** 32)}`,
      ];
      await writeRows(join(directory, "sales.csv"), grain, 3e6 * scale, (row) =>
        buildCells(row % 1000 === 0 ? row - 7 : row),
      );
      return { path: "sales.csv", ruleset: { columns: {}, rules: [{ id: "grain", grain }] } };
    },
  },
  text: {
    title: "Long non-ASCII text, 300,000 rows",
    async setUp(directory, scale) {
      const words = ["Grüße", "déjà", "Москва", "東京都", "καλημέρα", "łódź", "naïve"];
      const buildText = (row) =>
        buildRange(hashRow(row, 100) === 0 ? 170 : 100)
          .map((index) => words[(row + index * index) % words.length])
          .join(" ");
      await writeRows(join(directory, "notes.csv"), ["id", "note"], 3e5 * scale, (row) => [row, buildText(row)]);
      return {
        path: "notes.csv",
        ruleset: { key: ["id"], columns: { note: { required: "true", length: { max: "800" }, pattern: "[^<>]+" } } },
      };
    },
  },
};
