// Installs dependencies if package-lock.json is newer than node_modules, then builds.
import { execSync } from "node:child_process";
import { statSync } from "node:fs";

const getModifiedMs = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const runCommand = (command) => execSync(command, { stdio: ["ignore", process.stderr, process.stderr] });

if (getModifiedMs("package-lock.json") > getModifiedMs("node_modules/.package-lock.json")) {
  runCommand("npm ci --include=dev --ignore-scripts --no-audit --no-fund");
}
runCommand("npm run --silent build");
