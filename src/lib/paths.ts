import { fileURLToPath } from "node:url";

/** A path inside the package. Threads and child processes start from `dist/`, also under test. */
export function packagePath(relative: string): string {
  return fileURLToPath(new URL(`../../${relative}`, import.meta.url));
}
