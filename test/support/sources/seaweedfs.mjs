// Starts a temporary S3 server on loopback from the `weed` binary, prints a bucket URL and runs until signalled.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { AwsClient } from "aws4fetch";

const [accessKey, secretKey] = ["assay-test", "assay-test/secret"];
const directory = mkdtempSync(join(tmpdir(), "assay-s3-"));
const identities = [{ name: "test", credentials: [{ accessKey, secretKey }], actions: ["Admin"] }];
writeFileSync(join(directory, "s3.json"), JSON.stringify({ identities }));

const portNames = ["master", "volume", "filer", "s3"].flatMap((part) => [`${part}.port`, `${part}.port.grpc`]);
const portReservations = portNames.map(() => createServer().listen(0, "127.0.0.1"));
await Promise.all(portReservations.map((server) => once(server, "listening")));
const ports = Object.fromEntries(portNames.map((name, index) => [name, portReservations[index].address().port]));
await Promise.all(portReservations.map((server) => once(server.close(), "close")));

const flags = {
  ...ports,
  ip: "127.0.0.1",
  dir: directory,
  s3: true,
  "s3.config": join(directory, "s3.json"),
  "s3.port.iceberg": 0,
  "master.telemetry": false,
  "master.volumeSizeLimitMB": 256,
  "volume.max": 100,
};
const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
const weed = spawn(process.argv[2], ["server", ...args], { cwd: directory, stdio: "ignore" });
weed.on("close", () => {
  rmSync(directory, { recursive: true, force: true });
  process.exit();
});
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => weed.kill("SIGKILL"));

const endpoint = `http://127.0.0.1:${ports["s3.port"]}`;
const client = new AwsClient({ accessKeyId: accessKey, secretAccessKey: secretKey, service: "s3", retries: 0 });
const put = (path, body) =>
  client.fetch(`${endpoint}/${path}`, { method: "PUT", body }).then(
    ({ ok }) => ok,
    () => false,
  );
while (!(await put("assay"))) await setTimeout(250);
while (!(await put("assay/.ready", "ready"))) await setTimeout(250);
console.log(`s3://${accessKey}:${encodeURIComponent(secretKey)}@assay?endpoint=${endpoint}`);
