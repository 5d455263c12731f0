// The package, installed outside the checkout. It needs the npm registry.
import { mkdir, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { afterAll, beforeAll, test } from "vitest";
import { packagePath } from "../../../src/lib/paths.ts";
import { createFreshClone, runShell, startServerCommand } from "../../support/packaging.ts";

const MINUTES = 60_000;
const PAYROLL = "node_modules/assay/rules/payroll";

const CONSUMER = `
import { AssayError, createClient } from "assay";

const assay = createClient({ url: process.env.ASSAY_URL ?? "", key: process.env.ASSAY_KEY ?? "" });
const run = await assay.check({ ruleset: "products", rows: [{ code: "N-1" }] });
const verdict: "pass" | "warn" | "fail" = run.verdict;
const { items } = await assay.get("/v1/anomalies", { params: { query: { ruleset: ["payroll"], status: ["open"] } } });
const rules: string[] = items.map(({ rule }) => rule);
const refusal = await assay.get("/v1/owners/{id}", { params: { path: { id: "nobody" } } }).catch((error) => error);
console.log(verdict, rules.length, refusal instanceof AssayError && refusal.code);

export async function slips() {
  // @ts-expect-error: no such route
  await assay.get("/v1/anomaly");
  // @ts-expect-error: no such status
  await assay.get("/v1/anomalies", { params: { query: { status: ["opened"] } } });
  // @ts-expect-error: the id is needed
  await assay.get("/v1/runs/{id}");
  // @ts-expect-error: a key needs roles
  await assay.post("/v1/keys", { body: { name: "loader" } });
  // @ts-expect-error: no such field
  for await (const owner of assay.list("/v1/owners")) owner.nmae;
}
`;

const { root, checkout, remove } = await createFreshClone();
afterAll(remove, MINUTES);
beforeAll(() =>
  runShell(
    "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm all",
    checkout,
  ),
);

const packageSources = {
  "npm pack": async () => {
    await symlink(packagePath("node_modules"), join(checkout, "node_modules"));
    const { stdout } = await runShell("npm pack --silent", checkout);
    return join(checkout, stdout.trim());
  },
  "a git URL": async () => `git+file://${checkout}`,
};

test.concurrent.for(Object.keys(packageSources))(
  "installed from %s, it checks, serves and is called",
  { timeout: 10 * MINUTES },
  async (sourceName, { expect, onTestFinished }) => {
    const project = join(root, sourceName);
    await mkdir(project);
    await writeFile(join(project, "package.json"), '{ "type": "module" }');
    await writeFile(join(project, "consumer.ts"), CONSUMER);
    const installed = await runShell(
      `npm install --prefer-offline --no-audit --no-fund "${await packageSources[sourceName]()}"`,
      project,
    );
    expect(installed).toMatchObject({ code: 0, stderr: expect.not.stringContaining("EBADENGINE") });

    const assay = "node_modules/.bin/assay";
    const expectedResult = { code: 1, stdout: expect.stringContaining("7 anomalies in 10 rows") };
    expect(
      await runShell(`${assay} check ${PAYROLL}/ruleset.yaml ${PAYROLL}/data.txt --flagged rows.csv`, project),
    ).toMatchObject(expectedResult);

    const { env, stop } = await startServerCommand(`${assay} serve`, project);
    onTestFinished(stop);
    expect(await runShell(`${assay} run payroll ${PAYROLL}/data.txt --wait`, project, env)).toMatchObject(
      expectedResult,
    );
    const page = await (await fetch(env.ASSAY_URL)).text();
    const assets = [...page.matchAll(/(?:src|href)="(\/[^"]+\.(?:css|js|svg)[^"]*)"/g)].map(([, path]) => path);
    expect(assets).not.toEqual([]);
    for (const path of [...assets, "/docs/swagger-ui.css"])
      expect((await fetch(env.ASSAY_URL + path)).status, path).toBe(200);

    const types = `--types node --typeRoots "${packagePath("node_modules/@types")}"`;
    const compile = `"${packagePath("node_modules/.bin/tsc")}" --strict --module nodenext --skipLibCheck ${types} consumer.ts`;
    expect(await runShell(`${compile} && node consumer.js`, project, env)).toMatchObject({
      code: 0,
      stdout: "fail 7 not_found\n",
    });
  },
);
