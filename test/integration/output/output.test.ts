import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { writeXlsx } from "../../../src/formats/xlsx/write.ts";
import { workerTasks } from "../../../src/worker/periodic-tasks.ts";
import { runTasksOnce } from "../../../src/worker/scheduler.ts";
import { waitForRunEnd } from "../../support/jobs.ts";
import { fetchTable, readParquet, testDirectory } from "../../support/output.ts";
import { buildPricesCsv, createFormData, PRICES } from "../../support/service/samples.ts";
import { createFakeClock, useService } from "../../support/service.ts";

const clock = createFakeClock();
const outputDirectory = join(testDirectory, "drop");
mkdirSync(outputDirectory);
const url = pathToFileURL(outputDirectory).href;
const service = useService({
  clock,
  env: { ASSAY_CONNECTION_DROP: `${url}?writable=true`, ASSAY_CONNECTION_SEALED: url },
});

const getProblem = async (path: string, client = service) => (await client.request("GET", path)).body;
const listDataFiles = (name: string) => readdirSync(join(service.env.ASSAY_DATA_DIR, name), { recursive: true });
const getOutputPath = ({ id }, query = "") => `/v1/runs/${id}/output?${query}`;
const submit = (ruleset: string, data: unknown, query = "output", client = service) =>
  client.post(`/v1/rulesets/${ruleset}/runs?${query}`, data);

const CREW = `
columns:
  id: { type: integer, output_template: "%3i" }
  role: { in: { value: [Pilot, Purser], fix: { role: "'Pilot'" } } }
  hours: { type: decimal, max: { value: 100, severity: warning }, output_template: "%6.1f" }
  trip: { template: "%s-%i", parts: [port, leg] }
rules:
  - id: pilots
    when: role = 'Pilot'
    rules: [{ id: rested, assert: hours < 120, message: Over the limit. }]
    else: [{ id: listed, assert: id > 0, message: Not listed. }]
outputs:
  payroll:
    rows: valid
    where: hours > 0
    format: fixed
    columns: [{ column: id, template: "%4i" }, { name: pay, value: hours * 2, template: "%8.2f" }, { column: port, width: 4 }]
  narrow: { format: fixed, columns: [{ column: role, width: 5 }] }
  corrected: { fix: true, format: ndjson, columns: [id, role, _original_role, leg] }
`;
const ROSTER = "id,Role,hours,trip\n1,Pilot,110,OSL-2\n-2,Pilto,8.25,CPH-10\n3,Purser,0,x\n1234,Pilot,7.5,ARN-1\n";

beforeAll(() => service.put("/v1/rulesets/prices", PRICES));

