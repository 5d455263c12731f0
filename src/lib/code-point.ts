/** Formats a character as its code point, such as `U+200B`, so that invisible characters can be displayed. */
export const formatCodePoint = (character: string): string =>
  `U+${character.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`;
