// Loading and compiling the 400 modules of `assay check` takes longer than checking a small file, so this bundles them,
// runs one check, and saves the bytecode for src/assay.cts. Other subcommands use tsc's output.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, relative, resolve, sep } from "node:path";
import { build } from "rolldown";

const [CHECK, ERRORS] = [resolve("dist/cli/check.js"), resolve("dist/lib/errors.js")];

/** Marks dynamic imports as external, and the error module too, so that `instanceof` works across the bundle. */
function resolveExternal(path, importer, { kind }) {
  const target = resolve(dirname(importer), path);
  const isExternal = target === ERRORS || (kind === "dynamic-import" && target !== CHECK);
  return isExternal ? { external: true, id: `./${relative("dist", target).replaceAll(sep, "/")}` } : null;
}

writeFileSync("dist/cli/bundle.bytecode", "");
await build({
  input: "dist/cli/main.js",
  platform: "node",
  external: ["@duckdb/node-bindings", "libpg-query"],
  makeAbsoluteExternalsRelative: false,
  plugins: [{ name: "leave out", resolveId: { filter: { id: /^\./ }, handler: resolveExternal } }],
  output: { file: "dist/cli/bundle.cjs", format: "cjs", codeSplitting: false, dynamicImportInCjs: false, minify: true },
});

const saveBytecodeScript = `const script = require("./dist/assay.cjs");
  process.on("exit", () => require("node:fs").writeFileSync("dist/cli/bundle.bytecode", script.createCachedData()));`;
const checkArgs = ["check", "rules/transactions/ruleset.yaml", "rules/transactions/data.csv"];
const { stdout, stderr } = spawnSync(process.execPath, ["--eval", saveBytecodeScript, ...checkArgs], {
  encoding: "utf8",
});
if (!/^FAIL /m.test(stdout)) console.warn(`The built command could not check its example. ${stderr}`);