describe("the options", () => {
  let run = { id: "" };
  const getColumn = (table, name: string) => table.slice(1).map((row) => row[table[0].indexOf(name)]);
  beforeAll(async () => {
    await service.put("/v1/rulesets/crew", CREW);
    run = await submit("crew", ROSTER, "output&asOf=2026-01-31");
  });

  test("by default every row is included with all its reasons, and a warning leaves it valid", async () => {
    const { headers } = await service.request("GET", getOutputPath(run));
    expect(headers.get("content-disposition")).toBe('attachment; filename="crew-flagged.csv"');
    const table = await fetchTable(service, run);
    expect(table[0]).toEqual(["id", "Role", "hours", "trip", "_status", "_reasons"]);
    expect(getColumn(table, "_status")).toEqual(["valid", "invalid", "invalid", "valid"]);
    const getMessages = (row: number) =>
      run.anomalies.items.filter(({ rows }) => rows.includes(row)).map(({ message }) => message);
    expect(getMessages(2)).toHaveLength(2);
    expect(getColumn(table, "_reasons")).toEqual([
      `(warning) ${getMessages(1)}`,
      getMessages(2).join(" | "),
      getMessages(3).join(),
      "",
    ]);
  });

  test("include adds the date, the rules, the branches and the parts, which are typed", async () => {
    const table = await fetchTable(service, run, "include=as_of,rules&include=branches,parts");
    expect(getColumn(table, "_as_of")).toEqual(Array(4).fill("2026-01-31"));
    expect(getColumn(table, "_rules")).toEqual(["hours.max", "role.in, listed", "trip.template", ""]);
    expect(getColumn(table, "_branches")).toEqual(["pilots", "pilots.else", "pilots.else", "pilots"]);
    expect(getColumn(table, "port")).toEqual(["OSL", "CPH", "", "ARN"]);
    expect(getColumn(await fetchTable(service, run, "include=parts", "ndjson"), "leg")).toEqual(["2", "10", "", "1"]);
    const parquet = await readParquet(
      (await service.request("GET", getOutputPath(run, "format=parquet&include=parts"))).bytes,
    );
    expect(parquet.getRowObjectsJson()[1].leg).toBe("10");
    expect(String(parquet.columnTypes()[5])).toMatch(/INT|DECIMAL\(38,0\)/);
  });

  test("fix applies corrections, with the originals beside them", async () => {
    const table = await fetchTable(service, run, "fix");
    expect(table[0].slice(1, 3)).toEqual(["Role", "_original_Role"]);
    expect(table.slice(1, 3).map((row) => row.slice(1, 3))).toEqual([
      ["Pilot", "Pilot"],
      ["Pilot", "Pilto"],
    ]);
  });

  test("a value that does not fit its template is not truncated, and its row is flagged", async () => {
    const table = await fetchTable(service, run, "templates");
    expect(getColumn(table, "id")).toEqual(["  1", " -2", "  3", "1234"]);
    expect(getColumn(table, "hours")).toEqual([" 110.0", "8.25", "   0.0", "   7.5"]);
    expect(table[4].slice(4)).toEqual(["invalid", "id does not fit its output template."]);
    expect(await fetchTable(service, run, "templates&rows=valid")).toHaveLength(2);
  });

  test("a named output has its own rows, columns and format, and fails rather than truncates", async () => {
    expect(run.output.names).toEqual(["payroll", "narrow", "corrected"]);
    expect(await service.get(getOutputPath(run, "name=payroll"))).toBe("   1  220.00OSL \n1234   15.00ARN \n");
    const corrected = (await service.get(getOutputPath(run, "name=corrected"))).split("\n");
    expect(JSON.parse(corrected[1])).toEqual({ id: "-2", Role: "Pilot", _original_Role: "Pilto", leg: 10 });
    expect(await getProblem(getOutputPath(run, "name=narrow"))).toMatchObject({
      code: "unwritable_output",
      detail: "The output narrow cannot be written. In row 3, role is wider than 5.",
    });
  });

  test.each([
    ["name=payrol", 404, '"payroll"'],
    ["name=payroll&rows=all", 400, "settles"],
    ["include=rule", 400, "as_of"],
    ["row=valid", 400, '"rows"'],
  ])("%s is refused with its cause", async (query, status, cause) => {
    expect(await getProblem(getOutputPath(run, query))).toMatchObject({
      status,
      detail: expect.stringContaining(cause),
    });
  });
});

