/** Normalizes a name for comparison. It ignores case, format characters, line breaks and no-break spaces. */
export const foldName = (name: string): string =>
  name
    .replace(/\p{Cf}/gu, "")
    .replace(/\s+/g, " ")
    .trim()
    .normalize("NFC")
    .toLowerCase();
