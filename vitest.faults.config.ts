// The long forms of test/e2e/faults. They start their own servers.
import { defineConfig } from "vitest/config";

const HOURS = 3_600_000;

export default defineConfig({
  test: { include: ["test/e2e/faults/*.long.ts"], testTimeout: 3 * HOURS, hookTimeout: HOURS, fileParallelism: false },
});
