// The data directory is a small tmpfs in its own mount namespace, which requires Linux.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { rm, writeFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { runFaultInjection } from "../../support/faults/fault-injection.ts";
import { createDedicatedStore, STORES } from "../../support/faults/stores.ts";

const DISK_MEGABYTES = 256;
const FULL_MS = 5000;

async function mountSmallDisk(directory: string) {
  const script = `cd "$0" && mount -t tmpfs -o size=${DISK_MEGABYTES}m tmpfs "$0" && cp -r . "$0" && echo && exec cat`;
  const namespaceProcess = spawn("unshare", ["--map-root-user", "--mount", "sh", "-c", script, directory], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  onTestFinished(() => void namespaceProcess.kill());
  await Promise.race([once(namespaceProcess.stdout, "data"), once(namespaceProcess, "exit")]);
  expect(namespaceProcess.exitCode).toBeNull();
  return {
    launcher: ["nsenter", `--target=${namespaceProcess.pid}`, "--user", "--mount", "--preserve-credentials"],
    path: `/proc/${namespaceProcess.pid}/root${directory}`,
  };
}

test.each(STORES)("the disk fills up and is cleared again, on %s", async (kind) => {
  const { env, roles } = await createDedicatedStore(kind);
  const { launcher, path } = await mountSmallDisk(env.ASSAY_DATA_DIR);
  const filling = Buffer.alloc((DISK_MEGABYTES + 1) * 2 ** 20);
  async function injectFault() {
    // Repeats the write, to consume any space that the service frees.
    for (const end = performance.now() + FULL_MS; performance.now() < end; await setTimeout(50)) {
      await expect(writeFile(`${path}/filling`, filling, { flag: "a" })).rejects.toThrow("ENOSPC");
    }
    await rm(`${path}/filling`);
  }
  const settings = { ...env, ASSAY_RETRY_SECONDS: "3" };
  expect(await runFaultInjection({ env: settings, roles, launcher, faultCount: 5, seed: 1, injectFault })).toEqual([]);
});
