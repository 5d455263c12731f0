import { spawn } from "node:child_process";
import { once } from "node:events";
import { cp, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { packagePath } from "../../src/lib/paths.ts";
import { waitForExit } from "./cli.ts";

const UNTRACKED = /^(\.git|\.assay|\.tools|dist|node_modules)$/;

/** The environment of a new terminal: it keeps npm's settings, and drops those of vitest and Assay. */
const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name, value]) =>
      !/^(ASSAY_|DATABASE_URL|VITEST|NODE_ENV|npm_(package|lifecycle|config_(local_prefix|loglevel)))/.test(name) &&
      value,
  ),
);

/** Copies the tracked files to a new directory, so that a build there does not change the shared dist/. */
export async function createFreshClone() {
  const root = await mkdtemp(join(tmpdir(), "assay-clone-"));
  const checkout = join(root, "checkout");
  await cp(packagePath(""), checkout, {
    recursive: true,
    filter: (path) => !UNTRACKED.test(relative(packagePath(""), path)),
  });
  return { root, checkout, remove: () => rm(root, { recursive: true, force: true }) };
}

const start = (script, cwd, env, detached = false) =>
  spawn("bash", ["-eo", "pipefail", "-c", script], {
    cwd,
    env: { ...cleanEnv, ...env },
    detached,
    stdio: ["ignore", "pipe", "pipe"],
  });

export const runShell = (script, cwd, env = {}) => waitForExit(start(script, cwd, env));

/** Starts a server command, and resolves when it has printed its URL and first key. */
export async function startServerCommand(script, cwd, env = {}) {
  const child = start(script, cwd, { PORT: "0", ...env }, true);
  const closed = once(child, "close");
  let output = "";
  await new Promise((resolve, reject) => {
    const onOutput = (chunk) => {
      output += chunk;
      if (/is listening on.*\n\n$/s.test(output)) resolve(undefined);
    };
    child.stdout.on("data", onOutput);
    child.stderr.on("data", onOutput);
    closed.then(() => reject(new Error(output)));
  });
  return {
    banner: output,
    env: { ASSAY_URL: output.match(/listening on (\S+)/)[1], ASSAY_KEY: output.match(/assay_[\w-]{32}/)?.[0] },
    async stop() {
      process.kill(-child.pid, "SIGINT");
      await closed;
    },
  };
}
