// Starts a temporary Trino cluster on loopback. Run as a script with the prefix of conda-forge's `trino-server`, it
// prints a URL and serves until signalled.
import { execFileSync, spawn } from "node:child_process";
import { pbkdf2Sync, randomBytes } from "node:crypto";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { findFreePort } from "./postgres.mjs";

const PASSWORD = "assay/secret";

const formatProperties = (settings) =>
  Object.entries(settings)
    .map(([name, value]) => `${name}=${value}\n`)
    .join("");

function startNode(prefix, directory, { config, catalogs, files = {}, javaOptions }) {
  const home = join(prefix, "opt/trino-server");
  const catalogFiles = Object.entries(catalogs).map(([name, settings]) => [
    `etc/catalog/${name}.properties`,
    formatProperties({ "connector.name": name, ...settings }),
  ]);
  for (const [path, text] of [
    ...catalogFiles,
    ["etc/config.properties", formatProperties(config)],
    ...Object.entries(files),
  ]) {
    mkdirSync(dirname(join(directory, path)), { recursive: true });
    writeFileSync(join(directory, path), text);
  }
  // Loading all of the fifty plugins takes several times as long.
  mkdirSync(join(directory, "plugin"));
  for (const name of [...Object.keys(catalogs), "password-authenticators"])
    symlinkSync(join(home, "plugin", name), join(directory, "plugin", name));
  const properties = {
    config: "etc/config.properties",
    "node.environment": "test",
    "node.bind-ip": "127.0.0.1",
    "node.internal-address": "127.0.0.1",
    "log.output-file": join(directory, "server.log"),
    "jdk.attach.allowAttachSelf": true,
  };
  const options = Object.entries(properties).map(([name, value]) => `-D${name}=${value}`);
  const main = ["-cp", join(home, "lib/*"), "io.trino.server.TrinoServer"];
  return spawn(join(prefix, "bin/java"), ["-XX:+UseG1GC", ...javaOptions, ...options, ...main], {
    cwd: directory,
    stdio: "ignore",
  });
}

/** Configures a second port with TLS that requires a password or a JWT. The first port is unauthenticated. */
async function configureAuthentication(directory) {
  const [port, certificate] = [await findFreePort(), join(directory, "certificate.pem")];
  const subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"];
  const request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", "-", "-out", "-", ...subject];
  const pem = execFileSync("openssl", request, { stdio: ["ignore", "pipe", "ignore"] });
  writeFileSync(certificate, pem);
  const [salt, jwtKey] = [randomBytes(16), randomBytes(32)];
  const hashed = pbkdf2Sync(PASSWORD, salt, 1000, 64, "sha1");
  return {
    logins: {
      url: `trino://assay:${encodeURIComponent(PASSWORD)}@127.0.0.1:${port}`,
      certificate,
      jwtKey: jwtKey.toString("hex"),
    },
    config: {
      "http-server.https.enabled": true,
      "http-server.https.port": port,
      "http-server.https.keystore.path": certificate,
      "http-server.authentication.type": "PASSWORD,JWT",
      "http-server.authentication.jwt.key-file": "jwt.key",
      "http-server.authentication.allow-insecure-over-http": true,
    },
    files: {
      "etc/password-authenticator.properties": formatProperties({
        "password-authenticator.name": "file",
        "file.password-file": "passwords",
      }),
      passwords: `assay:1000:${salt.toString("hex")}:${hashed.toString("hex")}\n`,
      "jwt.key": jwtKey.toString("base64"),
    },
  };
}

async function countNodes(origin) {
  const headers = { "x-trino-user": "assay" };
  const body = "SELECT count(*) FROM system.runtime.nodes WHERE state = 'active'";
  let page = await (await fetch(`${origin}/v1/statement`, { method: "POST", headers, body })).json();
  let count = 0;
  while (page.nextUri) {
    page = await (await fetch(page.nextUri, { headers })).json();
    count = page.data?.[0][0] ?? count;
  }
  return count;
}

function createPostgresCatalog(url) {
  const { host, pathname, username } = new URL(url);
  return {
    "connection-url": `jdbc:postgresql://${host}${pathname}`,
    "connection-user": username,
    "unsupported-type-handling": "CONVERT_TO_VARCHAR",
  };
}

/** If `workers` is 0, the coordinator executes the queries. `postgresUrl` adds the catalog `postgresql`. */
export async function startTrino(prefix, { workers = 0, javaOptions = ["-Xmx2g"], postgresUrl } = {}) {
  const catalogs = { memory: {}, tpch: {}, ...(postgresUrl && { postgresql: createPostgresCatalog(postgresUrl) }) };
  const directory = mkdtempSync(join(tmpdir(), "assay-trino-"));
  const port = await findFreePort();
  const origin = `http://127.0.0.1:${port}`;
  const shared = { "discovery.uri": origin, "internal-communication.shared-secret": randomBytes(32).toString("hex") };
  const { logins, config, files } = await configureAuthentication(directory);
  const coordinator = { "http-server.http.port": port, "node-scheduler.include-coordinator": workers === 0 };
  const nodes = [
    startNode(prefix, join(directory, "0"), {
      config: { ...shared, ...config, ...coordinator },
      catalogs,
      files,
      javaOptions,
    }),
  ];
  while (nodes.length <= workers) {
    const worker = { ...shared, coordinator: false, "http-server.http.port": await findFreePort() };
    nodes.push(startNode(prefix, join(directory, String(nodes.length)), { config: worker, catalogs, javaOptions }));
  }
  const stop = () => {
    for (const node of nodes) node.kill("SIGKILL");
    rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  };
  process.once("exit", stop);
  for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => process.exit(1));
  while ((await countNodes(origin).catch(() => 0)) < nodes.length) {
    const exitedIndex = nodes.findIndex(({ exitCode, signalCode }) => exitCode !== null || signalCode !== null);
    if (exitedIndex >= 0)
      throw new Error(
        `Trino did not start.\n${readFileSync(join(directory, `${exitedIndex}/server.log`), "utf8").slice(-4000)}`,
      );
    await setTimeout(500);
  }
  return { url: `trino://assay@127.0.0.1:${port}`, logins, stop };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  // Tests send many small queries, and finish before the optimising JIT compiler recovers its cost.
  const compiler = ["-XX:TieredStopAtLevel=1", "-XX:C1MaxInlineSize=70", "-XX:ReservedCodeCacheSize=256m"];
  // Query planning allocates short-lived objects, which cost the serial collector less CPU time than G1.
  const heap = ["-XX:-UseG1GC", "-XX:+UseSerialGC", "-Xms2g", "-Xmx2g", "-Xmn1g", "-XX:+UseTransparentHugePages"];
  const javaOptions = [...compiler, ...heap];
  const { url, logins } = await startTrino(process.argv[2], { javaOptions, postgresUrl: process.argv[3] });
  console.log(url, JSON.stringify(logins));
}
