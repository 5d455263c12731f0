// Runs the named benchmarks, or all of them. Peers and Trino are installed from conda-forge with micromamba.
//   npm run bench [-- files requests …]
import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const toolsDirectory = process.env.ASSAY_BENCH_TOOLS ?? join(tmpdir(), "assay-bench-tools");

function ensureEnvironment(name, ...packages) {
  const prefix = join(toolsDirectory, name);
  const createArgs = ["create", "--yes", "--quiet", "--prefix", prefix, "--channel", "conda-forge", ...packages];
  if (!existsSync(prefix)) execFileSync("micromamba", createArgs, { stdio: "inherit" });
  return prefix;
}

const getPeerExecutable = (program) =>
  join(ensureEnvironment("peers", "python=3.12", "pandera", "polars", "pyarrow", "frictionless"), "bin", program);

const benchmarks = {
  targets: () => ({ env: { PEER_PYTHON: getPeerExecutable("python") } }),
  files: () => ({ env: { PEER_PYTHON: getPeerExecutable("python") } }),
  requests: () => ({}),
  cli: () => ({ env: { FRICTIONLESS: getPeerExecutable("frictionless") } }),
  "postgres-source": () => ({}),
  incremental: () => ({}),
  warehouse: () => ({}),
  "large-csv": () => ({}),
  output: () => ({}),
  readers: () => ({}),
  profile: () => ({}),
  monitors: () => ({}),
  causes: () => ({}),
  "causes-cost": () => ({}),
  limits: () => ({}),
  history: () => ({}),
  store: () => ({}),
  events: () => ({}),
  "slack-click": () => ({}),
  console: () => ({}),
  trino: () => ({ args: [ensureEnvironment("trino", "trino-server")] }),
};

const requested = process.argv.slice(2);
const unknown = requested.find((name) => !Object.hasOwn(benchmarks, name));
if (unknown) throw new Error(`There is no benchmark "${unknown}", only ${Object.keys(benchmarks).join(", ")}.`);
for (const name of requested.length > 0 ? requested : Object.keys(benchmarks)) {
  const { env, args = [] } = benchmarks[name]();
  console.log(`\n## ${name}\n`);
  const script = fileURLToPath(new URL(`${name}.mjs`, import.meta.url));
  const { status } = spawnSync(process.execPath, [script, ...args], {
    env: { ...process.env, ...env },
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
