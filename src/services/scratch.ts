import { mkdir, mkdtemp, readdir, rm, stat, utimes } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../model/config.ts";

const HEARTBEAT_MS = 30_000;
const ABANDONED_MS = 10 * HEARTBEAT_MS;

const remove = (path: string) => rm(path, { recursive: true, force: true });

/**
 * Creates this process's temporary directory. Processes can share a data directory, so each touches its own
 * periodically and removes stale ones. With `isOnlyProcess`, it removes all the others immediately. They share the scan
 * cache, which outlives them and is on the same file system, as its files are hard-linked.
 */
export async function openScratch(config: Config, isOnlyProcess: boolean) {
  const root = join(config.ASSAY_DATA_DIR, "scratch");
  await mkdir(root, { recursive: true, mode: 0o700 });
  const cacheDirectory = join(root, "cache");
  const listProcessDirectories = async () =>
    (await readdir(root)).map((name) => join(root, name)).filter((path) => path !== cacheDirectory);
  if (isOnlyProcess) await Promise.all((await listProcessDirectories()).map(remove));
  const directory = await mkdtemp(join(root, "process-"));

  async function sweep() {
    // Another process has removed it if this one was paused for long.
    await mkdir(directory, { recursive: true, mode: 0o700 });
    await utimes(directory, new Date(), new Date());
    for (const path of await listProcessDirectories()) {
      if ((await stat(path)).mtimeMs < Date.now() - ABANDONED_MS) await remove(path);
    }
  }
  // A concurrent sweep can remove a directory first. The next sweep continues from there.
  const trySweep = () => sweep().catch(() => {});
  await trySweep();
  const timer = setInterval(trySweep, HEARTBEAT_MS).unref();
  return {
    directory,
    cacheDirectory,
    close() {
      clearInterval(timer);
      return remove(directory);
    },
  };
}
