import { enableCompileCache, flushCompileCache } from "node:module";
import { packagePath } from "./paths.ts";

/**
 * Calls `importModule` with V8's code cache, which shortens every start after the first. Child processes and worker
 * threads inherit the cache through the environment. If the directory is read-only, modules load without it.
 */
export async function importWithCompileCache<Module>(importModule: () => Promise<Module>): Promise<Module> {
  process.env.NODE_COMPILE_CACHE ??= packagePath("node_modules/.cache/assay");
  enableCompileCache();
  return importModule().finally(flushCompileCache);
}