describe("irregular input", () => {
  test("an unparsable record is invalid, and its raw text is returned", async () => {
    const run = await submit("prices", "sku,price\nA,1\nB,2,x\nC,3\n");
    const table = await fetchTable(service, run);
    expect(table.map((row) => [row[0], row[2], row[4]])).toEqual([
      ["sku", "_status", "_record"],
      ["A", "valid", ""],
      ["B", "invalid", "B,2,x"],
      ["C", "valid", ""],
    ]);
  });

  test("no row is valid when a column is absent, and no rows give a header alone", async () => {
    expect(await service.get(getOutputPath(await submit("prices", "sku\nA\n"), "rows=valid"))).toBe(
      "sku,_status,_reasons\n",
    );
    expect(await service.get(getOutputPath(await submit("prices", "sku,price\n")))).toBe(
      "sku,price,_status,_reasons\n",
    );
  });

  test("columns with duplicate names are all kept", async () => {
    const run = await submit("prices", "sku,price,_status,,a,A\nX,1,old,p,q,r\n");
    const [header, row] = await fetchTable(service, run, "", "parquet");
    expect(new Set(header).size).toBe(8);
    expect(row).toEqual(["X", "1", "old", "p", "q", "r", "valid", ""]);
    expect(header.indexOf("_status")).toBe(6);
  });

  test("cells beyond the header are kept, and empty unnamed columns are dropped", async () => {
    const expected = "sku,price,column 4,_status,_reasons\nA,1,,valid,\nB,2,see me,valid,\n";
    const batches = [
      [
        ["A", "1"],
        ["B", "2", null, "see me"],
      ],
    ];
    const workbook = await buffer(writeXlsx([{ name: "Rows", columns: ["sku", "price"], batches }]));
    for (const [format, data] of [
      ["csv", "sku,price,,,\nA,1,,,\nB,2,,see me,\n"],
      ["csv", "sku,price,,,\nA,1\nB,2,,see me\n"],
      ["xlsx", workbook],
    ]) {
      expect(await service.get(getOutputPath(await submit("prices", data, `output&format=${format}`)))).toBe(expected);
    }
  });

  test("files of several layouts give one table with every cell of each", async () => {
    mkdirSync(join(outputDirectory, "many"));
    writeFileSync(join(outputDirectory, "many/a.csv"), "sku,price,note,note,\nA,1,p,q,r\n");
    writeFileSync(join(outputDirectory, "many/b.csv"), "price,sku,shop\n2,B,s\n");
    const source = { connection: "sealed", path: "many/*.csv" };
    const table = await fetchTable(service, await service.post("/v1/runs?output", { ruleset: "prices", source }));
    expect(table.slice(1).map((row) => row.filter(Boolean).sort().join())).toEqual(["1,A,p,q,r,valid", "2,B,s,valid"]);
  });

  test("a row of one empty cell is quoted, so that it is not a blank line", async () => {
    await service.put("/v1/rulesets/lone", `${PRICES}outputs: { lone: { columns: [price] } }`);
    expect(await service.get(getOutputPath(await submit("lone", "sku,price\nA,\nB,1\n"), "name=lone"))).toBe(
      'price\n""\n1\n',
    );
  });

  test("a formula is escaped in CSV, and a signed number is unchanged", async () => {
    const run = await submit("prices", "sku,price\n=1+1,-5\n@SUM(A1),+44 20\n");
    const getCells = async (query: string) =>
      (await fetchTable(service, run, query)).slice(1).flatMap((row) => row.slice(0, 2));
    expect(await getCells("")).toEqual(["'=1+1", "-5", "'@SUM(A1)", "+44 20"]);
    expect(await getCells("exact")).toEqual(["=1+1", "-5", "@SUM(A1)", "+44 20"]);
  });

  test("valid rows are meant for a load, so their formulas are escaped only on request", async () => {
    const run = await submit("prices", "sku,price\n=1+1,5\n");
    expect((await fetchTable(service, run, "rows=valid"))[1][0]).toBe("=1+1");
    expect((await fetchTable(service, run, "rows=valid&exact=false"))[1][0]).toBe("'=1+1");
  });

  test("JSON keeps its types and digits, and fixed-width output rejects a line break", async () => {
    const record = '{"sku":"A\\nB","price":700000000000000000.010,"new":true,"tags":["x"],"gone":null';
    const run = await submit("prices", `${record}}\n`, "output&format=ndjson");
    expect(await service.get(getOutputPath(run, "format=ndjson"))).toBe(
      `${record},"_status":"valid","_reasons":null}\n`,
    );
    expect((await getProblem(getOutputPath(run, "format=fixed"))).detail).toContain("In row 1, sku has a line break.");
  });
});

