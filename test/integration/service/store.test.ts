import { sql } from "drizzle-orm";
import { beforeAll, expect, test } from "vitest";
import { unwrapQueryError } from "../../../src/lib/log.ts";
import { migrate } from "../../../src/store/migrate.ts";
import { useService } from "../../support/service.ts";

const service = useService();
const countSamples = async (note: string) =>
  (await service.context.store.raw(`select count(*) as n from samples where note = '${note}'`))[0].n;

beforeAll(() =>
  service.context.store.raw(
    "create table samples (n bigint, note text, at timestamptz, day date, doc jsonb, raw bytea, tags text[], ok boolean)",
  ),
);

test("copied and bound values are returned identically, with the same types on either store", async () => {
  const { store } = service.context;
  const timestamp = new Date("2026-03-02T09:00:00.123Z");
  const row = {
    n: 2 ** 40,
    note: "a\tb\\N\r\n\\.é",
    at: timestamp,
    day: "2026-03-02",
    doc: { a: ['\\"\n'] },
    ok: true,
  };
  const raw = Buffer.from([0, 92, 255]);
  await store.transaction(async (tx) => {
    await tx.copy("samples", [...Object.keys(row), "raw", "tags"], [[...Object.values(row), raw, "{a,b}"]]);
    await tx.execute(sql`insert into samples values
      (${row.n}, ${row.note}, ${timestamp}, ${row.day}, ${JSON.stringify(row.doc)}, ${raw}, ${sql.param(["a", "b"])}, ${true})`);
  });
  const rows = await store.rows(sql`select * from samples where n = ${row.n}`);
  const expected = { ...row, raw: [0, 92, 255], tags: ["a", "b"] };
  expect(rows.map((storedRow) => ({ ...storedRow, raw: [...storedRow.raw] }))).toEqual([expected, expected]);
});

test("a multi-block copy is rolled back with its transaction, whose error propagates", async () => {
  const rows = Array.from({ length: 3000 }, (_, n) => [n, "undone", { padding: "x".repeat(1000) }]);
  const failure = Object.assign(new Error("changed my mind"), { code: "MINE" });
  const attempt = service.context.store.transaction(async (tx) => {
    await tx.copy("samples", ["n", "note", "doc"], rows);
    expect(await tx.raw("select count(*) as n from samples where note = 'undone'")).toEqual([{ n: 3000 }]);
    throw failure;
  });
  await expect(attempt).rejects.toBe(failure);
  expect(await countSamples("undone")).toBe(0);
});

test("a failed nested transaction does not abort its parent", async () => {
  await service.context.store.transaction(async (tx) => {
    const insertSample = (db) => db.raw("insert into samples (note) values ('nested')");
    await tx.transaction(insertSample);
    await expect(
      tx.transaction((inner) => insertSample(inner).then(() => inner.raw("select 1 / 0"))),
    ).rejects.toThrow();
    await insertSample(tx);
  });
  expect(await countSamples("nested")).toBe(2);
});

test("a query on the store does not join an open transaction", async () => {
  const { store } = service.context;
  let outsideQuery: Promise<unknown> | undefined;
  const attempt = store.transaction(async (tx) => {
    outsideQuery = store.raw("insert into samples (note) values ('outside')");
    await tx.raw("select 1 / 0");
  });
  await expect(attempt).rejects.toMatchObject({ code: "22012" });
  await outsideQuery;
  expect(await countSamples("outside")).toBe(1);
});

test("a transaction that swallowed an error rejects instead of reporting a commit", async () => {
  const attempt = service.context.store.transaction((tx) => tx.raw("select 1 / 0").catch(() => {}));
  await expect(attempt).rejects.toThrow();
});

test("a rejected value appears in neither the error nor the log", async () => {
  const { store, log } = service.context;
  const failures = [
    await store.execute(sql`insert into samples (n) values (${"078-05-1120"})`).catch((error) => error),
    await store.copy("samples", ["n"], [["078-05-1120"]]).catch((error) => error),
  ];
  for (const err of failures) log.warn({ err }, "refused");
  expect(failures.map((error) => unwrapQueryError(error).code)).toEqual(["22P02", "22P02"]);
  expect(service.logs.join("")).toContain("22P02");
  expect(service.logs.join("")).not.toContain("078-05");
});

test("commits are flushed to disk", async () => {
  expect(await service.context.store.raw("show synchronous_commit")).toEqual([{ synchronous_commit: "on" }]);
  expect(await service.context.store.raw("show fsync")).toEqual([{ fsync: "on" }]);
});

test("a store newer than the program is rejected", async () => {
  const attempt = service.context.store.transaction(async (tx) => {
    await tx.raw("insert into assay_migrations values (99999999999999)");
    await migrate(tx);
  });
  await expect(attempt).rejects.toThrow("newer version of Assay");
});
