// A PostgreSQL of its own, which offers TLS and prints values in other formats than the defaults.
import { chmodSync, chownSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { startPostgres } from "../../../bench/support/postgres.mjs";
import { saveTable } from "../../../src/connectors/save.ts";
import { openPostgres } from "../../../src/store/postgres.ts";
import { createCertificate } from "../../support/certificate.ts";
import { createFileInput, createReadSpec, createReference, readRows } from "../../support/sources.ts";

const NOBODY = 65_534;
const directory = mkdtempSync(join(tmpdir(), "assay-tls-"));
const { certificatePath, keyPath } = createCertificate(directory);
chmodSync(directory, 0o755);
// Under root the server runs as nobody, and it must own its key.
if (process.getuid() === 0) chownSync(keyPath, NOBODY, NOBODY);
const server = await startPostgres({
  ssl: "on",
  ssl_cert_file: certificatePath,
  ssl_key_file: keyPath,
  datestyle: "SQL,DMY",
  timezone: "Asia/Kolkata",
  intervalstyle: "sql_standard",
  extra_float_digits: -14,
  bytea_output: "escape",
  standard_conforming_strings: "off",
});
afterAll(() => {
  server.stop();
  rmSync(directory, { recursive: true });
});

const USES_TLS = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()";

async function queryStore(url, query) {
  const store = await openPostgres(url, 1);
  const [row] = await store.query(query, [], "array").finally(() => store.close());
  return [...row];
}

async function querySource(url, query) {
  const [[, ...cells]] = await readRows(createReference(url, { query }), createReadSpec([], { everyColumn: true }));
  return cells;
}

test.each([
  ["", true],
  ["?sslmode=disable", false],
  [`?sslmode=verify-full&sslrootcert=${certificatePath}`, true],
])("the store and a source with the query '%s' use TLS: %s", async (search, expected) => {
  expect(await queryStore(server.url + search, USES_TLS)).toEqual([expected]);
  expect(await querySource(server.url + search, USES_TLS)).toEqual([String(expected)]);
});

test("sslmode=verify-full still rejects an untrusted certificate", async () => {
  await expect(querySource(`${server.url}?sslmode=verify-full`, USES_TLS)).rejects.toThrow("SELF_SIGNED");
});

test("an output is saved over TLS", async () => {
  const save = () =>
    saveTable(
      { connection: "db", table: "results" },
      { db: `${server.url}?writable=true` },
      { columns: ["id"], csvPath: createFileInput("id\n1\n").path },
    );
  await save();
  await queryStore(
    server.url,
    `CREATE FUNCTION uses_tls() RETURNS boolean LANGUAGE sql AS '${USES_TLS}'; ALTER TABLE results ADD CHECK (uses_tls()); SELECT 1`,
  );
  await expect(save()).resolves.toBeUndefined();
});

const VALUES = `SELECT date '2026-01-06' AS a, timestamptz '2026-01-06 09:00Z' AS b, 1234.5678::float8 AS c, 'a\\b' AS d, '\\x00ff'::bytea AS e`;

test.each(["", "?datestyle=German&timezone=Asia/Tokyo"])(
  "the store reads exact values with the query '%s'",
  async (search) => {
    expect(await queryStore(server.url + search, VALUES)).toEqual([
      "2026-01-06",
      new Date("2026-01-06T09:00Z"),
      1234.5678,
      "a\\b",
      Buffer.from([0, 255]),
    ]);
  },
);

test("a direct connection sets only jit and the start-up parameters that PgBouncer accepts", async () => {
  const query = `SELECT string_agg(lower(name), ' ' ORDER BY lower(name)), 0.1::float8 + 0.2::float8
    FROM pg_settings WHERE source = 'client'`;
  expect(await queryStore(process.env.ASSAY_TEST_POSTGRES_URL, query)).toEqual([
    "application_name client_encoding datestyle jit standard_conforming_strings timezone",
    0.1 + 0.2,
  ]);
});

test("a source's values do not depend on the server's settings", async () => {
  expect(await querySource(server.url, `${VALUES}, interval '1 day' AS f`)).toEqual([
    "2026-01-06",
    "2026-01-06 09:00:00+00",
    "1234.5678",
    "a\\b",
    "\\x00ff",
    "P1D",
  ]);
});
