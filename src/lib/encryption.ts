import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** Returns the nonce, the authentication tag and the ciphertext, in that order. `key` has 32 bytes. */
export function encrypt(key: Buffer, plaintext: Uint8Array): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const ciphertext = [cipher.update(plaintext), cipher.final()];
  return Buffer.concat([nonce, cipher.getAuthTag(), ...ciphertext]);
}

export function decrypt(key: Buffer, message: Uint8Array): Buffer {
  const decipher = createDecipheriv(CIPHER, key, message.subarray(0, NONCE_BYTES));
  decipher.setAuthTag(message.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
  return Buffer.concat([decipher.update(message.subarray(NONCE_BYTES + TAG_BYTES)), decipher.final()]);
}
