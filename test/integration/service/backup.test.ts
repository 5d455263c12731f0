import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readConfig } from "../../../src/config.ts";
import { backUp, restore } from "../../../src/services/backup.ts";
import { expectCarriedOver, populateStore } from "../../support/service/history.ts";
import { startTestService } from "../../support/service.ts";
import { createEmptyStore } from "../../support/store.ts";

const directory = mkdtempSync(join(tmpdir(), "assay-backup-"));
const path = join(directory, "assay.backup");
const [original, copy] = [await createEmptyStore(), await createEmptyStore({ migrated: false })];
let before: Awaited<ReturnType<typeof populateStore>>;

beforeAll(async () => {
  const service = await startTestService({ env: { ...original.env, ASSAY_SECRET: "" } });
  before = await populateStore(service).finally(service.close);
  await backUp(readConfig(original.env), path);
});

afterAll(async () => {
  for (const store of [original, copy]) await store.remove();
  rmSync(directory, { recursive: true });
});

test("a backup contains the secret, so only its owner can read it", () => {
  expect(statSync(path).mode & 0o077).toBe(0);
});

test("a store in use is never overwritten", async () => {
  await expect(restore(readConfig(original.env), path)).rejects.toThrow("not empty");
});

test("a rejected restore leaves the store empty, and the next one restores everything", async () => {
  const truncatedPath = join(directory, "cut.backup");
  writeFileSync(truncatedPath, readFileSync(path).subarray(0, -100));
  await expect(restore(readConfig(copy.env), truncatedPath)).rejects.toThrow("not a whole Assay backup");
  await expect(restore(readConfig({ ...copy.env, ASSAY_SECRET: "other" }), path)).rejects.toThrow("another secret");

  expect(await restore(readConfig(copy.env), path)).toMatchObject({ runs: 2, api_keys: 1 });
  const service = await startTestService({ env: { ...copy.env, ASSAY_SECRET: "" } });
  await expectCarriedOver(service, before).finally(service.close);
});

test("a missing store, a missing file and an invalid backup each get a specific error", async () => {
  const config = readConfig({ ASSAY_DATA_DIR: join(directory, "nothing") });
  await expect(backUp(config, join(directory, "empty.backup"))).rejects.toThrow("There is no store in");
  await expect(restore(config, join(directory, "none.backup"))).rejects.toThrow("There is no file");
  await expect(restore(config, import.meta.filename)).rejects.toThrow("not a whole Assay backup");
});