describe("retention and access", () => {
  test("only the key that submitted a run, and admins, get its output", async () => {
    const [own, other] = [await service.withKey({ roles: ["submit"] }), await service.withKey({ roles: ["author"] })];
    await service.put("/v1/rulesets/private", "columns: { ssn: { sensitive: true, pattern: '\\d{9}' } }");
    const run = await submit("private", "ssn\n98765-4321\n", "output", own);
    for (const client of [own, service]) {
      const [, [ssn, , reasons]] = await fetchTable(client, run);
      expect([ssn, reasons.includes("98765")]).toEqual(["98765-4321", false]);
    }
    for (const method of ["GET", "DELETE"]) expect((await other.request(method, getOutputPath(run))).status).toBe(403);
    expect((await getProblem(getOutputPath(run), await service.withKey({ roles: ["submit"] }))).status).toBe(404);
  });

  test("a key that only submits cannot read through output what it did not send", async () => {
    const client = await service.withKey({ roles: ["submit"] });
    writeFileSync(join(outputDirectory, "prices.csv"), "sku,price\nA,1\n");
    const source = { connection: "sealed", path: "prices.csv" };
    const table = { source, on: ["sku"], columns: { price: { sensitive: true } } };
    await service.put("/v1/rulesets/joined", {
      tables: { list: table },
      outputs: { all: { columns: ["sku", "list.price"] } },
    });
    const rows = [{ sku: "A", price: "2" }];
    const getStatus = async (body) => (await client.request("POST", "/v1/runs", { ...body, output: true })).status;
    expect(await getStatus({ ruleset: "prices", source })).toBe(403);
    expect(await getStatus({ ruleset: "joined", rows })).toBe(403);
    expect(await getStatus({ ruleset: "joined", rows, tables: { list: rows } })).toBe(200);
  });

  test("the output has the rows that were checked, even if the source has changed since", async () => {
    writeFileSync(join(outputDirectory, "moving.csv"), "sku,price\nA,1\n");
    const run = await service.post("/v1/runs?output", {
      ruleset: "prices",
      source: { connection: "sealed", path: "moving.csv" },
    });
    writeFileSync(join(outputDirectory, "moving.csv"), "sku,price\nB,-1\n");
    expect(await service.get(getOutputPath(run))).toBe("sku,price,_status,_reasons\nA,1,valid,\n");
  });

  test("a job keeps its output too", async () => {
    const queued = await service.post("/v1/rulesets/prices/runs?output", "sku,price\nA,1\n", {
      prefer: "respond-async",
    });
    expect(await fetchTable(service, await waitForRunEnd(service, queued.id))).toHaveLength(2);
  });

  test("an aborted download leaves no temporary files", async () => {
    const run = await submit(
      "prices",
      buildPricesCsv(50_000, () => false),
      "output&track=false",
    );
    const headers = { authorization: `Bearer ${service.key}` };
    // A workbook streams from the engine, so some of these attempts abort a running query.
    for (const format of ["csv", "parquet", ...Array(25).fill("xlsx")]) {
      const address = service.url + getOutputPath(run, `format=${format}`);
      await (await fetch(address, { headers })).body.cancel();
      await fetch(address, { headers, method: "HEAD" });
      await fetch(address, { headers, signal: AbortSignal.timeout(20) }).catch(() => {});
    }
    await vi.waitFor(
      () => expect(listDataFiles("scratch").filter((name) => name.includes("flagged-"))).toEqual([]),
      10_000,
    );
    expect(service.logs.filter((line) => line.startsWith('{"level":"error"'))).toEqual([]);
  });

  test.each([
    ["output&dryRun", "dry run"],
    ["keepHours=1", "output=true"],
    ["output&keepHours=25", "at most 24 hours"],
    ["save", "has a `save`"],
  ])("a run with %s is refused", (query, cause) => expect(submit("prices", "sku\n", query)).rejects.toThrow(cause));

  test("the input is kept only if asked, until it expires or is deleted", async () => {
    const data = "sku,price\nA,1\n";
    const plain = await submit("prices", data, "");
    expect([plain.output, (await getProblem(getOutputPath(plain))).detail]).toEqual([
      null,
      expect.stringContaining("output=true"),
    ]);
    const [brief, deleted, usual] = await Promise.all(
      ["output&keepHours=1", "output", "output"].map((query) => submit("prices", data, query)),
    );
    expect([brief, usual].map(({ output }) => output.expiresAt)).toEqual([
      "2026-03-02T10:00:00.000Z",
      "2026-03-03T09:00:00.000Z",
    ]);
    const getStatuses = () =>
      Promise.all(
        [brief, deleted, usual].map(async (run) => (await service.request("GET", getOutputPath(run))).status),
      );
    await service.delete(getOutputPath(deleted));
    clock.advance({ minutes: 59 });
    expect(await getStatuses()).toEqual([200, 410, 200]);
    clock.advance({ minutes: 1 });
    await runTasksOnce(service.context, workerTasks);
    expect(await getStatuses()).toEqual([410, 410, 200]);
    clock.advance({ hours: 23 });
    expect(await getStatuses()).toEqual([410, 410, 410]);
    await runTasksOnce(service.context, workerTasks);
    expect(listDataFiles("outputs")).toEqual([]);
  });
});

