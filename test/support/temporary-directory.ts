import { tmpdir } from "node:os";
import { join } from "node:path";

/** Empty at the start of each test file: see `setup.ts`. */
export const testDirectory = join(tmpdir(), `assay-tests-${process.pid}`);
