/** An object is written as JSON, so a value for an array column must be given as its literal. */
export type CopyValue = string | number | bigint | boolean | Date | Uint8Array | object | null | undefined;
export type CopyRows = Iterable<CopyValue[]> | AsyncIterable<CopyValue[]>;

/** Blocks are small, so that the server can store one while the next is serialised. */
const BLOCK_CHARACTERS = 1 << 17;
const SPECIAL = /[\\\t\n\r]/;
const EVERY_SPECIAL = new RegExp(SPECIAL, "g");
const escapes: Record<string, string> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

const formatBytea = (bytes: Uint8Array): string =>
  `\\x${Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("hex")}`;

function formatField(value: CopyValue): string {
  if (typeof value === "string") {
    return SPECIAL.test(value) ? value.replace(EVERY_SPECIAL, (character) => escapes[character] as string) : value;
  }
  if (value === null || value === undefined) return "\\N";
  if (typeof value !== "object") return String(value);
  if (value instanceof Date) return value.toISOString();
  if (value instanceof Uint8Array) return `\\${formatBytea(value)}`;
  return formatField(JSON.stringify(value));
}

/** Serialises rows in COPY's text format, in blocks of whole lines. */
export async function* serializeCopyBlocks(rows: CopyRows): AsyncIterable<string> {
  let block = "";
  const appendRow = (row: CopyValue[]) => {
    block += `${row.map(formatField).join("\t")}\n`;
    return block.length >= BLOCK_CHARACTERS;
  };
  const takeBlock = () => {
    const full = block;
    block = "";
    return full;
  };
  // `for await` would spend a promise on each row of a plain iterable.
  if (Symbol.iterator in rows) {
    for (const row of rows) if (appendRow(row)) yield takeBlock();
  } else {
    for await (const row of rows) if (appendRow(row)) yield takeBlock();
  }
  if (block) yield block;
}
