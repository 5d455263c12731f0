import { readConfig } from "./config.ts";
import { importWithCompileCache } from "./lib/compile-cache.ts";
import { unwrapQueryError } from "./lib/log.ts";

try {
  const { serve } = await importWithCompileCache(() => import("./serve.ts"));
  await serve(readConfig(process.env));
} catch (error) {
  console.error(`Assay cannot start. ${(unwrapQueryError(error) as Error).message}`);
  process.exitCode = 1;
}
