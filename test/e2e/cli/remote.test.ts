import { once } from "node:events";
import { createServer } from "node:http";
import { expect, test } from "vitest";
import { createClient } from "../../../src/client/index.ts";
import { createFailureResult, createWorkDirectory } from "../../support/cli.ts";
import { buildPricesCsv, PRICES } from "../../support/service/samples.ts";
import { ADMIN_KEY, useService } from "../../support/service.ts";

const service = useService({ env: { ASSAY_CONNECTION_DROP: "file:///srv/drop" } });
const createRemoteWorkDirectory = (files = {}) =>
  createWorkDirectory(files, { ASSAY_URL: service.url, ASSAY_KEY: ADMIN_KEY });

test("push publishes a directory in dependency order, shows a diff, skips unchanged files and stops on errors", async () => {
  await service.put("/v1/lookups/only-there", "code\nX\n");
  const { assay, write } = createRemoteWorkDirectory({
    "rules/a-orders.yaml": "include: [z-base]\nparams: { area: '1' }\ncolumns: { zone: { in: { lookup: zones } } }\n",
    "rules/z-base/ruleset.yaml": "columns: { code: { in: { lookup: only-there } }, ref: { template: { use: ref } } }\n",
    "rules/formats/ref.yaml": "template: 'R%3i'\n",
    "rules/lookups/zones.csv": "zone\r\nN\r\nS\r\n",
    "rules/lookups/sizes.json": '["S", "M"]',
    "rules/owners/a-desk.yaml": "parent: sales\nescalateAfterDays: 3\n",
    "rules/owners/sales.yaml": "name: Sales\nemail: [sales@example.com]\n",
    "rules/schedules/nightly.yaml":
      "ruleset: a-orders\ncron: 0 2 * * *\npaused: true\nparams: { area: 007 }\nsource: { connection: drop, path: o.csv }\n",
  });
  expect((await assay("push rules")).stdout).toMatchInlineSnapshot(`
    "new     owner sales
    new     owner a-desk
    new     lookup sizes
    new     lookup zones
    new     template ref
    new     ruleset z-base
    new     ruleset a-orders
    new     schedule nightly
    8 new, 0 changed, 0 unchanged.
    "
  `);
  expect(await service.get("/v1/schedules/nightly")).toMatchObject({ params: { area: "007" }, paused: true });

  write({ "rules/lookups/zones.csv": "zone\nN\nW\n" });
  expect((await assay("push rules --dry-run")).stdout).toMatchInlineSnapshot(`
    "changed lookup zones
      @@ -1,3 +1,3 @@
       zone
       N
      -S
      +W

    0 new, 1 changed, 7 unchanged. This was a dry run, so nothing was pushed.
    "
  `);
  write({ "rules/zz.yaml": "columns: { n: { type: integer } }\ntests: [{ row: { n: x } }]\n" });
  expect(await assay("push rules")).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/1 error, so nothing was pushed.\n$/),
  });
  expect(await service.get("/v1/lookups/zones")).toMatchObject({ latestVersion: 1 });
});

test("push publishes nothing when the server rejects a file, and names every such file", async () => {
  await service.put("/v1/lookups/shared", "code\nX\n");
  await service.put(
    "/v1/rulesets/remote-only",
    "tables: { t: { lookup: shared, on: { c: code } } }\nrules: [{ id: r, assert: t.code = c }]\n",
  );
  const { assay } = createRemoteWorkDirectory({
    "rules/valid.yaml": "columns: { a: { required: true } }\n",
    "rules/lookups/shared.csv": "renamed\nX\n",
    "rules/owners/valid.yaml": "name: Valid\n",
    "rules/owners/orphan.yaml": "parent: nobody\n",
    "rules/schedules/valid.yaml": "ruleset: valid\ncron: 0 2 * * *\nsource: { connection: drop, path: a.csv }\n",
    "rules/schedules/unknown.yaml": "ruleset: valid\ncron: 0 2 * * *\nsource: { connection: absent, table: a }\n",
  });
  const { code, stdout, stderr } = await assay("push rules");
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(/orphan.yaml: error: The parent "nobody" is not an owner/);
  expect(stderr).toMatch(/shared.csv: error: This would break the ruleset "remote-only"/);
  expect(stderr).toMatch(/unknown.yaml: error: There is no connection named "absent"/);
  expect(stderr).toMatch(/rejected 3 files, so nothing was pushed.\n$/);
  for (const kind of ["rulesets", "owners", "schedules"])
    expect((await service.get(`/v1/${kind}`)).items.map(({ id }) => id)).not.toContain("valid");
});

test("a publication validates its entries against each other, and rolls back after an error in its transaction", async () => {
  const buildEntries = (column) => [
    {
      kind: "ruleset",
      id: "paired",
      content: `tables: { t: { lookup: pairs, on: { c: ${column} } } }\nrules: [{ id: r, assert: t.${column} IS NOT NULL }]\ntests: [{ row: { c: ${column} } }]\n`,
    },
    { kind: "lookup", id: "pairs", content: `${column}\n${column}\n` },
  ];
  await service.post("/v1/publications", { entries: buildEntries("first") });
  const { items } = await service.post("/v1/publications", { entries: buildEntries("second") });
  expect(items).toMatchObject([
    { id: "paired", version: 2 },
    { id: "pairs", version: 2 },
  ]);

  await service.put("/v1/owners/cycle", {});
  const cycle = { kind: "owner", id: "cycle", content: { parent: "cycle" } };
  const client = createClient({ url: service.url, key: ADMIN_KEY });
  await expect(
    client.post("/v1/publications", { body: { entries: [...buildEntries("third"), cycle] } }),
  ).rejects.toMatchObject({ details: { errors: [{ kind: "owner", id: "cycle" }] } });
  expect(await service.get("/v1/rulesets/paired")).toMatchObject({ latestVersion: 2 });
});

