// The baseline of `previous(max(salary))` is a cell's value, and its column may be or become sensitive. It cannot be
// masked, because the next run compares with it, so it is stored encrypted.
import { decrypt, encrypt } from "../../lib/encryption.ts";
import type { Measures } from "../../model/run-result.ts";
import { keyedHash } from "../secret.ts";

/** A format 1 store holds measures without this prefix, in clear. */
const PREFIX = "encrypted:";

function transformMeasures(secret: string, measures: Measures, transform: (key: Buffer, text: string) => string) {
  if (Object.keys(measures).length === 0) return measures;
  const key = Buffer.from(keyedHash(secret, "measures", ""), "hex");
  const transformValue = (_name: string, value: unknown) => (typeof value === "string" ? transform(key, value) : value);
  return JSON.parse(JSON.stringify(measures, transformValue)) as Measures;
}

export const encryptMeasures = (secret: string, measures: Measures): Measures =>
  transformMeasures(secret, measures, (key, text) => PREFIX + encrypt(key, Buffer.from(text)).toString("base64"));

export const decryptMeasures = (secret: string, measures: Measures): Measures =>
  transformMeasures(secret, measures, (key, text) =>
    text.startsWith(PREFIX) ? decrypt(key, Buffer.from(text.slice(PREFIX.length), "base64")).toString() : text,
  );