describe("saving", () => {
  const buildRuleset = (outputs: Record<string, object>) => `${PRICES}outputs: ${JSON.stringify(outputs)}`;
  const saveTo = (path: string, connection = "drop") => ({ save: { connection, path } });
  const read = (path: string) => readFileSync(join(outputDirectory, path), "utf8");

  test("a run with save=true writes outputs to paths derived from its input", async () => {
    const good = { rows: "valid", columns: ["*"], ...saveTo("good/$input.csv") };
    await service.put(
      "/v1/rulesets/split",
      buildRuleset({ good, bad: { rows: "invalid", columns: ["sku"], ...saveTo("bad/$today.ndjson") } }),
    );
    const form = () => createFormData({ data: ["March (final).csv", "sku,price\nA,1\nB,-1\n"] });
    await submit("split", form());
    expect(existsSync(join(outputDirectory, "good"))).toBe(false);
    const run = await submit("split", form(), "save&asOf=2026-01-31");
    expect(run.output).toMatchObject({
      expiresAt: null,
      saved: [{ name: "good", connection: "drop", path: "good/March_final.csv" }, {}],
    });
    expect([read("good/March_final.csv"), read("bad/2026-01-31.ndjson")]).toEqual([
      "sku,price\nA,1\n",
      '{"sku":"B"}\n',
    ]);
    expect((await getProblem(getOutputPath(run))).status).toBe(404);
  });

  test("if one cannot be written, none is saved, the old files stay and the run fails", async () => {
    const tight = { format: "fixed", columns: [{ column: "sku", width: 2 }], ...saveTo("pair/tight.txt") };
    await service.put(
      "/v1/rulesets/pair",
      buildRuleset({ loose: { columns: ["sku"], ...saveTo("pair/loose.csv") }, tight }),
    );
    await submit("pair", "sku,price\nAB,1\n", "save&output");
    const filesBefore = listDataFiles("outputs");
    const { body } = await service.request("POST", "/v1/rulesets/pair/runs?save&output", "sku,price\nABC,1\n");
    expect(await service.get(`/v1/runs/${body.runId}`)).toMatchObject({
      status: "failed",
      error: { code: "unwritable_output" },
    });
    expect(readdirSync(join(outputDirectory, "pair")).map((name) => read(`pair/${name}`))).toEqual([
      "sku\nAB\n",
      "AB\n",
    ]);
    expect(listDataFiles("outputs")).toEqual(filesBefore);
  });

  test.each([
    ["on a connection that is not writable", saveTo("new.csv", "sealed"), "not writable"],
    ["outside its connection", saveTo("$place/new.csv"), "must be relative"],
    ["over its own input", saveTo("./$input.csv"), "would replace the input"],
    ["over its own input, by another connection", saveTo("$input.csv"), "would replace the input", "sealed"],
  ])("an output is not saved %s", async (_name, output, cause, connection = "drop") => {
    writeFileSync(join(outputDirectory, "own.csv"), "sku,price\nA,1\n");
    await service.put("/v1/rulesets/astray", `${buildRuleset({ output })}\nparams: { place: .. }`);
    const request = { ruleset: "astray", source: { connection, path: "own.csv" }, save: true };
    await expect(service.post("/v1/runs", request)).rejects.toThrow(cause);
    expect([
      read("own.csv"),
      ...[outputDirectory, testDirectory].map((root) => existsSync(join(root, "new.csv"))),
    ]).toEqual(["sku,price\nA,1\n", false, false]);
  });

  test("a schedule saves outputs by default, but not with save: false", async () => {
    writeFileSync(join(outputDirectory, "night.csv"), "sku,price\nA,-1\n");
    await service.put(
      "/v1/rulesets/nightly",
      buildRuleset({ results: { columns: ["sku", "_status"], ...saveTo("$input-results.csv") } }),
    );
    const schedule = { ruleset: "nightly", cron: "0 2 * * *", source: { connection: "sealed", path: "night.csv" } };
    await service.put("/v1/schedules/quiet", { ...schedule, paused: true, save: false });
    expect(await waitForRunEnd(service, (await service.post("/v1/schedules/quiet/runs")).id)).toMatchObject({
      status: "succeeded",
      output: null,
    });
    await service.put("/v1/schedules/nightly", schedule);
    clock.advance({ days: 1 });
    await runTasksOnce(service.context, workerTasks);
    await vi.waitFor(() => expect(read("night-results.csv")).toBe("sku,_status\nA,invalid\n"), 30_000);
  });
});