test("push prints the decisions that a version discards, and a schedule's warnings", async () => {
  await service.put("/v1/rulesets/stock", "key: [sku]\ncolumns: { units: { type: integer, min: 0 } }\n");
  const { anomalies } = await service.post("/v1/rulesets/stock/runs", "sku,units\nA,-1\n");
  await service.post(`/v1/anomalies/${anomalies.items[0].id}/accept`, {});
  const { assay } = createRemoteWorkDirectory({
    "rules/stock.yaml": "key: [sku]\ncolumns: { quantity: { type: integer, min: 0 } }\n",
    "rules/schedules/daily.yaml":
      "ruleset: stock\ncron: 0 2 * * *\npaused: true\nsource: { connection: drop, path: $today.csv }\n",
  });
  expect((await assay("push rules")).stdout).toMatch(/stock\n .*discard 1 decision\..*\n.* daily\n .*`coverage: full`/);
});

test("run --wait reports as check does, and anomalies lists what it opened", async () => {
  await service.put("/v1/rulesets/prices", PRICES);
  const { assay } = createRemoteWorkDirectory({
    "prices.yaml": PRICES,
    "d.csv": buildPricesCsv(300, (row) => row > 50).replace("S299,", "S1,"),
  });
  const [remoteResult, localResult] = await Promise.all([
    assay("run prices d.csv --wait"),
    assay("check prices.yaml d.csv"),
  ]);
  expect(remoteResult.code).toBe(1);
  expect(remoteResult.stdout.split(/(?=^Run )/m)).toEqual([
    localResult.stdout,
    expect.stringMatching(/: 251 new, 0 continuing, 0 reopened, 0 resolved.\n$/),
  ]);

  expect((await assay("anomalies --key S300")).stdout).toMatch(
    /open +error +prices\/price.min +S300 +price is -1.*\n\n1 anomaly.\n$/,
  );
  expect((await assay("anomalies --ruleset prices --json")).stdout.trim().split("\n")).toHaveLength(251);

  const [id] = (await assay("anomalies --key S300 --ids")).stdout.match(/^\S+(?= +1 )/m);
  expect((await assay(`triage acknowledge ${id} --expected-revision 1`)).stdout).toMatch(/^Revision 2, acknowledged/);
  expect(await assay(`triage accept ${id} --expected-revision 1`)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("Revision 2, acknowledged"),
  });
  expect(await assay("triage accept --key S300 --unchanged-since 2001-01-01")).toMatchObject({
    code: 1,
    stdout: "matched 1, changed 0, unchanged 0, resolved 0, conflicts 1\n",
  });

  const { code, stdout } = await assay("run prices - --coverage full", { input: buildPricesCsv(300, () => false) });
  expect(code).toBe(0);
  await expect
    .poll(() => service.get(`/v1/runs/${stdout.trim()}`), { timeout: 30_000 })
    .toMatchObject({ changes: { resolved: 251 } });
});

test("a key is created, listed and revoked", async () => {
  const { assay } = createRemoteWorkDirectory();
  const created = await assay("keys create loader --role submit --ruleset prices");
  const [id] = (await assay("keys list")).stdout.match(/^\S+(?= +loader +.{4} +submit +prices)/m);
  const env = { ASSAY_KEY: created.stdout.trim() };
  expect(await assay("anomalies", { env })).toEqual(createFailureResult("This takes a key with the read role."));
  await assay(`keys revoke ${id}`);
  expect(await assay("anomalies", { env })).toEqual(
    createFailureResult("The key is not known, or has been revoked. Set ASSAY_KEY to a key of this server."),
  );
});

test("an unreachable or unrelated server gives a one-line error with the remedy", async () => {
  const other = createServer((_request, response) => response.end("<p>Welcome</p>")).listen(0, "127.0.0.1");
  await once(other, "listening");
  const url = `http://127.0.0.1:${other.address().port}`;
  const remedy = "Start it with assay serve, or set ASSAY_URL to its address.";
  const { assay } = createRemoteWorkDirectory();
  expect(await assay(`anomalies --json --url ${url}`)).toEqual(
    createFailureResult(`${url} responded with 200, but not as Assay does. ${remedy}`),
  );
  await once(other.close(), "close");
  expect(await assay(`run prices --wait --url ${url}`)).toEqual(
    createFailureResult(`Cannot reach ${url} (ECONNREFUSED). ${remedy}`),
  );
});

test("events, datasets and figures report on the history", async () => {
  await service.put("/v1/rulesets/pets", "key: [id]\nowner: vet\ncolumns: { id: {}, age: { type: integer } }");
  await service.post("/v1/rulesets/pets/runs?dataset=cats", "id,age\n1,old\n2,young\n");
  const { assay } = createRemoteWorkDirectory();
  const { stdout } = await assay("events --ruleset pets --limit 1");
  expect(stdout).toMatch(/opened +Assay +pets\/age\.type +1\n\n1 event, and there are more\./);
  const rest = await assay(`events --ruleset pets --json --cursor ${stdout.trim().split(" ").at(-1)}`);
  expect(JSON.parse(rest.stdout)).toMatchObject({ type: "opened", key: { id: "2" } });
  expect((await assay("datasets --ruleset pets")).stdout).toMatch(/^cats +pets +\S+ \S+ +fail +2 +2$/m);
  expect((await assay("figures --ruleset pets --by owner,dataset")).stdout).toMatch(/^cats +vet +2 +2 +0 +0 +0$/m);
});
