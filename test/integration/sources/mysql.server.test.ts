// What is specific to the MySQL connector, on real MySQL and MariaDB servers.
import { randomUUID } from "node:crypto";
import { type Connection, createConnection } from "mysql2/promise";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { openReader } from "../../../src/connectors/reader.ts";
import { createFakeClock, useService } from "../../support/service.ts";
import { describeRowFilter } from "../../support/sources/row-filter-conformance.ts";
import { createReadContext, createReadSpec, createReference, readRows, readTableRows } from "../../support/sources.ts";
import { testDirectory } from "../../support/temporary-directory.ts";

const DATABASE = `assay_${randomUUID().slice(0, 8)}`;
const SERVER_URLS = { mysql: process.env.ASSAY_TEST_MYSQL_URL, mariadb: process.env.ASSAY_TEST_MARIADB_URL };
const getUrl = (server) => new URL(DATABASE, SERVER_URLS[server]).href.replace(/^mysql/, server);
const clock = createFakeClock();
const service = useService({
  clock,
  env: { ASSAY_CONNECTION_MYSQL: getUrl("mysql"), ASSAY_CONNECTION_MARIADB: getUrl("mariadb") },
});

describe.each(Object.keys(SERVER_URLS))("%s", (server) => {
  const url = getUrl(server);
  const spec = createReadSpec(["value"]);
  let connection: Connection;
  const execute = (sql) => connection.query(sql);
  const readValues = async (reference, params, connectionUrl = url) =>
    (await readRows(createReference(connectionUrl, reference), spec, params)).map(([, value]) => value);

  async function connect() {
    const opened = await createConnection({ uri: SERVER_URLS[server], multipleStatements: true });
    await opened.query(`CREATE DATABASE IF NOT EXISTS ${DATABASE} CHARACTER SET utf8mb4; USE ${DATABASE};
      SET sql_mode = '', time_zone = '+02:00'`);
    return opened;
  }

  function openTestReader(inputs) {
    const reader = openReader({ ...createReadContext(testDirectory), inputs });
    onTestFinished(() => reader.close());
    return async (input) => (await readTableRows(await reader.read(input, spec, {}))).map(([, value]) => value);
  }

  beforeAll(async () => {
    connection = await connect();
  });
  afterAll(() => execute(`DROP DATABASE ${DATABASE}`).finally(() => connection.end()));

  // The conformance suite covers MySQL.
  if (server === "mariadb") describeRowFilter(() => url);

  const CELL_CASES = [
    ["bigint unsigned", "18446744073709551615", "18446744073709551615"],
    ["bigint", "-9223372036854775808", "-9223372036854775808"],
    ["int unsigned", "4294967295", "4294967295"],
    ["int(5) zerofill", "501", "00501"],
    ["tinyint(1)", "2", "2"],
    ["bit(9)", "b'100000001'", "257"],
    ["year", "2026", "2026"],
    ["decimal(38,10)", "1234567890123456789012345678.0123456789", "1234567890123456789012345678.0123456789"],
    ["float", "1234567", "1234567"],
    ["float", "0.1", "0.1"],
    ["double", "0.30000000000000004", "0.30000000000000004"],
    ["date", "'0000-00-00'", "0000-00-00"],
    ["date", "'2026-02-00'", "2026-02-00"],
    ["datetime(6)", "'2026-03-29 02:30:00.012000'", "2026-03-29 02:30:00.012"],
    ["timestamp null", "'2026-01-01 01:00:00'", "2025-12-31 23:00:00+00"],
    ["time(3)", "'-100:00:01.050'", "-100:00:01.05"],
    ["char(5)", "'a'", "a"],
    ["varchar(5) character set latin1", "'é€'", "é€"],
    ["varchar(5) collate utf8mb4_bin", "'😀\"\\n'", '😀"\n'],
    ["enum('b', 'a')", "'a'", "a"],
    ["binary(2)", "X'00ff'", "\\x00ff"],
    ["json", `'{"a": 12345678901234567890}'`, '{"a": 12345678901234567890}'],
    ["json", "'null'", null],
  ];

  test.each(CELL_CASES)("reads the %s value %s, and selects its row by that text", async (type, literal, expected) => {
    await execute(`DROP TABLE IF EXISTS cells; CREATE TABLE cells (id int, value ${type});
      INSERT INTO cells VALUES (1, ${literal}), (2, NULL)`);
    expect(await readValues({ table: "cells" })).toEqual([expected, null]);
    for (const isNormalized of [false, true]) {
      const selection = { keys: { columns: [0], tuples: [[expected]] }, values: [], groupings: [] };
      const rowFilter = { columns: [{ index: 0, type: { name: "text" }, isNormalized }], selection };
      const rows = await readRows(createReference(url, { table: "cells" }), { ...spec, rowFilter });
      expect(rows.map(([, value]) => value)).toEqual(/^(json|time\()/.test(type) ? [expected, null] : [expected]);
    }
  });

  test("binds parameters as values, and keeps a query's order", async () => {
    await execute(
      "CREATE TABLE `odd.name` (value varchar(30)); INSERT INTO `odd.name` VALUES ('a'), ('c'), ('b\\\\''')",
    );
    const query =
      "SELECT value FROM `odd.name` WHERE value IN $list OR value = '\\'$none' # $none\nORDER BY value DESC;";
    expect(await readValues({ query }, { list: ["a", "b\\'", "' OR true -- "] })).toEqual(["b\\'", "a"]);
    expect(await readValues({ query }, { list: [] })).toEqual([]);
    expect(await readValues({ query: "SELECT CONCAT(1, 'é') = $text AS value" }, { text: "1é" })).toEqual(["1"]);
    expect(await readValues({ table: `${DATABASE}.\`odd.$suffix\`` }, { suffix: "name" })).toHaveLength(3);
  });

  test.each([
    [{ table: "absent" }, "absent' doesn't exist"],
    [{ query: "SELECT nothing" }, "Unknown column 'nothing'"],
    [{ query: "DELETE FROM guarded" }, /SELECT with columns|read-only/],
    [{ query: "DELETE FROM guarded RETURNING value" }, /error (1064|1792)/],
    [{ query: "SELECT 1; DELETE FROM guarded" }, "one statement"],
    [{ query: "SELECT 1) SELECT * FROM assay_source INTO @a -- " }, "error 1064"],
    [{ query: "SELECT REPEAT(value, 2000000000) AS value FROM guarded" }, "max_allowed_packet"],
  ])("refuses %j", async (reference, message) => {
    await execute("CREATE TABLE IF NOT EXISTS guarded AS SELECT 'a' AS value");
    await expect(readValues(reference)).rejects.toMatchObject({
      code: "source_refused",
      message: expect.stringMatching(message),
    });
    expect(await readValues({ table: "guarded" })).toEqual(["a"]);
  });

  test("refuses a wrong password, an unverified certificate and a query that exceeds the timeout", async () => {
    const expectRefusal = (connectionUrl, query, message) =>
      expect(readValues({ query }, {}, connectionUrl)).rejects.toMatchObject({
        code: "source_refused",
        message: expect.stringContaining(message),
      });
    await expectRefusal(url.replace("root@", "root:hunter2@"), "SELECT 1", "did not accept");
    await expectRefusal(`${url}?sslmode=verify-full`, "SELECT 1", "TLS");
    const tables = ["a", "b", "c", "d", "e"].map((alias) => `information_schema.collations ${alias}`);
    await expectRefusal(`${url}?timeout=1`, `SELECT sum(a.id * b.id * c.id * d.id * e.id) FROM ${tables}`, "timeout");
  });

  test("reads every table of a run from one snapshot, and fails if one was truncated since", async () => {
    await execute(["one", "two", "three"].map((name) => `CREATE TABLE ${name} AS SELECT 1 AS value`).join(";"));
    const read = openTestReader();
    expect(await read(createReference(url, { table: "one" }))).toEqual(["1"]);
    await execute("INSERT INTO two VALUES (2); TRUNCATE three; INSERT INTO three VALUES (3)");
    expect(await read(createReference(url, { table: "two" }))).toEqual(["1"]);
    await expect(read(createReference(url, { table: "three" }))).rejects.toMatchObject({ code: "source_unavailable" });
  });

  test("does not read a half-filled table that a load renames into place during the run", async () => {
    await execute(`CREATE TABLE side AS SELECT 1 AS value; CREATE TABLE live AS SELECT 1 AS value;
      CREATE TABLE staging LIKE live`);
    const inputs = ["side", "live"].map((table) => createReference(url, { table }));
    const loader = await connect();
    // Hooks run in reverse order, so the reader releases its locks before the loader waits for its rename.
    onTestFinished(() => loader.end());
    const read = openTestReader(inputs);
    await read(inputs[0]);
    await loader.query("INSERT INTO staging VALUES (2)");
    void loader.query("RENAME TABLE live TO retired, staging TO live");
    const listWaiting = async () =>
      (await execute("SHOW PROCESSLIST"))[0].filter(({ State }) => /metadata/.test(State));
    await expect.poll(listWaiting, { timeout: 10_000 }).toHaveLength(1);
    expect(await read(inputs[1])).toEqual(["1"]);
  });

  test("fails when the server ends the session during a read", async () => {
    const failure = readValues({ query: "SELECT SLEEP(30) AS value" }).catch((error) => error);
    const findSession = async () => (await execute("SHOW PROCESSLIST"))[0].find(({ State }) => State === "User sleep");
    await expect.poll(findSession, { timeout: 10_000 }).toBeDefined();
    await execute(`KILL ${(await findSession()).Id}`);
    expect(await failure).toMatchObject({ code: "source_unavailable" });
  });

  test("incremental runs give the anomalies of full runs, whatever the collation", async () => {
    const formatTime = () => `FROM_UNIXTIME(${Math.floor(clock.now() / 1000)})`;
    const values = Array.from({ length: 40 }, (_, index) => `(${index}, 'e${index}', 'c${index}', 1, '2020-01-01')`);
    await execute(`CREATE TABLE seed (id int unsigned PRIMARY KEY, email varchar(20) UNIQUE COLLATE utf8mb4_bin,
        code varchar(20) CHARACTER SET latin1, active tinyint(1), updated_at timestamp NULL, INDEX (code));
      INSERT INTO seed VALUES ${values}, (40, 'é', 'é', 0, '2020-01-01'), (41, 'e41', 'C1', 1, ${formatTime()})`);
    const text = `source: { connection: ${server}, table: seed }\ninput: { trim: true }\nkey: [id]
columns:
  id: { type: integer, unique: true }
  email: { unique: true, ignore_case: true }
  code: { unique: true }
  active: { type: boolean }`;
    await service.put(`/v1/rulesets/${server}`, `time_column: updated_at\nlookback: 2 days\n${text}`);
    await service.put(`/v1/rulesets/${server}-full`, text);
    const runAndList = async (ruleset) => {
      const { rowCount } = await service.post("/v1/runs", { ruleset });
      const anomalies = (await service.all(`/v1/anomalies?ruleset=${ruleset}`)).filter(({ resolution }) => !resolution);
      return {
        rowCount,
        open: anomalies.map(({ rule, members }) => `${rule} ${members.map(({ key }) => key.id).sort()}`).sort(),
      };
    };
    const expectAnomalies = async (expected) => {
      const [incremental, full] = await Promise.all([server, `${server}-full`].map(runAndList));
      expect([incremental.open, full.open]).toEqual([expected, expected]);
      clock.advance({ days: 1 });
      return incremental.rowCount;
    };
    expect(await expectAnomalies([])).toBe(42);

    await execute(`INSERT INTO seed VALUES (50, ' E2', 'c3\u00a0', 1, ${formatTime()}),
      (51, 'E\u0301', 'C4', 2, '0000-00-00')`);
    const expected = ["active.type 51", "code.unique 3,50", "email.unique 2,50", "email.unique 40,51"];
    expect(await expectAnomalies(expected)).toBeLessThan(10);

    await execute("DELETE FROM seed WHERE id = 50; UPDATE seed SET active = 1 WHERE id = 51");
    expect(await expectAnomalies(["email.unique 40,51"])).toBeLessThan(10);
  });
});
