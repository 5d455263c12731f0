import type { ZodType } from "zod";
import { AssayError } from "../lib/errors.ts";
import { MAX_PAGE_BYTES } from "../store/page-bytes.ts";

export const DEFAULT_PAGE_SIZE = 100;
export const MAX_PAGE_SIZE = 1000;

export interface PageRequest {
  limit: number;
  cursor?: string | undefined;
}

export interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export function encodeCursor(position: unknown): string {
  return Buffer.from(JSON.stringify(position)).toString("base64url");
}

export const createUnknownCursorError = (cursor: string) =>
  new AssayError(
    "invalid_request",
    `The cursor ${JSON.stringify(cursor.slice(0, 200))} is not one that this list returned. Pass a cursor unchanged.`,
  );

/** The position that a cursor holds, which must have the given shape. */
export function decodeCursor<Position>(cursor: string | undefined, shape: ZodType<Position>): Position | undefined {
  if (cursor === undefined) return undefined;
  try {
    return shape.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {
    throw createUnknownCursorError(cursor);
  }
}

/** `rows` were fetched with `limit + 1`: the extra one shows that a next page exists. */
export function buildPage<Row>(rows: Row[], limit: number, getPosition: (last: Row) => unknown): Page<Row> {
  const items: Row[] = [];
  let byteCount = 0;
  for (const row of rows.slice(0, limit)) {
    byteCount += Buffer.byteLength(JSON.stringify(row));
    if (byteCount > MAX_PAGE_BYTES && items.length > 0) break;
    items.push(row);
  }
  return { items, nextCursor: rows.length > items.length ? encodeCursor(getPosition(items.at(-1) as Row)) : null };
}
