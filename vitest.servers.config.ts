// The tests that need real servers, and again those that use the store, now on PostgreSQL. `.ci/run` starts them.
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { defineConfig } from "vitest/config";
import base from "./vitest.config.ts";

if (!process.env.ASSAY_TEST_POSTGRES_URL) throw new Error("Set ASSAY_TEST_POSTGRES_URL to a PostgreSQL server.");

/** These are about the engine, the command, the process or the embedded store, so PostgreSQL would add nothing. */
const STORE_INDEPENDENT_TESTS = [
  /^test\/\w+\/(cli|client|engine|importers|profile|safety)\//,
  /\/(console\/access|faults\/disruptions|jobs\/time-zones|sources\/fixed)\./,
  /\/(output\/(cases|round-trip)|service\/(access|maintenance|process))\./,
];

const RELATIVE_IMPORT = /(?:from |import\(?\s*)"(\.[^"]+)"/g;

/** Follows the imports within test/, so that the selection does not depend on the names of helpers. */
function dependsOnStore(testPath: string): boolean {
  if (STORE_INDEPENDENT_TESTS.some((pattern) => pattern.test(testPath))) return false;
  const paths = new Set([testPath]);
  for (const path of paths) {
    for (const [, specifier] of readFileSync(path, "utf8").matchAll(RELATIVE_IMPORT)) {
      const importedPath = join(dirname(path), specifier);
      if (importedPath.startsWith("test/")) paths.add(importedPath);
    }
  }
  return paths.has("test/support/store.ts");
}

const include = readdirSync("test", { recursive: true, encoding: "utf8" })
  .map((name) => `test/${name}`)
  .filter((path) => path.endsWith(".test.ts"))
  .filter((path) => path.endsWith(".server.test.ts") || dependsOnStore(path));

// On PostgreSQL, each change to the library waits for a cache lease to expire, so the tests are idle more often.
// Several files share one Trino, so a query can wait minutes for its share of two cores.
export default defineConfig({ test: { ...base.test, include, exclude: [], maxWorkers: 5, testTimeout: 900_000 } });
