import { createHmac, randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { AssayError } from "../lib/errors.ts";
import type { Config } from "../model/config.ts";
import type { Db } from "../store/db.ts";
import { claimSetting, findSetting } from "../store/settings.ts";

const FINGERPRINT = "secret fingerprint";
const getSecretPath = (config: Config) => join(config.ASSAY_DATA_DIR, "secret");

/** `purpose` keeps a hash made for one use from standing in for another. */
export function keyedHash(secret: string, purpose: string, text: string): string {
  return createHmac("sha256", secret).update(`${purpose}\0${text}`).digest("hex");
}

/** The configured secret, else the data directory's. */
async function findSecret(config: Config): Promise<string | undefined> {
  return (
    config.ASSAY_SECRET ??
    (existsSync(getSecretPath(config))
      ? (await readFile(getSecretPath(config), "utf8")).replace(/\r?\n$/, "")
      : undefined)
  );
}

/** Saves `secret` in the data directory unless one exists, and returns the effective secret. */
export async function adoptSecret(config: Config, secret: string): Promise<string> {
  const found = await findSecret(config);
  if (found !== undefined) return found;
  await mkdir(config.ASSAY_DATA_DIR, { recursive: true, mode: 0o700 });
  await writeFile(getSecretPath(config), `${secret}\n`, { mode: 0o600, flag: "wx", flush: true });
  return secret;
}

/** Returns the store's secret. It rejects any other, under which no key would work and every anomaly would be new. */
export async function resolveSecret(config: Config, db: Db): Promise<string> {
  const isNew = (await findSetting(db, FINGERPRINT)) === undefined;
  const secret = await (isNew ? adoptSecret(config, randomBytes(32).toString("base64url")) : findSecret(config));
  if (secret !== undefined) {
    const fingerprint = keyedHash(secret, FINGERPRINT, "");
    if (isNew) await claimSetting(db, FINGERPRINT, fingerprint);
    if ((await findSetting(db, FINGERPRINT)) === fingerprint) return secret;
  }
  const remedy = 'Set ASSAY_SECRET to it; if none was set then, it is the file "secret" in the first data directory.';
  throw new AssayError("conflict", `The store was made with another secret. ${remedy}`);
}
