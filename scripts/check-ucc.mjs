// Profiles each table in expected.json, and compares its keys with the minimal unique column sets listed there.
// Usage: node scripts/check-ucc.mjs DIR (after a build)
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { spawnService } from "../bench/support/service.mjs";

const [directory] = process.argv.slice(2);
if (!directory) throw new Error("Pass the directory that contains expected.json.");
const MAX_SECONDS = 2;
const normalizeKeys = (keys) => keys.map((key) => key.toSorted((a, b) => a - b).join()).sort();
const service = await spawnService();

try {
  for (const { file, header, minimal_uccs_1based } of JSON.parse(
    readFileSync(join(directory, "expected.json"), "utf8"),
  )) {
    const startedAt = performance.now();
    const profile = await service.call("POST", `/v1/profiles?header=${header}`, readFileSync(join(directory, file)));
    const seconds = (performance.now() - startedAt) / 1000;
    const names = profile.columns.map(({ name }) => name);
    const keys = profile.keys.map((key) => key.map((name) => names.indexOf(name) + 1));
    const isExact = isDeepStrictEqual(normalizeKeys(keys), normalizeKeys(minimal_uccs_1based));
    console.log(
      `${file}: ${keys.length} keys, ${isExact ? "exactly" : "NOT"} those listed, in ${seconds.toFixed(2)} s`,
    );
    if (!isExact || seconds >= MAX_SECONDS) process.exitCode = 1;
  }
} finally {
  await service.stop();
}
