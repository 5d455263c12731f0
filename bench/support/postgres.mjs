// Starts a temporary PostgreSQL server on loopback. Run as a script, it prints its URL and serves until signalled.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const DEBIAN_ROOT = "/usr/lib/postgresql";
const NOBODY = 65_534;

/** Debian installs the server's executables outside the PATH. */
function getExecutablePath(name) {
  const newest = existsSync(DEBIAN_ROOT) && Math.max(...readdirSync(DEBIAN_ROOT).map(Number));
  return newest ? join(DEBIAN_ROOT, String(newest), "bin", name) : name;
}

export async function findFreePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** `settings` are server parameters, such as `{ shared_buffers: "512MB" }`. */
export async function startPostgres(settings = {}) {
  const directory = mkdtempSync(join(tmpdir(), "assay-postgres-"));
  // PostgreSQL refuses to run as root.
  const user = process.getuid() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) chownSync(directory, NOBODY, NOBODY);
  const run = (name, ...args) =>
    execFileSync(getExecutablePath(name), ["-D", "data", ...args], {
      ...user,
      cwd: directory,
      stdio: ["ignore", "ignore", 2],
    });

  const port = await findFreePort();
  const parameters = { port, listen_addresses: "127.0.0.1", unix_socket_directories: directory, ...settings };
  const options = Object.entries(parameters).map(([name, value]) => `-c ${name}=${value}`);
  const control = (...args) => run("pg_ctl", "--wait", "--log=log", `--options=${options.join(" ")}`, ...args);
  run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync");
  control("start");
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    /** Runs `pg_ctl`: "stop", "start" or "restart". */
    control,
    stop() {
      control("stop", "--mode=immediate");
      rmSync(directory, { recursive: true });
    },
  };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  // Each argument is a server parameter, such as `fsync=off`.
  const server = await startPostgres(Object.fromEntries(process.argv.slice(2).map((pair) => pair.split("="))));
  console.log(server.url);
  const keepAliveTimer = setInterval(() => {}, 60_000);
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  clearInterval(keepAliveTimer);
  server.stop();
}
