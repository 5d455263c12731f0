import { resolve } from "node:path";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** A fresh clone has no recorded durations, and these small files take the longest, so they would finish last. */
const SLOWEST_FILES =
  /\/(cases|packaging|faults|notify\/notify|anomalies\/resolution|safety\/secrets|e2e\/(cli\/store|safety|service))\b/;

class SlowestFirstSequencer extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const isSlow = ({ moduleId }: TestSpecification) => Number(SLOWEST_FILES.test(moduleId));
    return (await super.sort(files)).toSorted((left, right) => isSlow(right) - isSlow(left));
  }
}

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/**/*.server.test.ts"],
    testTimeout: 60_000,
    hookTimeout: 120_000,
    expect: { poll: { timeout: 30_000 } },
    // Tests wait for child processes, leases and servers, so one worker per core leaves the CPU partly idle.
    maxWorkers: 4,
    // Loading the service anew for each file would take as long as the tests do.
    isolate: false,
    // Most embedded stores close before optimizing PGlite's WebAssembly pays off, so only its hottest code is optimized.
    execArgv: ["--wasm-tiering-budget=1000000000"],
    // Child processes and worker threads reuse the bytecode that earlier ones compiled.
    env: { NODE_COMPILE_CACHE: resolve(import.meta.dirname, "node_modules/.cache/assay-bytecode") },
    sequence: { sequencer: SlowestFirstSequencer },
    restoreMocks: true,
    setupFiles: "test/support/setup.ts",
  },
});
