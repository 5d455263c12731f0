import { execFileSync } from "node:child_process";
import { join } from "node:path";

/** Writes a self-signed certificate for 127.0.0.1, and its key, into `directory`. */
export function createCertificate(directory: string) {
  const [certificatePath, keyPath] = [join(directory, "loopback.pem"), join(directory, "loopback.key")];
  const request =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1";
  execFileSync("openssl", [...request.split(" "), "-keyout", keyPath, "-out", certificatePath], { stdio: "ignore" });
  return { certificatePath, keyPath };
}
