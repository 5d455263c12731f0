// Empty stores for tests: embedded, or databases on the server that ASSAY_TEST_POSTGRES_URL names.
import { createHash, randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, open, readFile, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { waitForLock } from "fs-native-extensions";
import postgres from "postgres";
import { readConfig } from "../../src/config.ts";
import { packagePath } from "../../src/lib/paths.ts";
import { connectStore, openStore } from "../../src/store/open.ts";

const PGLITE_MANIFEST = "node_modules/@electric-sql/pglite/package.json";

/** Creates the directory once for each version of `inputPaths`. Other workers wait for the lock and then reuse it. */
async function getTemplate(inputPaths: string[], populate: (directory: string) => Promise<void>) {
  const hash = createHash("sha256");
  for (const path of inputPaths) hash.update(await readFile(packagePath(path)));
  const directory = packagePath(`node_modules/.cache/assay/${hash.digest("hex").slice(0, 16)}`);
  await mkdir(dirname(directory), { recursive: true });
  await using lockFile = await open(`${directory}.lock`, "a");
  await waitForLock(lockFile.fd);
  if (!existsSync(directory)) {
    // The rename keeps an interrupted test run from leaving a partial template.
    const stagingDirectory = await mkdtemp(`${directory}-`);
    await populate(stagingDirectory);
    await rename(stagingDirectory, directory);
  }
  return directory;
}

/** Initialising an embedded store takes seconds, so tests copy a template. */
const getUnmigratedTemplate = () =>
  getTemplate([PGLITE_MANIFEST], async (directory) => {
    await (await connectStore(readConfig({ ASSAY_DATA_DIR: directory }))).close();
  });

const getMigratedTemplate = () =>
  getTemplate(["migrations/meta/_journal.json", PGLITE_MANIFEST], async (directory) => {
    await cp(await getUnmigratedTemplate(), directory, { recursive: true });
    await (await openStore(readConfig({ ASSAY_DATA_DIR: directory }))).close();
  });

async function executeOnServer(serverUrl: string, statement: string) {
  const sql = postgres(serverUrl, { max: 1, onnotice: () => {} });
  await sql.unsafe(statement).finally(() => sql.end());
}

/** Creates an empty store, and returns its environment variables and a cleanup function. */
export async function createEmptyStore({ embedded = false, migrated = true } = {}) {
  const serverUrl = embedded ? undefined : process.env.ASSAY_TEST_POSTGRES_URL;
  const directory = await mkdtemp(join(tmpdir(), "assay-test-"));
  const env: Record<string, string> = { ASSAY_DATA_DIR: directory };
  const database = `test_${randomUUID().replaceAll("-", "")}`;
  if (serverUrl) {
    await executeOnServer(serverUrl, `create database ${database}`);
    env.DATABASE_URL = Object.assign(new URL(serverUrl), { pathname: database }).href;
  } else {
    await cp(await (migrated ? getMigratedTemplate() : getUnmigratedTemplate()), directory, { recursive: true });
  }
  return {
    env,
    async remove() {
      if (serverUrl) await executeOnServer(serverUrl, `drop database ${database} with (force)`);
      await rm(directory, { recursive: true, force: true });
    },
  };
}
