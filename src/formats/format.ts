import type { Labels, ReadSpec } from "../model/table.ts";

export function startsWith(head: Uint8Array, signature: string): boolean {
  return [...signature].every((character, index) => head[index] === character.charCodeAt(0));
}

/** The second signature is that of an empty archive. */
export const isZip = (head: Uint8Array): boolean => startsWith(head, "PK\x03\x04") || startsWith(head, "PK\x05\x06");

/** Detects an .xls file or a password-protected workbook. */
export const isOldOffice = (head: Uint8Array): boolean => startsWith(head, "\xd0\xcf\x11\xe0");

export function chooseCharset(labels: Labels, spec: ReadSpec, head: Uint8Array): string {
  if (startsWith(head, "\xef\xbb\xbf")) return "utf-8";
  if (startsWith(head, "\xff\xfe")) return "utf-16le";
  if (startsWith(head, "\xfe\xff")) return "utf-16be";
  return labels.charset ?? spec.charset ?? labels.contentType?.match(/;\s*charset="?([\w:.-]+)/i)?.[1] ?? "utf-8";
}
