// Starts a temporary MySQL or MariaDB server on loopback. Run as a script with the path of `mysqld` or `mariadbd`, it
// prints its URL and serves until signalled.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir, userInfo } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { createConnection } from "mysql2/promise";
import { findFreePort } from "./postgres.mjs";

export async function startMysql(serverPath) {
  const directory = mkdtempSync(join(tmpdir(), "assay-mysql-"));
  const logPath = join(directory, "log");
  const options = ["--no-defaults", `--datadir=${directory}/data`, `--user=${userInfo().username}`];
  if (serverPath.endsWith("mariadbd")) {
    const installOptions = ["--auth-root-authentication-method=normal", "--skip-test-db"];
    execFileSync("mariadb-install-db", [...options, ...installOptions], { stdio: "ignore" });
  } else execFileSync(serverPath, [...options, "--initialize-insecure"], { stdio: "ignore" });

  const port = await findFreePort();
  const network = [`--port=${port}`, "--bind-address=127.0.0.1", `--socket=${directory}/socket`, "--loose-mysqlx=off"];
  const storage = ["--skip-log-bin", "--innodb-flush-log-at-trx-commit=0", "--performance-schema=off"];
  const server = spawn(serverPath, [...options, ...network, ...storage, `--log-error=${logPath}`], { stdio: "ignore" });
  let connection;
  while (!connection) {
    if (server.exitCode !== null) throw new Error(`The server did not start.\n${readFileSync(`${logPath}.err`)}`);
    await setTimeout(200);
    connection = await createConnection({ host: "127.0.0.1", port, user: "root" }).catch(() => undefined);
  }
  await connection.query("CREATE DATABASE assay CHARACTER SET utf8mb4");
  await connection.end();
  return {
    url: `mysql://root@127.0.0.1:${port}/assay`,
    async stop() {
      server.kill("SIGKILL");
      await once(server, "exit");
      rmSync(directory, { recursive: true });
    },
  };
}

if (import.meta.main) {
  const server = await startMysql(process.argv[2]);
  console.log(server.url);
  await Promise.race([once(process, "SIGINT"), once(process, "SIGTERM")]);
  await server.stop();
}
