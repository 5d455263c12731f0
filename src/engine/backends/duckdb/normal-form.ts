// DuckDB normalises non-ASCII text at only 30 MB a second. Most text is already in NFC, which a regex can detect.
import { duckdbDialect } from "./dialect.ts";

/** Code points that NFC neither replaces, reorders, nor joins to the one before. */
export const STABLE_RANGES: [from: number, to: number][] = [
  [0x0000, 0x02ff],
  [0x0388, 0x0482],
  [0x048a, 0x058f],
  [0x05d0, 0x060f],
  [0x061b, 0x064a],
  [0x0660, 0x066f],
  [0x1e00, 0x1eff],
  [0x2002, 0x20cf],
  [0x3000, 0x3029],
  [0x3041, 0x3098],
  [0x309b, 0x9fff],
  [0xac00, 0xd7a3],
  [0xff00, 0xffef],
  [0x1f000, 0x1faff],
];

const STABLE = STABLE_RANGES.map((range) => range.map((code) => `\\x{${code.toString(16)}}`).join("-")).join("");

export const normalizeUnlessStable = (name: string): string =>
  `CASE WHEN ${duckdbDialect.isAscii(name)} THEN ${name} WHEN regexp_full_match(${name}, '[${STABLE}]*') THEN ${name} ELSE nfc_normalize(${name}) END`;
